/* What the MPI module exports. */
#pragma once

#include <lockstep/ranks.h>

#include <stdbool.h>

LK_BEGIN_API
/* Initialises MPI and describes MPI_COMM_WORLD. */
bool lockstep_mpi_join(lk_ranks *ranks);
LK_END_API
