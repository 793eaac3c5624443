#!/usr/bin/env bash
# The inputs and edits of sprof merge.
# shellcheck source=test/cli/lib.bash
source "$(dirname "$0")/lib.bash"

# gives EXPECTED ARGUMENT...: EXPECTED is the text, with | for each newline.
gives() {
  expect_status 0 sprof merge --text "${@:2}"
  expect_equal "$(paste -sd '|' stdout)" "$1"
}

printf 'f:3:1\n 1: 3\n' >a
printf 'f:10:0\n 1: 10\ng:20:2\n 1: 20 f:5 h:9\n' >b
echo 'not a profile' >bad

# Weights, lists and directories
gives 'f:9:3| 1: 9' --weighted-input=3,a
gives 'f:3:1| 1: 3' --weighted-input=0.5,a --weighted-input=.50,a
gives 'f:3:1| 1: 3' --weighted-input={1/3,1/3,1/3},a
for weight in 0 0.0 -1 1/0 1e3 x . '' 18446744073709551616; do
  expect_error "the weight '$weight'" sprof merge "--weighted-input=$weight,a"
done
expect_error WEIGHT,FILE sprof merge --weighted-input=a
mkdir -p tree/sub empty
cp a tree/z
cp a 'tree/sub/x,y'
ln -s .. tree/sub/loop
printf '\xef\xbb\xbf# runs\r\n\r\n 2, a \r\n0.25,tree\r\ntree/sub/x,y' >list
sprof merge --dump-input-file-list -f list --weighted-input=7,b a >stdout
expect_equal "$(xargs <stdout)" '1,a 7,b 2,a 0.25,tree/sub/x,y 0.25,tree/z 1,tree/sub/x,y'
gives 'f:6:2| 1: 6' tree
printf 'a\nzero,a\n' >list
expect_error list:2 sprof merge -f list
expect_error 'no input files' sprof merge empty
expect_error 'takes' sprof merge a --keep-hottest=some

# Failure modes
expect_error bad sprof merge a bad
expect_error absent sprof merge a absent
for mode in all warn; do
  gives 'f:3:1| 1: 3' --failure-mode=$mode bad a absent
  expect_equal "$(grep -c warning stderr)" 2
  expect_error bad sprof merge --strict --failure-mode=$mode bad a
done
expect_status 1 sprof merge --failure-mode=all bad absent
gives '' --failure-mode=warn bad absent

# Each input counts equally, also when it can be read only once.
printf 'f:10:0\n 1: 10\n' >small
printf 'g:990:0\n 1: 990\n' >large
gives 'f:500:0| 1: 500|g:500:0| 1: 500' --normalize small large
gives 'f:1500:0| 1: 1500|g:500:0| 1: 500' --normalize large --weighted-input=3,small
gives 'f:1000:0| 1: 1000|g:1000:0| 1: 1000' --normalize small large <(cat small) <(cat large)
gives 'f:1500:0| 1: 1500|g:1500:0| 1: 1500' --normalize small large small large <(cat small) - \
  < <(cat large)

# A profile without functions merges with any kind.
printf '[main:1 @ f]:5:1\n 1: 5\n' >context
sprof merge --keep-hottest=0 a -o nothing
gives '[main:1 @ f]:5:1| 1: 5' nothing nothing nothing nothing nothing context nothing

# Edits
gives 'g:20:2| 1: 20 h:9 f:5' --min-samples=20 b
gives 'g:20:2| 1: 20 h:9 f:5' --keep-share=66.6 b
gives 'g:20:2| 1: 20 h:9|f:10:0| 1: 10' --keep-share=66.7 --max-call-targets=1 b
expect_error 'from 0 to 100' sprof merge --keep-share=101 b
expect_error 'at least 2' sprof merge --drop-folded=1 b
expect_error 'is not valid' sprof merge --function='(' b
expect_error 'needs --function' sprof merge --filter-inlinees b
expect_error 'Too much profile data' sprof merge --output-size-limit=10 b
printf '# old new\r\nh\tf\r\nh g\r\n' >map
gives 'g:20:2| 1: 20 f:14|f:10:0| 1: 10' -r map b
echo 'h f g' >map
expect_error map:1 sprof merge -r map b

sprof merge --use-md5 b -o b.md5
printf '0000000000001130 T g.llvm.7\n                 U h@@V1\nf\n' >names
sprof merge --strict --names-from=names b.md5 | cmp - <(sprof merge b)
sprof merge --strict --names-from=<(echo f) --names-from=b b.md5 | cmp - <(sprof merge b)
expect_error '2 of 3' sprof merge --strict --names-from=<(echo f) b.md5

# What nm prints is a list too, of which only the defined functions are symbols.
printf '0000000000000016 T main\n                 U puts\n0000000000000000 D data\n' >nm.txt
sprof merge a --prof-sym-list=nm.txt | sprof show --show-prof-sym-list - >stdout
expect_equal "$(sed '1,/Dump/d' stdout)" main
sprof merge --strict --names-from=<(printf 'f T 10 4\ng T 20 4\nh U\n') b.md5 | cmp - <(sprof merge b)

# From gcov to gcov, the version and the source files stay.
sprof merge --strict --gcc --function='^step$' "$inputs/gcov/statics.gcov" -o out
for text in step cold.c hot.c; do expect_contains out $text; done
sprof merge --strict --gcc -r <(echo step walk) "$inputs/gcov/statics.gcov" -o out
for text in walk cold.c; do expect_contains out $text; done
sprof merge --gcc --no-sync "$inputs/gcov/v2.gcov" -o out
cmp -n 8 out "$inputs/gcov/v2.gcov"
expect_error 'mix gcov versions' sprof merge --strict --gcc "$inputs"/gcov/{v2,statics}.gcov -o out
sprof merge --sample-profile-format-version=104 b -o out
expect_contains <(sprof-dump out) 'version 104'

# Edits work together and keep the flags.
sprof merge --profile-isfs --gen-partial-profile --prof-sym-list=<(echo cold) b -o flagged
sprof merge --strict flagged flagged --normalize --keep-hottest=1 --keep-share=99 --min-samples=1 \
  --max-call-targets=1 --drop-folded=2 --strip-suffixes --no-function=x --filter-inlinees \
  --names-from=names -o edited 2>/dev/null
gives 'g:40:4| 1: 40 h:18' edited
sprof show --show-sec-info-only edited >sections
expect_contains sections partial,fs-discriminator
expect_equal "$(sprof show --show-prof-sym-list edited | tail -n 1)" cold

for flag in --instr -sparse --supplement-instr-with-sample=a --memprof-version=3; do
  expect_error llvm-profdata sprof merge $flag a
done
expect_error llvm-profdata sprof overlap --cs a b
sprof convert -text b | expect_same - <(sprof merge --text b)

# More inputs than descriptors
mkdir many
for ((i = 0; i < 1000; i++)); do cat a >many/$i; done
ulimit -n 32
gives 'f:3000:1000| 1: 3000' many
gives 'f:3:1| 1: 3' --weighted-input=0.001,many
