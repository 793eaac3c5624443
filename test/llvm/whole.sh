#!/usr/bin/env bash
# Where no slice will do, LLVM still gets a file that it reads, and the same code comes of it.
# shellcheck source=test/llvm/lib.bash
source "$(dirname "$0")/lib.bash"
use_llvm 22
require zstd

printf '%s\n' scan_number:9000:100 ' 1: 100' ' 2: 1' ' 4: 100' ' 5: 1' ' 6: 99' ' 7: 99' >app.prof
printf '%s\n' scan scan_digits other >listed.txt
profdata app.prof --prof-sym-list=listed.txt -o listed.afdo
profdata app.prof --use-md5 -o md5.afdo

# The one name and its offset, in the Eytzinger tables of LLVM's development branch.
python3 - <<'PYTHON'
import struct
data = bytearray(open("md5.afdo", "rb").read())
for at in range(18, 18 + 32 * data[10], 32):
    kind, flags, offset, size = struct.unpack_from("<4Q", data, at)
    if kind in (2, 4):
        bit, table = (35, b"\1\0\0" + data[offset + 1 : offset + size]) if kind == 2 else (33, bytes(4))
        struct.pack_into("<3Q", data, at + 8, flags | 1 << bit, len(data), len(table))
        data += table
open("eytzinger.afdo", "wb").write(data)
PYTHON
expect_plugin_like md5.afdo eytzinger.afdo lexer.c -Werror -mllvm -enable-fs-discriminator
expect_plugin_like md5.afdo eytzinger.afdo lexer.c -Werror -mllvm -profile-symbol-list-cutoff=9
expect_contains stderr 'handed over all of'
expect_unlike_stock listed.afdo lexer.c

# A cutoff of 0 reads none of the list, in the compiler, the plugin and sprof slice.
slice_flag=--profile-symbol-list-cutoff=0
expect_plugin_like app.prof listed.afdo lexer.c -ffunction-sections -mllvm "${slice_flag#-}"
plugin='' expect_exact listed.afdo lexer.c -ffunction-sections -mllvm "${slice_flag#-}"
expect_unlike_stock listed.afdo lexer.c -ffunction-sections

# The whole profile is compressed if the output's name says so.
printf ' 8: 2 emit:1 emit:1\n' >>app.prof
expect_status 0 sprof slice app.prof --module=module.bc -o slice.zst
expect_contains stderr 'slice.zst is the whole profile'
expect_same <(zstd -dc --no-pass-through slice.zst) app.prof
