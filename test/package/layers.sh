#!/usr/bin/env bash
# Each folder uses only the floors below it, and no folders use each other in a circle.
# shellcheck source=test/cli/lib.bash
source "$(dirname "$0")/../cli/lib.bash"
require python3 jq

faults() { python3 "$root/test/package/layers.py" "$@"; }

# First a tree with one fault of each kind. A line is a file, the function that it defines and those
# that it calls. Capitals are public.
while read -r file defined called; do
  mkdir -p "bad/${file%/*}"
  {
    for name in $called; do echo "void $name(void);"; done
    [[ $defined != [A-Z]* ]] || echo '__attribute__((visibility("default")))'
    echo "void $defined(void) { ${called:+${called// /(); }();} }"
  } >"bad/$file"
  command=(cc -fvisibility=hidden -c "bad/$file" -o "$defined.o")
  "${command[@]}"
  jq -n --arg directory "$PWD" --arg file "$PWD/bad/$file" --arg command "${command[*]}" '$ARGS.named'
done <<'END' | jq -s . >commands.json
lib/base/a.c base
lib/canon/a.c canon base Model
lib/model/a.c Model part
lib/model/part/a.c part Model
lib/reader/a.c reader Writer
lib/writer/a.c Writer base
lib/edit/a.c edit show
lib/show/a.c show reader
lib/show/json/a.c json edit
lib/debuginfo/a.c Debuginfo base Writer reader
lib/generate/a.c Generate Debuginfo
lib/record/a.c record Generate
lib/misc/a.c misc
tools/sprof/a.c tool Writer base
END
touch bad/lib/show/a.h
echo '#include "show/a.h"' >bad/lib/base/a.h
expect_same <(faults bad commands.json) - <<'END'
cycle: lib/edit -> lib/show by a.c:show
cycle: lib/model -> lib/model/part by a.c:part
cycle: lib/model/part -> lib/model by a.c:Model
cycle: lib/show -> lib/edit by a.c:edit
lib/base/a.h: show/a.h of lib/show is on a higher floor
lib/canon/a.c: Model of lib/model is on a higher floor
lib/debuginfo/a.c: reader of lib/reader is private
lib/misc has no floor
lib/reader/a.c: Writer of lib/writer is its peer
lib/record/a.c: Generate of lib/generate is not below it
tools/sprof/a.c: base of lib/base is private
END

expect_same /dev/null <(faults "$root" "$build/compile_commands.json")
