#!/usr/bin/env bash
# The same samples give the same counts in every form of recording, and in every process.
# shellcheck source=test/cli/lib.bash
source "$(dirname "$0")/lib.bash"
# shellcheck source=test/cli/generate/lib.bash
source "$root/test/cli/generate/lib.bash"
require zstd

build_subject app -g -fdebug-info-for-profiling
python3 "$helpers/forms.py" app

counts() { sprof generate -q --binary=app --skip-symbolization -o - "$@"; }
counts --strict plain.script >expected
(($(wc -l <expected) > 100)) || fail "the run is too simple to tell"

for form in *.same; do
  counts --strict "$form" | expect_same - expected
  # shellcheck disable=SC2002 # a pipe cannot be mapped
  cat "$form" | counts --strict - | expect_same - expected
done
zstd -q file.same -o file.zst
counts file.zst | expect_same - expected
counts expected | expect_same - expected

counts killed.data 2>stderr | expect_same - expected
expect_contains stderr 'perf did not finish this file'

counts processes.same --pid=2 | expect_same - <(counts second-process.script)
counts stacks.data | expect_same - <(counts stacks.script)

# Every sample is accounted for.
expect_status 0 sprof generate --binary=app lifetimes.same -o profile
expect_contains stderr 'Used 900 of 921 samples'
expect_contains stderr '20 lie outside the binary'
expect_contains stderr '1 have no branch records'
expect_contains stderr 'lost 5 more records'
expect_status 0 sprof generate --binary=app processes.same --pid=2 -o profile
expect_contains stderr '600 are of other processes'

# Recordings add up, whatever their kinds.
times() { awk -F: -v OFS=: -v factor="$1" '/^ *[0-9a-f]+->?[0-9a-f]+:/ { $2 *= factor } 1'; }
counts file.same plain.script --unsymbolized-profile=expected | expect_same - <(times 3 <expected)
counts weights.script | expect_same - <(times 3 <expected)

counts timer.script | expect_same - <(counts timer.data)

for threads in 1 2 7; do
  for form in long.data long.script; do
    counts -j $threads $form | expect_same - <(times 60 <expected)
  done
  # shellcheck disable=SC2002
  cat long-pipe.data | counts -j $threads - | expect_same - <(times 60 <expected)
  counts -j $threads long-stacks.script | expect_same - <(counts stacks.script | times 60)
  sprof generate -q -j $threads --binary=app long-stacks.script -o $threads.afdo
  cmp 1.afdo $threads.afdo
done

# perf reads these files as it does its own, so llvm-profgen can be asked about them.
if have perf llvm-profgen-22; then
  expect_as_llvm --binary=app --perfdata=file.same
fi

# The writer's forms.
sprof generate -q --binary=app long.data -o plain.afdo
sprof generate -q --binary=app long.data --index -o indexed.afdo.zst
zstd -qt indexed.afdo.zst
expect_same <(sprof merge indexed.afdo.zst --text -o -) <(sprof merge plain.afdo --text -o -)
sprof generate -q --binary=app long.data --gcov-version=2 -o profile.gcov 2>log
cmp profile.gcov <(sprof merge plain.afdo --gcov-version=2 -o - 2>log)
