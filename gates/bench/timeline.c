/* The per-event timeline and its manifest, in the form that `lockstep timing check` validates. */
#include "harness.h"

#include <lockstep/clock.h>
#include <lockstep/csv_writer.h>
#include <lockstep/file.h>
#include <lockstep/result_file.h>
#include <lockstep/version.h>

#include <jansson.h>

enum { MANIFEST_SCHEMA_VERSION = 2 };

/* Every column comes from these five readings, or from the origin of the run. */
typedef enum { START, SUBMIT, GPU_START, GPU_END, END, READINGS } reading;

typedef struct {
    const char *name;
    reading at;
} instant_column;

static const instant_column instants[] = {
    {"start", START},
    {"end", END},
    {"cpu_start_time", START},
    {"cpu_end_time", END},
    {"cpu_pre_start_time", START},
    {"cpu_pre_end_time", SUBMIT},
    {"gpu_submit_time", SUBMIT},
    {"gpu_start_time", GPU_START},
    {"gpu_end_time", GPU_END},
    {"gpu_wait_start_time", SUBMIT},
    {"gpu_wait_end_time", GPU_END},
    {"cpu_post_start_time", GPU_END},
    {"cpu_post_end_time", END},
};

static const char *const duration_names[] = {
    "runtime_s",          "cpu_pre_runtime_s", "cpu_post_runtime_s", "cpu_runtime_s",
    "gpu_queue_delay_s",  "gpu_runtime_s",     "gpu_wait_runtime_s", "process_cpu_pre_s",
    "process_cpu_post_s", "process_cpu_s",     "thread_cpu_pre_s",   "thread_cpu_post_s",
    "thread_cpu_s"};

static void write_header(lk_csv_writer *csv)
{
    lk_csv_write_text(csv, "scenario");
    lk_csv_write_text(csv, "dispatch_mode");
    lk_csv_write_text(csv, "event_id");
    for (size_t i = 0; i < LK_COUNT(instants); i++) {
        char name[64];
        snprintf(name, sizeof name, "%s_offset_s", instants[i].name);
        lk_csv_write_text(csv, name);
    }
    for (size_t i = 0; i < LK_COUNT(duration_names); i++)
        lk_csv_write_text(csv, duration_names[i]);
    lk_csv_write_text(csv, "measured_on");
    lk_csv_end_row(csv);
}

static lk_bench_instant between(lk_bench_instant from, lk_bench_instant to)
{
    return (lk_bench_instant){to.wall - from.wall, to.process - from.process,
                              to.thread - from.thread};
}

static void write_times(lk_csv_writer *csv, const lk_bench_row *row, double origin)
{
    const double wall[READINGS] = {row->start.wall, row->submit.wall, row->gpu_start.wall,
                                   row->gpu_end.wall, row->end.wall};
    for (size_t i = 0; i < LK_COUNT(instants); i++)
        lk_csv_write_number(csv, wall[instants[i].at] - origin);

    const lk_bench_instant pre = between(row->start, row->submit);
    const lk_bench_instant post = between(row->gpu_end, row->end);
    const double durations[LK_COUNT(duration_names)] = {wall[END] - wall[START],
                                                        pre.wall,
                                                        post.wall,
                                                        pre.wall + post.wall,
                                                        wall[GPU_START] - wall[SUBMIT],
                                                        wall[GPU_END] - wall[GPU_START],
                                                        wall[GPU_END] - wall[SUBMIT],
                                                        pre.process,
                                                        post.process,
                                                        pre.process + post.process,
                                                        pre.thread,
                                                        post.thread,
                                                        pre.thread + post.thread};
    for (size_t i = 0; i < LK_COUNT(durations); i++)
        lk_csv_write_number(csv, durations[i]);
}

static lk_status write_events(const lk_bench_plan *plan, const lk_bench_record *record,
                              const char *path, lk_error *err)
{
    lk_output output;
    LK_TRY(lk_output_open(&output, path, err));
    lk_csv_writer csv = {.stream = output.stream};
    write_header(&csv);
    int64_t event_id = 0;
    for (const lk_bench_row *row = record->rows; row < record->rows + record->row_count; row++) {
        if (!row->valid)
            continue;
        const lk_bench_variant *variant = &plan->variants[row->variant];
        lk_csv_write_text(&csv, variant->name);
        lk_csv_write_text(&csv, "blocking");
        lk_csv_write_integer(&csv, event_id++);
        write_times(&csv, row, record->origin);
        lk_csv_write_text(&csv, lk_bench_measured_on(variant, record));
        lk_csv_end_row(&csv);
    }
    return lk_output_commit(&output, err);
}

static json_t *work_json(const lk_bench_plan *plan)
{
    json_t *work = json_object();
    for (size_t i = 0; i < plan->variant_count; i++)
        json_object_set_new(work, plan->variants[i].name, json_real(plan->variants[i].work));
    return work;
}

lk_status lk_bench_write_timeline(const lk_bench_plan *plan, const lk_bench_record *record,
                                  const char *folder, lk_error *err)
{
    size_t events = 0;
    for (size_t i = 0; i < record->row_count; i++)
        events += record->rows[i].valid;
    if (!events)
        return LK_OK;

    lk_path path;
    LK_TRY(lk_path_format(&path, err, "%s/timeline.csv", folder));
    LK_TRY(write_events(plan, record, path.text, err));
    LK_TRY(lk_path_format(&path, err, "%s/timeline.manifest.json", folder));
    char now[21];
    lk_clock_utc(now);
    const lk_bench_target *target = &record->target;
    json_t *manifest = json_pack(
        "{s:i, s:s, s:s, s:s, s:o, s:o, s:s, s:s, s:s, s:o, s:I, s:i, s:I, s:o}", "schema_version",
        MANIFEST_SCHEMA_VERSION, "created_utc", now, "application", "lockstep", "lockstep_version",
        lk_version(), "commit", lk_result_string(lk_commit()), "workload",
        lk_result_string(plan->workload), "dispatch_mode", "blocking", "clock", "CLOCK_MONOTONIC",
        "device_kind", lk_bench_kind_name(target->kind), "gpu_name", lk_result_string(target->name),
        "gpu_memory_bytes", (json_int_t)target->memory_bytes, "cuda_driver_version",
        target->driver_version, "event_count", (json_int_t)events, "scenario_work",
        work_json(plan));
    const lk_status status = lk_json_file_write(manifest, 0, path.text, err);
    json_decref(manifest);
    return status;
}
