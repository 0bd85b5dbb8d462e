#pragma once

#include <lockstep/euler_bench.h>

typedef struct {
    lk_euler_kernel kernel;
    bool selected;
    const lk_euler_variant *variant; /* NULL for a user's kernel */
} entry;

/* One kernel on one batch: a variant of the harness's plan. */
typedef struct {
    lk_euler_bench *bench;
    const entry *entry;
    size_t patches; /* over all ranks */
    char name[LK_EULER_NAME_SIZE + 16];
} trial;

/* This rank's share of a batch in one layout, kept from one kernel to the next. */
typedef struct {
    lk_euler_batch *batch;
    lk_arrays expected;
    bool suspect; /* a user's kernel has had the input */
} workload;

/* What a rank tells the others. Every exchange has this one form, so a rank that leaves early still
 * matches whichever exchange the others have reached. */
typedef struct {
    lk_error error;
    bool leaving;
    double launch_seconds, compute_seconds;
    uint64_t task; /* a checksum of the settings and the trial, on which all must agree */
    char machine[64], device[160];
} rank_report;

struct lk_euler_bench {
    entry entries[LK_EULER_MAX_KERNELS];
    size_t entry_count;
    lk_euler_variant variants[LK_EULER_VARIANTS];
    char variant_names[LK_EULER_VARIANTS][LK_EULER_NAME_SIZE];

    lk_euler_settings settings;
    lk_device *device;
    lk_bench_plan plan;
    lk_bench_setting plan_settings[8];
    char verified[96];
    lk_bench_variant *plan_variants;
    trial *trials;

    /* The trial that is open. On a rank with no patches, `call.batch` is NULL. */
    lk_euler_call call;
    workload workloads[2];
    bool warm;
    double launch_seconds; /* of the last update */
    lk_error pending;      /* a failed check that waits for the next exchange */

    lk_ranks ranks;
    rank_report *reports; /* each rank's, from the last exchange */
    bool parted;          /* a rank has left, so there are no more exchanges */
};

void lk_euler_register_shipped(lk_euler_bench *bench);

/* Sets the callbacks that take `self` through its samples. */
void lk_euler_trial_bind(trial *self, lk_bench_variant *variant);
void lk_euler_workload_free(workload *load);

/* Tells every rank `*mine`, and replaces its times by the largest.
 * Returns the first failure of any rank. */
lk_status lk_euler_exchange(lk_euler_bench *bench, rank_report *mine, lk_error *err);

/* LK_ERR_ARGUMENT, with the reason, if the kernel is left out of a batch of so many patches. */
lk_status lk_euler_entry_takes(const lk_euler_bench *bench, const entry *item, size_t patches,
                               lk_error *err);

void lk_euler_summarise(const lk_bench_plan *plan, lk_bench_record *record);

/* Floating-point traps in this thread and its OpenMP team. Turning them off gives LK_ERR_CHECK,
 * with the kind and the place of the first exception, if there was one; it may be done at any time.
 */
lk_status lk_euler_traps_on(lk_error *err);
lk_status lk_euler_traps_off(lk_error *err);

static inline size_t largest_share(const lk_euler_bench *bench, size_t patches)
{
    return lk_ranks_share(patches, bench->ranks.size - 1, bench->ranks.size).count;
}
