#!/usr/bin/env bash
# --function takes a name, a demangled name, a GUID or a context, in every command.
# shellcheck source=test/cli/lib.bash
source "$(dirname "$0")/lib.bash"
require jq

# finds NAME PROFILE TEXT...: each command finds just that function by each text.
finds() {
  local name=$1 profile=$2 text
  sprof merge --weighted-input="2,$profile" -o doubled
  for text in "${@:3}"; do
    set -- --function="$text"
    expect_equal "$(sprof show --strict --json "$1" "$profile" | jq -r '.[].name')" "$name"
    expect_equal "$(sprof merge "$1" "$profile" 2>notes | sprof show --json - | jq -r '.[].name')" "$name"
    expect_equal "$(sprof overlap --strict --json "$1" "$profile" doubled | jq -r '.listed[].name')" "$name"
    expect_status 1 sprof diff --json "$1" "$profile" doubled
    expect_equal "$(jq -r '.functions[].name' stdout)" "$name"
  done
}

printf '_ZN2ns4workEPPc:9:1\n 1: 9\nmain:5:1\n 1: 5\n' >plain
sprof convert plain --index -o indexed
sprof convert plain --use-md5 -o md5
guid=$(sprof show --json md5 | jq -r '.[0].name')
for profile in plain indexed; do
  finds _ZN2ns4workEPPc $profile _ZN2ns4workEPPc "$guid" ns::work 'ns::work(char**)' 'ns::work(char **)'
done
finds "$guid" md5 _ZN2ns4workEPPc "$guid"

# Scopes, template arguments and tags may be left out, but no part of a word.
printf '%s:1:1\n 1: 1\n' _ZN2ns3BoxIiE3getIcEEvT_ _Z3geti _ZN2ns6forgetB5cxx11Ev _ZN2ns3BoxIiEcviEv \
  _Z3putIN2ns3getEEvv _ZN2ns3BoxIiEixEi >short
shown() { sprof show --json --function="$1" short 2>notes | jq -r '.[].name' | xargs; }
expect_equal "$(shown get)" '_Z3geti _ZN2ns3BoxIiE3getIcEEvT_'
expect_equal "$(shown ::get)" _Z3geti
for text in Box::get 'Box<int>::get<char>' 'ns::Box::get(char)'; do
  expect_equal "$(shown "$text")" _ZN2ns3BoxIiE3getIcEEvT_
done
expect_equal "$(shown forget)" _ZN2ns6forgetB5cxx11Ev
expect_equal "$(shown 'operator[]')" _ZN2ns3BoxIiEixEi
for text in et Box int operator 'Box<char>::get'; do
  expect_equal "$(shown "$text")" ''
done

printf '[main:3 @ _Z1fi]:9:1\n 1: 9\n[main:64780 @ g]:5:1\n 1: 5\n[main:4 @ h]:2:1\n 1: 2\n' >contexts
finds _Z1fi contexts 'f(int)' 'main:3 @ _Z1fi' 'main:3.0 @ _Z1fi' '[main:3 @ _Z1fi]' 'main:3 @ f(int)'
finds g contexts 'main:64780 @ g' 'main:-756 @ g'

printf 'main:9:1\n 1: 4\n 2: _Z1fi:5\n  1: 5\n' >nested
expect_status 0 sprof merge --text --no-function='f(int)' --filter-inlinees nested
expect_equal "$(paste -sd '|' stdout)" 'main:4:1| 1: 4'
expect_status 2 sprof diff --function='f(int)' nested plain
expect_contains stderr 'only inlined or called'
expect_error 'no function that both' sprof overlap --strict --function=absent plain plain
