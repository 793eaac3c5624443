#!/usr/bin/env bash
# AArch64 binaries, and kernels that load at a random address, give what llvm-profgen gives.
# shellcheck source=test/cli/lib.bash
source "$(dirname "$0")/lib.bash"
# shellcheck source=test/cli/generate/lib.bash
source "$root/test/cli/generate/lib.bash"
require llvm-profgen-22

# All of the C library that the subject needs.
mkdir include
echo 'int printf(const char *, ...);' >include/stdio.h
cat >include/stdlib.h <<'END'
#define NULL 0
long strtol(const char *, char **, int);
void qsort(void *, unsigned long, unsigned long, int (*)(const void *, const void *));
END
cat >library.c <<'END'
int printf(const char *format, ...) { return *format; }
long strtol(const char *text, char **end, int base) { return *text % base; }
void qsort(void *all, unsigned long count, unsigned long size, int (*order)(void *, void *)) {
  while (count--) order(all, (char *)all + count * size);
}
END

# build_alone OUTPUT MACHINE FLAG...
build_alone() {
  build_subject "$1" --target="$2-linux-gnu" -g -nostdinc -Iinclude -fno-builtin -nostdlib \
    -fuse-ld=lld -Wl,--entry=main library.c "${@:3}"
}

build_alone lines aarch64 -fdebug-info-for-profiling -static
build_alone probes aarch64 -fpseudo-probe-for-profiling -static-pie -fPIE
build_alone shared aarch64 -mbranch-protection=standard -shared -fPIC -Wl,-Bsymbolic
for binary in lines probes shared; do
  simulate $binary 1000 >flat
  simulate $binary 1000 --stacks >stacks
  for input in flat stacks; do
    expect_as_llvm --binary=$binary --perfscript=$input --skip-symbolization
    expect_as_llvm --binary=$binary --perfscript=$input
    expect_contains ours fibonacci:
  done
done

# llvm-profgen decodes only ARMv8.0, and so loses the returns that check a signature.
build_alone signed aarch64 -march=armv8.3-a -mbranch-protection=standard -static
simulate signed 1000 >flat
sprof generate -q --binary=signed flat --skip-symbolization --use-offset=0 -o counts
returns=$(llvm-objdump-22 -d signed | awk '/retaa/ { print $1 }' | tr -d : | paste -sd '|')
grep -qE "^[0-9a-f]+-($returns):" counts || fail "no range ends at one of $returns"
grep -qE "^($returns)->" counts || fail "no branch leaves one of $returns"

# On AArch64 the kernel's code, at _stext, comes after a header, at _text.
for machine in x86_64:ffffffff81000000 aarch64:ffff800080000000; do
  cat >kernel.lds <<END
SECTIONS { . = 0x${machine#*:}; _text = .; .head : { *(.rodata*) }
           . = ALIGN(0x10000); .text : { _stext = .; *(.text*) }
           . = ALIGN(0x10000); .data : { *(.data*) *(.bss*) } }
END
  model=small
  [[ $machine == x86* ]] && model=kernel
  build_alone vmlinux "${machine%:*}" -fdebug-info-for-profiling -static -fno-pic -mcmodel=$model \
    -Wl,-T,kernel.lds
  python3 - <<'END'
from pathlib import Path
from perf_data import Recording, Sample
from simulate import Binary

kernel, distance = Binary("vmlinux"), 0x1A200000
samples, start = [sample.moved(distance) for sample in kernel.samples(900)], kernel.start + distance
line = f"PERF_RECORD_MMAP -1/0: [{start:#x}({kernel.size:#x}) @ {start:#x}]: x [kernel.kallsyms]_stext\n"
Path("script").write_text(line + "".join(sample.text() for sample in samples))
for symbol, before in ("_stext", 0), ("_text", 0x10000):
    made = Recording()
    made.map(-1, start - before, kernel.size + before, start - before, f"[kernel.kallsyms]{symbol}")
    made.list_build_id("[kernel.kallsyms]", kernel.build_id)
    made.map(2, 0x400000, 4096, 0, "/bin/user")
    made.sample(2, Sample(0x400000, [(0x400009, 0x400000)]))
    for number, sample in enumerate(samples):
        made.sample(number % 3, sample)
    Path(f"{symbol}.data").write_bytes(made.as_file())
made.build_ids = []
made.list_build_id("[kernel.kallsyms]", b"another kernel")
Path("other.data").write_bytes(made.as_file())
END
  expect_as_llvm --kernel --binary=vmlinux --perfscript=script
  expect_contains ours fibonacci:
  for input in _stext.data _text.data; do
    expect_status 0 sprof generate --kernel --binary=vmlinux $input --text -o got
    expect_contains stderr 'Used 900 of 901 samples'
    expect_same got ours
  done
  expect_error 'is not the build that was recorded' \
    sprof generate --kernel --binary=vmlinux other.data -o got
done
