/* A buffer has no type, and may hold several. The elements that differ are sorted by theirs. */
#include "measure.h"

#include <math.h>

enum { BATCH = 512, SKIPPED_BYTES = 64, SAMPLED_PAIRS = 4096 };

typedef struct {
    size_t count;
    uint64_t offsets[BATCH], values[LK_SIDES][BATCH];
} batch;

typedef struct {
    const lk_fetcher *fetchers;
    const lk_fetched *sides[LK_SIDES];
    const lk_range *range; /* the new side's */
    const lk_measure_rule *rule;
    lk_dtype guess;
    batch *batches[2][LK_DTYPE_COUNT]; /* of types that are known, and guessed */
    lk_distance found;
} gauge;

static const lk_value_store *store_at(const gauge *g, size_t side, uint64_t offset)
{
    const lk_fetcher *fetcher = &g->fetchers[side];
    const uint16_t *stores = g->sides[side]->stores;
    const size_t number =
        stores ? stores[(offset + g->range->offset % LK_VALUE_WORD) / LK_VALUE_WORD] : 0;
    return number && number <= fetcher->stores.count ? &fetcher->stores.items[number - 1] : NULL;
}

static bool is_everyday_float(uint32_t word)
{
    return (word >> 23 & 0xff) - 87 < 80;
}

/* Only to show values by: no tolerance holds for a type that was guessed. */
static lk_dtype guess_type(const gauge *g)
{
    size_t nonzero[2] = {0}, floats[2] = {0};
    const uint64_t words = g->range->size / LK_VALUE_WORD;
    const uint64_t step = words / SAMPLED_PAIRS | 1;
    for (uint64_t i = 0; i < words; i += step) {
        uint32_t word;
        memcpy(&word, g->sides[LK_BASE]->bytes + i * LK_VALUE_WORD, sizeof word);
        const size_t half = (i + g->range->offset / LK_VALUE_WORD) % 2;
        nonzero[half] += word != 0;
        floats[half] += is_everyday_float(word);
    }
    if (2 * (floats[0] + floats[1]) < nonzero[0] + nonzero[1] && 2 * floats[1] <= nonzero[1])
        return LK_INT32;
    return 4 * floats[0] >= 3 * floats[1] ? LK_FLOAT32 : LK_FLOAT64;
}

static lk_dtype known_type(const gauge *g, uint64_t offset)
{
    if (g->rule->forced != LK_DTYPE_COUNT)
        return g->rule->forced;
    LK_EACH_SIDE (side) {
        const lk_value_store *store = store_at(g, !side, offset);
        if (store && store->type < LK_DTYPE_COUNT)
            return store->type;
    }
    return g->rule->hint;
}

static void note_first(gauge *g, const batch *held, const lk_mismatches *kind, lk_dtype type,
                       bool guessed)
{
    lk_distance *found = &g->found;
    if (!kind->count || (found->mismatches && found->offset < held->offsets[kind->first.index]))
        return;
    found->mismatches += !found->mismatches;
    found->offset = held->offsets[kind->first.index];
    found->first = kind->first;
    found->type = type;
    found->type_is_guessed = guessed;
    LK_EACH_SIDE (side)
        found->stores[side] = store_at(g, side, found->offset);
}

static void compare_batch(gauge *g, lk_dtype type, bool guessed)
{
    batch *held = g->batches[guessed][type];
    const lk_array got = lk_array_view("", type, 1, &held->count, held->values[LK_NEW]);
    const lk_array want = lk_array_view("", type, 1, &held->count, held->values[LK_BASE]);
    lk_difference difference = {0};
    (void)lk_compare(&got, &want, guessed ? NULL : &g->rule->tolerance, &difference, NULL);
    const uint64_t before = g->found.mismatches;
    note_first(g, held, &difference.values, type, guessed);
    note_first(g, held, &difference.nan_mask, type, guessed);
    note_first(g, held, &difference.infinities, type, guessed);
    g->found.mismatches = before + difference.mismatches;
    g->found.differing += difference.mismatches + difference.tolerated;
    g->found.max_ulp =
        difference.max_ulp > g->found.max_ulp ? difference.max_ulp : g->found.max_ulp;
    g->found.max_absolute = fmax(g->found.max_absolute, difference.max_absolute);
    held->count = 0;
}

/* Takes the element that holds a byte which differs, and returns where it ends. */
static uint64_t take_element(gauge *g, uint64_t offset)
{
    lk_dtype type = known_type(g, offset);
    const bool guessed = type == LK_DTYPE_COUNT;
    if (guessed && g->guess == LK_DTYPE_COUNT)
        g->guess = guess_type(g);
    type = guessed ? g->guess : type;
    type = type == LK_COMPLEX64 ? LK_FLOAT32 : type == LK_COMPLEX128 ? LK_FLOAT64 : type;
    uint64_t lead = (g->range->offset + offset) % lk_dtype_size(type);
    if (lead > offset || offset - lead + lk_dtype_size(type) > g->range->size) {
        type = LK_UINT8;
        lead = 0;
    }
    const size_t size = lk_dtype_size(type);
    batch **held = &g->batches[guessed][type];
    *held = *held ? *held : lk_zeroed(sizeof **held);
    (*held)->offsets[(*held)->count] = offset - lead;
    LK_EACH_SIDE (side)
        memcpy((char *)(*held)->values[side] + (*held)->count * size,
               g->sides[side]->bytes + offset - lead, size);
    if (++(*held)->count == BATCH)
        compare_batch(g, type, guessed);
    return offset - lead + size;
}

lk_distance lk_measure_pairing(const lk_fetcher fetchers[LK_SIDES], size_t pairing,
                               const lk_measure_rule *rule)
{
    gauge g = {.fetchers = fetchers,
               .sides = {&fetchers[LK_BASE].fetched[pairing], &fetchers[LK_NEW].fetched[pairing]},
               .range = &fetchers->plan->pairings.items[pairing].sides[LK_NEW],
               .rule = rule,
               .guess = LK_DTYPE_COUNT};
    const unsigned char *a = g.sides[LK_BASE]->bytes, *b = g.sides[LK_NEW]->bytes;
    for (uint64_t at = 0; at < g.range->size;) {
        if (a[at] != b[at])
            at = take_element(&g, at);
        else if (at % SKIPPED_BYTES == 0 && g.range->size - at >= SKIPPED_BYTES &&
                 memcmp(a + at, b + at, SKIPPED_BYTES) == 0)
            at += SKIPPED_BYTES;
        else
            at++;
    }
    for (size_t guessed = 0; guessed < LK_COUNT(g.batches); guessed++)
        for (lk_dtype type = 0; type < LK_DTYPE_COUNT; type++) {
            if (g.batches[guessed][type] && g.batches[guessed][type]->count)
                compare_batch(&g, type, guessed);
            free(g.batches[guessed][type]);
        }
    return g.found;
}
