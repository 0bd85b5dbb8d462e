/* For python/lockstep_frameworks/cupy_random.py. */
#include "libraries/curand/engine.h"

__attribute__((visibility("default"))) void lockstep_seed_xorwow(lk_lane *lanes, size_t count,
                                                                 uint64_t seed);

void lockstep_seed_xorwow(lk_lane *lanes, size_t count, uint64_t seed)
{
    lk_xorwow.seed(lanes, count, seed, 0);
}
