#!/usr/bin/env bash
# LLVM lets in a plugin of another major if the two share a version of the interface.
# shellcheck source=test/llvm/lib.bash
source "$(dirname "$0")/lib.bash"
require sampleprof-22.so sampleprof-19.so clang-19 clang-22 opt-22 ld.lld-22
printf 'scan:1:1\n 1: 1\n' >app.prof

# expect_refused PLUGIN_MAJOR HOST_MAJOR COMMAND...
expect_refused() {
  expect_status 1 timeout 60 "${@:3}"
  expect_contains stderr "sampleprof-$1.so is the plugin for LLVM $1, but this is LLVM $2"
  expect_lacks stderr 'Stack dump'
}

for pair in 19:22 22:19 19:23 22:23; do
  have "clang-${pair#*:}" || continue
  expect_refused "${pair%:*}" "${pair#*:}" "clang-${pair#*:}" -O2 -c lexer.c \
    -fprofile-sample-use=app.prof -fpass-plugin="$build/lib/sampleprof-${pair%:*}.so"
  expect_equal "$(echo lexer*.o*)" 'lexer*.o*'
done

clang-22 -O2 -c -flto=thin lexer.c
expect_refused 19 22 opt-22 -load-pass-plugin="$build/lib/sampleprof-19.so" -disable-output lexer.o
expect_refused 19 22 ld.lld-22 --load-pass-plugin="$build/lib/sampleprof-19.so" -shared lexer.o
