#include "time_unit.h"

#include <lockstep/status.h>

#include <string.h>
#include <strings.h>

double lk_time_units_per_second(const char *unit)
{
    static const struct {
        const char *prefix;
        double per_second;
    } prefixes[] = {{"", 1}, {"m", 1e3}, {"u", 1e6}, {"\u00b5", 1e6}, {"\u03bc", 1e6}, {"n", 1e9}};
    static const char *const seconds[] = {"s", "sec", "second", "seconds"};
    for (size_t i = 0; i < LK_COUNT(prefixes); i++) {
        const size_t length = strlen(prefixes[i].prefix);
        for (size_t k = 0; k < LK_COUNT(seconds); k++)
            if (strncasecmp(unit, prefixes[i].prefix, length) == 0 &&
                strcasecmp(unit + length, seconds[k]) == 0)
                return prefixes[i].per_second;
    }
    return 0;
}
