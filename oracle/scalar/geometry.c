#include "bed.h"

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

static void classify(lk_bed *bed)
{
    const lk_box *box = bed->box;
    LK_BOX_PARALLEL(box)
    for (size_t cell = 0; cell < box->count; cell++) {
        double aperture[LK_SCALAR_FACES], around[LK_SCALAR_FACES];
        lk_scalar_patch walls[2];
        lk_box_faces(box, bed->aperture, cell, aperture);
        lk_box_around(box, bed->distance, cell, around);
        lk_bed_cell *here = &bed->cells[cell];
        here->unknown = lk_scalar_is_unknown(aperture);
        here->cut = here->unknown && lk_scalar_is_cut(bed->kappa[cell], aperture);
        const int count = here->cut ? walls_of(bed, cell, walls) : 0;
        here->wall_marks = here->cut ? lk_scalar_wall_marks(walls, count) : 0;
        bed->area[cell] = lk_scalar_wall_area(walls, count);
        bed->gap[cell] = lk_scalar_gap(bed->distance[cell], around);
    }
    for (size_t cell = 0; cell < box->count; cell++)
        for (int face = 0; face < LK_SCALAR_FACES; face += 2) {
            const size_t low = box->beside[cell][face];
            bed->cells[cell].open[face / 2] =
                bed->cells[cell].unknown && bed->cells[low].unknown &&
                lk_scalar_face_distance(bed->distance[low], bed->distance[cell]) > 0.0;
        }
}

static uint8_t mark_of(const lk_bed_cell *cell)
{
    int mark = cell->unknown * LK_SCALAR_MARK_UNKNOWN + cell->wall_marks;
    for (int axis = 0; axis < 3; axis++)
        mark += cell->open[axis] * (LK_SCALAR_MARK_OPEN << axis);
    return (uint8_t)mark;
}

lk_status lk_bed_set_solid(void *engine, const double *distance, uint8_t *marks, lk_error *err)
{
    (void)err;
    lk_bed *bed = engine;
    const lk_box *box = bed->box;
    memcpy(bed->distance, distance, box->count * sizeof *distance);
    measure(bed);
    classify(bed);
    for (size_t cell = 0; cell < box->count; cell++)
        marks[cell] = mark_of(&bed->cells[cell]);
    return LK_OK;
}
