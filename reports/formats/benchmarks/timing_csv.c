/* The rows of a timing CSV as samples, and the manifest beside it. Nsight Systems' trace of GPU
 * work is such a file too. */
#include "readers.h"

#include "csv/csv_lines.h"
#include "csv_grouping.h"
#include "profiles/nsight.h"

#include <lockstep/number.h>
#include <lockstep/program_json.h>
#include <lockstep/result_file.h>

#include <ctype.h>
#include <fnmatch.h>
#include <jansson.h>
#include <math.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* The length of the first `length` bytes of `path` without their last extension. */
static size_t stem_length(const char *path, size_t length)
{
    for (size_t end = length; end > 1 && path[end - 1] != '/' && path[end - 2] != '/'; end--)
        if (path[end - 1] == '.')
            return end < length ? end - 1 : length;
    return length;
}

lk_status lk_timing_manifest_path(const char *csv_path, lk_path *manifest, lk_error *err)
{
    const size_t stem = stem_length(csv_path, strlen(csv_path));
    LK_TRY(lk_path_format(manifest, err, "%.*s.manifest.json", (int)stem, csv_path));
    if (strcmp(csv_path + stem, ".gz") != 0 || access(manifest->text, F_OK) == 0)
        return LK_OK;
    return lk_path_format(manifest, err, "%.*s.manifest.json", (int)stem_length(csv_path, stem),
                          csv_path);
}

static lk_status read_manifest(const char *csv_path, size_t rows, lk_benchmark_file *file,
                               lk_error *err)
{
    lk_path path;
    LK_TRY(lk_timing_manifest_path(csv_path, &path, err));
    if (access(path.text, F_OK) != 0)
        return LK_OK;
    lk_json_file json;
    const lk_json root = lk_program_json_open(&json, path.text);
    const lk_json events = lk_json_get(root, "event_count");
    if (json_is_number(events.value) && json_number_value(events.value) != (double)rows)
        lk_json_refuse(events, "it is %.15g, but %s has %zu rows; is that file truncated?",
                       json_number_value(events.value), csv_path, rows);
    if (!*file->hardware)
        lk_benchmark_hardware(file, "%s", lk_json_text(root.value, "gpu_name"));
    LK_BENCHMARK_FACT(file->date, lk_json_text(root.value, "created_utc"));
    LK_BENCHMARK_FACT(file->commit, lk_json_text(root.value, "commit"));
    const lk_json works = lk_json_get(root, "scenario_work");
    const char *name;
    json_t *value;
    json_object_foreach (works.value, name, value) {
        lk_json work = works;
        work.value = value; /* lk_json_get would take "a" for "A" */
        lk_benchmark_work(file, name, work);
    }
    return lk_json_close(&json, err);
}

enum { DATE, COMMIT, HOST, FACTS, MOST_HARDWARE_COLUMNS = 8 };

typedef struct {
    const char *path;
    lk_csv *csv;
    lk_benchmark_choice choice;
    const lk_night_sink *sink;
    lk_benchmark_file *file;
    size_t time, status, facts[FACTS];
    size_t hardware[MOST_HARDWARE_COLUMNS], hardware_count;
    lk_text words;          /* for the hardware of the current row */
    uint64_t night;         /* a hash of what the rows of the current night share */
    const char *trace_unit; /* NULL unless it is a trace */
    lk_grouping grouping;
    lk_samples all;
    lk_text total; /* the name of the last row, if it is held back as a total */
    double total_seconds;
} table;

/* Whether the row may be one that a person added under the others. Among benchmarks, one can well
 * be called sum or mean, and take that long by chance. */
static bool sums_up(const table *t, double seconds)
{
    const bool among_names = t->grouping.count && t->grouping.columns[0] == 0;
    const double sum = t->all.mean * (double)t->all.count;
    return t->all.count > 1 &&
           (fabs(seconds - sum) <= 1e-5 * sum ||
            (!among_names && fabs(seconds - t->all.mean) <= 1e-5 * t->all.mean)) &&
           fnmatch(among_names ? "total?(s)" : "@(total?(s)|sum|average|mean)",
                   lk_csv_field(t->csv, 0), FNM_EXTMATCH | FNM_CASEFOLD) == 0 &&
           !lk_benchmark_find(t->file, lk_csv_field(t->csv, 0));
}

/* A timestamp that is a number is Unix time, or else only the clock of a run. */
static const char *date_of_row(table *t, char text[32])
{
    const char *date = lk_csv_name(t->csv, t->facts[DATE]);
    double seconds;
    if (!strcasestr(lk_csv_title(t->csv, t->facts[DATE]), "time") ||
        !lk_number_parse(date, '.', &seconds))
        return date;
    struct tm parts;
    const bool known = seconds > 1e9 && seconds < 1e10 &&
                       gmtime_r(&(time_t){(time_t)seconds}, &parts) &&
                       strftime(text, 32, "%Y-%m-%dT%H:%M:%SZ", &parts);
    return known ? text : "";
}

/* A number under "cpu" is a time or a core. */
static void find_hardware(table *t)
{
    for (size_t i = 0; i < lk_csv_width(t->csv) && t->hardware_count < MOST_HARDWARE_COLUMNS; i++) {
        const char *title = lk_csv_title(t->csv, i);
        if (fnmatch(LK_HARDWARE_COLUMNS, title, FNM_EXTMATCH | FNM_CASEFOLD) == 0 &&
            (strcasecmp(title, "cpu") != 0 || isalpha((unsigned char)*lk_csv_field(t->csv, i))))
            t->hardware[t->hardware_count++] = i;
    }
}

static const char *hardware_of_row(table *t)
{
    t->words.length = 0;
    for (size_t i = 0; i < t->hardware_count; i++) {
        const char *part = lk_csv_name(t->csv, t->hardware[i]);
        lk_text_append(&t->words, ", ", t->words.length && *part ? 2 : 0);
        lk_text_append(&t->words, part, strlen(part));
    }
    return t->words.length ? t->words.data : "";
}

/* For a history, the rows of one day, commit and hardware are a night. */
static lk_status take_facts(table *t, lk_error *err)
{
    lk_benchmark_file *file = t->file;
    char text[32];
    const char *date = date_of_row(t, text), *commit = lk_csv_name(t->csv, t->facts[COMMIT]);
    /* Without dates, the hosts are those of one run's ranks. */
    const char *hardware = hardware_of_row(t),
               *host = *date ? lk_csv_name(t->csv, t->facts[HOST]) : "";
    const size_t day = strlen(date) > 10 && strchr("T ", date[10]) ? 10 : sizeof file->date - 1;
    if (file->count > 0) {
        if (!t->sink || t->trace_unit ||
            (strncmp(date, file->date, day) == 0 &&
             strncmp(commit, file->commit, sizeof file->commit - 1) == 0 &&
             strncmp(host, file->host, sizeof file->host - 1) == 0 &&
             strncmp(hardware, file->hardware, 200) == 0))
            return LK_OK;
        LK_TRY(t->sink->take(t->sink->context, file, err));
        const char *format = file->format;
        lk_benchmark_file_free(file);
        file->format = format;
    }
    LK_BENCHMARK_FACT(file->date, date);
    LK_BENCHMARK_FACT(file->commit, commit);
    LK_BENCHMARK_FACT(file->host, host);
    const uint64_t shared[] = {lk_hash(date, strnlen(date, day)), lk_hash(commit, strlen(commit)),
                               lk_hash(hardware, strlen(hardware)), lk_hash(host, strlen(host))};
    t->night = lk_hash(shared, sizeof shared);
    /* A trace has the device's number after its name. */
    const char *number = t->trace_unit ? strstr(hardware, " (") : NULL;
    lk_benchmark_hardware(file, "%.*s",
                          (int)(number ? (size_t)(number - hardware) : strlen(hardware)), hardware);
    return LK_OK;
}

/* A run that broke off early would pass as faster. */
static const char *problem_of_row(const table *t)
{
    const char *status = t->status == LK_CSV_NO_COLUMN ? "" : lk_csv_field(t->csv, t->status);
    const bool failed =
        *status && fnmatch("@(fail|error|crash|abort|killed|time?(d)?([-_ ])out|diverge|oom|skip)*",
                           status, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
    return failed ? "its status says that it failed or was skipped" : NULL;
}

static lk_status add_sample(table *t, const char *name, double seconds, const char *problem,
                            lk_error *err)
{
    lk_samples_add(&t->all, seconds);
    return lk_csv_locate(t->csv, t->time,
                         lk_benchmark_add(t->file, name, lk_one_sample(seconds), problem, err),
                         err);
}

static lk_status read_row(table *t, lk_error *err)
{
    lk_csv *csv = t->csv;
    LK_TRY(lk_csv_locate(csv, LK_CSV_NO_COLUMN, lk_csv_check_width(csv, err), err));
    if (t->all.count == 0) {
        find_hardware(t);
        t->grouping.by_night = t->sink != NULL;
        LK_TRY(lk_csv_locate(csv, LK_CSV_NO_COLUMN,
                             lk_grouping_begin(&t->grouping, csv, t->time, t->choice.group, err),
                             err));
    }
    double seconds = 0;
    LK_TRY(t->trace_unit
               ? lk_nsight_seconds(csv, t->time, t->trace_unit, &seconds, err)
               : lk_csv_locate(csv, t->time, lk_csv_number(csv, t->time, &seconds, err), err));
    /* Only the last row can be a total. */
    if (t->total.length)
        LK_TRY(add_sample(t, t->total.data, t->total_seconds, NULL, err));
    t->total.length = 0;
    const char *name = t->grouping.count ? lk_grouping_name(&t->grouping, csv) : t->choice.metric;
    if (sums_up(t, seconds)) {
        if (t->grouping.count && t->grouping.columns[0] == 0)
            lk_text_printf(&t->total, "%s", name);
        t->total_seconds = seconds;
        return LK_OK;
    }
    if (!*name)
        return lk_csv_locate(csv, t->grouping.columns[0],
                             lk_fail(err, LK_ERR_INPUT, "the name is empty"), err);
    LK_TRY(take_facts(t, err));
    LK_TRY(add_sample(t, name, seconds, problem_of_row(t), err));
    const lk_benchmark *added = t->grouping.suspect_count ? lk_benchmark_find(t->file, name) : NULL;
    if (!added)
        return LK_OK;
    const size_t position = (size_t)(added - t->file->benchmarks);
    if (added->samples.count == 1)
        t->file->benchmarks[position].work = lk_grouping_work(&t->grouping, csv);
    return lk_grouping_watch(&t->grouping, csv, name, t->night, err);
}

static lk_status read_rows(table *t, lk_error *err)
{
    for (bool found = true; found;) {
        LK_TRY(lk_csv_next(t->csv, &found, err));
        if (found && !(t->trace_unit && lk_nsight_is_log_line(t->csv)))
            LK_TRY(read_row(t, err));
    }
    LK_BENCHMARK_FACT(t->file->total_name, t->total.length ? t->total.data : "");
    t->file->total_seconds = t->total_seconds;
    if (lk_grouping_check(&t->grouping, t->csv, err) == LK_OK)
        return read_manifest(t->path, t->all.count, t->file, err);
    lk_error_prefix(err, "%s", t->path);
    return LK_ERR_INPUT;
}

lk_status lk_read_timing_csv(lk_line_reader *lines, lk_benchmark_choice choice,
                             const lk_night_sink *sink, lk_benchmark_file *file, lk_error *err)
{
    table t = {.path = lines->path, .choice = choice, .sink = sink, .file = file};
    file->format = "a timing CSV";
    t.choice.metric = choice.metric ?: "runtime_s";
    const char *const titles[] = {t.choice.metric, "CorrId"};
    lk_status status =
        lk_csv_open_lines(lines, (lk_csv_header){titles, choice.metric ? 1 : 2, 1}, &t.csv, err);
    if (status == LK_OK) {
        static const char *const facts[FACTS] = {LK_DATE_COLUMNS, LK_COMMIT_COLUMNS,
                                                 "host?(?([_ ])name)"};
        for (size_t i = 0; i < FACTS; i++)
            t.facts[i] = lk_csv_column_like(t.csv, facts[i]);
        t.time = lk_csv_column(t.csv, t.choice.metric);
        t.status = lk_csv_column_like(t.csv, "@(status|result|outcome)");
        const char *unit;
        const size_t duration = lk_nsight_trace_duration(t.csv, &unit);
        if (duration != LK_CSV_NO_COLUMN && (t.time == LK_CSV_NO_COLUMN || t.time == duration)) {
            t.time = duration;
            t.trace_unit = unit;
            t.choice.group = choice.group ?: "Name";
            file->family = LK_BENCHMARKS_NSIGHT;
            file->format = "an Nsight Systems trace";
        }
        if (t.time == LK_CSV_NO_COLUMN)
            status = lk_fail(err, LK_ERR_INPUT, "%s is another Nsight report than cuda_gpu_trace",
                             t.path);
    }
    if (status == LK_ERR_INPUT && err)
        lk_error_set(
            err, status,
            "%s; expected a benchmark's JSON, or a CSV whose column of times --metric names",
            err->message);
    if (status == LK_OK)
        status = read_rows(&t, err);
    lk_csv_close(t.csv);
    lk_grouping_free(&t.grouping);
    lk_text_free(&t.total);
    lk_text_free(&t.words);
    return status;
}
