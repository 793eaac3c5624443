#!/usr/bin/env bash
# The shared library can be called from Python, with no binding but ctypes.
# shellcheck source=test/cli/lib.bash
source "$(dirname "$0")/../cli/lib.bash"
require python3

hottest() { LD_LIBRARY_PATH=$build/lib python3 "$root/examples/hottest.py" "$@"; }

hottest "$root/examples/shop.prof" >names
expect_equal "$(head -n 2 names | xargs)" "96400 main 61650 cart_total"
expect_equal "$(wc -l <names)" 7
sprof convert "$root/examples/shop.prof" --extbinary --use-md5 -o md5.afdo
expect_equal "$(hottest md5.afdo | xargs | cut -d' ' -f1,2)" "96400 15822663052811949562"
expect_error "missing.afdo" hottest missing.afdo
