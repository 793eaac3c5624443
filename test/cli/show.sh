#!/usr/bin/env bash
# sprof show: llvm-profdata's output, and what --function adds to it.
# shellcheck source=test/cli/lib.bash
source "$(dirname "$0")/lib.bash"

plain=$inputs/seeds/plain.prof
context=$inputs/seeds/context.prof
main_guid=15822663052811949562
printf 'main\nidle\n' >symbols
sprof convert "$plain" --prof-sym-list=symbols -o plain.afdo
sprof convert "$plain" --use-md5 --compress-all-sections --split-layout -o md5.afdo
sprof convert "$context" -o context.afdo
sprof convert "$context" --use-md5 --index -o context-md5.afdo

shown() { sprof show "$@" | sed -n 's/^Function: \(.*\): .*/\1/p' | paste -sd '|'; }

expect_equal "$(shown - <"$plain")" 'main|g|f|parse.__uniq.1'
expect_equal "$(shown --function=parse.__uniq.1 plain.afdo)" parse.__uniq.1
expect_equal "$(shown --function=$main_guid plain.afdo)" main
expect_equal "$(shown --function=$main_guid md5.afdo)" $main_guid
expect_equal "$(shown --function=main md5.afdo)" $main_guid
expect_equal "$(sprof show --json --function=g plain.afdo | jq -c 'map(.name)')" '["g"]'
for file in "$context" context.afdo; do
  expect_equal "$(shown --function=f "$file")" 'main:3 @ f'
  expect_equal "$(shown --function='main:3 @ f:1.2 @ g' "$file")" 'main:3 @ f:1.2 @ g'
  expect_equal "$(shown --function='[main]' "$file")" main
  expect_equal "$(shown --function='main:4 @ f' "$file" 2>/dev/null)" ''
done
expect_equal "$(shown --function='main:3 @ f' context-md5.afdo)" "$main_guid:3 @ 14740650423002898831"

# An inlinee is no top-level function, and a part of a name is no name.
for name in emit mai; do
  expect_status 0 sprof show --function=$name plain.afdo
  expect_contains stderr "no top-level function matches '$name'"
  expect_same stdout /dev/null
done
expect_error 'matches' sprof show --strict --function=absent plain.afdo
expect_status 0 sprof show --show-prof-sym-list "$plain"
expect_contains stderr 'no symbol list'
expect_status 0 sprof show --show-sec-info-only "$plain"
expect_contains stderr 'only extbinary has sections'
expect_status 0 sprof show --sample --all-functions --counts plain.afdo
expect_contains stderr llvm-profdata
sprof show plain.afdo | expect_same - stdout
expect_error llvm-profdata sprof show --ic-targets plain.afdo
expect_error llvm-profdata sprof show --value-cutoff=3 plain.afdo
expect_error yaml sprof show --show-format=yaml plain.afdo

# The section table needs nothing after the header.
{ head -c 242 plain.afdo && tail -c +243 plain.afdo | tr -c x x; } >spoilt.afdo
sprof show --show-sec-info-only spoilt.afdo -o table
sprof show --show-sec-info-only plain.afdo | expect_same - table

# Output is streamed: here it is far larger than the memory that it takes.
require python3
python3 -c '
for function in "fg":
    print(f"{function}:1000:0")
    for depth in range(1, 301):
        print(" " * depth + "1: " + "n" * 3000 + f":{1000 - depth}")
    for line in range(4000):
        print(" " * 301 + f"{line}: 1 a:1 b:1")' | sprof convert - -o deep.afdo
for format in json folded; do
  python3 -c '
import hashlib, resource, subprocess, sys
digests = set()
for threads in "12":
    with subprocess.Popen(sys.argv[1:] + ["-j", threads], stdout=subprocess.PIPE) as show:
        digest, size = hashlib.md5(), 0
        while piece := show.stdout.read(1 << 20):
            digest.update(piece)
            size += len(piece)
    assert show.returncode == 0 and size > 250e6, size
    digests.add(digest.digest())
assert len(digests) == 1
assert resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 < size / 3
' sprof show --show-format=$format deep.afdo
done

require llvm-profdata-22
like_llvm() {
  llvm-profdata-22 show --sample "$@" >expected 2>/dev/null
  sprof show "$@" 2>/dev/null | expect_same - expected
}
for file in plain.afdo md5.afdo context.afdo "$inputs"/seeds/probe.prof; do
  like_llvm --detailed-summary --hot-func-list "$file"
  like_llvm -json -topn=1 "$file"
  like_llvm --show-sec-info-only "$file"
done
like_llvm --function=g --show-prof-sym-list --hot-func-list plain.afdo
like_llvm --function=g --detailed-summary plain.afdo
like_llvm --function=main md5.afdo
like_llvm --function=g --all-functions --show-prof-sym-list --profile-symbol-list-cutoff=1 plain.afdo
printf 'f:9:1\n 1.256: 4\n 1.512: 5 g:5\n 1.512: vtables v:1\n 2: g:1\n 2: h:1\n 2: vtables w:2\n' >fs.prof
like_llvm fs.prof
like_llvm --profile-isfs --fs-discriminator-pass=Base fs.prof
printf 'a\001\177"\\\xe2\x82\xff\xf0\x80\xed\xa0\x80\xf4\x90\xc3\xa9\xf0\x9f\x98\x80\xc3:1:1\n' >bytes.prof
like_llvm --json bytes.prof
