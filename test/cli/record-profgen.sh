#!/usr/bin/env bash
# llvm-profgen and sprof generate make the same profile of a recording.
# shellcheck source=test/cli/record/lib.bash
source "$(dirname "$0")/record/lib.bash"
require libsampleprof-generate.so clang-22 llvm-profgen-22

# agree BINARY RECORD_ARGUMENT...: leaves the profile in ours.prof.
agree() {
  expect_status 0 sprof record --overhead=200 --max-size=2 -o run.data "${@:2}"
  expect_status 0 llvm-profgen-22 --perfdata=run.data --binary="$1" --format=text -o theirs.prof
  expect_status 0 sprof generate run.data --binary="$1" --text -o ours.prof
  expect_same ours.prof theirs.prof
}

compile=(clang-22 -O2 -g -fdebug-info-for-profiling "$root/examples/orders.c")
"${compile[@]}" -o lines
agree lines -- ./lines 1 60
expect_contains ours.prof ' next_in_text:'

# Each of these processes has the program at an address of its own.
agree lines -- sh -c './lines 1 30 & ./lines 2 30; wait'
expect_contains ours.prof ' next_in_text:'

"${compile[@]}" -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer -fpseudo-probe-for-profiling \
  -fno-debug-info-for-profiling -no-pie -o probes
agree probes --call-stacks -- ./probes 1 60
expect_contains ours.prof '!CFGChecksum'
sprof generate run.data --binary=probes --text --csspgo-preinliner=0 --gen-cs-nested-profile=0 -o contexts
grep -qE '^\[main:.* @ .*read_field.* @ .*next_in_text' contexts || fail "$(cat contexts)"
