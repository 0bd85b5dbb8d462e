/* A density or pressure that is not positive is reported with its patch and volume. */
#include "suite.h"

#include <math.h>
#include <string.h>

static const lk_euler_shape shape = {3, 4, 0, LK_FLOAT64};

typedef struct {
    int x, y, z;
    double density, energy; /* what they are multiplied by */
    const char *words;
} defect;

static void plant(lk_euler_batch *batch, size_t patch, defect d)
{
    const int edge = shape.patch_size + 2, volume = ((d.z + 1) * edge + d.y + 1) * edge + d.x + 1;
    for (int k = 0; k <= 4; k += 4) {
        const size_t at = lk_euler_index(batch, batch->input, patch, (size_t)volume, k);
        lk_euler_set(batch->input, at, lk_euler_get(batch->input, at) * (k ? d.energy : d.density));
    }
}

/* Calls `check` with a solver of each kernel: the memory mode and the threads change none. */
static void for_each_kernel(void **state, void (*check)(lk_euler *solver, lk_euler_batch *batch))
{
    lk_device *device = open_device(*(const bool *)*state);
    for (size_t i = 0; i < LK_EULER_VARIANTS; i++) {
        const lk_euler_variant variant = lk_euler_variant_at(i);
        if ((variant.engine == LK_EULER_DEVICE) != (device != NULL) || variant.openmp ||
            variant.memory != LK_EULER_RESIDENT)
            continue;
        lk_euler_shape own = shape;
        own.dtype = variant.layout == LK_EULER_SOA ? LK_FLOAT32 : LK_FLOAT64;
        workload load = workload_create(own, variant.layout, 2);
        lk_euler *solver = create_solver(variant, load.batch, device);
        check(solver, load.batch);
        /* The control: with good input again, the same solver reports nothing. */
        lk_euler_batch_seed(load.batch, SEED, 0.9);
        lk_assert_ok(apply_and_check(solver, &load, LK_ERR));
        lk_euler_destroy(solver);
        workload_destroy(&load);
    }
    lk_device_close(device);
}

static void check_bad_inputs(lk_euler *solver, lk_euler_batch *batch)
{
    static const defect defects[] = {
        {1, 2, 3, -1, 1, "patch 1, volume (1, 2, 3): the density is -"},
        {3, 0, 2, 1, -1, "patch 1, volume (3, 0, 2): the pressure is -"},
        /* The two signs cancel under the root of the speed of sound. */
        {0, 1, 0, -1, -1, "patch 1, volume (0, 1, 0): the density is -"},
        {2, 2, 1, 0, 1, "patch 1, volume (2, 2, 1): the density is 0 in the input"},
        {-1, 3, 1, 1, -1, "patch 1, volume (-1, 3, 1): the pressure is -"},
        {0, 0, 4, 1, NAN, "patch 1, volume (0, 0, 4): the pressure is "}};
    for (size_t i = 0; i < LK_COUNT(defects); i++) {
        lk_euler_batch_seed(batch, SEED, 0.9);
        plant(batch, 1, defects[i]);
        lk_assert_fails(lk_euler_apply(solver, LK_ERR), LK_ERR_CHECK, defects[i].words);
        assert_true(isfinite(lk_euler_get(batch->eigenvalues, 0)));
    }
}

void bad_input_is_located(void **state)
{
    for_each_kernel(state, check_bad_inputs);
}

/* Sound in this dense, hot volume is twenty times too fast for the step, which more than empties
 * it. Its neighbours gain what it loses, so it alone goes bad. */
static void check_bad_update(lk_euler *solver, lk_euler_batch *batch)
{
    plant(batch, 1, (defect){2, 1, 3, 100, 40000, NULL});
    lk_error err;
    assert_int_equal(lk_euler_apply(solver, &err), LK_ERR_CHECK);
    lk_assert(strstr(err.message, "patch 1, volume (2, 1, 3): the density is -") &&
                  strstr(err.message, "after the update"),
              "the report was: %s", err.message);
}

void bad_update_is_located(void **state)
{
    for_each_kernel(state, check_bad_update);
}
