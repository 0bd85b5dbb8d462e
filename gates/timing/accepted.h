/* The file of accepted changes. */
#pragma once

#include "nights.h"

/* Sets `starts`, one for each series, to the night from which it is judged; the rest stay 0. An
 * entry that fits no night or no benchmark is a warning in `result`. */
lk_status lk_accepted_read(const char *path, const lk_nights *history, size_t *starts,
                           lk_result *result, lk_error *err);
