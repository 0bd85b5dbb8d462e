/* Findings inside well-known libraries that are real but harmless. The driver accepts them, and the
 * verdict counts them. */
#pragma once

#include <lockstep/mock.h>

/* Under the driver's lock. */
bool lk_framework_accepts(lk_finding_kind kind, const char *message);
