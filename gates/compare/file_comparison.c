/* The rules for arrays by name, and what is said of those that cannot be compared. */
#include "file_comparison.h"

#include "difference_report.h"

#include <internal/warning.h>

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

bool lk_is_ignored(const lk_file_comparison *c, const char *name)
{
    for (size_t i = 0; i < c->options->rule_count; i++)
        if (c->options->rules[i].kind == LK_RULE_IGNORE &&
            matches(c->options->rules[i].pattern, name))
            return true;
    return false;
}

lk_tolerance lk_tolerance_of(lk_file_comparison *c, const char *name)
{
    lk_tolerance tolerance = c->options->tolerance;
    for (size_t i = 0; i < c->options->rule_count; i++) {
        const lk_array_rule *rule = &c->options->rules[i];
        if (!matches(rule->pattern, name))
            continue;
        c->rule_used[i] = true;
        if (rule->kind == LK_RULE_ULP)
            tolerance.ulp = rule->tolerance.ulp;
        else if (rule->kind == LK_RULE_RTOL)
            tolerance.rtol = rule->tolerance.rtol;
        else if (rule->kind == LK_RULE_ATOL)
            tolerance.atol = rule->tolerance.atol;
    }
    return tolerance;
}

void lk_note_fault(lk_file_comparison *c, const lk_error *fault)
{
    if (c->fault.status == LK_OK)
        c->fault = *fault;
    else
        lk_result_finding(c->result, "not read", "%s", fault->message);
}

void lk_report_missing(lk_file_comparison *c, const char *name, const char *has, const char *lacks)
{
    lk_error cause;
    (void)lk_tolerance_of(c, name);
    lk_error_set(&cause, LK_ERR_CHECK, "it is in %s, but missing from %s", has, lacks);
    lk_report_array(name, LK_FAIL, cause.message, c->listing, c->result);
}
