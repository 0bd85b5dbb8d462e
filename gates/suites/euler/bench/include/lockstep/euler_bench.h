/* The Euler microbenchmark: times kernels on seeded batches, and holds every value of every sample
 * to the oracle. The shipped variants and your own kernels go through the same steps:
 *
 *     lk_euler_bench_create(NULL, &bench, err);
 *     lk_euler_bench_register(bench, &(lk_euler_kernel){.name = "mine", .update = mine}, err);
 *     lk_euler_bench_select(bench, "mine,host-inline", err);
 *     lk_euler_bench_run(bench, &settings, NULL, result, stdout, err);
 *     lk_euler_bench_destroy(bench);
 */
#ifndef LOCKSTEP_EULER_BENCH_H
#define LOCKSTEP_EULER_BENCH_H

#include <lockstep/bench.h>
#include <lockstep/euler.h>
#include <lockstep/ranks.h>

LK_BEGIN_API

/* What a kernel's functions are given. */
typedef struct {
    lk_euler_batch *batch; /* read `input` and `patches`; write `output` and `eigenvalues` */
    lk_device *device;     /* for a kernel that is `on_device` */
    void *context;         /* as registered */
    void *state;           /* the kernel's own, from `open` to `close`; starts as NULL */
    /* `update` may set this to the time of its computation alone; otherwise the whole call counts.
     */
    double compute_seconds;
} lk_euler_call;

/* `err` is never NULL. LK_ERR_CHECK fails this kernel alone; any other failure ends the run. */
typedef lk_status lk_euler_hook(lk_euler_call *call, lk_error *err);

/* Only `name` and `update` are needed, and only `update` is timed. A kernel that cannot take the
 * batch's shape returns an error from `open`. */
typedef struct {
    const char *name; /* letters, digits, '-', '_' and '.'; it must outlive the bench */
    lk_euler_layout layout;
    bool on_device;
    void *context;
    lk_euler_hook *open;   /* once for each batch */
    lk_euler_hook *load;   /* before each sample; the results are NaN, so copy those too */
    lk_euler_hook *update; /* returns when the work is done */
    lk_euler_hook *fetch;  /* after each sample: brings the results into the batch */
    void (*close)(lk_euler_call *call); /* follows `open`, even a failed one */
} lk_euler_kernel;

/* A shared library for lk_euler_bench_load defines this array, and ends it with {0}. */
extern const lk_euler_kernel lockstep_euler_kernels_v1[];

enum { LK_EULER_MAX_KERNELS = 256, LK_EULER_MAX_BATCHES = 64 };

typedef struct {
    lk_euler_shape shape;
    size_t patches[LK_EULER_MAX_BATCHES]; /* of each batch, over all ranks; 0 ends the list */
    size_t samples;
    double accuracy; /* the largest absolute difference from the oracle; 0 asks for the same bits */
    double cfl;      /* see lk_euler_batch_seed; 0 means 0.9 */
    uint64_t seed;
    double max_wall_seconds; /* as in lk_bench_plan */
    bool trap_fpe; /* invalid operations, division by zero and overflow fail a host kernel */
} lk_euler_settings;

typedef struct lk_euler_bench lk_euler_bench;

/* `ranks` is copied; NULL means this process alone. The shipped variants are already registered. */
lk_status lk_euler_bench_create(const lk_ranks *ranks, lk_euler_bench **out, lk_error *err);

/* Accepts NULL. */
void lk_euler_bench_destroy(lk_euler_bench *bench);

/* Copies `kernel` and selects it. */
lk_status lk_euler_bench_register(lk_euler_bench *bench, const lk_euler_kernel *kernel,
                                  lk_error *err);

/* Registers the kernels of a shared library, which then stays loaded. */
lk_status lk_euler_bench_load(lk_euler_bench *bench, const char *path, lk_error *err);

/* Selects the kernels in a comma-separated list. An item is a whole name, or "all", or words of
 * names joined by '-' that must all be there: "host", "device-resident", "inline-soa-serial". Case
 * does not matter. An item that selects nothing is an error. At first all are selected. */
lk_status lk_euler_bench_select(lk_euler_bench *bench, const char *list, lk_error *err);

/* The selected kernels in order; NULL past the last. */
const lk_euler_kernel *lk_euler_bench_selected(const lk_euler_bench *bench, size_t index);

/* Makes the harness's plan, which the bench owns: one variant for each batch and selected kernel.
 * `device` may be NULL if no such kernel is on_device, or if the plan is only to be printed. */
lk_status lk_euler_bench_plan(lk_euler_bench *bench, const lk_euler_settings *settings,
                              lk_device *device, const lk_bench_plan **plan, lk_error *err);

/* Every rank calls this once, after running the plan or failing to, with how that ended. It returns
 * the first failure of any rank. A rank that fails early thus never leaves the others waiting. */
lk_status lk_euler_bench_finish(lk_euler_bench *bench, lk_status status, lk_error *err);

/* Adds the times, the ranks and the skipped variants to `result`, and prints them to `stream` if
 * that is given. A sample's time is the slowest rank's. */
void lk_euler_bench_report(const lk_euler_bench *bench, const lk_bench_record *record,
                           lk_result *result, FILE *stream);

/* Plan, lk_bench_run, finish and report. `target` is from lk_bench_target_of, or NULL with no
 * device. A mismatch shows in `result`, not in the status. */
lk_status lk_euler_bench_run(lk_euler_bench *bench, const lk_euler_settings *settings,
                             const lk_bench_target *target, lk_result *result, FILE *stream,
                             lk_error *err);

/* Holds the results in `batch` to `expected`, arrays named "output" and "eigenvalues". A mismatch
 * is LK_ERR_CHECK, with the count, the largest difference and its place. NaN always mismatches. */
lk_status lk_euler_check(const lk_euler_batch *batch, const lk_arrays *expected, double accuracy,
                         lk_error *err);

/* Puts the oracle's results for `batch` into the empty set `expected`, and clears the batch's own.
 * LK_ERR_CHECK, with the place, if the update leaves a volume that is not physical. */
lk_status lk_euler_expect(lk_euler_batch *batch, lk_arrays *expected, lk_error *err);

LK_END_API
#endif
