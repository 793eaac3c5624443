#!/usr/bin/env bash
# The patterns of --function and --no-function: LLVM's dialect, in linear time.
# shellcheck source=test/cli/lib.bash
source "$(dirname "$0")/lib.bash"

kept() { sprof merge --text "$@" 2>stderr | sed -n 's/^\([^ ].*\):[0-9]*:[0-9]*$/\1/p' | paste -sd '|'; }

printf 'main:3:0\nwork:2:0\né:1:0\n' >three
expect_error 'an alternative is empty' sprof merge three --no-function='main|'
expect_error 'back-references' sprof merge three --function='(a)\1'
expect_error 'too large' sprof merge three --function='((a{255}){255}){255}'
expect_error 'nested too deeply' sprof merge three --function="$(printf '(%.0s' {1..5000})"
expect_equal "$(kept three --function='\w')" work
expect_contains stderr "'\\w' in a pattern is no operator"
for locale in C C.UTF-8; do
  expect_equal "$(LC_ALL=$locale kept three --function='^..$')" é
done
expect_equal "$(kept three --function="^($(seq -s '|' 20000)|work)\$")" work

# With a matcher that starts again at each byte, or backtracks, these would take hours.
python3 -c 'print("abc" * 1000000 + ":1:0")' >long
for pattern in 'abc.*parse' '(a|ab|b|c|bc)*x'; do
  expect_equal "$(kept long --function="$pattern")" ''
done
# This pattern has more states than a matcher remembers.
python3 -c '
import random
random.seed(1)
for total, end in ((2, "a"), (1, "b")):
    print("".join(random.choices("ab", k=50000)) + end + "b" * 16 + f":{total}:0")' >random
expect_equal "$(kept random --function='a.{16}$')" "$(sed -n 's/:2:0//p' random)"

require llvm-profdata-22
python3 "$root/test/cli/patterns.py" 100
