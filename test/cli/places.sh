#!/usr/bin/env bash
# Where the samples are: show --inlined and --hot-lines, and what diff says of inlining.
# shellcheck source=test/cli/lib.bash
source "$(dirname "$0")/lib.bash"
require jq

cat >app <<'END'
main:800:1
 1: 100
 2: 0
 3: mid:500
  64780: 60
  2.1: _Z4hashi:440
   1: 400
   2: _Z4hashi:40
    1: 40
 4: _Z4hashi:200
  1: 200
other:150:1
 7: _Z4hashi:150
  1: 150
_Z4hashi:50:5
 1: 50
END

sprof show --inlined --function='hash(int)' --demangle app >stdout
expect_same stdout - <<'END'
4 inlined copies in 2 functions: 790 samples, 79.000% of all
as a function of its own: 50 samples

     samples     share  place
         440   44.000%  main:3 @ mid:2.1 @ hash(int)
         200   20.000%  main:4 @ hash(int)
         150   15.000%  other:7 @ hash(int)
          40    4.000%  main:3 @ mid:2.1 @ hash(int):2 @ hash(int)
END
sprof show --hot-lines --topn=5 app >stdout
expect_same stdout - <<'END'
7 sampled lines in 3 functions: 1000 samples, 100.000% of all

     samples     share  place
         400   40.000%  main:3 @ mid:2.1 @ _Z4hashi:1
         200   20.000%  main:4 @ _Z4hashi:1
         150   15.000%  other:7 @ _Z4hashi:1
         100   10.000%  main:1
          60    6.000%  main:3 @ mid:-756
and 2 more
END

counts() { sprof show --json "$@" | jq -c '[.samples, .places[].samples]'; }
expect_equal "$(counts --hot-lines --function=mid app)" '[500,400,60,40]'
expect_equal "$(counts --hot-lines --function='main:4 @ hash' app)" '[200,200]'
expect_equal "$(counts --inlined --function='main:3 @ mid:2.1 @ hash' app)" '[440,440]'
sprof convert app --use-md5 -o app.md5
expect_equal "$(counts --inlined --function=_Z4hashi --topn=1 app.md5)" '[790,440]'
expect_equal "$(sprof show --json --hot-lines app | jq -c '.places[4].path[1]')" \
  '{"name":"mid","line":64780,"discriminator":0,"offset":-756}'
printf '[main:1 @ f]:7:1\n 2: 7\n[main:1 @ f:2 @ f]:5:1\n 1: 5\n[f]:3:1\n 1: 3\n' >contexts
expect_equal "$(counts --inlined --function=f contexts)" '[12,7,5]'
expect_equal "$(sprof show --hot-lines --function='main:1 @ f' contexts | tail -n 1 | xargs)" \
  '7 46.667% main:1 @ f:2'

# The hottest few are the first of them all.
"$build/bench/generate" plain 400 1 >many
sprof show --hot-lines --topn=0 many >all
expect_equal "$(sprof show --hot-lines many | sed '$d')" "$(head -n 53 all)"
expect_equal "$(awk 'NR > 3 { sum += $1 } END { printf "%.0f", sum }' all)" \
  "$(awk '/^ +[0-9.]+: [0-9]+( |$)/ { sum += $2 } END { printf "%.0f", sum }' many)"

for profile in app app.md5; do
  expect_status 0 sprof show --function=mid $profile
  expect_contains stderr 'only inlined, with 500 samples in 1 copy'
done
expect_error "no inlined copy of 'main'" sprof show --strict --inlined --function=main app
expect_error 'name the function' sprof show --inlined app
expect_error 'cannot be combined' sprof show --inlined --hot-lines --function=mid app

printf 'main:300:1\n 3: 300\nmid:500:1\n 64780: 500\ngone:200:1\n 1: 200\n' >before
expect_status 1 sprof diff before app
expect_contains stdout '1 vanished, 1 now inlined,'
expect_equal "$(grep '^inlined' stdout | xargs)" \
  'inlined -50.000% 50.000% 0.000% 500 - mid (now inlined, with 500 samples)'
expect_status 1 sprof diff before app.md5 --json
expect_equal "$(jq -c '[.functions[] | select(.status == "vanished") | .inlined_samples]' stdout)" '[500,0]'
expect_status 1 sprof diff before app --function=mid
expect_contains stdout 'line -756'
