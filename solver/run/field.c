/* Grids of fields, and their form for NumPy. */
#include "run_files.h"

#include <errno.h>
#include <lockstep/npy.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

lk_status lk_grid_add(lk_grid *grid, const char *name, size_t components, double **values,
                      lk_error *err)
{
    size_t shape[4];
    int rank = 0;
    for (int axis = grid->rank - 1; axis >= 0; axis--)
        shape[rank++] = grid->cells[axis];
    if (components > 1)
        shape[rank++] = components;
    lk_array *array;
    LK_TRY(lk_arrays_add(&grid->fields, name, LK_FLOAT64, rank, shape, &array, err));
    *values = array->data;
    return LK_OK;
}

void lk_scene_free(lk_scene *scene)
{
    for (size_t i = 0; i < LK_MAX_GRIDS; i++)
        lk_arrays_free(&scene->grids[i].fields);
    scene->grid_count = 0;
}

static lk_status add_member(const lk_scene *scene, size_t grid, lk_array member, lk_array *members,
                            size_t *count, lk_error *err)
{
    lk_array *added = &members[(*count)++];
    *added = member;
    if (grid > 0 && snprintf(added->name, sizeof added->name, "%s_%s", scene->grids[grid].name,
                             member.name) >= (int)sizeof added->name)
        return lk_fail(err, LK_ERR_ARGUMENT, "the field name '%s' is too long", member.name);
    return LK_OK;
}

static lk_status list_members(const lk_scene *scene, lk_arrays *centres, lk_array *members,
                              size_t *count, lk_error *err)
{
    for (size_t index = 0; index < scene->grid_count; index++) {
        const lk_grid *grid = &scene->grids[index];
        for (size_t field = 0; field < grid->fields.count; field++)
            LK_TRY(add_member(scene, index, grid->fields.items[field], members, count, err));
        for (int axis = 0; axis < grid->rank; axis++) {
            const char name[] = {(char)('x' + axis), '\0'};
            lk_array *line;
            LK_TRY(lk_arrays_add(&centres[index], name, LK_FLOAT64, 1, &grid->cells[axis], &line,
                                 err));
            for (size_t i = 0; i < grid->cells[axis]; i++)
                ((double *)line->data)[i] = grid->origin[axis] + ((double)i + 0.5) * grid->spacing;
            LK_TRY(add_member(scene, index, *line, members, count, err));
        }
    }
    return LK_OK;
}

lk_status lk_scene_write_npz(const lk_scene *scene, const char *path, lk_error *err)
{
    lk_arrays centres[LK_MAX_GRIDS] = {0};
    lk_array members[LK_MAX_GRIDS * (LK_MAX_ARRAYS + 3)];
    size_t count = 0;
    lk_status status = list_members(scene, centres, members, &count, err);
    if (status == LK_OK)
        status = lk_folder_write_npz(path, members, count, err);
    for (size_t i = 0; i < LK_MAX_GRIDS; i++)
        lk_arrays_free(&centres[i]);
    return status;
}

lk_status lk_folder_write_npz(const char *path, const lk_array *arrays, size_t count, lk_error *err)
{
    lk_path temporary;
    LK_TRY(lk_path_format(&temporary, err, "%s.%ld.tmp", path, (long)getpid()));
    LK_TRY(lk_npz_write(temporary.text, arrays, count, err));
    if (rename(temporary.text, path) == 0)
        return LK_OK;
    lk_error_set(err, LK_ERR_IO, "cannot write %s: %s", path, strerror(errno));
    unlink(temporary.text);
    return LK_ERR_IO;
}
