/* Accesses to a buffer that may be written, kept until the group ends. Those of one pattern are
 * marked as one, since a thread does not race with itself. */
#pragma once

#include "ptx/fast/runner.h"

void lk_visit(lk_runner *runner, const lk_touch *touch);

/* Marks them all. */
void lk_settle_visits(lk_runner *runner);
