#!/usr/bin/env bash
# The README's `bash` block makes a program that gives the same answers from other code.
# shellcheck source=test/cli/record/lib.bash
source "$(dirname "$0")/record/lib.bash"
require libsampleprof-generate.so clang-22

ln -s "$root/examples" .
ln -s "$build" build
awk '/^```/ { runs = $0 == "```bash"; next } runs' "$root/README.md" >commands
expect_status 0 bash -euo pipefail commands
expect_equal "$(./orders-fast 3 1)" "$(./orders 3 1)"
for program in orders orders-fast; do objcopy -O binary --only-section=.text $program $program.text; done
expect_status 1 cmp orders.text orders-fast.text
