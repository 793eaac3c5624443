#!/usr/bin/env bash
# sprof match on lists of symbols and ELF files. test/llvm/ has the checks that need IR.
# shellcheck source=test/cli/lib.bash
source "$(dirname "$0")/lib.bash"
require jq

function_of() { printf '%s:%d:1\n 1: %d\n' "$1" "$2" "$2"; }
{
  function_of main 400
  function_of gone 200
  function_of _ZL4scani.__uniq.11 150
  function_of twin 100
  function_of moved.__uniq.22 60
  function_of promoted.llvm.33 50
  function_of plain 30
  function_of hot 10
} >app.prof
printf '%s\n' main scan twin.llvm.1 twin.llvm.2 moved.__uniq.99 promoted plain.__uniq.5 \
  hot.part.3 >names.txt

sprof match app.prof names.txt >report
expect_same report - <<'END'
Samples:    41.00% match (410 of 1000)
Functions:  25.00% match (2 of 8)

Samples lost   Share  Cause               Function
         200  20.00%  not in the program  gone
         150  15.00%  suffix mismatch     _ZL4scani.__uniq.11: the program has scan; compile with -funique-internal-linkage-names
         100  10.00%  ambiguous name      twin: the program has twin.llvm.1 and twin.llvm.2; tell them apart with -funique-internal-linkage-names, in the profiled build too
          60   6.00%  suffix mismatch     moved.__uniq.22: the program has moved.__uniq.99; the suffix is a hash of the source path; compile under the profiled build's path, or map to it with -fmacro-prefix-map
          50   5.00%  suffix mismatch     promoted.llvm.33: the program has promoted; cut the profile's suffixes with sprof merge --strip-suffixes
          30   3.00%  suffix mismatch     plain: the program has plain.__uniq.5; compile without -funique-internal-linkage-names
END
sprof match app.prof names.txt --top=2 >report
expect_contains report 'and 4 more'

query() { sprof match --json "${@:2}" | jq -r "$1" | xargs; }
expect_equal "$(query '.samples[], .functions[], (.misses[1] | .cause, .near, .file)' \
  app.prof names.txt)" '1000 410 41 8 2 25 suffix mismatch scan names.txt'
expect_equal "$(query .samples.matched app.prof names.txt --policy=none)" 400
sprof merge --strip-suffixes app.prof -o stripped.afdo
expect_equal "$(query .samples.matched stripped.afdo names.txt)" 460

# Twins in two modules are no ambiguity, and contexts count for their leaves.
echo twin.llvm.1 >one.txt
echo twin.llvm.2 >two.txt
expect_equal "$(query .samples.matched app.prof one.txt two.txt)" 100
{ function_of '[main:1 @ twin]' 5 && function_of '[twin]' 2 && function_of '[main]' 1; } >contexts.prof
expect_equal "$(query '.samples.matched, .functions.total' contexts.prof one.txt)" '7 2'

sprof convert app.prof --use-md5 -o md5.afdo
expect_equal "$(query '.samples.matched, .misses[-1].near' md5.afdo names.txt)" '410 plain.__uniq.5'
expect_equal "$(query .samples.matched app.prof md5.afdo --weighted-input=2,app.prof names.txt)" 1640

expect_status 0 sprof match app.prof names.txt --min-match=41
expect_error 'below --min-match=41.01' sprof match app.prof names.txt --min-match=41.01
expect_contains stdout '41.00% match'
expect_error 'at most 100' sprof match app.prof names.txt --min-match=101
expect_error 'name the program' sprof match app.prof
expect_error missing.txt sprof match app.prof missing.txt

require cc ar nm strip
cat >app.c <<'END'
int gone(void) __attribute__((weak));
int twin = 1;
static int hot(void) { return gone() + twin; }
int main(void) { return hot(); }
END
cc -c app.c
cc app.o -rdynamic -o app
ar rc app.a app.o
nm app >app.nm
for file in app.o app app.a app.nm; do
  expect_equal "$(query '.samples.matched, .misses[0].detail' app.prof $file)" '410 it is only declared'
done
strip app
expect_status 0 sprof match app.prof app
expect_contains stdout '400 of 1000'
expect_contains stderr 'app is stripped'
head -c 200 app.o >cut.o
expect_error cut.o sprof match app.prof cut.o
