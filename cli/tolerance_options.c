#include "tolerance_options.h"

#include <lockstep/number.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

static lk_words given[LK_RULE_IGNORE + 1];

const lk_option lk_tolerance_options[] = {
    {"--ulp", "[NAME=]N", OPTION_TEXTS, &given[LK_RULE_ULP],
     .help = "accept values up to N representable numbers apart"},
    {"--rtol", "[NAME=]R", OPTION_TEXTS, &given[LK_RULE_RTOL],
     .help = "accept |A - B| <= T + R |B|"},
    {"--atol", "[NAME=]T", OPTION_TEXTS, &given[LK_RULE_ATOL], .help = "see --rtol"},
    {"--ignore", "NAME", OPTION_TEXTS, &given[LK_RULE_IGNORE],
     .help = "leave out what has this name"},
    {0}};

static lk_array_rule rules[LK_COUNT(given) * LK_COUNT(given->items)];

static lk_status parse_amount(size_t kind, const char *text, lk_tolerance *tolerance, lk_error *err)
{
    int64_t ulp = 0;
    double *real = kind == LK_RULE_RTOL ? &tolerance->rtol : &tolerance->atol;
    const bool valid = kind == LK_RULE_ULP
                           ? lk_number_parse_integer(text, '.', &ulp) && ulp >= 0
                           : lk_number_parse(text, '.', real) && *real >= 0 && isfinite(*real);
    if (!valid || strchr(text, ','))
        return lk_fail(err, LK_ERR_ARGUMENT, "%s: expected %s of 0 or more, found '%s'",
                       lk_tolerance_options[kind].name,
                       kind == LK_RULE_ULP ? "an integer" : "a number", text);
    if (kind == LK_RULE_ULP)
        tolerance->ulp = (uint64_t)ulp;
    return LK_OK;
}

lk_status lk_tolerances_from_options(lk_compare_files_options *chosen, lk_error *err)
{
    chosen->rules = rules;
    for (size_t kind = 0; kind < LK_COUNT(given); kind++)
        for (size_t i = 0; i < given[kind].count; i++) {
            const char *text = given[kind].items[i];
            const char *sign = kind == LK_RULE_IGNORE ? strchr(text, '\0') : strrchr(text, '=') ?: strrchr(text, ':');
            if (!sign) {
                LK_TRY(parse_amount(kind, text, &chosen->tolerance, err));
                continue;
            }
            lk_array_rule *rule = &rules[chosen->rule_count++];
            *rule = (lk_array_rule){.pattern = strndup(text, (size_t)(sign - text)),
                                    .kind = (lk_rule_kind)kind};
            if (!rule->pattern)
                return lk_fail(err, LK_ERR_MEMORY, "no memory for a tolerance");
            if (*sign)
                LK_TRY(parse_amount(kind, sign + 1, &rule->tolerance, err));
        }
    return LK_OK;
}
