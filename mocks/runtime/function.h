/* What the launches need to know of the <<<>>> before them. */
#pragma once

#include <stdbool.h>

/* Whether a kernel's stub has taken its configuration since this thread last asked. The launch that
 * follows is then the stub's, which drops the result. */
bool lk_runtime_launch_is_of_stub(void);
