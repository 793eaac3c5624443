#!/usr/bin/env bash
# The plugin on the formats other than extbinary, where it stands aside, and on damage.
# shellcheck source=test/llvm/lib.bash
source "$(dirname "$0")/lib.bash"
use_llvm 22
require zstd llvm-profdata-16

make_profile app.prof '' shapes.cpp lexer.c
profdata app.prof -o app.afdo
profdata app.prof --binary -o app.raw
sprof convert app.prof --gcc -o app.gcov 2>/dev/null
for profile in app.prof app.raw app.gcov; do
  expect_exact $profile shapes.cpp -funique-internal-linkage-names
done

# What clang cannot read by itself.
llvm-profdata-16 merge --sample --compbinary app.prof -o app.compact
expect_plugin_like app.afdo app.compact lexer.c
expect_slice_logged
for version in 2 3; do
  sprof convert app.prof --gcc --gcov-version=$version -o app.gcov$version 2>/dev/null
  expect_plugin_like app.gcov app.gcov$version lexer.c
  expect_slice_logged
done
zstd -q app.afdo app.prof
sprof convert app.afdo --index -o indexed.zst
for profile in app.afdo.zst app.prof.zst indexed.zst; do
  expect_plugin_like app.afdo $profile lexer.c
  expect_slice_logged
done

# The back end reads a flow-sensitive profile for itself.
fs=(-mllvm -enable-fs-discriminator)
profdata app.prof --profile-isfs -o fs.afdo
zstd -q fs.afdo
expect_plugin_like fs.afdo fs.afdo.zst lexer.c "${fs[@]}"

# From text, LLVM takes another module's calls into account. Here they close a cycle.
printf 'caller:9:1\n 1: 9 scan:9\n' | cat app.prof - >called.prof
expect_exact called.prof lexer.c
printf ' 2: scan_digits:9\n  1: 9 scan:9\n' >>called.prof
zstd -q called.prof
for profile in called.prof called.prof.zst; do
  expect_plugin_like called.prof $profile lexer.c
  expect_contains stderr 'handing over the whole profile: calls from other modules'
done

# LLVM keeps the last count of a repeated target, where sampleprof adds them up.
sed -E 's/ (scan_digits):[0-9]+ .*/& \1:1/' app.prof >repeated.prof
expect_plugin_like repeated.prof repeated.prof lexer.c
expect_contains stderr 'stood aside'
expect_unlike_stock app.prof lexer.c

# Offline too, such a file stays as it is. So does one whose GUIDs llvm-profdata has made names.
profdata app.prof --use-md5 -o md5.afdo
profdata md5.afdo -o decimal.afdo
expect_exact decimal.afdo lexer.c
profdata md5.afdo --binary -o decimal.raw
expect_plugin_like decimal.raw decimal.raw lexer.c
for profile in repeated.prof decimal.raw; do
  expect_status 0 sprof slice $profile --module=lexer.c.optimized.ll -o slice.afdo
  expect_contains stderr 'slice.afdo is the whole profile: LLVM may read it in its own way'
  expect_same slice.afdo $profile
  expect_status 0 sprof match $profile lexer.c.optimized.ll
  expect_contains stderr "LLVM may read $profile in its own way"
done
sed '1s/^/\xef\xbb\xbf/; s/$/ \r/' app.prof >untidy.prof
sprof slice app.prof --module=lexer.c.optimized.ll -o tidy.afdo
sprof slice untidy.prof --module=lexer.c.optimized.ll -o untidy.afdo
expect_same tidy.afdo untidy.afdo

echo 'name 10total_area 9area_of_n' >names.map
for profile in app.afdo app.afdo.zst; do
  expect_plugin_like app.afdo $profile shapes.cpp -Dtotal_area=area_of_n \
    -fprofile-remapping-file=names.map
  expect_contains stderr 'a remapping file'
done
expect_unlike_stock app.afdo shapes.cpp -Dtotal_area=area_of_n

# Libraries in the folder of the compile are not loaded in place of the system's.
mkdir decoys && touch decoys/lib{deflate.so.0,zstd.so.1,c.so.6}
(cd decoys && "$clang" -O2 -c -fpass-plugin="$plugin" ../lexer.c &&
  sprof slice ../app.afdo --module=../lexer.c.optimized.ll -o slice.afdo)

# Unasked, the plugin prints nothing, and without a profile it does nothing.
expect_status 0 compile out.o -fprofile-sample-use=app.afdo -fpass-plugin="$plugin" lexer.c
expect_same stderr /dev/null
SAMPLEPROF_LOG=2 expect_status 0 compile out.o -fpass-plugin="$plugin" lexer.c
expect_same stderr /dev/null

head -c 600 app.afdo >cut.afdo
head -c 100 app.afdo.zst >cut.zst
python3 -c 'import sys; b = bytearray(open("app.afdo", "rb").read()); b[250:-40] = b"\xff" * (len(b) - 290)
sys.stdout.buffer.write(b)' >smeared.afdo
printf 'scan:1:1\n 1: x\n' >typo.prof
echo hello >other.txt
for profile in cut.afdo cut.zst smeared.afdo typo.prof other.txt; do
  expect_status 1 "$clang" -O2 -c -fprofile-sample-use=$profile -fpass-plugin="$plugin" lexer.c
  expect_contains stderr "error: $profile"
  expect_lacks stderr /proc/
  expect_lacks stderr 'Stack dump'
done
