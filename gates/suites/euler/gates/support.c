#include "suite.h"

workload workload_create(lk_euler_shape shape, lk_euler_layout layout, size_t count)
{
    workload load = {0};
    lk_assert_ok(lk_euler_batch_create(shape, layout, count, &load.batch, LK_ERR));
    lk_euler_batch_seed(load.batch, SEED, 0.9);
    lk_assert_ok(lk_euler_expect(load.batch, &load.expected, LK_ERR));
    return load;
}

void workload_destroy(workload *load)
{
    lk_euler_batch_destroy(load->batch);
    lk_arrays_free(&load->expected);
}

lk_status apply_and_check(lk_euler *solver, const workload *load, lk_error *err)
{
    /* Where the results are unphysical, the comparison says more. */
    const lk_status status = lk_euler_apply(solver, err);
    if (status == LK_OK || status == LK_ERR_CHECK)
        LK_TRY(lk_euler_check(load->batch, &load->expected, 0, err));
    return status;
}

lk_device *open_device(bool wanted)
{
    lk_device *device = NULL;
    if (wanted)
        lk_assert_ok(lk_device_open(0, &device, LK_ERR));
    return device;
}

lk_euler *create_solver(lk_euler_variant variant, lk_euler_batch *batch, lk_device *device)
{
    lk_euler *solver = NULL;
    lk_assert_ok(lk_euler_create(variant, batch, device, &solver, LK_ERR));
    return solver;
}

const char *describe(lk_euler_variant variant, lk_euler_shape shape)
{
    static char text[128];
    char name[LK_EULER_NAME_SIZE];
    lk_euler_variant_name(variant, name);
    snprintf(text, sizeof text, "%s, %dD, size %d, %d aux, %s", name, shape.dims, shape.patch_size,
             shape.aux, lk_dtype_name(shape.dtype));
    return text;
}
