/* NVBench's JSON: the current layout, with lists and tags, and that of 2021, with objects keyed by
 * title. Both give a mean, a relative deviation and a number of samples, as strings. */
#include "readers.h"

#include <lockstep/number.h>
#include <lockstep/result_file.h>
#include <lockstep/text.h>

#include <jansson.h>
#include <math.h>
#include <string.h>

typedef struct {
    const char *tag, *title;
} summary_name;

/* In order of preference. They measure different things, so each has its own suffix to the name,
 * and two kinds are never compared with each other. */
static const struct {
    const char *metric, *suffix;
    summary_name mean, noise, count;
} measures[] = {
    {"gpu",
     "",
     {"nv/cold/time/gpu/mean", "Average GPU Time (Cold)"},
     {"nv/cold/time/gpu/stdev/relative", "GPU Relative Standard Deviation (Cold)"},
     {"nv/cold/sample_size", "Number of Samples (Cold)"}},
    {"cpu",
     " (CPU)",
     {"nv/cold/time/cpu/mean", "Average CPU Time (Cold)"},
     {"nv/cold/time/cpu/stdev/relative", "CPU Relative Standard Deviation (Cold)"},
     {"nv/cold/sample_size", "Number of Samples (Cold)"}},
    {"cpu",
     " (CPU only)",
     {"nv/cpu_only/time/cpu/mean", NULL},
     {"nv/cpu_only/time/cpu/stdev/relative", NULL},
     {"nv/cpu_only/sample_size", NULL}},
    {"batch", " (batch)", {"nv/batch/time/gpu/mean", "Average GPU Time (Batch)"}, {0}, {0}},
};

static const json_t *item_with(const json_t *list, const char *key, const char *text)
{
    for (size_t i = 0; text && i < json_array_size(list); i++)
        if (strcmp(lk_json_text(json_array_get(list, i), key), text) == 0)
            return json_array_get(list, i);
    return NULL;
}

/* False, with NaN as the value, if the state has no such summary. */
static bool find_summary(lk_json at, const json_t *state, summary_name name, double *number)
{
    const json_t *summaries = json_object_get(state, "summaries");
    const json_t *holder =
        json_is_array(summaries)
            ? item_with(json_object_get(item_with(summaries, "tag", name.tag), "data"), "name",
                        "value")
            : json_object_get(json_object_get(summaries, name.title), "value");
    const json_t *value = json_object_get(holder, "value");
    *number = json_is_number(value) ? json_number_value(value) : (double)NAN;
    if (json_is_string(value) && !lk_number_parse(json_string_value(value), '.', number))
        lk_json_refuse(at, "%s: expected a number, found \"%.40s\"", name.tag,
                       json_string_value(value));
    return value != NULL;
}

static void read_state(lk_json benchmark, const char *state_name, const json_t *state,
                       const char *metric, lk_benchmark_file *file)
{
    lk_samples samples = {0};
    const char *suffix = NULL;
    for (size_t i = 0; i < LK_COUNT(measures) && samples.count == 0; i++) {
        if (metric && strcmp(metric, measures[i].metric) != 0)
            continue;
        double mean, noise, count;
        const bool found = find_summary(benchmark, state, measures[i].mean, &mean);
        suffix = found || !suffix ? measures[i].suffix : suffix;
        if (!found)
            continue;
        (void)find_summary(benchmark, state, measures[i].noise, &noise);
        (void)find_summary(benchmark, state, measures[i].count, &count);
        samples = lk_summarised_samples(count, mean, noise * mean);
    }
    if (!suffix) {
        lk_json_refuse(benchmark, "its metrics are gpu, cpu and batch, not \"%s\"", metric);
        return;
    }
    lk_text name = {0}, problem = {0};
    lk_text_printf(&name, "%s%s%s%s", lk_json_string(lk_json_need(benchmark, "name"), ""),
                   *state_name ? " " : "", state_name, suffix);
    if (json_is_true(json_object_get(state, "is_skipped")))
        lk_text_printf(&problem, "it was skipped: %s", lk_json_text(state, "skip_reason"));
    lk_benchmark_add_at(benchmark, file, lk_text_string(&name), samples, problem.data);
    lk_text_free(&name);
    lk_text_free(&problem);
}

static void read_states(lk_json benchmark, const char *metric, lk_benchmark_file *file)
{
    const lk_json states = lk_json_need(benchmark, "states");
    const char *name;
    json_t *state;
    json_object_foreach (states.value, name, state)
        read_state(benchmark, name, state, metric, file);
    if (json_is_object(states.value) || json_is_null(states.value))
        return;
    for (size_t i = 0, count = lk_json_length(states, 0, SIZE_MAX); i < count; i++) {
        const lk_json item = lk_json_item(states, i);
        read_state(benchmark, lk_json_string(lk_json_need(item, "name"), ""), item.value, metric,
                   file);
    }
}

void lk_read_nvbench(lk_json root, const char *metric, lk_benchmark_file *file)
{
    file->family = LK_BENCHMARKS_NVBENCH;
    file->format = "NVBench JSON";
    const lk_json major = lk_json_get(
        lk_json_get(lk_json_get(lk_json_get(root, "meta"), "version"), "json"), "major");
    if (lk_json_integer(major, 0, INT32_MAX, 1) > 1)
        lk_json_refuse(major, "unknown version of NVBench's format; Lockstep reads 1.x");
    const json_t *devices = json_object_get(root.value, "devices");
    for (size_t i = 0; i < json_array_size(devices); i++)
        lk_benchmark_hardware(file, "%s", lk_json_text(json_array_get(devices, i), "name"));

    const lk_json benchmarks = lk_json_need(root, "benchmarks");
    const size_t count =
        json_is_null(benchmarks.value) ? 0 : lk_json_length(benchmarks, 0, SIZE_MAX);
    for (size_t i = 0; i < count; i++)
        read_states(lk_json_item(benchmarks, i), metric, file);
}
