/* The times in Lockstep's own timing.json and result.json, and in CelerisLab's timing.json. */
#include "readers.h"

#include <internal/cost_file.h>
#include <lockstep/result_file.h>

#include <jansson.h>
#include <string.h>

enum { TIMING_VERSION = 1 };

static const char failed_run[] = "the run that measured it did not pass its own checks";

static void describe_settings(lk_json settings, lk_benchmark_file *file)
{
    const char *name;
    json_t *value;
    json_object_foreach (settings.value, name, value) {
        if (!json_is_number(value))
            continue;
        const size_t used = strlen(file->settings);
        (void)snprintf(file->settings + used, sizeof file->settings - used, "%s%s %.15g",
                       used ? ", " : "", name, json_number_value(value));
    }
}

void lk_read_lockstep_timing(lk_json root, const char *metric, lk_benchmark_file *file)
{
    file->format = "a Lockstep timing.json";
    lk_json_version(lk_json_need(root, "schema_version"), TIMING_VERSION);
    describe_settings(lk_json_get(lk_json_get(root, "plan"), "settings"), file);
    const bool run_valid = lk_json_boolean(lk_json_get(root, "valid"), true);
    const lk_json rows = lk_json_need(root, "rows");
    for (size_t i = 0, count = lk_json_length(rows, 0, SIZE_MAX); i < count; i++) {
        const lk_json row = lk_json_item(rows, i);
        const char *name = lk_json_string(lk_json_need(row, "variant"), "");
        const bool valid = run_valid && lk_json_boolean(lk_json_need(row, "valid"), false);
        lk_samples samples = {0};
        if (valid)
            samples =
                lk_one_sample(lk_json_time(lk_json_need(row, metric ? metric : "wall_seconds")));
        lk_benchmark_add_at(row, file, name, samples, valid ? NULL : failed_run);
        lk_benchmark_work(file, name, lk_json_get(row, "work"));
    }
}

void lk_read_celeris_timing(lk_json root, const char *metric, lk_benchmark_file *file)
{
    file->family = LK_BENCHMARKS_CELERIS;
    file->format = "a CelerisLab timing.json";
    describe_settings(lk_json_get(root, "plan"), file);
    const lk_json rows = lk_json_need(root, "rows");
    for (size_t i = 0, count = lk_json_length(rows, 0, SIZE_MAX); i < count; i++) {
        const lk_json row = lk_json_item(rows, i);
        lk_benchmark_add_at(row, file, lk_json_string(lk_json_need(row, "variant"), ""),
                            lk_one_sample(lk_json_time(lk_json_need(row, metric ?: "seconds"))),
                            NULL);
    }
}

static void read_timings(lk_json timings, const char *problem, lk_benchmark_file *file)
{
    for (size_t i = 0, count = lk_json_length(timings, 0, SIZE_MAX); i < count; i++) {
        const lk_json timing = lk_json_item(timings, i);
        const lk_json seconds = lk_json_need(timing, "seconds");
        lk_samples samples = {0};
        for (size_t k = 0, repeats = lk_json_length(seconds, 0, SIZE_MAX); k < repeats; k++)
            lk_samples_add(&samples, lk_json_time(lk_json_item(seconds, k)));
        const char *name = lk_json_string(lk_json_need(timing, "name"), "");
        lk_benchmark_add_at(timing, file, name, samples, problem);
        lk_benchmark_work(file, name, lk_json_get(timing, "work"));
    }
}

static void read_metrics(lk_json metrics, const char *only, const char *problem,
                         lk_benchmark_file *file)
{
    const char *name;
    json_t *value;
    json_object_foreach (metrics.value, name, value) {
        const char *unit = strstr(name, "seconds");
        if (only ? strcmp(name, only) != 0 : !unit || unit[strlen("seconds")] != '\0')
            continue;
        const lk_json at = lk_json_get(metrics, name);
        lk_benchmark_add_at(at, file, name, lk_one_sample(lk_json_time(at)), problem);
    }
}

void lk_read_lockstep_result(lk_json root, const char *metric, lk_benchmark_file *file)
{
    file->format = "a Lockstep result";
    lk_json_version(lk_json_need(root, "schema_version"), LK_RESULT_SCHEMA_VERSION);
    const bool passed = strcmp(lk_json_text(root.value, "verdict"), "pass") == 0;
    const lk_json timings = lk_json_get(root, "timings");
    if (timings.value && !metric)
        read_timings(timings, passed ? NULL : failed_run, file);
    else
        read_metrics(lk_json_get(root, "metrics"), metric, passed ? NULL : failed_run, file);
}

/* Each owner is listed as a benchmark, for a history to order and to accept changes of. */
void lk_read_costs(lk_json root, const char *metric, lk_benchmark_file *file)
{
    (void)metric;
    file->family = LK_BENCHMARKS_COSTS;
    file->format = "a file of costs";
    lk_cost_file *costs = file->costs = lk_cost_file_create();
    if (costs)
        lk_cost_file_parse(root, costs);
    if (!costs || costs->lacks_memory) {
        lk_json_refuse(root, "no memory to read it");
        return;
    }
    for (size_t i = 0; i <= costs->kernel_count; i++)
        lk_benchmark_add_at(root, file, i ? costs->kernels[i - 1].name : LK_COST_PROGRAM,
                            lk_one_sample(1), NULL);
}
