/* What the driver lets well-known libraries do. */
#pragma once

#include <lockstep/mock.h>

/* A finding that is real but harmless, which the verdict only counts. Under the driver's lock. */
bool lk_framework_accepts(lk_finding_kind kind, const char *message);

/* Whether the image has none of the user's code, and PTX for the newest GPUs only, which then may
 * run whatever the device. */
bool lk_framework_runs_any_image(const void *image);
