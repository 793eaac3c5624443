#!/usr/bin/env bash
# Exact slices under LLVM 22, which also reads vtable counts and finds renamed functions.
# shellcheck source=test/llvm/lib.bash
source "$(dirname "$0")/lib.bash"
use_llvm 22
# shellcheck source=test/llvm/exact.bash
source "$root/test/llvm/exact.bash"

make_profile vtables.prof '' shapes.cpp --vtables
profdata vtables.prof --extbinary-write-vtable-type-prof -o vtables.afdo
expect_exact vtables.afdo shapes.cpp
sprof convert slice.afdo --text -o slice.prof
expect_contains slice.prof 'vtables _ZTV5Shape'

# Two renamed functions in a chain of calls. A slice by names alone lacks their profiles.
renames=(-Dscan_number=read_number -Dscan_digits=read_digits)
printf '%s\n' scan scan_space is_digit read_number read_digits >names.txt
for kind in "$probes" ''; do
  flags=("${renames[@]}" ${kind:+"$kind"}) slice_flag=''
  if [[ ! $kind ]]; then
    flags+=(-mllvm -salvage-stale-profile -mllvm -salvage-unused-profile)
    flags+=(-mllvm -func-profile-similarity-threshold=40)
    slice_flag=--salvage-stale-profile
  fi
  make_profile renamed.prof "$kind" lexer.c
  profdata renamed.prof -o renamed.afdo
  expect_exact renamed.afdo lexer.c "${flags[@]}"
  expect_contains stderr 'loaded 4 of'
  sprof slice renamed.afdo --symbols=names.txt -o by-name.afdo
  expect_unlike_stock by-name.afdo lexer.c "${flags[@]}"
done
