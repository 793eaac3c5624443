#!/usr/bin/env bash
# Files as other tools leave them, descriptors as outputs, and little address space.
# shellcheck source=test/cli/lib.bash
source "$(dirname "$0")/lib.bash"
require zstd gzip bzip2 xz

sprof convert --text "$root/examples/shop.prof" -o plain
reads_as_plain() { sprof convert --strict --text "$1" | expect_same - plain; }

zstd -q --long=31 < <(cat plain) >long.zst
reads_as_plain long.zst
reads_as_plain <(cat long.zst)
for compressor in gzip bzip2 xz; do
  $compressor -c plain | dd bs=10240 conv=sync iflag=fullblock status=none >padded
  reads_as_plain padded
  echo more >>padded
  expect_error "cannot inflate the $compressor data" sprof convert padded
done

cp plain same
sprof convert --text /dev/fd/3 -o /dev/fd/3 3<>same
expect_same same plain
{ echo '# first' && sprof convert --text plain -o /dev/stdout; } >after
expect_same after <(echo '# first' && cat plain)

# Only a file that replaces another waits for the disk, and does so before it takes the name.
if have strace; then
  calls() {
    ASAN_OPTIONS=detect_leaks=0 strace -o trace -e 'trace=fsync,/^rename' sprof convert plain "$@"
    grep -o '^\(fsync\|rename\)' trace | xargs
  }
  expect_equal "$(calls -o synced)" rename
  expect_equal "$(calls -o synced)" 'fsync rename fsync'
fi

can_limit_memory || skip "this build cannot run in little address space"
"$build/bench/generate" plain 6000 1 >large
sprof merge --text -j1 large large -o expected
for kilobytes in 102400 204800 307200 409600 819200; do
  for _ in 1 2 3; do
    (ulimit -v $kilobytes && sprof merge --text -j16 large large >out)
    expect_same out expected
  done
done
