/* A per-event timing CSV as samples, and the manifest beside it. */
#include "readers.h"

#include "csv/csv_lines.h"

#include <lockstep/program_json.h>
#include <lockstep/result_file.h>

#include <jansson.h>
#include <math.h>
#include <string.h>
#include <strings.h>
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
    lk_benchmark_hardware(file, "%s", lk_json_text(root.value, "gpu_name"));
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

/* Whether the row is one that a person added under the others, with their sum or mean. */
static bool sums_up(lk_csv *csv, double seconds, lk_samples above)
{
    static const char *const labels[] = {"total", "totals", "sum", "average", "mean"};
    const double sum = above.mean * (double)above.count;
    for (size_t i = 0; above.count > 1 && i < LK_COUNT(labels); i++)
        if (strcasecmp(lk_csv_field(csv, 0), labels[i]) == 0)
            return fabs(seconds - sum) <= 1e-5 * sum ||
                   fabs(seconds - above.mean) <= 1e-5 * above.mean;
    return false;
}

static lk_status read_rows(const char *path, lk_csv *csv, const char *metric, const char *group,
                           lk_benchmark_file *file, lk_error *err)
{
    const size_t time = lk_csv_column(csv, metric);
    const size_t name = lk_csv_column(csv, group ? group : "scenario");
    if (group && name == LK_CSV_NO_COLUMN)
        return lk_fail(err, LK_ERR_INPUT, "%s has no column %s", path, group);
    for (lk_samples all = {0};;) {
        bool found;
        LK_TRY(lk_csv_next(csv, &found, err));
        if (!found)
            return read_manifest(path, all.count, file, err);
        LK_TRY(lk_csv_locate(csv, LK_CSV_NO_COLUMN, lk_csv_check_width(csv, err), err));
        double seconds = 0;
        LK_TRY(lk_csv_locate(csv, time, lk_csv_number(csv, time, &seconds, err), err));
        if (sums_up(csv, seconds, all))
            continue;
        const char *benchmark = name == LK_CSV_NO_COLUMN ? metric : lk_csv_name(csv, name);
        if (!*benchmark)
            return lk_csv_locate(csv, name, lk_fail(err, LK_ERR_INPUT, "the name is empty"), err);
        lk_samples_add(&all, seconds);
        LK_TRY(lk_csv_locate(
            csv, time, lk_benchmark_add(file, benchmark, lk_one_sample(seconds), NULL, err), err));
    }
}

lk_status lk_read_timing_csv(lk_line_reader *lines, lk_benchmark_choice choice,
                             lk_benchmark_file *file, lk_error *err)
{
    const char *path = lines->path;
    file->format = "a timing CSV";
    const char *metric = choice.metric ? choice.metric : "runtime_s";
    const lk_csv_header header = {&metric, 1, 1};
    lk_csv *csv = NULL;
    lk_status status = lk_csv_open_lines(lines, header, &csv, err);
    if (status == LK_ERR_INPUT && err)
        lk_error_set(
            err, status,
            "%s; expected a benchmark's JSON, or a CSV whose column of times --metric names",
            err->message);
    if (status == LK_OK)
        status = read_rows(path, csv, metric, choice.group, file, err);
    lk_csv_close(csv);
    return status;
}
