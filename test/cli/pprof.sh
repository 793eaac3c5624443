#!/usr/bin/env bash
# show --show-format=pprof, as the real pprof reads it.
# shellcheck source=test/cli/lib.bash
source "$(dirname "$0")/lib.bash"
require go clang++-22 libsampleprof-pprof.so libsampleprof-debuginfo.so

cp "$inputs"/annotate/* .
clang++-22 -O1 -g -fdebug-info-for-profiling -fdebug-prefix-map="$PWD"=/src shop.cc -o shop
pprof=$(go env GOTOOLDIR)/pprof
[[ -x $pprof ]] || skip "there is no pprof"

convert() { sprof show --show-format=pprof "$@" -o out.pb.gz; }
# traces FLAG...: each stack with a value on a line, leaf first.
traces() {
  "$pprof" -traces "$@" out.pb.gz 2>pprof.stderr | sed -n '/^-----/,$p' | tr -s ' \n' ' ' |
    sed -E 's/ ?-+\+-+ ?/\n/g' | grep '^[1-9]' | LC_ALL=C sort -k 2
}

# pprof shortens the names itself.
convert --strict shop.prof
gzip -t out.pb.gz
expect_same <(traces) - <<'END'
200 log_sale
1 main
30 tax (inline) main
900 tax (inline) total
501 total
END
expect_lacks pprof.stderr failed
expect_same <(traces -sample_index=totals) - <<'END'
300 log_sale
10 main
30 tax (inline) main
900 tax (inline) total
1100 total
END

convert --strict shop.prof --binary=shop --demangle
expect_same <(traces -lines) - <<'END'
100 log_sale(int) /src/shop.cc:6
100 log_sale(int) /src/shop.cc:7
1 main /src/shop.cc:23
20 tax(int) /src/tax.h:4 (inline) main /src/shop.cc:22
500 tax(int) /src/tax.h:4 (inline) total(int) /src/shop.cc:13
10 tax(int) /src/tax.h:5 (inline) main /src/shop.cc:22
400 tax(int) /src/tax.h:5 (inline) total(int) /src/shop.cc:13
300 total(int) /src/shop.cc:12
100 total(int) /src/shop.cc:14
100 total(int) /src/shop.cc:16
1 total(int) /src/shop.cc:18
END
"$pprof" -list=tax -trim_path=/src -source_path=. out.pb.gz >listing
expect_contains <(tr -s ' ' <listing) '520 520 4: int due = price / 5;'

convert shop.prof --function=tax
expect_equal "$(traces | wc -l)" 2
expect_error "no function matches 'nil'" convert shop.prof --function=nil

# A context's callers are frames, and an MD5 profile finds its lines too.
printf '[main:2 @ _Z5totali:6 @ _Z8log_salei]:7:7\n 1: 7\n' >context.prof
convert context.prof --binary=shop
expect_equal "$(traces -lines)" '7 log_sale /src/shop.cc:6 total /src/shop.cc:16 main /src/shop.cc:23'
sprof convert shop.prof --use-md5 -o md5.afdo
convert --strict md5.afdo --binary=shop
expect_contains <(traces -lines) '1 15822663052811949562 /src/shop.cc:23'

# Samples without a source are kept, and told of.
printf 'main:9:1\n 2: 4\nelsewhere:5:1\n 1: 5\n' >part.prof
expect_status 0 convert part.prof --binary=shop
expect_contains stderr '5 of 9 samples are in functions that its debug information does not have'
expect_contains <(traces) '5 elsewhere'
printf 'elsewhere:5:1\n 1: 5\n' >other.prof
expect_error 'has none of the sampled functions' convert other.prof --binary=shop

printf 'caf\xe9:1:1\n 1: 18446744073709551615\n' >odd.prof
expect_status 0 convert odd.prof
expect_contains stderr 'some stop at 2^63 - 1'
expect_contains <("$pprof" -raw out.pb.gz) '9223372036854775807'
expect_contains <(traces) $'caf\xef\xbf\xbd'

expect_error 'cannot be combined' convert shop.prof --hot-lines
expect_error 'is for --show-format=pprof' sprof show shop.prof --binary=shop
for input in shop.prof shop; do
  expect_error 'also an input' sprof show --show-format=pprof shop.prof --binary=shop -o $input
done
