/* The first state of a case, from its file and its regions. */
#include <lockstep/euler_case.h>

#include <lockstep/euler_batch.h>
#include <lockstep/euler_physics.h>
#include <lockstep/npy.h>

#include <string.h>
#include <zlib.h>

static void set_gas(lk_array *state, size_t cell, lk_euler_gas gas)
{
    const size_t unknowns = state->shape[3], first = cell * unknowns;
    double energy = gas.pressure / (LK_EULER_GAMMA - 1);
    lk_euler_set(state, first, gas.density);
    for (size_t axis = 0; axis + 2 < unknowns && axis < 3; axis++) {
        lk_euler_set(state, first + 1 + axis, gas.density * gas.velocity[axis]);
        energy += 0.5 * gas.density * gas.velocity[axis] * gas.velocity[axis];
    }
    lk_euler_set(state, first + unknowns - 1, energy);
}

lk_euler_gas lk_euler_gas_at(const lk_array *state, size_t cell)
{
    const int dims = state->shape[3] == 5 ? 3 : 2;
    lk_euler_state s = {{0}};
    for (int k = 0; k < dims + 2; k++)
        s.q[k] = lk_euler_get(state, cell * state->shape[3] + (size_t)k);
    lk_euler_gas gas = {.density = s.q[0], .pressure = lk_euler_derive(dims, s).pressure};
    for (int axis = 0; axis < dims; axis++)
        gas.velocity[axis] = s.q[1 + axis] / s.q[0];
    return gas;
}

/* An array must have the shape (z, y, x, components), give or take axes of length 1. */
static lk_status check_array(const lk_array *array, const char *name, const lk_euler_box *box,
                             size_t components, lk_error *err)
{
    if (!array)
        return lk_fail(err, LK_ERR_INPUT, "there is no array \"%s\"", name);
    if (array->dtype != LK_FLOAT64 && array->dtype != LK_FLOAT32)
        return lk_fail(err, LK_ERR_INPUT, "%s: expected float64 or float32 values, found %s", name,
                       lk_dtype_name(array->dtype));
    const size_t wanted[] = {(size_t)box->cells[2], (size_t)box->cells[1], (size_t)box->cells[0],
                             components};
    bool fits = lk_array_count(array) == lk_euler_box_cells(box) * components;
    size_t next = 0;
    for (int axis = 0; fits && axis < array->rank; axis++) {
        if (array->shape[axis] == 1)
            continue;
        while (next < 3 && wanted[next] == 1)
            next++;
        fits = next < 4 && array->shape[axis] == wanted[next];
        next++;
    }
    if (fits)
        return LK_OK;
    char found[128] = "";
    for (int axis = 0; axis < array->rank; axis++)
        snprintf(found + strlen(found), sizeof found - strlen(found), "%s%zu", axis ? ", " : "",
                 array->shape[axis]);
    return lk_fail(err, LK_ERR_INPUT,
                   "%s: expected the shape (z, y, x, values) = (%zu, %zu, %zu, %zu), with or "
                   "without its axes of length 1; found (%s)",
                   name, wanted[0], wanted[1], wanted[2], components, found);
}

static lk_status take_arrays(const lk_euler_case *setup, const lk_arrays *set, lk_array *state,
                             uint64_t *checksum, lk_error *err)
{
    const lk_euler_box *box = &setup->box;
    const lk_array *density = lk_arrays_find(set, "density"),
                   *pressure = lk_arrays_find(set, "pressure");
    const lk_array *velocity = lk_arrays_find(set, "velocity");
    /* A tube's own fields have two components. */
    const bool one_component =
        setup->axes == 1 && velocity && lk_array_count(velocity) == lk_euler_box_cells(box);
    const size_t components = one_component ? 1 : (size_t)box->dims;
    LK_TRY(check_array(density, "density", box, 1, err));
    LK_TRY(check_array(velocity, "velocity", box, components, err));
    LK_TRY(check_array(pressure, "pressure", box, 1, err));
    for (size_t cell = 0, count = lk_euler_box_cells(box); cell < count; cell++) {
        lk_euler_gas gas = {.density = lk_euler_get(density, cell),
                            .pressure = lk_euler_get(pressure, cell)};
        for (size_t axis = 0; axis < components; axis++)
            gas.velocity[axis] = lk_euler_get(velocity, cell * components + axis);
        set_gas(state, cell, gas);
    }
    *checksum = crc32_z(0, state->data, lk_array_bytes(state));
    return LK_OK;
}

static lk_status take_file(const lk_euler_case *setup, lk_array *state, uint64_t *checksum,
                           lk_error *err)
{
    lk_arrays set = {0};
    LK_TRY(lk_npy_read(setup->file, &set, err));
    const lk_status status = take_arrays(setup, &set, state, checksum, err);
    lk_arrays_free(&set);
    if (status != LK_OK)
        lk_error_prefix(err, "%s", setup->file);
    return status;
}

/* Returns the number of its cells. */
static size_t lay_region(const lk_euler_case *setup, const lk_euler_region *region, lk_array *state)
{
    const lk_euler_box *box = &setup->box;
    size_t first[3] = {0, 0, 0}, end[3] = {1, 1, 1}, laid = 0;
    for (int axis = 0; axis < setup->axes && axis < 3; axis++) {
        const double low =
            fmax(region->low[axis], region->center[axis] - region->radius - box->spacing);
        const double high =
            fmin(region->high[axis], region->center[axis] + region->radius + box->spacing);
        first[axis] = (size_t)fmin(fmax(ceil(low / box->spacing - 0.5), 0), box->cells[axis]);
        end[axis] = (size_t)fmin(fmax(ceil(high / box->spacing - 0.5), 0), box->cells[axis]);
    }
    size_t at[3];
    for (at[2] = first[2]; at[2] < end[2]; at[2]++)
        for (at[1] = first[1]; at[1] < end[1]; at[1]++)
            for (at[0] = first[0]; at[0] < end[0]; at[0]++) {
                double square = 0;
                for (int axis = 0; axis < setup->axes && axis < 3; axis++) {
                    const double offset =
                        ((double)at[axis] + 0.5) * box->spacing - region->center[axis];
                    square += offset * offset;
                }
                if (square > region->radius * region->radius)
                    continue;
                set_gas(state, (at[2] * state->shape[1] + at[1]) * state->shape[2] + at[0],
                        region->gas);
                laid++;
            }
    return laid;
}

lk_status lk_euler_case_start(const lk_euler_case *setup, lk_array *state, uint64_t *file_checksum,
                              lk_error *err)
{
    *file_checksum = 0;
    if (setup->file)
        LK_TRY(take_file(setup, state, file_checksum, err));
    for (size_t index = 0; index < setup->region_count; index++)
        if (lay_region(setup, &setup->regions[index], state) == 0)
            return lk_fail(err, LK_ERR_INPUT,
                           "initial.regions[%zu] holds the centre of no cell; a cell is %g long, "
                           "and the box starts at the origin",
                           index, setup->box.spacing);
    for (size_t cell = 0, count = lk_euler_box_cells(&setup->box); !setup->file && cell < count;
         cell++)
        if (isnan(lk_euler_get(state, cell * state->shape[3])))
            return lk_fail(err, LK_ERR_INPUT,
                           "initial.regions: none holds cell (x, y, z) = (%zu, %zu, %zu); start "
                           "with one that has no limits",
                           cell % state->shape[2], cell / state->shape[2] % state->shape[1],
                           cell / state->shape[2] / state->shape[1]);
    return LK_OK;
}
