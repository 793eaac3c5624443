#!/usr/bin/env bash
# Stopping a bad profile with overlap and diff.
# shellcheck source=test/cli/lib.bash
source "$(dirname "$0")/lib.bash"
require jq

printf 'f:6001:7\n 1: 4000\n 2: 2001 g:33\ng:3999:33\n 1: 3999\n' >week
printf 'f:3040:4\n 1: 2030\n 2: 1010 g:15\ng:1955:15\n 1: 1955\nrare:5:1\n 1: 5\n' >again
printf 'f:1000:1\n 1: 700\n 2: 300\ng:9000:33\n 1: 9000\n' >other
printf 'f:6001:7\n 1: 2001\n 2: 4000 g:33\ng:3999:33\n 1: 3999\n' >swapped
echo 'f:0:0' >empty

expect_status 0 sprof overlap --min-similarity=95 week again
expect_status 0 sprof overlap --min-similarity=100 week week
expect_status 0 sprof overlap week other
expect_error 'is below 95%' sprof overlap --min-similarity=95 week other
shown=$(sed -n 's/.*profile similarity: \(.*\)%/\1/p' stdout)
expect_status 0 sprof overlap --min-similarity="$shown" week other
expect_status 1 sprof overlap --min-similarity="${shown}1" week other
expect_status 1 sprof overlap --min-similarity=1 week empty
expect_status 2 sprof overlap --min-similarity=95 week missing
expect_status 2 sprof overlap --min-similarity=101 week week
expect_status 1 sprof overlap week missing

expect_status 1 sprof overlap --json --min-similarity=95 --similarity-cutoff=900000 week swapped
expect_equal "$(jq -c '[.passed, .functions.shared, .base_samples, .listed[].name]' stdout)" \
  '[false,2,10000,"f"]'
expect_equal "$(jq '.similarity * 1e5 | round' stdout)" 80010

# Inlining moves the samples, but the workload is the same.
printf 'f:100:1\n 1: 50\n 2: 50 g:50\ng:900:50\n 1: 50\n 2: 850\n' >called
printf 'f:950:1\n 1: 50\n 2: g:900\n  1: 50\n  2: 850\n' >inlined
expect_status 1 sprof overlap --min-similarity=50 called inlined
expect_status 0 sprof overlap --min-similarity=100 --ignore-inlining called inlined
expect_status 1 sprof diff --threshold=1 called inlined
expect_status 0 sprof diff --threshold=1 --ignore-inlining called inlined

sprof merge --weighted-input=0.5,week -o half
expect_status 1 sprof diff week half
expect_status 0 sprof diff --shares week half
expect_same stdout /dev/null
expect_status 1 sprof diff --shares week again
expect_status 0 sprof diff --threshold=1 week again
expect_status 1 sprof diff --threshold=0.85 week again
expect_contains stdout '1 cooled, 2 steady'
expect_status 1 sprof diff --threshold=1 week swapped
expect_contains stdout '1 changed, 1 steady'
expect_status 1 sprof diff --threshold=10 --function=f week other
expect_equal "$(tail -n 2 stdout | xargs)" \
  '-33.000% 40.000% 7.000% 4000 700 line 1 -17.010% 20.010% 3.000% 2001 300 line 2'
expect_status 2 sprof diff --threshold=101 week again
sprof convert week --gen-partial-profile -o partial
expect_status 1 sprof diff --threshold=1 week partial
