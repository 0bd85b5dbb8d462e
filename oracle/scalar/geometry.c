#include "bed.h"

#include <stdlib.h>
#include <string.h>

static lk_scalar_samples samples_of(const lk_bed *bed, size_t cell)
{
    double block[27];
    for (int k = 0; k < 27; k++)
        block[k] = bed->distance[lk_box_shift(bed->box, cell, k % 3 - 1, k / 3 % 3 - 1, k / 9 - 1)];
    lk_scalar_samples samples;
    lk_scalar_sample(block, &samples);
    return samples;
}

static int walls_of(const lk_bed *bed, size_t cell, lk_scalar_patch walls[2])
{
    const lk_scalar_samples samples = samples_of(bed, cell);
    double aperture[LK_SCALAR_FACES];
    lk_box_faces(bed->box, bed->aperture, cell, aperture);
    return lk_scalar_cut_walls(&samples, aperture, walls);
}

static void measure(lk_bed *bed)
{
    const lk_box *box = bed->box;
    LK_BOX_PARALLEL(box)
    for (size_t cell = 0; cell < box->count; cell++) {
        const lk_scalar_samples samples = samples_of(bed, cell);
        bed->kappa[cell] = lk_scalar_kappa(&samples);
    }
    LK_BOX_PARALLEL(box)
    for (size_t cell = 0; cell < box->count; cell++) {
        const lk_scalar_samples samples = samples_of(bed, cell);
        for (int face = 0; face < LK_SCALAR_FACES; face += 2)
            bed->aperture[face / 2][cell] = lk_scalar_aperture(
                &samples, face / 2, bed->kappa[box->beside[cell][face]], bed->kappa[cell]);
    }
}

/* Returns the number of facets. */
static size_t classify(lk_bed *bed)
{
    const lk_box *box = bed->box;
    size_t facets = 0;
    for (size_t cell = 0; cell < box->count; cell++) {
        double aperture[LK_SCALAR_FACES];
        lk_scalar_patch walls[2];
        lk_box_faces(box, bed->aperture, cell, aperture);
        lk_bed_cell *here = &bed->cells[cell];
        here->unknown = lk_scalar_is_unknown(aperture);
        here->cut = here->unknown && lk_scalar_is_cut(bed->kappa[cell], aperture);
        here->facet_count = (uint8_t)(here->cut ? walls_of(bed, cell, walls) : 0);
        here->first_facet = (uint32_t)facets;
        facets += here->facet_count;
    }
    for (size_t cell = 0; cell < box->count; cell++)
        for (int face = 0; face < LK_SCALAR_FACES; face += 2) {
            const size_t low = box->beside[cell][face];
            bed->cells[cell].open[face / 2] =
                bed->cells[cell].unknown && bed->cells[low].unknown &&
                lk_scalar_face_distance(bed->distance[low], bed->distance[cell]) > 0.0;
        }
    return facets;
}

static void make_facets(lk_bed *bed, size_t cell)
{
    lk_scalar_surroundings around;
    int k = 0;
    for (int dz = -LK_SCALAR_REACH; dz <= LK_SCALAR_REACH; dz++)
        for (int dy = -LK_SCALAR_REACH; dy <= LK_SCALAR_REACH; dy++)
            for (int dx = -LK_SCALAR_REACH; dx <= LK_SCALAR_REACH; dx++, k++) {
                const size_t other = lk_box_shift(bed->box, cell, dx, dy, dz);
                around.distance[k] = bed->distance[other];
                around.unknown[k] = bed->cells[other].unknown;
            }
    lk_scalar_patch walls[2];
    const int count = walls_of(bed, cell, walls);
    lk_scalar_facet *facets = &bed->facets[bed->cells[cell].first_facet];
    for (int which = 0; which < count; which++)
        facets[which] = lk_scalar_make_facet(&around, walls, count, which, (uint32_t)cell);
}

static uint8_t mark_of(const lk_bed_cell *cell)
{
    int mark = cell->unknown * LK_SCALAR_MARK_UNKNOWN + cell->cut * LK_SCALAR_MARK_CUT +
               cell->facet_count * LK_SCALAR_MARK_FACET;
    for (int axis = 0; axis < 3; axis++)
        mark += cell->open[axis] * (LK_SCALAR_MARK_OPEN << axis);
    return (uint8_t)mark;
}

lk_status lk_bed_set_solid(void *engine, const double *distance, lk_scalar_layout *layout,
                           lk_error *err)
{
    lk_bed *bed = engine;
    const lk_box *box = bed->box;
    memcpy(bed->distance, distance, box->count * sizeof *distance);
    measure(bed);
    layout->facet_count = classify(bed);

    free(bed->facets);
    bed->facets = calloc(layout->facet_count + 1, sizeof *bed->facets);
    layout->facets = calloc(layout->facet_count + 1, sizeof *layout->facets);
    layout->marks = malloc(box->count);
    if (!bed->facets || !layout->facets || !layout->marks)
        return lk_fail(err, LK_ERR_MEMORY, "no host memory for %zu facets", layout->facet_count);

    LK_BOX_PARALLEL(box)
    for (size_t cell = 0; cell < box->count; cell++) {
        layout->marks[cell] = mark_of(&bed->cells[cell]);
        if (bed->cells[cell].facet_count > 0)
            make_facets(bed, cell);
    }
    memcpy(layout->facets, bed->facets, layout->facet_count * sizeof *bed->facets);
    return LK_OK;
}
