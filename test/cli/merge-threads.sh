#!/usr/bin/env bash
# Inputs that are opened side by side give the bytes and the messages that one thread gives.
# shellcheck source=test/cli/lib.bash
source "$(dirname "$0")/lib.bash"

for i in {10..29}; do printf 'f%d:9:1\n 1: 9\nall:%d:1\n 1: %d\n' "$i" "$i" "$i" >"$i.prof"; done
echo ' 2: slip' >>12.prof
echo ' 2: slip' >>21.prof
printf 'odd:3:1\n 1: 1\n 2: g:2\n   1: h:1\n   2: 1\n' >>13.prof
# The first function overflows last by name, and the warnings still come by name.
printf 'z:18446744073709551615:0\na:18446744073709551615:0\n' | tee -a 10.prof >>11.prof

for weight in 1 0.5; do
  for threads in 1 2 5; do
    expect_status 0 sprof merge --text -j "$threads" --failure-mode=all \
      --weighted-input="$weight,29.prof" {10..28}.prof -o "out.$threads"
    mv stderr "messages.$threads"
    cmp out.1 "out.$threads"
    cmp messages.1 "messages.$threads"
  done
  expect_equal "$(grep -c '^f' out.1)" 18
  expect_equal "$(grep -o '[0-9]*\.prof:[0-9]\| [az]: ' messages.1 | xargs)" \
    "$([[ $weight == 1 ]] && echo '12.prof:5 13.prof:9 a: z: 21.prof:5' ||
      echo '12.prof:5 13.prof:9 21.prof:5 a: z:')"
done

expect_status 1 sprof merge -j 2 {10..29}.prof -o out
expect_contains stderr 12.prof:5

# Enough contexts that the tables, the sort and the search for two checksums are shared out too.
for run in 1 2; do
  awk -v run=$run 'BEGIN {
    for (i = 0; i < 70000; i++)
      printf "[main:%d @ g%d:%d @ f%d]:%d:1\n 1: 1\n !CFGChecksum: %d\n", run, i % 300, i / 300,
        i % 5000, i * 7919 % 1000, i == 69999 && run == 2 ? 1 : 7 + i % 5000
  }' | sprof merge --extbinary - -o "contexts.$run" 2>/dev/null
done
for threads in 1 3; do
  expect_status 0 sprof merge --extbinary -j $threads contexts.{1,2} -o "merged.$threads"
  expect_equal "$(grep -o 'f[0-9]* has two CFG' stderr)" 'f4999 has two CFG'
  sprof convert --text -j $threads merged.1 -o "text.$threads" 2>/dev/null
done
expect_same merged.1 merged.3
expect_same text.1 text.3
expect_equal "$(grep -c '^\[' text.3)" 140000
