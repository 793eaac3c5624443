#!/usr/bin/env bash
# Exact slices under LLVM 19, or with MAJOR=20 or 21 under that one.
# shellcheck source=test/llvm/lib.bash
source "$(dirname "$0")/lib.bash"
use_llvm "${MAJOR:-19}"
# shellcheck source=test/llvm/exact.bash
source "$root/test/llvm/exact.bash"

make_profile vtables.prof '' shapes.cpp --vtables
profdata vtables.prof --extbinary-write-vtable-type-prof -o vtables.afdo
expect_status 1 compile out.o -fprofile-sample-use=vtables.afdo -fpass-plugin="$plugin" shapes.cpp
expect_contains stderr 'error: vtables.afdo: this version of LLVM cannot read vtable counts'
