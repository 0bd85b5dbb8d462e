#include <lockstep/random.h>

static const uint64_t increment = 0x9e3779b97f4a7c15U;

uint64_t lk_random_next(lk_random *random)
{
    uint64_t z = random->state += increment;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9U;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebU;
    return z ^ (z >> 31);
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
    return (lk_random){seed + draws * increment};
}
