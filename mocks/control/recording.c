#include "control/recording.h"

#include "control/short_name.h"
#include "control/suppressions.h"
#include "trace/journal.h"
#include "trace/lines.h"

#include <inttypes.h>

bool lk_kernel_rule_names(const lk_kernel_rule *rule, const char *symbol)
{
    lk_suppression pattern = {.pattern = (char *)rule->pattern};
    const lk_suppressions one = {&pattern, 1, 1};
    lk_text whole = {0}, shown = {0};
    lk_traced_name(&whole, symbol);
    lk_short_name(&shown, symbol);
    const bool names = !*rule->pattern || strcmp(symbol, rule->pattern) == 0 ||
                       lk_suppressions_accept(&one, pattern.kind, lk_text_string(&whole)) ||
                       lk_suppressions_accept(&one, pattern.kind, lk_text_string(&shown));
    lk_text_free(&whole);
    lk_text_free(&shown);
    return names;
}

void lk_kernel_tally_format(const lk_kernel_tally *tally, lk_text *line)
{
    const size_t start = line->length;
    lk_text_printf(line, "%u\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64,
                   tally->verdict, tally->launches, tally->compared, tally->identical,
                   tally->max_ulp, tally->nanoseconds);
    lk_text_printf(line, "\t%.0f\t%s\t%s\t%s", tally->squares, tally->name, tally->label,
                   tally->reason);
    lk_must(!line->failed);
    for (char *end = line->data + start; (end = strchr(end, '\n'));)
        *end = ' ';
    lk_text_append(line, "\n", 1);
}

static const char *keep(lk_kernel_tallies *all, const char *text)
{
    return lk_table_at(&all->texts, text ? text : "")->key;
}

size_t lk_kernel_tallies_add(lk_kernel_tallies *all, const lk_kernel_tally *more)
{
    lk_table_entry *place = lk_table_at(&all->places, more->name);
    if (!place->value) {
        LK_PUSH(all->kernels, (lk_kernel_tally){place->key, "", .reason = ""});
        place->value = all->kernels.count;
    }
    lk_kernel_tally *sum = &all->kernels.items[place->value - 1];
    if (more->label && *more->label)
        sum->label = keep(all, more->label);
    if (more->verdict > sum->verdict) {
        sum->verdict = more->verdict;
        sum->reason = keep(all, more->reason);
    }
    sum->launches += more->launches;
    sum->compared += more->compared;
    sum->identical += more->identical;
    sum->squares += more->squares;
    sum->nanoseconds += more->nanoseconds;
    sum->max_ulp = more->max_ulp > sum->max_ulp ? more->max_ulp : sum->max_ulp;
    return place->value - 1;
}

static lk_status read_line(char *line, void *all, lk_error *err)
{
    uint64_t numbers[6];
    for (size_t i = 0; i < LK_COUNT(numbers); i++)
        numbers[i] = line ? strtoull(strsep(&line, "\t"), NULL, 10) : 0;
    const double squares = line ? strtod(strsep(&line, "\t"), NULL) : 0;
    const char *name = strsep(&line, "\t"), *label = strsep(&line, "\t");
    if (!line || numbers[0] > LK_BITS_DIFFER)
        return lk_fail(err, LK_ERR_INPUT, "the recorder's list of kernels is damaged");
    lk_kernel_tallies_add(all, &(lk_kernel_tally){name, label, (lk_kernel_verdict)numbers[0], line,
                                                  numbers[1], numbers[2], numbers[3], numbers[4],
                                                  numbers[5], squares});
    return LK_OK;
}

lk_status lk_kernel_tallies_read(const char *report_folder, unsigned processes,
                                 lk_kernel_tallies *all, lk_error *err)
{
    for (unsigned process = 1; process <= processes; process++) {
        lk_path path;
        LK_TRY(lk_journal_path(&path, report_folder, process, "kernels", err));
        LK_TRY(lk_journal_read(&path, read_line, all, err));
    }
    return LK_OK;
}

void lk_kernel_tallies_free(lk_kernel_tallies *all)
{
    LK_LIST_FREE(all->kernels);
    lk_table_clear(&all->places);
    lk_table_clear(&all->texts);
}
