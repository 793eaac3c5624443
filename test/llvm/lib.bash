# What the tests that run a real compiler share, on top of test/cli/lib.bash.
# shellcheck source=test/cli/lib.bash
source "$(dirname "${BASH_SOURCE[0]}")/../cli/lib.bash"

# use_llvm MAJOR: chooses $clang, $opt and $plugin, or skips the rest of the test.
use_llvm() {
  clang=clang-$1 opt=opt-$1 plugin=$build/lib/sampleprof-$1.so
  require "$clang" "$opt" llvm-profdata-22 python3
  require "sampleprof-$1.so"
}

# use_clang MAJOR: for a compiler that may have come without opt, or without headers for a plugin.
use_clang() {
  clang=clang-$1 plugin=$build/lib/sampleprof-$1.so
  require "$clang" llvm-profdata-22 python3
  [[ -e $plugin ]] || plugin=''
}

# Relative source paths keep the .__uniq. suffixes the same everywhere.
cp "$inputs"/llvm/* .

# make_profile OUT 'CLANG FLAGS' SOURCE... [GENERATOR FLAG...]: text with counts on the real code.
make_profile() {
  local output=$1 flags argument arguments=()
  read -ra flags <<<"$2"
  for argument in "${@:3}"; do
    if [[ $argument != -* ]]; then
      "$clang" -O2 -g1 -fdebug-info-for-profiling "${flags[@]}" -S -emit-llvm "$argument" \
        -o "$argument.optimized.ll"
      argument+=.optimized.ll
    fi
    arguments+=("$argument")
  done
  python3 "$root/test/llvm/profile_from_ir.py" "${arguments[@]}" >"$output"
}

profdata() { llvm-profdata-22 merge --sample "$@"; }

# compile OUT ARGUMENT...: the order of the section .pseudo_probe follows addresses in the compiler
# and changes from run to run, so it is left out.
compile() {
  local output=$1
  "$clang" -O2 -g1 -c "${@:2}" -o "$output" || return
  if [[ " $* " == *" -fpseudo-probe-for-profiling "* && " $* " != *" -flto"* ]]; then
    llvm-objcopy-22 --remove-section=.pseudo_probe "$output"
  fi
}

# expect_slice_logged: the file stderr says that fewer functions were loaded than there are.
expect_slice_logged() {
  [[ $(cat stderr) =~ sampleprof:\ loaded\ ([0-9]+)\ of\ ([0-9]+)\ functions ]] ||
    fail "no slice was served: $(cat stderr)"
  ((BASH_REMATCH[1] < BASH_REMATCH[2])) || fail "the whole profile was served: $(cat stderr)"
}

# expect_plugin_like REFERENCE PROFILE CLANG_ARGUMENT...: with the plugin, PROFILE gives the object
# that REFERENCE gives without. Leaves stock.o, and the plugin's log in stderr.
expect_plugin_like() {
  compile stock.o -fprofile-sample-use="$1" "${@:3}"
  SAMPLEPROF_LOG=1 expect_status 0 compile plugin.o -fprofile-sample-use="$2" "${@:3}" \
    -fpass-plugin="$plugin"
  expect_same stock.o plugin.o
}

# expect_exact PROFILE CLANG_ARGUMENT...: the plugin's slice and the offline one both give the object
# that PROFILE does.
expect_exact() {
  if [[ $plugin ]]; then
    expect_plugin_like "$1" "$@"
    expect_slice_logged
  else
    compile stock.o -fprofile-sample-use="$1" "${@:2}"
  fi
  "$clang" -O2 -g1 -c "${@:2}" -emit-llvm -Xclang -disable-llvm-passes -o module.bc
  sprof slice --strict "$1" --module=module.bc -o slice.afdo ${slice_flag:+"$slice_flag"} 2>notes ||
    fail "$(cat notes)"
  expect_lacks notes 'whole profile'
  compile offline.o -fprofile-sample-use=slice.afdo "${@:2}"
  expect_same stock.o offline.o
}

# expect_unlike_stock PROFILE CLANG_ARGUMENT...: PROFILE gives another object than the last stock.o,
# which shows that the case before could have failed.
expect_unlike_stock() {
  compile other.o -fprofile-sample-use="$1" "${@:2}"
  ! cmp -s stock.o other.o || fail "$1 makes no difference"
}

# uleb_md5 IN OUT: the extbinary IN with the variable-length MD5 table, which no tool writes now.
uleb_md5() {
  profdata "$1" --use-md5 -o "$2"
  python3 - "$2" <<'PYTHON'
import struct, sys
with open(sys.argv[1], "r+b") as file:
    data = bytearray(file.read())
    kind, flags, offset, size = struct.unpack_from("<4Q", data, 50)
    assert kind == 2 and data[offset] < 128
    table = data[offset : offset + 1]
    for (guid,) in struct.iter_unpack("<Q", data[offset + 1 : offset + size]):
        digits = [guid >> shift & 127 for shift in range(0, guid.bit_length(), 7)]
        table += bytes([digit | 128 for digit in digits[:-1]] + digits[-1:])
    struct.pack_into("<3Q", data, 58, flags & ~(1 << 33), len(data), len(table))
    file.seek(0)
    file.write(data + table)
PYTHON
}
