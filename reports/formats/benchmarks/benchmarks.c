/* The set of named samples that every reader fills. */
#include "readers.h"

#include "json_scan.h"
#include "name_index.h"

#include <float.h>
#include <internal/cost_file.h>
#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static void merge(lk_samples *samples, lk_samples more)
{
    if (more.count == 0)
        return;
    const double step = more.mean - samples->mean;
    const double share = (double)more.count / (double)(samples->count + more.count);
    samples->squares += more.squares + (double)samples->count * share * step * step;
    samples->mean += step * share;
    samples->count += more.count;
}

void lk_samples_add(lk_samples *samples, double seconds)
{
    merge(samples, lk_one_sample(seconds));
}

double lk_samples_noise(lk_samples samples)
{
    if (samples.count < 2 || samples.mean == 0)
        return 0;
    return sqrt(samples.squares / (double)(samples.count - 1)) / samples.mean;
}

lk_samples lk_summarised_samples(double count, double mean, double deviation)
{
    if (!(count >= 2 && count <= 1e12 && deviation >= 0 && isfinite(deviation)))
        return lk_one_sample(mean);
    return (lk_samples){(uint64_t)count, mean, deviation * deviation * (floor(count) - 1)};
}

static lk_benchmark *entry(lk_benchmark_file *file, const char *name)
{
    size_t position;
    if (lk_name_index_find(file->index, name, &position))
        return &file->benchmarks[position];
    lk_benchmark *added = LK_APPEND(file->benchmarks, file->count);
    if (added)
        added->name = lk_name_index_add(&file->index, name, file->count - 1);
    if (added && !added->name)
        file->count--;
    return added && added->name ? added : NULL;
}

lk_status lk_benchmark_add(lk_benchmark_file *file, const char *name, lk_samples samples,
                           const char *problem, lk_error *err)
{
    if (samples.mean < 0)
        return lk_fail(err, LK_ERR_INPUT, "a time cannot be negative: %g s", samples.mean);
    lk_benchmark *benchmark = entry(file, name);
    if (!benchmark)
        return lk_fail(err, LK_ERR_MEMORY, "no memory for another benchmark");
    if (file->count > LK_MAX_BENCHMARKS)
        return lk_fail(err, LK_ERR_INPUT, "a file may hold at most %d benchmarks",
                       LK_MAX_BENCHMARKS);
    merge(&benchmark->samples, samples);
    if (!problem && !(isfinite(benchmark->samples.mean) && isfinite(benchmark->samples.squares)))
        problem = "one of its times is NaN or infinite";
    if (problem && !benchmark->problem)
        benchmark->problem = strdup(problem);
    if (problem && !benchmark->problem)
        return lk_fail(err, LK_ERR_MEMORY, "no memory for another benchmark");
    return LK_OK;
}

void lk_benchmark_add_at(lk_json at, lk_benchmark_file *file, const char *name, lk_samples samples,
                         const char *problem)
{
    lk_error cause;
    if (lk_benchmark_add(file, name, samples, problem, &cause) != LK_OK)
        lk_json_refuse(at, "%s", cause.message);
}

void lk_benchmark_work(lk_benchmark_file *file, const char *name, lk_json work)
{
    size_t position;
    if (lk_name_index_find(file->index, name, &position))
        file->benchmarks[position].work = lk_json_number(work, 0, DBL_MAX, 0);
}

void lk_benchmark_hardware(lk_benchmark_file *file, const char *format, ...)
{
    char part[sizeof file->hardware];
    va_list args;
    va_start(args, format);
    (void)vsnprintf(part, sizeof part, format, args);
    va_end(args);
    const size_t used = strlen(file->hardware);
    if (*part)
        (void)snprintf(file->hardware + used, sizeof file->hardware - used, "%s%.200s",
                       used ? ", " : "", part);
}

void lk_benchmark_facts(const char *object, lk_benchmark_file *file)
{
    static const char *const keys[] = {
        "date",     "datetime",  "created_utc", "timestamp", "commit",   "git_commit", "git_sha",
        "revision", "host_name", "hostname",    "gpu",       "gpu_name", "device"};
    enum { FIRST_COMMIT = 4, FIRST_HOST = 8, FIRST_GPU = 10 };
    const char *values[LK_COUNT(keys)];
    (void)lk_scan_members(object, keys, LK_COUNT(keys), values);
    lk_text word = {0};
    for (size_t i = 0; i < LK_COUNT(keys); i++) {
        const char *text = lk_scan_string(lk_scan_member(values[i], "name") ?: values[i], &word);
        if (i < FIRST_COMMIT)
            LK_BENCHMARK_FACT(file->date, text);
        else if (i < FIRST_HOST)
            LK_BENCHMARK_FACT(file->commit, text);
        else if (i < FIRST_GPU)
            LK_BENCHMARK_FACT(file->host, text);
        else
            lk_benchmark_hardware(file, "%s", text);
    }
    lk_text_free(&word);
}

const char *lk_benchmark_unused_name(lk_benchmark_file *file, const char *name, lk_text *text)
{
    text->length = 0;
    lk_text_append(text, name, strlen(name));
    const lk_benchmark *first = lk_benchmark_find(file, name);
    if (!first)
        return lk_text_string(text);
    file->shared_name = first->name;
    /* The numbers in use run from 2 up, so the first free one is found by halving. */
    size_t taken = 1;
    for (size_t step = (size_t)1 << 20; step; step /= 2) {
        text->length = 0;
        lk_text_printf(text, "%s #%zu", name, taken + step);
        taken += lk_benchmark_find(file, lk_text_string(text)) ? step : 0;
    }
    text->length = 0;
    lk_text_printf(text, "%s #%zu", name, taken + 1);
    return lk_text_string(text);
}

lk_status lk_benchmark_locate(const char *list, size_t position, lk_status status, lk_error *err)
{
    if (status != LK_OK)
        lk_error_prefix(err, "%s[%zu]", list, position);
    return status;
}

lk_status lk_scan_time(const char *value, const char *key, double *time, lk_error *err)
{
    if (!value)
        return lk_fail(err, LK_ERR_INPUT, "%s: missing", key);
    *time = strncmp(value, "null", 4) == 0 ? (double)NAN : lk_scan_number(value, -1);
    if (isinf(*time))
        *time = NAN;
    if (*time < 0)
        return lk_fail(err, LK_ERR_INPUT, "%s: expected a number of 0 or more, found %.*s", key,
                       (int)fmin(40, (double)strcspn(value, ",}\r\n")), value);
    return LK_OK;
}

double lk_json_time(lk_json at)
{
    return json_is_null(at.value) ? (double)NAN : lk_json_number(at, 0, DBL_MAX, NAN);
}

const lk_benchmark *lk_benchmark_find(const lk_benchmark_file *file, const char *name)
{
    size_t position;
    return lk_name_index_find(file->index, name, &position) ? &file->benchmarks[position] : NULL;
}

lk_status lk_benchmark_keep_total(lk_benchmark_file *file, const lk_benchmark_file *other,
                                  lk_error *err)
{
    if (!*file->total_name || !lk_benchmark_find(other, file->total_name))
        return LK_OK;
    return lk_benchmark_add(file, file->total_name, lk_one_sample(file->total_seconds), NULL, err);
}

void lk_benchmark_file_free(lk_benchmark_file *file)
{
    lk_cost_file_free(file->costs);
    for (size_t i = 0; i < file->count; i++)
        free(file->benchmarks[i].problem);
    free(file->benchmarks);
    lk_name_index_free(file->index);
    *file = (lk_benchmark_file){0};
}
