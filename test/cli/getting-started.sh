#!/usr/bin/env bash
# The `sh` blocks of docs/getting-started.md run, in order.
# shellcheck source=test/cli/record/lib.bash
source "$(dirname "$0")/record/lib.bash"
require libsampleprof-generate.so clang-22 gcc-12

ln -s "$root/examples" .
awk '/^```/ { runs = $0 == "```sh"; next } runs' "$root/docs/getting-started.md" >commands
expect_status 0 bash -euo pipefail commands
expect_contains stdout 'inlined callee: sum_up'
expect_equal "$(./orders-fast 3 1)" "$(./orders 3 1)"
