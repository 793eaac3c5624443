#!/usr/bin/env bash
# sprof refresh moves each record along a diff.
# shellcheck source=test/llvm/lib.bash
source "$(dirname "$0")/lib.bash"
require clang-22 git jq libsampleprof-debuginfo.so

mkdir -p v1/src
cat >v1/src/work.c <<'END'
void sink(int);
static int twice(int x) {
  sink(x);
  return 2 * x;
}
int work(int n) {
  sink(n + 1);
  sink(n - 7);
  n = twice(n);
#include "step.inc"
  return n;
}
int spare(int n) {
  sink(n * n);
  return n / 3;
}
END
printf '\n%.0s' {1..20} >v1/src/step.inc
echo 'sink(n << 2);' >>v1/src/step.inc
printf 'int other(int n) {\n  return -n;\n}\n' >v1/src/other.c
(cd v1 && clang-22 -O1 -g1 -fdebug-info-for-profiling -shared src/work.c src/other.c -o ../app)
cat >old.prof <<'END'
work:1000:1
 1: 100 sink:100
 2: 200 sink:200
 5: 50
 15: 150
 3: twice:500
  1: 300
  2: 200
spare:30:1
 1: 10
 2: 20
END

# edit FILE SED_ARGUMENT...: v2 is v1 after that edit.
edit() {
  rm -rf v2
  cp -r v1 v2
  sed -i "${@:2}" "v2/src/$1"
}
differ() { "$@" || (($? == 1)); }
# expect_refreshed SED_SCRIPT [PROFILE]: every kind of diff changes the profile as the script does.
expect_refreshed() {
  local profile=${2:-old.prof} form
  sed "$1" "$profile" | sprof convert - --text -o expected
  for form in 'diff -ruN' 'diff -rNU0' 'diff -rNU999' 'git diff --no-index -M' \
    'git diff --no-index --no-prefix --patience -U1'; do
    # shellcheck disable=SC2086 # a command and its flags
    differ $form v1 v2 >changes
    sprof refresh --strict "$profile" --binary=app --diff=changes -o new.prof >report
    diff -u expected new.prof || fail "with $form"
  done
  sed 's/$/\r/' changes | sprof refresh "$profile" --binary=app --diff=- -o - | expect_same expected -
}

edit work.c ''
expect_refreshed ''
sprof convert old.prof -o old.afdo
expect_status 0 sprof refresh old.afdo --binary=app --diff=/dev/null --program=app -o same.afdo
expect_contains stderr 'the diff is empty'
cmp old.afdo same.afdo

# Lines come and go: in a function, in an inlinee, and in a file that a body includes.
edit work.c -e '2a // one' -e '7a sink(0);\n'
expect_refreshed 's/^ 2: 200/ 4: 200/; s/^ 3:/ 5:/; s/^ 5: 50/ 7: 50/; s/^ 15:/ 14:/; s/^  2:/  3:/; s/^  1:/  2:/'
expect_contains report 'moved               87.38% in 2 functions'
edit step.inc 1,3d
expect_refreshed 's/^ 15:/ 12:/'
edit work.c 8d
expect_refreshed '/^ 2: 200/d; s/:1000:/:800:/; s/^ 3:/ 2:/; s/^ 5:/ 4:/'
expect_contains report 'work: the diff deletes its code at +2'
edit work.c 9d
expect_refreshed '/twice/d; /^  /d; s/:1000:/:500:/; s/^ 5:/ 4:/'
edit work.c 3d
expect_refreshed '/^  1:/d; s/^  2:/  1:/; s/:1000:/:700:/; s/:500/:200/; s/^ 15:/ 16:/'
edit work.c 13,16d
expect_refreshed '/^spare/,$ d'
sprof refresh old.prof --binary=app --diff=changes -o new.prof --json >report
expect_equal "$(jq -c '[.samples, .outcomes.dropped, .functions[0].name]' report)" \
  '[{"total":1030,"kept":1000,"carried_over":1000},{"functions":1,"samples":30},"spare"]'

# Edited, re-indented, reordered, or given other line ends, a line keeps its counts.
edit work.c -e 's/n - 7/n - 8/' -e 's/int work(int n)/long work(long n)/' -e 's/  sink(x);/  abort();/'
expect_refreshed ''
edit work.c 's/$/\r/'
expect_refreshed ''
edit work.c -e '7,9s/^/  /' -e '6a if (n) {' -e '9a }'
expect_refreshed 's/^ 3:/ 4:/; s/^ 2: 200/ 3: 200/; s/^ 1: 100/ 2: 100/; s/^ 5:/ 7:/'
edit work.c -e '7{h;d}' -e 9G
expect_refreshed 's/^ 3:/ 2:/; s/^ 1: 100/ 3: 100/; s/^ 2: 200/ 1: 200/'

# A function moves within its file, to another, with its file, or to another name.
edit work.c -e '2,5{H;d}' -e "\$G" -e '1a \\n\n\n'
expect_refreshed ''
edit work.c 13,16d
sed -n '13s/$/\n/;13,16p' v1/src/work.c >>v2/src/other.c
expect_refreshed '/^spare/,$ { s/^ 2:/ 3:/; s/^ 1:/ 2:/ }'
edit work.c '13a //'
mv v2/src/work.c 'v2/src/nëw name.c'
expect_refreshed '/^spare/,$ { s/^ 2:/ 3:/; s/^ 1:/ 2:/ }'
edit work.c s/spare/extra/
expect_refreshed s/spare/extra/
mv v2/src/work.c v2/src/play.c
expect_refreshed s/spare/extra/

# What a diff takes away without showing where to is not dropped.
edit work.c 13,16d
sed -n 13,16p v1/src/work.c >v2/src/new.c
differ diff -ru v1 v2 | sprof refresh old.prof --binary=app --diff=- -o new.prof >report
expect_same old.prof new.prof
expect_contains report 'spare: it may be in a file that the diff leaves out; use diff -ruN'
expect_contains report 'Samples: 97.09% carried over (1000 of 1030)'

edit work.c '6a //'
mv v2/src/work.c v2/src/new.c
differ diff -ru v1 v2 | sprof refresh old.prof --binary=app --diff=- -o new.prof >report
expect_contains report 'work: it may be in a file that the diff leaves out'

# Contexts and MD5 names follow too.
printf '[work:3 @ twice]:500:1\n 1: 300\n 2: 200\n[work]:100:1\n 1: 100\n' >contexts.prof
edit work.c -e '2a //' -e '8a //'
expect_refreshed 's/work:3/work:4/; s/^ 2: 200/ 3: 200/; s/^ 1: 300/ 2: 300/' contexts.prof
sprof convert old.prof --use-md5 -o md5.afdo
sprof refresh md5.afdo --binary=app --diff=changes -o actual.afdo >report
expect_contains report twice
sprof refresh old.prof --binary=app --diff=changes -o - | sprof convert - --use-md5 -o expected.afdo
expect_same <(sprof show actual.afdo) <(sprof show expected.afdo)
edit work.c 9d
expect_refreshed 1,3d contexts.prof

# Code that moves to a new function takes its counts along, and the old one gets the call.
# expect_split PROFILE EXPECTED, from v1 to v2.
expect_split() {
  (cd v2 && clang-22 -g -shared src/work.c src/other.c -o ../later)
  for form in -U0 -U3 -U999; do
    differ diff -rN $form v1 v2 >changes
    sprof refresh --strict "$1" --binary=app --diff=changes --program=later -o new.prof >report
    expect_same <(sprof show new.prof) <(printf %b "$2" | sprof show -)
  done
}
spare='spare:30:1\n 1: 10\n 2: 20\n'
edit work.c -e '5a static int start(int n) {\n  sink(n - 7);\n  n = twice(n);\n  return n;\n}' \
  -e '8c\  n = start(n);' -e 9d
expect_split old.prof "work:450:1\n 1: 100 sink:100\n 2: 150 start:150\n 4: 50\n 10: 150
start:550:150\n 1: 200 sink:200\n 2: twice:500\n  1: 300\n  2: 200\n$spare"
expect_contains report 'work: the diff moves code of it to start'
sprof refresh md5.afdo --binary=app --diff=changes --program=later -o actual.afdo >report
expect_same <(sprof show actual.afdo) <(sprof convert new.prof --use-md5 -o - | sprof show -)
expect_split contexts.prof '[start:2 @ twice]:500:1\n 1: 300\n 2: 200\n[work]:100:1\n 1: 100\n'
# Of two new functions with that code, neither is chosen.
edit work.c 8,9d
printf 'void %s(int n) {\n  void sink(int); int twice(int);\n  sink(n - 7);\n  n = twice(n);\n}\n' \
  one another >>v2/src/other.c
expect_split contexts.prof '[work]:100:1\n 1: 100\n'

# So does the body of what is now a wrapper, wherever it was inlined.
edit work.c -e '13s/spare(int n)/spare_by(int n, int unused)/' \
  -e '16a int spare(int n) {\n  return spare_by(n, 0);\n}'
printf 'other:70:1\n 1: spare:40\n  1: 2\n  2: 38\nspare:30:10\n 1: 10\n 2: 20\n' >wrapped.prof
expect_split wrapped.prof 'spare_by:40:48\n 1: 12\n 2: 58\nspare:10:10\n 1: 10 spare_by:10
other:50:1\n 1: spare:20\n  1: 38 spare_by:38\n'

# Without the program, which names the new function, such lines lose their counts.
mkdir long
{ echo 'void sink(int); void tall(void) {'; printf '  sink(%s);\n' {1..30}; echo '}'; } >long/tall.c
clang-22 -g -shared long/tall.c -o tall
sed '11a }\n\nvoid rest(void) {' long/tall.c | differ diff -u long/tall.c - |
  sprof refresh <(printf 'tall:9:1\n 1: 4\n 25: 5\n') --binary=tall --diff=- -o new.prof >report
expect_same new.prof <(printf 'tall:4:1\n 1: 4\n')

# The counts of a loop's head stay with the loop when its first clause gets a line of its own.
printf 'int sum(int *v, int n, int s) {\n  for (s = v[0] + v[1]; n--;)\n    s ^= v[n];\n  return s;\n}\n' >long/loop.c
clang-22 -g -shared long/loop.c -o loop
sed '2s/for (\([^;]*;\)/\1\n  for (;/' long/loop.c | differ diff -u long/loop.c - |
  sprof refresh <(printf 'sum:19:1\n 1.1: 10\n 2: 9\n') --binary=loop --diff=- -o new.prof >report
expect_same new.prof <(printf 'sum:19:1\n 2.1: 10\n 3: 9\n')

# A macro that grows renumbers the blocks of the lines that use it, which no diff shows.
cat >long/pick.c <<'END'
#define PICK(x) if (x & 1) sink(1); else if (x & 2) sink(2); else if (x & 4) sink(3);
void sink(int);
void pick(int x) {
  PICK(x)
}
END
mkdir later-long
sed '1s/else/& if (x - x) sink(4); else/' long/pick.c >later-long/pick.c
profiled=(-O1 -fno-optimize-sibling-calls -mllvm -simplifycfg-sink-common=0 -g1 -fdebug-info-for-profiling -shared)
clang-22 "${profiled[@]}" long/pick.c -o pick
clang-22 "${profiled[@]}" later-long/pick.c -o grown
differ diff -u long/pick.c later-long/pick.c >changes
printf 'pick:15:9\n 1: 9\n 1.1: 1\n 1.2: 8\n 1.3: 0\n 1.5: 6 sink:6\n' >pick.prof
sprof refresh pick.prof --binary=pick --diff=changes --program=grown -o new.prof >report
expect_same new.prof <(printf 'pick:15:9\n 1: 9\n 1.1: 1\n 1.4: 8\n 1.5: 0\n 1.7: 6 sink:6\n')

# A record follows its line even below the last that has code in this build.
sed -i '31s/.*/  __builtin_unreachable();/' long/tall.c
clang-22 -O1 -g -shared long/tall.c -o tall
sed '1a //' long/tall.c | differ diff -u long/tall.c - |
  sprof refresh <(printf 'tall:99:1\n 1: 95\n 30: 4\n') --binary=tall --diff=- -o new.prof >report
expect_same new.prof <(printf 'tall:99:1\n 2: 95\n 31: 4\n')

# Of the two arms of an #else, the program says which is compiled.
edit work.c -e '6a #ifdef CHECKED' -e '8a #else\n  sink(n + 2);\n  sink(n - 8);\n#endif'
(cd v2 && clang-22 -g -shared src/work.c src/other.c -o ../arms)
differ diff -ru v1 v2 | sprof refresh old.prof --binary=app --diff=- --program=arms -o - >new.prof
expect_equal "$(grep sink new.prof | xargs)" '5: 100 sink:100 6: 200 sink:200'

# An optimizer may give a function a line from far below its end.
printf 'twice:30:1\n 1: 10\n 12: 20\n' >stray.prof
sed '4s/.*/#line 14\n  sink(0);\n#line 4\n&/' v1/src/work.c >v1/stray.c
(cd v1 && sed -i '1i #line 1 "src/work.c"' stray.c && clang-22 -g -Isrc -shared stray.c -o ../stray)
edit work.c -e '2s/int x/long x/' -e '6a //'
differ diff -ru v1/src v2/src | sprof refresh stray.prof --binary=stray --diff=- -o - >new.prof
expect_same new.prof <(sed 's/^ 12:/ 13:/' stray.prof)
rm v1/stray.c

# Probes are no lines.
printf 'work:10:1\n 2: 10\n !CFGChecksum: 7\n' >probes.prof
edit work.c '6a //'
expect_refreshed '' probes.prof

refresh() { sprof refresh "${2:-old.prof}" --binary=app --diff="$1" -o refused "${@:3}"; }
edit work.c -e '1a \\n' -e '6a //'
differ diff -ru v1 v2 >changes
differ diff -ru v2 v1 >reversed
expect_error 'the diff does not fit app' refresh reversed
expect_error 'the diff does not fit app' refresh changes old.prof --program=app
expect_error 'built from neither' refresh <(sed s/work.c/play.c/ changes)
expect_error 'the diff ends inside the hunk of line 4' refresh <(head -n -1 changes)
expect_error ':4: expected "@@ -LINE' refresh <(sed 's/^@@ -/@@ /' changes)
expect_error 'changed a second time' refresh <(cat changes changes)
expect_error 'found no unified diff' refresh old.prof
expect_error 'make it with diff -u' refresh <(differ diff -rc v1 v2)
expect_error 'end in CR alone' refresh <(tr '\n' '\r' <changes)
expect_error 'one of the inputs' sprof refresh old.prof --binary=app --diff=changes -o app
expect_error 'give one --diff' refresh changes old.prof --diff=reversed
expect_error 'coloured' refresh <(differ diff -ru --color=always v1 v2)
expect_error "has none of the profile's functions" refresh changes <(printf 'main:1:1\n 1: 1\n')
expect_error 'where app has no code' refresh changes <(printf 'spare:900:1\n 9: 900\n') --strict
expect_error '--diff needs --binary' sprof refresh old.prof --diff=changes -o refused
clang-22 -O1 -g1 -shared v1/src/work.c -o app
expect_error 'build it with -g or -fdebug-info-for-profiling' refresh changes
llvm-objcopy-22 --strip-debug app
expect_error app refresh changes
[[ ! -e refused ]] || fail "a refused refresh wrote a profile"
