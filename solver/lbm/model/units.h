/* The "physical" section of a case file. */
#pragma once

#include <lockstep/lbm_units.h>

/* Reads the section's scales, and gives the case the grid and the tau that follow from them. The
 * case's boundary type must be set. */
void lk_lbm_read_physical(lk_json section, lk_lbm_case *setup, lk_lbm_units *units);

/* A length that must be a whole number of root cells. */
int32_t lk_lbm_read_whole_cells(lk_json at, const lk_lbm_units *units);

/* Takes the reference scales of a case in lattice units from its first body and its speeds. */
void lk_lbm_infer_references(const lk_lbm_case *setup, lk_lbm_units *units);
