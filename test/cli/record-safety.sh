#!/usr/bin/env bash
# sprof record never harms a program, and finds its work wherever that runs. Each subject checks
# itself, while it is stopped as often as can be.
# shellcheck source=test/cli/record/lib.bash
source "$(dirname "$0")/record/lib.bash"

cc "${subject_flags[@]}" -shared -fPIC -Wl,-Bsymbolic -o first.so
cp first.so second.so

# survives NAME TEXT...: and samples are found in each of those places. A busy machine takes longer.
survives() {
  local seconds text missing
  for seconds in 0.7 3 15; do
    expect_status 0 sprof record --overhead=1000 -o run.data -- ./subject "$1" $seconds
    functions run.data >found
    missing=''
    for text in "${@:2}"; do grep -qF -- "$text" found || missing=$text; done
    [[ $missing ]] || return 0
  done
  fail "$1 has no samples in $missing"
}

survives waits collatz
survives transfers
survives threads in_thread
survives headless in_thread
survives idle in_thread
survives children in_child after_exec
survives execs in_thread
survives libraries "collatz ($PWD/first.so)" "collatz ($PWD/second.so)"
survives generated /tmp/perf-
survives signals in_handler
survives job_control in_child
