/* The mock's side of lk_mock_environment. */
#pragma once

#include <lockstep/mock_child.h>

enum { LK_MAX_DEVICES = 16 };

/* The strings in *out are the environment's own. */
lk_status lk_mock_options_from_environment(lk_mock_options *out, lk_error *err);

/* This process's rank as its MPI launcher gives it, or NULL. */
const char *lk_mpi_rank(void);

/* Names a file of so many zeros, which the launcher reads after the run. */
#define LK_MOCK_ENV_TROUBLE "LOCKSTEP_MOCK_TROUBLE"
enum { LK_MOCK_TROUBLE_BYTES = 1024 };

/* Says that the mock is about to end this process for a reason of its own, such as a full disk, so
 * that the run is not judged. */
void lk_mock_tell_launcher(const char *what, const char *why);
