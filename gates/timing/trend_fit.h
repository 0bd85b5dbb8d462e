/* Cuts a series into level and sloping pieces, with as few as its noise calls for. */
#pragma once

#include <lockstep/status.h>

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    double night, value;
} lk_point;

typedef struct {
    size_t start, end;     /* among the points; the end is not included */
    double centre, spread; /* of its nights: their mean, and their sum of squares about it */
    double mean, slope;    /* the slope is 0 for a level */
    double squares;        /* of the residuals */
} lk_piece;

/* `pieces` has room for `count` >= 2. The last piece has at least `least_last` points, unless it is
 * the only one, and every other at least two. */
lk_status lk_fit_pieces(const lk_point *points, size_t count, double noise, size_t least_last,
                        lk_piece *pieces, size_t *piece_count, lk_error *err);

static inline double lk_piece_value(const lk_piece *piece, double night)
{
    return piece->mean + piece->slope * (night - piece->centre);
}

/* The variance of that value, over that of one night. */
static inline double lk_piece_variance(const lk_piece *piece, double night)
{
    const double away = piece->slope != 0 ? night - piece->centre : 0;
    return 1 / (double)(piece->end - piece->start) + (away != 0 ? away * away / piece->spread : 0);
}
