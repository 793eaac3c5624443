#!/usr/bin/env bash
# Whatever bytes a name holds, no control byte reaches a terminal and JSON stays valid.
# shellcheck source=test/cli/lib.bash
source "$(dirname "$0")/lib.bash"
require python3

name=$'a\e]0;x\a\e[2J\b\x7f\xc2\x9b\x9b"\\<b>\xff\xed\xa0\x80z'
printf '%s.llvm.1:90:1\n 1: 50 %s:50\n 2: %s:40\n  1: 40\n' "$name" "$name" "$name" >old.prof
printf '%s:9:1\n 1: 9 %s:5\nmain:1:1\n 1: 1\n' "$name" "$name" >new.prof
printf '%s\n' "$name" >symbols
printf 'f:1:1\n %s\n' "$name" >"$name.prof"
sprof convert old.prof --prof-sym-list=symbols -o old.afdo

# The command must have shown the name in some form.
on_terminal() {
  NO_COLOR=1 python3 -c 'import pty, sys; pty.spawn(sys.argv[1:])' "$@" >screen </dev/null
  expect_contains screen '[2J'
  python3 - <<'END' || fail "'$*' sent control bytes to the terminal"
import re, sys
text = open("screen", "rb").read().decode().replace("\r\n", "\n")
sys.exit(bool(re.search("[\0-\x08\x0b-\x1f\x7f-\x9f]", text)))
END
}

on_terminal sprof show --show-prof-sym-list --hot-func-list old.afdo
on_terminal sprof show --json old.afdo
on_terminal sprof show --show-format=folded old.afdo
on_terminal sprof show --function="no$name" old.afdo
on_terminal sprof merge --text old.afdo new.prof
on_terminal sprof merge --text "$name.prof"
on_terminal sprof merge "--$name"
on_terminal sprof overlap --value-cutoff=1 old.afdo new.prof
on_terminal sprof diff old.afdo new.prof
on_terminal sprof diff --function="$name" old.afdo new.prof
on_terminal sprof diff --json old.afdo new.prof
on_terminal sprof bisect --text old.afdo new.prof -- grep -qa llvm.1 '{}'
on_terminal sprof check old.afdo "$name.prof"
on_terminal sprof-dump --section=all old.afdo
on_terminal sprof-dump --hex old.afdo
on_terminal sprof-dump --json --section=all old.afdo
on_terminal sprof-dump "$name.prof"

valid_json() {
  "$@" >out.json 2>/dev/null || (($? == 1))
  python3 -c 'import json; assert "[2J" in repr(json.loads(open("out.json", "rb").read().decode()))'
}

valid_json sprof show --json old.afdo
valid_json sprof diff --json old.afdo new.prof
valid_json sprof diff --json --function="$name" old.afdo new.prof
valid_json sprof-dump --json --section=all old.afdo
valid_json sprof-dump --json "$name.prof"

require clang-22 libsampleprof-llvm.so
echo 'int main(void) { return 0; }' | clang-22 -g -O2 -x c -c -emit-llvm - -o module.bc
on_terminal sprof match old.afdo module.bc
valid_json sprof match --json old.afdo module.bc
