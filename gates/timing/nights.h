/* The nights of a history in their order, and each benchmark's times on each hardware. */
#pragma once

#include "night_files.h"

#include <internal/table.h>
#include <lockstep/timing_trend.h>

typedef struct {
    const char *path;
    char label[64];  /* its date, or else the end of its path */
    char commit[64]; /* "" if it is not known */
    double time;     /* in seconds since 1970, or NaN */
    const char *hardware, *host;
    double megahertz;
    const char *machine; /* the hardware, with what else tells this history's machines apart */
    size_t read_as;      /* its position before the nights were sorted */
    size_t later;        /* how often what was timed on this night has been timed since */
    struct lk_cost_file *costs; /* NULL for a night of times */
} lk_night;

typedef struct {
    uint32_t night, samples;
    double seconds; /* NaN if it failed or was skipped */
    float work;
} lk_timed;

/* One benchmark on one machine. */
typedef struct {
    const char *benchmark, *machine;
    const lk_timed *times; /* in the order of the nights */
    size_t count;
} lk_night_series;

typedef struct {
    const char *name;
    lk_timed *times;
    size_t count;
} lk_benchmark_times;

typedef struct {
    lk_night *nights;
    size_t night_count, machine_count;
    bool dated; /* every night has a time */
    lk_night_series *series;
    size_t series_count;
    /* What the above point into. */
    lk_night_files files;
    lk_benchmark_times *benchmarks;
    size_t benchmark_count;
    lk_table names, words;
} lk_nights;

/* Warnings go to `result`. Start from {0}, and release after a failure too. */
lk_status lk_nights_read(const char *const *paths, size_t count, const lk_trend_options *options,
                         lk_nights *history, lk_result *result, lk_error *err);
void lk_nights_free(lk_nights *history);
