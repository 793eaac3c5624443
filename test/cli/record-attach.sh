#!/usr/bin/env bash
# sprof record --pid: however the recording ends, the process runs on and is right.
# shellcheck source=test/cli/record/lib.bash
source "$(dirname "$0")/record/lib.bash"

# attach: sets $recorder, and $sampler to its child, once they are at work.
attach() {
  local stops
  stops=$(status_of "$subject" voluntary_ctxt_switches)
  sprof record --pid="$subject" --overhead=1000 -o run.data 2>stderr &
  recorder=$!
  sampler=$(child_of $recorder)
  eventually has_stopped "$subject" $((stops + 20))
}

is_free() { [[ $(status_of "$1" TracerPid) == 0 && $(status_of "$1" State) == [RS] ]]; }
is_stopped() { [[ $(status_of "$1" State) == T ]]; }
has_ended() { ! grep -qs '^State:.[^Z]' "/proc/$1/status"; }

# Ctrl-C leaves a whole file.
start_subject compute
expect_error 'would replace the program' sprof record --pid="$subject" -o subject
for signal in INT TERM; do
  attach
  kill -$signal $recorder
  wait $recorder
  expect_contains stderr "run.data: $(samples run.data) samples"
  expect_contains <(functions run.data) collatz
  is_free "$subject"
done

# So does the end of the time. The overhead is 2 percent unless it is given.
# On a full machine the last stop may take milliseconds, with no time left to make up for it.
for seconds in 1 4 16; do
  expect_status 0 sprof record --pid="$subject" --duration=$seconds -o run.data
  ! grep -qE 'added [0-2]\.[0-9]% ' stderr || break
  ((seconds < 16)) || grep -qE '^[0-9] stops of [0-9]{4,} ' stderr || fail "$(cat stderr)"
done

# A suspended recorder holds nothing up, and a suspended program stays so.
attach
kill -STOP $recorder
eventually has_stopped "$subject" $(($(status_of "$subject" voluntary_ctxt_switches) + 20))
kill -CONT $recorder
kill -STOP "$subject"
eventually is_stopped "$subject"
kill -INT $recorder
wait $recorder
eventually is_stopped "$subject"
kill -CONT "$subject"

# The end of the program ends the recording.
attach
end_subject
wait $recorder
(($(samples run.data) > 0))

# SIGKILL, at any moment. The sampler spends most of its time with a thread stopped.
rm run.data
for name in compute signals; do
  start_subject $name
  for ((i = 0; i < 15; i++)); do
    attach
    kill -KILL "$sampler"
    status=0 && wait $recorder || status=$?
    expect_equal $status 1
    expect_contains stderr 'the sampling process has died'
    eventually is_free "$subject"
  done
  end_subject
done
for name in compute signals waits transfers; do
  start_subject $name
  for ((i = 0; i < 8; i++)); do
    attach
    sleep "0.0$((RANDOM % 10))"
    kill -KILL $recorder
    wait $recorder 2>/dev/null || true
    eventually has_ended "$sampler"
    eventually is_free "$subject"
  done
  end_subject
done
[[ ! -e run.data ]] || fail "a killed recorder left a file"

# A process that only waits is never stopped.
mkfifo never
cat never &
eventually grep -q '(cat) S' /proc/$!/stat
before=$(status_of $! voluntary_ctxt_switches)
expect_status 0 sprof record --pid=$! --duration=0.3 --overhead=1000 -o run.data
expect_contains stderr 'there are no samples'
expect_equal "$(status_of $! voluntary_ctxt_switches)" "$before"
expect_equal "$(samples run.data)" 0
: >never
wait $!
