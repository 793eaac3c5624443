#!/usr/bin/env bash
# opt's pipelines on random programs: the plugin and offline slices leave the IR as it is without.
# SEEDS='1 500' tries more programs, and MAJOR=19 the other LLVM.
# shellcheck source=test/llvm/lib.bash
source "$(dirname "$0")/lib.bash"
use_llvm "${MAJOR:-22}"

# expect_same_ir PROFILE 'OPT FLAGS' [SLICE FLAG...], where @ among the flags stands for the profile.
expect_same_ir() {
  local flags
  read -ra flags <<<"$2"
  "$opt" -S part.bc "${flags[@]/@/$1}" -o stock.ll 2>/dev/null
  SAMPLEPROF_LOG=1 "$opt" -S part.bc "${flags[@]/@/$1}" -load-pass-plugin="$plugin" -o plugin.ll 2>stderr
  grep '^sampleprof: loaded' stderr >>log || fail "seed $seed, $*: $(cat stderr)"
  cmp -s stock.ll plugin.ll || fail "seed $seed, $*: the plugin changes the IR"
  expect_status 0 sprof slice "$1" --module=part.bc -o slice.afdo "${@:3}"
  "$opt" -S part.bc "${flags[@]/@/slice.afdo}" -o offline.ll 2>/dev/null
  cmp -s stock.ll offline.ll || fail "seed $seed, $*: the slice changes the IR"
}

loader='sample-profile -sample-profile-file=@'
pipeline='-passes=thinlto-pre-link<O2> -pgo-kind=pgo-sample-use-pipeline -profile-file=@'
stale='-salvage-stale-profile -salvage-unused-profile -persist-profile-staleness'
stale+=' -min-func-count-for-cg-matching=0 -min-call-count-for-cg-matching=0'
probes=-fpseudo-probe-for-profiling

read -r first last <<<"${SEEDS:-1 4}"
for ((seed = first; seed <= last; seed++)); do
  python3 "$root/test/llvm/random_program.py" $seed
  echo 'unused:1:1' >empty.prof
  "$clang" -O2 -g1 -fprofile-sample-use=empty.prof -c -emit-llvm -Xclang -disable-llvm-passes part.c
  make_profile lines.prof '' whole.c --seed=$seed --fillers=2
  make_profile probes.prof $probes whole.c --seed=$seed --fillers=2
  make_profile contexts.prof $probes whole.c --seed=$seed --fillers=2 --contexts
  for kind in lines probes contexts; do
    profdata $kind.prof -o $kind.afdo
  done
  for format in prof afdo; do
    expect_same_ir lines.$format "-passes=function(add-discriminators),$loader"
    expect_same_ir lines.$format "$pipeline $stale" --salvage-stale-profile
    expect_same_ir probes.$format "-passes=pseudo-probe,$loader $stale"
    expect_same_ir contexts.$format "$pipeline -pseudo-probe-for-profiling"
  done
done

# Both ways were taken for text, and extbinary was always sliced.
grep -q 'from lines.prof for part.bc$' log || fail 'no text was sliced'
expect_contains log 'handing over the whole profile'
! grep 'afdo.*handing over' log || fail 'extbinary was handed over whole'

# After ThinLTO's link, LLVM leaves flat functions out of the summary of text.
profdata lines.prof --split-layout --text -o split.prof
expect_same_ir split.prof "${pipeline/-pre-link/}"
expect_contains stderr '!Flat marks'

# Options that a slice cannot follow.
for option in -profile-isfs -profile-summary-contextless=0 -profile-symbol-list-cutoff=1; do
  SAMPLEPROF_LOG=1 expect_status 0 "$opt" part.bc -passes=sample-profile -disable-output \
    -sample-profile-file=lines.prof $option -load-pass-plugin="$plugin"
  expect_contains stderr 'stood aside for part.bc'
done
