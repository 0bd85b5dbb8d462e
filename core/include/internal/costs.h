/* What the mock counts of a run's costs, and a cost file holds. */
#pragma once

typedef enum {
    /* Of a kernel, and of each of its source lines. */
    LK_COST_LOAD_SECTORS,
    LK_COST_STORE_SECTORS,
    LK_COST_LOAD_BYTES,
    LK_COST_STORE_BYTES,
    LK_COST_LOCAL_BYTES,
    LK_COST_SHARED_ACCESSES,
    LK_COST_BANK_CONFLICTS,
    LK_COST_GLOBAL_ATOMICS,
    LK_COST_SHARED_ATOMICS,
    LK_COST_FP32,
    LK_COST_FP64,
    LK_COST_CONVERSIONS,
    LK_COST_DIVISIONS,
    LK_COST_INSTRUCTIONS,
    LK_COST_BRANCHES,
    LK_COST_DIVERGENT_BRANCHES,
    /* Of the program, and of each place that calls CUDA. */
    LK_COST_LAUNCHES,
    LK_COST_SYNCHRONISATIONS,
    LK_COST_ALLOCATIONS,
    LK_COST_COPIES,
    LK_COST_BLOCKING_COPIES,
    LK_COST_BYTES_TO_DEVICE,
    LK_COST_BYTES_TO_HOST,
    LK_COST_BYTES_ON_DEVICE,
    LK_COSTS,
    LK_LINE_COSTS = LK_COST_LAUNCHES
} lk_cost;
