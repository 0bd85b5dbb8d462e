/* Named timings, read from a timing CSV, Google Benchmark JSON, NVBench JSON (current or 2021), or
 * Lockstep's timing.json or result.json. The kind is told from the content. */
#ifndef LOCKSTEP_BENCHMARK_FILE_H
#define LOCKSTEP_BENCHMARK_FILE_H

#include <lockstep/file.h>

#include <stddef.h>
#include <stdint.h>

LK_BEGIN_API

/* Repeated measurements of one time, in seconds. Start from zero. */
typedef struct {
    uint64_t count;
    double mean;
    double squares; /* the sum of squared distances from the mean */
} lk_samples;

void lk_samples_add(lk_samples *samples, double seconds);

/* The standard deviation over the mean; 0 for fewer than two samples or a mean of 0. */
double lk_samples_noise(lk_samples samples);

typedef struct {
    const char *name;
    lk_samples samples;
    char *problem; /* NULL, or why the samples do not count: skipped, failed, NaN */
    double work;   /* what one sample did, in the file's own unit; 0 if it does not say */
} lk_benchmark;

typedef enum {
    LK_BENCHMARKS_LOCKSTEP, /* timing CSV, timing.json or result.json, which share their names */
    LK_BENCHMARKS_GOOGLE,
    LK_BENCHMARKS_NVBENCH,
} lk_benchmark_family;

typedef struct {
    lk_benchmark *benchmarks; /* in order of first appearance */
    size_t count;
    lk_benchmark_family family;
    const char *format; /* in words */
    char hardware[512]; /* "" if the file does not say */
    char settings[512]; /* the same */
    void *index;        /* private */
} lk_benchmark_file;

/* Which time to read; NULL for the defaults, given first.
 *   metric  CSV: runtime_s, or any column of seconds. Google Benchmark: real_time, cpu_time.
 *           NVBench: gpu, cpu, batch. timing.json: wall_seconds, or another key of its rows.
 *           result.json: its timings or, without any, each metric named *seconds; or one metric.
 *   group   the CSV column that names the benchmark: scenario. Without such a column, all rows are
 *           samples of one benchmark. */
typedef struct {
    const char *metric, *group;
} lk_benchmark_choice;

enum { LK_MAX_BENCHMARKS = 1000000 };

/* `path` may also be a folder that holds timing.json or result.json. A file that lists no
 * benchmark is an error. Release with lk_benchmark_file_free, even after an error. */
lk_status lk_benchmark_file_read(const char *path, lk_benchmark_choice choice,
                                 lk_benchmark_file *file, lk_error *err);

/* NULL if there is none of that name. */
const lk_benchmark *lk_benchmark_find(const lk_benchmark_file *file, const char *name);

void lk_benchmark_file_free(lk_benchmark_file *file);

/* Where the manifest of a timing CSV is: a.b.csv has a.b.manifest.json, and run has
 * run.manifest.json. a.csv.gz has a.csv.manifest.json if that exists, or else a.manifest.json. */
lk_status lk_timing_manifest_path(const char *csv_path, lk_path *manifest, lk_error *err);

LK_END_API

#endif
