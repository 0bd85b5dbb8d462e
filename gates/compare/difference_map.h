/* Where two arrays differ, gathered in constant memory while they are compared. */
#pragma once

#include "comparison.h"

#include <lockstep/result.h>

typedef struct {
    int axis;              /* of the array; -1 where a single axis is wrapped into rows */
    size_t stride, length; /* a value's place on this side is index / stride % length */
    size_t pool, cells;    /* values to a cell, and cells */
} lk_map_side;

/* The gravest outcome among its values, and the largest difference with that outcome. */
typedef struct {
    lk_value_outcome outcome;
    double gap;
} lk_map_cell;

typedef struct {
    lk_array layout;
    lk_map_side down, across;
    lk_map_cell *cells;                  /* row by row */
    size_t run_start, run_end, run_cell; /* the latest indices that share a cell */
} lk_map;

/* Makes a begun comparison fill `map`. Release it with lk_map_free, after a failure too. */
lk_status lk_map_observe(lk_map *map, lk_comparison *comparison, lk_error *err);
void lk_map_free(lk_map *map);

/* Writes the picture to the file `png`, and adds it to `result`; either may be NULL. Appends to
 * `legend` how to read it. */
lk_status lk_map_draw(const lk_map *map, const char *png, lk_result *result, const char *title,
                      lk_text *legend, lk_error *err);
