/* The instruction sets for which some routines have a faster form, chosen at run time. */
#ifndef SPROF_BASE_SIMD_CPU_H
#define SPROF_BASE_SIMD_CPU_H

/* Each includes the one before. Every form of a routine gives the same result. */
enum { SPROF_CPU_PLAIN, SPROF_CPU_AVX2, SPROF_CPU_AVX512 };

#ifdef __x86_64__
#define SPROF_WITH_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))
#define SPROF_WITH_AVX512 __attribute__((target("avx512bw,avx512vbmi,avx512vbmi2,bmi,bmi2,popcnt")))

static inline unsigned sprof_cpu_level(void) {
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi2"))
    return SPROF_CPU_PLAIN;
  return __builtin_cpu_supports("avx512vbmi2") ? SPROF_CPU_AVX512 : SPROF_CPU_AVX2;
}
#else
static inline unsigned sprof_cpu_level(void) { return SPROF_CPU_PLAIN; }
#endif

#endif
