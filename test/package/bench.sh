#!/usr/bin/env bash
# The benchmark's workloads are sound, and its comparison with LLVM can fail. No time is checked.
# shellcheck source=test/cli/lib.bash
source "$(dirname "$0")/../cli/lib.bash"
require llvm-profdata-22 hyperfine /usr/bin/time

for kind in plain probe context; do
  "$build/bench/generate" $kind 400 1 >$kind.prof
  llvm-profdata-22 merge --sample --extbinary $kind.prof -o theirs
  sprof merge --strict --extbinary $kind.prof -o ours
  expect_same ours theirs
done
expect_equal "$(grep -c '^_Z' plain.prof)" 400
expect_equal "$("$build/bench/generate" symbols 4000 1 | sort -u | wc -l)" 12000

bench() { "$root/bench/run" --functions=400 --work=work "$@"; }
expect_status 0 bench --build="$build" convert
expect_contains stdout '| same'

mkdir -p wrong/bin
ln -s "$build/bench" wrong
printf '#!/bin/sh\nexec sprof "$@" --use-md5\n' >wrong/bin/sprof
chmod +x wrong/bin/sprof
expect_status 1 bench --build=wrong convert
expect_contains stdout DIFFERS
