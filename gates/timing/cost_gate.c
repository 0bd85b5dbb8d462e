/* The newest night is held against each earlier one that counts, the latest first. A baseline is a
 * history of one night. */
#include "cost_gate.h"

#include "cost_report.h"
#include "trend_report.h"

#include <internal/list.h>

#include <math.h>

enum { MISSED_FOR_NIGHTS = 7, MOST_NAMED = 3 };

typedef struct {
    const lk_night *nights;
    size_t newest;
    lk_table starts; /* by name, the first night that counts */
    bool is_history, charts;
    lk_cost_report report;
} gate;

static bool counts_for(const gate *g, size_t night, const char *name)
{
    const lk_table_entry *start = lk_table_find(&g->starts, name, strlen(name));
    return g->nights[night].costs->complete && (!start || night >= start->value);
}

static const lk_cost_owner *owner_on(const gate *g, size_t night, const lk_cost_owner *owner)
{
    const lk_cost_file *file = g->nights[night].costs;
    return owner == &g->nights[g->newest].costs->program ? &file->program
                                                         : lk_cost_file_find(file, owner->name);
}

static void add_chart(const gate *g, const lk_cost_owner *owner, size_t measure, size_t last_good)
{
    const size_t count = g->newest + 1;
    double *x = calloc(2 * count, sizeof *x);
    if (!x)
        return;
    for (size_t night = 0; night < count; night++) {
        const lk_cost_owner *then = owner_on(g, night, owner);
        x[night] = (double)night + 1;
        x[count + night] =
            then && g->nights[night].costs->complete ? lk_measure_of(then, measure) : (double)NAN;
    }
    lk_exhibit *chart = lk_result_series(g->report.result, owner->name, "nights", x, count, 1);
    lk_exhibit_line(chart, lk_measure_name(measure), x + count, count, 1);
    lk_exhibit_mark(chart, (double)last_good + 1.5, g->nights[last_good + 1].label);
    lk_exhibit_source(chart, owner->name);
    free(x);
}

static void report_against(gate *g, const lk_cost_pair *pair, size_t night, bool worse)
{
    lk_text when = {0};
    if (g->is_history) {
        lk_text_printf(&when, worse ? " since " : " against ");
        lk_append_night(&when, &g->nights[night + worse]);
    }
    lk_cost_report_pair(&g->report, pair, lk_text_string(&when));
    lk_text_free(&when);
}

/* False if no night can be held against it. */
static bool judge_owner(gate *g, lk_cost_pair pair)
{
    const lk_cost_owner *owner = pair.next, *oldest = NULL;
    size_t oldest_night = 0;
    for (size_t night = g->newest; night-- > 0;) {
        pair.base = counts_for(g, night, owner->name) ? owner_on(g, night, owner) : NULL;
        if (!pair.base)
            continue;
        const uint32_t worse = lk_cost_judge(&pair, g->report.rule);
        if (worse) {
            report_against(g, &pair, night, true);
            if (g->charts)
                add_chart(g, owner, (size_t)__builtin_ctz(worse), night);
            return true;
        }
        oldest = pair.base;
        oldest_night = night;
    }
    const lk_table_entry *start = lk_table_find(&g->starts, owner->name, strlen(owner->name));
    pair.base = oldest ?: owner;
    if (oldest || (start && start->value == g->newest))
        report_against(g, &pair, oldest ? oldest_night : g->newest, false);
    return oldest || (start && start->value == g->newest);
}

static void add_to_pool(lk_cost_owner *pool, size_t *members, lk_text *names,
                        const lk_cost_owner *kernel)
{
    if (++*members == 1) {
        *pool = *kernel;
        pool->lines = NULL;
        pool->line_count = 0;
    } else {
        for (size_t cost = 0; cost < LK_COSTS; cost++)
            pool->total.counts[cost] += kernel->total.counts[cost];
        pool->registers = fmax(pool->registers, kernel->registers);
        pool->spill_bytes += kernel->spill_bytes;
        pool->occupancy = fmin(pool->occupancy, kernel->occupancy);
    }
    if (*members <= MOST_NAMED + 1)
        lk_text_printf(names, "%s%s", *members > 1 ? ", " : "",
                       *members > MOST_NAMED ? "..." : kernel->name);
    for (size_t i = 0; i < kernel->line_count; i++) {
        lk_cost_line *line = LK_APPEND(pool->lines, pool->line_count);
        if (line)
            *line = kernel->lines[i];
    }
}

/* Sums the kernels of one night that the other lacks, and returns how many they are. */
static size_t pool_unpaired(const gate *g, size_t night, size_t other, lk_cost_owner *pool,
                            lk_text *names)
{
    const lk_cost_file *file = g->nights[night].costs;
    size_t members = 0;
    for (size_t i = 0; i < file->kernel_count; i++)
        if (!lk_cost_file_find(g->nights[other].costs, file->kernels[i].name) &&
            counts_for(g, night < other ? night : other, file->kernels[i].name))
            add_to_pool(pool, &members, names, &file->kernels[i]);
    return members;
}

static void report_vanished(gate *g, size_t night)
{
    const lk_cost_file *file = g->nights[night].costs;
    for (size_t i = 0; i < file->kernel_count; i++) {
        const char *name = file->kernels[i].name;
        if (lk_cost_file_find(g->nights[g->newest].costs, name) || !counts_for(g, night, name))
            continue;
        lk_result_check(g->report.result, name, LK_FAIL, "vanished: it ran in %s, but not in %s",
                        g->nights[night].path, g->nights[g->newest].path);
        lk_details_text(lk_result_details(g->report.result), "verdict", "vanished");
    }
}

/* Kernels are renamed, fused and split, so those that have come are held against those that have
 * gone. Returns whether there were both. */
static bool judge_unpaired(gate *g, size_t night, bool *reported)
{
    lk_cost_owner gone = {0}, come = {0};
    lk_text gone_names = {0}, names = {0};
    const size_t gone_count = pool_unpaired(g, night, g->newest, &gone, &gone_names),
                 come_count = pool_unpaired(g, g->newest, night, &come, &names);
    lk_text_printf(&names, " in place of %s", lk_text_string(&gone_names));
    come.name = lk_text_string(&names);
    const lk_cost_pair pair = {&gone, .next = &come};
    if (gone_count && come_count)
        report_against(g, &pair, night, lk_cost_judge(&pair, g->report.rule));
    else if (gone_count)
        report_vanished(g, night);
    *reported = gone_count > 0;
    free(gone.lines);
    free(come.lines);
    lk_text_free(&gone_names);
    lk_text_free(&names);
    return gone_count && come_count;
}

static lk_cost_owner all_kernels(const lk_cost_file *file, lk_text *unused)
{
    lk_cost_owner all = {.total = {"", "", .stack = ""}};
    size_t members = 0;
    for (size_t i = 0; i < file->kernel_count; i++)
        add_to_pool(&all, &members, unused, &file->kernels[i]);
    all.name = "all kernels";
    all.occupancy = all.registers = NAN;
    return all;
}

/* A kernel that has only been added has no baseline of its own, yet it costs the program. */
static void judge_sum(gate *g, size_t night)
{
    lk_text unused = {0};
    const lk_cost_owner base = all_kernels(g->nights[night].costs, &unused),
                        next = all_kernels(g->nights[g->newest].costs, &unused);
    const lk_cost_pair pair = {&base, .next = &next};
    report_against(g, &pair, night, lk_cost_judge(&pair, g->report.rule));
    free(base.lines);
    free(next.lines);
    lk_text_free(&unused);
}

static lk_status judge(gate *g, lk_error *err)
{
    const lk_cost_file *newest = g->nights[g->newest].costs;
    if (!newest->complete) {
        lk_result_check(g->report.result, LK_COST_PROGRAM, LK_FAIL,
                        "%s is of a run that did not finish", g->nights[g->newest].path);
        return LK_OK;
    }
    size_t previous = g->newest - 1;
    while (previous != SIZE_MAX && !g->nights[previous].costs->complete)
        previous--;
    if (previous == SIZE_MAX)
        return g->is_history
                   ? lk_fail(err, LK_ERR_UNAVAILABLE,
                             "no earlier night has the costs of a finished run yet; add a night")
                   : lk_fail(err, LK_ERR_UNAVAILABLE,
                             "%s is of a run that did not finish; record a new baseline",
                             g->nights->path);
    bool replaced = false, reported = false, added = false;
    for (size_t night = previous;
         !reported && night != SIZE_MAX && night + MISSED_FOR_NIGHTS >= g->newest; night--)
        replaced = judge_unpaired(g, night, &reported);
    uint64_t steps = 0;
    for (const lk_cost_owner *kernel = newest->kernels;
         kernel && kernel < newest->kernels + newest->kernel_count; kernel++) {
        const uint64_t launches = kernel->total.counts[LK_COST_LAUNCHES];
        steps = launches > steps ? launches : steps;
        if (judge_owner(g, (lk_cost_pair){.next = kernel}) || replaced)
            continue;
        lk_result_check(g->report.result, kernel->name, LK_SKIP, "new: it has no baseline");
        added = true;
    }
    if (added)
        judge_sum(g, previous);
    judge_owner(g, (lk_cost_pair){NULL, &newest->program, true, steps});
    lk_cost_report_metrics(&g->report);
    /* A kernel that begins to spill is just the one that needs ptxas. */
    if (g->report.lacks_spills && !lk_result_count(g->report.result, LK_FAIL))
        return lk_fail(err, LK_ERR_UNAVAILABLE,
                       "%s lacks the spills of a kernel that may have begun to spill; count it "
                       "again with ptxas in PATH or under CUDA_HOME",
                       g->nights[g->newest].path);
    return LK_OK;
}

lk_status lk_cost_compare(const char *base_path, const lk_cost_file *base, const char *new_path,
                          const lk_cost_file *next, double threshold, const char *metric,
                          lk_result *result, lk_error *err)
{
    const lk_night nights[] = {{.path = base_path, .costs = (lk_cost_file *)base},
                               {.path = new_path, .costs = (lk_cost_file *)next}};
    gate g = {nights, 1, .report = {.result = result}};
    LK_TRY(lk_cost_rule_make(threshold, metric, &g.report.rule, err));
    return judge(&g, err);
}

lk_status lk_cost_trend(const lk_nights *history, const size_t *starts,
                        const lk_trend_options *options, lk_result *result, lk_error *err)
{
    gate g = {history->nights, history->night_count - 1, .is_history = true,
              .charts = options->charts, .report = {.result = result}};
    LK_TRY(lk_cost_rule_make(options->threshold, options->choice.metric, &g.report.rule, err));
    lk_result_metric(result, "nights", (double)history->night_count);
    lk_status status = LK_OK;
    for (size_t i = 0; i < history->series_count && status == LK_OK; i++) {
        const char *name = history->series[i].benchmark;
        lk_table_entry *start = lk_table_add(&g.starts, name, strlen(name));
        if (start)
            start->value = starts[i];
        else
            status = lk_fail(err, LK_ERR_MEMORY, "no memory for the history");
    }
    if (status == LK_OK)
        status = judge(&g, err);
    lk_table_clear(&g.starts);
    return status;
}
