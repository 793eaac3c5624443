#!/usr/bin/env bash
# sprof match and sprof slice on IR, and the plugin's findings.
# shellcheck source=test/llvm/lib.bash
source "$(dirname "$0")/lib.bash"
use_llvm 22
require jq g++

front_end() { "$clang" -O2 -g1 -c -emit-llvm -Xclang -disable-llvm-passes "$@"; }
misses() { sprof match --json "$@" | jq -r '.misses[] | "\(.name): \(.cause): \(.detail)"'; }
# expect_findings PROFILE CLANG_ARGUMENT...: the plugin warns of what the file "expected" lists.
expect_findings() {
  SAMPLEPROF_LOG=2 expect_status 0 compile out.o -fprofile-sample-use="$1" "${@:2}" \
    -fpass-plugin="$plugin"
  sed -nE 's/^warning: sampleprof: (.*) loses [0-9]+ samples(.*) \[-W.*/\1\2/p' stderr >found
  expect_same found expected
}

# A fresh profile matches in full, whatever the form of the IR.
probes=-fpseudo-probe-for-profiling
make_profile lines.prof '' shapes.cpp driver.cpp lexer.c --fillers=0
front_end shapes.cpp driver.cpp lexer.c
sprof match lines.prof shapes.bc driver.bc lexer.bc --min-match=100
sprof match lines.prof ./*.optimized.ll --min-match=100
make_profile probes.prof $probes lexer.c --fillers=0
sprof match probes.prof lexer.c.optimized.ll --min-match=100
front_end lexer.c $probes -o probed.bc
sprof match probes.prof probed.bc --min-match=100
make_profile contexts.prof $probes lexer.c --fillers=0 --contexts
sprof match contexts.prof probed.bc --min-match=100
make_profile lines.prof '' lexer.c --fillers=0
misses probes.prof lexer.c.optimized.ll >report
expect_contains report 'scan: checksum mismatch: the module has no probes'

# One more branch changes a checksum and moves the calls below it.
sed -i 's/^  int value = 0;/&\n  if (at < 0)\n    return 0;/' lexer.c
front_end lexer.c $probes -o edited.bc
misses probes.prof edited.bc >expected
expect_equal "$(cut -d: -f1,2 expected)" 'scan_digits: checksum mismatch'
expect_findings probes.prof lexer.c $probes
front_end lexer.c -o edited.bc
misses lines.prof edited.bc >expected
expect_equal "$(cut -d: -f1,2 expected)" 'scan_digits: lines moved'
expect_contains expected 'is 2 lines lower now'
expect_findings lines.prof lexer.c
sprof convert lines.prof --use-md5 -o md5.afdo
expect_same <(sprof match md5.afdo edited.bc | head -2) <(sprof match lines.prof edited.bc | head -2)
cp "$inputs/llvm/lexer.c" .

# A module is only part of a program: the others' functions are no finding.
make_profile whole.prof '' lexer.c shapes.cpp
SAMPLEPROF_LOG=2 expect_status 0 compile out.o -Werror -fprofile-sample-use=whole.prof lexer.c \
  -fpass-plugin="$plugin"
expect_lacks stderr warning

# Comment lines move the code below them, and without lines nothing applies.
cat >weigh.c <<'END'
int weigh(const int *v, int n) {
  //
  //
  //
  //
  //
  //
  int sum = 0;
  for (int i = 0; i < n; i++)
    if (v[i] > 0)
      sum += v[i];
  return sum;
}
END
printf 'weigh:29020:10\n 1: 10\n 2: 10000\n 3: 10000\n 4: 9000\n 5: 10\n' >weigh.prof
front_end weigh.c
expect_equal "$(sprof match --json weigh.prof weigh.bc | jq -c '[.samples.matched, .misses[].shift]')" '[0,6]'
misses weigh.prof weigh.bc >expected
expect_findings weigh.prof weigh.c
front_end weigh.c -g0
expect_equal "$(misses weigh.prof weigh.bc | cut -d: -f2)" ' no debug information'
if have libsampleprof-debuginfo.so; then
  "$clang" -g -shared weigh.c -o lower.so
  expect_equal "$(misses weigh.prof lower.so | cut -d: -f2)" ' lines moved'
  grep -v // weigh.c | "$clang" -g -shared -xc - -o same.so
  sprof match weigh.prof same.so --min-match=100
  "$clang" -shared weigh.c -o bare.so
  expect_status 0 sprof match weigh.prof bare.so
  expect_contains stderr '100.00% of the samples were checked by name alone'

  # GCC gives a lambda no first line, so its offsets are line numbers.
  printf '\n\n\nint apply(int n) {\n  auto twice = [](int x) {\n    return 2 * x;\n  };\n  return twice(n);\n}\n' >lambda.cpp
  g++ -g -shared lambda.cpp -o lambda.so
  printf 'operator():30:10\n 5: 10\n 6: 20\n' >lambda.prof
  expect_equal "$(sprof match --json lambda.prof lambda.so | jq -c '[.samples.matched, .unchecked_samples]')" '[30,0]'
fi

# A binary's probes name the functions that are only inlined, whatever its DWARF has.
printf 'static int twice(int x) {\n  return 2 * x;\n}\nint apply(int n) {\n  return twice(n);\n}\n' >inlined.cpp
"$clang" -O2 -g1 $probes -fno-unique-internal-linkage-names -shared inlined.cpp -o inlined.so
printf '_ZL5twicei:20:20\n 1: 20\n !CFGChecksum: 1\n' >inlined.prof
sprof match inlined.prof inlined.so --min-match=100

# Fresh profiles have lines that an optimizer borrowed from a caller, and inline a constructor that
# the source calls through an alias. The compiler reads neither, and neither is a finding.
printf 'weigh:40:1\n 9: 10\n 10: 10\n 11: 10\n 434: 10\n' >borrowed.prof
front_end weigh.c
expect_equal "$(sprof match --json borrowed.prof weigh.bc | jq -c '[.unread_samples, .misses]')" '[10,[]]'
printf 'struct S { S(); int n; };\nS::S() : n(1) {}\nint make() {\n  return S().n;\n}\n' >alias.cpp
printf '_Z4makev:20:1\n 1: 10\n 1: _ZN1SC2Ev:10\n  0: 10\n' >alias.prof
: >expected
expect_findings alias.prof alias.cpp -Werror
printf 'weigh:9001:1\n 9: 9000\n 3: 1\n' >noise.prof
expect_findings noise.prof weigh.c -Werror

# A new signature is a new name.
printf '_Z5weighPKii:29020:10\n 1: 10\n' >mangled.prof
echo _Z5weighPKil >symbols
expect_equal "$(misses mangled.prof symbols | cut -d: -f2)" ' probably renamed'
sprof match mangled.prof symbols --demangle >report
expect_contains report 'weigh(int const*, int): it is weigh(int const*, long) now'

# Static functions, profiled under unique names. One of them is always inlined.
make_profile uniq.prof -funique-internal-linkage-names lexer.c --fillers=0
misses uniq.prof lexer.bc >expected
expect_equal "$(grep -c 'suffix mismatch.*compile with -funique' expected)" 2
expect_findings uniq.prof lexer.c
front_end lexer.c -funique-internal-linkage-names -o uniq.bc
sprof match uniq.prof uniq.bc --min-match=100
profdata uniq.prof --use-md5 -o lost.afdo
misses lost.afdo uniq.bc >report
expect_contains report 'the profile lacks the uniq flag'

# IR brings its own policies.
cat >policies.ll <<'END'
define void @scan.cold() { ret void }
define void @scan_number.cold() "sample-profile-suffix-elision-policy"="selected" { ret void }
define void @scan_space.1() { ret void }
define void @scan_space.2() { ret void }
declare void @scan_digits()
END
expect_equal "$(misses lines.prof policies.ll | cut -d: -f1,2 | sort | xargs)" \
  "scan: no debug information scan_digits: not in the program scan_number: suffix mismatch \
scan_space: ambiguous name"

# Several profiles give the slice of their merge, renamed functions included.
front_end lexer.c -Dscan_number=read_number -Dscan_digits=read_digits -o renamed.bc
make_profile more.prof $probes lexer.c --seed=2
sprof merge probes.prof more.prof -o merged.afdo
sprof slice merged.afdo --module=renamed.bc -o expected.afdo
sprof slice probes.prof more.prof --module=renamed.bc -o slice.afdo
expect_same <(sprof show --detailed-summary slice.afdo) <(sprof show --detailed-summary expected.afdo)
sprof show slice.afdo >report
expect_contains report 'Function: scan_digits'

printf 'define void @f() {\n  ret i32\n}\n' >typo.ll
cat >broken.ll <<'END'
define i32 @f() {
  %a = add i32 %b, 1
  %b = add i32 %a, 1
  ret i32 %a
}
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
END
head -c 500 lexer.bc >cut.bc
expect_error 'typo.ll:3: cannot read as LLVM IR' sprof slice lines.prof --module=typo.ll -o out
expect_error 'broken.ll: cannot read as LLVM IR' sprof match lines.prof broken.ll
expect_error cut.bc sprof slice lines.prof --module=cut.bc -o out
expect_error missing.bc sprof match lines.prof missing.bc

# Only the commands that read IR load LLVM.
LD_DEBUG=files expect_status 0 sprof match lines.prof out.o
expect_lacks stderr libLLVM
LD_DEBUG=files expect_status 0 sprof match lines.prof lexer.bc
expect_contains stderr libLLVM
