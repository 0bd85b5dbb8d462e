/* The timing harness. It knows no solver and no CUDA: both come in as callbacks.
 *
 * An event is one repeat of one variant:
 *
 *     construct, warm_up, inspect, synchronise, [ window, synchronise ], inspect, release
 *
 * The clock runs between the brackets. A time counts only if every event of its case was healthy at
 * both inspections, all of them ended in the same bits, and the deadline was met. */
#ifndef LOCKSTEP_BENCH_H
#define LOCKSTEP_BENCH_H

#include <lockstep/result.h>

#include <stdbool.h>
#include <stdint.h>

LK_BEGIN_API

enum { LK_BENCH_SCHEMA_VERSION = 1, LK_BENCH_MAX_EVENTS = 1 << 20, LK_BENCH_MAX_FIGURES = 256 };

/* What the harness and a variant's callbacks tell each other during one event. */
typedef struct {
    size_t repeat;
    bool after_window; /* false at the first inspection, true at the second */
    double deadline;   /* on lk_clock_seconds; see lk_bench_in_time */
    /* The second inspection must set this to a checksum of the end state. Zero means "none". */
    uint64_t checksum;
    /* The window's wall time. The second inspection may raise it, to that of a slower process. */
    double wall_seconds;
    /* Optional: the part of the window that the variant measured for itself, such as a kernel. */
    double compute_seconds;
} lk_bench_event;

/* LK_ERR_CHECK once the deadline has passed. A callback with a loop calls it on every turn. */
lk_status lk_bench_in_time(const lk_bench_event *event, lk_error *err);

typedef lk_status lk_bench_phase(void *self, lk_bench_event *event, lk_error *err);

typedef struct {
    const char *name;         /* unique in the plan */
    const char *case_name;    /* variants that must end in the same bits; NULL: a case of its own */
    const char *loop;         /* what the window does, in words */
    double work;              /* in one window, in the plan's unit */
    double bytes;             /* the least memory traffic of one window; 0 if that says nothing */
    bool on_host;             /* uses no stream; its times are labelled as host times */
    bool timing_only;         /* reads no results in the window */
    bool force_history_valid; /* keeps a record of every step */
    /* For a window of microseconds, which the harness's own readings would outweigh. It waits for
     * its work, so no callback goes on the stream; and its second inspection may replace
     * `wall_seconds` by a closer reading. */
    bool waits;
    /* Optional. The second inspection holds the end state to a reference, and these words say what
     * a pass means. Such a variant gives no checksum, and is not compared with any other. */
    const char *verified;

    void *self;
    /* Optional: what all repeats share, such as large buffers. If any variant has `open`, each
     * variant's repeats run back to back; otherwise the variants take turns, so that a drifting
     * machine affects all alike. `close` follows `open`, even a failed one. */
    lk_status (*open)(void *self, lk_error *err);
    void (*close)(void *self);
    lk_bench_phase *construct; /* the same fresh state every time */
    lk_bench_phase *warm_up;   /* optional */
    lk_bench_phase *window;    /* the timed work; it need not wait for the stream */
    /* LK_ERR_CHECK, with the place, for a bad state. Other variants then still run. */
    lk_bench_phase *inspect;
    void (*release)(void *self); /* optional; follows `construct`, even a failed one */
} lk_bench_variant;

typedef struct {
    const char *name;
    double value;
} lk_bench_setting;

typedef struct lk_bench_record lk_bench_record;

typedef struct lk_bench_plan {
    const char *workload; /* "dfg" */
    const char *unit;     /* of work: "cell updates" */
    size_t repeats;
    double max_wall_seconds; /* for all events together; 0 for no limit, which a GPU refuses */
    const lk_bench_variant *variants;
    size_t variant_count;
    const lk_bench_setting *settings; /* the workload's parameters, for the record */
    size_t setting_count;
    /* Optional. Adds the workload's own figures; called only if every time counts. */
    void (*summarise)(const struct lk_bench_plan *plan, lk_bench_record *record);
    void *self; /* for `summarise` */
} lk_bench_plan;

typedef enum { LK_BENCH_CPU, LK_BENCH_MOCK, LK_BENCH_GPU } lk_bench_kind;

/* Where the work runs. bench_device.h fills it for an lk_device. */
typedef struct {
    lk_bench_kind kind;
    char name[128];
    int selected_gpus; /* must be 1 for LK_BENCH_GPU */
    int driver_version;
    size_t memory_bytes;
    double copy_bytes_per_second; /* read plus written; 0 if not measured */

    void *stream;
    /* Both are needed unless every variant is on_host. `enqueue` is cuLaunchHostFunc. */
    lk_status (*synchronise)(void *stream, lk_error *err);
    lk_status (*enqueue)(void *stream, void (*function)(void *), void *data, lk_error *err);
    /* Optional: opens and closes a profiler's range round each window, outside the clock. */
    lk_status (*profile)(void *stream, bool on, lk_error *err);
} lk_bench_target;

/* One reading of the wall clock, and of the CPU time of the process and the stepping thread. */
typedef struct {
    double wall, process, thread;
} lk_bench_instant;

typedef struct {
    size_t variant, repeat;
    bool healthy; /* at both inspections */
    bool valid;   /* the time counts */
    uint64_t checksum;
    double wall_seconds, compute_seconds;
    lk_bench_instant start, submit, gpu_start, gpu_end, end;
} lk_bench_row;

typedef struct {
    char name[96];
    double value;
    const char *meaning; /* static text */
} lk_bench_figure;

struct lk_bench_record {
    lk_bench_target target;
    double origin;      /* the clock when the run began */
    lk_bench_row *rows; /* the events that were begun, in order */
    size_t row_count;
    bool valid; /* every planned time counts */
    lk_bench_figure figures[LK_BENCH_MAX_FIGURES];
    size_t figure_count;
};

/* LK_ERR_ARGUMENT for a plan that cannot be run. `target` may be NULL. */
lk_status lk_bench_validate(const lk_bench_plan *plan, const lk_bench_target *target,
                            lk_error *err);

/* Runs the plan. Health, parity and the deadline become checks in `result`, and do not show in the
 * status: see `record->valid`. `status_lines`, if given, gets a flushed line of JSON at CONSTRUCTED
 * and WARM_READY. Free the record after any outcome. */
lk_status lk_bench_run(const lk_bench_plan *plan, const lk_bench_target *target, FILE *status_lines,
                       lk_bench_record *record, lk_result *result, lk_error *err);

void lk_bench_record_free(lk_bench_record *record);

/* Takes one variant once through construct, warm_up and window, with no clock and no inspection,
 * for a profile. `deadline` is on lk_clock_seconds. */
lk_status lk_bench_rehearse(const lk_bench_variant *variant, const lk_bench_target *target,
                            double deadline, lk_error *err);

/* ---- Figures ---- */

/* All NaN for no samples. The deviation divides by `count`. */
typedef struct {
    size_t count;
    double median, mean, least, most, deviation;
} lk_spread;

/* Sorts `samples`. */
lk_spread lk_spread_of(double *samples, size_t count);

/* Over the times of a variant that count. */
lk_spread lk_bench_wall(const lk_bench_record *record, size_t variant);
lk_spread lk_bench_compute(const lk_bench_record *record, size_t variant);

/* Adds a figure with the formatted name to the summary and the metrics. */
void lk_bench_add_figure(lk_bench_record *record, double value, const char *meaning,
                         const char *format, ...) LK_PRINTF(4, 5);

/* ---- Output ---- */

/* Prints the plan and its schedule as JSON. */
lk_status lk_bench_print_plan(const lk_bench_plan *plan, FILE *stream, lk_error *err);

/* Prints medians and figures for a person. */
void lk_bench_print(const lk_bench_plan *plan, const lk_bench_record *record, FILE *stream);

/* Creates `folder`, or refuses one that is not empty, so that two runs never mix. Call it before
 * the run too, and no measurement is lost to a bad folder. */
lk_status lk_bench_prepare_folder(const char *folder, lk_error *err);

/* Writes timing.json and, if any time counts, timeline.csv and timeline.manifest.json. */
lk_status lk_bench_write(const lk_bench_plan *plan, const lk_bench_record *record,
                         const char *folder, lk_error *err);

LK_END_API
#endif
