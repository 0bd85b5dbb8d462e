#include <lockstep/euler_batch.h>

#include <string.h>

static lk_status check_grid(const lk_euler_grid *grid, lk_error *err)
{
    LK_TRY(lk_euler_shape_check(grid->shape, err));
    const int *tiles = grid->tiles;
    if (tiles[0] < 1 || tiles[1] < 1 || tiles[2] < 1 || (grid->shape.dims == 2 && tiles[2] != 1) ||
        (double)tiles[0] * tiles[1] * tiles[2] > LK_EULER_MAX_PATCHES)
        return lk_fail(err, LK_ERR_ARGUMENT, "cannot tile a %dD box with %d x %d x %d patches",
                       grid->shape.dims, tiles[0], tiles[1], tiles[2]);
    return LK_OK;
}

lk_status lk_euler_grid_state(const lk_euler_grid *grid, const lk_array *start, lk_arrays *set,
                              lk_array **out, lk_error *err)
{
    static const char *const axes[] = {"z", "y", "x", "unknown"};
    LK_TRY(check_grid(grid, err));
    const lk_euler_shape shape = grid->shape;
    const size_t edge = (size_t)shape.patch_size;
    const size_t extents[] = {shape.dims == 3 ? edge * (size_t)grid->tiles[2] : 1,
                              edge * (size_t)grid->tiles[1], edge * (size_t)grid->tiles[0],
                              (size_t)shape.dims + 2 + (size_t)shape.aux};
    if (start && (start->dtype != shape.dtype || start->rank != 4 ||
                  memcmp(start->shape, extents, sizeof extents) != 0))
        return lk_fail(err, LK_ERR_ARGUMENT, "the state must be %s with shape [%zu, %zu, %zu, %zu]",
                       lk_dtype_name(shape.dtype), extents[0], extents[1], extents[2], extents[3]);
    LK_TRY(lk_arrays_add(set, "state", shape.dtype, 4, extents, out, err));
    (*out)->axes = axes;
    if (start)
        memcpy((*out)->data, start->data, lk_array_bytes(start));
    return LK_OK;
}

lk_status lk_euler_grid_read(const lk_euler_grid *grid, const lk_array *state, double eigenvalue,
                             lk_arrays *set, lk_error *err)
{
    lk_array *added = NULL;
    LK_TRY(lk_euler_grid_state(grid, state, set, &added, err));
    LK_TRY(
        lk_arrays_add(set, "eigenvalue", grid->shape.dtype, 1, (const size_t[]){1}, &added, err));
    lk_euler_set(added, 0, eigenvalue);
    return LK_OK;
}
