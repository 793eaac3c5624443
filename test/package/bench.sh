#!/usr/bin/env bash
# The benchmark's workloads are sound, and its comparison with LLVM can fail. No time is checked.
# shellcheck source=test/cli/lib.bash
source "$(dirname "$0")/../cli/lib.bash"
require llvm-profdata-22 hyperfine /usr/bin/time

expect_equal "$("$build/bench/generate" plain 400 1 | grep -c '^_Z')" 400
expect_equal "$("$build/bench/generate" symbols 4000 1 | sort -u | wc -l)" 12000

bench() { "$root/bench/run" --functions=400 --work=work "$@"; }
expect_status 0 bench --build="$build" from-text context
expect_contains stdout '| same bytes'
expect_contains stdout '| same text'

mkdir -p wrong/bin
ln -s "$build/bench" wrong
printf '#!/bin/sh\nexec sprof "$@" --use-md5\n' >wrong/bin/sprof
chmod +x wrong/bin/sprof
expect_status 1 bench --build=wrong probe
expect_contains stdout DIFFERS

expect_status 0 bench --build="$build" --baseline="$build" --ours to-text load-index
expect_equal "$(grep -c '| unchanged ' stdout)" 2
expect_status 1 bench --build="$build" --baseline=wrong --ours convert
expect_contains stdout CHANGED

growth() { "$root/bench/growth" --items=10 --shapes='^(sites|callers)$' "$@"; }
expect_status 0 growth --build="$build" --jobs='calls|slice'
expect_contains stdout '| calls set-select'
# shellcheck disable=SC2016
printf '#!/bin/sh\ntest "$1" != check && exec "%s" "$@"\n' "$build/bin/sprof" >wrong/bin/sprof
expect_status 1 growth --build=wrong --jobs=check
expect_contains stdout FAILS
