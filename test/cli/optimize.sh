#!/usr/bin/env bash
# The quick start's loop, with ptrace and without it, and the profiles that recordings give.
# shellcheck source=test/cli/record/lib.bash
source "$(dirname "$0")/record/lib.bash"
require libsampleprof-generate.so clang-22 llvm-profgen-22

# With the profile, the compiler knows where the example's calls through pointers go.
expect_optimized() {
  grep -qE '^speedup: [0-9]+\.[0-9]{3} \(' stdout || fail "$(cat stdout)"
  clang-22 -O2 -g -fdebug-info-for-profiling -fprofile-sample-use="$1/orders.afdo" -c \
    "$1/orders.c" -Rpass=pgo-icall-prom 2>remarks
  expect_contains remarks 'Promote indirect call to next_in_text'
  expect_contains remarks 'Promote indirect call to by_spending'
}

expect_status 0 "$root/examples/optimize" recorded
expect_lacks stdout 'stored profile'
expect_optimized recorded

cc "$root/test/cli/record/refuse.c" -o refuse
expect_status 0 ./refuse "$root/examples/optimize" denied
expect_contains stderr 'ptrace is denied'
expect_contains stdout 'Going on with a stored profile'
expect_optimized denied
