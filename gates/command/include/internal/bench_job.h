/* What the bench commands share: their options, the device, the copy ceiling and the output. */
#pragma once

#include <internal/command.h>

#include <lockstep/bench_device.h>

/* --device, --plan, --max-wall-seconds and --kernel-table, for `shared_options`. */
extern const lk_option bench_options[];

typedef struct {
    /* Set before bench_begin, where the zero default does not suit. */
    bool allow_cpu; /* accept --device cpu, which opens no device */
    bool host_only; /* no variant needs a device */
    bool by_rank;   /* takes GPU `local_rank` modulo the GPU count */
    int local_rank;
    bool silent;             /* prints nothing and writes no files */
    bool own_output;         /* the command prints the times itself, and no status lines */
    double gpu_wall_seconds; /* the limit on a GPU where the user gives none */

    /* Set by bench_begin. */
    lk_invocation *call;
    bool plan_only; /* --plan: there is no device, and no callback will be called */
    bool on_mock, on_cpu;
    lk_device *device;
    lk_bench_target target; /* with the copy ceiling, after bench_execute */
    /* Set by bench_execute. */
    lk_bench_record record;
} bench_job;

/* Checks the options and the output folder, and opens the device. */
lk_status bench_begin(bench_job *job, lk_invocation *call, lk_error *err);

/* Prints the plan, or else measures the ceiling, runs the plan under --max-wall-seconds, prints the
 * times and writes the files. A failed check shows in the result and in `record.valid`. */
lk_status bench_execute(bench_job *job, const lk_bench_plan *plan, lk_error *err);

/* `given`, an option that is negative until it is set, or else the default for the device. */
uint64_t bench_count(const bench_job *job, int64_t given, uint64_t usual, uint64_t on_mock);

void bench_end(bench_job *job);

/* Calls `measure` between bench_begin and bench_end. */
lk_status bench_with_job(bench_job *job, lk_invocation *call,
                         lk_status (*measure)(bench_job *, lk_error *), lk_error *err);
