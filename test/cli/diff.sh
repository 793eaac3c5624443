#!/usr/bin/env bash
# sprof diff, and the folded stacks and demangled names of sprof show.
# shellcheck source=test/cli/lib.bash
source "$(dirname "$0")/lib.bash"
require jq script

cat >old <<'END'
_ZN4shop4Cart3addEi:600:10
 1: 100
 2: 200 grow:150 fail:50
 3: _RNvCs1a_4shop3tax:300
  1: 300
steady:300:1
 1: 300
gone:100:1
 1: 100
END
cat >new <<'END'
_ZN4shop4Cart3addEi:1300:10
 1: 100
 2: 200 grow:200
 3: _RNvCs1a_4shop3tax:1000
  1: 1000
steady:300:1
 1: 300
fresh:400:1
 1: 400
END

expect_status 1 sprof diff old new --demangle
expect_same stdout - <<'END'
--- old: 3 functions, 1000 samples
+++ new: 3 functions, 2000 samples
1 appeared, 1 vanished, 1 heated, 1 identical

status       change  old share  new share  old samples  new samples  function
appeared   +20.000%     0.000%    20.000%            -          400  fresh
vanished   -10.000%    10.000%     0.000%          100            -  gone
heated      +5.000%    60.000%    65.000%          600         1300  shop::Cart::add(int)
END
expect_status 1 sprof diff old new --topn=1
expect_contains stdout "and 2 more"

# Any spelling of a name finds it, in an MD5 profile too.
sprof convert new --extbinary --use-md5 -o new.md5
guid=$(sprof show --json new.md5 | jq -r '.[0].name')
for name in _ZN4shop4Cart3addEi 'shop::Cart::add(int)' shop::Cart::add "$guid"; do
  expect_status 1 sprof diff old new.md5 --demangle --function="$name"
  expect_contains stdout "flags: +md5"
  expect_same <(tail -n 5 stdout | tr -s ' ') - <<'END'
 200 200 line 2
 -50 50 - calls fail
 +50 150 200 calls grow
 +700 300 1000 line 3 inlines shop::tax
 +700 300 1000 line 1
END
done
expect_status 0 sprof diff old new --function=steady
expect_status 2 sprof diff old new --function=absent
expect_contains stderr "neither profile has"

expect_status 1 sprof diff old new --json --demangle --function=shop::Cart::add
expect_equal "$(jq -c '.functions[] | [.name, .demangled, .status, .old_share, .new_samples]' stdout)" \
  '["_ZN4shop4Cart3addEi","shop::Cart::add(int)","heated",0.6,1300]'
expect_equal "$(jq -c '.functions[0].records[1]' stdout)" \
  '{"kind":"target","depth":2,"line":2,"discriminator":0,"offset":2,"name":"fail","demangled":"fail","old":50,"new":null}'

# The format is no difference, but flags and the symbol list are.
for format in text binary extbinary; do
  sprof convert old "--$format" -o same
  expect_status 0 sprof diff - same <old
  expect_same stdout /dev/null
done
expect_equal "$(sprof diff old same --json | jq -c '[.different, .functions]')" '[false,[]]'
sprof convert old --extbinary --gen-partial-profile --prof-sym-list=<(echo idle) -o partial
expect_status 1 sprof diff old partial
expect_contains stdout "flags: +partial"
expect_contains stdout "symbol list: 1 added, 0 removed"
expect_status 2 sprof diff old missing
expect_status 2 sprof diff old
expect_status 2 sprof diff - - <old
expect_status 2 sh -c 'sprof diff old new >/dev/full'

printf '[main:1 @ f]:5:0\n 1: 5\n[main:2.1 @ f]:6:0\n 1: 6\n' >contexts
sed 's/6/7/' contexts >contexts2
expect_status 0 sprof diff contexts contexts2 --function='main:1 @ f'
for name in f 'main:2.1 @ f' '[main:2.1 @ f]'; do
  expect_status 1 sprof diff contexts contexts2 --function="$name"
  expect_contains stdout "7  main:2.1 @ f"
done
expect_status 1 sprof diff contexts old
expect_contains stdout "compared flattened"

# Colour is for terminals, and no name brings its own.
on_terminal() { env -u NO_COLOR TERM=xterm "$@" script -qc 'sprof diff old odd' /dev/null >seen </dev/null; }
printf 'a\033[2Jb:1:0\n' >odd
on_terminal
expect_contains seen $'\033[31m'
expect_lacks seen $'\033[2J'
on_terminal NO_COLOR=1
expect_contains seen 'a\x1'
expect_lacks seen $'\033'

expect_same <(sprof show --show-format=folded --demangle old) - <<'END'
shop::Cart::add(int) 300
shop::Cart::add(int);shop::tax 300
steady 300
gone 100
END
expect_equal "$(sprof show --show-format=folded contexts)" $'main;f 6\nmain;f 5'
expect_equal "$(sprof show --show-format=folded --function=gone old)" 'gone 100'
printf '_RINvC1a1fAhj4_E:3:0\n' >array
expect_equal "$(sprof show --show-format=folded --demangle array)" 'a::f::<[u8, 4]> 3'
expect_error "cannot be combined" sprof show --show-format=folded --detailed-summary old
expect_contains <(sprof show --demangle --function=_ZN4shop4Cart3addEi old) "inlined callee: shop::tax: 300"

# Each parameter of this name is twice as long as the one before, so it is left as it is.
name=_Z1f1AIiiE
for id in {0..9} {A..Z}; do name+="S_IS${id}_S${id}_E"; done
echo "$name:1:0" >huge
expect_equal "$(sprof show --show-format=folded --demangle huge)" "$name 1"
