#!/usr/bin/env bash
# A profile whose name table, and so every offset after it, passes 4 GiB. It takes a few minutes,
# 15 GB of memory and 9 GB of disk, so it runs only with SAMPLEPROF_TEST_HUGE=1.
# shellcheck source=test/cli/lib.bash
source "$(dirname "$0")/lib.bash"
[[ ${SAMPLEPROF_TEST_HUGE:-} ]] || skip "SAMPLEPROF_TEST_HUGE is not set"

# 4,400 names of a mebibyte, with one short function before them and one after. A run of one letter
# would compress so well as to be refused for a bomb.
write_part() {
  local filler i
  filler=$(for i in 1 2 3 4; do sha512sum <<<"$i" | cut -c1-128; done | tr -d '\n')
  while ((${#filler} < 1 << 20)); do filler+=$filler; done
  for ((i = $1; i < 4400; i += 4)); do printf 'm%d%s:%d:1\n 1: %d\n' $i "$filler" $i $i; done
}
printf 'first:9:1\n 1: 9 zenith:9\nzenith:7:9\n 2: first:7\n  1: 7\n' >ends.prof
for part in 0 1 2 3; do write_part $part | sprof merge - -o "part$part.afdo"; done
printf 'first\nzenith\n' >module.txt

sprof merge --index ends.prof part?.afdo -o indexed.afdo
rm part?.afdo
(($(stat -c %s indexed.afdo) > 1 << 32)) || fail "the profile is not past 4 GiB"
sprof merge indexed.afdo -o plain.afdo
sprof merge --index plain.afdo -o indexed.afdo.zst
for file in plain.afdo indexed.afdo indexed.afdo.zst; do
  sprof slice "$file" --symbols=module.txt -o slice.afdo
  sprof merge --text slice.afdo | expect_same - ends.prof
done
sprof merge indexed.afdo.zst -o - | cmp - plain.afdo
