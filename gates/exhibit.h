/* How the gates on users' files put tables and warnings into a result. */
#ifndef LOCKSTEP_EXHIBIT_H
#define LOCKSTEP_EXHIBIT_H

#include <lockstep/result.h>

#include <jansson.h>
#include <math.h>

/* The kind of a finding that does not change the verdict. */
#define LK_WARNING "warning"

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
