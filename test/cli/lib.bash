# What the test scripts share. A script starts with
#
#   # shellcheck source=test/cli/lib.bash
#   source "$(dirname "$0")/lib.bash"
#
# and then runs in an empty folder that is removed afterwards, with the tools on its PATH. It stops
# at the first command that fails, even inside <(...) or $(...): write "|| true" where that is meant.
# $root is the checkout, $inputs its Inputs/ and $build the build tree, $BUILD_DIR or else build/.
set -Eeuo pipefail

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
build=$(realpath "${BUILD_DIR:-$root/build}")
inputs=$root/Inputs
export root build inputs PATH=$build/bin:$PATH LC_ALL=C.UTF-8

# The shell drops the status of a substitution, so a subshell that fails signals the script.
end_test() {
  echo "$1" >&2
  : >"$scratch/.failed" || true
  ((BASHPID == $$)) || kill -USR1 $$
  exit 1
}

# on_error STATUS MESSAGE: a producer whose reader has had enough (SIGPIPE) has not failed.
on_error() {
  ((BASHPID != $$ && $1 == 141)) || end_test "$2"
}

# Bash 5.2 cannot parse a trap whose signal comes while it parses a <(...), and exits with 2. So the
# status of a failure follows from the mark that end_test leaves.
on_exit() {
  local status=$?
  [[ ! -e $scratch/.failed ]] || status=1
  rm -rf "$scratch"
  exit "$status"
}

scratch=$(mktemp -d)
trap on_exit EXIT
trap 'exit 1' USR1
trap 'on_error $? "${BASH_SOURCE[0]}:$LINENO: failed: $BASH_COMMAND"' ERR
cd "$scratch"

# fail MESSAGE: ends the test, naming the script's line.
fail() { end_test "${BASH_SOURCE[-1]}:${BASH_LINENO[-2]}: $*"; }

# Leave checks out only through the next three. CI fails on a reason that .ci/skips does not list.

# skip REASON: skips the rest of the test.
skip() {
  echo "skipped: $*" >&2
  exit 77
}

# have PROGRAM...: whether they are all installed, for a part of a test that can be left out. A name
# that ends in .so, as libsampleprof-llvm.so, is looked for in the build tree.
have() {
  local program
  for program; do
    [[ $program == *.so && -e $build/lib/$program ]] || command -v "$program" >/dev/null ||
      { echo "skipped: there is no $program" >&2 && return 1; }
  done
}

# require PROGRAM...: skips the rest of the test unless they are all installed.
require() { have "$@" || exit 77; }

# build_cc ARGUMENT...: the C compiler of the build tree, with its flags and so its sanitizers.
build_cc() {
  local command
  read -ra command <"$build/test/compiler"
  "${command[@]}" "$@"
}

# run_built PROGRAM ARGUMENT...: runs what build_cc made, under the emulator of a cross build.
run_built() {
  local emulator
  mapfile -t emulator <"$build/test/emulator"
  "${emulator[@]}" "$@"
}

# Whether "ulimit -v" can be used: sanitizers and emulators reserve a great deal of address space.
can_limit_memory() { (ulimit -v 100000 && sprof --version) &>/dev/null; }

# expect_status STATUS COMMAND...: runs it, leaving what it printed in the files stdout and stderr.
expect_status() {
  local expected=$1 status=0
  shift
  "$@" >stdout 2>stderr || status=$?
  ((status == expected)) || fail "'$*' exited with $status, not $expected: $(cat stderr)"
}

# expect_error TEXT COMMAND...: it exits with 1 and one line on standard error, which holds TEXT.
expect_error() {
  local text=$1
  shift
  expect_status 1 "$@"
  expect_contains stderr "$text"
  (($(wc -l <stderr) == 1)) || fail "'$*' printed more than one line: $(cat stderr)"
}

# expect_contains FILE TEXT, and its opposite. TEXT is literal, and within one line.
expect_contains() {
  read_whole "$1"
  grep -qaF -- "$2" "$whole" || fail "$1 lacks '$2': $(head -c 2000 "$whole")"
}

expect_lacks() {
  read_whole "$1"
  ! grep -qaF -- "$2" "$whole" || fail "$1 holds '$2'"
}

# read_whole FILE: sets $whole to a regular file with its content. A pipe is read to its end, so
# that its producer gets as far as failing.
read_whole() {
  whole=$1
  [[ -f $1 ]] || { whole=$scratch/.whole && cat -- "$1" >"$whole"; } || fail "cannot read $1"
}

# expect_equal ACTUAL EXPECTED: two strings.
expect_equal() {
  [[ $1 == "$2" ]] || fail "got '$1', not '$2'"
}

# expect_same FILE FILE: the same bytes. Either may be - for standard input.
expect_same() {
  diff -u -- "$1" "$2" >&2 || fail "$1 and $2 differ"
}
