#!/usr/bin/env bash
# Transforms and overlap, beside llvm-profdata, on generated profiles of each kind.
# shellcheck source=test/cli/lib.bash
source "$(dirname "$0")/lib.bash"
require llvm-profdata-22

# same COMMAND ARGUMENT...
same() {
  llvm-profdata-22 "$1" --sample "${@:2}" -o theirs 2>their-messages
  sprof "$1" --sample "${@:2}" -o ours 2>our-messages
  [[ -s theirs ]] || fail "'$*' gave nothing to compare"
  cmp ours theirs || fail "'$*' differs"
}

# LLVM lists functions of equal weight in the order of its hash table.
same_rows() {
  llvm-profdata-22 overlap --sample "$@" >theirs
  sprof overlap "$@" >ours
  expect_contains theirs 'Function-level details'
  expect_same <(sort ours) <(sort theirs)
  expect_same <(cut -c -8 ours) <(cut -c -8 theirs)
}

for kind in plain probe context; do
  for run in 1 2; do "$build/bench/generate" $kind 400 $run >$kind$run; done
  same merge --text ${kind}1 --weighted-input=3,${kind}2
  same merge --text ${kind}1 --convert-sample-profile-layout=flat
  same merge --text ${kind}1 --output-size-limit=30000
  same merge --text ${kind}1 --function='[a-m].E' --no-function='Ev$'
  expect_same our-messages their-messages
  same overlap ${kind}1 ${kind}2
  same overlap ${kind}1 ${kind}2 --profile-summary-hot-count=50
  same_rows ${kind}1 ${kind}2 --value-cutoff=0
  same_rows ${kind}1 ${kind}2 --similarity-cutoff=800000 --profile-summary-cutoff-hot=500000
  same_rows ${kind}1 ${kind}2 --function=E
done

same merge plain1 plain2 --output-size-limit=20000
same merge --text context1 --convert-sample-profile-layout=nest
same merge --text context1 --convert-sample-profile-layout=nest --generate-merged-base-profiles
for threshold in --profile-summary-cold-count=300 --profile-summary-cutoff-cold=900000; do
  same merge --text context1 $threshold --sample-trim-cold-context
  same merge --text context1 $threshold --sample-trim-cold-context --profile-summary-contextless=0
  same merge --text context1 $threshold --sample-merge-cold-context
  same merge --text context1 $threshold --sample-{merge,trim}-cold-context \
    --sample-frame-depth-for-cold-context=2
done
printf '[main:1 @ f]:5:1\n 1: 5\n[main:2 @ g]:7:1\n 1: 7 f:2\n[main]:900:1\n 1: 900\n' >cold
for trim in 0 1; do
  same merge --text cold --profile-summary-cold-count=100 --sample-merge-cold-context \
    --sample-frame-depth-for-cold-context=0 --sample-trim-cold-context=$trim
done
for merged in 0 1; do
  same show context1 --detailed-summary --topn=9 --profile-summary-contextless=$merged
  same overlap context1 context2 --profile-summary-contextless=$merged
done

sed -n 's/^\(_[^:]*\):.*/\1/p' plain1 >names
head -n 80 names | paste -d ' ' - - >map
same merge --text plain1 plain2 --remapping-file=map
same merge plain1 --prof-sym-list=names
cp ours listed
head -n 9 names >few
same merge listed plain2 --profile-symbol-list-cutoff=7
same merge listed --profile-symbol-list-cutoff=0
same merge listed --profile-symbol-list-cutoff=0 --prof-sym-list=few
same show listed --profile-symbol-list-cutoff=0 --show-prof-sym-list
same overlap listed plain2 --profile-symbol-list-cutoff=0
same merge plain1 --prof-sym-list= --remapping-file= --input-files=
same merge listed --drop-profile-symbol-list --prof-sym-list=few

printf 'f:9:1\n 1.1: 1\n 1.257: 2\n 1.16385: 3\n 1.1048577: 4\n 1.67108865: 5\n' >fs
for pass in Base Pass1 Pass2 Pass3 PassLast; do
  same merge fs --profile-isfs --fs-discriminator-pass=$pass
done

echo 'idle:0:0' >idle
same overlap idle plain1

# The hot list's sums wrap.
printf 'f:18446744073709551615:1\n 1: 9\ng:1000:1\n 1: 9\n' >huge
same show huge --hot-func-list
