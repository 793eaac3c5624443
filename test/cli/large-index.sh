#!/usr/bin/env bash
# A module is the same whether its pieces are mapped, read from the cache or the disk, or inflated.
# shellcheck source=test/cli/lib.bash
source "$(dirname "$0")/lib.bash"

# The names take more than 16 MiB, past which cached pieces are read too.
awk 'BEGIN {
  stem = sprintf("%0200d", 0)
  for (i = 0; i < 90000; i++) {
    printf "f%d_%s:%d:1\n 1: %d\n 2: f%d_%s:7\n  1: 7\n", i, stem, i + 8, i + 1, i * 7919 % 90000, stem
    if (i % 500 == 0 || i < 50) print "f" i "_" stem >"module"
  }
}' >large.prof
sprof merge --extbinary large.prof -o plain.afdo
sprof slice plain.afdo --symbols=module -o expected
expect_equal "$(sprof merge --text expected | grep -c '^f')" 229

sprof merge --index plain.afdo -o written.afdo
sprof merge --index plain.afdo -o packed.afdo.zst
dd if=written.afdo of=small-pages.afdo bs=4k status=none
dd if=written.afdo of=uncached.afdo bs=1M conv=fsync status=none
dd if=uncached.afdo iflag=nocache count=0 status=none
for file in written.afdo small-pages.afdo uncached.afdo packed.afdo.zst; do
  for threads in 1 4; do
    sprof slice -j $threads $file --symbols=module -o slice
    expect_same slice expected
  done
done

require zstd
zstd -dc packed.afdo.zst | cmp - written.afdo
