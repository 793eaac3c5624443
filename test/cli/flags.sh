#!/usr/bin/env bash
# What every command shares: spellings of flags, help, response files and failed output.
# shellcheck source=test/cli/lib.bash
source "$(dirname "$0")/lib.bash"

cp "$root/examples/shop.prof" in.prof
sprof merge --text in.prof -o expected
expect_contains expected cart_total:61650:1150

same_result() {
  rm -f out
  sprof merge "$@"
  expect_same out expected
}

same_result -sample -text in.prof -o out
same_result --text --output=out in.prof
same_result in.prof -output out --text
same_result --text -o=out in.prof --strict=false -j2
same_result --text -o=out in.prof --strict=
same_result --text --o out -j 1 -j=3 --num-threads=0x2 -- in.prof
POSIXLY_CORRECT=1 same_result in.prof --text -o out
cp in.prof ./-odd
same_result --text -o out -- -odd

expect_error "unknown flag '--ouput'; did you mean '--output'?" sprof merge in.prof --ouput=out
expect_error "unknown flag '-otuput'; did you mean '--output'?" sprof merge in.prof -otuput out
expect_error "unknown flag '--extbin'; did you mean '--extbinary'?" sprof merge --extbin in.prof
expect_error "unknown flag '--outp'" sprof merge in.prof --outp out
expect_error "unknown flag '--zzzzz'; --help lists" sprof merge --zzzzz
expect_error "unknown flag '-\x1b'" sprof merge $'-\e'
expect_error "unknown command 'mrege'; did you mean 'merge'?" sprof mrege
expect_error "the first argument must be a command" sprof
expect_error "-o needs a value" sprof merge in.prof -o
expect_error "--text takes no value" sprof merge in.prof --text=1
expect_error "--strict takes true or false, not 'maybe'" sprof merge in.prof --strict=maybe
for count in -1 '' ' 1' 1x 1.5 0x 0x0x1 0x-1 0O7 18446744073709551616; do
  expect_error "--num-threads takes a whole number" sprof merge in.prof "-j=$count"
done
expect_error "takes octal digits after a leading 0, not '08'" sprof merge in.prof -j 08
expect_error "takes 0 and 1 after 0b" sprof merge in.prof -j 0b2
sprof merge --text in.prof --output-size-limit=448 -o cut 2>/dev/null
for count in 0700 0o700 0x1C0 0b111000000; do
  sprof merge --text in.prof --output-size-limit=$count 2>/dev/null | expect_same - cut
done
sprof merge --text in.prof --output-size-limit=700 2>/dev/null | expect_status 1 cmp - cut
expect_error "too few arguments" sprof-dump
expect_error "unexpected argument 'b'" sprof convert a b -o out

# Response files: quotes, escapes, nesting, and files as Windows saves them.
cp in.prof 'in put.prof'
printf '\xef\xbb\xbf--text\r\n\r\n  -o\t"o"ut @inner\r\n' >outer
for spelling in 'in\ put.prof' "'in put.prof'" '"in put".prof'; do
  echo "$spelling" >inner
  same_result @outer
done
echo 'merge @outer' >whole
sprof @whole
cp in.prof @literal
same_result --text @literal -o out
printf '\n"open\n' >inner
expect_error "inner:2: a quote is not closed" sprof merge @outer
echo '@inner @inner' >inner
expect_error "include each other" sprof merge @outer

expect_equal "$(sprof --version)" "$(sprof-dump -version)"
expect_contains <(sprof --version) "sampleprof $(sed -n 's/^Version: //p' "$build/sampleprof.pc")"
expect_same <(sprof help merge) <(sprof merge -h)
sprof --help >overview
for command in $(sprof --help=words); do
  expect_contains overview "  $command "
  sprof "$command" --help >help
  sed -n '/^Examples:/,$p' help | expect_contains - "sprof $command"
done
sprof-dump --help | sed -n '/^Examples:/,$p' | expect_contains - sprof-dump

# Output that was not written is a failure, whether it went through stdio or the library.
exec {closed}> >(exit 0)
wait $!
for command in '--help' 'merge --help' 'show in.prof' 'merge --text in.prof -o -'; do
  expect_error "No space left on device" bash -c "exec sprof $command >/dev/full"
  expect_error "Broken pipe" bash -c "exec sprof $command >&$closed"
done

# shellcheck source=tools/completion.bash
source "$root/tools/completion.bash"
completions() {
  COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
  trap - ERR # compgen fails when nothing matches
  _sprof "$1"
  echo "${COMPREPLY[*]}"
}
expect_equal "$(completions sprof me)" merge
expect_equal "$(completions sprof merge --outp | cut -d' ' -f1)" --output=
expect_equal "$(completions sprof merge --failure-mode = al)" all
expect_equal "$(completions sprof merge --failure-mode an)" any
expect_equal "$(completions sprof merge in)" ''
expect_equal "$(completions sprof-dump --js)" --json
