/* The state that parity compares. */
#include "state.h"

#include <math.h>
#include <string.h>

lk_status lk_scalar_state_add(const lk_scalar_solver *solver, lk_arrays *state, const char *name,
                              double **values, lk_error *err)
{
    static const char *const axes[] = {"z", "y", "x"};
    const int *cells = lk_scalar_get_grid(solver)->cells;
    const size_t shape[] = {(size_t)cells[2], (size_t)cells[1], (size_t)cells[0]};
    lk_array *array = NULL;
    LK_TRY(lk_arrays_add(state, name, LK_FLOAT64, 3, shape, &array, err));
    array->axes = axes;
    *values = array->data;
    return LK_OK;
}

lk_status lk_scalar_state_arrays(lk_scalar_solver *solver, int count, lk_arrays *state,
                                 lk_error *err)
{
    for (lk_scalar_array array = 0; (int)array < count; array++) {
        double *values = NULL;
        LK_TRY(lk_scalar_state_add(solver, state, lk_scalar_array_name(array), &values, err));
        LK_TRY(lk_scalar_get_array(solver, array, values, err));
    }
    return LK_OK;
}

lk_status lk_scalar_state_numbers(lk_arrays *state, const char *name, const double *values,
                                  size_t count, lk_error *err)
{
    lk_array *array = NULL;
    LK_TRY(lk_arrays_add(state, name, LK_FLOAT64, 1, &count, &array, err));
    memcpy(array->data, values, count * sizeof *values);
    return LK_OK;
}

/* The names of the diagnostics have a space in them, which no scalar's has. */
static lk_status add_census(const lk_scalar_census *census, lk_arrays *state, lk_error *err)
{
    const lk_scalar_geometry_census *cut = &census->geometry;
    const size_t counts[] = {cut->unknowns,  cut->cut_cells,   cut->facets,
                             cut->two_sided, cut->thin_solids, cut->sealed};
    double geometry[3 + LK_COUNT(counts)] = {cut->fluid_volume, cut->sealed_volume, cut->wall_area};
    for (size_t k = 0; k < LK_COUNT(counts); k++)
        geometry[3 + k] = (double)counts[k];
    LK_TRY(lk_scalar_state_numbers(state, "geometry census", geometry, LK_COUNT(geometry), err));

    const double flow[] = {census->flow.mean_velocity[0],
                           census->flow.mean_velocity[1],
                           census->flow.mean_velocity[2],
                           census->flow.max_velocity,
                           census->flow.max_divergence,
                           census->advection.bulk_courant,
                           (double)census->advection.small_cells,
                           census->advection.stretches,
                           census->advection.sub_steps};
    return lk_scalar_state_numbers(state, "flow census", flow, LK_COUNT(flow), err);
}

static lk_status add_diagnostics(lk_scalar_solver *solver, lk_arrays *state, lk_error *err)
{
    enum { FLOW_SOLVES = 4, BUDGET_ITEMS = 9 };
    lk_scalar_census census;
    LK_TRY(lk_scalar_get_census(solver, &census, err));
    const int *viscous = census.flow.viscous_iterations;
    double iterations[FLOW_SOLVES + LK_SCALAR_MAX_SCALARS] = {viscous[0], viscous[1], viscous[2],
                                                              census.flow.pressure_iterations};
    double budgets[BUDGET_ITEMS * LK_SCALAR_MAX_SCALARS];
    const size_t count = lk_scalar_count(solver);
    for (size_t index = 0; index < count; index++) {
        lk_scalar_budget own;
        LK_TRY(lk_scalar_get_budget(solver, lk_scalar_name(solver, index), &own, err));
        const double items[BUDGET_ITEMS] = {
            own.mass,           own.d_mass,          own.wall_in, own.source_in, own.defect,
            own.identity_error, own.krylov.residual, own.least,   own.greatest};
        memcpy(&budgets[BUDGET_ITEMS * index], items, sizeof items);
        iterations[FLOW_SOLVES + index] = own.krylov.iterations;
    }
    LK_TRY(
        lk_scalar_state_numbers(state, "Krylov iterations", iterations, FLOW_SOLVES + count, err));
    if (count > 0)
        LK_TRY(
            lk_scalar_state_numbers(state, "scalar budgets", budgets, BUDGET_ITEMS * count, err));
    return add_census(&census, state, err);
}

lk_status lk_scalar_read_state(lk_scalar_solver *solver, lk_arrays *state, lk_error *err)
{
    LK_TRY(lk_scalar_state_arrays(solver, LK_SCALAR_ARRAY_COUNT, state, err));
    for (size_t index = 0; index < lk_scalar_count(solver); index++) {
        const char *name = lk_scalar_name(solver, index);
        double *values = NULL;
        LK_TRY(lk_scalar_state_add(solver, state, name, &values, err));
        LK_TRY(lk_scalar_get_field(solver, name, values, err));
    }
    LK_TRY(add_diagnostics(solver, state, err));

    /* The parity rule would take NaN on both sides for a mask, and this solver has none. */
    for (const lk_array *array = state->items; array < state->items + state->count; array++) {
        const double *values = array->data;
        const size_t count = lk_array_count(array);
        for (size_t at = 0; at < count; at++) {
            if (isfinite(values[at]))
                continue;
            char place[96];
            lk_array_place(array, at, place, sizeof place);
            return lk_fail(err, LK_ERR_CHECK, "%s is %g at %s", array->name, values[at], place);
        }
    }
    return LK_OK;
}
