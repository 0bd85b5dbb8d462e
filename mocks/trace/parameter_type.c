#include "trace/parameter_type.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

static int nesting(char c)
{
    return strchr("(<[{", c) ? 1 : strchr(")>]}", c) ? -1 : 0;
}

static lk_dtype type_of(const char *parameter)
{
    static const struct {
        const char *names;
        lk_dtype type;
    } types[] = {{"float?([1-4])|*::complex<float>", LK_FLOAT32},
                 {"double?([1-4]*(_16a|_32a))|*::complex<double>", LK_FLOAT64},
                 {"__half?(2)", LK_FLOAT16},
                 {"int?([1-4])", LK_INT32},
                 {"unsigned int|uint[1-4]", LK_UINT32},
                 {"long?( long)", LK_INT64},
                 {"unsigned long?( long)", LK_UINT64},
                 {"short", LK_INT16},
                 {"unsigned short", LK_UINT16},
                 {"bool", LK_BOOL}};
    for (size_t i = 0; i < LK_COUNT(types); i++) {
        char pattern[128];
        (void)snprintf(pattern, sizeof pattern, "@(%s)*( const| volatile)\\*", types[i].names);
        if (fnmatch(pattern, parameter, FNM_EXTMATCH) == 0)
            return types[i].type;
    }
    return LK_DTYPE_COUNT;
}

lk_dtype lk_parameter_type(const char *signature, size_t index)
{
    const char *end = signature ? strrchr(signature, ')') : NULL, *at = end;
    for (int depth = -1; at && depth < 0 && at > signature;)
        depth += nesting(*--at);
    for (size_t seen = 0; at && at < end; seen++) {
        const char *start = at + 1 + (at[1] == ' ');
        int depth = 0;
        for (at = start; at < end && (depth || *at != ','); at++)
            depth += nesting(*at);
        if (seen == index) {
            char parameter[128];
            (void)snprintf(parameter, sizeof parameter, "%.*s", (int)(at - start), start);
            return type_of(parameter);
        }
    }
    return LK_DTYPE_COUNT;
}
