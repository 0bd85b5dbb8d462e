/* How far apart the two sides of a pairing are, element by element. */
#pragma once

#include "fetch.h"

#include <lockstep/compare.h>

typedef struct {
    uint64_t differing, mismatches; /* elements with other bits; those beyond the tolerance */
    uint64_t max_ulp;
    double max_absolute;
    /* If there are mismatches, the first: its type, its bytes into the range, and its values. */
    lk_dtype type;
    bool type_is_guessed;
    uint64_t offset;
    lk_place first;
    const lk_value_store *stores[LK_SIDES]; /* until the next fetch; NULL if not known */
} lk_distance;

typedef struct {
    lk_dtype forced, hint; /* LK_DTYPE_COUNT for none; the type of a store comes between them */
    lk_tolerance tolerance;
} lk_measure_rule;

/* Both sides have fetched the pairing, whose ranges exist and have one size. */
lk_distance lk_measure_pairing(const lk_fetcher fetchers[LK_SIDES], size_t pairing,
                               const lk_measure_rule *rule);
