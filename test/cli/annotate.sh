#!/usr/bin/env bash
# sprof annotate
# shellcheck source=test/cli/lib.bash
source "$(dirname "$0")/lib.bash"
require clang++-22 gcc g++ jq libsampleprof-debuginfo.so

mkdir src
cp "$inputs"/annotate/{shop.cc,tax.h} src
cp "$inputs"/annotate/shop.prof .
compile() { "$@" -O1 -g -fdebug-prefix-map="$PWD"=/build src/shop.cc; }
compile clang++-22 -fdebug-info-for-profiling -o shop
annotate() { sprof annotate --binary=shop --source-root=. "$@"; }
# states FLAG...: how each function's file compares, hottest first.
states() { sprof annotate shop.prof --json "$@" 2>stderr | jq -r '.functions[].source' | xargs; }

expect_same <(annotate --strict shop.prof --topn=2) - <<'END'
tax(int): 930 samples, 56.99%, 930 of them in 2 inlined copies
./src/tax.h:3
              3 | __attribute__((always_inline)) inline int tax(int price) {
     520      4 |   int due = price / 5;
     410      5 |   return due + price % 7;
              6 | }

total(int): 501 samples, 30.70%
./src/shop.cc:10
             10 | __attribute__((noinline)) int total(int count) {
             11 |   int sum = 0;
     300     12 |   for (int i = 0; i < count; i++) {
             13 |     sum += tax(i + sink);
                |     -> 900 in inlined tax(int)
     100     14 |     if (sum < 0) // <b>never</b>
             15 |       sum = 0;
     100     16 |     sum += log_sale(sum);
                |     -> 100 calls to log_sale(int)
             17 |   }
       1     18 |   return sum;
             19 | }
END
expect_equal "$(annotate shop.prof --function=total -C0 | grep -c ' :$')" 2
expect_contains <(annotate shop.prof --color=always) $'\e[1m\e[31m     520'
expect_lacks <(annotate shop.prof) $'\e'

# No sample is lost, in any encoding. The binary spells the names of an MD5 profile.
annotate shop.prof --json >plain.json
expect_equal "$(jq -c '[.samples, ([.functions[].lines[].samples] | add)]' plain.json)" '[1632,1632]'
expect_equal "$(jq -c '.functions[1].lines[6] | [.line, .calls]' plain.json)" \
  '[16,[{"name":"_Z8log_salei","demangled":"log_sale(int)","samples":100}]]'
sprof convert shop.prof --use-md5 -o md5.afdo
expect_same <(annotate md5.afdo --json) plain.json
for name in tax 'tax(int)' _Z3taxi; do
  expect_same <(annotate md5.afdo --function="$name") <(annotate shop.prof --topn=1)
done
expect_error "no function matches 'nil'" annotate shop.prof --function=nil

# Contexts and suffixes add up; a context can be taken alone.
printf '[main:2 @ _Z5totali]:7:0\n 2: 7\n[_Z5totali.llvm.9]:5:0\n 2: 5\n' >context.prof
expect_contains <(annotate context.prof) '      12     12 |'
expect_contains <(annotate context.prof --function='main:2 @ total') '       7     12 |'

# What the binary lacks is listed by offset, and told of.
printf 'main:9:1\n 2: 4\n 40: 1\nelsewhere:5:1\n 64780: 5\n' >part.prof
expect_status 0 annotate part.prof
expect_contains stderr '5 of 10 samples are in functions that its debug information does not have'
expect_contains stdout '       5   -756 |'
expect_contains stdout '       1     61 |  (the binary has no code here)'
expect_error 'name the binary' sprof annotate shop.prof
expect_error 'nowhere: cannot search for sources' annotate shop.prof --source-root=nowhere

# A checksum tells the file wherever it is, and however its lines end.
expect_equal "$(states --binary=shop)" 'missing missing missing missing'
expect_contains stderr '/build/src/shop.cc: the source, like 1 other, is missing'
expect_status 1 sprof annotate --strict shop.prof --binary=shop
mkdir moved edited
sed 's/$/\r/; 1s/^/\xef\xbb\xbf/' src/tax.h >moved/tax.h
head -c -1 src/shop.cc >moved/shop.cc
expect_same <(sprof annotate --strict shop.prof --binary=shop --source-root=moved | grep '|') \
  <(annotate shop.prof | grep '|')
sed 's/ 5;/ 6;/' src/tax.h >edited/tax.h
mkfifo edited/shop.cc
expect_equal "$(states --binary=shop --source-root=edited)" 'changed missing missing missing'
expect_equal "$(states --binary=shop --source-root={edited,src})" 'same same same same'
expect_status 0 sprof annotate shop.prof --binary=shop --source-root=edited --topn=1
expect_same stdout - <<'END'
tax(int): 930 samples, 56.99%, 930 of them in 2 inlined copies
edited/tax.h:3 (changed since the binary was built)
     520      4 |
     410      5 |
END

# GCC records no checksums.
compile g++ -o plain
expect_equal "$(states --binary=plain --source-root=src)" 'unchecked unchecked unchecked unchecked'
touch -d tomorrow src/tax.h
head -n 20 src/shop.cc >moved/shop.cc
expect_equal "$(states --binary=plain --source-root=src --topn=1)" newer
expect_contains stderr 'src/tax.h: the source is newer than the binary'
expect_equal "$(states --binary=plain --source-root=moved --function=total)" changed
sed '12i\  // new' src/shop.cc >moved/shop.cc
touch -d yesterday moved/shop.cc
expect_equal "$(states --binary=plain --source-root=moved --function=total)" changed

# Nor does it say where a lambda starts.
printf 'int main(int n, char **) {\n  return [](int k) {\n    return k * 7;\n  }(n);\n}\n' >lambda.cc
g++ -O1 -g lambda.cc -o lambda
printf 'main:5:1\n 3: operator():5\n  3: 5\n' >lambda.prof
expect_status 0 sprof annotate lambda.prof --binary=lambda
expect_contains stdout '       5      3 |     return k * 7;'
expect_lacks stdout 'no source'

# Source is text on a terminal, and probes have lines too.
printf 'int main(int n, char **) {\n\tif (n > 1) // \e[2J\n\t\treturn 4;\n\treturn 0;\n}\n' >odd.cc
clang++-22 -O0 -g -fpseudo-probe-for-profiling odd.cc -o odd
printf 'main:9:1\n 1: 6\n 2: 3\n !CFGChecksum: 1\n' >probe.prof
expect_status 0 sprof annotate probe.prof --binary=odd
expect_contains stdout '       3      3 |                 return 4;'
expect_contains stdout '|         if (n > 1) // \x1b[2J'
expect_error 'probes' annotate probe.prof

# A body is whole, though its last statements have no code and a brace is quoted.
printf 'int main(void) {\n  return *"{";\n  // not reached\n}\nint after;\n' >tail.c
gcc -O1 -g tail.c -o tail
printf 'main:1:1\n 1: 1\n' >tail.prof
expect_equal "$(sprof annotate tail.prof --binary=tail --json | jq -c '[.functions[].lines[].line]')" \
  '[1,2,3,4]'

# Two static functions of one name, in files of one name; and a body that includes another file.
mkdir -p twins/{a,b} only
printf 'static inline int pick(int n) {\n  return n * 7; // of a\n}\nint a(int n) { return pick(n); }\n' >twins/a/part.c
printf '\nstatic inline int pick(int n) {\n  return n / 9; // of b\n}\nint b(int n) { return pick(n); }\n' >twins/b/part.c
printf 'int a(int), b(int);\nint main(int n) {\n#include "step.inc"\n  return b(n);\n}\n' >twins/main.c
printf '\n\n\n\n\n\nn = a(n);\n' >twins/step.inc
gcc -O1 -g -fdebug-prefix-map="$PWD"=/build twins/{a/part,b/part,main}.c -o twin
printf 'a:5:1\n 0: pick:5\n  1: 5\nb:3:1\n 0: pick:3\n  1: 3\nmain:2:1\n 5: 2 a:2\npick:1:1\n 1: 1\n' >twin.prof
expect_status 0 sprof annotate twin.prof --binary=twin --source-root=twins
expect_contains stdout '       5      2 |   return n * 7; // of a'
expect_contains stdout '       3      3 |   return n / 9; // of b'
expect_contains stdout 'no source, as several functions have this name'
expect_contains <(grep -A1 '^twins/step.inc' stdout) '       2      7 | n = a(n);'
cp twins/b/part.c only
expect_lacks <(sprof annotate twin.prof --binary=twin --source-root=only 2>stderr) '// of'

# The profile has one record for namesakes that are not inlined. It is the longer one's alone only
# if it lacks a line of the shorter.
printf 'static int f(int n) {\n  n++;\n\n  return n;\n}\nint a(int n) { return f(n); }\n' >short.c
printf 'static int f(int n) {\n  n--;\n  n *= 3;\n  n /= 5;\n  n ^= 7;\n  return n;\n}\n' >long.c
echo 'int main(int n) { return f(n); }' >>long.c
gcc -g short.c long.c -o pair
printf 'f:9:1\n 0: 2\n 1: 2\n 2: 1\n 3: 2\n 4: 2\n 5: 1\n' >pair.prof
expect_status 0 sprof annotate pair.prof --binary=pair
expect_contains stderr '10 of 10 samples are in functions that share a name'
expect_contains <(sed '/ 3: /d' pair.prof | sprof annotate - --binary=pair) '|   n--;'
