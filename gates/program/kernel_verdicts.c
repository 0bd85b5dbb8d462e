#include "kernel_verdicts.h"

#include "control/short_name.h"
#include "trace/lines.h"

#include <inttypes.h>

bool lk_any_launch_compared(const lk_kernel_tallies *tallies)
{
    for (size_t i = 0; i < tallies->kernels.count; i++)
        if (tallies->kernels.items[i].compared)
            return true;
    return false;
}

/* A lambda's name holds the parameters of its function, which become "*", as in a pattern. */
static void put_without_parameters(lk_text *out, const char *name)
{
    enum { LONGEST_KEPT = 24 };
    for (const char *open; (open = strchr(name, '('));) {
        const char *end = open + 1;
        for (int depth = 1; *end && depth > 0; end++)
            depth += (*end == '(') - (*end == ')');
        const bool is_long = end - open > LONGEST_KEPT;
        lk_text_printf(out, "%.*s%s", (int)((is_long ? open : end) - name), name,
                       is_long ? "(*)" : "");
        name = end;
    }
    lk_text_printf(out, "%s", name);
}

/* Where its short name is another's too, a kernel goes by its whole one. */
static void put_name(lk_text *out, const char *symbol, lk_table *short_names)
{
    lk_text name = {0};
    lk_short_name(&name, symbol);
    if (lk_table_at(short_names, lk_text_string(&name))->value > 1) {
        lk_text_free(&name);
        lk_traced_name(&name, symbol);
    }
    put_without_parameters(out, lk_text_string(&name));
    lk_text_free(&name);
}

static void count_short_names(const lk_kernel_tallies *tallies, lk_table *short_names)
{
    for (size_t i = 0; i < tallies->kernels.count; i++) {
        lk_text name = {0};
        lk_short_name(&name, tallies->kernels.items[i].name);
        lk_table_at(short_names, lk_text_string(&name))->value++;
        lk_text_free(&name);
    }
}

static void add_check(const lk_kernel_tally *kernel, const char *name, lk_result *result)
{
    char launches[64];
    (void)snprintf(launches, sizeof launches, "%" PRIu64 " of %" PRIu64 " launches",
                   kernel->compared, kernel->launches);
    if (kernel->verdict == LK_BITS_SAME)
        lk_result_check(result, name, LK_PASS, "%s: the same bits in %s", kernel->label, launches);
    else if (kernel->verdict == LK_BITS_REORDERED)
        lk_result_check(result, name, LK_PASS,
                        "%s: the same values in %s, in an order that its atomic operations leave "
                        "open",
                        kernel->label, launches);
    else if (kernel->verdict == LK_BITS_ACCEPTED)
        lk_result_check(result, name, LK_PASS, "%s: up to %" PRIu64 " ULP apart in %s, within %s",
                        kernel->label, kernel->max_ulp, launches, kernel->reason);
    else if (kernel->verdict == LK_BITS_UNJUDGED)
        lk_result_check(result, name, LK_SKIP, "%s%scannot be judged: %s", kernel->label,
                        *kernel->label ? ": " : "", kernel->reason);
    else
        lk_result_check(result, name, LK_FAIL, "%s: the bits differ: %s", kernel->label,
                        kernel->reason);
}

/* A misspelt name would leave its kernel unchecked, or at the bounds of the rest. */
static lk_status check_rules(const lk_kernel_tallies *tallies, const lk_recording *asked,
                             lk_error *err)
{
    for (const lk_kernel_rule *rule = asked->rules; rule < asked->rules + asked->rule_count;
         rule++) {
        bool is_used = rule->kind == LK_KERNEL_IGNORED;
        for (size_t i = 0; i < tallies->kernels.count && !is_used; i++)
            is_used = lk_kernel_rule_names(rule, tallies->kernels.items[i].name);
        if (!is_used)
            return lk_fail(err, LK_ERR_ARGUMENT,
                           "the program launched no kernel whose name holds '%s'", rule->pattern);
    }
    return LK_OK;
}

lk_status lk_judge_kernels(const lk_kernel_tallies *tallies, const lk_recording *asked,
                           lk_result *result, lk_error *err)
{
    static const char *const verdicts[] = {"not chosen",    "same bits",  "reordered",
                                           "within bounds", "not judged", "differs"};
    if (!tallies->kernels.count)
        return lk_fail(err, LK_ERR_UNAVAILABLE, "the program launched no kernel");
    lk_exhibit *table = lk_result_table(
        result, "Kernels", "kernel|launches|label|compared|with the same bits|most ULP|verdict");
    lk_table short_names = {0};
    count_short_names(tallies, &short_names);
    uint64_t launches = 0, compared = 0;
    size_t counts[LK_COUNT(verdicts)] = {0};
    for (size_t i = 0; i < tallies->kernels.count; i++) {
        const lk_kernel_tally *kernel = &tallies->kernels.items[i];
        lk_text name = {0};
        put_name(&name, kernel->name, &short_names);
        lk_exhibit_row(table, "susuufs", lk_text_string(&name), kernel->launches, kernel->label,
                       kernel->compared, kernel->identical, (double)kernel->max_ulp,
                       verdicts[kernel->verdict]);
        if (kernel->verdict != LK_BITS_UNSEEN)
            add_check(kernel, lk_text_string(&name), result);
        lk_text_free(&name);
        launches += kernel->launches;
        compared += kernel->compared;
        counts[kernel->verdict]++;
    }
    lk_table_clear(&short_names);
    lk_result_metric(result, "kernels", (double)tallies->kernels.count);
    lk_result_metric(result, "launches", (double)launches);
    lk_result_metric(result, "compared_launches", (double)compared);
    LK_TRY(check_rules(tallies, asked, err));
    if (counts[LK_BITS_UNJUDGED])
        return lk_fail(err, LK_ERR_UNAVAILABLE,
                       "%zu of the kernels cannot be judged; mend the cause, or leave them out "
                       "with --ignore",
                       counts[LK_BITS_UNJUDGED]);
    if (counts[LK_BITS_UNSEEN] == tallies->kernels.count)
        return lk_fail(err, LK_ERR_UNAVAILABLE, "--ignore leaves out every kernel");
    return LK_OK;
}
