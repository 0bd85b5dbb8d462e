#include <lockstep/random.h>

#include <lockstep/pointwise.h>

uint64_t lk_random_next(lk_random *random)
{
    const uint64_t draw = lk_mix64(random->state);
    random->state += LK_MIX64_INCREMENT;
    return draw;
}

uint64_t lk_random_below(lk_random *random, uint64_t bound)
{
    return lk_random_next(random) % bound;
}

double lk_random_uniform(lk_random *random, double low, double high)
{
    return low + (high - low) * ((double)(lk_random_next(random) >> 11) * 0x1p-53);
}

lk_random lk_random_at(uint64_t seed, uint64_t draws)
{
    return (lk_random){seed + draws * LK_MIX64_INCREMENT};
}
