#!/usr/bin/env bash
# The profile is the same wherever the debug information lies, and a stray file is an error.
# shellcheck source=test/cli/lib.bash
source "$(dirname "$0")/lib.bash"
# shellcheck source=test/cli/generate/lib.bash
source "$root/test/cli/generate/lib.bash"
require llvm-profgen-22 llvm-objcopy-22 llvm-dwp-22 gcc

# A second unit, so that neither's share of a section starts at 0.
cat >first.c <<'END'
volatile int drain;
static inline void pour(int n) { while (n-- > drain) drain += n % 3 ? n : drain / n; }
int first(int n) { if (n & 1) pour(n); else pour(drain * n); return drain; }
END

# build FOLDER COMPILER FLAG...: makes FOLDER/app from two objects.
build() {
  mkdir -p "$1"
  "$2" -O2 -g "${@:3}" -c first.c -o "$1/first.o"
  "$2" -O2 -g "${@:3}" -c "$helpers/subject.c" -o "$1/subject.o"
  "$2" -Wl,--build-id "$1"/{first,subject}.o -o "$1/app"
}

expect_whole() {
  expect_status 0 sprof generate --text --profile-density-threshold=0 script "$@" -o got
  expect_lacks stderr 'split DWARF'
  expect_same got expected
}

for setting in 'clang-22 -gdwarf-'{4,5}{,' -ffunction-sections'} 'clang-22 -gdwarf64' \
  'gcc -gdwarf-'{4,5}' -fdebug-types-section'; do
  read -ra flags <<<"$setting"
  rm -rf whole split
  build whole "${flags[@]}"
  simulate whole/app 600 >script
  expect_as_llvm --binary=whole/app --perfscript=script
  mv ours expected
  expect_contains expected ': pour:'

  build split "${flags[@]}" -gsplit-dwarf
  expect_whole --binary=split/app
  # llvm-dwp 22 never ends on 64-bit DWARF.
  if [[ $setting == clang*dwarf-* ]]; then
    llvm-dwp-22 split/*.dwo -o split/app.dwp
    rm split/*.dwo
    expect_whole --binary=split/app
    mv split/app.dwp package
    expect_whole --binary=split/app --dwp=package
  fi
  build split "${flags[@]}" -gsplit-dwarf -gz
  expect_whole --binary=split/app
done

build whole clang-22
simulate whole/app 600 >script
sprof generate -q --text script --binary=whole/app -o expected 2>log
build single clang-22 -gsplit-dwarf=single
expect_whole --binary=single/app

# Relative paths count from the working folder, or else from the binary's.
build relative clang-22 -gsplit-dwarf -fdebug-compilation-dir=.
expect_whole --binary=relative/app
mkdir moved
mv relative moved
cp moved/relative/app moved
expect_whole --binary=moved/app

build split clang-22 -gsplit-dwarf
llvm-dwp-22 split/first.dwo -o partial.dwp
refused() {
  expect_error "$1" sprof generate script "${@:2}" -o untouched
  [[ ! -e untouched ]] || fail "a profile was written"
}
refused 'partial.dwp: this split DWARF lacks a unit' --binary=split/app --dwp=partial.dwp
refused 'this file holds no split DWARF' --binary=split/app --dwp=whole/app
refused 'nowhere: cannot open' --binary=split/app --dwp=nowhere
cp split/subject.dwo split/first.dwo
refused 'first.dwo: this split DWARF lacks a unit' --binary=split/app
truncate -s 500 split/first.dwo
refused 'truncated or damaged' --binary=split/app
rm split/first.dwo
expect_status 0 sprof generate script --binary=split/app -o partial.afdo
expect_contains stderr '1 of its split DWARF files cannot be found'

# A stripped binary takes symbols, lines and probes from its debug file.
for flag in -fdebug-info-for-profiling -fpseudo-probe-for-profiling; do
  build whole clang-22 $flag
  simulate whole/app 600 >script
  expect_as_llvm --binary=whole/app --perfscript=script
  mv ours expected
  mkdir -p stripped/.debug
  llvm-objcopy-22 --only-keep-debug --compress-debug-sections=zstd whole/app app.debug
  llvm-objcopy-22 --strip-all whole/app stripped/app
  refused 'is stripped' --binary=stripped/app
  expect_whole --binary=stripped/app --debug-binary=app.debug
  llvm-objcopy-22 --add-gnu-debuglink=app.debug stripped/app
  mv app.debug stripped/.debug
  expect_whole --binary=stripped/app
  refused 'belongs to another build' --binary=stripped/app --debug-binary=single/app
done

# The assembler describes each name of a function, and the last gets the lines.
cat >twins.s <<'END'
.type elder, %function
.type younger, %function
elder:
younger:
  nop
  ret
.size elder, . - elder
.size younger, . - younger
.section .note.GNU-stack, "", %progbits
END
subject_cc=gcc build_subject twins -gdwarf-5 twins.s
simulate twins 3000 >script
expect_as_llvm --binary=twins --perfscript=script
expect_contains <(grep -A1 '^younger:' ours) ' 5: '

# No file stays open.
python3 - <<'END'
from pathlib import Path
from perf_data import Recording
from simulate import Binary

binary, made = Binary("single/app"), Recording()
for pid in range(1, 41):
    path = Path(f"copy{pid}")
    path.write_bytes(Path(binary.path).read_bytes().replace(binary.build_id, b"%*d" % (len(binary.build_id), pid)))
    binary.map_into(made, pid, path=str(path.absolute()))
    made.sample(pid, binary.samples(1)[0])
Path("many.data").write_bytes(made.as_file())
END
(ulimit -n 30 && expect_status 0 sprof generate many.data --output-dir=many)
expect_equal "$(find many -type f | wc -l)" 40
