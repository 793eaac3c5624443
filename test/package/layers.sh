#!/usr/bin/env bash
# Each layer includes only those below it, and the library neither prints nor exits.
# shellcheck source=test/cli/lib.bash
source "$(dirname "$0")/../cli/lib.bash"

# The layers whose private headers each folder may include. Public headers are open to all.
declare -A allowed=(
  [lib/base]='base' [lib/canon]='base canon' [lib/model]='base canon model'
  [lib/reader]='base canon model reader' [lib/writer]='base canon model writer'
  [lib/ops]='base canon model ops' [lib/collect]='base canon model collect'
)
layers='base|canon|model|reader|writer|ops|collect'

# violations TREE
violations() {
  local file layer
  (cd "$1" && grep -rE "^ *# *include *[\"<](\.\./|lib/)*($layers)/" include lib tools examples) |
    sed -E "s,^([^:]*):[^\"<]*[\"<](\.\./|lib/)*([a-z]*)/.*,\1 \3," |
    while read -r file layer; do
      [[ " ${allowed[$(cut -d/ -f1,2 <<<"$file")]-} " == *" $layer "* ]] || echo "$file: $layer"
    done
}

mkdir -p bad/{include,lib/reader,tools,examples}
printf '#include "model/profile.h"\n#include "../writer/writer.h"\n' >bad/lib/reader/a.c
echo '#include <base/error.h>' >bad/tools/b.c
expect_equal "$(violations bad | xargs)" "lib/reader/a.c: writer tools/b.c: base"
expect_equal "$(violations "$root")" ''

library=$build/lib/libsampleprof.so
readelf --dynamic "$library" >dynamic
expect_contains dynamic "soname: [libsampleprof.so.0]"
expect_lacks dynamic LLVM
expect_lacks <(readelf --dynamic "$build/bin/sprof") LLVM

nm --dynamic --undefined-only --just-symbols "$library" | cut -d@ -f1 >imports
expect_contains imports malloc
expect_equal "$(grep -xE 'std(out|err)|printf|puts|perror|_?exit|abort' imports || true)" ''

# The exports are exactly the functions that the headers declare, each under the version.
nm --dynamic --defined-only --just-symbols "$library" | grep -vx SAMPLEPROF_0 | sort >exports
echo '#include <sampleprof/sampleprof.h>' | cc -E -P -I "$root/include" - | tr '\n' ' ' |
  grep -oP 'visibility\("default"\)[^(]*\b\Ksprof_\w+(?=\()' | sed 's/$/@@SAMPLEPROF_0/' |
  sort -u >declared
expect_same declared exports

# Each public header stands alone, in C and in C++.
for header in "$root"/include/sampleprof/*.h; do
  [[ $header == */llvm.h ]] && continue
  cc -std=c99 -Wall -Wextra -Wpedantic -Werror -fsyntax-only -x c "$header"
  c++ -std=c++11 -Wall -Wextra -Wpedantic -Werror -fsyntax-only -x c++ "$header"
done
