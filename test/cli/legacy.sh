#!/usr/bin/env bash
# Files that only older versions of LLVM write.
# shellcheck source=test/cli/lib.bash
source "$(dirname "$0")/lib.bash"

for file in "$inputs"/legacy/*.1[36].*; do
  name=${file##*/}
  source=$inputs/legacy/${name%%.*}.prof
  sprof convert "$file" --names-from="$source" --text --strict | expect_same - "$source"
  sprof convert --strict "$file" -o converted
  sprof convert converted --names-from="$source" --text | expect_same - "$source"
  # Hashes stay hashes.
  if [[ $name == *.compact || $name == *.md5 ]]; then
    sprof convert --use-md5 "$source" | sprof convert - | cmp - converted
  fi
done
