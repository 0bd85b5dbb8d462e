#include <lockstep/euler_batch.h>

#include <lockstep/euler_physics.h>
#include <lockstep/random.h>

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

lk_status lk_euler_shape_check(lk_euler_shape shape, lk_error *err)
{
    if (shape.dims != 2 && shape.dims != 3)
        return lk_fail(err, LK_ERR_ARGUMENT, "dims must be 2 or 3, not %d", shape.dims);
    if (shape.patch_size < 1)
        return lk_fail(err, LK_ERR_ARGUMENT, "the patch size must be positive, not %d",
                       shape.patch_size);
    if (shape.aux < 0)
        return lk_fail(err, LK_ERR_ARGUMENT, "cannot have %d auxiliary values", shape.aux);
    if (shape.dtype != LK_FLOAT32 && shape.dtype != LK_FLOAT64)
        return lk_fail(err, LK_ERR_ARGUMENT, "the precision must be float32 or float64");
    const double values = pow(shape.patch_size + 2.0, shape.dims) * (shape.dims + 2.0 + shape.aux);
    if (values > LK_EULER_MAX_VALUES)
        return lk_fail(err, LK_ERR_ARGUMENT,
                       "patch size %d with %d auxiliary values makes %.3g values a patch; the "
                       "limit is %d",
                       shape.patch_size, shape.aux, values, LK_EULER_MAX_VALUES);
    return LK_OK;
}

size_t lk_euler_volumes(lk_euler_shape shape, int halo)
{
    const size_t edge = (size_t)shape.patch_size + 2 * (size_t)halo;
    return edge * edge * (shape.dims == 3 ? edge : 1);
}

static size_t values_per_volume(lk_euler_shape shape)
{
    return (size_t)shape.dims + 2 + (size_t)shape.aux;
}

size_t lk_euler_patch_bytes(lk_euler_shape shape)
{
    return (lk_euler_volumes(shape, 1) + lk_euler_volumes(shape, 0)) * values_per_volume(shape) *
           lk_dtype_size(shape.dtype);
}

static lk_status add_field(lk_euler_batch *batch, const char *name, size_t halo, lk_array **out,
                           lk_error *err)
{
    static const char *const axes[2][2][5] = {
        [LK_EULER_AOS] = {{"patch", "y", "x", "unknown"}, {"patch", "z", "y", "x", "unknown"}},
        [LK_EULER_SOA] = {{"unknown", "patch", "y", "x"}, {"unknown", "patch", "z", "y", "x"}}};
    const lk_euler_shape shape = batch->shape;
    const size_t edge = (size_t)shape.patch_size + 2 * halo;
    const bool soa = batch->layout == LK_EULER_SOA;
    size_t extents[5] = {edge, edge, edge, edge, edge};
    extents[soa ? 1 : 0] = batch->count;
    extents[soa ? 0 : shape.dims + 1] = values_per_volume(shape);
    LK_TRY(lk_arrays_add(&batch->arrays, name, shape.dtype, shape.dims + 2, extents, out, err));
    (*out)->axes = axes[batch->layout][shape.dims - 2];
    return LK_OK;
}

static lk_status allocate(lk_euler_batch *batch, lk_error *err)
{
    static const char *const by_patch[] = {"patch"};
    LK_TRY(add_field(batch, "input", 1, &batch->input, err));
    LK_TRY(add_field(batch, "output", 0, &batch->output, err));
    LK_TRY(lk_arrays_add(&batch->arrays, "eigenvalues", batch->shape.dtype, 1, &batch->count,
                         &batch->eigenvalues, err));
    batch->eigenvalues->axes = by_patch;
    batch->patches = calloc(batch->count, sizeof *batch->patches);
    if (!batch->patches)
        return lk_fail(err, LK_ERR_MEMORY, "no host memory for %zu patches", batch->count);
    return LK_OK;
}

lk_status lk_euler_batch_create(lk_euler_shape shape, lk_euler_layout layout, size_t count,
                                lk_euler_batch **out, lk_error *err)
{
    *out = NULL;
    LK_TRY(lk_euler_shape_check(shape, err));
    if (layout != LK_EULER_AOS && layout != LK_EULER_SOA)
        return lk_fail(err, LK_ERR_ARGUMENT, "there is no layout %d", (int)layout);
    if (count < 1 || count > LK_EULER_MAX_PATCHES)
        return lk_fail(err, LK_ERR_ARGUMENT, "a batch has 1 to %d patches, not %zu",
                       LK_EULER_MAX_PATCHES, count);
    lk_euler_batch *batch = calloc(1, sizeof *batch);
    if (!batch)
        return lk_fail(err, LK_ERR_MEMORY, "no host memory for a batch");
    batch->shape = shape;
    batch->layout = layout;
    batch->count = count;
    const lk_status status = allocate(batch, err);
    if (status == LK_OK)
        *out = batch;
    else
        lk_euler_batch_destroy(batch);
    return status;
}

void lk_euler_batch_destroy(lk_euler_batch *batch)
{
    if (!batch)
        return;
    lk_arrays_free(&batch->arrays);
    free(batch->patches);
    free(batch);
}

size_t lk_euler_index(const lk_euler_batch *batch, const lk_array *array, size_t patch,
                      size_t volume, int unknown)
{
    const size_t volumes = lk_euler_volumes(batch->shape, array == batch->input);
    if (batch->layout == LK_EULER_SOA)
        return ((size_t)unknown * batch->count + patch) * volumes + volume;
    return (patch * volumes + volume) * values_per_volume(batch->shape) + (size_t)unknown;
}

double lk_euler_get(const lk_array *array, size_t index)
{
    return array->dtype == LK_FLOAT32 ? ((const float *)array->data)[index]
                                      : ((const double *)array->data)[index];
}

void lk_euler_set(lk_array *array, size_t index, double value)
{
    if (array->dtype == LK_FLOAT32)
        ((float *)array->data)[index] = (float)value;
    else
        ((double *)array->data)[index] = value;
}

static void seed_patch(lk_euler_batch *batch, size_t patch, uint64_t seed, double cfl)
{
    /* Bounds |u| + sqrt(gamma p / rho) over the ranges below. */
    const double fastest = 2.55;
    const lk_euler_shape shape = batch->shape;
    lk_random numbered = lk_random_at(seed, batch->first + patch);
    lk_random random = {lk_random_next(&numbered)};

    const double size = lk_random_uniform(&random, 0.05, 0.2);
    const double stable_dt = size / shape.patch_size / (shape.dims * fastest);
    batch->patches[patch] =
        (lk_euler_patch){cfl * lk_random_uniform(&random, 0.5, 1) * stable_dt, size};

    for (size_t volume = 0; volume < lk_euler_volumes(shape, 1); volume++) {
        double q[5] = {lk_random_uniform(&random, 0.5, 1.5)};
        q[shape.dims + 1] = lk_random_uniform(&random, 0.5, 1.5) / (LK_EULER_GAMMA - 1);
        for (int axis = 0; axis < shape.dims; axis++) {
            const double velocity = lk_random_uniform(&random, -0.5, 0.5);
            q[1 + axis] = q[0] * velocity;
            q[shape.dims + 1] += 0.5 * q[1 + axis] * velocity;
        }
        for (int k = 0; k < shape.dims + 2 + shape.aux; k++)
            lk_euler_set(batch->input, lk_euler_index(batch, batch->input, patch, volume, k),
                         k < shape.dims + 2 ? q[k] : lk_random_uniform(&random, -1, 1));
    }
}

void lk_euler_batch_seed(lk_euler_batch *batch, uint64_t seed, double cfl)
{
#pragma omp parallel for if (batch->count >= 64)
    for (size_t patch = 0; patch < batch->count; patch++)
        seed_patch(batch, patch, seed, cfl);
}

void lk_euler_batch_clear(lk_euler_batch *batch)
{
    memset(batch->output->data, 0xff, lk_array_bytes(batch->output));
    memset(batch->eigenvalues->data, 0xff, lk_array_bytes(batch->eigenvalues));
}
