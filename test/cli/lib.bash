# What the test scripts share. A script starts with
#
#   # shellcheck source=test/cli/lib.bash
#   source "$(dirname "$0")/lib.bash"
#
# and then runs in an empty folder that is removed afterwards, with the tools on its PATH. It stops
# at the first command that fails. $root is the checkout, $inputs its Inputs/ and $build the build
# tree, which is $BUILD_DIR or else build/.
set -Eeuo pipefail

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
build=$(realpath "${BUILD_DIR:-$root/build}")
inputs=$root/Inputs
export root build inputs PATH=$build/bin:$PATH LC_ALL=C.UTF-8

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
trap 'echo "${BASH_SOURCE[0]}:$LINENO: failed: $BASH_COMMAND" >&2' ERR
cd "$scratch"

# fail MESSAGE: ends the test, naming the script's line.
fail() {
  echo "${BASH_SOURCE[-1]}:${BASH_LINENO[-2]}: $*" >&2
  exit 1
}

# require PROGRAM...: skips the rest of the test unless they are all installed.
require() {
  local program
  for program; do
    command -v "$program" >/dev/null || { echo "skipped: $program is not installed" && exit 77; }
  done
}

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
  grep -qaF -- "$2" "$1" || fail "$1 lacks '$2': $(head -c 2000 "$1")"
}

expect_lacks() {
  [[ -e $1 ]] || fail "$1 does not exist"
  ! grep -qaF -- "$2" "$1" || fail "$1 holds '$2'"
}

# expect_equal ACTUAL EXPECTED: two strings.
expect_equal() {
  [[ $1 == "$2" ]] || fail "got '$1', not '$2'"
}

# expect_same FILE FILE: the same bytes. Either may be - for standard input.
expect_same() {
  diff -u -- "$1" "$2" >&2 || fail "$1 and $2 differ"
}
