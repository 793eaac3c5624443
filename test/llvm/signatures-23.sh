#!/usr/bin/env bash
# LLVM 23 gives a function without samples those of the one function with its demangled base name.
# SEEDS='1 200' tries more random programs.
# shellcheck source=test/llvm/lib.bash
source "$(dirname "$0")/lib.bash"
use_clang 23
stale=(-mllvm -salvage-stale-profile -mllvm -salvage-unused-profile)
slice_flag=--salvage-stale-profile

cat >work.cc <<'END'
void hot(); void cold();
int work(int a, long added) {
  if (a > added)
    hot();
  else
    cold();
  return a;
}
int top(int a) { return a + 1; }
END
printf '%s\n' _Z4worki:200000:50000 ' 1: 50000' ' 2: 10 _Z3hotv:10' ' 4: 49990 _Z4coldv:49990' \
  other:1000:10 ' 1: 1000' >one.prof
printf '%s\n' _Z3topi:300:100 ' 0: 100' ' 7: 100 _Z4worki:100' | cat one.prof - >called.prof
printf '%s\n' _ZN1x4workEv:1000:10 ' 1: 1000' | cat called.prof - >two.prof
printf '%s\n' caller:9:1 ' 1: 9 _ZN1x4workEv:9' | cat called.prof - >target.prof

# The second "work" prevents the match, even as a call target of another module.
for case in one:1 called:1 two:0 target:0; do
  profdata "${case%:*}.prof" -o app.afdo
  expect_exact app.afdo work.cc "${stale[@]}"
  "$clang" -O2 -g1 -S -emit-llvm -fprofile-sample-use=slice.afdo "${stale[@]}" work.cc
  expect_equal "$(grep -cE 'function_entry_count", i64 [0-9]{5}' work.ll || true)" "${case#*:}"
done

# expect_exact_or_whole PROFILE CLANG_ARGUMENT...: for text, of which LLVM loads everything.
expect_exact_or_whole() {
  expect_status 0 sprof slice "$1" --module=module.bc -o slice.afdo "$slice_flag"
  compile stock.o -fprofile-sample-use="$1" "${@:2}"
  compile offline.o -fprofile-sample-use=slice.afdo "${@:2}"
  expect_same stock.o offline.o
}
for profile in {one,called,two,target}.prof; do
  expect_exact_or_whole "$profile" work.cc "${stale[@]}"
done

# Clang's own IR shows more of what the loader did than an object does.
stale+=(-w -S -emit-llvm -flto=thin -mllvm -persist-profile-staleness)
stale+=(-mllvm -min-func-count-for-cg-matching=0 -mllvm -min-call-count-for-cg-matching=0)
probes=-fpseudo-probe-for-profiling matched=0
read -r first last <<<"${SEEDS:-1 5}"
for ((seed = first; seed <= last; seed++)); do
  echo "seed $seed"
  python3 "$root/test/llvm/random_program.py" $seed c++
  "$clang" -O2 -c -emit-llvm -Xclang -disable-llvm-passes part.cc -o module.bc
  for kind in '' $probes "$probes --contexts"; do
    read -r flag layout <<<"$kind"
    make_profile app.prof "$flag" whole.cc --seed=$seed --fillers=2 ${layout:+"$layout"}
    profdata app.prof -o app.afdo
    [[ $layout ]] || expect_exact_or_whole app.prof part.cc "${stale[@]}" ${flag:+"$flag"}
    expect_exact_or_whole app.afdo part.cc "${stale[@]}" ${flag:+"$flag"}
    expect_same stderr /dev/null
  done
  # Without the former signatures, the code is another.
  sprof slice app.afdo --symbols=<(sed -n 's/^de[a-z]* [^@]*@\([^(]*\).*/\1/p' stock.o) -o named.afdo
  compile named.o -fprofile-sample-use=named.afdo part.cc "${stale[@]}" $probes
  cmp -s stock.o named.o || ((++matched))
done
((matched)) || fail 'no program needed more than its own names'
