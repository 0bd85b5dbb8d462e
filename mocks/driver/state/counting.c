#include "driver/state/counting.h"

#include "driver/state/call.h"
#include "driver/state/cost.h"
#include "driver/state/coverage.h"
#include "driver/state/tally.h"

#include <unistd.h>

typedef struct {
    lk_module_cost *cost;
    lk_module_coverage *coverage;
} module_counts;

static lk_table modules; /* their counts, by their address */
static lk_table callers; /* their tallies, by the process and the hash of the stack */

/* The launcher's settings. They hold from before the first CUDA call, and through any reset. */
static const lk_mock_options *wanted(void)
{
    static lk_mock_options options;
    static bool known;
    if (!known && getenv(LK_MOCK_ENV_REPORT))
        (void)lk_mock_options_from_environment(&options, NULL);
    known = true;
    return &options;
}

static lk_table_entry *entry_of(const lk_loaded_module *module)
{
    return lk_table_at_bytes(&modules, &(uintptr_t){(uintptr_t)module}, sizeof(uintptr_t));
}

static module_counts *counts_of(const lk_loaded_module *module)
{
    return modules.count ? (module_counts *)(uintptr_t)entry_of(module)->value : NULL;
}

void lk_count_code(const lk_device_code *code)
{
    if (wanted()->coverage)
        lk_coverage_describe(&code->ptx, lk_driver.settings.compute_capability);
}

void lk_counting_open(const lk_loaded_module *module)
{
    if (!wanted()->cost && !wanted()->coverage)
        return;
    lk_module_keep_in_place(module->code);
    entry_of(module)->value = (uintptr_t)lk_zeroed(sizeof(module_counts));
}

void lk_counting_close(const lk_loaded_module *module)
{
    module_counts *counts = counts_of(module);
    if (!counts)
        return;
    lk_cost_free(counts->cost);
    lk_coverage_free(counts->coverage);
    free(counts);
    entry_of(module)->value = 0;
}

void lk_counting_attach(const lk_loaded_module *module, lk_ptx_launch *launch)
{
    module_counts *counts = counts_of(module);
    if (counts && wanted()->cost)
        lk_cost_attach(&counts->cost, launch);
    if (counts && wanted()->coverage)
        lk_coverage_attach(&counts->coverage, launch);
}

bool lk_counts_costs(void)
{
    return wanted()->cost;
}

void lk_count_call(lk_cost cost, uint64_t amount)
{
    if (!wanted()->cost)
        return;
    const lk_call_stack stack = lk_call_origin();
    const uint64_t key[] = {(uint64_t)getpid(), stack.hash};
    lk_table_entry *entry = lk_table_at_bytes(&callers, key, sizeof key);
    if (!entry->value) {
        lk_text frames = {0};
        lk_call_stack_format(&stack, &frames);
        entry->value =
            (uintptr_t)lk_tally(LK_COSTS, "%c\n%s", LK_TALLY_CALL, lk_text_string(&frames));
        lk_text_free(&frames);
    }
    ((uint64_t *)(uintptr_t)entry->value)[cost] += amount;
}
