#include <lockstep/euler_batch.h>
#include <lockstep/euler_box.h>
#include <lockstep/euler_physics.h>

#include <float.h>

size_t lk_euler_box_cells(const lk_euler_box *box)
{
    return (size_t)box->cells[0] * (size_t)box->cells[1] * (size_t)box->cells[2];
}

lk_status lk_euler_box_state(const lk_euler_box *box, lk_arrays *set, lk_array **out, lk_error *err)
{
    static const char *const axes[] = {"z", "y", "x", "unknown"};
    const size_t shape[] = {(size_t)box->cells[2], (size_t)box->cells[1], (size_t)box->cells[0],
                            (size_t)box->dims + 2};
    LK_TRY(lk_arrays_add(set, "state", box->dtype, 4, shape, out, err));
    (*out)->axes = axes;
    return LK_OK;
}

static lk_status refuse(const lk_euler_box *box, size_t cell, const char *quantity, double value,
                        lk_error *err)
{
    const size_t nx = (size_t)box->cells[0], ny = (size_t)box->cells[1];
    return lk_fail(err, LK_ERR_CHECK,
                   "the %s is %.9g in cell (x, y, z) = (%zu, %zu, %zu); it must be %s", quantity,
                   value, cell % nx, cell / nx % ny, cell / nx / ny,
                   value > 0 && isfinite(value) ? "more than the round-off of the energy"
                                                : "positive and finite");
}

lk_status lk_euler_box_survey(const lk_euler_box *box, const lk_array *state, double *eigenvalue,
                              lk_error *err)
{
    /* The survey is in FP64, where a pressure that FP32 rounds away is still positive. */
    const double margin = box->dtype == LK_FLOAT32 ? FLT_EPSILON : 0;
    const int dims = box->dims == 3 ? 3 : 2;
    *eigenvalue = 0;
    for (size_t cell = 0, count = lk_euler_box_cells(box); cell < count; cell++) {
        lk_euler_state s = {{0}};
        for (int k = 0; k < dims + 2; k++)
            s.q[k] = lk_euler_get(state, cell * (size_t)(dims + 2) + (size_t)k);
        const double pressure = lk_euler_derive(dims, s).pressure;
        if (!(s.q[0] > 0 && isfinite(s.q[0])))
            return refuse(box, cell, "density", s.q[0], err);
        if (!(pressure > margin * s.q[dims + 1] && pressure > 0 && isfinite(pressure)))
            return refuse(box, cell, "pressure", pressure, err);
        *eigenvalue = lk_euler_max(*eigenvalue, lk_euler_max_eigenvalue(dims, s));
    }
    return LK_OK;
}
