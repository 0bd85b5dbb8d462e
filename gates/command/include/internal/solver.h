/* All that the commands know of a solver. gates/suites/NAME/solver.c defines lk_solver_NAME. */
#pragma once

#include <internal/command.h>
#include <lockstep/parity.h>
#include <lockstep/run.h>

typedef struct {
    /* From the command. */
    const char *path;
    bool for_parity;                  /* only the simulation's stepper will be used */
    const char *precision, *schedule; /* in place of the case's; NULL for those */
    /* From the solver. */
    void *setup;
    lk_parity_plan parity;            /* optional; unless the user says otherwise */
    uint64_t steps;                   /* optional: the length of its run */
    double cell_updates;              /* in a step that is not divided */
    double solver_bytes, state_bytes; /* of one solver, and of one reading of its state */
} lk_case;

typedef struct {
    const char *name; /* the "solver" of its case files */
    bool is_default;  /* it also takes those that name none */
    /* Makes no driver call. NULL for a solver with no case files. */
    lk_status (*read_case)(lk_case *wanted, lk_error *err);
    /* On the chosen device, or on the oracle. The caller frees it, after a failure too. */
    lk_status (*open)(const lk_case *wanted, bool on_oracle, lk_simulation *out, lk_error *err);
    void (*free_setup)(void *setup); /* accepts NULL */
    const lk_command *benchmarks[4];
} lk_solver;

/* Ends with NULL. */
extern const lk_solver *const lk_solvers[];
