/* Races with the work of other processes, on memory that is shared with them. */
#pragma once

#include "driver/work/race_report.h"

/* Reports such a race, and tells them of this access. */
void lk_access_check_other_processes(const lk_job_access *now, const lk_byte_set *bytes);

/* Tells them of the unfinished work on a buffer that has just become shared. */
void lk_access_publish_unfinished(const lk_buffer *buffer);

/* Tells them of the work that the host has just waited for. */
void lk_access_withdraw_finished(void);
