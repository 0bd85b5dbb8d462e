/* One reader for each kind of benchmark file, and what they fill it with. */
#pragma once

#include "line_reader.h"

#include <lockstep/benchmark_file.h>
#include <lockstep/json_input.h>

#include <string.h>

lk_status lk_read_timing_csv(lk_line_reader *lines, lk_benchmark_choice choice,
                             const lk_night_sink *sink, lk_benchmark_file *file, lk_error *err);

/* These take values of json_scan.h, and leave naming the file to the caller. `metric` may be NULL.
 */
lk_status lk_read_google_benchmark(const char *context, const char *benchmarks, const char *metric,
                                   lk_benchmark_file *file, lk_error *err);
lk_status lk_read_pytest_benchmark(const char *machine, const char *commit, const char *benchmarks,
                                   const char *metric, lk_benchmark_file *file, lk_error *err);
lk_status lk_read_hyperfine(const char *results, const char *metric, lk_benchmark_file *file,
                            lk_error *err);

/* These record their faults in root's file. */
void lk_read_celeris_timing(lk_json root, const char *metric, lk_benchmark_file *file);
void lk_read_kernel_times(lk_json root, const char *metric, lk_benchmark_file *file);
void lk_read_costs(lk_json root, const char *metric, lk_benchmark_file *file);
void lk_read_nvbench(lk_json root, const char *metric, lk_benchmark_file *file);
void lk_read_lockstep_timing(lk_json root, const char *metric, lk_benchmark_file *file);
void lk_read_lockstep_result(lk_json root, const char *metric, lk_benchmark_file *file);

/* Adds samples, which may be none, to the benchmark of that name, and creates it if need be.
 * `problem` is NULL or why the benchmark does not count; a time that is NaN or infinite is one.
 * A negative time is an error. */
lk_status lk_benchmark_add(lk_benchmark_file *file, const char *name, lk_samples samples,
                           const char *problem, lk_error *err);

/* The same, with any fault recorded at `at`. */
void lk_benchmark_add_at(lk_json at, lk_benchmark_file *file, const char *name, lk_samples samples,
                         const char *problem);

/* Notes the work of a benchmark that was added, if `work` is there. */
void lk_benchmark_work(lk_benchmark_file *file, const char *name, lk_json work);

/* Appends a part to the file's description of its hardware. */
void lk_benchmark_hardware(lk_benchmark_file *file, const char *format, ...) LK_PRINTF(2, 3);

/* Sets one of the file's texts, such as its date, unless that is known already. */
#define LK_BENCHMARK_FACT(member, text)                                                            \
    ((void)strncat(member, *(member) ? "" : (text), sizeof(member) - 1))

/* Takes the date, the commit, the host and the GPU from an object, under their usual keys. */
void lk_benchmark_facts(const char *object, lk_benchmark_file *file);

/* `name`, or "name #2" and so on if a benchmark has that already; kept in `text`. */
const char *lk_benchmark_unused_name(lk_benchmark_file *file, const char *name, lk_text *text);

/* Puts "list[position]: " before the message of a failure. */
lk_status lk_benchmark_locate(const char *list, size_t position, lk_status status, lk_error *err);

/* Like lk_json_time, for a value that must be there. */
lk_status lk_scan_time(const char *value, const char *key, double *time, lk_error *err);

/* A time that a program wrote: a number, or NaN for null. Anything else is refused. */
double lk_json_time(lk_json at);

static inline lk_samples lk_one_sample(double seconds)
{
    return (lk_samples){.count = 1, .mean = seconds};
}

/* From a mean and a standard deviation. Without a usable deviation, the mean is one sample. */
lk_samples lk_summarised_samples(double count, double mean, double deviation);
