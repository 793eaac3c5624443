#!/usr/bin/env bash
# Slips in text that would otherwise pass for part of a name.
# shellcheck source=test/cli/lib.bash
source "$(dirname "$0")/lib.bash"

for name in 'g: 2 h' 'g:-2 h' 'g:1.5 h' 'g:1e+06 h' 'g:99999999999999999999 h' 'g:2,h' \
  'g:2# see a.c' $'g:2\xc2\xa0h'; do
  printf 'f:9:1\n 1: 9 %s:7\n' "$name" >slip
  expect_error 'slip:2:' sprof convert --text slip
  # A target that really has such a name still reads back.
  printf 'f:9:1\n #!NameSizes: %d\n 1: 9 %s:7\n' "$(printf %s "$name" | wc -c)" "$name" >sized
  sprof convert --text sized 2>/dev/null | expect_same - sized
done

printf 'f:9:1\n 1: 9 task<a.cc:41, int>:4 a::b c:3 a.c:1:2\n' >demangled
sprof convert --strict --text demangled | expect_same - demangled

printf '[main:1 @ f]:9:1\n 1: 9\n' >clean
for context in ' main:1 @ f ' 'main:1  @  f' $'main:1\t@\tf'; do
  printf '[%s]:9:1\n 1: 9\n' "$context" | sprof convert --strict --text - | expect_same - clean
done
