/* A Gaussian that a uniform flow carries round the box, at a fixed Courant number. */
#include "suite.h"

#include <math.h>
#include <stdlib.h>

static const double width = 0.06, diffusivity = 1e-3, courant = 0.4;

typedef struct {
    int axes;     /* 1: along x; 2: along the diagonal of x and y */
    double turns; /* round the box */
    int cells;    /* of the coarser of two grids */
    lk_scalar_advection scheme;
} journey;

static double exact(const journey *way, int cells, size_t cell, double time)
{
    const double variance = width * width + 2.0 * diffusivity * time;
    double value = 1.0;
    for (int axis = 0; axis < way->axes; axis++, cell /= (size_t)cells) {
        const double x =
            remainder(((double)(cell % (size_t)cells) + 0.5) / cells - 0.5 - time, 1.0);
        value *= width / sqrt(variance) * exp(-0.5 * x * x / variance);
    }
    return value;
}

static double largest_error(bool on_gpu, const journey *way, int cells)
{
    const lk_scalar_grid grid = {{cells, way->axes == 2 ? cells : 2, 2}, 1.0 / cells};
    const int steps = (int)lround(way->turns * cells * way->axes / courant);
    bed box = {.device = open_device(on_gpu), .count = lk_scalar_cell_count(&grid)};
    box.solver = new_solver(box.device, &grid);
    lk_assert_ok(lk_scalar_set_time_step(box.solver, way->turns / steps, LK_ERR));
    lk_assert_ok(lk_scalar_add(box.solver, "c", diffusivity, way->scheme, LK_ERR));
    double *values = bed_field(&box, "c");
    for (size_t cell = 0; cell < box.count; cell++)
        values[cell] = 1.0;
    for (int axis = 0; axis < way->axes; axis++)
        lk_assert_ok(lk_scalar_set_array(box.solver, (lk_scalar_array)axis, values, LK_ERR));
    for (size_t cell = 0; cell < box.count; cell++)
        values[cell] = exact(way, cells, cell, 0.0);
    lk_assert_ok(lk_scalar_set_field(box.solver, "c", values, LK_ERR));
    for (int step = 0; step < steps; step++)
        lk_assert_ok(lk_scalar_advance(box.solver, LK_ERR));
    assert_true(fabs(bed_census(&box).advection.bulk_courant - courant) <= 1e-12);

    lk_assert_ok(lk_scalar_get_field(box.solver, "c", values, LK_ERR));
    double error = 0.0;
    for (size_t cell = 0; cell < box.count; cell++)
        error = fmax(error, fabs(values[cell] - exact(way, cells, cell, way->turns)));
    free(values);
    close_bed(&box);
    return error;
}

static lk_status judge_order(bool on_gpu, journey way, double error[2], lk_error *err)
{
    error[0] = largest_error(on_gpu, &way, way.cells);
    error[1] = largest_error(on_gpu, &way, 2 * way.cells);
    if (log2(error[0] / error[1]) >= 1.8)
        return LK_OK;
    return lk_fail(err, LK_ERR_CHECK, "the error falls from %.3g to %.3g, at order %.2f", error[0],
                   error[1], log2(error[0] / error[1]));
}

void advection_is_second_order(void **state)
{
    const scale *size = *state;
    const journey along = {1, 1.0, 128, LK_SCALAR_KOREN};
    const journey across = size->on_gpu ? (journey){2, 1.0, 128, LK_SCALAR_KOREN}
                                        : (journey){2, 0.0625, 64, LK_SCALAR_KOREN};
    double axis[2], diagonal[2];
    lk_assert_ok(judge_order(size->on_gpu, along, axis, LK_ERR));
    lk_assert_ok(judge_order(size->on_gpu, across, diagonal, LK_ERR));
    lk_gate_note(
        "largest errors: %.2g and %.2g along an axis of %d and %d cells, and %.2g and %.2g "
        "along a diagonal of %d and %d",
        axis[0], axis[1], along.cells, 2 * along.cells, diagonal[0], diagonal[1], across.cells,
        2 * across.cells);

    lk_assert_fails(
        judge_order(size->on_gpu, (journey){1, 1.0, 64, LK_SCALAR_UPWIND}, axis, LK_ERR),
        LK_ERR_CHECK, "at order 0.");
}
