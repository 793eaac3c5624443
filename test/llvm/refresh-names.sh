#!/usr/bin/env bash
# sprof refresh follows functions to their new names, and diff and overlap can do the same.
# shellcheck source=test/llvm/lib.bash
source "$(dirname "$0")/lib.bash"
use_llvm 22
require jq libsampleprof-debuginfo.so

profile_of() { printf 'main:130:1\n 1: 10 %s:10\n 2: %s:120\n  1: 120\n%s:50:5\n 1: 50\n' "$1" "$1" "$1"; }
# expect_renamed OLD NEW [FLAG...]: as a function, an inlinee and a target.
expect_renamed() {
  sprof refresh <(profile_of "$1") --program=<(printf '%s\n' main "$2") -o new.prof "${@:3}" >report
  expect_same new.prof <(profile_of "$2")
}
outcomes() { sprof refresh --json -o new.prof "$@" | jq -r '.functions[] | "\(.name) \(.outcome)"'; }

expect_renamed _Z4worki _Z4workl --demangle
expect_contains report 'work(int) -> work(long): a new signature'
expect_renamed _ZN2ns4Shop5priceEv _ZNK2ns4Shop5priceB5cxx11Ei
expect_renamed _ZL4scani.__uniq.11 _ZL4scani.__uniq.22
expect_renamed _ZL4scani.__uniq.11 scan
expect_renamed scan.llvm.1234 scan
expect_renamed _ZN4core3fmt5write17h0123456789abcdefE _ZN4core3fmt5write17hfedcba9876543210E
expect_renamed _RNvNtCs1234abcd_9keystore25utils5check _RNvNtCsZyx98_9keystore25utils5check
expect_renamed _ZNSt3__14swapB8ne180100IiEEvRT_S2_ _ZNSt3__14swapB8ne190107IiEEvRT_S2_

# It never guesses: between two new names, between two old ones, or for a name that is still there.
profile_of _Z4worki >old.prof
printf '%s\n' main _Z4workl _Z4workd >two
expect_equal "$(outcomes old.prof --program=two)" '_Z4worki ambiguous'
expect_same old.prof new.prof
printf '%s\n' main _Z4workl >one
expect_equal "$(outcomes <(cat old.prof - <<<$'_Z4workd:1:1\n 1: 1') --program=one | xargs)" \
  '_Z4worki ambiguous _Z4workd ambiguous'
echo _Z4worki >same
expect_equal "$(outcomes old.prof --program one same)" ''
expect_equal "$(outcomes old.prof --program=<(echo main))" '_Z4worki not in the program'
expect_same old.prof new.prof

# Remapping files.
printf '\xef\xbb\xbf# moved\r\nname 3old 5fresh\r\ntype\ti l' >moves
expect_renamed _ZN3old4workEi _ZN5fresh4workEl --symbol-remapping=moves
printf '# moved\nname 3old\n' >moves
expect_error 'moves:2: ' sprof refresh old.prof --program=one --symbol-remapping=moves -o out
expect_error 'missing: cannot open' sprof refresh old.prof --program=one --symbol-remapping=missing -o out

# A remapping applied offline gives the code that the compiler's own does.
front_end() { "$clang" -O2 -g1 -c -emit-llvm -Xclang -disable-llvm-passes "$@"; }
cat >shop.cpp <<'END'
void sink(int);
namespace SPACE {
[[gnu::noinline]] int price(NUMBER n) {
  for (int i = 0; i < n; i++)
    sink(i);
  return n / 3;
}
}
END
make_profile shop.prof '-DSPACE=old -DNUMBER=int' shop.cpp --fillers=0
echo 'name 3old 5fresh' >moves
new=(shop.cpp -DSPACE=fresh -DNUMBER=int)
front_end "${new[@]}"
sprof refresh shop.prof --program=shop.bc --symbol-remapping=moves -o new.prof >report
compile stock.o -fprofile-sample-use=shop.prof -fprofile-remapping-file=moves "${new[@]}"
compile offline.o -fprofile-sample-use=new.prof "${new[@]}"
expect_same stock.o offline.o
expect_unlike_stock shop.prof "${new[@]}"

# MD5 names need the binary that spells them, and stay hashed.
"$clang" -O2 -g -shared shop.cpp -DSPACE=old -DNUMBER=int -o old.so
front_end shop.cpp -DSPACE=old -DNUMBER=long
sprof convert shop.prof --use-md5 -o md5.afdo
sprof refresh md5.afdo --program=shop.bc -o new.afdo >report
expect_status 1 sprof match new.afdo shop.bc --min-match=1
sprof refresh md5.afdo --binary=old.so --program=shop.bc -o new.afdo >report
sprof match new.afdo shop.bc --min-match=100 >report
expect_lacks new.afdo price

# A diff shows a rename, even among overloads.
mkdir v1 v2
cat >v1/a.cpp <<'END'
void sink(long);
void put(int n) {
  sink(n + 1);
}
void put(short n) {
  sink(n * n);
}
END
sed 's/put(int/\/\/\nvoid emit(long/; s/put(short/put(char/' v1/a.cpp | sed 's/^void \/\//\/\//' >v2/a.cpp
for version in v1 v2; do (cd $version && "$clang" -O2 -g -shared a.cpp -o app); done
diff -u v1/a.cpp v2/a.cpp >changes || true
printf '_Z3puti:9:1\n 1: 9\n_Z3puts:5:1\n 1: 5\n' >put.prof
sprof refresh put.prof --binary=v1/app --diff=changes --program=v2/app -o new.prof >report
expect_same new.prof <(sed 's/3puti/4emitl/; s/3puts/3putc/' put.prof)

# So do the calls, for lines, probes and contexts. A new checksum is reported and kept.
probes=-fpseudo-probe-for-profiling
for flags in '' $probes; do
  make_profile old.prof "$flags" lexer.c --fillers=0 ${flags:+--contexts}
  front_end lexer.c ${flags:+"$flags"} -Dscan_number=read_number -o renamed.bc
  expect_equal "$(outcomes old.prof --program=renamed.bc)" 'scan_number renamed'
  sprof match new.prof renamed.bc --min-match=100 >report
done
sed -i 's/^  int value = 0;/&\n  if (at < 0)\n    return 0;/' lexer.c
front_end lexer.c $probes -o edited.bc
expect_equal "$(outcomes old.prof --program=edited.bc)" 'scan_digits new checksum'
expect_same new.prof <(sprof convert old.prof --text -o -)

# diff and overlap pair functions in the same way.
profile_of _Z4worki >old.prof
profile_of _Z4workl >new.prof
expect_status 1 sprof diff old.prof new.prof
expect_status 0 sprof diff old.prof new.prof --follow-renames
expect_contains stderr 'names followed: 1; left as ambiguous: 0'
expect_status 1 sprof overlap old.prof new.prof --min-similarity=99
expect_status 0 sprof overlap old.prof new.prof --min-similarity=100 --follow-renames --ignore-inlining
printf '_Z4work%s:1:1\n 1: 1\n' i >old.prof
printf '_Z4work%s:1:1\n 1: 1\n' l d >new.prof
expect_status 1 sprof diff old.prof new.prof --follow-renames
expect_contains stdout vanished
expect_contains stderr 'names followed: 0; left as ambiguous: 1'
