/* The order in which the host takes stages and patches. */
#include "host/solver.h"
#include "stages.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

size_t lk_euler_host_scratch_bytes(lk_euler_variant variant, lk_euler_shape shape)
{
    if (variant.engine == LK_EULER_DEVICE || variant.order != LK_EULER_BATCHED)
        return 0;
    const int values = lk_euler_stages_fp64[variant.engine].scratch_values[shape.dims - 2];
    return (size_t)values * lk_euler_volumes(shape, 1) * lk_dtype_size(shape.dtype);
}

lk_status lk_euler_host_create(lk_euler *solver, lk_error *err)
{
    const lk_euler_batch *batch = solver->batch;
    euler_host *host = &solver->host;
    const bool single = batch->shape.dtype == LK_FLOAT32;
    host->stages = &(single ? lk_euler_stages_fp32 : lk_euler_stages_fp64)[solver->variant.engine];
    host->threads = solver->variant.openmp ? omp_get_max_threads() : 1;
    if ((size_t)host->threads > batch->count)
        host->threads = (int)batch->count;
    if (solver->variant.order == LK_EULER_VOLUMEWISE)
        return LK_OK;

    solver->geometry.scratch =
        lk_euler_scratch_strides(batch, host->stages->scratch_values[batch->shape.dims - 2]);
    const size_t slots =
        solver->variant.order == LK_EULER_BATCHED ? batch->count : (size_t)host->threads;
    const size_t bytes =
        slots * (size_t)solver->geometry.scratch.patch * lk_dtype_size(batch->shape.dtype);
    host->scratch = malloc(bytes);
    if (!host->scratch)
        return lk_fail(err, LK_ERR_MEMORY, "no host memory for %zu bytes of scratch", bytes);
    memset(host->scratch, 0xff, bytes);
    return LK_OK;
}

static euler_task task_for(const lk_euler *solver, size_t patch)
{
    const lk_euler_batch *batch = solver->batch;
    const euler_geometry g = solver->geometry;
    const size_t size = lk_dtype_size(batch->shape.dtype);
    const size_t slot =
        solver->variant.order == LK_EULER_BATCHED ? patch : (size_t)omp_get_thread_num();
    char *scratch = solver->host.scratch;
    return (euler_task){
        .geometry = g,
        .dims = batch->shape.dims,
        .patch = batch->patches[patch],
        .input = (const char *)batch->input->data + patch * (size_t)g.input.patch * size,
        .scratch = scratch ? scratch + slot * (size_t)g.scratch.patch * size : NULL,
        .output = (char *)batch->output->data + patch * (size_t)g.output.patch * size,
        .eigenvalue = (char *)batch->eigenvalues->data + patch * size,
        .physics = solver->host.stages->physics};
}

/* One pass over the patches, with `count` stages for each. */
static void sweep(const lk_euler *solver, euler_stage *const *stages, size_t count)
{
#pragma omp parallel for schedule(static) num_threads(solver->host.threads)
    for (size_t patch = 0; patch < solver->batch->count; patch++) {
        const euler_task task = task_for(solver, patch);
        for (size_t i = 0; i < count; i++)
            stages[i](&task);
    }
}

void lk_euler_host_update(const lk_euler *solver)
{
    const euler_stages *stages = solver->host.stages;
    switch (solver->variant.order) {
    case LK_EULER_BATCHED:
        for (size_t i = 0; i < LK_COUNT(stages->staged); i++)
            sweep(solver, &stages->staged[i], 1);
        break;
    case LK_EULER_PATCHWISE:
        sweep(solver, stages->staged, LK_COUNT(stages->staged));
        break;
    case LK_EULER_VOLUMEWISE:
        sweep(solver, &stages->volumewise, 1);
        break;
    }
}
