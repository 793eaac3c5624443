/* The table, as the compiler works it out. */
#include "base/simd/bit_places.h"

/* Each macro decides one more bit, from the highest down, and pushes its place if it is set. */
#define BIT_0(places) (places), (places) << 8
#define BIT_1(places) BIT_0(places), BIT_0((places) << 8 | 1)
#define BIT_2(places) BIT_1(places), BIT_1((places) << 8 | 2)
#define BIT_3(places) BIT_2(places), BIT_2((places) << 8 | 3)
#define BIT_4(places) BIT_3(places), BIT_3((places) << 8 | 4)
#define BIT_5(places) BIT_4(places), BIT_4((places) << 8 | 5)
#define BIT_6(places) BIT_5(places), BIT_5((places) << 8 | 6)

const uint64_t sprof_bit_places[256] = {BIT_6(UINT64_C(0)), BIT_6(UINT64_C(7))};
