#!/usr/bin/env bash
# Each library exports what its headers declare, under version nodes that never change once
# released. The core needs nothing that an add-on does, and neither prints nor exits.
# shellcheck source=test/cli/lib.bash
source "$(dirname "$0")/../cli/lib.bash"
require c++

core=$build/lib/libsampleprof.so
expect_contains <(readelf --dynamic "$core") "soname: [libsampleprof.so.0]"
for library in LLVM libdw capstone libsampleprof-; do
  expect_lacks <(readelf --dynamic "$core" "$build/bin/sprof") "$library"
done

nm --dynamic --undefined-only --just-symbols "$core" | cut -d@ -f1 >imports
expect_contains imports malloc
expect_equal "$(grep -xE 'std(out|err)|printf|puts|perror|_?exit|abort' imports || true)" ''

# check_exports LIBRARY MAP HEADER...
check_exports() {
  nm --dynamic --defined-only --just-symbols "$1" | grep -v '^SAMPLEPROF_' | sort >exported
  awk '/\{$/ { node = $1 } /^ +sprof_/ { sub(";", ""); print $1 "@@" node }' "$2" | sort >listed
  expect_same listed exported
  expect_same <(grep -Pzoh '\nSPROF_API\s[^;(]*\b\Ksprof_\w+(?=\()' "${@:3}" | tr '\0' '\n' | sort) \
    <(cut -d@ -f1 exported | sort)
}

cd "$root/include/sampleprof"
mapfile -t headers < <(sed -n "s,^#include \"\(.*\)\"$,$PWD/\1,p" sampleprof.h)
cd "$scratch"
check_exports "$core" "$root/lib/exports.map" "${headers[@]}"
for map in "$root"/lib/*/exports.map; do
  name=$(basename "${map%/*}")
  mapfile -t own < <(find "$root/include/sampleprof" -name "$name.h" -o -name "${name}_*.h")
  headers+=("${own[@]}")
  if have "libsampleprof-$name.so"; then
    check_exports "$build/lib/libsampleprof-$name.so" "$map" "${own[@]}"
  fi
done
expect_same <(printf '%s\n' "${headers[@]}" "$root/include/sampleprof/sampleprof.h" | sort) \
  <(printf '%s\n' "$root"/include/sampleprof/*.h | sort)

# The checksum of the names in each released node. A new function goes in a new node.
released() { sed -sn "/^$1 {/,/^}/p" "$root"/lib/{,*/}exports.map | grep -o 'sprof_\w*' | sort | cksum; }
expect_equal "$(released SAMPLEPROF_0)" '1503581012 4243'

# Each public header stands alone, in C and in C++.
for header in "$root"/include/sampleprof/*.h; do
  [[ $header == */llvm.h ]] && continue
  cc -std=c99 -Wall -Wextra -Wpedantic -Werror -fsyntax-only -x c "$header"
  c++ -std=c++11 -Wall -Wextra -Wpedantic -Werror -fsyntax-only -x c++ "$header"
done
