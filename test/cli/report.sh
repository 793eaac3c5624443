#!/usr/bin/env bash
# sprof report as a command: its size, flags and errors. report/ has the checks of the page.
# shellcheck source=test/cli/lib.bash
source "$(dirname "$0")/lib.bash"

# Every kind of record, with names that JSON and HTML make longer.
many() {
  seq 6000 | awk -v step="$1" '$1 % step {
    printf "_Z1fILi%dEEvv:%d:%d\n 65000.%d: %d callee_%d:%d\n", $1, 9 * $1, $1, $1, $1, $1, step
    printf " 2: <\"helper\303\251_%d>:%d\n  1: %d\n", $1 % 900, $1, $1 }'
}
many 7 >old.prof
many 5 >new.prof
for limit in 150000 400000 900000; do
  for base in "" --base=old.prof; do
    sprof report new.prof ${base:+"$base"} --max-size=$limit -o page.html
    size=$(stat -c %s page.html)
    ((size > limit * 3 / 4 && size <= limit)) || fail "$size bytes for a limit of $limit"
  done
done

expect_contains page.html '"void f\u003C5999>()"'
expect_lacks <(sprof report new.prof --demangle=false) 'void f\u003C'
cp page.html before.html
expect_error "at least" sprof report new.prof --max-size=1 -o page.html
expect_error "missing" sprof report new.prof --base=missing -o page.html
for input in new.prof old.prof; do
  expect_error "also an input" sprof report new.prof --base=old.prof -o ./$input
done
expect_same page.html before.html
