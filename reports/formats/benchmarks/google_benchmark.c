/* Google Benchmark's JSON. Repetitions are the samples. Aggregates are not, but where a file has
 * nothing else, as with --benchmark_report_aggregates_only, mean and deviation stand in for them.
 */
#include "readers.h"

#include "time_unit.h"

#include <internal/convert.h>
#include <lockstep/result_file.h>
#include <lockstep/text.h>

#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    lk_benchmark_file *file;
    const char *time_key;
    json_t *names;      /* of all entries, as keys */
    json_t *aggregates; /* benchmark -> {aggregate: seconds, "/count": repetitions} */
    lk_text name;       /* of the benchmark that the present entry belongs to */
} reader;

/* Keys match exactly here, since a user's counter may be called "Name" or "Skipped". */
static lk_json member(lk_json entry, const char *key)
{
    json_t *value = json_object_get(entry.value, key);
    const size_t used = strlen(entry.place);
    (void)snprintf(entry.place + used, sizeof entry.place - used, ".%s", key);
    entry.value = value;
    if (!value)
        lk_json_refuse(entry, "missing");
    return entry;
}

static double seconds_of(const reader *r, lk_json entry)
{
    const char *unit = lk_json_text(entry.value, "time_unit");
    const double per_second = lk_time_units_per_second(*unit ? unit : "ns");
    if (per_second == 0)
        lk_json_refuse(entry, "unknown time_unit \"%.40s\"", unit);
    return lk_json_time(member(entry, r->time_key)) / per_second;
}

static bool has_entry(reader *r, const char *name, size_t stem, const char *suffix)
{
    r->name.length = 0;
    lk_text_printf(&r->name, "%.*s%s", (int)stem, name, suffix);
    return json_object_get(r->names, lk_text_string(&r->name)) != NULL;
}

/* Which aggregate an entry is ("" if it does not say), or NULL for a repetition. Old files have
 * only a suffix, which counts if the entries that go with it are there too. */
static const char *aggregate_of(reader *r, const json_t *entry, const char *name)
{
    static const char *const suffixes[] = {"_mean", "_median", "_stddev", "_cv", "_BigO", "_RMS"};
    const char *type = lk_json_text(entry, "run_type"), *suffix = strrchr(name, '_');
    if (json_object_get(entry, "aggregate_name"))
        return lk_json_text(entry, "aggregate_name");
    if (strcmp(type, "iteration") == 0)
        return NULL;
    for (size_t i = 0; suffix && i < LK_COUNT(suffixes); i++) {
        const size_t stem = (size_t)(suffix - name);
        if (strcmp(suffix, suffixes[i]) == 0 &&
            (*type || (has_entry(r, name, stem, "_mean") && has_entry(r, name, stem, "_stddev")) ||
             (has_entry(r, name, stem, "_BigO") && has_entry(r, name, stem, "_RMS"))))
            return suffix + 1;
    }
    return *type ? "" : NULL;
}

static const char *benchmark_of(reader *r, const json_t *entry, const char *name,
                                const char *aggregate)
{
    const char *run_name = lk_json_text(entry, "run_name"), *suffix = strrchr(name, '_');
    if (*run_name)
        return run_name;
    if (!suffix || strcmp(suffix + 1, aggregate) != 0)
        return name;
    (void)has_entry(r, name, (size_t)(suffix - name), "");
    return lk_text_string(&r->name);
}

static void read_aggregate(reader *r, lk_json entry, const char *name, const char *aggregate)
{
    if (strcmp(aggregate, "BigO") == 0 || strcmp(aggregate, "RMS") == 0 ||
        strcmp(lk_json_text(entry.value, "aggregate_unit"), "percentage") == 0 ||
        strcmp(aggregate, "cv") == 0)
        return;
    name = benchmark_of(r, entry.value, name, aggregate);
    lk_benchmark_add_at(entry, r->file, name, (lk_samples){0}, NULL);
    if (!json_object_get(r->aggregates, name))
        (void)json_object_set_new(r->aggregates, name, json_object());
    json_t *known = json_object_get(r->aggregates, name);
    const char *repeats = strstr(name, "/repeats:");
    const double count = repeats ? lk_strtod(repeats + strlen("/repeats:"), NULL)
                                 : json_number_value(json_object_get(entry.value, "repetitions"));
    /* json_real refuses NaN, so a NaN aggregate is an absent one. */
    (void)json_object_set_new(known, *aggregate ? aggregate : "mean",
                              json_real(seconds_of(r, entry)));
    (void)json_object_set_new(known, "/count", json_real(count));
}

static void read_entry(reader *r, lk_json entry)
{
    const char *name = lk_json_string(member(entry, "name"), "");
    const bool failed = json_is_true(json_object_get(entry.value, "error_occurred"));
    if (failed || json_is_true(json_object_get(entry.value, "skipped"))) {
        char problem[256];
        (void)snprintf(problem, sizeof problem, "it %s: %s", failed ? "failed" : "was skipped",
                       lk_json_text(entry.value, failed ? "error_message" : "skip_message"));
        lk_benchmark_add_at(entry, r->file, name, (lk_samples){0}, problem);
        return;
    }
    const bool complexity =
        !json_object_get(entry.value, r->time_key) &&
        (json_object_get(entry.value, "big_o") || json_object_get(entry.value, "rms"));
    const char *aggregate = complexity ? "BigO" : aggregate_of(r, entry.value, name);
    if (aggregate)
        read_aggregate(r, entry, name, aggregate);
    else
        lk_benchmark_add_at(entry, r->file, name, lk_one_sample(seconds_of(r, entry)), NULL);
}

static double known_or_nan(const json_t *known, const char *key)
{
    const json_t *value = json_object_get(known, key);
    return value ? json_number_value(value) : (double)NAN;
}

static void stand_in_aggregates(const reader *r, lk_json root)
{
    const char *name;
    json_t *known;
    json_object_foreach (r->aggregates, name, known) {
        const lk_benchmark *benchmark = lk_benchmark_find(r->file, name);
        const double mean = known_or_nan(known, json_object_get(known, "mean") ? "mean" : "median");
        if (benchmark && benchmark->samples.count == 0 && !isnan(mean))
            lk_benchmark_add_at(root, r->file, name,
                                lk_summarised_samples(known_or_nan(known, "/count"), mean,
                                                      known_or_nan(known, "stddev")),
                                NULL);
    }
}

/* The host's name is left out: in CI it changes with every run. */
static void describe_hardware(const json_t *context, lk_benchmark_file *file)
{
    static const char *const keys[][2] = {{"num_cpus", "CPUs"}, {"mhz_per_cpu", "MHz"}};
    for (size_t i = 0; i < LK_COUNT(keys); i++)
        if (json_is_number(json_object_get(context, keys[i][0])))
            lk_benchmark_hardware(file, "%.0f %s", known_or_nan(context, keys[i][0]), keys[i][1]);
    const json_t *caches = json_object_get(context, "caches");
    for (size_t i = 0; i < json_array_size(caches); i++)
        lk_benchmark_hardware(file, "L%.0f %.0f KiB",
                              known_or_nan(json_array_get(caches, i), "level"),
                              known_or_nan(json_array_get(caches, i), "size") / 1024);
    if (*lk_json_text(context, "library_build_type"))
        lk_benchmark_hardware(file, "%s library", lk_json_text(context, "library_build_type"));
}

void lk_read_google_benchmark(lk_json root, const char *metric, lk_benchmark_file *file)
{
    file->family = LK_BENCHMARKS_GOOGLE;
    file->format = "Google Benchmark JSON";
    describe_hardware(json_object_get(root.value, "context"), file);
    reader r = {file, metric ? metric : "real_time", json_object(), json_object(), {0}};
    if (strcmp(r.time_key, "real_time") != 0 && strcmp(r.time_key, "cpu_time") != 0)
        lk_json_refuse(root, "its metrics are real_time and cpu_time, not \"%s\"", metric);

    const lk_json entries = lk_json_need(root, "benchmarks");
    const size_t count = lk_json_length(entries, 0, SIZE_MAX);
    for (size_t i = 0; i < count; i++)
        (void)json_object_set_new(r.names, lk_json_text(json_array_get(entries.value, i), "name"),
                                  json_true());
    for (size_t i = 0; i < count; i++)
        read_entry(&r, lk_json_item(entries, i));
    stand_in_aggregates(&r, root);
    json_decref(r.names);
    json_decref(r.aggregates);
    lk_text_free(&r.name);
}
