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

# Modules of one name keep their folders, inside the output's.
mkdir a b && echo parse >a/util.txt && echo emit >b/util.txt && echo skip >util.txt
(cd b && sprof slice ../app.afdo --symbols ../a/util.txt ./util.txt ../parser.txt --output-dir=../up)
expect_equal "$(find up -type f | sort | xargs)" 'up/__/a/util.afdo up/parser.afdo up/util.afdo'
modules=(--symbols={a/util,b/util,util}.txt --symbols=main.nm --output-dir=tree)
sprof slice app.afdo "${modules[@]}"
expect_equal "$(for name in a/util b/util util; do functions tree/$name.afdo; done | xargs)" \
  'parse emit skip'

# rewritten PROFILE [FLAG...]: slices it over the slices of app.afdo, and prints those that it wrote.
rewritten() {
  sprof slice app.afdo "${modules[@]}"
  find tree -type f -exec touch -d 2001-01-01 {} +
  sprof slice "$@" "${modules[@]}"
  find tree -type f -newermt 2002-01-01 -printf '%P\n' | sort | xargs
}
all='a/util.afdo b/util.afdo main.afdo util.afdo'
expect_equal "$(rewritten app.afdo)" ''
sprof convert new.prof -o new.afdo
expect_equal "$(rewritten new.afdo)" "$all"
expect_equal "$(rewritten new.afdo --summary-from=app.afdo)" main.afdo

# A longer run is no change. Nor is one in a function that the module only declares.
expect_equal "$(rewritten --weighted-input=7,app.afdo --keep-within=1)" ''
sed 's/70/140/' app.prof >doubled.prof
expect_equal "$(rewritten doubled.prof --keep-within=45)" util.afdo
expect_equal "$(rewritten doubled.prof --keep-within=55)" ''
sed 's/ 1: 30$/ 2: 30/' app.prof >moved.prof
expect_equal "$(rewritten moved.prof --keep-within=99)" b/util.afdo
sprof convert app.prof --gen-partial-profile -o partial.afdo
expect_equal "$(rewritten partial.afdo --keep-within=99)" "$all"
echo damaged >tree/util.afdo
sprof slice app.afdo "${modules[@]}" --keep-within=99
expect_equal "$(functions tree/util.afdo)" skip

# Replacing a slice waits for the disk, unless told not to.
if have strace; then
  traced() { ASAN_OPTIONS=detect_leaks=0 strace -o trace -e trace=fsync sprof slice "${modules[@]}" "$@"; }
  traced new.afdo
  expect_contains trace fsync
  traced app.afdo --no-sync
  expect_lacks trace fsync
  expect_equal "$(summary tree/main.afdo)" "$(summary app.afdo)"
fi

# A cutoff of 0 reads none of the symbol list, as in merge.
printf '%s\n' emit parse unsampled >listed.txt
sprof merge app.prof --prof-sym-list=listed.txt -o listed.afdo
for cutoff in 0 2 3; do
  sprof slice listed.afdo --symbols=listed.txt --profile-symbol-list-cutoff=$cutoff -o slice.afdo
  sprof merge listed.afdo --profile-symbol-list-cutoff=$cutoff -o merged.afdo
  expect_same <(sprof show --show-prof-sym-list slice.afdo | grep -xFf listed.txt || true) \
    <(head -n $cutoff listed.txt)
  expect_same <(sprof show --show-prof-sym-list merged.afdo | grep -xFf listed.txt || true) \
    <(head -n $cutoff listed.txt)
done

cp parser.txt parser.nm
expect_error '--module or --symbols' sprof slice app.afdo -o out
expect_error 'name a profile' sprof slice --symbols=parser.txt -o out
expect_error '-o or --output-dir' sprof slice app.afdo --symbols=parser.txt
expect_error 'need --output-dir' sprof slice app.afdo --symbols=parser.txt --symbols=main.nm -o out
expect_error 'both be sliced into out/parser.afdo' \
  sprof slice app.afdo --symbols=parser.txt --symbols=parser.nm --output-dir=out
expect_error keep-within sprof slice app.afdo --symbols=parser.txt --keep-within=-1 -o out
expect_error missing.txt sprof slice app.afdo --symbols=missing.txt -o out
head -c 300 app.afdo >cut.afdo
expect_error cut.afdo sprof slice cut.afdo --symbols=parser.txt -o out
[[ ! -e out ]] || fail 'a failure left an output'
