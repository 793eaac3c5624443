#!/usr/bin/env bash
# The commands of docs/weekly.md carry a profile to a new source, and stop at another workload.
# shellcheck source=test/cli/lib.bash
source "$(dirname "$0")/../cli/lib.bash"
require clang-22 git libsampleprof-{record,generate,debuginfo}.so sampleprof-22.so

awk '/^```/ { is_code = $0 == "```sh"; next } is_code' "$root/docs/weekly.md" >loop
cat >main.c <<'END'
#include <stdlib.h>
#include <time.h>
unsigned climb(unsigned), mix(unsigned);
int main(void) {
  unsigned (*work)(unsigned) = getenv("OTHER_WORK") ? mix : climb;
  volatile unsigned sum = 0;
  while (clock() < CLOCKS_PER_SEC / 2)
    for (unsigned i = 1; i < 20000; i++)
      sum += work(i);
}
END
cat >work.c <<'END'
unsigned climb(unsigned n) {
  unsigned steps = 0;
  for (; n > 1; steps++)
    n = n % 2 ? 3 * n + 1 : n / 2;
  return steps;
}
unsigned mix(unsigned n) {
  while (n % 61)
    n = n * 69069 + 1;
  return n;
}
END
git init --quiet
git add ./*.c
git -c user.name=test -c user.email=test@invalid -c commit.gpgsign=false commit --quiet -m test
git tag release
mkdir shipped
clang-22 -O2 -g -fdebug-info-for-profiling ./*.c -o shipped/app
bash -eo pipefail <(head -n 2 loop)
cp week.afdo app.afdo
cp app.afdo first.afdo
clang-22 -O2 -g -fdebug-info-for-profiling -fprofile-sample-use=app.afdo ./*.c -o shipped/app

OTHER_WORK=1 expect_status 1 bash -eo pipefail loop
expect_contains stderr 'is below 75%'
expect_same app.afdo first.afdo

sed -i '1a /* Three\n   more\n   lines. */' work.c
expect_status 0 bash -eo pipefail loop
expect_status 1 sprof match --min-match=90 merged.afdo ./*.bc
expect_contains <(sprof show --hot-lines --topn=2 slices/work.afdo) climb:5
