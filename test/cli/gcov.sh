#!/usr/bin/env bash
# gcov files, beside LLVM's reader, AutoFDO's tools and GCC.
# shellcheck source=test/cli/lib.bash
source "$(dirname "$0")/lib.bash"

cat >program.c <<'END'
int work(int);
int serve(int x) {
  if (x > 3)
    return work(x);
  return x;
}
END
cat >profile <<'END'
serve:27000:9000
 0: 9000
 1: 9000
 2: 8000 work:7000 other:1000
 3.2: step:1000
  1: 600
  2: leaf:400
   0: 400
work:7000:7000
 1: 7000
END

for version in '*704' 1 2 3; do
  sprof convert --strict --gcc --gcov-version="$version" profile -o "v${version#\*}"
  sprof convert --strict --text "v${version#\*}" | expect_same - profile
done
sprof convert --gcc profile | cmp - v704

# create_gcov's default: the layout of version 3 under the old stamp.
{ head -c 8 v704 && tail -c +9 v3; } | sprof convert --text - | expect_same - profile
expect_error 'gcov version 4' sprof convert <(printf 'adcg\4' && tail -c +6 v2)
expect_error 'gcov functions' sprof convert <(head -c 200 v2)

expect_error totals sprof convert --strict --gcc <(printf 'f:9:1\n 1: 5\n')
expect_error 65535 sprof convert --strict --gcc <(printf 'f:5:1\n 1.65537: 5\n')
printf 'f:7:1\n 1.1: 2\n 1.65537: 5\n' | sprof convert --gcc - 2>/dev/null | sprof convert --text - |
  expect_same - <(printf 'f:7:1\n 1.1: 7\n')
expect_error context-sensitive sprof convert --gcc "$inputs/cases/context.prof"
expect_error GUIDs sprof convert --strict --gcc "$inputs/cases/md5-mix.afdo"
sprof convert --use-md5 profile | sprof convert --gcc - -o hashed 2>/dev/null
sprof convert --text --names-from=profile hashed | expect_same - profile

require llvm-profdata-22 dump_gcov profile_merger gcc-12
llvm-profdata-22 merge --sample --text v704 | expect_same - profile
dump_gcov v704 >dump
expect_contains dump 'serve total:27000 head:9000'
expect_contains dump 'work:7000'
expect_contains dump 'leaf total:400'
profile_merger --output_file=merged v704 2>/dev/null
sprof convert --text merged | expect_same - profile

gcc-12 -O2 -g -Werror -fauto-profile=v2 -fdump-ipa-afdo-blocks=passes -c program.c
expect_contains passes '[88.89%]' # 8000 of 9000
gcc-12 -O2 -fprofile-arcs -x c - -o counted <<<'int main(void) { return 0; }'
./counted
expect_error 'GCC instrumentation' sprof convert ./*.gcda
