#include <internal/compare_rules.h>

#include "comparison.h"

#include <fnmatch.h>

/* A pattern stands for whole parts of a name, wherever they are in it. */
static bool matches(const char *pattern, const char *name)
{
    pattern += *pattern == '/';
    const size_t length = strlen(pattern);
    for (const char *part = name; part; part = strchr(part, '/')) {
        part += *part == '/';
        if (fnmatch(pattern, part, FNM_LEADING_DIR) == 0 ||
            (strncmp(part, pattern, length) == 0 && (!part[length] || part[length] == '/')))
            return true;
    }
    return false;
}

bool lk_is_ignored(const lk_compare_files_options *options, const char *name)
{
    for (size_t i = 0; i < options->rule_count; i++)
        if (options->rules[i].kind == LK_RULE_IGNORE && matches(options->rules[i].pattern, name))
            return true;
    return false;
}

lk_tolerance lk_tolerance_of(const lk_compare_files_options *options, const char *name, bool *used)
{
    lk_tolerance tolerance = options->tolerance;
    for (size_t i = 0; i < options->rule_count; i++) {
        const lk_array_rule *rule = &options->rules[i];
        if (!matches(rule->pattern, name))
            continue;
        used[i] = true;
        if (rule->kind == LK_RULE_ULP)
            tolerance.ulp = rule->tolerance.ulp;
        else if (rule->kind == LK_RULE_RTOL)
            tolerance.rtol = rule->tolerance.rtol;
        else if (rule->kind == LK_RULE_ATOL)
            tolerance.atol = rule->tolerance.atol;
    }
    return tolerance;
}

lk_status lk_rules_check(const lk_compare_files_options *options, lk_error *err)
{
    for (size_t i = 0; i < options->rule_count; i++)
        LK_TRY(lk_tolerance_check(&options->rules[i].tolerance, err));
    return lk_tolerance_check(&options->tolerance, err);
}

lk_status lk_rules_check_used(const lk_compare_files_options *options, const bool *used,
                              const char *noun, lk_error *err)
{
    for (size_t i = 0; i < options->rule_count; i++)
        if (!used[i] && options->rules[i].kind != LK_RULE_IGNORE)
            return lk_fail(err, LK_ERR_ARGUMENT,
                           "there is a tolerance for \"%s\", but no %s of that name",
                           options->rules[i].pattern, noun);
    return LK_OK;
}
