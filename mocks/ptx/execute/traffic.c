#include "ptx/execute/traffic.h"

enum { SECTOR_SHIFT = 5, BANKS = 32, BANK_BYTES = 4 };

/* Lanes seldom stray far from rising order. Returns how many addresses differ. */
static unsigned sort_distinct(const uint64_t *addresses, uint32_t lanes, uint64_t *sorted)
{
    unsigned count = 0;
    EACH_LANE (lane, lanes) {
        unsigned at = count;
        while (at > 0 && sorted[at - 1] > addresses[lane])
            at--;
        if (at > 0 && sorted[at - 1] == addresses[lane])
            continue;
        if (at < count)
            memmove(sorted + at + 1, sorted + at, (count - at) * sizeof *sorted);
        sorted[at] = addresses[lane];
        count++;
    }
    return count;
}

/* The distance from each lane of a whole warp to the next, if that is always the same; else -1. */
SPECIALISED uint64_t stride_of(const uint64_t *addresses, uint32_t lanes)
{
    const uint64_t stride = addresses[1] - addresses[0];
    uint64_t strays = ~lanes;
    for (unsigned lane = 1; lane < WARP_SIZE; lane++)
        strays |= (addresses[lane] - addresses[lane - 1]) ^ stride;
    return strays ? UINT64_MAX : stride;
}

lk_global_traffic lk_global_traffic_of(const uint64_t addresses[WARP_SIZE], uint32_t lanes)
{
    const uint64_t stride = stride_of(addresses, lanes);
    if (stride <= 1 << SECTOR_SHIFT)
        return (lk_global_traffic){(unsigned)((addresses[WARP_SIZE - 1] >> SECTOR_SHIFT) -
                                              (addresses[0] >> SECTOR_SHIFT)) +
                                       1,
                                   stride ? WARP_SIZE : 1};
    uint64_t sorted[WARP_SIZE];
    lk_global_traffic traffic = {0, sort_distinct(addresses, lanes, sorted)};
    for (unsigned i = 0; i < traffic.addresses; i++)
        traffic.sectors += i == 0 || sorted[i] >> SECTOR_SHIFT != sorted[i - 1] >> SECTOR_SHIFT;
    return traffic;
}

static bool pairs_agree(const uint64_t *addresses, uint32_t lanes, unsigned distance)
{
    EACH_LANE (lane, lanes)
        if (lanes >> (lane ^ distance) & 1 && addresses[lane ^ distance] != addresses[lane])
            return false;
    return true;
}

/* The banks serve as many lanes at a time as 128 bytes hold, or twice as many where pairs of lanes
 * load the same. */
lk_shared_traffic lk_shared_traffic_of(const uint64_t addresses[WARP_SIZE], uint32_t lanes,
                                       unsigned size, bool loads)
{
    const unsigned unit = size < BANK_BYTES ? BANK_BYTES : size, units = BANKS * BANK_BYTES / unit;
    if (stride_of(addresses, lanes) == size)
        return (lk_shared_traffic){WARP_SIZE / units, 0};
    const bool paired = loads && units < WARP_SIZE &&
                        (pairs_agree(addresses, lanes, 1) || pairs_agree(addresses, lanes, 2));
    const unsigned together = paired ? 2 * units : units, shift = first_lane(unit);
    lk_shared_traffic traffic = {0};
    for (unsigned first = 0; first < WARP_SIZE; first += together) {
        uint64_t sorted[WARP_SIZE];
        uint8_t wanted[BANKS] = {0}, most = 0;
        const unsigned count =
            sort_distinct(addresses, lanes & (uint32_t)low_bits(together) << first, sorted);
        for (unsigned i = 0; i < count; i++) {
            uint8_t *bank = &wanted[sorted[i] >> shift & (units - 1)];
            if (i == 0 || sorted[i] >> shift != sorted[i - 1] >> shift)
                most = ++*bank > most ? *bank : most;
        }
        traffic.accesses += most > 0;
        traffic.conflicts += most > 0 ? most - 1U : 0;
    }
    return traffic;
}
