/* From a signed distance to cut cells, in four passes that each need the last one's neighbours.
 * They run once, so the bulky steps are calls, which keeps the module small. */
#include "tile.cuh"

static __device__ __noinline__ void take_samples(lk_extent extent, const double *d_distance,
                                                 site here, lk_scalar_samples *samples)
{
    double block[27];
    LK_UNROLL
    for (int k = 0; k < 27; k++)
        block[k] = d_distance[moved_by(extent, here, k % 3 - 1, k / 3 % 3 - 1, k / 9 - 1).cell];
    lk_scalar_sample(block, samples);
}

static __device__ __noinline__ int cut_walls(const lk_scalar_samples *samples,
                                             const double *aperture, lk_scalar_patch *walls)
{
    return lk_scalar_cut_walls(samples, aperture, walls);
}

LK_POINTWISE int find_walls(const lk_geometry &geometry, const site &here, lk_scalar_patch *walls)
{
    lk_scalar_samples samples;
    double aperture[LK_SCALAR_FACES];
    take_samples(geometry.extent, geometry.d_distance, here, &samples);
    load_faces(geometry.extent, geometry.d_aperture, here, aperture);
    return cut_walls(&samples, aperture, walls);
}

LK_POINTWISE bool has_open_face(const lk_geometry &geometry, const site &here)
{
    double aperture[LK_SCALAR_FACES];
    load_faces(geometry.extent, geometry.d_aperture, here, aperture);
    return lk_scalar_is_unknown(aperture);
}

LK_SCALAR_KERNEL lk_scalar_volumes(lk_geometry geometry)
{
    for_each_cell(geometry.extent, [&](const site &here) {
        lk_scalar_samples samples;
        take_samples(geometry.extent, geometry.d_distance, here, &samples);
        geometry.d_kappa[here.cell] = lk_scalar_kappa(&samples);
    });
}

LK_SCALAR_KERNEL lk_scalar_apertures(lk_geometry geometry)
{
    for_each_cell(geometry.extent, [&](const site &here) {
        lk_scalar_samples samples;
        take_samples(geometry.extent, geometry.d_distance, here, &samples);
        LK_UNROLL
        for (int axis = 0; axis < 3; axis++)
            geometry.d_aperture[axis][here.cell] = lk_scalar_aperture(
                &samples, axis, geometry.d_kappa[moved(geometry.extent, here, axis, -1).cell],
                geometry.d_kappa[here.cell]);
    });
}

LK_SCALAR_KERNEL lk_scalar_marks(lk_geometry geometry)
{
    for_each_cell(geometry.extent, [&](const site &here) {
        double around[LK_SCALAR_FACES], aperture[LK_SCALAR_FACES];
        load_around(geometry.extent, geometry.d_distance, here, around);
        geometry.d_gap[here.cell] = lk_scalar_gap(geometry.d_distance[here.cell], around);
        geometry.d_area[here.cell] = 0.0;
        load_faces(geometry.extent, geometry.d_aperture, here, aperture);
        if (!lk_scalar_is_unknown(aperture)) {
            geometry.d_marks[here.cell] = 0;
            return;
        }
        int mark = LK_SCALAR_MARK_UNKNOWN;
        LK_UNROLL
        for (int axis = 0; axis < 3; axis++) {
            const site low = moved(geometry.extent, here, axis, -1);
            const double distance = lk_scalar_face_distance(geometry.d_distance[low.cell],
                                                            geometry.d_distance[here.cell]);
            if (distance > 0.0 && has_open_face(geometry, low))
                mark |= LK_SCALAR_MARK_OPEN << axis;
        }
        if (lk_scalar_is_cut(geometry.d_kappa[here.cell], aperture)) {
            lk_scalar_patch walls[2];
            const int count = find_walls(geometry, here, walls);
            mark |= lk_scalar_wall_marks(walls, count);
            geometry.d_area[here.cell] = lk_scalar_wall_area(walls, count);
        }
        geometry.d_marks[here.cell] = uint8_t(mark);
    });
}

LK_SCALAR_KERNEL lk_scalar_kinds(lk_geometry geometry)
{
    for_each_cell(geometry.extent, [&](const site &here) {
        const unsigned mark = geometry.d_marks[here.cell];
        unsigned nearby = mark;
        LK_UNROLL
        for (int face = 0; face < LK_SCALAR_FACES; face++)
            nearby |= geometry.d_marks[beside(geometry.extent, here, face).cell];
        const int kind = LK_ROW_ACTIVE | (nearby & LK_SCALAR_MARK_CUT ? LK_ROW_IRREGULAR : 0);
        geometry.d_kinds[here.cell] = uint8_t(mark & LK_SCALAR_MARK_UNKNOWN ? kind : 0);
    });
}
