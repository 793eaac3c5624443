#!/usr/bin/env bash
# sprof report, as a browser shows it. The checks themselves are in report.js.
# shellcheck source=test/cli/lib.bash
source "$(dirname "$0")/lib.bash"
# shellcheck source=test/cli/browser.bash
source "$root/test/cli/browser.bash"
require chromium

# check CASE ARGUMENT...: makes CASE.html, and runs that case of report.js in a copy of it.
check() {
  sprof report "${@:2}" -o "$1.html"
  {
    sed '/^<head>$/a <script>failures = []; onerror = (message) => failures.push(message);</script>' "$1.html"
    echo "<script>$(<"$root/test/cli/report.js") runCase('$1');</script>"
  } >driven.html
  expect_equal "$(dump_dom driven.html browser | grep -o '<title>[^<]*' | head -n 1)" "<title>passed"
}

cat >app.prof <<'END'
_ZN4shop4Cart3addEi:600:10
 1: 100
 2: 200 grow:150 fail:50
 3: _RNvCs1a_4shop3tax:300
  1: 300
steady:300:70
 1: 300
gone:100:1
 1: 100
END
sprof convert app.prof --extbinary --gen-partial-profile -o app.afdo
check plain app.afdo
sed 's/gone/fresh/; s/600:10/1600:10/; s/tax:300/tax:1300/' app.prof >new.prof
check change new.prof --base=app.afdo

printf '[main:1 @ f]:50:0\n 1: 50\n[main:2 @ g:3 @ f]:18446744073709551000:0\n 1: 6\n' >contexts.prof
sprof convert contexts.prof --extbinary --use-md5 -o contexts.afdo
check contexts contexts.afdo

printf '%s:9:0\n 1: 9\n' '</script><img/src=x/onerror=failures.push(1)>' '<!--<script>' \
  '&amp;"\@DATA@' $'bad\xff\xe2\x80\xa8' __proto__ >'<b>.prof'
check markup '<b>.prof'

seq 20000 | awk '{ printf "function_%d:%d:0\n 1: %d\n", $1, $1, $1 }' >many.prof
check folded many.prof --max-size=300000
size=$(stat -c %s folded.html)
((size > 150000 && size <= 300000)) || fail "the folded report has $size bytes"

sprof convert app.prof --extbinary --function=nothing -o empty.afdo 2>/dev/null
check empty empty.afdo

expect_lacks <(sprof report app.prof --demangle=false) 'shop::Cart'
expect_error "at least" sprof report app.prof --max-size=1 -o plain.html
expect_error "missing" sprof report app.prof --base=missing -o plain.html
expect_contains plain.html "shop::Cart::add(int)"
