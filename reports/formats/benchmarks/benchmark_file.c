/* Tells what kind of benchmark file a path holds. */
#include "readers.h"

#include <lockstep/program_json.h>

#include <jansson.h>
#include <sys/stat.h>
#include <unistd.h>

static void read_json(lk_json root, const char *metric, lk_benchmark_file *file)
{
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
}

/* JSON is read whole, and CSV as a stream. */
static lk_status read_lines(lk_line_reader *lines, lk_benchmark_choice choice,
                            lk_benchmark_file *file, lk_error *err)
{
    if (!lk_looks_like_json(lines->at, (size_t)(lines->end - lines->at)))
        return lk_read_timing_csv(lines, choice, file, err);
    lk_text text = {0};
    lk_status status = lk_line_reader_rest(lines, LK_PROGRAM_JSON_MAX_BYTES, &text, err);
    if (status == LK_OK) {
        lk_json_file json;
        read_json(lk_program_json_parse(&json, lines->path, text.data), choice.metric, file);
        status = lk_json_close(&json, err);
    }
    lk_text_free(&text);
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
    lk_line_reader lines;
    lk_status status = lk_line_reader_open(&lines, path, err);
    if (status == LK_OK)
        status = read_lines(&lines, choice, file, err);
    lk_line_reader_close(&lines);
    LK_TRY(status);
    for (size_t i = 0; i < file->count; i++)
        if (file->benchmarks[i].samples.count == 0)
            LK_TRY(lk_benchmark_add(file, file->benchmarks[i].name, (lk_samples){0},
                                    "it has no time", err));
    if (file->count == 0)
        return lk_fail(err, LK_ERR_INPUT, "%s is %s with no timings in it", path, file->format);
    return LK_OK;
}
