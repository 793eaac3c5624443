#!/usr/bin/env bash
# Exact slices under LLVM 23.
# shellcheck source=test/llvm/lib.bash
source "$(dirname "$0")/lib.bash"
use_clang 23
# shellcheck source=test/llvm/exact.bash
source "$root/test/llvm/exact.bash"

# Bodies in bitcode that is newer than sprof's LLVM cannot be read, and the error says so.
if [[ ! $plugin ]]; then
  "$clang" -O2 -g1 -c -emit-llvm lexer.c
  expect_error 'LLVM 23 wrote it, and sampleprof was built with LLVM 22' sprof match lines.afdo lexer.bc
fi
