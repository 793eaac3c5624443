#!/usr/bin/env bash
# Limits, forged counts, compression bombs and very large functions, in little memory.
# shellcheck source=test/cli/lib.bash
source "$(dirname "$0")/lib.bash"
require python3 zstd xz bzip2

# A build with sanitizers is slow too.
kilobytes=800000 records=1000000
can_limit_memory || kilobytes=unlimited records=50000
# Processor time, unlike the clock, does not depend on what else is running. Work that is quadratic
# in a million would take hours.
confined() { (ulimit -v $kilobytes -t 60 && exec "$@" -j2); }

python3 "$root/test/cli/forge.py" $records
head -c 1G /dev/zero | zstd -q -1 >refused/limit-zstd
head -c 16M /dev/zero >zeros
for compressor in xz bzip2; do
  $compressor -c zeros >piece
  for _ in {1..64}; do cat piece; done >refused/limit-$compressor
done

for file in refused/*; do
  expect_error "$file" confined sprof convert "$file" -o out
  expect_lacks stderr 'out of memory'
  [[ $file != */limit-* ]] || expect_contains stderr limit
  expect_status 1 confined sprof check "$file"
  expect_lacks stderr 'out of memory'
done
[[ ! -e out ]]

for file in accepted/*; do
  confined sprof convert "$file" -o out
  confined sprof show --json out >/dev/null
  confined sprof check --quiet out
done

[[ $kilobytes == unlimited ]] || kilobytes=2000000
for file in costly/*; do
  confined sprof merge "$file" "$file" --index -o out
  confined sprof convert --text out -o text
  expect_equal "$file $(grep -oE ': 2$|t[0-9]+:' text | wc -l)" "$file $records"
  confined sprof check --quiet out
done
