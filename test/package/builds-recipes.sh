#!/usr/bin/env bash
# The recipes of docs/builds.md for Make and Meson.
# shellcheck source=test/package/builds.bash
source "$(dirname "$0")/builds.bash"
require make meson ninja pkg-config

start make-clang make 1 Makefile
favor digit
CC=clang-22 CFLAGS=-Werror expect_follows_profile ./app make
expect_contains log 'sampleprof: loaded 3 of 5 functions'

start make-thin make 1 Makefile
favor digit
CC=clang-22 CFLAGS='-Werror -flto=thin' LDFLAGS=-fuse-ld=lld expect_follows_profile ./app make
expect_equal "$(grep -c 'sampleprof: loaded' log)" 4

start make-gcc make 2 Makefile
favor digit
CC=gcc expect_follows_profile ./app make

start make-slices make 3 Makefile
favor digit
CC=clang-22 expect_follows_profile ./app make
expect_contains log '-o parser.o'
expect_lacks log '-o main.o'

start meson-clang meson 1 meson.build
favor digit
CC=clang-22 CC_LD=lld meson setup out -Db_lto=true -Db_lto_mode=thin
expect_follows_profile out/app ninja -C out
expect_equal "$(grep -c 'sampleprof: loaded' log)" 4

start meson-gcc meson 1 meson.build
favor digit
CC=gcc meson setup out
expect_follows_profile out/app ninja -C out
