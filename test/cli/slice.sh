#!/usr/bin/env bash
# sprof slice by lists of symbols. test/llvm/ has the slices for IR.
# shellcheck source=test/cli/lib.bash
source "$(dirname "$0")/lib.bash"

cat >app.prof <<'END'
main:9000:1
 1: 9000 parse:40
parse:500:40
 1: 300
 2: skip:200
  1: 200
skip:70:7
 1: 70
emit:30:3
 1: 30
END
sprof convert app.prof -o app.afdo
functions() { sprof convert "$1" --text | sed '/^ /d; s/:.*//' | xargs; }
summary() { sprof show --detailed-summary "$1" | sed -n '/^Total functions/,$p'; }

printf '\xef\xbb\xbfparse.llvm.7\r\n\n  emit.cold \r\nunsampled\n' >parser.txt
for profile in app.prof app.afdo; do
  sprof slice $profile --symbols=parser.txt -o slice.afdo
  expect_equal "$(functions slice.afdo)" parse
  expect_equal "$(summary slice.afdo)" "$(summary app.afdo)"
done
sprof convert slice.afdo --text | expect_same - <(sed -n '3,6p' app.prof)
sprof slice app.afdo --symbols=parser.txt --policy=all -o slice.afdo
expect_equal "$(functions slice.afdo)" 'parse emit'
sprof slice app.afdo --symbols=parser.txt --policy=none -o slice.afdo
expect_equal "$(functions slice.afdo)" ''

# Several modules, from a profile that can be read only once. One list is the output of nm.
printf '%s\n' '0000000000001130 T main' '                 U skip@V1' '0000000000004000 D emit' >main.nm
sprof slice <(cat app.afdo) --symbols=parser.txt --symbols=main.nm --output-dir=old
expect_equal "$(functions old/parser.afdo), $(functions old/main.afdo)" 'parse, main skip'

sed 's/9000/9500/' app.prof >new.prof
sprof slice new.prof --symbols=parser.txt -o moved.afdo
sprof slice app.prof --symbols=parser.txt -o before.afdo
sprof slice new.prof --symbols=parser.txt --summary-from=app.afdo -o pinned.afdo
expect_same pinned.afdo before.afdo
! cmp -s moved.afdo before.afdo || fail 'the summary did not move'

# Several profiles are sliced as their merge.
sprof merge app.afdo --weighted-input=3,new.prof -o merged.afdo
sprof slice merged.afdo --symbols=parser.txt -o expected.afdo
sprof slice app.afdo --weighted-input=3,new.prof --symbols=parser.txt -o slice.afdo
expect_same <(sprof show --detailed-summary slice.afdo) <(sprof show --detailed-summary expected.afdo)
sprof slice app.afdo --weighted-input=3,new.prof --symbols=parser.txt --estimate-summary -o slice.afdo
expect_same <(sprof show slice.afdo) <(sprof show expected.afdo)

mkdir other && cp parser.txt other
expect_error '--module or --symbols' sprof slice app.afdo -o out
expect_error 'name a profile' sprof slice --symbols=parser.txt -o out
expect_error '-o or --output-dir' sprof slice app.afdo --symbols=parser.txt
expect_error 'need --output-dir' sprof slice app.afdo --symbols=parser.txt --symbols=main.nm -o out
expect_error 'both be sliced into out/parser.afdo' \
  sprof slice app.afdo --symbols=parser.txt --symbols=other/parser.txt --output-dir=out
expect_error missing.txt sprof slice app.afdo --symbols=missing.txt -o out
head -c 300 app.afdo >cut.afdo
expect_error cut.afdo sprof slice cut.afdo --symbols=parser.txt -o out
[[ ! -e out ]] || fail 'a failure left an output'
