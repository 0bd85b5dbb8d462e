#include "cost_report.h"

#include <internal/warning.h>

#include <math.h>

#define OTHERS "Costs against the baseline"
#define COLUMNS "Kernel|Count|Base|New|Ratio|Verdict"

static void append_place(lk_text *text, const lk_cost_line *line)
{
    if (*line->file)
        lk_text_printf(text, "%s:%u", line->file, line->line);
    else if (line->line)
        lk_text_printf(text, "PTX line %u (compile with -lineinfo for the source line)",
                       line->line);
}

static void append_change(lk_text *text, const lk_cost_pair *pair, size_t measure)
{
    const double was = lk_measure_of(pair->base, measure), is = lk_measure_of(pair->next, measure);
    lk_text_printf(text, "%s %.15g to %.15g", lk_measure_name(measure), was, is);
    if (was > 0)
        lk_text_printf(text, " (%+.1f%%)", 100 * (is / was - 1));
}

static void append_cause(lk_text *text, const lk_cost_pair *pair, size_t measure)
{
    enum { SECTOR_BYTES = 32 };
    const size_t needed = measure + LK_COST_LOAD_BYTES;
    if (measure <= LK_COST_STORE_SECTORS && lk_measure_of(pair->next, needed) > 0)
        lk_text_printf(text, ", of which %.0f%% is needed",
                       100 * lk_measure_of(pair->next, needed) / SECTOR_BYTES /
                           lk_measure_of(pair->next, measure));
    if (measure > LK_MEASURE_REGISTERS && pair->base->registers != pair->next->registers &&
        !isnan(pair->base->registers + pair->next->registers))
        lk_text_printf(text, ", with %.0f registers for %.0f", pair->next->registers,
                       pair->base->registers);
}

static void report_growth(lk_text *text, lk_exhibit *table, lk_text *source,
                          const lk_cost_pair *pair, size_t measure, const lk_cost_line *line)
{
    source->length = 0;
    lk_text_printf(source, "%s", "");
    append_place(source, line);
    append_change(text, pair, measure);
    append_cause(text, pair, measure);
    if (*line->stack)
        lk_text_printf(text, ", %s", line->stack);
    else if (source->length)
        lk_text_printf(text, ", at %s", source->data);
    if (*line->text)
        lk_text_printf(text, "\n    %s", line->text);
    const char *slash = strrchr(lk_text_string(source), '/');
    lk_exhibit_cells(table, "s", slash ? slash + 1 : lk_text_string(source));
}

static void add_row(lk_exhibit *table, const lk_cost_pair *pair, size_t measure,
                    const char *verdict)
{
    const double was = lk_measure_of(pair->base, measure), is = lk_measure_of(pair->next, measure);
    lk_exhibit_row(table, "ssfffs", pair->next->name, lk_measure_name(measure), was, is,
                   was == is ? 1
                   : was > 0 ? is / was
                             : (double)NAN,
                   verdict);
}

static void report_costlier(lk_cost_report *r, const lk_cost_pair *pair, uint32_t worse,
                            const char *when)
{
    r->failed = r->failed ?: lk_result_table(r->result, "Costs that have grown", COLUMNS "|Source");
    const lk_cost_line *lines[LK_MEASURES] = {0};
    lk_text text = {0}, source = {0};
    for (size_t measure = 0; measure < LK_MEASURES; measure++) {
        if (!(worse >> measure & 1))
            continue;
        lines[measure] = lk_cost_blame(pair, measure);
        add_row(r->failed, pair, measure, "costlier");
        lk_text_printf(&text, "%s", text.length ? "\n" : "");
        report_growth(&text, r->failed, &source, pair, measure, lines[measure]);
    }
    lk_result_check(r->result, pair->next->name, LK_FAIL, "costlier%s: %s", when,
                    lk_text_string(&text));
    lk_details *check = lk_result_details(r->result);
    lk_details_text(check, "verdict", "costlier");
    for (size_t measure = 0; measure < LK_MEASURES; measure++) {
        if (!lines[measure])
            continue;
        lk_details *entry = lk_details_append(check, "counts");
        lk_details_text(entry, "name", lk_measure_name(measure));
        lk_details_number(entry, "base", lk_measure_of(pair->base, measure));
        lk_details_number(entry, "new", lk_measure_of(pair->next, measure));
        lk_details_text(entry, "file", lines[measure]->file);
        lk_details_number(entry, "line",
                          *lines[measure]->file ? lines[measure]->line : (double)NAN);
    }
    lk_text_free(&text);
    lk_text_free(&source);
    r->costlier++;
}

static bool has_changed(const lk_cost_pair *pair, size_t measure)
{
    return fabs(lk_measure_of(pair->next, measure) - lk_measure_of(pair->base, measure)) > 0;
}

static void report_passed(lk_cost_report *r, const lk_cost_pair *pair, uint32_t better,
                          const char *when)
{
    enum { MOST_SAID = 4 };
    lk_text text = {0};
    size_t changed = 0;
    for (size_t measure = 0; measure < LK_MEASURES; measure++) {
        if ((better ? better >> measure & 1 : has_changed(pair, measure)) &&
            changed++ < MOST_SAID) {
            lk_text_printf(&text, "%s", text.length ? ", " : "");
            append_change(&text, pair, measure);
        }
    }
    if (changed > MOST_SAID)
        lk_text_printf(&text, " and %zu more", changed - MOST_SAID);
    const char *verdict = better ? "cheaper" : "same";
    lk_result_check(r->result, pair->next->name, LK_PASS, "%s%s: %s%s", verdict, when,
                    !changed ? "every count is equal"
                    : better ? ""
                             : "too little to matter: ",
                    lk_text_string(&text));
    lk_details_text(lk_result_details(r->result), "verdict", verdict);
    lk_text_free(&text);
    ++*(better ? &r->cheaper : &r->same);
}

static void warn(lk_cost_report *r, const lk_cost_pair *pair)
{
    if (pair->of_program)
        return;
    r->lacks_spills |= !isnan(pair->base->spill_bytes) && isnan(pair->next->spill_bytes) &&
                       (r->rule.only == LK_MEASURES || r->rule.only == LK_MEASURE_SPILLS);
    if (!isnan(pair->base->spill_bytes) != !isnan(pair->next->spill_bytes))
        lk_result_check(
            r->result, pair->next->name, LK_SKIP,
            "its spills are known in only one of the files; the other run needed ptxas");
    if (lk_measure_of(pair->next, LK_COST_LAUNCHES) < lk_measure_of(pair->base, LK_COST_LAUNCHES))
        lk_result_finding(r->result, LK_WARNING,
                          "%s was launched %.0f times, and %.0f in the baseline; totals compare "
                          "only if the work is the same",
                          pair->next->name, lk_measure_of(pair->next, LK_COST_LAUNCHES),
                          lk_measure_of(pair->base, LK_COST_LAUNCHES));
}

void lk_cost_report_pair(lk_cost_report *r, const lk_cost_pair *pair, const char *when)
{
    const uint32_t worse = lk_cost_judge(pair, r->rule),
                   better = lk_cost_judge(
                       &(lk_cost_pair){pair->next, pair->base, pair->of_program, pair->steps},
                       r->rule);
    if (worse)
        report_costlier(r, pair, worse, when);
    else
        report_passed(r, pair, better, when);
    warn(r, pair);
    for (size_t measure = 0; measure < LK_MEASURES; measure++) {
        const bool is_chief =
            pair->of_program ? measure == LK_COST_LAUNCHES || measure == LK_COST_SYNCHRONISATIONS
                             : measure <= LK_COST_STORE_SECTORS;
        if (worse >> measure & 1 || !(is_chief || has_changed(pair, measure)))
            continue;
        if (!r->others) {
            r->others = lk_result_table(r->result, OTHERS, COLUMNS);
            lk_exhibit_source(r->others, OTHERS); /* which puts it among the measurements */
            lk_exhibit_caption(r->others, "Exact counts from the mock. Those that are equal are "
                                          "left out, but for the chief ones.");
        }
        add_row(r->others, pair, measure, better >> measure & 1 ? "cheaper" : "same");
    }
}

void lk_cost_report_metrics(const lk_cost_report *r)
{
    lk_result_metric(r->result, "same", (double)r->same);
    lk_result_metric(r->result, "cheaper", (double)r->cheaper);
    lk_result_metric(r->result, "costlier", (double)r->costlier);
    lk_result_metric(r->result, "threshold_percent", 100 * r->rule.threshold);
}
