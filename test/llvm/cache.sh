#!/usr/bin/env bash
# With --summary-from, a refreshed profile recompiles only the module whose counts changed.
# shellcheck source=test/llvm/lib.bash
source "$(dirname "$0")/lib.bash"
use_llvm 22
require ccache
export CCACHE_DIR=$PWD/cache CCACHE_CONFIGPATH=/dev/null

sources=(shapes.cpp driver.cpp lexer.c)
"$clang" -O2 -c -emit-llvm -Xclang -disable-llvm-passes "${sources[@]}"
make_profile old.prof '' "${sources[@]}"
sed '/^scan_number:/a\ 90: 7000000' old.prof >new.prof
sprof convert old.prof -o old.afdo
sprof convert new.prof -o new.afdo

# rebuild SLICE_ARGUMENT...: slices and compiles everything, and prints the modules that missed.
rebuild() {
  local source
  sprof slice "$@" --module=shapes.bc --module=driver.bc --module=lexer.bc --output-dir=slices
  for source in "${sources[@]}"; do
    rm -f log
    CCACHE_STATSLOG=log ccache "$clang" -O2 -fprofile-sample-use="slices/${source%.*}.afdo" -c "$source"
    grep -q _cache_hit log || printf '%s ' "$source"
  done
}

expect_equal "$(rebuild old.afdo)" 'shapes.cpp driver.cpp lexer.c '
expect_equal "$(rebuild new.afdo --summary-from=old.afdo)" 'lexer.c '
expect_equal "$(rebuild new.afdo)" 'shapes.cpp driver.cpp lexer.c '
