#!/usr/bin/env bash
# The source map is the same however the DWARF is stored, and says why when it cannot be read.
# shellcheck source=test/cli/lib.bash
source "$(dirname "$0")/lib.bash"
require libsampleprof-debuginfo.so clang-22 ld.lld-22 llvm-objcopy-22 gcc

build_cc "$root/test/cli/debuginfo/print_sources.c" -I "$root/include" -L "$build/lib" \
  "-Wl,-rpath,$build/lib" -lsampleprof-debuginfo -lsampleprof -o print
mkdir src include
cat >include/twice.h <<'END'
extern volatile int sink;

static inline __attribute__((always_inline)) void twice(int n) {
  sink = 2 * n;
}
END
for name in main other; do
  cat >src/$name.c <<END
#include "../include/./twice.h"
static __attribute__((noinline)) void helper(int n) {
  twice(n);
}
int $name(int n, char **words) {
  helper(n);
  return 0;
}
END
done
echo 'volatile int sink;' >>src/other.c
here=$(pwd -P)
cd "$here"
compile() { clang-22 -O2 -fuse-ld=lld -Wl,--build-id src/main.c src/other.c "$@"; }

compile -g -o app
./print app 1 >expected
expect_same <(grep -v -e '^ ' -e ^md5 expected) - <<END
helper $here/src/main.c:2 own namesake
helper $here/src/other.c:2 own
main $here/src/main.c:5 own
other $here/src/other.c:5 own
twice $here/include/twice.h:3 inlined
END
expect_contains expected " helper+1.0 $here/src/other.c:3 twice"
expect_equal "$(grep -c "^ twice+1.0 $here/include/twice.h:4 -" expected)" 1
expect_same <(sed -n 's/^md5 //p' expected) <(md5sum "$here"/include/twice.h "$here"/src/*.c)
expect_same <(./print app 4) expected

for flags in -gdwarf-4 '-g -gdwarf64' '-g -gz=zlib' '-g -gz=zstd' '-g -gsplit-dwarf' \
  '-gdwarf-4 -gsplit-dwarf' '-gline-tables-only -fdebug-info-for-profiling'; do
  # shellcheck disable=SC2086
  compile $flags -o variant
  expect_same <(./print variant 2 | grep -v ^md5) <(grep -v ^md5 expected)
done

# With link-time optimization, a copy and its origin are in different units.
gcc -O2 -g -flto src/main.c src/other.c -o variant
./print variant 2 >stdout
expect_contains stdout "twice $here/include/twice.h:3 inlined"
expect_contains stdout " helper+1.0 $here/src/main.c:3 twice"

compile -g -gsplit-dwarf -o split
rm split-other.dwo
expect_status 0 ./print split 2
expect_contains stderr "1 of its split DWARF files cannot be found, such as $here/split-other.dwo"
expect_contains stdout "main $here/src/main.c:5 own"

llvm-objcopy-22 --only-keep-debug app app.debug
llvm-objcopy-22 --strip-all app bare
llvm-objcopy-22 --strip-all --add-gnu-debuglink=app.debug app linked
expect_error 'bare: this binary has no debug information' ./print bare 1
expect_same <(./print bare 1 app.debug) expected
expect_same <(./print linked 1) expected
expect_error 'belongs to another build' ./print bare 1 variant
cp variant app.debug
expect_error 'belongs to another build' ./print linked 1

head -c 3000 app >short
expect_error 'truncated or damaged' ./print short 1
expect_error 'not an ELF binary' ./print src/main.c 1
clang-22 -c -g src/main.c
expect_error 'an object file' ./print main.o 1
