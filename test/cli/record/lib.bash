# What the tests of sprof record share. They trace only what they start.
# shellcheck source=test/cli/lib.bash
source "$(dirname "$0")/lib.bash"
require libsampleprof-record.so cc perf

sprof record -o probe.data -- true 2>stderr || true
! grep -q 'ptrace is denied' stderr || skip "ptrace is denied"

subject_flags=(-O1 -g -fno-omit-frame-pointer -pthread "$root/test/cli/record/subject.c")
cc "${subject_flags[@]}" -o subject

# samples FILE: how many it holds, by perf's count.
samples() { perf script -i "$1" -F tid | wc -l; }

# functions FILE: prints the functions that samples end in, each with its file.
functions() { perf script -i "$1" -F ip,sym,dso -G | awk '{ print $2, $3 }' | sort -u; }

# eventually COMMAND...: repeats it until it succeeds.
eventually() {
  local i
  for ((i = 0; i < 3000; i++)); do
    "$@" && return
    sleep 0.01
  done
  fail "'$*' never came true"
}

# status_of PID FIELD: a field of /proc/PID/status.
status_of() { awk -v label="$2:" '$1 == label { print $2 }' "/proc/$1/status"; }

# has_stopped PID COUNT: whether a process that never waits has been stopped so many times.
has_stopped() { (($(status_of "$1" voluntary_ctxt_switches) >= $2)); }

# child_of PID: prints its first child, once it has one.
child_of() {
  eventually grep -q . "/proc/$1/task/$1/children"
  cut -d' ' -f1 "/proc/$1/task/$1/children"
}

# has_begun PID: whether the subject is ready for SIGUSR2.
has_begun() {
  [[ $(status_of "$1" Name) == subject ]] && ((16#$(status_of "$1" SigCgt) >> 11 & 1))
}

# start_subject NAME: sets $subject to a process that runs until end_subject.
start_subject() {
  ./subject "$1" 120 >/dev/null 2>subject.log &
  subject=$!
  eventually has_begun $subject
}

end_subject() {
  kill -USR2 "$subject"
  wait "$subject" || fail "the subject exited with $?: $(cat subject.log)"
}
