/* Every variant against the oracle, bit for bit. */
#include "host/solver.h"
#include "suite.h"

#include <math.h>

/* Each size that has a kernel of its own; a single volume; sizes that fill no vector or warp; and
 * sizes that are marched in several parts, some with tiles that overhang. */
static const lk_euler_shape shapes[] = {
    {2, 1, 0, LK_FLOAT64},  {2, 5, 2, LK_FLOAT64}, {2, 8, 0, LK_FLOAT64}, {2, 16, 0, LK_FLOAT64},
    {2, 19, 1, LK_FLOAT64}, {3, 1, 0, LK_FLOAT64}, {3, 3, 2, LK_FLOAT64}, {3, 4, 0, LK_FLOAT64},
    {3, 6, 0, LK_FLOAT64},  {3, 8, 0, LK_FLOAT64}, {3, 9, 1, LK_FLOAT64}, {3, 15, 0, LK_FLOAT64}};

static lk_euler_shape shape_at(size_t index)
{
    lk_euler_shape shape = shapes[index / 2];
    shape.dtype = index % 2 ? LK_FLOAT32 : LK_FLOAT64;
    return shape;
}

/* Runs every variant of the batch's layout, the device's or with no device the host's. */
static size_t check_variants(const workload *load, lk_device *device)
{
    size_t checked = 0;
    for (size_t i = 0; i < LK_EULER_VARIANTS; i++) {
        const lk_euler_variant variant = lk_euler_variant_at(i);
        if ((variant.engine == LK_EULER_DEVICE) != (device != NULL) ||
            variant.layout != load->batch->layout)
            continue;
        lk_euler *solver = create_solver(variant, load->batch, device);
        lk_error err;
        if (apply_and_check(solver, load, &err) != LK_OK)
            lk_gate_fail("%s, seed %d: %s", describe(variant, load->batch->shape), SEED,
                         err.message);
        lk_euler_destroy(solver);
        checked++;
    }
    return checked;
}

void variants_equal_oracle(void **state)
{
    lk_device *device = open_device(*(const bool *)*state);
    size_t checked = 0;
    uint64_t checksum = 0;
    for (size_t i = 0; i < 2 * LK_COUNT(shapes); i++) {
        for (int layout = LK_EULER_AOS; layout <= LK_EULER_SOA; layout++) {
            const lk_euler_shape shape = shape_at(i);
            const size_t count = lk_euler_volumes(shape, 0) > 1000  ? 1
                                 : lk_euler_volumes(shape, 0) > 200 ? 2
                                                                    : 3;
            workload load = workload_create(shape, (lk_euler_layout)layout, count);
            checked += check_variants(&load, device);
            checksum = 31 * checksum + lk_checksum_set(&load.batch->arrays);
            workload_destroy(&load);
        }
    }
    lk_device_close(device);
    lk_gate_golden("batches", checksum);
    lk_gate_note("%zu variants on %zu shapes", checked / (2 * LK_COUNT(shapes)),
                 2 * LK_COUNT(shapes));
}

/* Many blocks share a multiprocessor only on a real device, and only in a large batch. */
void large_batches_equal_oracle(void **state)
{
    (void)state;
    lk_device *device = open_device(true);
    for (size_t i = 0; i < 2 * LK_COUNT(shapes); i++) {
        workload load = workload_create(shape_at(i), (lk_euler_layout)(i / 2 % 2),
                                        lk_euler_volumes(shape_at(i), 0) > 1000 ? 211 : 1021);
        check_variants(&load, device);
        workload_destroy(&load);
    }
    lk_device_close(device);
}

static void poison_halo_corners(lk_euler_batch *batch)
{
    const size_t edge = (size_t)batch->shape.patch_size + 2;
    for (size_t volume = 0; volume < lk_euler_volumes(batch->shape, 1); volume++) {
        int halo_axes = 0;
        size_t rest = volume;
        for (int axis = 0; axis < batch->shape.dims; axis++, rest /= edge)
            halo_axes += rest % edge == 0 || rest % edge == edge - 1;
        for (int k = 0; halo_axes > 1 && k < batch->shape.dims + 2 + batch->shape.aux; k++)
            lk_euler_set(batch->input, lk_euler_index(batch, batch->input, 0, volume, k), NAN);
    }
}

void halo_corners_have_no_effect(void **state)
{
    lk_device *device = open_device(*(const bool *)*state);
    const lk_euler_shape cases[] = {{2, 5, 1, LK_FLOAT32}, {3, 4, 0, LK_FLOAT64}};
    for (size_t i = 0; i < 2 * LK_COUNT(cases); i++) {
        workload load = workload_create(cases[i / 2], (lk_euler_layout)(i % 2), 2);
        poison_halo_corners(load.batch);
        check_variants(&load, device);
        workload_destroy(&load);
    }
    lk_device_close(device);
}

static void drop_last_tile(lk_euler *solver)
{
    solver->geometry.tiling.count--;
}

static void drop_last_stage(lk_euler *solver)
{
    solver->device.schedule.count--;
}

static void read_only_the_first_patch(lk_euler *solver)
{
    solver->geometry.input.patch = 0;
}

static void forget_aux(lk_euler *solver)
{
    solver->geometry.aux = 0;
}

static void lengthen_a_step(lk_euler *solver)
{
    solver->batch->patches[1].dt *= 1 + 1e-12;
}

void parity_rejects_altered_schedules(void **state)
{
    (void)state;
    static const struct {
        lk_euler_order order;
        void (*alter)(lk_euler *solver);
        const char *count, *place;
    } defects[] = {
        {LK_EULER_PATCHWISE, drop_last_tile, "126 of 378", "patch 2, volume (0, 0), density"},
        {LK_EULER_BATCHED, drop_last_stage, "3 of 378", ", eigenvalue: got 0,"},
        {LK_EULER_VOLUMEWISE, read_only_the_first_patch, "252 of 378", ", volume ("},
        {LK_EULER_PATCHWISE, forget_aux, "75 of 378", "patch 0, volume (0, 0), auxiliary value 0"},
        {LK_EULER_VOLUMEWISE, lengthen_a_step, " of 378", "at patch 1, "}};
    lk_device *device = open_device(true);
    for (size_t i = 0; i < LK_COUNT(defects); i++) {
        workload load = workload_create((lk_euler_shape){2, 5, 1, LK_FLOAT64}, LK_EULER_AOS, 3);
        const lk_euler_variant variant = {.engine = LK_EULER_DEVICE, .order = defects[i].order};
        lk_euler *solver = create_solver(variant, load.batch, device);
        /* A good update comes first: what it leaves on the device must not cover for the bad one.
         */
        lk_assert_ok(apply_and_check(solver, &load, LK_ERR));
        defects[i].alter(solver);
        lk_assert_fails(apply_and_check(solver, &load, LK_ERR), LK_ERR_CHECK, defects[i].count);
        lk_assert_fails(apply_and_check(solver, &load, LK_ERR), LK_ERR_CHECK, defects[i].place);
        lk_euler_destroy(solver);
        workload_destroy(&load);
    }
    lk_device_close(device);
}
