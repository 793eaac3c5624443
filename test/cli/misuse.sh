#!/usr/bin/env bash
# Every exported function keeps the rules of base.h for an index or side out of range, a NULL path or
# cause, unknown flags and a host without its size. misuse/table.py must cover each parameter.
# shellcheck source=test/cli/lib.bash
source "$(dirname "$0")/lib.bash"
require python3

here=$root/test/cli/misuse
headers=() flags=(-I "$here" -I "$root/include" -L "$build/lib" "-Wl,-rpath,$build/lib" -lsampleprof)
# Under musl, the library's dependencies take glibc's names from the program when it runs.
flags+=("-Wl,--allow-shlib-undefined" -rdynamic)
for header in "$root"/include/sampleprof/*.h; do
  name=$(basename "$header" .h)
  name=${name%%_*} # llvm_remapping.h is in the library of llvm.h
  if [[ -e $root/lib/$name/exports.map ]]; then
    have "libsampleprof-$name.so" || continue
    flags+=("-lsampleprof-$name")
  fi
  if [[ $name == llvm ]]; then
    have llvm-config-22 || continue
    flags+=(-I "$(llvm-config-22 --includedir)" -include llvm-c/Core.h "$(llvm-config-22 --libfiles)")
  fi
  headers+=("$header")
done

# compile PROGRAM HEADER...
compile() {
  python3 -B "$here/generate.py" "${@:2}" >"$1.c"
  build_cc -O0 -g -Werror=int-conversion -Werror=incompatible-pointer-types "$1.c" "${flags[@]}" -o "$1"
}

printf 'main\n' >names
sprof convert "$inputs/seeds/plain.prof" -o lines.afdo
compile api "${headers[@]}"
for pair in plain,plain plain,probe context,plain; do
  sprof convert "$inputs/seeds/${pair%,*}.prof" --prof-sym-list=names -o first.afdo
  sprof convert "$inputs/seeds/${pair#*,}.prof" --prof-sym-list=names -o second.afdo
  run_built ./api >passed
done
expect_contains passed 'ok sprof_diff_context_length: index out of range'

# Each kind of fault is noticed.
cat >faulty.h <<'END'
SPROF_API uint32_t sprof_a(uint32_t index);
SPROF_API sprof_error *sprof_b(const char *path, uint32_t flags, const sprof_host *host);
SPROF_API void sprof_c(uint32_t novelty);
uint32_t sprof_a(uint32_t index) { return index; }
sprof_error *sprof_b(const char *path, uint32_t flags, const sprof_host *host) {
  return host && !host->size ? sprof_error_new(SPROF_ERROR_ARGUMENT, "no size") : NULL;
}
END
compile faulty "$root/include/sampleprof/base.h" "$PWD/faulty.h"
expect_status 1 run_built ./faulty
expect_same <(grep ^FAILED stderr) - <<'END'
FAILED sprof_a: index out of range
FAILED sprof_b: NULL path
FAILED sprof_b: unknown flags
FAILED sprof_b: unsized host
FAILED sprof_c
END
