/* The costs of launches, copies and memsets, as wholes. */
#include "driver/state/cost.h"
#include "driver/state/counting.h"
#include "driver/state/device.h"
#include "driver/state/registers.h"

#include "control/tallies.h"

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
    if (lk_counts_costs())
        count_shape(function, launch);
    lk_counting_attach(function->module, launch);
}

void lk_count_copy(const CUDA_MEMCPY3D *copy, uint64_t source, uint64_t target)
{
    if (!lk_counts_costs())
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
