#!/usr/bin/env bash
# The fleet merge of docs/merge.md, run as the page gives it, on this machine alone.
# shellcheck source=test/cli/lib.bash
source "$(dirname "$0")/lib.bash"

# Spelled names among MD5 inputs.
sprof merge "$inputs"/cases/{base.prof,md5-mix.afdo} -o partial 2>/dev/null
sprof merge "$inputs"/cases/{base.prof,md5-mix.afdo,md5.afdo} -o whole 2>/dev/null
sprof merge partial "$inputs/cases/md5.afdo" | cmp - whole

require parallel
export PARALLEL_HOME=$scratch/parallel
mkdir profiles "$PARALLEL_HOME"

for run in 1 2 3; do "$build/bench/generate" probe 400 $run | sprof convert --keep-hottest=20 - -o run$run; done
for ((i = 0; i < 300; i++)); do cp run$((i % 3 + 1)) "profiles/host $i.afdo"; done

sed -n '/^## Merging a fleet/,/^```$/p' "$root/docs/merge.md" | sed '1,/^```sh$/d;$d' >fleet.sh
bash -e fleet.sh
[[ -d level2 ]] || fail "the tree has fewer than two levels"
sprof merge --index profiles | cmp - fleet.afdo

rm -r level* fleet.afdo
echo damaged >'profiles/host 7.afdo'
if bash -e fleet.sh 2>stderr; then fail "a damaged input did not stop the tree"; fi
expect_contains stderr 'host 7.afdo'
[[ ! -e fleet.afdo ]] || fail "a failed tree left a result"
