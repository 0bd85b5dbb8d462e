/* A lattice Boltzmann case file as a simulation for the run loop. docs/run.md has the keys of its
 * "run" section, the columns of its histories and its metrics. */
#ifndef LOCKSTEP_LBM_RUN_H
#define LOCKSTEP_LBM_RUN_H

#include <lockstep/lbm.h>
#include <lockstep/run.h>

LK_BEGIN_API

/* Reads the case, makes its solver and sets the initial state. The solver is on device 0, or on the
 * engine that `host_engine` makes, such as lk_lbm_oracle. Release the simulation with
 * lk_simulation_free, after a failure too. */
lk_status lk_lbm_simulate(const char *path, lk_lbm_engine_maker *host_engine,
                          lk_simulation *simulation, lk_error *err);

LK_END_API
#endif
