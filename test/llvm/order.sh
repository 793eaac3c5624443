#!/usr/bin/env bash
# LLVM loads all of a text profile, so other modules' calls can change the order in which it inlines
# into this one's functions. A slice is made just when they do not. SEEDS=200 tries more graphs.
# shellcheck source=test/llvm/lib.bash
source "$(dirname "$0")/lib.bash"
use_llvm "${MAJOR:-22}"

echo 'int leaf(int x) { return x + 1; }' >part.c
echo 'int a(void), c(void), e(void); int (*others[])(void) = {a, c, e};' >declared.c
for name in b d dd; do
  echo "int $name(int x) { return leaf(x); }" >>part.c
  printf '%s:1000:1\n 0: leaf:1000\n  0: 1000\n' $name >>own.prof
done
cat part.c >>declared.c
"$clang" -O2 -g1 -fprofile-sample-use=own.prof -c -emit-llvm -Xclang -disable-llvm-passes \
  part.c declared.c

# inlinings PROFILE [FLAG...]: the remarks, in the loader's order.
inlinings() {
  "$opt" "${module:-part.bc}" -passes=sample-profile -sample-profile-file="$1" \
    -pass-remarks=sample-profile-inline -disable-output "${@:2}" 2>&1
}
inlinings own.prof >alone.txt
expect_equal "$(grep -c "'leaf' inlined into" alone.txt)" 3

names=(a c e b d dd) sliced=0 handed_over=0
for ((seed = 1; seed <= ${SEEDS:-10}; seed++)); do
  RANDOM=$seed
  cp own.prof app.prof
  for name in a c e; do
    printf '%s:2:1\n 1: 1 %s:1\n 2: 1 %s:1\n' $name "${names[RANDOM % 6]}" "${names[RANDOM % 6]}"
  done >>app.prof
  inlinings app.prof >stock.txt
  SAMPLEPROF_LOG=1 inlinings app.prof -load-pass-plugin="$plugin" >plugin.txt
  expect_same stock.txt <(grep -v ^sampleprof: plugin.txt)
  expect_status 0 sprof slice app.prof --module=part.bc -o slice.afdo
  if cmp -s stock.txt alone.txt; then
    expect_contains plugin.txt 'loaded 3 of 6 functions'
    expect_same stock.txt <(inlinings slice.afdo)
    expect_same stderr /dev/null
    ((++sliced))
  else
    expect_contains plugin.txt 'loaded 6 of 6 functions'
    expect_same slice.afdo app.prof
    ((++handed_over))
  fi

  # The calls of declared functions count in extbinary too, so the plugin may not trim those away.
  profdata app.prof -o app.afdo
  expect_same <(module=declared.bc inlinings app.afdo) \
    <(module=declared.bc inlinings app.afdo -load-pass-plugin="$plugin")
done
((sliced && handed_over)) || fail "$sliced graphs were sliced and $handed_over were not"
