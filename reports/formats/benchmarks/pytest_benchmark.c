/* The JSON of pytest-benchmark, from --benchmark-json or --benchmark-save. */
#include "readers.h"

#include "json_scan.h"

#include <math.h>
#include <string.h>

static lk_status read_test(const char *name, const char *stats, const char *metric,
                           lk_benchmark_file *file, lk_error *err)
{
    const char *values[3];
    (void)lk_scan_members(stats, (const char *[]){metric, "stddev", "rounds"}, 3, values);
    if (!*name)
        return lk_fail(err, LK_ERR_INPUT, "it has no name");
    double seconds;
    LK_TRY(lk_scan_time(values[0], metric, &seconds, err));
    const double rounds = strcmp(metric, "mean") == 0 ? lk_scan_number(values[2], 1) : 1;
    return lk_benchmark_add(file, name,
                            lk_summarised_samples(rounds, seconds, lk_scan_number(values[1], NAN)),
                            NULL, err);
}

static void read_machine(const char *machine, lk_benchmark_file *file, lk_text *word)
{
    const char *cpu = lk_scan_member(machine, "cpu");
    lk_benchmark_hardware(file, "%s", lk_scan_string(lk_scan_member(cpu, "brand_raw") ?: lk_scan_member(cpu, "brand") ?: lk_scan_member(machine, "machine"), word));
    const double count = lk_scan_number(lk_scan_member(cpu, "count"), 0);
    if (count > 0)
        lk_benchmark_hardware(file, "%.0f CPUs", count);
    LK_BENCHMARK_FACT(file->host, lk_scan_string(lk_scan_member(machine, "node"), word));
    LK_BENCHMARK_FACT(file->settings,
                      lk_scan_string(lk_scan_member(machine, "python_version"), word));
}

lk_status lk_read_pytest_benchmark(const char *machine, const char *commit, const char *benchmarks,
                                   const char *metric, lk_benchmark_file *file, lk_error *err)
{
    static const char *const keys[] = {"fullname", "name", "stats"};
    file->family = LK_BENCHMARKS_PYTEST;
    file->format = "pytest-benchmark JSON";
    metric = metric ?: "mean";
    if (strcmp(metric, "mean") != 0 && strcmp(metric, "median") != 0 && strcmp(metric, "min") != 0)
        return lk_fail(err, LK_ERR_INPUT, "its metrics are mean, median and min, not \"%s\"",
                       metric);
    lk_text word = {0}, numbered = {0};
    read_machine(machine, file, &word);
    LK_BENCHMARK_FACT(file->commit, lk_scan_string(lk_scan_member(commit, "id"), &word));
    lk_status status = LK_OK;
    size_t position = 0;
    for (const char *item = lk_scan_first(benchmarks), *end; item && status == LK_OK;
         item = lk_scan_next(item, end)) {
        const char *values[LK_COUNT(keys)];
        end = lk_scan_members(item, keys, LK_COUNT(keys), values);
        const char *name = lk_benchmark_unused_name(
            file, lk_scan_string(values[0] ?: values[1], &word), &numbered);
        status = lk_benchmark_locate("benchmarks", position++,
                                     read_test(name, values[2], metric, file, err), err);
    }
    lk_text_free(&word);
    lk_text_free(&numbered);
    return status;
}
