/* Google Benchmark's JSON. Repetitions are the samples. Aggregates are not, but where a file has
 * nothing else, as with --benchmark_report_aggregates_only, mean and deviation stand in for them.
 */
#include "readers.h"

#include "json_scan.h"
#include "time_unit.h"

#include <internal/convert.h>
#include <internal/list.h>
#include <internal/table.h>

#include <math.h>

enum {
    NAME,
    REAL_TIME,
    CPU_TIME,
    UNIT,
    RUN_NAME,
    RUN_TYPE,
    FAMILY,
    INSTANCE,
    REPETITIONS,
    AGGREGATE,
    AGGREGATE_UNIT,
    FAILED,
    ERROR_MESSAGE,
    SKIPPED,
    SKIP_MESSAGE,
    BIG_O,
    RMS,
    KEYS
};

/* They match exactly, since a user's counter may be called "Name" or "Skipped". */
static const char *const keys[KEYS] = {"name",
                                       "real_time",
                                       "cpu_time",
                                       "time_unit",
                                       "run_name",
                                       "run_type",
                                       "family_index",
                                       "per_family_instance_index",
                                       "repetitions",
                                       "aggregate_name",
                                       "aggregate_unit",
                                       "error_occurred",
                                       "error_message",
                                       "skipped",
                                       "skip_message",
                                       "big_o",
                                       "rms"};

typedef struct {
    const char *values[KEYS];
    double family, instance; /* -1 in files that do not say */
    size_t position;
} entry;

/* What stands in for a benchmark's samples; 0 for what is absent. */
typedef struct {
    double mean, median, deviation, count;
    bool has_deviation;
} aggregates;

typedef struct {
    lk_benchmark_file *file;
    int time_key;
    entry *entries;
    size_t count;
    lk_table names; /* of all entries; made only for files that are too old to mark aggregates */
    aggregates *summaries; /* by the benchmark's position */
    lk_text name, word, run, numbered;
    const entry *run_start; /* the first entry of the benchmark that `run` and `numbered` name */
} reader;

static lk_status seconds_of(reader *r, const entry *e, double *seconds, lk_error *err)
{
    const char *unit = lk_scan_string(e->values[UNIT], &r->word);
    const double per_second = lk_time_units_per_second(*unit ? unit : "ns");
    if (per_second == 0)
        return lk_fail(err, LK_ERR_INPUT, "unknown time_unit \"%.40s\"", unit);
    LK_TRY(lk_scan_time(e->values[r->time_key], keys[r->time_key], seconds, err));
    *seconds /= per_second;
    return LK_OK;
}

static bool has_entry(reader *r, const char *name, size_t stem, const char *suffix)
{
    for (size_t i = r->names.count ? r->count : 0; i < r->count; i++) {
        const char *other = lk_scan_string(r->entries[i].values[NAME], &r->word);
        (void)lk_table_add(&r->names, other, strlen(other));
    }
    r->word.length = 0;
    lk_text_printf(&r->word, "%.*s%s", (int)stem, name, suffix);
    return lk_table_find(&r->names, lk_text_string(&r->word), r->word.length) != NULL;
}

/* Which aggregate an entry is ("" if it does not say), or NULL for a repetition. Old files have
 * only a suffix, which counts if the entries that go with it are there too. */
static const char *aggregate_of(reader *r, const entry *e, const char *name)
{
    static const char *const known[] = {"mean", "median", "stddev", "cv", "BigO", "RMS"};
    if (!e->values[r->time_key] && (e->values[BIG_O] || e->values[RMS]))
        return "BigO";
    const bool typed = e->values[RUN_TYPE] && !lk_scan_is(e->values[RUN_TYPE], "");
    if (!e->values[AGGREGATE] && lk_scan_is(e->values[RUN_TYPE], "iteration"))
        return NULL;
    if (lk_scan_is(e->values[AGGREGATE_UNIT], "percentage"))
        return "cv";
    const char *suffix = strrchr(name, '_');
    const size_t stem = suffix ? (size_t)(suffix - name) : 0;
    for (size_t i = 0; i < LK_COUNT(known); i++)
        if (e->values[AGGREGATE]
                ? lk_scan_is(e->values[AGGREGATE], known[i])
                : suffix && strcmp(suffix + 1, known[i]) == 0 &&
                      (typed ||
                       (has_entry(r, name, stem, "_mean") && has_entry(r, name, stem, "_stddev")) ||
                       (has_entry(r, name, stem, "_BigO") && has_entry(r, name, stem, "_RMS"))))
            return known[i];
    if (e->values[AGGREGATE] && !lk_scan_is(e->values[AGGREGATE], ""))
        return "other";
    return typed || e->values[AGGREGATE] ? "" : NULL;
}

/* Two families may be registered under one name, and are two benchmarks all the same. */
static const char *benchmark_of(reader *r, const entry *e, const char *name)
{
    if (e->family < 0)
        return name;
    if (r->run_start && e->family == r->run_start->family && e->instance == r->run_start->instance)
        return strcmp(name, lk_text_string(&r->run)) == 0 ? lk_text_string(&r->numbered) : name;
    r->run_start = e;
    r->run.length = 0;
    lk_text_append(&r->run, name, strlen(name));
    return lk_benchmark_unused_name(r->file, name, &r->numbered);
}

static lk_status read_aggregate(reader *r, const entry *e, const char *aggregate, lk_error *err)
{
    if (strcmp(aggregate, "BigO") == 0 || strcmp(aggregate, "RMS") == 0 ||
        strcmp(aggregate, "cv") == 0)
        return LK_OK;
    double seconds;
    LK_TRY(seconds_of(r, e, &seconds, err));
    char *suffix = r->name.length ? strrchr(r->name.data, '_') : NULL;
    if (suffix &&
        (strcmp(suffix + 1, aggregate) == 0 || lk_scan_is(e->values[AGGREGATE], suffix + 1)))
        *suffix = '\0';
    const char *run_name = lk_scan_string(e->values[RUN_NAME], &r->word);
    const char *name = benchmark_of(r, e, *run_name ? run_name : lk_text_string(&r->name));
    LK_TRY(lk_benchmark_add(r->file, name, (lk_samples){0}, NULL, err));
    r->summaries = r->summaries ?: calloc(r->count, sizeof *r->summaries);
    if (!r->summaries)
        return lk_fail(err, LK_ERR_MEMORY, "no memory for its aggregates");
    aggregates *known = &r->summaries[lk_benchmark_find(r->file, name) - r->file->benchmarks];
    const char *repeats = strstr(name, "/repeats:");
    known->count = repeats ? lk_strtod(repeats + strlen("/repeats:"), NULL)
                           : lk_scan_number(e->values[REPETITIONS], 0);
    if (!*aggregate || strcmp(aggregate, "mean") == 0)
        known->mean = seconds;
    else if (strcmp(aggregate, "median") == 0)
        known->median = seconds;
    else if (strcmp(aggregate, "stddev") == 0)
        *known = (aggregates){known->mean, known->median, seconds, known->count, true};
    return LK_OK;
}

static lk_status read_entry(reader *r, const entry *e, lk_error *err)
{
    const char *name = lk_scan_string(e->values[NAME], &r->name);
    if (!*name)
        return lk_fail(err, LK_ERR_INPUT, "it has no name");
    const bool failed = lk_scan_is_true(e->values[FAILED]);
    if (failed || lk_scan_is_true(e->values[SKIPPED])) {
        char problem[256];
        (void)snprintf(problem, sizeof problem, "it %s: %s", failed ? "failed" : "was skipped",
                       lk_scan_string(e->values[failed ? ERROR_MESSAGE : SKIP_MESSAGE], &r->word));
        return lk_benchmark_add(r->file, benchmark_of(r, e, name), (lk_samples){0}, problem, err);
    }
    const char *aggregate = aggregate_of(r, e, name);
    if (aggregate)
        return read_aggregate(r, e, aggregate, err);
    double seconds;
    LK_TRY(seconds_of(r, e, &seconds, err));
    return lk_benchmark_add(r->file, benchmark_of(r, e, name), lk_one_sample(seconds), NULL, err);
}

static int by_registration(const void *left, const void *right)
{
    const entry *a = left, *b = right;
    if (a->family != b->family)
        return a->family < b->family ? -1 : 1;
    if (a->instance != b->instance)
        return a->instance < b->instance ? -1 : 1;
    return (a->position > b->position) - (a->position < b->position);
}

static lk_status read_entries(reader *r, const char *list, lk_error *err)
{
    bool in_order = true;
    for (const char *item = lk_scan_first(list), *end; item; item = lk_scan_next(item, end)) {
        entry *e = LK_APPEND(r->entries, r->count);
        if (!e)
            return lk_fail(err, LK_ERR_MEMORY, "no memory for its benchmarks");
        end = lk_scan_members(item, keys, KEYS, e->values);
        e->family = fmax(lk_scan_number(e->values[FAMILY], -1), -1);
        e->instance = fmax(lk_scan_number(e->values[INSTANCE], -1), -1);
        e->position = r->count - 1;
        in_order = in_order && (e == r->entries || by_registration(e - 1, e) < 0);
    }
    if (!in_order)
        qsort(r->entries, r->count, sizeof *r->entries, by_registration);
    for (size_t i = 0; i < r->count; i++)
        LK_TRY(lk_benchmark_locate("benchmarks", r->entries[i].position,
                                   read_entry(r, &r->entries[i], err), err));
    for (size_t i = 0; r->summaries && i < r->file->count; i++) {
        const aggregates *known = &r->summaries[i];
        const double mean = known->mean > 0 ? known->mean : known->median;
        if (r->file->benchmarks[i].samples.count == 0 && mean > 0)
            LK_TRY(lk_benchmark_add(
                r->file, r->file->benchmarks[i].name,
                lk_summarised_samples(known->count, mean,
                                      known->has_deviation ? known->deviation : (double)NAN),
                NULL, err));
    }
    return LK_OK;
}

static void read_context(const char *context, lk_benchmark_file *file, lk_text *word)
{
    const double cpus = lk_scan_number(lk_scan_member(context, "num_cpus"), 0);
    if (cpus > 0)
        lk_benchmark_hardware(file, "%.0f CPUs", cpus);
    file->megahertz = lk_scan_number(lk_scan_member(context, "mhz_per_cpu"), 0);
    for (const char *cache = lk_scan_first(lk_scan_member(context, "caches")); cache;
         cache = lk_scan_next(cache, NULL))
        lk_benchmark_hardware(file, "L%.0f %.0f KiB",
                              lk_scan_number(lk_scan_member(cache, "level"), 0),
                              lk_scan_number(lk_scan_member(cache, "size"), 0) / 1024);
    if (*lk_scan_string(lk_scan_member(context, "library_build_type"), word))
        lk_benchmark_hardware(file, "%s library", word->data);
    lk_benchmark_facts(context, file);
}

lk_status lk_read_google_benchmark(const char *context, const char *benchmarks, const char *metric,
                                   lk_benchmark_file *file, lk_error *err)
{
    file->family = LK_BENCHMARKS_GOOGLE;
    file->format = "Google Benchmark JSON";
    reader r = {file, .time_key = metric && strcmp(metric, "cpu_time") == 0 ? CPU_TIME : REAL_TIME};
    if (metric && strcmp(metric, keys[r.time_key]) != 0)
        return lk_fail(err, LK_ERR_INPUT, "its metrics are real_time and cpu_time, not \"%s\"",
                       metric);
    read_context(context, file, &r.word);
    const lk_status status = read_entries(&r, benchmarks, err);
    free(r.entries);
    free(r.summaries);
    lk_table_clear(&r.names);
    lk_text_free(&r.name);
    lk_text_free(&r.word);
    lk_text_free(&r.run);
    lk_text_free(&r.numbered);
    return status;
}
