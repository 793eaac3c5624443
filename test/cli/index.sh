#!/usr/bin/env bash
# Indexed and .zst files from the command line, and what stock LLVM makes of them.
# shellcheck source=test/cli/lib.bash
source "$(dirname "$0")/lib.bash"

# Files of index version 1, as a release wrote them, still open whole and by module.
for old in "$inputs"/index-v1/*.afdo*; do
  name=$(basename "$old")
  source_text=$inputs/index-v1/${name%%.*}.prof
  sprof check "$old" >/dev/null 2>&1
  sprof merge --text "$old" 2>/dev/null | expect_same - "$source_text"
  sprof slice "$old" --symbols="$inputs/index-v1/module.txt" -o indexed
  sprof slice "$source_text" --symbols="$inputs/index-v1/module.txt" -o scanned
  expect_equal "$(sprof merge --text indexed 2>/dev/null)" "$(sprof merge --text scanned)"
  [[ $(sprof show indexed) ]] || fail "the slice of $name is empty"
done

base=$inputs/cases/base.prof
sprof merge --index "$base" -o indexed.afdo
sprof merge --index "$base" -o indexed.afdo.zst
sprof merge "$base" -o plain.afdo
sprof merge indexed.afdo -o - | cmp - plain.afdo
expect_equal "$(sprof show --function=serve indexed.afdo.zst)" "$(sprof show --function=serve plain.afdo)"

cp indexed.afdo damaged.afdo
printf X | dd of=damaged.afdo bs=1 seek="$(grep -abo serve damaged.afdo | cut -d: -f1)" \
  conv=notrunc status=none
expect_error 'checksum mismatch' sprof merge damaged.afdo -o out
expect_status 1 sprof check damaged.afdo

require zstd
zstd -dc indexed.afdo.zst | cmp - indexed.afdo

for version in 14 16 19 22; do
  have "llvm-profdata-$version" || continue
  for text in "$base" "$inputs"/index-v1/*.prof; do
    for flags in --extbinary --use-md5 --compress-all-sections; do
      sprof merge "$flags" "$text" -o plain
      sprof merge "$flags" --index "$text" -o indexed
      for file in plain indexed; do
        "llvm-profdata-$version" merge --sample --text "$file" -o "$file.txt"
      done
      expect_same indexed.txt plain.txt
    done
  done
done
for version in 14 19 22; do
  have "clang-$version" || continue
  for file in plain indexed; do
    "clang-$version" -O2 -g -fprofile-sample-use="$file.afdo" -S -emit-llvm \
      "$inputs/cases/apply.cc" -o "$file.ll"
  done
  expect_contains indexed.ll ProfileSummary
  expect_same indexed.ll plain.ll
done
