#include <lockstep/array.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name;
    size_t size;
} dtypes[LK_DTYPE_COUNT] = {
    [LK_FLOAT16] = {"float16", 2},
    [LK_FLOAT32] = {"float32", 4},
    [LK_FLOAT64] = {"float64", 8},
    [LK_COMPLEX64] = {"complex64", 8},
    [LK_COMPLEX128] = {"complex128", 16},
    [LK_INT8] = {"int8", 1},
    [LK_INT16] = {"int16", 2},
    [LK_INT32] = {"int32", 4},
    [LK_INT64] = {"int64", 8},
    [LK_UINT8] = {"uint8", 1},
    [LK_UINT16] = {"uint16", 2},
    [LK_UINT32] = {"uint32", 4},
    [LK_UINT64] = {"uint64", 8},
    [LK_BOOL] = {"bool", 1},
};

size_t lk_dtype_size(lk_dtype dtype)
{
    return dtypes[dtype].size;
}

const char *lk_dtype_name(lk_dtype dtype)
{
    return dtypes[dtype].name;
}

lk_array lk_array_view(const char *name, lk_dtype dtype, int rank, const size_t *shape, void *data)
{
    lk_array array = {.dtype = dtype, .rank = rank, .data = data};
    snprintf(array.name, sizeof array.name, "%s", name);
    for (int axis = 0; axis < rank; axis++)
        array.shape[axis] = shape[axis];
    return array;
}

size_t lk_array_count(const lk_array *array)
{
    size_t count = 1;
    for (int axis = 0; axis < array->rank; axis++)
        count *= array->shape[axis];
    return count;
}

size_t lk_array_bytes(const lk_array *array)
{
    return lk_array_count(array) * lk_dtype_size(array->dtype);
}

void lk_array_place(const lk_array *array, size_t index, char *text, size_t size)
{
    size_t at[LK_MAX_RANK] = {0};
    for (int axis = array->rank - 1; axis >= 0 && array->shape[axis] > 0; axis--) {
        at[axis] = index % array->shape[axis];
        index /= array->shape[axis];
    }
    size_t used = (size_t)snprintf(text, size, "[");
    for (int axis = 0; axis < array->rank && used < size; axis++)
        used += (size_t)snprintf(text + used, size - used, "%s%s%s%zu", axis ? ", " : "",
                                 array->axes ? array->axes[axis] : "", array->axes ? " " : "",
                                 at[axis]);
    if (used < size)
        snprintf(text + used, size - used, "]");
}

size_t lk_box_count(const lk_box *box, int rank)
{
    size_t count = 1;
    for (int axis = 0; axis < rank; axis++)
        count *= box->extent[axis];
    return count;
}

size_t lk_box_index(const lk_box *box, const size_t *shape, int rank, size_t position)
{
    size_t index = 0, stride = 1;
    for (int axis = rank - 1; axis >= 0; axis--) {
        index += (box->start[axis] + position % box->extent[axis]) * stride;
        position /= box->extent[axis];
        stride *= shape[axis];
    }
    return index;
}

void lk_box_clip(lk_box *box, const size_t *tile, const size_t *shape, int rank)
{
    for (int axis = 0; axis < rank; axis++) {
        const size_t left = shape[axis] - box->start[axis];
        box->extent[axis] = left < tile[axis] ? left : tile[axis];
    }
}

bool lk_box_advance(lk_box *box, const size_t *tile, const size_t *shape, int rank)
{
    for (int axis = rank - 1; axis >= 0; axis--) {
        box->start[axis] += tile[axis];
        if (box->start[axis] < shape[axis])
            return true;
        box->start[axis] = 0;
    }
    return false;
}

lk_status lk_arrays_add(lk_arrays *set, const char *name, lk_dtype dtype, int rank,
                        const size_t *shape, lk_array **out, lk_error *err)
{
    if (set->count == LK_MAX_ARRAYS)
        return lk_fail(err, LK_ERR_ARGUMENT, "%s: a set holds at most %d arrays", name,
                       LK_MAX_ARRAYS);
    if (rank < 0 || rank > LK_MAX_RANK)
        return lk_fail(err, LK_ERR_ARGUMENT, "%s: %d axes; the limit is %d", name, rank,
                       LK_MAX_RANK);
    size_t bytes = lk_dtype_size(dtype);
    for (int axis = 0; axis < rank; axis++)
        if (__builtin_mul_overflow(bytes, shape[axis], &bytes))
            return lk_fail(err, LK_ERR_ARGUMENT, "%s: the shape is too large to address", name);
    void *data = malloc(bytes ? bytes : 1);
    if (!data)
        return lk_fail(err, LK_ERR_MEMORY, "no host memory for the %zu bytes of %s", bytes, name);
    memset(data, 0xff, bytes);
    *out = &set->items[set->count++];
    **out = lk_array_view(name, dtype, rank, shape, data);
    return LK_OK;
}

const lk_array *lk_arrays_find(const lk_arrays *set, const char *name)
{
    for (size_t i = 0; i < set->count; i++)
        if (strcmp(set->items[i].name, name) == 0)
            return &set->items[i];
    return NULL;
}

void lk_arrays_free(lk_arrays *set)
{
    for (size_t i = 0; i < set->count; i++)
        free(set->items[i].data);
    set->count = 0;
}
