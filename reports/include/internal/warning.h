/* How the gates on users' files put warnings into a result. */
#pragma once

#include <lockstep/result.h>

#include <string.h>

/* The kind of a finding that does not change the verdict. */
#define LK_WARNING "warning"

/* Records where a file's times were measured, if it says. */
static inline void lk_measured_on(lk_result *result, const char *device)
{
    if (*device)
        lk_result_context(result, "device", "%s", device);
    if (strcasestr(device, "mock"))
        lk_result_finding(result, LK_WARNING,
                          "these times were measured on the mock, and say nothing about a GPU");
}
