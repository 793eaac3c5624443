#!/usr/bin/env bash
# An installed tree works after it is moved, and owes nothing to the build tree.
# shellcheck source=test/package/consumer.bash
source "$(dirname "$0")/consumer.bash"
require c++ pkg-config man python3

cmake --install "$build" --prefix "$PWD/first"
mv first moved
prefix=$PWD/moved
PATH=$prefix/bin:${PATH#*:}
libdir=$(dirname "$(find "$prefix" -name libsampleprof.a)")

expect_equal "$(grep -rlIF -e "$build/" -e "$root/include" -e "$PWD/first" "$prefix" || true)" ''
for file in "$prefix"/bin/* "$libdir"/*.so; do
  ldd "$file" >needed
  expect_lacks needed "$build/"
  expect_lacks needed "not found"
done
for file in "$build"/lib/*.so; do
  [[ -e $libdir/${file##*/} ]] || fail "${file##*/} is not installed"
done

sprof convert "$root/examples/shop.prof" --extbinary -o shop.afdo
expect_contains <(sprof-dump shop.afdo) NameTable
[[ -s $prefix/share/bash-completion/completions/sprof ]] || fail "there is no completion"

for page in sprof sprof-dump $(sprof --help=words | sed 's/^/sprof-/'); do
  expect_status 0 man --warnings --local-file "$prefix/share/man/man1/$page.1"
  expect_same stderr /dev/null
  expect_contains stdout --num-threads=N
  expect_contains stdout EXAMPLES
done

build_consumer package -DCMAKE_PREFIX_PATH="$prefix"

export PKG_CONFIG_PATH=$libdir/pkgconfig
source=$root/test/package/consumer/consumer.c
read -ra flags < <(pkg-config --cflags --libs sampleprof)
cc "$source" "${flags[@]}" -o from_c
c++ -x c++ "$source" "${flags[@]}" -o from_cxx
read -ra flags < <(pkg-config --static --cflags --libs sampleprof)
cc -static "$source" "${flags[@]}" -o static
LD_LIBRARY_PATH=$libdir expect_consumer_works ./from_c
LD_LIBRARY_PATH=$libdir expect_consumer_works ./from_cxx
expect_consumer_works ./static

PYTHONPATH=$prefix/lib/python3/dist-packages python3 "$root/examples/hottest.py" shop.afdo >hottest
expect_contains hottest cart_total
