#!/usr/bin/env bash
# cpack makes a Debian package whose tools run and whose dependencies are named.
# shellcheck source=test/cli/lib.bash
source "$(dirname "$0")/../cli/lib.bash"
require dpkg-deb dpkg-shlibdeps file

cpack -G DEB --config "$build/CPackConfig.cmake" -B "$PWD"
expect_contains <(dpkg-deb --field sampleprof_*.deb Depends) libdeflate0
dpkg-deb --extract sampleprof_*.deb unpacked
expect_contains <(unpacked/usr/bin/sprof show "$root/examples/shop.prof") cart_total
ls unpacked/usr/{include/sampleprof/sampleprof.h,share/man/man1/sprof.1}
