#include "ptx/lanes.h"
#include "ptx/sweep.h"

#define FOUR(f, first) f(first), f((first) + 1), f((first) + 2), f((first) + 3)
#define EACH(f)                                                                                    \
    FOUR(f, 0), FOUR(f, 4), FOUR(f, 8), FOUR(f, 12), FOUR(f, 16), FOUR(f, 20), FOUR(f, 24),        \
        FOUR(f, 28)

#define BIT(lane) (1U << (lane))
#define NARROW(warp) (4 * WARP_SIZE * (warp))
#define WIDE(warp) (8 * WARP_SIZE * (warp))

const uint32_t lk_lane_bits[WARP_SIZE] = {EACH(BIT)};
const uint64_t lk_wide_lane_bits[WARP_SIZE] = {EACH(BIT)};
const int32_t lk_warps_alike[DISTANCES] = {0};
const int32_t lk_warps_in_line[2][DISTANCES] = {{EACH(NARROW), NARROW(1)}, {EACH(WIDE), WIDE(1)}};
const lk_strides lk_one_warp = {
    1, (const uint32_t[]){UINT32_MAX}, {lk_warps_alike, lk_warps_alike, lk_warps_alike}};

void lk_find_steps(int32_t at[DISTANCES], unsigned warps)
{
    const int64_t step = warps > 1 ? (int64_t)at[1] - at[0] : 0;
    uint32_t others = 0;
    for (unsigned warp = 2; warp < warps; warp++)
        others |= (int64_t)at[warp] - at[warp - 1] != step ? BIT(warp) : 0;
    at[USUAL_STEP] = (int32_t)step;
    at[OTHER_STEPS] = (int32_t)others;
}
