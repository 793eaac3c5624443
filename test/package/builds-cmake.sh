#!/usr/bin/env bash
# sampleprof_prepare() and sampleprof_optimize() under each kind of compiler and linker.
# shellcheck source=test/package/builds.bash
source "$(dirname "$0")/builds.bash"
require ninja make clang-14

configure() {
  cmake -S . -B out -DCMAKE_BUILD_TYPE=Release -DCMAKE_C_FLAGS='-Wall -Werror' "$@" &>log ||
    fail "$(cat log)"
}

start 'with plugin' cmake 1 CMakeLists.txt
favor digit .zst
CC=clang-22 configure -G Ninja
expect_follows_profile out/app cmake --build out
expect_contains log 'sampleprof: loaded 3 of 5 functions'

start thin cmake 1 CMakeLists.txt
echo 'target_link_options(app PRIVATE -fuse-ld=lld)' >>CMakeLists.txt
favor digit
CC=clang-22 configure -G Ninja -DCMAKE_C_FLAGS='-flto=thin -Werror'
expect_follows_profile out/app cmake --build out
rm out/app
expect_contains <(cmake --build out 2>&1) 'sampleprof: loaded'

# GNU ld takes no plugin of ours, so its link needs a copy that LLVM reads.
start library cmake 1 CMakeLists.txt
mv main.c main.cc
sed -i '1s/^/extern "C" /' main.cc
sed -i 's/(app C)/(app C CXX)/; s/main.c parser.c/main.cc/' CMakeLists.txt
printf '%s\n' 'add_library(parser parser.c)' 'target_link_libraries(app parser)' \
  'sampleprof_optimize(parser PROFILE app.afdo)' >>CMakeLists.txt
favor digit .zst
CC=clang-22 CXX=clang++-22 configure -G Ninja -DCMAKE_INTERPROCEDURAL_OPTIMIZATION=ON
cmake --build out
expect_favors digit out/app

# This clang has no plugin, and reads no file that is compressed as a whole.
start old cmake 1 CMakeLists.txt
favor digit .zst
CC=clang-14 configure -G Ninja
expect_contains log 'there is no sampleprof plugin that clang 14 loads'
expect_follows_profile out/app cmake --build out

start gcc cmake 1 CMakeLists.txt
favor digit
CC=gcc configure -G 'Unix Makefiles'
expect_follows_profile out/app cmake --build out

# expect_refused TEXT CMAKE_ARGUMENT...
expect_refused() {
  expect_status 1 cmake -S . -B out "${@:2}"
  expect_contains <(tr -s ' \n' ' ' <stderr) "$1"
}

printf '%s\n' main:1:1 ' 1: 1' ' !CFGChecksum: 7' >probes.prof
cp probes.prof app.afdo
expect_refused 'GCC has no pseudo-probes'
echo 'no profile' >app.afdo
expect_refused 'cannot read the profile'
favor digit
configure -DCMAKE_BUILD_TYPE=
expect_contains log 'app is built without optimization'
echo 'sampleprof_optimize(app PROFILE absent.afdo)' >>CMakeLists.txt
expect_refused "there is no file $PWD/absent.afdo"

# The profile's traits choose the flags that name functions and places.
cd "$scratch/with plugin"
sed 's/^main/main.__uniq.12/' ../gcc/probes.prof >app.afdo
configure -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
expect_contains out/compile_commands.json -fpseudo-probe-for-profiling
expect_contains out/compile_commands.json -funique-internal-linkage-names
cmake --build out
