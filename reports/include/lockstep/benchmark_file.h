/* Named timings, read from a timing CSV, an Nsight Systems trace, or the JSON of Google Benchmark,
 * NVBench, pytest-benchmark, hyperfine, CelerisLab or Lockstep. The kind is told from the content.
 */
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
    LK_BENCHMARKS_PYTEST,
    LK_BENCHMARKS_HYPERFINE,
    LK_BENCHMARKS_NSIGHT,
    LK_BENCHMARKS_CELERIS,
    LK_BENCHMARKS_KERNELS, /* Lockstep's kernel table */
    LK_BENCHMARKS_COSTS,   /* of `lockstep mock --cost`: it names its kernels, and has no times */
} lk_benchmark_family;

typedef struct {
    lk_benchmark *benchmarks; /* in order of first appearance */
    size_t count;
    lk_benchmark_family family;
    const char *format; /* in words */
    char hardware[512]; /* "" if the file does not say */
    char settings[512]; /* the same */
    void *index;        /* private */
    /* Each is "" or 0 if the file does not say. The host and the clock may change from run to run.
     */
    char date[64], commit[64], host[128];
    double megahertz;
    const char *shared_name; /* NULL, or one that several benchmarks have; they are numbered */
    char total_name[8]; /* "", or that of a last row that was left out as the sum of the others */
    double total_seconds;
    struct lk_cost_file *costs; /* private */
} lk_benchmark_file;

/* Which time to read; NULL for the defaults, given first.
 *   metric  CSV: runtime_s, or any column of seconds. Google Benchmark: real_time, cpu_time.
 *           NVBench: gpu, cpu, batch. timing.json: wall_seconds, or another key of its rows.
 *           result.json: its timings or, without any, each metric named *seconds; or one metric.
 *           pytest-benchmark: mean, median, min. hyperfine: those, user, system.
 *           CelerisLab: seconds, or another key of its rows.
 *   group   the CSV columns that name the benchmark, between commas; "" makes all rows samples of
 *           one. By default it is scenario, or else the column of names, and a file whose rows may
 *           need more than that to be told apart is refused. */
typedef struct {
    const char *metric, *group;
} lk_benchmark_choice;

enum { LK_MAX_BENCHMARKS = 1000000 };

/* `path` may also be a folder that holds timing.json or result.json. A file that lists no
 * benchmark is an error. Release with lk_benchmark_file_free, even after an error. */
lk_status lk_benchmark_file_read(const char *path, lk_benchmark_choice choice,
                                 lk_benchmark_file *file, lk_error *err);

typedef struct {
    lk_status (*take)(void *context, const lk_benchmark_file *night, lk_error *err);
    void *context;
} lk_night_sink;

/* Reads a file likewise, and hands it to `sink`. A CSV with columns for the date, the commit or the
 * hardware comes in pieces: one for each run of rows in which those stay the same. */
lk_status lk_benchmark_nights_read(const char *path, lk_benchmark_choice choice, lk_night_sink sink,
                                   lk_error *err);

/* Makes the total that `file` left out a benchmark, if it is one in `other`. */
lk_status lk_benchmark_keep_total(lk_benchmark_file *file, const lk_benchmark_file *other,
                                  lk_error *err);

/* NULL if there is none of that name. */
const lk_benchmark *lk_benchmark_find(const lk_benchmark_file *file, const char *name);

void lk_benchmark_file_free(lk_benchmark_file *file);

/* Where the manifest of a timing CSV is: a.b.csv has a.b.manifest.json, and run has
 * run.manifest.json. a.csv.gz has a.csv.manifest.json if that exists, or else a.manifest.json. */
lk_status lk_timing_manifest_path(const char *csv_path, lk_path *manifest, lk_error *err);

LK_END_API

#endif
