#!/usr/bin/env bash
# Random insertions into a random program, and then a refresh, leave its annotated IR as it was.
# PROPERTY_SEEDS=N tries more.
# shellcheck source=test/llvm/lib.bash
source "$(dirname "$0")/lib.bash"
use_llvm 22
require git libsampleprof-debuginfo.so

flags=(-O2 -g1 -fdebug-info-for-profiling -w)
# annotate FOLDER PROFILE: prints the optimized IR with its weights, and without its lines.
annotate() {
  (cd "$1" && "$clang" "${flags[@]}" -fprofile-sample-use="../$2" -c -emit-llvm "$source" -o -) |
    "$opt" -strip-debug -S | sed -E 's/, !llvm.loop ![0-9]+//'
}

mkdir v1 v2
# Without context, a diff may pair a function's end with a new twin's and show the text of neither.
forms=('diff -ru' 'diff -rU2' 'git diff --no-index' 'git diff --no-index --patience -U1')
harmed=0
for ((seed = 1; seed <= ${PROPERTY_SEEDS:-4}; seed++)); do
  language=c source=whole.c
  ((seed % 3)) || language=c++ source=whole.cc
  rm -f v1/* v2/*
  python3 "$root/test/llvm/random_program.py" "$seed" "$language"
  cp "$source" v1
  python3 "$root/test/llvm/refresh_insertions.py" "$seed" <"$source" >"v2/$source"
  make_profile old.prof '' "$source" --fillers=0 --seed="$seed"
  (cd v1 && "$clang" "${flags[@]}" -fPIC -fno-semantic-interposition -shared "$source" -o ../app)
  annotate v1 old.prof >before.ll
  expect_contains before.ll branch_weights
  ${forms[seed % 4]} v1 v2 >changes || true
  sprof refresh --strict old.prof --binary=app --diff=changes -o new.prof >report
  annotate v2 new.prof | cmp -s before.ll - || fail "seed $seed: the IR differs; $(cat report)"
  ((harmed)) || annotate v2 old.prof | cmp -s before.ll - || harmed=1
done
((harmed)) || fail "no insertion harmed a profile that was not refreshed"
