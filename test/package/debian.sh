#!/usr/bin/env bash
# cpack makes a Debian package whose tools run and whose dependencies are named.
# shellcheck source=test/cli/lib.bash
source "$(dirname "$0")/../cli/lib.bash"
require dpkg-deb dpkg-shlibdeps file python3

cpack -G DEB --config "$build/CPackConfig.cmake" -B "$PWD"
expect_contains <(dpkg-deb --field sampleprof_*.deb Depends) libdeflate0
dpkg-deb --extract sampleprof_*.deb unpacked
expect_contains <(unpacked/usr/bin/sprof show "$root/examples/shop.prof") cart_total
ls unpacked/usr/{include/sampleprof/sampleprof.h,share/man/man1/sprof.1}
PYTHONPATH=unpacked/usr/lib/python3/dist-packages python3 -B "$root/examples/hottest.py" \
  "$root/examples/shop.prof" >hottest
expect_contains hottest cart_total

# It installs beside glibc's sprof, upgrades, and leaves that as it was. The system is a folder here.
mkdir -p glibc/{DEBIAN,usr/bin,usr/share/man/man1} system/var/lib/dpkg
printf '%s\n' 'Package: libc-devtools' 'Version: 1' 'Architecture: all' 'Maintainer: none' \
  'Description: a stand-in' >glibc/DEBIAN/control
echo glibc | tee glibc/usr/bin/sprof >glibc/usr/share/man/man1/sprof.1.gz
dpkg-deb --build glibc glibc.deb
in_system() {
  PATH=$PATH:/usr/sbin:/sbin expect_status 0 dpkg --root="$PWD/system" --log=log \
    --force-not-root --force-script-chrootless --force-depends "$@"
}
in_system --install glibc.deb
for package in sampleprof_*.deb sampleprof_*.deb glibc.deb; do
  in_system --install "$package"
  cmp system/usr/bin/sprof unpacked/usr/bin/sprof
  expect_same system/usr/bin/sprof.glibc glibc/usr/bin/sprof
  [[ ! -e system/usr/share/man/man1/sprof.1.gz ]] || fail "glibc's page hides ours"
done
in_system --purge sampleprof
expect_same <(cd system && find usr -type f | sort) <(cd glibc && find usr -type f | sort)
expect_same system/usr/bin/sprof glibc/usr/bin/sprof
