#!/usr/bin/env bash
# Runs the `sh` and `c` blocks of the README and of the pages that teach by example, in order, and
# follows the links of every page. CI itself runs the lines that start with "scripts/".
# shellcheck source=test/cli/lib.bash
source "$(dirname "$0")/../cli/lib.bash"

ln -s "$build" build
ln -s "$root"/{examples,include,Inputs} .

run_block() {
  echo "== $1"
  if [[ $1 == *.c ]]; then
    cc -std=c11 -Wall -Wextra -Werror -I include "$1" -L build/lib -lsampleprof -pthread -o program
    LD_LIBRARY_PATH=build/lib ./program
  else
    while read -r script; do
      [[ -x $root/$script ]] || fail "$script is not a program"
    done < <(awk '/^scripts\// { print $1 }' "$1")
    bash -euo pipefail <(sed '/^scripts\//d' "$1")
  fi
}

for page in README.md docs/commands.md docs/api.md docs/{diff,bisect,report}.md; do
  name=${page##*/}
  awk -v name="$name" '/^```(sh|c)$/ { file = sprintf("%s.%04d.%s", name, NR, substr($0, 4)); next }
    /^```/ { file = "" }
    file { print >file }' "$root/$page"
  for block in "$name".*; do run_block "$block"; done
done

for page in "$root"/README.md "$root"/docs/*.md; do
  while read -r link; do
    [[ -e ${page%/*}/$link ]] || fail "$page links to $link, which is not there"
  done < <(grep -oP '\]\(\K[\w./-]+(?=[)#])' "$page" || (($? == 1)))
done
