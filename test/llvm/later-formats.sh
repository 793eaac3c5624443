#!/usr/bin/env bash
# What LLVM 22 cannot read gives the same code as its plain form, even where no slice would do.
# shellcheck source=test/llvm/lib.bash
source "$(dirname "$0")/lib.bash"
use_llvm 22

# hash_symbols IN OUT: the extbinary IN with an MD5 symbol list, which no released tool writes.
hash_symbols() {
  python3 - "$@" <<'PYTHON'
import hashlib, struct, sys
data = bytearray(open(sys.argv[1], "rb").read())
at = next(at for at in range(18, len(data), 32) if data[at] == 3)
_, flags, offset, size = struct.unpack_from("<4Q", data, at)
names = data[offset : offset + size].split(b"\0")[:-1]
guids = iter(sorted(struct.unpack_from("<Q", hashlib.md5(name).digest())[0] for name in names))
tree = [0] * len(names)
def fill(slot):
    if slot < len(tree):
        fill(2 * slot + 1)
        tree[slot] = next(guids)
        fill(2 * slot + 2)
fill(0)
struct.pack_into("<3Q", data, at + 8, flags | 1 << 32, len(data), 8 * len(tree))
open(sys.argv[2], "wb").write(data + struct.pack(f"<{len(tree)}Q", *tree))
PYTHON
}

# A function that is listed and has no samples is cold.
make_profile app.prof '' lexer.c
echo 'int idle(int n) { return n * n; } int unlisted(int n) { return n + 1; }' >>lexer.c
printf 'idle\nelsewhere\nscan\n' >symbols.txt
profdata app.prof -o bare.afdo
profdata app.prof --prof-sym-list=symbols.txt -o listed.afdo
hash_symbols listed.afdo hashed.afdo
sprof convert listed.afdo --sample-profile-format-version=104 -o later.afdo
echo 'name 3old 5fresh' >names.map

for way in -DSLICED -fprofile-remapping-file=names.map '-mllvm -profile-symbol-list-cutoff=9' \
  '-mllvm -enable-fs-discriminator'; do
  read -ra flags <<<"$way"
  for profile in later.afdo hashed.afdo; do
    expect_plugin_like listed.afdo $profile lexer.c -Werror "${flags[@]}"
  done
  expect_unlike_stock bare.afdo lexer.c "${flags[@]}"
done
