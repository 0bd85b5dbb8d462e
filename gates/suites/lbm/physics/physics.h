/* Gates that hold the lattice Boltzmann scheme to exact solutions and published benchmarks. A gate
 * that runs on the host uses the oracle, and one that runs on a GPU the fused schedule. */
#pragma once

#include <lockstep/assert.h>
#include <lockstep/gate.h>
#include <lockstep/lbm.h>

/* A periodic FP64 case with tau = 0.8, for the gates with an exact solution. */
lk_lbm_case exact_case(int32_t nx, int32_t ny);

double viscosity_of(const lk_lbm_case *setup);

/* Covers the middle half of the fluid along each axis. */
void add_middle_patch(lk_lbm_case *setup);

/* A solver in the case's initial state, on the gate's GPU if it has one. */
lk_lbm *start_solver(const lk_lbm_case *setup);

/* ---- The gates, and what each takes as its data ---- */

typedef enum { TAYLOR_GREEN, POISEUILLE } smooth_flow;

typedef struct {
    smooth_flow flow;
    bool refined;
    int grids; /* each twice as fine as the one before */
} convergence_study;

void converges_at_second_order(void **state);

typedef struct {
    int inner, outer; /* radii in root cells */
    bool refined;     /* the spinning circle is on a patch */
    double percent;
} couette_study;

void couette_torque_is_exact(void **state);

/* Takes a bool: whether there is a patch. */
void slot_mass_budget_closes(void **state);

typedef struct {
    const char *file; /* in fixtures/cases/; it holds the reference values and the limits */
    /* The negative control: this JSON, merged into the case, must spoil that metric. A null
     * removes a section. */
    const char *altered, *spoiled;
} benchmark_study;

void benchmark_is_met(void **state);
