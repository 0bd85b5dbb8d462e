/* A periodic box, stepped by cutting it into haloed patches. */
#include <lockstep/euler.h>

#include <math.h>
#include <stdlib.h>

typedef struct {
    lk_euler_grid grid;
    lk_arrays storage;
    lk_array *state;
    double eigenvalue;
    lk_euler_batch *batch;
    lk_euler *solver;
} domain;

/* The flat index in the state of the first unknown of a patch's volume. */
static size_t state_index(const domain *box, size_t halo, size_t patch, size_t volume)
{
    const size_t size = (size_t)box->grid.shape.patch_size, edge = size + 2 * halo;
    size_t index = 0, stride = box->state->shape[3];
    for (int axis = 0; axis < box->grid.shape.dims; axis++) {
        const size_t tiles = (size_t)box->grid.tiles[axis], extent = tiles * size;
        index += (patch % tiles * size + volume % edge + extent - halo) % extent * stride;
        patch /= tiles;
        volume /= edge;
        stride *= extent;
    }
    return index;
}

/* Copies from the state to the batch's input, or from its output to the state. */
static void exchange(domain *box, lk_array *patches)
{
    const lk_euler_batch *batch = box->batch;
    const bool to_patches = patches == batch->input;
    const size_t volumes = lk_euler_volumes(batch->shape, to_patches);
    const size_t next_unknown = lk_euler_index(batch, patches, 0, 0, 1);
    for (size_t patch = 0; patch < batch->count; patch++) {
        for (size_t volume = 0; volume < volumes; volume++) {
            const size_t dense = state_index(box, to_patches, patch, volume);
            size_t tiled = lk_euler_index(batch, patches, patch, volume, 0);
            for (size_t k = 0; k < box->state->shape[3]; k++, tiled += next_unknown) {
                if (to_patches)
                    lk_euler_set(patches, tiled, lk_euler_get(box->state, dense + k));
                else
                    lk_euler_set(box->state, dense + k, lk_euler_get(patches, tiled));
            }
        }
    }
}

static lk_status step(void *self, uint64_t steps, lk_error *err)
{
    domain *box = self;
    for (; steps > 0; steps--) {
        exchange(box, box->batch->input);
        LK_TRY(lk_euler_apply(box->solver, err));
        exchange(box, box->batch->output);
        box->eigenvalue = 0;
        for (size_t patch = 0; patch < box->batch->count; patch++)
            box->eigenvalue = fmax(box->eigenvalue, lk_euler_get(box->batch->eigenvalues, patch));
    }
    return LK_OK;
}

static lk_status read_state(void *self, lk_arrays *set, lk_error *err)
{
    const domain *box = self;
    return lk_euler_grid_read(&box->grid, box->state, box->eigenvalue, set, err);
}

static void destroy(void *self)
{
    domain *box = self;
    lk_euler_destroy(box->solver);
    lk_euler_batch_destroy(box->batch);
    lk_arrays_free(&box->storage);
    free(box);
}

static lk_status build(domain *box, const lk_array *start, lk_euler_variant variant,
                       lk_device *device, lk_error *err)
{
    const lk_euler_grid *grid = &box->grid;
    LK_TRY(lk_euler_grid_state(grid, start, &box->storage, &box->state, err));
    const size_t count = (size_t)grid->tiles[0] * (size_t)grid->tiles[1] * (size_t)grid->tiles[2];
    LK_TRY(lk_euler_batch_create(grid->shape, variant.layout, count, &box->batch, err));
    for (size_t patch = 0; patch < count; patch++)
        box->batch->patches[patch] = grid->patch;
    return lk_euler_create(variant, box->batch, device, &box->solver, err);
}

lk_status lk_euler_domain_create(const lk_euler_grid *grid, const lk_array *start,
                                 lk_euler_variant variant, lk_device *device, lk_stepper *out,
                                 lk_euler_batch **batch, lk_error *err)
{
    *out = (lk_stepper){0};
    domain *box = calloc(1, sizeof *box);
    if (!box)
        return lk_fail(err, LK_ERR_MEMORY, "no host memory for a domain");
    box->grid = *grid;
    const lk_status status = build(box, start, variant, device, err);
    if (status != LK_OK) {
        destroy(box);
        return status;
    }
    *out = (lk_stepper){.self = box, .step = step, .read = read_state, .destroy = destroy};
    if (batch)
        *batch = box->batch;
    return LK_OK;
}
