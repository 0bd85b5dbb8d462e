/* A host kernel of your own for `lockstep bench euler`. It needs only Lockstep's headers:
 *
 *     cc -O3 -ffp-contract=off -shared -fPIC $(pkg-config --cflags lockstep) host.c -lm -o host.so
 *     lockstep bench euler --kernels host.so --variants my-host,inline-serial
 */
#include "volume.h"

static lk_status check_shape(lk_euler_call *call, lk_error *err)
{
    return accept_shape(call->batch->shape, err);
}

static lk_status update(lk_euler_call *call, lk_error *err)
{
    (void)err;
    const lk_euler_batch *batch = call->batch;
    const int size = batch->shape.patch_size;
    double *eigenvalues = batch->eigenvalues->data;
    for (size_t patch = 0; patch < batch->count; patch++)
        eigenvalues[patch] = update_volumes(size, patch, batch->patches[patch], 0, 1,
                                            batch->input->data, batch->output->data);
    return LK_OK;
}

const lk_euler_kernel lockstep_euler_kernels_v1[] = {
    {.name = "my-host", .layout = LK_EULER_AOS, .open = check_shape, .update = update}, {0}};
