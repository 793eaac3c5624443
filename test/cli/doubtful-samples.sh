#!/usr/bin/env bash
# Sound files whose samples are missing, too few, or from two builds.
# shellcheck source=test/cli/lib.bash
source "$(dirname "$0")/lib.bash"

printf 'f:10:1\n 1: 10\n' >thin
for format in --text --extbinary --binary --gcc; do
  expect_error 'none: there is no function' sprof merge --strict "$format" --min-samples=11 thin -o none
  [[ ! -e none ]] || fail "$format wrote an empty profile under --strict"
done
for format in --extbinary --binary --gcc; do
  expect_status 0 sprof merge "$format" --min-samples=11 thin -o empty
  expect_contains stderr 'warning: empty: there is no function'
  expect_error 'no samples' sprof merge --strict empty -o out
  expect_status 0 sprof check empty
  expect_contains stdout 'ok, 1 warning'
done

# A module without samples is ordinary.
sprof slice --strict thin --symbols=<(echo g) -o slice

expect_status 0 sprof check --strict thin
expect_contains stderr 'about 5.0 times as many'
expect_status 0 sprof check --strict <(printf 'f:50:1\n 1: 50\n')
expect_lacks stderr samples

printf '[main:1 @ f]:10:1\n 1: 10\n !CFGChecksum: 1\n' >old
printf '[main:2 @ f]:500:1\n 1: 500\n !CFGChecksum: 2\n' >new
expect_error 'f has two CFG checksums' sprof merge --strict old new -o out
sed 's/Checksum: 1/Checksum: 2/' old | sprof merge --strict - new -o out
printf '[m:%d @ f]:5:1\n 1: g:5\n  1: 5\n  !CFGChecksum: %d\n !CFGChecksum: 9\n' 1 1 2 2 >inlined
expect_error 'g has two CFG checksums' sprof merge --strict --text inlined -o out

require llvm-profdata-22
llvm-profdata-22 merge --sample old new -o forward
llvm-profdata-22 merge --sample new old -o backward
expect_status 0 sprof check --strict forward backward
expect_contains stderr 'f has two CFG checksums'
