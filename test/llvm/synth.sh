#!/usr/bin/env bash
# sprof synth, judged by clang: the profile applies in full, and its targets are promoted.
# shellcheck source=test/cli/lib.bash
source "$(dirname "$0")/../cli/lib.bash"

expect_error "--module" sprof synth -o out.afdo
expect_error "-o" sprof synth --module=a.bc
require clang-22

lines=(-O2 -gline-tables-only -fdebug-info-for-profiling)
probes=(-O2 -gline-tables-only -fpseudo-probe-for-profiling)
raw=(-Xclang -disable-llvm-passes -emit-llvm -c)
shapes=$inputs/synth/shapes.c

# use PROFILE SOURCE FLAG...: compiles to use.ll. A record that finds no instruction is an error.
use() {
  clang-22 "${@:3}" -Werror -fprofile-sample-use="$1" -Rpass=pgo-icall-prom -S -emit-llvm "$2" \
    -mllvm -sample-profile-check-record-coverage=100 \
    -mllvm -sample-profile-check-sample-coverage=100 -o use.ll
}

# record PROFILE FUNCTION: that function's lines of a text profile.
record() { awk -v name="$2" -F: '/^[^ ]/ { wanted = $1 == name } wanted' "$1"; }

# hottest PROFILE FUNCTION: the first call target in that function.
hottest() { record "$1" "$2" | awk 'NF > 2 { split($3, target, ":"); print target[1]; exit }'; }

# applies SOURCE CALLER SEED SYNTH_FLAG COMPILE_FLAG...
applies() {
  clang-22 "${@:5}" "${raw[@]}" "$1" -o module.bc
  sprof synth --module=module.bc --seed="$3" "$4" --strict -o synth.afdo
  sprof convert synth.afdo --text -o synth.prof
  expect_status 0 use synth.afdo "$1" "${@:5}"
  expect_contains stderr "Promote indirect call to $(hottest synth.prof "$2") with count"
  ! grep '^define' use.ll | grep -v '!prof' || fail "a function has no entry count"
  ! grep '"function_entry_count", i64 -1' use.ll || fail "a function's profile was not applied"
}

for seed in 0 1 2; do
  applies "$inputs/synth/animals.cc" _Z9most_legsPP6Animali $seed --probes=false "${lines[@]}"
  applies "$inputs/synth/animals.cc" _Z9most_legsPP6Animali $seed --probes "${probes[@]}"
  applies "$shapes" apply $seed --probes "${probes[@]}"
  applies "$shapes" apply $seed --probes=false "${lines[@]}"
done

# The coverage check can fail.
sed 's/^main:.*/&\n 90: 5/' synth.prof >stray.prof
expect_status 1 use stray.prof "$shapes" "${lines[@]}"
expect_contains stderr "profile records"

# A module that has its probes already keeps their checksums.
clang-22 "${probes[@]}" -emit-llvm -S "$shapes" -o probed.ll
sprof synth --module=probed.ll --text -o probed.prof
checksum=$(sed -n 's/.*i64 \([0-9]*\), !"apply"}/\1/p' probed.ll)
expect_contains <(record probed.prof apply) "!CFGChecksum: $checksum"

# Targets have the type of the call, and their address is taken.
expect_equal "$(hottest synth.prof shrink)" half
! record synth.prof apply | grep 'half\|never_taken' || fail "apply has a wrong target"

# The same seed gives the same bytes, and a function does not depend on its neighbours.
sprof synth --module=module.bc --seed=2 -j1 -o again.afdo
cmp synth.afdo again.afdo
sprof synth --module=module.bc --seed=3 -o again.afdo
! cmp -s synth.afdo again.afdo || fail "the seed changes nothing"
{ echo 'int early(int x) { return x; }' && cat "$shapes"; } >longer.c
clang-22 "${lines[@]}" "${raw[@]}" longer.c -o longer.bc
clang-22 "${lines[@]}" "${raw[@]}" "$inputs/synth/animals.cc" -o animals.bc
sprof synth --module=animals.bc --module=longer.bc --seed=2 --text -o longer.prof
expect_same <(record longer.prof apply) <(record synth.prof apply)
expect_contains longer.prof early:

printf 'apply:7:1\n 1: 7\nelsewhere:3:0\n 2: 3\n' >base.prof
sprof synth --module=module.bc --seed=2 --base=base.prof --text -o based.prof
expect_same <(record based.prof apply && record based.prof elsewhere) base.prof
expect_same <(record based.prof shrink) <(record synth.prof shrink)

expect_error "base profile goes by lines" sprof synth --module=probed.ll --base=base.prof -o no.afdo
expect_error "missing.bc" sprof synth --module=missing.bc -o no.afdo
clang-22 -O2 "${raw[@]}" "$shapes" -o bare.bc
expect_error "-gline-tables-only" sprof synth --module=bare.bc -o no.afdo
[[ ! -e no.afdo ]] || fail "a failed command left its output"
