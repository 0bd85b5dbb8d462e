/* Finds the links from a level's leaves to its bodies. */
#pragma once

#include <lockstep/lbm_plan.h>

typedef struct {
    lk_lbm_box box; /* holds every cell that has a link */
    /* For each cell of the box: its first row << 8, and 1 << (q - 1) for each of its links. */
    uint32_t *map;
    /* In the order of y, x and q. A row of zeros follows, so that a kernel may read one too far. */
    lk_lbm_link_row *rows;
    size_t count;
} lbm_links;

/* Empty if the level has no body. */
lk_lbm_box lk_lbm_link_box(const lk_lbm_level *level);

/* The caller frees `map` and `rows`, after a failure too. Both are NULL if there is no body. */
lk_status lk_lbm_find_links(const lk_lbm_level *level, lbm_links *links, lk_error *err);
