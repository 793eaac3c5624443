# shellcheck source=test/cli/lib.bash
source "$(dirname "$0")/../cli/lib.bash"

expect_consumer_works() {
  expect_equal "$("$@" "$root/examples/shop.prof")" main
}

# build_consumer WAY CMAKE_ARGUMENT...: builds and runs its four programs in the folder WAY.
build_consumer() {
  cmake -S "$root/test/package/consumer" -B "$1" -DWAY="$1" "${@:2}"
  cmake --build "$1" --parallel 2
  for program in "$1"/use_{c,cxx}_sampleprof{,_static}; do
    expect_consumer_works "$program"
  done
}
