/* Which times count: those of a case whose events were all healthy and ended in the same bits. */
#include "harness.h"

#include <inttypes.h>
#include <string.h>

static bool in_case(const lk_bench_plan *plan, size_t variant, const char *case_name)
{
    return strcmp(lk_bench_case(&plan->variants[variant]), case_name) == 0;
}

static bool check_parity(const lk_bench_plan *plan, const lk_bench_record *record,
                         const char *case_name, lk_result *result)
{
    char name[256];
    snprintf(name, sizeof name, "parity/%s", case_name);
    const lk_bench_row *first = NULL;
    size_t events = 0;
    for (const lk_bench_row *row = record->rows; row < record->rows + record->row_count; row++) {
        if (!in_case(plan, row->variant, case_name))
            continue;
        const char *variant = plan->variants[row->variant].name;
        if (!row->healthy) {
            lk_result_check(result, name, LK_SKIP,
                            "variant %s was not healthy, so no time of this case counts", variant);
            return false;
        }
        first = first ? first : row;
        events++;
        if (row->checksum == first->checksum)
            continue;
        lk_result_check(result, name, LK_FAIL,
                        "variant %s, repeat %zu, ended in checksum %016" PRIx64
                        ", but variant %s, repeat %zu, in %016" PRIx64
                        "; no time of this case counts",
                        variant, row->repeat, row->checksum, plan->variants[first->variant].name,
                        first->repeat, first->checksum);
        return false;
    }
    if (events > 1)
        lk_result_check(result, name, LK_PASS, "%zu events ended in checksum %016" PRIx64, events,
                        first->checksum);
    else
        lk_result_check(result, name, LK_SKIP, "a single event has nothing to be compared with");
    return true;
}

static bool always_healthy(const lk_bench_record *record, size_t variant)
{
    for (size_t i = 0; i < record->row_count; i++)
        if (record->rows[i].variant == variant && !record->rows[i].healthy)
            return false;
    return true;
}

void lk_bench_judge(const lk_bench_plan *plan, lk_bench_record *record, lk_result *result)
{
    record->valid = true;
    for (size_t variant = 0; variant < plan->variant_count; variant++) {
        const char *case_name = lk_bench_case(&plan->variants[variant]);
        size_t first = 0;
        while (!in_case(plan, first, case_name))
            first++;
        if (first < variant)
            continue;
        const bool valid = plan->variants[variant].verified
                               ? always_healthy(record, variant)
                               : check_parity(plan, record, case_name, result);
        record->valid = record->valid && valid;
        for (size_t i = 0; i < record->row_count; i++)
            if (in_case(plan, record->rows[i].variant, case_name))
                record->rows[i].valid = valid;
    }
}
