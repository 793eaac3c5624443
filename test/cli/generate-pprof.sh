#!/usr/bin/env bash
# sprof generate on pprof's CPU profiles.
# shellcheck source=test/cli/lib.bash
source "$(dirname "$0")/lib.bash"
require go clang++-22 protoc-c python3 libsampleprof-generate.so
pprof=$(go env GOTOOLDIR)/pprof
[[ -x $pprof ]] || skip "there is no pprof"

clang++-22 -O1 -g -fdebug-info-for-profiling -fPIE -pie -Wl,--build-id=0x0123456789abcdef \
  -Wl,-z,separate-code "$inputs"/annotate/shop.cc -o shop
base=$((0x555500000000))
address_of() { echo $((base + 0x$(nm shop | awk -v name="$1" '$3 == name { print $1 }'))); }
sale=$(address_of _Z8log_salei) main=$(address_of main)
read -r offset start < <(readelf -lW shop | awk '$1 == "LOAD" && / E / { print $2, $3 }')

# The real pprof makes one out of the format of gperftools: 70 samples in log_sale, called by main;
# 20 in main; and 10 in a library.
python3 - "$sale" "$main" $((base + start)) $((offset)) "$PWD/shop" >legacy <<'END'
import struct, sys
sale, main, start, offset = map(int, sys.argv[1:5])
words = [0, 3, 0, 10000, 0, 70, 2, sale, main + 1, 20, 1, main, 10, 1, 0x7F0000000010, 0, 1, 0]
maps = f"{start:x}-{start + 4096:x} r-xp {offset:08x} 00:00 1 {sys.argv[5]}\n"
maps += "7f0000000000-7f0000001000 r-xp 00000000 00:00 2 /nowhere/libother.so\n"
sys.stdout.buffer.write(struct.pack(f"={len(words)}Q", *words) + maps.encode())
END
"$pprof" -symbolize=none -proto -output=real.pb.gz legacy 2>pprof.stderr

generate() { sprof generate --binary=shop --text -o out.prof "$@"; }
expect_status 0 generate real.pb.gz
expect_contains stderr 'Used 90 of 100 samples'
expect_contains out.prof _Z8log_salei:
cp out.prof real.prof
# The same samples from perf give the same profile.
{
  printf 'PERF_RECORD_MMAP2 7/7: [%#x(0x1000) @ %#x 00:23 1 1]: r-xp /bin/shop\n' $((base + start)) "$offset"
  for _ in {1..70}; do printf '%16x\n' "$sale"; done
  for _ in {1..20}; do printf '%16x\n' "$main"; done
} >perf.txt
expect_status 0 generate perf.txt
expect_same out.prof real.prof
expect_status 0 generate - < <(gzip -dc real.pb.gz)
expect_same out.prof real.prof
expect_status 0 sprof generate real.pb.gz --text --output-dir=all
expect_same all/shop* real.prof

# encode KIND [PATH [ID [FIRST]]]: the same with one kind of value, sparse ids and no gzip.
encode() {
  protoc-c -I"$inputs/../lib/pprof" --encode=sprof.pprof.Profile pprof.proto >made.pb <<END
strings: ["", "$1", "${2-/elsewhere/renamed}", "${3-0123456789ABCDEF}"]
value_kinds { name: 1 } period_kind { name: 1 } period: 1000
mappings { id: 77 start: $((base + start)) end: $((base + start + 4096)) offset: $((offset))
           path: 2 build_id: 3 }
locations { id: 9000000000 mapping: 77 address: $sale }
locations { id: 5 mapping: 77 address: $main }
samples { ${4-locations: [9000000000, 5] values: 70000} }
samples { locations: 5 values: 19900 }
END
}
encode cpu
expect_status 0 generate made.pb
expect_same out.prof real.prof

# Without a build id: a path as pprof was given it, and addresses that are of another build.
encode cpu ./shop ''
expect_status 0 sprof generate made.pb --text --output-dir=relative
expect_same relative/shop* real.prof
expect_lacks stderr 'no instruction'
call=$(objdump -d shop | awk '/<main>:/ { found = 1 } found && /call/ { print $1; exit }')
sale=$((base + 0x${call%:} + 2)) encode cpu shop ''
expect_status 0 generate made.pb
expect_contains stderr '70 of 90 samples lie where no instruction starts'

refused() { encode "${@:2}" && expect_error "$1" generate made.pb; }
refused "is a pprof profile of 'alloc_space', and not of CPU time" alloc_space
refused 'is not the build that was recorded' cpu /bin/shop feedfacefeedface
refused 'sample 1 is negative' cpu shop '' 'locations: 5 values: -1'
refused 'location 6, which is missing' cpu shop '' 'locations: 6 values: 1'
refused 'sample 1 has 0 values' cpu shop '' 'locations: 5'
refused 'more than 2^48 samples' samples shop '' 'locations: 5 values: 9223372036854775807'
head -c -1 made.pb >short.pb
expect_error 'damaged or cut short' generate short.pb
sprof show --show-format=pprof real.prof -o names.pb.gz
expect_error 'is a pprof profile without addresses' generate names.pb.gz
