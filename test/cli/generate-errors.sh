#!/usr/bin/env bash
# A cut, damaged or foreign recording or binary is named with its cause, and the output stays.
# shellcheck source=test/cli/lib.bash
source "$(dirname "$0")/lib.bash"
# shellcheck source=test/cli/generate/lib.bash
source "$root/test/cli/generate/lib.bash"
require zstd llvm-strip-22

build_subject app -g -fdebug-info-for-profiling
build_subject other -g -O1
python3 "$helpers/faults.py" app other
simulate app 40 >script
echo precious >out

# refused TEXT ARGUMENT...
refused() {
  expect_error "$1" sprof generate -q "${@:2}" -o out
  expect_equal "$(<out)" precious
}
bad_recording() { refused "$2" --binary=app "$1" && expect_contains stderr "$1"; }

: >empty
echo 'main:10:1' >a-profile
mkdir folder
bad_recording missing 'No such file'
bad_recording empty 'is empty'
bad_recording folder 'is a directory'
bad_recording a-profile 'is not a recording'
bad_recording app 'is not a recording'
bad_recording big-endian 'big-endian'
bad_recording calls-only 'perf record -b'
bad_recording no-samples 'holds no samples'
bad_recording hardware-trace 'perf inject'
for fault in zero-size:'a size of 0' many-branches:'shorter than its fields' \
  short-mapping:'has only 40 bytes' bad-zstd:'is damaged'; do
  bad_recording "${fault%:*}" "${fault#*:}"
  expect_contains stderr offset
done
refused 'is empty' --binary=app good empty

size=$(stat -c %s good)
for length in 8 15 60 103 104 200 300 $((size / 2)) $((size - 60)) $((size - 1)); do
  head -c "$length" good >part
  bad_recording part offset
done
head -c 1001 good-pipe >part
bad_recording part 'cut short'

printf '2\n10-20:1\n' >counts
bad_recording counts 'counts:2: the file is cut short'
printf '1\n10-20:1\n1\n20=>30:1\n' >counts
bad_recording counts 'counts:4: expected a branch'
sed '1s/(.*//' script >damaged
bad_recording damaged 'expected PERF_RECORD_MMAP'
tr '\n' '\r' <script >damaged
bad_recording damaged 'lines end in CR alone'

# Text is read past a bad word, as llvm-profgen reads it, but never in silence.
sed '5s|/0x|/zz|3' script >damaged
refused 'damaged:5: a branch or weight is damaged' --binary=app damaged --strict
sed '7s/^/?/' script >damaged
refused 'damaged:7: a branch or weight is damaged' --binary=app damaged --strict
sed '$s|./P/-/-/0 $||' script | head -c -1 >damaged
refused 'damaged:41: a branch or weight is damaged' --binary=app damaged --strict

simulate app 40 --stacks | sed -E 's/^\t +/&7f/' >offsets
refused 'print them as file offsets' --binary=app offsets --strict

for recording in listed-build listed-build-pipe mapped-build; do
  refused 'app: is not the build that was recorded' --binary=app $recording
  expect_same <(sprof generate -q --binary=app $recording --ignore-build-id --text -o - 2>log) \
    <(sprof generate -q --binary=app good --text -o - 2>log)
done
refused 'no process maps' --binary=app elsewhere --strict
refused 'none of the 40 samples' --binary=app good --pid=8
refused 'does not say where the kernel lies' --binary=other good --kernel

mkdir stripped bare part-of wrong
llvm-strip-22 app -o stripped/app
llvm-strip-22 --strip-debug app -o bare/app
head -c 5000 app >part-of/app
refused 'missing: cannot open' --binary=missing good
refused 'script: this is not an ELF' --binary=script good
refused 'stripped/app: is stripped' --binary=stripped/app good
refused 'compile with -gline-tables-only' --binary=bare/app good
refused 'part-of/app' --binary=part-of/app good

# Text has no build id, but another build's branches do not fit the code.
cp other wrong/app
expect_status 0 sprof generate --binary=wrong/app script -o profile
expect_contains stderr 'is this the build that was recorded'

refused 'name a recording' --binary=app
refused 'name the binary' good
refused 'name one --binary' --binary=other --binary=app good
refused 'max-search-depth is from -1' --binary=app good --max-search-depth=99999999999
cp good before
expect_error 'is also an input' sprof generate --binary=app good -o ./good
expect_error 'is also an input' sprof generate --binary=app good -o app
cmp good before

# Advice.
expect_status 0 sprof generate --binary=app good -o profile
expect_contains stderr 'too few samples'
expect_lacks stderr discriminators
expect_lacks stderr 'is this the build'
expect_status 0 sprof check profile
expect_contains <(cat stdout stderr) 'too few samples'
expect_status 1 sprof generate --binary=app good -o missing/profile
expect_lacks stderr "functions of"
# Long samples of one loop are dense, but too few moments to speak for a run.
awk 'NR == 2 { for (i = 0; i < 500; i++) $0 = $0 " " $2 " " $3 " " $4 } NR <= 2' script >dense
expect_status 0 sprof generate --binary=app dense -o profile
expect_contains stderr 'about 1000.0 times as many'
simulate other 40 >other.script
expect_status 0 sprof generate --binary=other other.script -o profile --profile-density-threshold=1
expect_contains stderr 'compile with -fdebug-info-for-profiling'
expect_contains stderr 'with enough samples'
if have llvm-profgen-22; then
  expect_same <(sprof generate --binary=app --ps=script --show-density -o profile 2>log) \
    <(llvm-profgen-22 --binary=app --ps=script --show-density -o profile 2>log)
fi
