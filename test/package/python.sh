#!/usr/bin/env bash
# The Python package passes its tests, and its example works.
# shellcheck source=test/cli/lib.bash
source "$(dirname "$0")/../cli/lib.bash"
require python3

export PYTHONPATH=$build/python PYTHONDONTWRITEBYTECODE=1
python3 -X dev -m unittest discover "$root/test/python"

hottest() { python3 "$root/examples/hottest.py" "$@"; }
hottest "$root/examples/shop.prof" >names
expect_equal "$(head -n 2 names | xargs)" "96400 main 61650 cart_total"
expect_equal "$(wc -l <names)" 7
sprof convert "$root/examples/shop.prof" --extbinary --use-md5 -o md5.afdo
expect_equal "$(hottest md5.afdo | xargs | cut -d' ' -f1,2)" "96400 15822663052811949562"
expect_error "missing.afdo" hottest missing.afdo

ln -s "$root/examples" .
# shellcheck disable=SC2016  # The backticks are Markdown's.
sed -n '/^```python$/,/^```$/{/^```/!p}' "$root/docs/python.md" | python3 - >printed
expect_contains printed "main 96400"
expect_contains <(sprof convert shop.afdo --text) main:96400:1
