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
