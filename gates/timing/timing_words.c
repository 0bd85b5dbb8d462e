#include "timing_words.h"

#include <internal/warning.h>

const char *lk_time_unit(double seconds, double *scale)
{
    static const char *const units[] = {"s", "ms", "us", "ns"};
    size_t unit = 0;
    for (*scale = 1; unit + 1 < LK_COUNT(units) && seconds * *scale < 0.99995; unit++)
        *scale *= 1e3;
    return units[unit];
}

void lk_append_time(lk_text *text, double seconds)
{
    double scale;
    const char *unit = lk_time_unit(seconds, &scale);
    lk_text_printf(text, "%.4g %s", seconds * scale, unit);
}

void lk_warn_of_shared_name(lk_result *result, const char *path, const char *name)
{
    if (name)
        lk_result_finding(result, LK_WARNING,
                          "%s: the name %s is ambiguous, since several benchmarks have it; they "
                          "are numbered from #2, and paired in their order",
                          path, name);
}
