/* How the gates on users' files put tables and warnings into a result. */
#ifndef LOCKSTEP_EXHIBIT_H
#define LOCKSTEP_EXHIBIT_H

#include <lockstep/result.h>

#include <jansson.h>
#include <math.h>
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

/* Takes over both arrays. */
static inline void lk_exhibit_table(lk_result *result, const char *title, json_t *columns,
                                    json_t *rows)
{
    lk_result_exhibit(result, "table", title,
                      json_pack("{so so}", "columns", columns, "rows", rows));
}

/* JSON has no NaN or infinity. */
static inline json_t *lk_number_cell(double value)
{
    if (isfinite(value))
        return json_real(value);
    return json_string(isnan(value) ? "" : "infinite");
}

#endif
