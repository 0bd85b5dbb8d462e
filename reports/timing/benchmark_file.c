/* Tells what kind of benchmark file a path holds. */
#include "readers.h"

#include "../line_reader.h"

#include <lockstep/input.h>
#include <lockstep/program_json.h>

#include <jansson.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static lk_status read_json(const char *path, const char *text, const char *metric,
                           lk_benchmark_file *file, lk_error *err)
{
    lk_json_file json;
    const lk_json root = lk_program_json_parse(&json, path, text);
    const json_t *benchmarks = json_object_get(root.value, "benchmarks");
    if (benchmarks && (json_object_get(root.value, "devices") ||
                       json_object_get(json_array_get(benchmarks, 0), "states")))
        lk_read_nvbench(root, metric, file);
    else if (benchmarks)
        lk_read_google_benchmark(root, metric, file);
    else if (json_object_get(root.value, "rows") && json_object_get(root.value, "plan"))
        lk_read_lockstep_timing(root, metric, file);
    else if (json_object_get(root.value, "verdict"))
        lk_read_lockstep_result(root, metric, file);
    else
        lk_json_refuse(root, "this JSON is not from Google Benchmark or NVBench, nor a timing.json "
                             "or result.json of Lockstep's");
    return lk_json_close(&json, err);
}

/* Whether a regular file is anything but JSON, and so may be too long to hold in memory. */
static bool wants_streaming(const char *path)
{
    lk_line_reader start;
    bool streamed = false;
    if (lk_line_reader_open(&start, path, 1, NULL) == LK_OK) {
        while (start.at < start.end && strchr(" \t\r\n", *start.at))
            start.at++;
        streamed = start.at < start.end && *start.at != '{' && *start.at != '[';
    }
    lk_line_reader_close(&start);
    return streamed;
}

static lk_status read_file(const char *path, lk_benchmark_choice choice, lk_benchmark_file *file,
                           lk_error *err)
{
    struct stat about;
    if (stat(path, &about) == 0 && S_ISREG(about.st_mode) && wants_streaming(path))
        return lk_read_timing_csv(path, NULL, choice, file, err);
    lk_text whole = {0};
    LK_TRY(lk_input_read(path, LK_PROGRAM_JSON_MAX_BYTES, &whole, err));
    const char *text = lk_text_string(&whole);
    const lk_status status = lk_looks_like_json(text)
                                 ? read_json(path, text, choice.metric, file, err)
                                 : lk_read_timing_csv(path, text, choice, file, err);
    lk_text_free(&whole);
    return status;
}

lk_status lk_benchmark_file_read(const char *path, lk_benchmark_choice choice,
                                 lk_benchmark_file *file, lk_error *err)
{
    *file = (lk_benchmark_file){0};
    lk_path inside;
    struct stat about;
    if (stat(path, &about) == 0 && S_ISDIR(about.st_mode)) {
        LK_TRY(lk_path_format(&inside, err, "%s/timing.json", path));
        if (access(inside.text, F_OK) != 0)
            LK_TRY(lk_path_format(&inside, err, "%s/result.json", path));
        path = inside.text;
    }
    LK_TRY(read_file(path, choice, file, err));
    for (size_t i = 0; i < file->count; i++)
        if (file->benchmarks[i].samples.count == 0)
            LK_TRY(lk_benchmark_add(file, file->benchmarks[i].name, (lk_samples){0},
                                    "it has no time", err));
    if (file->count == 0)
        return lk_fail(err, LK_ERR_INPUT, "%s is %s with no timings in it", path, file->format);
    return LK_OK;
}
