/* Advection: the survey that sets the sub-steps, and the stages of one. */
#include "tile.cuh"

/* Totals: the largest outflow of an uncut cell; the largest pace of any. */
LK_SCALAR_KERNEL lk_scalar_survey(lk_geometry geometry, lk_flow flow, double courant,
                                  double *d_partials)
{
    double totals[2] = {0.0, 0.0};
    for_each_cell(geometry.extent, [&](const site &here) {
        const unsigned mark = geometry.d_marks[here.cell];
        if (!(mark & LK_SCALAR_MARK_UNKNOWN))
            return;
        double velocity[LK_SCALAR_FACES];
        load_faces(geometry.extent, flow.d_velocity, here, velocity);
        double pace = lk_scalar_turnover(courant, velocity);
        if (mark & LK_SCALAR_MARK_CUT)
            pace = lk_scalar_pace(pace, geometry.d_kappa[here.cell]);
        else
            totals[0] = lk_scalar_larger(totals[0], lk_scalar_outflow(courant, velocity));
        totals[1] = lk_scalar_larger(totals[1], pace);
    });
    store_partials(totals, 0, d_partials);
}

/* Marks and lists the small cells. The list's count must start at 0. */
LK_SCALAR_KERNEL lk_scalar_small_cells(lk_geometry geometry, lk_flow flow, lk_stage stage,
                                       double small_cell_courant)
{
    for_each_cell(geometry.extent, [&](const site &here) {
        bool small = false;
        if (geometry.d_marks[here.cell] & LK_SCALAR_MARK_CUT) {
            double velocity[LK_SCALAR_FACES];
            load_faces(geometry.extent, flow.d_velocity, here, velocity);
            small = lk_scalar_is_small(lk_scalar_turnover(stage.courant, velocity),
                                       geometry.d_kappa[here.cell], small_cell_courant);
        }
        stage.d_is_small[here.cell] = small;
        if (small)
            stage.d_small_cells[1 + atomicAdd(stage.d_small_cells, 1U)] = uint32_t(here.cell);
    });
}

/* Of an unknown. Unless it is `near_wall`, every cell within reach is an unknown, and none beside
 * it is small. */
LK_POINTWISE lk_scalar_faces faces_of(const lk_geometry &geometry, const lk_flow &flow,
                                      const lk_stage &stage, const double *d_field,
                                      const site &here, bool near_wall)
{
    double velocity[LK_SCALAR_FACES], line[3][5];
    unsigned known = ~0U;
    load_faces(geometry.extent, flow.d_velocity, here, velocity);
    LK_UNROLL
    for (int k = 0; k < 15; k++)
        line[k / 5][k % 5] = d_field[moved(geometry.extent, here, k / 5, k % 5 - 2).cell];
    if (near_wall) {
        LK_UNROLL
        for (int k = 0; k < 15; k++)
            if (k % 5 != 2 &&
                !geometry.d_kinds[moved(geometry.extent, here, k / 5, k % 5 - 2).cell])
                known ^= 1U << k;
    }
    lk_scalar_faces faces;
    LK_UNROLL
    for (int face = 0; face < LK_SCALAR_FACES; face++) {
        const int first = face / 2 * 5 + face % 2;
        faces.outward[face] = lk_scalar_outward(stage.courant, face, velocity[face]);
        faces.value[face] =
            lk_scalar_face_value(stage.advection, velocity[face], line[face / 2] + face % 2,
                                 (known >> first) & 1, (known >> (first + 3)) & 1);
    }
    if (near_wall && stage.small_count) {
        LK_UNROLL
        for (int face = 0; face < LK_SCALAR_FACES; face++) {
            const int other = beside(geometry.extent, here, face).cell;
            if (faces.outward[face] < 0.0 && stage.d_is_small[other])
                faces.value[face] = stage.d_mixed[other];
        }
    }
    return faces;
}

/* One block finds the new values of the small cells, which are few. */
LK_SCALAR_KERNEL lk_scalar_mix(lk_geometry geometry, lk_flow flow, lk_stage stage,
                               const double *d_field, double *d_scratch)
{
    const uint32_t *d_cells = stage.d_small_cells + 1;
    for (unsigned k = threadIdx.x; k < stage.small_count; k += LK_SCALAR_TILE_WIDTH)
        stage.d_mixed[d_cells[k]] = d_field[d_cells[k]];
    __syncthreads();
    for (int round = 0; round < LK_SCALAR_MIXING_ROUNDS; round++) {
        bool all_settled = true;
#pragma unroll 1
        for (unsigned k = threadIdx.x; k < stage.small_count; k += LK_SCALAR_TILE_WIDTH) {
            const site here = site_of(geometry.extent, d_cells[k]);
            const lk_scalar_faces faces = faces_of(geometry, flow, stage, d_field, here, true);
            bool settled = false;
            d_scratch[k] = lk_scalar_mixed(&faces, geometry.d_kappa[here.cell], d_field[here.cell],
                                           stage.d_mixed[here.cell], &settled);
            all_settled = all_settled && settled;
        }
        __syncthreads();
        for (unsigned k = threadIdx.x; k < stage.small_count; k += LK_SCALAR_TILE_WIDTH)
            stage.d_mixed[d_cells[k]] = d_scratch[k];
        if (__syncthreads_and(all_settled))
            return;
    }
}

/* One stage from `d_field`. The second of a sub-step is given its `d_start`, which may be `d_next`,
 * and ends it. Total: the leak. */
LK_SCALAR_KERNEL lk_scalar_advect(lk_geometry geometry, lk_flow flow, lk_stage stage,
                                  const double *__restrict__ d_field, const double *d_start,
                                  double *d_next, double *d_partials)
{
    double totals[1] = {0.0};
    for_each_cell(geometry.extent, [&](const site &here) {
        const unsigned kind = geometry.d_kinds[here.cell];
        if (!kind) {
            d_next[here.cell] = 0.0;
            return;
        }
        const bool near_wall = kind & LK_ROW_IRREGULAR;
        const double start = d_start ? d_start[here.cell] : 0.0;
        const double kappa = near_wall ? geometry.d_kappa[here.cell] : 1.0;
        const lk_scalar_faces faces = faces_of(geometry, flow, stage, d_field, here, near_wall);
        double own = d_field[here.cell];
        const double loss = lk_scalar_loss(&faces, own);
        double next = own - (near_wall ? loss / kappa : loss);
        if (near_wall && stage.small_count && stage.d_is_small[here.cell])
            own = next = stage.d_mixed[here.cell];
        totals[0] += lk_scalar_leak(&faces, own);
        d_next[here.cell] = d_start ? lk_scalar_heun(start, next) : next;
    });
    store_partials(totals, 1, d_partials);
}
