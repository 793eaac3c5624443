#!/usr/bin/env bash
# sprof record of a command: what passes through, what is refused, and what the file holds.
# shellcheck source=test/cli/record/lib.bash
source "$(dirname "$0")/record/lib.bash"

# Input, output, other descriptors, the environment, ignored signals and the status pass through.
# shellcheck disable=SC2016 # the command expands them
WORD=word expect_status 3 sprof record -o run.data -- \
  sh -c 'cat; echo "$WORD $1" >&2; echo more >&5; exit 3' sh '-o  x' <<<input 5>fifth
expect_equal "$(cat stdout fifth)" $'input\nmore'
expect_equal "$(head -n 1 stderr)" 'word -o  x'
inherited() { (trap '' HUP PIPE && "$@" sh -c 'ls /proc/self/fd; grep ^Sig[BI] /proc/self/status'); }
inherited env >expected
inherited sprof record -o run.data -- >found 2>/dev/null
expect_same found expected
# shellcheck disable=SC2016
expect_status 137 sprof record -o run.data -- sh -c 'kill -KILL $$'

# A process that outlives the command is not left out in silence.
mkfifo hold
expect_status 0 sprof record -o run.data -- sh -c 'cat hold >/dev/null 2>&1 &'
: >hold
expect_contains stderr 'the command left 1 of its processes running'
expect_status 0 sprof record -o run.data -- sh -c 'true & wait'
expect_lacks stderr 'processes running'

# A signal to sprof goes to the command, and the file is whole.
record_in_background() {
  sprof record --overhead=1000 -o run.data -- ./subject compute 120 2>stderr &
  recorder=$!
  eventually grep -q branch-sampler "/proc/$(child_of $recorder)/comm"
  subject=$(child_of "$(child_of $recorder)")
  eventually has_stopped "$subject" 30
}
record_in_background
kill -USR2 $recorder
wait $recorder
expect_contains stderr "run.data: $(samples run.data) samples"

# Ctrl-Z, fg and Ctrl-C go to the whole job.
set -m
record_in_background
set +m
kill -TSTP -$recorder
eventually grep -q '^State:.T' "/proc/$subject/status"
eventually grep -q '^State:.T' "/proc/$recorder/status"
kill -CONT -$recorder
eventually has_stopped "$subject" $(($(status_of "$subject" voluntary_ctxt_switches) + 20))
(trap : INT && kill -INT -$recorder)
status=0 && wait -f $recorder || status=$?
expect_equal $status 130
expect_contains stderr "run.data: $(samples run.data) samples"

# record_some FLAG...: a busy machine takes longer to give a few samples.
record_some() {
  for seconds in 0.3 2 15; do
    expect_status 0 sprof record "$@" -o run.data -- ./subject compute $seconds
    (($(samples run.data) < 10)) || break
  done
}

# The file has mappings, build ids, and samples of the length that was asked for.
record_some --branches=40 --overhead=5
expect_contains stderr 'too few for a good profile'
id=$(readelf -n subject | sed -n 's/.*Build ID: //p')
expect_contains <(perf buildid-list -i run.data) "$id $PWD/subject"
expect_contains <(perf script -i run.data -F ip --show-mmap-events) "<$id>]: r-xp $PWD/subject"
expect_equal "$(perf script -i run.data -F brstack | awk '{ print NF }' | sort -n | tail -n 1)" 40

# The command outlives --duration.
expect_status 4 sprof record --duration=0.1 -o run.data -- sh -c './subject compute 0.4; exit 4'

record_some --call-stacks
perf script -i run.data -F ip,sym | awk -v RS= '{ print $2, $4, $6 }' >stacks
expect_contains stacks 'compute main'

# A refusal comes before the command runs, and leaves no file.
rm run.data
refused() { expect_error "$1" "${@:2}" && [[ ! -e ran && ! -e run.data ]]; }
refused 'name the output' sprof record -- touch ran
refused 'either a command' sprof record -o run.data
refused 'either a command' sprof record -o run.data --pid=$$ -- touch ran
refused "standard output is the command's" sprof record -o - -- touch ran
refused 'No such file' sprof record -o nowhere/run.data -- touch ran
refused './absent: cannot run it' sprof record -o run.data -- ./absent
refused 'would replace the program' sprof record -o subject -- ./subject compute 0
refused 'must be above 0' sprof record -o run.data --overhead=0 -- touch ran
refused 'at most 1000' sprof record -o run.data --overhead=1001 -- touch ran
refused 'from 32 to 1024' sprof record -o run.data --branches=31 -- touch ran
refused 'there is no process 2147483647' sprof record -o run.data --pid=2147483647
cc "$root/test/cli/record/refuse.c" -o refuse
refused 'ptrace is denied' ./refuse sprof record -o run.data -- touch ran
expect_contains stderr 'record as root'
