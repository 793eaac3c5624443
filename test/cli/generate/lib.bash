# What the tests of `sprof generate` share. Source it after ../lib.bash.
require libsampleprof-generate.so clang-22 ld.lld-22 llvm-objdump-22 llvm-readelf-22 python3
# shellcheck disable=SC2154 # ../lib.bash sets it
helpers=$root/test/cli/generate
export PYTHONPATH=$helpers PYTHONDONTWRITEBYTECODE=1

# build_subject OUTPUT FLAG...: $subject_cc, or else clang, compiles subject.c.
build_subject() {
  "${subject_cc:-clang-22}" -O2 -fno-omit-frame-pointer -Wl,--build-id "${@:2}" \
    "$helpers/subject.c" -o "$1"
}

# simulate BINARY COUNT [--stacks]
simulate() { python3 "$helpers/simulate.py" "$@"; }

# functions_of FILE: a text profile with its functions sorted, as LLVM leaves ties in any order. With
# contexts of lines it also takes attribute 1 from the order of a hash table, so that is left out.
functions_of() {
  local script=''
  grep -q '^\[' "$1" && ! grep -q CFGChecksum "$1" &&
    script='/^ *!Attributes: 1$/d; s/!Attributes: 3/!Attributes: 2/'
  sed "$script" "$1" | awk '{ printf "%s%s|", /^[^ ]/ ? "\n" : "", $0 } END { print "" }' |
    sort | tr '|' '\n'
}

# expect_as_llvm FLAG...: both tools write the same text, which is left in the file ours.
expect_as_llvm() {
  llvm-profgen-22 --format=text "$@" -o theirs >log 2>&1 || fail "llvm-profgen $*: $(cat log)"
  expect_status 0 sprof generate --format=text "$@" -o ours
  [[ -s ours ]] || fail "nothing was written for $*"
  cmp -s ours theirs || [[ $* != *--skip-symbolization* &&
    $(functions_of ours) == "$(functions_of theirs)" ]] ||
    fail "llvm-profgen differs for $*: $(diff theirs ours | sed -n 1,30p || true)"
}
