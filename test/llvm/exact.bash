# Every kind of extbinary profile gives the same object whole, through the plugin and as a slice.

printf 'filler0:1:1\n 1: 1\n' >unrelated.prof

# The three name tables, compression and symbol lists.
make_profile lines.prof '' shapes.cpp driver.cpp
profdata lines.prof -o lines.afdo
expect_exact lines.afdo shapes.cpp
expect_unlike_stock unrelated.prof shapes.cpp
expect_exact lines.afdo driver.cpp -O3 -g
profdata lines.prof --use-md5 --compress-all-sections -o md5.afdo
expect_exact md5.afdo shapes.cpp
uleb_md5 lines.afdo uleb.afdo
expect_exact uleb.afdo shapes.cpp
printf '%s\n' _Z13never_sampledi _Z5noisei other >symbols.txt
profdata lines.prof --prof-sym-list=symbols.txt -o listed.afdo
expect_exact listed.afdo shapes.cpp -ffunction-sections
expect_unlike_stock lines.afdo shapes.cpp -ffunction-sections
echo other >symbols.txt
profdata lines.prof --prof-sym-list=symbols.txt --gen-partial-profile -o unlisted.afdo
expect_exact unlisted.afdo shapes.cpp

# A module that matches nothing.
expect_exact listed.afdo lexer.c
[[ ! $plugin ]] || expect_contains stderr 'loaded 0 of'

# Unique names, against a profile with the suffix and one without.
make_profile uniq.prof -funique-internal-linkage-names shapes.cpp
profdata uniq.prof -o uniq.afdo
expect_exact uniq.afdo shapes.cpp -funique-internal-linkage-names
expect_exact lines.afdo shapes.cpp -funique-internal-linkage-names
expect_unlike_stock lines.prof shapes.cpp -funique-internal-linkage-names

# Flow-sensitive discriminators, and the split layout.
fs=(-mllvm -enable-fs-discriminator)
make_profile fs.prof "${fs[*]}" shapes.cpp --whole-discriminators
profdata fs.prof --profile-isfs -o fs.afdo
expect_exact fs.afdo shapes.cpp "${fs[@]}"
profdata lines.prof --split-layout -o split.afdo
expect_exact split.afdo shapes.cpp

# Probes and contexts.
probes=-fpseudo-probe-for-profiling
make_profile probes.prof $probes shapes.cpp driver.cpp
profdata probes.prof -o probes.afdo
expect_exact probes.afdo shapes.cpp $probes
expect_exact probes.afdo lexer.c $probes
make_profile contexts.prof $probes shapes.cpp driver.cpp --contexts
profdata contexts.prof -o contexts.afdo
expect_exact contexts.afdo shapes.cpp $probes
expect_unlike_stock probes.afdo shapes.cpp $probes
profdata contexts.prof --use-md5 -o contexts-md5.afdo
expect_exact contexts-md5.afdo driver.cpp $probes -flto=thin
