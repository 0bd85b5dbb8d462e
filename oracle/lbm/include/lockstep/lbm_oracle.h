/* The lattice Boltzmann scheme on dense host arrays, with no tiles, halos or staging. */
#ifndef LOCKSTEP_LBM_ORACLE_H
#define LOCKSTEP_LBM_ORACLE_H

#include <lockstep/lbm_engine.h>

LK_BEGIN_API

/* For lk_lbm_create_with. It ignores the case's tiles and schedule. */
lk_status lk_lbm_oracle(const lk_lbm_case *setup, lk_lbm_engine **out, lk_error *err);

LK_END_API
#endif
