/* Counts are exact, but not every count that grows makes a kernel slower. So each has a weight: how
 * long it keeps a multiprocessor busy, very roughly, with a sector as 1. The weights only decide
 * whether a change is too small to matter. */
#include "cost_judge.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define SMALLEST_SHARE 0.01
#define AMPLE_OCCUPANCY 0.5
#define KEPT_OCCUPANCY 0.75

typedef enum { MEMORY, ARITHMETIC, SIDES } side;

static const struct {
    double weight;
    side side;
    bool hides; /* it matters only where its side is the busier one */
} kinds[LK_LINE_COSTS] = {[LK_COST_LOAD_SECTORS] = {1, MEMORY},
                          [LK_COST_STORE_SECTORS] = {1, MEMORY},
                          [LK_COST_LOCAL_BYTES] = {1.0 / 32, MEMORY},
                          [LK_COST_SHARED_ACCESSES] = {1, MEMORY, true},
                          [LK_COST_BANK_CONFLICTS] = {1, MEMORY},
                          [LK_COST_GLOBAL_ATOMICS] = {1, MEMORY},
                          [LK_COST_SHARED_ATOMICS] = {1.0 / 16, MEMORY},
                          [LK_COST_FP32] = {1.0 / 256, ARITHMETIC, true},
                          [LK_COST_FP64] = {1.0 / 16, ARITHMETIC},
                          [LK_COST_CONVERSIONS] = {1.0 / 16, ARITHMETIC},
                          [LK_COST_DIVISIONS] = {1.0 / 16, ARITHMETIC, true},
                          [LK_COST_INSTRUCTIONS] = {1.0 / 4, ARITHMETIC, true},
                          [LK_COST_DIVERGENT_BRANCHES] = {1, ARITHMETIC, true}};

const char *lk_measure_name(size_t measure)
{
    static const char *const others[] = {"registers", "spill_bytes", "occupancy"};
    return measure < LK_COSTS ? lk_cost_names[measure] : others[measure - LK_COSTS];
}

double lk_measure_of(const lk_cost_owner *owner, size_t measure)
{
    return measure < LK_COSTS                ? (double)owner->total.counts[measure]
           : measure == LK_MEASURE_REGISTERS ? owner->registers
           : measure == LK_MEASURE_SPILLS    ? owner->spill_bytes
                                             : owner->occupancy;
}

lk_status lk_cost_rule_make(double threshold, const char *metric, lk_cost_rule *rule, lk_error *err)
{
    *rule = (lk_cost_rule){threshold, metric ? 0 : LK_MEASURES};
    while (metric && rule->only < LK_MEASURES &&
           strcasecmp(metric, lk_measure_name(rule->only)) != 0)
        rule->only++;
    if (metric && rule->only == LK_MEASURES)
        return lk_fail(err, LK_ERR_ARGUMENT,
                       "a file of costs has no count '%s'; give one of its keys, such as %s",
                       metric, lk_measure_name(0));
    return LK_OK;
}

static double load_on(const lk_cost_owner *kernel, side which)
{
    double load = 0;
    for (size_t cost = 0; cost < LK_LINE_COSTS; cost++)
        load += kinds[cost].side == which ? kinds[cost].weight * lk_measure_of(kernel, cost) : 0;
    return load;
}

/* Whether one kind of access has grown to save more of another, as a tile or an atomic in shared
 * memory does. Sectors that are worse used than before are no such bargain. */
static bool is_traded(const lk_cost_pair *pair, size_t cost, double threshold)
{
    if (kinds[cost].side != MEMORY ||
        load_on(pair->next, MEMORY) >= (1 - threshold) * load_on(pair->base, MEMORY))
        return false;
    if (cost > LK_COST_STORE_SECTORS || lk_measure_of(pair->base, cost) == 0)
        return true;
    const size_t needed = cost + LK_COST_LOAD_BYTES;
    return lk_measure_of(pair->next, needed) / lk_measure_of(pair->next, cost) >
           (1 - SMALLEST_SHARE) * lk_measure_of(pair->base, needed) /
               lk_measure_of(pair->base, cost);
}

static bool matters_to_kernel(const lk_cost_pair *pair, size_t cost, double threshold)
{
    const double before = fmax(load_on(pair->base, MEMORY), load_on(pair->base, ARITHMETIC));
    const double was = lk_measure_of(pair->base, cost),
                 growth = lk_measure_of(pair->next, cost) - was;
    const bool was_single = was == 0 && lk_measure_of(pair->base, LK_COST_FP32) > 0 &&
                            lk_measure_of(pair->base, LK_COST_FP64) == 0;
    if ((cost == LK_COST_FP64 || cost == LK_COST_CONVERSIONS) && was_single)
        return true;
    if (kinds[cost].hides)
        return load_on(pair->next, kinds[cost].side) > (1 + threshold) * before;
    return growth * kinds[cost].weight > fmin(threshold, SMALLEST_SHARE) * before &&
           !is_traded(pair, cost, threshold);
}

static double growth_of(const lk_cost_pair *pair, size_t cost)
{
    return lk_measure_of(pair->next, cost) - lk_measure_of(pair->base, cost);
}

static bool matters_to_program(const lk_cost_pair *pair, size_t cost, double threshold)
{
    /* The host waits alike in a copy and after it. */
    const double growth =
        cost == LK_COST_SYNCHRONISATIONS || cost == LK_COST_BLOCKING_COPIES
            ? growth_of(pair, LK_COST_SYNCHRONISATIONS) + growth_of(pair, LK_COST_BLOCKING_COPIES)
            : growth_of(pair, cost);
    if (cost < LK_COST_BYTES_TO_DEVICE) /* one more call is not one more in each step */
        return growth > (pair->steps < 2 || threshold == 0 ? 0 : 1);
    double bytes = 0;
    for (size_t way = LK_COST_BYTES_TO_DEVICE; way < LK_COSTS; way++)
        bytes += lk_measure_of(pair->base, way);
    return growth > fmin(threshold, SMALLEST_SHARE) * bytes;
}

static bool matters(const lk_cost_pair *pair, size_t measure, double threshold)
{
    if (measure < LK_LINE_COSTS)
        return matters_to_kernel(pair, measure, threshold);
    if (measure < LK_COSTS)
        return pair->of_program && matters_to_program(pair, measure, threshold);
    return measure == LK_MEASURE_SPILLS ||
           (measure == LK_MEASURE_OCCUPANCY &&
            pair->next->occupancy <= fmin(AMPLE_OCCUPANCY, KEPT_OCCUPANCY * pair->base->occupancy));
}

uint32_t lk_cost_judge(const lk_cost_pair *pair, lk_cost_rule rule)
{
    uint32_t worse = 0;
    for (size_t measure = 0; measure < LK_MEASURES; measure++) {
        const double was = lk_measure_of(pair->base, measure),
                     is = lk_measure_of(pair->next, measure);
        const bool past = measure == LK_MEASURE_OCCUPANCY ? was - is > rule.threshold * is
                                                          : is - was > rule.threshold * was;
        if (past && (rule.only == LK_MEASURES ? matters(pair, measure, rule.threshold)
                                              : measure == rule.only))
            worse |= 1U << measure;
    }
    /* Any other that has grown says more. */
    return worse & ~(1U << LK_COST_INSTRUCTIONS) ?: worse;
}

static const char *file_name(const lk_cost_line *line)
{
    const char *slash = strrchr(line->file, '/');
    return slash ? slash + 1 : line->file;
}

/* Lines move, and are reworded. The surest signs that two are one come first. */
enum { SAME_TEXT = 1, SAME_NUMBER = 2, SAME_COUNT = 4 };
static const unsigned signs[] = {SAME_TEXT | SAME_COUNT, SAME_TEXT, SAME_NUMBER | SAME_COUNT,
                                 SAME_COUNT, SAME_NUMBER};

static bool shows(unsigned sign, const lk_cost_line *a, const lk_cost_line *b, size_t cost)
{
    return a->counts[cost] && (!(sign & SAME_COUNT) || a->counts[cost] == b->counts[cost]) &&
           (!(sign & SAME_NUMBER) ||
            (a->line == b->line && strcmp(file_name(a), file_name(b)) == 0)) &&
           (!(sign & SAME_TEXT) || (*a->text && strcmp(a->text, b->text) == 0));
}

const lk_cost_line *lk_cost_blame(const lk_cost_pair *pair, size_t measure)
{
    const lk_cost_owner *base = pair->base, *next = pair->next;
    const lk_cost_line *blamed = &next->total;
    bool *taken = calloc(base->line_count + 1, sizeof *taken);
    uint64_t *earlier = calloc(next->line_count + 1, sizeof *earlier), most = 0;
    const size_t count = taken && earlier && measure < LK_COSTS ? next->line_count : 0;
    for (size_t sign = 0; sign < LK_COUNT(signs); sign++)
        for (size_t i = 0; i < count; i++)
            for (size_t k = 0;
                 next->lines[i].counts[measure] && !earlier[i] && k < base->line_count; k++)
                if (!taken[k] && shows(signs[sign], &base->lines[k], &next->lines[i], measure)) {
                    taken[k] = true;
                    earlier[i] = base->lines[k].counts[measure];
                }
    for (size_t i = 0; i < count; i++)
        if (next->lines[i].counts[measure] > earlier[i] + most) {
            most = next->lines[i].counts[measure] - earlier[i];
            blamed = &next->lines[i];
        }
    free(taken);
    free(earlier);
    return blamed;
}
