#!/usr/bin/env bash
# Inputs on which llvm-profdata loses or misreads data. NAME.expected is model-labelled.
# shellcheck source=test/cli/lib.bash
source "$(dirname "$0")/lib.bash"
cp "$inputs"/cases/* .

# gives NAME ARGUMENT...: merging to text gives NAME.expected.
gives() {
  expect_status 0 sprof merge --sample --text "${@:2}"
  expect_same stdout "$1.expected"
}

# silently_gives NAME ARGUMENT...: and there is no warning.
silently_gives() {
  gives "$@"
  expect_same stderr /dev/null
}

# refuses TEXT ARGUMENT...
refuses() {
  expect_error "$1" sprof merge --sample --text "${@:2}"
  expect_same stdout /dev/null
}

# warns TEXT ARGUMENT...: the merge succeeds with that warning, and with --strict writes nothing.
warns() {
  expect_error "$1" sprof merge --strict "${@:2}" -o refused
  [[ ! -e refused ]] || fail "--strict left an output"
  expect_status 0 sprof merge "${@:2}" -o out
  expect_contains stderr "$1"
}

sections() { sprof show --show-sec-info-only "$1" >sections; }

# Text as people and scripts write it
for name in bom crlf trailing-space tab-indent tab-targets no-space end-comment repeated-target \
  demangled; do
  silently_gives $name $name.prof
done
refuses bracket-name.prof:9 bracket-name.prof
refuses nul-run.prof:5 nul-run.prof
refuses empty empty.prof
warns 'task<job.cc:41 closure>' --text colon-name.afdo

# MD5 names and suffixes
sprof merge md5.afdo -o md5.out
sections md5.out
expect_contains sections md5
gives md5 md5.out
gives md5-mix md5-mix.afdo inline.prof
gives md5-mix inline.prof md5-mix.afdo
gives md5-text md5-text.prof
sprof merge --use-md5 md5-twice.prof -o md5-twice.out
gives md5-twice md5-twice.out
sprof overlap inline.prof md5-mix.afdo >report
expect_contains report 'Whole program profile similarity: 100.000%'
sprof overlap --function=decode inline.prof md5-mix.afdo >report 2>warnings
expect_contains report 'Function-level details'
expect_lacks warnings 'MD5'
sprof overlap --function=deco md5-mix.afdo md5-mix.afdo >report 2>warnings
expect_contains warnings "'deco' is no whole name of md5-mix.afdo"
sprof merge --text --function='^decode$' --names-from=inline.prof md5-mix.afdo -o spelled
sprof merge --function='^decode$' md5-mix.afdo | sprof merge --text --names-from=inline.prof - >late
head -n 5 inline.prof | expect_same - spelled
expect_same late spelled
for pattern in 'dec.*' dec '^dec' '^d.code$' 'decode|read.+'; do
  refuses 'cannot match MD5 hashes' --function="$pattern" md5-mix.afdo
done
refuses 'no whole name' --strict --function='decode|read' md5-mix.afdo
sprof merge --strict --function='decode|read_u32' md5-mix.afdo | cmp - <(sprof merge md5-mix.afdo)
sprof merge --no-function='^absent$' md5-mix.afdo | cmp - <(sprof merge md5-mix.afdo)
sprof merge --use-md5 uniq.prof -o uniq.out
sections uniq.out
expect_contains sections uniq
sprof merge llvm-suffix.prof | sprof merge --text - | expect_same - llvm-suffix.prof
silently_gives llvm-suffix --strip-suffixes llvm-suffix.prof

# Merging and flags
sprof merge partial.afdo -o out
sections out
expect_contains sections partial
sprof merge symlist.afdo base.prof -o out
gives symlist out
expect_contains stderr 'symbol list'
sprof show --show-prof-sym-list out | tail -n 2 | expect_same - <(printf 'dump_state\nshutdown\n')
warns fs-discriminator --text fs.afdo
warns 'fs.afdo has flow-sensitive discriminators and base.prof does not' fs.afdo base.prof
sprof merge base.prof fs.afdo 2>/dev/null | cmp - out
sprof merge vtables.afdo -o out
silently_gives vtables out
warns 90000 --text checksum-a.prof checksum-b.prof
expect_contains stderr checksum-b.prof
expect_same out checksum-a.prof
gives attr attr-a.prof attr-b.prof
gives attr attr-b.prof attr-a.prof
refuses 'context.prof is a context-sensitive' context.prof base.prof
expect_contains stderr 'base.prof is a line-based'
sprof merge --split-layout context.prof -o out
gives context out

# Damaged, foreign and compressed files
refuses 'past the end' cut-short.afdo
refuses 'past the end' cut-crash.afdo
expect_error 40 sprof merge --strict --text unknown-section.afdo
refuses 120 future-version.afdo
expect_contains stderr 103
gives compact compact.afdo
for file in packed.afdo.gz packed.afdo.xz packed.prof.zst; do
  silently_gives packed $file
  silently_gives packed - <$file
done
bzip2 <packed.expected >packed.prof.bz2
silently_gives packed packed.prof.bz2
{ cat packed.expected && head -c 200000 /dev/urandom | base64 | sed 's/^/#/'; } |
  zstd --long=28 >long.zst
silently_gives packed long.zst
refuses lz4 <(printf '\x04\x22\x4d\x18\x64\x40')
refuses 'zip archive' <(printf 'PK\x03\x04\x14\0')
refuses 'instrumentation profile' instr.profdata
expect_contains stderr llvm-profdata
refuses 'perf recording' perf-header.data
expect_contains stderr 'sprof generate'

# Paths and streams
cp in-place.prof t
sprof merge --text t in-place.prof -o t
expect_same t in-place.expected
cp base.prof out
expect_error context-sensitive sprof merge --binary context.prof -o out
expect_same out base.prof
cp base.prof base.expected
silently_gives base <(cat base.prof)
silently_gives base /dev/stdin < <(cat base.prof)
sprof show - <base.prof >shown
sprof show base.prof | expect_same - shown
sprof merge base.prof -o - | cat >piped
silently_gives base piped
expect_error '/dev/full' sprof merge base.prof -o /dev/full
expect_contains stderr 'No space left'
sprof merge base.prof -o out
expect_same out piped
expect_status 0 sprof show --function=absent base.prof
expect_contains stderr absent
expect_same stdout /dev/null

# Edits that llvm-profdata lacks
silently_gives folded --drop-folded=4 folded.prof
silently_gives keep-hottest --keep-hottest=2 keep-hottest.prof
silently_gives no-targets --max-call-targets=0 inline.prof
silently_gives half --weighted-input=0.5,inline.prof
gives no-inlinee --no-function=refill --filter-inlinees inline.prof

# Text implies the pre-inlined flag only through an attribute
printf 'f:9:1\n 1: 9\ng:5:1\n 1: 5\n !Attributes: 2\n' >preinlined
sprof merge --strict --text preinlined | expect_same - preinlined
expect_error pre-inlined sprof merge --strict --text --keep-hottest=1 preinlined

# What the compiler makes of the MD5 outputs
require clang-22
entry_counts() {
  clang-22 -O2 -g -fprofile-sample-use="$1" "${@:2}" -S -emit-llvm apply.cc -o - |
    sed -n 's/.*"function_entry_count", i64 \([0-9-]*\).*/\1/p' | xargs
}
expect_equal "$(entry_counts md5.out)" '500 490'
expect_equal "$(entry_counts md5-twice.out)" '500 490'
expect_equal "$(entry_counts uniq.out -funique-internal-linkage-names)" '500 490'
sprof merge --strip-suffixes llvm-suffix.prof -o out
expect_equal "$(entry_counts out)" '500 490'
