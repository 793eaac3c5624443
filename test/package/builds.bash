# What the tests of docs/builds.md share: an installed sampleprof, and a program whose code shows
# which profile it was built with.
# shellcheck source=test/cli/lib.bash
source "$(dirname "${BASH_SOURCE[0]}")/../cli/lib.bash"
require clang-22 ld.lld-22 gcc sampleprof-22.so

cmake --install "$build" --prefix "$PWD/prefix" >/dev/null
libdir=$(dirname "$(find "$PWD/prefix" -name libsampleprof.a)")
export CMAKE_PREFIX_PATH=$PWD/prefix PKG_CONFIG_PATH=$libdir/pkgconfig SAMPLEPROF_LOG=1
unset CMAKE_C_COMPILER_LAUNCHER CMAKE_CXX_COMPILER_LAUNCHER MAKEFLAGS

# start FOLDER LANGUAGE N FILE: enters a new project, with the page's Nth such block as FILE.
start() {
  mkdir "$scratch/$1"
  cd "$scratch/$1"
  awk -v fence='```'"$2" -v n="$3" '/^```/ { on = $0 == fence && ++seen == n; next } on' \
    "$root/docs/builds.md" >"$4"
  cat >main.c <<'END'
int parse(int);
int main(int count, char **arguments) {
  return parse(count) != 3 || !arguments;
}
END
  cat >parser.c <<'END'
volatile int seen;
__attribute__((noinline)) int letter(int c) { return seen = c + 2; }
__attribute__((noinline)) int digit(int c) { return seen = c * 7; }
int parse(int c) {
  if (c < seen + 10)
    return letter(c) & 15;
  else
    return digit(c) | 64;
}
END
}

# favor letter|digit [.zst]: writes app.afdo, in which parse() nearly always calls that one.
favor() {
  local letter=1 digit=1
  printf -v "$1" 90000
  printf '%s\n' main:1000:1000 ' 1: 1000 parse:1000' parse:360001:90000 ' 0: 90000' ' 1: 90000' \
    " 2: $letter letter:$letter" " 4: $digit digit:$digit" ' 5: 90000' \
    "letter:$letter:$letter" " 0: $letter" "digit:$digit:$digit" " 0: $digit" \
    other:500:5 ' 1: 500' | sprof convert - -o "new${2:-}"
  mv "new${2:-}" app.afdo
}

# expect_favors letter|digit PROGRAM: it works, and the first such call in its code is that one.
expect_favors() {
  "$2"
  objdump -d "$2" >code
  expect_equal "$(grep -m1 -oP '\s(call|bl|jmp|b)\s.*<\K(letter|digit)(?=>)' code)" "$1"
}

# expect_follows_profile PROGRAM BUILD_COMMAND...: builds for one profile, for nothing new, and for
# another. The log of the last build is in the file log.
expect_follows_profile() {
  "${@:2}" &>log || fail "$(cat log)"
  ! grep -i warning log || fail "the build warns"
  expect_favors digit "$1"
  expect_contains <(readelf -n "$1") 'Build ID'
  expect_contains <(readelf -SW "$1") .debug_line
  touch -r "$1" built
  "${@:2}" &>log
  [[ ! $1 -nt built ]] || fail "$1 was built again for nothing"
  favor letter
  "${@:2}" &>log || fail "$(cat log)"
  expect_favors letter "$1"
}
