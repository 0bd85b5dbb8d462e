/* A periodic grid as a table of neighbours, and sums over it in the agreed order. */
#pragma once

#include <lockstep/scalar_engine.h>

/* A loop whose passes are independent. Small grids are not worth waking threads for. */
#define LK_BOX_PRAGMA(text) _Pragma(#text)
#define LK_BOX_PARALLEL(box) LK_BOX_PRAGMA(omp parallel for if ((box)->count > 100000))

typedef struct {
    int cells[3];
    size_t count;
    uint32_t (*beside)[LK_SCALAR_FACES]; /* the cell beyond each face */
} lk_box;

/* Returns false if there is no memory. */
bool lk_box_init(lk_box *box, const int cells[3]);
void lk_box_release(lk_box *box);

/* The cell at an offset from another. */
size_t lk_box_shift(const lk_box *box, size_t cell, int dx, int dy, int dz);

/* The sum of a[cell] * b[cell], or of a[cell] if b is NULL. */
double lk_box_sum(const lk_box *box, const double *a, const double *b);

/* The largest magnitude, or NaN if there is one. */
double lk_box_largest(const lk_box *box, const double *values);

/* The values on a cell's six faces, from three arrays of low faces. */
void lk_box_faces(const lk_box *box, double *const low[3], size_t cell,
                  double faces[LK_SCALAR_FACES]);

/* The values in the six cells beside one. */
static inline void lk_box_around(const lk_box *box, const double *values, size_t cell,
                                 double around[LK_SCALAR_FACES])
{
    for (int face = 0; face < LK_SCALAR_FACES; face++)
        around[face] = values[box->beside[cell][face]];
}
