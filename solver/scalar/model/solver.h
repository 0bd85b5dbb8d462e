/* The state behind lockstep/scalar.h. */
#pragma once

#include <lockstep/scalar_engine.h>

struct lk_scalar_solver {
    const lk_scalar_engine *calls;
    void *engine;
    lk_scalar_grid grid;
    size_t cell_count;

    lk_scalar_problem problem;
    uint8_t *marks; /* NULL until the geometry is fixed */
    lk_scalar_census census;
    bool flow_lost;

    size_t scalar_count;
    lk_scalar_species scalars[LK_SCALAR_MAX_SCALARS];
};

/* Fixes the geometry, as all fluid if no solid was set. */
lk_status lk_scalar_need_geometry(lk_scalar_solver *solver, lk_error *err);

/* The same, and fails if the flow was lost. */
lk_status lk_scalar_need_flow(lk_scalar_solver *solver, lk_error *err);

lk_status lk_scalar_find(const lk_scalar_solver *solver, const char *name, size_t *index,
                         lk_error *err);
