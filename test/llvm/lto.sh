#!/usr/bin/env bash
# ThinLTO and full LTO through lld, and distributed ThinLTO from offline slices.
# shellcheck source=test/llvm/lib.bash
source "$(dirname "$0")/lib.bash"
use_llvm 22
require ld.lld-22

# link OUT PROFILE FLAG...
link() {
  "$clang" -O2 -fuse-ld=lld-22 -shared -nostdlib -fprofile-sample-use="$2" "${@:3}" \
    shapes.o driver.o -o "$1"
}

# expect_exact_link PROFILE LOADS FLAG...: compiles and links with the plugin and without.
expect_exact_link() {
  local name
  for name in shapes driver; do
    expect_plugin_like "$1" "$1" $name.cpp -fPIC "${@:3}"
    expect_slice_logged
    mv stock.o $name.o
  done
  link stock.so "$1" "${@:3}"
  SAMPLEPROF_LOG=1 expect_status 0 link plugin.so "$1" "${@:3}" -Wl,--thinlto-jobs=2 \
    -Wl,--load-pass-plugin="$plugin"
  expect_slice_logged
  expect_equal "$(grep -c 'sampleprof: loaded' stderr)" "$2"
  llvm-objcopy-22 --remove-section=.pseudo_probe stock.so
  llvm-objcopy-22 --remove-section=.pseudo_probe plugin.so
  expect_same stock.so plugin.so
}

hidden=(-fvisibility=hidden -fno-rtti "-Dmain=__attribute__((visibility(\"default\"))) main")
make_profile contexts.prof -fpseudo-probe-for-profiling shapes.cpp driver.cpp --contexts
profdata contexts.prof -o contexts.afdo
expect_exact_link contexts.afdo 2 -flto=thin -fpseudo-probe-for-profiling "${hidden[@]}" \
  -Wl,--build-id=none -Qunused-arguments

make_profile app.prof '' shapes.cpp driver.cpp
profdata app.prof -o app.afdo
profdata app.prof --split-layout -o split.afdo
expect_exact_link app.afdo 1 -flto=full "${hidden[@]}"
expect_exact_link split.afdo 2 -flto=thin "${hidden[@]}"
expect_exact_link app.afdo 2 -flto=thin "${hidden[@]}"

link saved.so app.afdo -flto=thin -Wl,--save-temps
link unused.so app.afdo -flto=thin -Wl,--thinlto-index-only
sprof slice app.afdo --module ./*.3.import.bc --output-dir=slices
for name in shapes driver; do
  backend=(-fPIC -x ir "$name.o" -fthinlto-index="$name.o.thinlto.bc")
  compile stock.o -fprofile-sample-use=app.afdo "${backend[@]}"
  compile offline.o -fprofile-sample-use="slices/$name.o.3.import.afdo" "${backend[@]}"
  expect_same stock.o offline.o
done
