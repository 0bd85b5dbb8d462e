/* The JSON of hyperfine --export-json. */
#include "readers.h"

#include "json_scan.h"

#include <fnmatch.h>
#include <string.h>

enum { COMMAND, TIMES, EXIT_CODES, METRIC, KEYS };

static lk_status read_command(const char *name, const char *const *values, const char *metric,
                              lk_benchmark_file *file, lk_error *err)
{
    if (!*name)
        return lk_fail(err, LK_ERR_INPUT, "it has no command");
    lk_samples samples = {0};
    double seconds;
    for (const char *time = strcmp(metric, "mean") == 0 ? lk_scan_first(values[TIMES]) : NULL; time;
         time = lk_scan_next(time, NULL)) {
        LK_TRY(lk_scan_time(time, "times", &seconds, err));
        lk_samples_add(&samples, seconds);
    }
    if (samples.count == 0) {
        LK_TRY(lk_scan_time(values[METRIC], metric, &seconds, err));
        samples = lk_one_sample(seconds);
    }
    /* With --ignore-failure, a command that crashes at once is very fast. */
    const char *code = lk_scan_first(values[EXIT_CODES]);
    while (code && lk_scan_number(code, -1) == 0)
        code = lk_scan_next(code, NULL);
    return lk_benchmark_add(file, name, samples, code ? "the command failed" : NULL, err);
}

lk_status lk_read_hyperfine(const char *results, const char *metric, lk_benchmark_file *file,
                            lk_error *err)
{
    file->family = LK_BENCHMARKS_HYPERFINE;
    file->format = "hyperfine JSON";
    metric = metric ?: "mean";
    if (fnmatch("@(mean|median|min|user|system)", metric, FNM_EXTMATCH) != 0)
        return lk_fail(err, LK_ERR_INPUT,
                       "its metrics are mean, median, min, user and system, not \"%s\"", metric);
    const char *const keys[KEYS] = {"command", "times", "exit_codes", metric};
    lk_text word = {0}, numbered = {0};
    lk_status status = LK_OK;
    size_t position = 0;
    for (const char *item = lk_scan_first(results), *end; item && status == LK_OK;
         item = lk_scan_next(item, end)) {
        const char *values[KEYS];
        end = lk_scan_members(item, keys, KEYS, values);
        const char *name =
            lk_benchmark_unused_name(file, lk_scan_string(values[COMMAND], &word), &numbered);
        status = lk_benchmark_locate("results", position++,
                                     read_command(name, values, metric, file, err), err);
    }
    lk_text_free(&word);
    lk_text_free(&numbered);
    return status;
}
