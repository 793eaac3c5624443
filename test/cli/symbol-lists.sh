#!/usr/bin/env bash
# Whatever nm and llvm-nm print names the same functions, and what cannot be read is refused.
# shellcheck source=test/cli/lib.bash
source "$(dirname "$0")/lib.bash"
require cc nm ar llvm-nm-22 clang-22

cat >a.c <<'END'
int b(int);
int table = 3;
static int add(int x) { return b(x); }
__attribute__((weak)) int parse(int x) { return add(x); }
int main(void) { return parse(table); }
END
echo 'int emit(void) { return 1; }' >other.c
cc -g -c a.c other.c
clang-22 -c -emit-llvm a.c
mkdir 'my: folder' && ar rcs 'my: folder/lib.a' a.o
total=0
for name in main parse add b table emit '?price@shop@@YAJJ_N@Z' _f@8 '-[Cart add:]'; do
  printf '%s:%d:1\n 1: 1\n' "$name" $((--total + 100))
done >app.prof
functions() { sprof convert "$1" --text | sed -E '/^ /d; s/:[0-9]+:1$//' | paste -sd ,; }
expect_names() {
  sprof slice --strict app.prof --symbols=list -o slice.afdo
  [[ $(functions slice.afdo) == "$1" ]] || fail "got '$(functions slice.afdo)' from: $(cat list)"
}

for nm in nm llvm-nm-22; do
  for format in bsd posix sysv; do
    for flags in '' '-S -td' '-A -to' '-l -A -S -a' --print-armap; do
      # shellcheck disable=SC2086
      $nm -f $format $flags 'my: folder/lib.a' >list
      expect_names main,parse,add,b
    done
  done
done
for flags in -B -S -P -m --format=sysv; do
  llvm-nm-22 -A $flags a.bc >list
  expect_names main,parse,add,b
done
cp a.o 'my a.o'
llvm-nm-22 -A -j 'my a.o' >list
expect_names main,parse,add,b,table
echo 'int b(int x) { return x; }' | cc a.o -x c - -o program
for nm in nm llvm-nm-22 'nm -A' 'llvm-nm-22 -A'; do
  $nm -a -P program >list
  expect_names main,parse,add,b
done

# Versions are cut, and so is the underscore of Mach-O. The '@' of Windows stays.
printf '%s\n' '00000000 T ?price@shop@@YAJJ_N@Z' '00000000 a @feat.00' '00000010 T _f@8' \
  '         U b@LIB_1' 'emit@@LIB_2' '-[Cart add:]' '# main' >list
expect_names 'b,emit,?price@shop@@YAJJ_N@Z,_f@8,-[Cart add:]'
clang-22 --target=x86_64-apple-macos -c a.c -o apple.o
for flags in -B -m -P; do
  llvm-nm-22 $flags apple.o >list
  expect_names main,parse,add,b
done
echo 'int __stdcall f(int x, int y) { return x; }' | cat a.c - >windows.c
clang-22 --target=i686-pc-windows-msvc -Dmain=emit -c windows.c
for flags in -B -td -P --format=sysv; do
  llvm-nm-22 -A $flags windows.o >list
  expect_names parse,add,b,emit,_f@8
done
printf '%s\n' '00000000 T _main' '00000010 T parse' >list
expect_names parse

slice() { sprof slice app.prof -o out --symbols "$@"; }
for line in 'main parse' main,parse $'main\t12' '1: 500' '0000000000000000 g F .text 000000000000000b parse'; do
  printf 'main\n\n%s\n' "$line" >list
  expect_error "list:3: '${line%%$'\t'*}" slice list
done
echo '0000000000000000 T work(int, long)' >list
expect_error 'list:1: nm has demangled' slice list --strict
clang-22 --target=x86_64-pc-windows-msvc -c a.c -o windows.obj
cc -flto -c a.c -o lto.o
ar rcsT thin.a a.o
expect_error 'a COFF object, which sprof does not read; give it the list from: llvm-nm windows.obj' \
  slice windows.obj
expect_error 'llvm-nm -m apple.o' slice apple.o
expect_error 'llvm-nm thin.a' slice thin.a
expect_error lto.o slice lto.o

# An archive that is cut in a member, in a header, and between two members.
ar rcs both.a a.o other.o
size=$(stat -c %s both.a) last=$(stat -c %s other.o)
for kept in $((size - 8)) $((size - last - 30)) $((size - last - 60)); do
  head -c "$kept" both.a >cut.a
  expect_error 'cut.a: the archive is cut short' slice cut.a
done
[[ ! -e out ]] || fail 'a failure left an output'
slice both.a
expect_equal "$(functions out)" main,parse,add,b,emit

# A glob of objects or lists, before or after the profile.
nm a.o >a.nm
nm other.o >other.nm
sprof slice app.prof --symbols a.o other.o --output-dir=objects
sprof slice --symbols ./*.nm app.prof --output-dir=lists
expect_equal "$(functions objects/a.afdo) $(functions objects/other.afdo)" 'main,parse,add,b emit'
diff -r objects lists
