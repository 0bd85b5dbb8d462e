#include "box.h"

#include <stdlib.h>

bool lk_box_init(lk_box *box, const int cells[3])
{
    box->count = 1;
    for (int axis = 0; axis < 3; axis++) {
        box->cells[axis] = cells[axis];
        box->count *= (size_t)cells[axis];
    }
    box->beside = calloc(box->count, sizeof *box->beside);
    if (!box->beside)
        return false;

    size_t stride = 1;
    for (int face = 0; face < LK_SCALAR_FACES; face += 2) {
        const size_t period = stride * (size_t)cells[face / 2];
        for (size_t start = 0; start < box->count; start += period)
            for (size_t k = 0; k < period; k++) {
                const size_t above = start + (k + stride) % period;
                box->beside[start + k][face + 1] = (uint32_t)above;
                box->beside[above][face] = (uint32_t)(start + k);
            }
        stride = period;
    }
    return true;
}

void lk_box_release(lk_box *box)
{
    free(box->beside);
}

size_t lk_box_shift(const lk_box *box, size_t cell, int dx, int dy, int dz)
{
    const int offset[3] = {dx, dy, dz};
    for (int axis = 0; axis < 3; axis++)
        for (int steps = abs(offset[axis]); steps > 0; steps--)
            cell = box->beside[cell][2 * axis + (offset[axis] > 0)];
    return cell;
}

static double fold(double sums[LK_SCALAR_TILE_WIDTH])
{
    double total = 0.0;
    for (int group = 0; group < LK_SCALAR_TILE_WIDTH; group += LK_SCALAR_FOLD_WIDTH) {
        for (int half = LK_SCALAR_FOLD_WIDTH / 2; half > 0; half /= 2)
            for (int k = group; k < group + half; k++)
                sums[k] += sums[k + half];
        total += sums[group];
    }
    return total;
}

double lk_box_sum(const lk_box *box, const double *a, const double *b)
{
    const size_t plane = (size_t)box->cells[0] * (size_t)box->cells[1];
    const size_t slab = plane * LK_SCALAR_TILE_DEPTH;
    double running[LK_SCALAR_TILE_WIDTH] = {0.0};
    size_t tile = 0;
    for (size_t bottom = 0; bottom < box->count; bottom += slab)
        for (size_t run = 0; run < plane; run += LK_SCALAR_TILE_WIDTH) {
            const size_t width =
                plane - run < LK_SCALAR_TILE_WIDTH ? plane - run : LK_SCALAR_TILE_WIDTH;
            double columns[LK_SCALAR_TILE_WIDTH] = {0.0};
            for (size_t at = bottom + run; at < bottom + slab && at < box->count; at += plane)
                for (size_t k = 0; k < width; k++)
                    columns[k] += b ? a[at + k] * b[at + k] : a[at + k];
            running[tile++ % LK_SCALAR_TILE_WIDTH] += fold(columns);
        }
    return fold(running);
}

double lk_box_largest(const lk_box *box, const double *values)
{
    double largest = 0.0;
    for (size_t cell = 0; cell < box->count; cell++)
        largest = lk_scalar_larger(largest, fabs(values[cell]));
    return largest;
}

void lk_box_faces(const lk_box *box, double *const low[3], size_t cell,
                  double faces[LK_SCALAR_FACES])
{
    for (int face = 0; face < LK_SCALAR_FACES; face++)
        faces[face] = low[face / 2][face % 2 ? box->beside[cell][face] : cell];
}
