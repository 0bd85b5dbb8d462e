#include "ptx/fast/maps.h"

#include <sched.h>
#include <stdlib.h>

enum {
    BYTES_PER_SCATTERED = 1024, /* of a buffer, for each access before a map is worth making */
    OWN_MAP_BYTES =
        16 << 20, /* between the host threads; to share one, they fight over its lines */
    PAGES_AT_A_TIME = 64
};

typedef struct lk_map {
    struct lk_map *next; /* of those that are shared */
    const lk_region *region;
    lk_use use;
    unsigned shift;
    bool is_shared;
    atomic_uint_fast64_t closed; /* pages */
    _Alignas(16) unsigned char bytes[];
} lk_map;

static uint64_t pages_of(const lk_region *region)
{
    return (region->size + LK_PAGE_BYTES - 1) / LK_PAGE_BYTES;
}

static lk_map *start_map(lk_map *map, const lk_area *area, lk_use use, unsigned shift)
{
    if (map) {
        map->region = area->region;
        map->use = use;
        map->shift = shift;
    }
    return map;
}

static lk_map *shared_map(lk_team *team, const lk_area *area, lk_use use, unsigned shift,
                          size_t bytes)
{
    pthread_mutex_lock(&team->map_lock);
    lk_map *map = team->maps;
    while (map && (map->region != area->region || map->use != use))
        map = map->next;
    map = map ? map : start_map(calloc(1, bytes), area, use, shift);
    if (map && !map->is_shared) {
        map->is_shared = true;
        map->next = team->maps;
        team->maps = map;
    }
    pthread_mutex_unlock(&team->map_lock);
    return map;
}

/* Until then each access may cost a page's bitmap, of which several host threads would each have
 * their own. */
static bool repays_map(const lk_runner *runner, const lk_area *area, uint64_t accesses)
{
    enum { LEAST_ACCESSES = 1024, MOST_SHARED_ACCESSES = 1 << 16 };
    const unsigned threads = runner->team->runner_count;
    return accesses > LEAST_ACCESSES + area->size / BYTES_PER_SCATTERED ||
           (threads > 1 && accesses * threads > MOST_SHARED_ACCESSES + pages_of(area->region) / 4);
}

unsigned char *lk_map_for(lk_runner *runner, lk_area *area, lk_use use, const lk_pattern *pattern)
{
    const unsigned shift = first_lane(pattern->size);
    lk_map **map = &area->maps[use == USE_ATOMIC];
    if ((use != USE_READ && use != USE_ATOMIC) || area->is_late ||
        runner->lessons & LESSON_GRID_BARRIER)
        return NULL;
    if (!*map && repays_map(runner, area, area->scattered[use == USE_ATOMIC])) {
        const size_t elements = pages_of(area->region) * LK_PAGE_BYTES >> shift,
                     bytes = sizeof **map + elements;
        if (elements <= OWN_MAP_BYTES / runner->team->runner_count)
            *map = start_map(lk_runner_take(runner, bytes, true), area, use, shift);
        else if (shift >= 2 &&
                 (use == USE_ATOMIC || !area->may_write)) /* or it takes too much memory */
            *map = shared_map(runner->team, area, use, shift, bytes);
    }
    return *map && (*map)->shift == shift ? (*map)->bytes + ((int64_t)pattern->offset >> shift)
                                          : NULL;
}

SPECIALISED void to_bits(const unsigned char *restrict map, unsigned shift,
                         unsigned char *restrict bits)
{
    for (unsigned i = 0; i < LK_PAGE_BYTES / 8; i++) {
        unsigned byte = shift >= 3 ? map[i >> (shift - 3)] : 0;
        for (unsigned part = 0; shift < 3 && part < 8U >> shift; part++)
            byte |= map[i * (8 >> shift) + part] & ((1U << (1 << shift)) - 1) << (part << shift);
        bits[i] = (unsigned char)byte;
    }
}

LK_WIDEST_VECTORS static void close_page(lk_runner *runner, lk_area *area, const lk_map *map,
                                         uint64_t page)
{
    const unsigned char *bytes = map->bytes + (page * LK_PAGE_BYTES >> map->shift);
    uint64_t bits[LK_PAGE_WORDS];
    if (map->shift == 2)
        to_bits(bytes, 2, (unsigned char *)bits);
    else if (map->shift == 3)
        to_bits(bytes, 3, (unsigned char *)bits);
    else
        to_bits(bytes, map->shift, (unsigned char *)bits);
    runner->gave_up |= !lk_byte_set_add_page(&area->sets[map->use], page, bits);
}

static void close_map(lk_runner *runner, lk_area *area, lk_map *map)
{
    const uint64_t pages = pages_of(map->region);
    while (map->is_shared && atomic_load(&runner->team->running) > 0)
        (void)sched_yield();
    for (uint64_t first; (first = atomic_fetch_add(&map->closed, PAGES_AT_A_TIME)) < pages;)
        for (uint64_t page = first; page < pages && page < first + PAGES_AT_A_TIME; page++)
            close_page(runner, area, map, page);
}

void lk_close_maps(lk_runner *runner)
{
    atomic_fetch_sub(&runner->team->running, 1);
    for (lk_area *area = runner->areas; area; area = area->next)
        for (unsigned atomic = 0; atomic < 2; atomic++)
            if (area->maps[atomic])
                close_map(runner, area, area->maps[atomic]);
}

void lk_free_maps(lk_team *team)
{
    for (lk_map *map = team->maps, *next; map; map = next) {
        next = map->next;
        free(map);
    }
}
