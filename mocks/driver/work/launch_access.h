/* Judges all that a kernel touched, with its flags and the scope of its atomics. */
#pragma once

#include "driver/work/access.h"

/* Has a launch prepare its buffers, and find the threads behind its races. */
void lk_access_attend(const lk_job *job, lk_ptx_launch *launch);

/* What a programmatic dependent launch touched before it waited for the kernel ahead. */
void lk_access_check_early(const lk_job *job, lk_footprint *early);

/* Takes over the footprint's sets. */
void lk_access_note_launch(const lk_job *job, lk_footprint *footprint);
