#include "driver/state/counting.h"

#include "driver/state/call.h"
#include "driver/state/cost.h"
#include "driver/state/coverage.h"
#include "driver/state/device.h"
#include "driver/state/registers.h"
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

static lk_table_entry *entry_for(lk_table *table, const void *key, size_t bytes)
{
    lk_table_entry *entry = lk_table_add(table, key, bytes);
    lk_must(entry);
    return entry;
}

static lk_table_entry *entry_of(const lk_loaded_module *module)
{
    return entry_for(&modules, &(uintptr_t){(uintptr_t)module}, sizeof(uintptr_t));
}

void lk_count_code(const lk_device_code *code)
{
    if (wanted()->coverage)
        lk_coverage_describe(&code->ptx, lk_driver.settings.compute_capability);
}

void lockstep_mock_register_code(const void *image)
{
    lk_mock_options options;
    if (!getenv(LK_MOCK_ENV_REPORT) || lk_mock_options_from_environment(&options, NULL) != LK_OK ||
        !options.coverage)
        return;
    LK_LOCKED;
    lk_device_code code = {0};
    const unsigned capability = options.compute_capability ?: 90;
    if (lk_image_read(image, LK_IMAGE_SIZE_UNKNOWN, capability, &code, NULL) == LK_OK)
        lk_coverage_describe(&code.ptx, capability);
    lk_device_code_free(&code);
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
    module_counts *counts = modules.count ? (void *)(uintptr_t)entry_of(module)->value : NULL;
    if (!counts)
        return;
    lk_cost_free(counts->cost);
    lk_coverage_free(counts->coverage);
    free(counts);
    entry_of(module)->value = 0;
}

static uint64_t *kernel_tally(const lk_function *function)
{
    uint64_t *tally = lk_cost_kernel_tally(function->code, function->traced);
    uint64_t spills = 0;
    if (tally[LK_KERNEL_LAUNCHES] == 0 && lk_function_spills(function, &spills))
        tally[LK_KERNEL_SPILLS] = spills + 1;
    if (tally[LK_KERNEL_LAUNCHES] == 0 && lk_function_registers(function))
        tally[LK_KERNEL_REGISTERS] = lk_function_registers(function) + 1;
    return tally;
}

static void count_shape(const lk_function *function, const lk_ptx_launch *launch)
{
    uint64_t *tally = kernel_tally(function);
    const unsigned block = launch->block[0] * launch->block[1] * launch->block[2];
    const uint64_t threads = (uint64_t)block * launch->grid[0] * launch->grid[1] * launch->grid[2],
                   resident = (uint64_t)(block + LK_WARP_THREADS - 1) / LK_WARP_THREADS *
                              LK_WARP_THREADS *
                              (unsigned)lk_function_resident_blocks(function, block,
                                                                    launch->dynamic_shared_bytes);
    tally[LK_KERNEL_LAUNCHES]++;
    tally[LK_KERNEL_THREADS] += threads;
    tally[LK_KERNEL_OCCUPANCY] +=
        1000 * resident /
        (unsigned)lk_device_attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 0) *
        threads;
    lk_count_call(LK_COST_LAUNCHES, 1);
}

void lk_count_launch(const lk_function *function, lk_ptx_launch *launch)
{
    module_counts *counts =
        modules.count ? (void *)(uintptr_t)entry_of(function->module)->value : NULL;
    if (counts && wanted()->cost) {
        count_shape(function, launch);
        lk_cost_attach(&counts->cost, launch);
    }
    if (counts && wanted()->coverage)
        lk_coverage_attach(&counts->coverage, launch);
}

void lk_count_call(lk_cost cost, uint64_t amount)
{
    if (!wanted()->cost)
        return;
    const lk_call_stack stack = lk_call_origin();
    const uint64_t key[] = {(uint64_t)getpid(), stack.hash};
    lk_table_entry *entry = entry_for(&callers, key, sizeof key);
    if (!entry->value) {
        lk_text frames = {0};
        lk_call_stack_format(&stack, &frames);
        entry->value =
            (uintptr_t)lk_tally(LK_COSTS, "%c\n%s", LK_TALLY_CALL, lk_text_string(&frames));
        lk_text_free(&frames);
    }
    ((uint64_t *)(uintptr_t)entry->value)[cost] += amount;
}

void lk_count_copy(const CUDA_MEMCPY3D *copy, uint64_t source, uint64_t target)
{
    if (!wanted()->cost)
        return;
    const bool from_device = lk_buffer_is_on_device(lk_buffer_live_at(source)),
               to_device = lk_buffer_is_on_device(lk_buffer_live_at(target));
    lk_count_call(LK_COST_COPIES, 1);
    if (from_device || to_device)
        lk_count_call(!from_device ? LK_COST_BYTES_TO_DEVICE
                      : to_device  ? LK_COST_BYTES_ON_DEVICE
                                   : LK_COST_BYTES_TO_HOST,
                      copy->WidthInBytes * copy->Height * copy->Depth);
}

void lk_count_fill(const CUDA_MEMSET_NODE_PARAMS *fill)
{
    lk_count_call(LK_COST_BYTES_ON_DEVICE, fill->width * fill->elementSize * fill->height);
}
