/* The oracle shares its arithmetic with the solver, so parity cannot see a mistake there. This
 * holds it to the scheme as a textbook writes it, in long double and with none of the shared code.
 */
#include "suite.h"

#include <float.h>
#include <math.h>

typedef struct {
    long double q[5];
} vector;

static const long double adiabatic_index = 1.4L;

static long double pressure(int dims, vector s)
{
    long double kinetic = 0;
    for (int axis = 0; axis < dims; axis++)
        kinetic += s.q[1 + axis] * s.q[1 + axis] / (2 * s.q[0]);
    return (adiabatic_index - 1) * (s.q[dims + 1] - kinetic);
}

static long double eigenvalue(int dims, int axis, vector s)
{
    return fabsl(s.q[1 + axis] / s.q[0]) + sqrtl(adiabatic_index * pressure(dims, s) / s.q[0]);
}

static long double flux(int dims, int axis, vector s, int k)
{
    const long double velocity = s.q[1 + axis] / s.q[0], p = pressure(dims, s);
    return s.q[k] * velocity + (k == 1 + axis ? p : 0) + (k == dims + 1 ? p * velocity : 0);
}

static long double rusanov(int dims, int axis, vector left, vector right, int k)
{
    const long double speed = fmaxl(eigenvalue(dims, axis, left), eigenvalue(dims, axis, right));
    return (flux(dims, axis, left, k) + flux(dims, axis, right, k)) / 2 -
           speed * (right.q[k] - left.q[k]) / 2;
}

static vector input_at(const lk_euler_batch *batch, size_t patch, size_t volume)
{
    vector s = {{0}};
    for (int k = 0; k < batch->shape.dims + 2; k++)
        s.q[k] = lk_euler_get(batch->input, lk_euler_index(batch, batch->input, patch, volume, k));
    return s;
}

static vector updated(const lk_euler_batch *batch, size_t patch, size_t volume)
{
    const int dims = batch->shape.dims;
    const size_t size = (size_t)batch->shape.patch_size, edge = size + 2;
    const size_t steps[] = {1, edge, edge * edge};
    const size_t at = volume % size + 1 + (volume / size % size + 1) * steps[1] +
                      (dims == 3 ? (volume / size / size + 1) * steps[2] : 0);
    const long double h = (long double)batch->patches[patch].size / size;
    const vector centre = input_at(batch, patch, at);
    vector next = centre;
    for (int axis = 0; axis < (dims == 3 ? 3 : 2); axis++) {
        const vector below = input_at(batch, patch, at - steps[axis]);
        const vector above = input_at(batch, patch, at + steps[axis]);
        for (int k = 0; k < dims + 2; k++)
            next.q[k] -=
                batch->patches[patch].dt / h *
                (rusanov(dims, axis, centre, above, k) - rusanov(dims, axis, below, centre, k));
    }
    return next;
}

/* The energy reaches 4.3 and takes a few roundings at that size, each of at most 2 epsilon. */
static lk_status check_value(const lk_euler_batch *batch, const lk_array *array, size_t index,
                             long double want, lk_error *err)
{
    const double bound = 16 * (array->dtype == LK_FLOAT32 ? FLT_EPSILON : DBL_EPSILON);
    const double got = lk_euler_get(array, index);
    if (fabsl(got - want) <= bound)
        return LK_OK;
    char place[128];
    lk_euler_place(batch, array, index, place, sizeof place);
    return lk_fail(err, LK_ERR_CHECK, "%s: got %.17g, but the textbook has %.17Lg", place, got,
                   want);
}

static lk_status check_patch(const lk_euler_batch *batch, size_t patch, lk_error *err)
{
    const int dims = batch->shape.dims;
    long double largest = 0;
    for (size_t volume = 0; volume < lk_euler_volumes(batch->shape, 0); volume++) {
        const vector want = updated(batch, patch, volume);
        for (int k = 0; k < dims + 2; k++)
            LK_TRY(check_value(batch, batch->output,
                               lk_euler_index(batch, batch->output, patch, volume, k), want.q[k],
                               err));
        for (int axis = 0; axis < dims; axis++)
            largest = fmaxl(largest, eigenvalue(dims, axis, want));
    }
    return check_value(batch, batch->eigenvalues, patch, largest, err);
}

static const lk_euler_shape shapes[] = {
    {2, 7, 0, LK_FLOAT64}, {2, 7, 1, LK_FLOAT32}, {3, 5, 1, LK_FLOAT64}, {3, 5, 0, LK_FLOAT32}};

void oracle_equals_textbook(void **state)
{
    (void)state;
    for (size_t i = 0; i < 2 * LK_COUNT(shapes); i++) {
        workload load = workload_create(shapes[i / 2], (lk_euler_layout)(i % 2), 20);
        lk_euler_oracle_update(load.batch);
        for (size_t patch = 0; patch < load.batch->count; patch++)
            lk_assert_ok(check_patch(load.batch, patch, LK_ERR));
        workload_destroy(&load);
    }
}

void textbook_rejects_a_longer_step(void **state)
{
    (void)state;
    for (size_t i = 0; i < LK_COUNT(shapes); i++) {
        workload load = workload_create(shapes[i], LK_EULER_AOS, 2);
        const double dt = load.batch->patches[1].dt;
        load.batch->patches[1].dt *= 1 + (shapes[i].dtype == LK_FLOAT32 ? 1e-4 : 1e-13);
        lk_euler_oracle_update(load.batch);
        load.batch->patches[1].dt = dt;
        lk_assert_ok(check_patch(load.batch, 0, LK_ERR));
        lk_assert_fails(check_patch(load.batch, 1, LK_ERR), LK_ERR_CHECK, "patch 1, volume (");
        workload_destroy(&load);
    }
}
