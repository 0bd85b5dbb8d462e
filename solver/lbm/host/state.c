/* Moving populations in and out: initial states, downloads, moments and snapshots. */
#include "front.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *const level_names[LK_LBM_MAX_LEVELS] = {"level0", "level1"};

enum { CLOCK_VALUES = 1 + LK_LBM_MAX_LEVELS };

static lk_array level_shape(const lk_lbm *lbm, int level, lk_dtype dtype)
{
    const lk_lbm_box extent = lk_lbm_extent(&lbm->setup, level);
    return lk_array_view(level_names[level], dtype, 3,
                         (size_t[]){(size_t)extent.y1, (size_t)extent.x1, LK_LBM_Q}, NULL);
}

static double stored_value(const lk_lbm *lbm, const void *values, size_t index)
{
    if (lbm->setup.precision == LK_FLOAT64)
        return ((const double *)values)[index];
    /* Copied as bytes, because a download widens these in place. */
    float value;
    memcpy(&value, (const char *)values + index * sizeof value, sizeof value);
    return value;
}

/* Finds the array in `set` that has the name, type and shape of `wanted`. */
static lk_status find_like(const lk_arrays *set, lk_array wanted, const void **data, lk_error *err)
{
    const lk_array *found = lk_arrays_find(set, wanted.name);
    if (!found)
        return lk_fail(err, LK_ERR_ARGUMENT, "there is no array %s", wanted.name);
    if (found->dtype != wanted.dtype || found->rank != wanted.rank ||
        memcmp(found->shape, wanted.shape, (size_t)wanted.rank * sizeof(size_t)) != 0)
        return lk_fail(err, LK_ERR_ARGUMENT,
                       "%s does not fit the case: it has %zu values of %s, and the case needs %zu "
                       "of %s in %zu rows",
                       wanted.name, lk_array_count(found), lk_dtype_name(found->dtype),
                       lk_array_count(&wanted), lk_dtype_name(wanted.dtype), wanted.shape[0]);
    *data = found->data;
    return LK_OK;
}

static lk_status load(lk_lbm *lbm, const uint64_t clock[CLOCK_VALUES],
                      const void *const levels[LK_LBM_MAX_LEVELS], const void *force, lk_error *err)
{
    lk_lbm_engine *engine = lbm->engine;
    lbm->loaded_at = engine->clock = clock[0];
    memset(lbm->loaded_force, 0, sizeof lbm->loaded_force);
    if (force)
        memcpy(lbm->loaded_force, force, (size_t)lbm->setup.body_count * sizeof(lk_lbm_force));
    for (int level = 0; level < lk_lbm_level_count(&lbm->setup) && level < LK_LBM_MAX_LEVELS;
         level++) {
        engine->current[level] = (int)(clock[1 + level] & 1);
        LK_TRY(lk_lbm_watch(lbm, engine->load(engine, level, levels[level], err)));
    }
    lbm->condition = LBM_READY;
    return LK_OK;
}

static lk_status to_stored(const lk_lbm *lbm, const lk_arrays *populations, int level,
                           lk_arrays *stored, lk_error *err)
{
    const lk_array shape = level_shape(lbm, level, LK_FLOAT64);
    const void *physical = NULL;
    lk_array *array = NULL;
    LK_TRY(find_like(populations, shape, &physical, err));
    LK_TRY(lk_arrays_add(stored, shape.name, lbm->setup.precision, 3, shape.shape, &array, err));
    for (size_t i = 0, count = lk_array_count(array); i < count; i++) {
        const double value = ((const double *)physical)[i] - lk_lbm_weight((int)(i % LK_LBM_Q));
        if (array->dtype == LK_FLOAT64)
            ((double *)array->data)[i] = value;
        else
            ((float *)array->data)[i] = (float)value;
    }
    return LK_OK;
}

lk_status lk_lbm_initialize(lk_lbm *lbm, const lk_arrays *populations, lk_error *err)
{
    LK_TRY(lk_lbm_usable(lbm, true, err));
    lk_arrays stored = {0};
    lk_status status = LK_OK;
    for (int level = 0; populations && status == LK_OK && level < lk_lbm_level_count(&lbm->setup);
         level++)
        status = to_stored(lbm, populations, level, &stored, err);
    if (status == LK_OK)
        status = load(lbm, (uint64_t[CLOCK_VALUES]){0},
                      (const void *[]){stored.items[0].data, stored.items[1].data}, NULL, err);
    lk_arrays_free(&stored);
    return status;
}

static lk_status download(lk_lbm *lbm, bool physical, lk_arrays *out, lk_error *err)
{
    static const char *const axes[] = {"y", "x", "direction"};
    LK_TRY(lk_lbm_usable(lbm, false, err));
    const bool leaves_only = physical || lbm->setup.schedule == LK_LBM_FUSED;
    for (int level = 0; level < lk_lbm_level_count(&lbm->setup); level++) {
        const lk_array shape =
            level_shape(lbm, level, physical ? LK_FLOAT64 : lbm->setup.precision);
        lk_array *array = NULL;
        LK_TRY(lk_arrays_add(out, shape.name, shape.dtype, 3, shape.shape, &array, err));
        array->axes = axes;
        LK_TRY(lk_lbm_watch(lbm,
                            lbm->engine->read(lbm->engine, level, lk_lbm_extent(&lbm->setup, level),
                                              leaves_only, array->data, err)));
        for (size_t i = physical ? lk_array_count(array) : 0; i-- > 0;)
            ((double *)array->data)[i] =
                stored_value(lbm, array->data, i) + lk_lbm_weight((int)(i % LK_LBM_Q));
    }
    return LK_OK;
}

lk_status lk_lbm_download(lk_lbm *lbm, lk_arrays *out, lk_error *err)
{
    return download(lbm, true, out, err);
}

lk_status lk_lbm_download_raw(lk_lbm *lbm, lk_arrays *out, lk_error *err)
{
    return download(lbm, false, out, err);
}

static lk_lbm_moments moments_of(const lk_lbm *lbm, int level, const void *values, size_t cell)
{
    /* Storage is after the collision, which has added the whole force to the momentum. */
    const double half = 0.5 / (1 + level);
    lk_lbm_moments sum = {0, -half * lbm->setup.force[0], -half * lbm->setup.force[1]};
    for (int q = 0; q < LK_LBM_Q; q++) {
        const double f = stored_value(lbm, values, cell * LK_LBM_Q + (size_t)q);
        sum.density += f;
        sum.ux += lk_lbm_ex(q) * f;
        sum.uy += lk_lbm_ey(q) * f;
    }
    sum.density += 1;
    return sum;
}

lk_status lk_lbm_read_moments(lk_lbm *lbm, int level, lk_lbm_box box, lk_lbm_moments *moments,
                              lk_error *err)
{
    LK_TRY(lk_lbm_usable(lbm, false, err));
    if (level < 0 || level >= lk_lbm_level_count(&lbm->setup))
        return lk_fail(err, LK_ERR_ARGUMENT, "the case has no level %d", level);
    const lk_lbm_box extent = lk_lbm_extent(&lbm->setup, level);
    if (box.x0 < 0 || box.y0 < 0 || box.x0 >= box.x1 || box.y0 >= box.y1 || box.x1 > extent.x1 ||
        box.y1 > extent.y1)
        return lk_fail(err, LK_ERR_ARGUMENT,
                       "(%d, %d, %d, %d) is no box of cells within level %d's (0, 0, %d, %d)",
                       box.x0, box.y0, box.x1, box.y1, level, extent.x1, extent.y1);
    const size_t cells = lk_lbm_area(box);
    void *values = malloc(cells * LK_LBM_Q * lk_dtype_size(lbm->setup.precision));
    if (!values)
        return lk_fail(err, LK_ERR_MEMORY, "no host memory to read %zu cells", cells);
    const lk_status status =
        lk_lbm_watch(lbm, lbm->engine->read(lbm->engine, level, box, true, values, err));
    for (size_t cell = 0; status == LK_OK && cell < cells; cell++)
        moments[cell] = moments_of(lbm, level, values, cell);
    free(values);
    return status;
}

lk_status lk_lbm_snapshot(lk_lbm *lbm, lk_arrays *out, lk_error *err)
{
    LK_TRY(lk_lbm_download_raw(lbm, out, err));
    lk_array *array = NULL;
    LK_TRY(lk_arrays_add(out, "clock", LK_UINT64, 1, (size_t[]){CLOCK_VALUES}, &array, err));
    uint64_t *clock = array->data;
    clock[0] = lbm->engine->clock;
    for (int level = 0; level < LK_LBM_MAX_LEVELS; level++)
        clock[1 + level] = (uint64_t)lbm->engine->current[level];
    return lk_lbm_add_force(lbm, out, err);
}

lk_status lk_lbm_restore(lk_lbm *lbm, const lk_arrays *snapshot, lk_error *err)
{
    LK_TRY(lk_lbm_usable(lbm, true, err));
    const void *levels[LK_LBM_MAX_LEVELS] = {0}, *clock = NULL, *force = NULL;
    for (int level = 0; level < lk_lbm_level_count(&lbm->setup); level++)
        LK_TRY(find_like(snapshot, level_shape(lbm, level, lbm->setup.precision), &levels[level],
                         err));
    LK_TRY(find_like(snapshot, lk_array_view("clock", LK_UINT64, 1, (size_t[]){CLOCK_VALUES}, NULL),
                     &clock, err));
    const size_t force_shape[] = {(size_t)lbm->setup.body_count, 3};
    if (force_shape[0])
        LK_TRY(find_like(snapshot, lk_array_view("force", LK_FLOAT64, 2, force_shape, NULL), &force,
                         err));
    return load(lbm, clock, levels, force, err);
}
