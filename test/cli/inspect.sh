#!/usr/bin/env bash
# sprof-dump and sprof check. check_test.c has the kinds of finding.
# shellcheck source=test/cli/lib.bash
source "$(dirname "$0")/lib.bash"

plain=$inputs/seeds/plain.prof
sprof convert "$plain" -o plain.afdo
sprof convert "$plain" --compress-all-sections -o packed.afdo
sprof convert "$plain" --binary -o raw.afdo
head -c -20 plain.afdo >cut.afdo

section() { sprof-dump --json "${@:3}" | jq -cr ".sections[] | select(.type == $1) | $2"; }

expect_status 0 sprof-dump packed.afdo
expect_contains stdout "packed.afdo: extbinary, version 103, $(wc -c <packed.afdo) bytes, 7 sections"
grep -qE "^NameTableSection +2 +[0-9]+ +[0-9]+ +$(section 2 .size plain.afdo) +[0-9.]+% #+ +compressed,uniq$" stdout
expect_equal "$(sprof-dump --json plain.afdo | jq '.header_size + ([.sections[].size] | add)')" \
  "$(wc -c <plain.afdo)"

for name in names NameTable NameTableSection 2; do
  expect_equal "$(section 2 '[.records[].name] | join(" ")' --section=$name packed.afdo)" \
    'emit f g main malloc parse.__uniq.1'
done
expect_error "no section 'nmaes'" sprof-dump --section=nmaes plain.afdo
expect_error 'text file has no sections' sprof-dump --section=names "$plain"

# Offsets aside, a section reads the same however it is stored.
records() { section 32 '.records[] | del(.offset)' --section=functions "$1"; }
records plain.afdo >expected
expect_contains expected '{"kind":"line","depth":3,"line":0,"discriminator":0,"count":300}'
records packed.afdo | expect_same - expected
records raw.afdo | expect_same - expected
expect_equal "$(section 2 .hex --hex packed.afdo)" \
  "$(od -An -v -tx1 -j "$(section 2 .offset plain.afdo)" -N "$(section 2 .size plain.afdo)" plain.afdo | tr -d ' \n')"
expect_status 0 sprof-dump --section=names --hex - <plain.afdo
expect_contains stdout '06 65 6d 69 74 00'
sprof convert "$inputs/seeds/context.prof" -o context.afdo
expect_status 0 sprof-dump --section=metadata context.afdo
expect_contains stdout 'function checksum=9 attributes=2 name=main:3 @ f:1.2 @ g'

sprof convert "$inputs/seeds/context.prof" --index -o indexed.afdo.zst
expect_status 0 sprof-dump --section=index --section=checksums indexed.afdo.zst
expect_contains stdout 'inside zstd'
expect_contains stdout 'index version=1 functions=4 names=6 symbols=0 contexts=4'
expect_contains stdout 'uses name_id=0 first_context=3 count=1'
expect_contains stdout 'span start=0'

expect_status 1 sprof-dump --section=all cut.afdo
expect_contains stdout 'function total=184019 head=1 name=main'
expect_contains stderr "LBRProfileSection, offset $(section 32 .offset plain.afdo)"
expect_status 1 sprof-dump --json cut.afdo
expect_equal "$(jq -r '.faults[0].section' stdout)" LBRProfileSection
head -c 100 plain.afdo >header.afdo
expect_error 'header, offset 82' sprof-dump header.afdo
expect_contains stdout NameTableSection

expect_status 0 sprof check plain.afdo packed.afdo raw.afdo "$plain"
expect_equal "$(grep -c ': ok$' stdout)$(cat stderr)" 4
expect_status 1 sprof check cut.afdo absent plain.afdo
expect_same stdout - <<'END'
cut.afdo: failed, 2 faults
absent: failed, 1 fault
plain.afdo: ok
END
expect_error LBRProfileSection sprof check --max-faults=1 cut.afdo

printf 'f.llvm.1:5:1\n 1: 5\n' >suffix.prof
expect_status 0 sprof check suffix.prof
expect_contains stdout 'ok, 1 warning'
expect_error 'f.llvm.1' sprof check --strict suffix.prof

echo g >symbols
sprof slice plain.afdo --symbols=symbols -o slice.afdo
expect_status 0 sprof check --strict slice.afdo
expect_contains stderr 'note: slice.afdo: this looks like a slice'
expect_equal "$(sprof check --quiet slice.afdo 2>&1)" ''
