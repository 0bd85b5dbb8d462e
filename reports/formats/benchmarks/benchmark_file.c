/* Tells what kind of benchmark file a path holds. */
#include "readers.h"

#include "json_scan.h"

#include <lockstep/program_json.h>

#include <sys/stat.h>
#include <unistd.h>

enum {
    BENCHMARKS,
    DEVICES,
    CONTEXT,
    MACHINE,
    COMMIT,
    DATETIME,
    RESULTS,
    ROWS,
    PLAN,
    VERDICT,
    KERNELS,
    VERSION,
    KEYS
};

typedef void tree_reader(lk_json root, const char *metric, lk_benchmark_file *file);

static void refuse(lk_json root, const char *metric, lk_benchmark_file *file)
{
    (void)metric;
    (void)file;
    lk_json_refuse(
        root, "this JSON is not from Google Benchmark, NVBench, pytest-benchmark or "
              "hyperfine, nor a timing.json, a result.json, a kernel table or a file of costs");
}

static lk_status read_tree(const char *path, const char *text, tree_reader *read,
                           const char *metric, lk_benchmark_file *file, lk_error *err)
{
    lk_json_file json;
    read(lk_program_json_parse(&json, path, text), metric, file);
    return lk_json_close(&json, err);
}

static lk_status read_json(const char *path, const char *text, const char *metric,
                           lk_benchmark_file *file, lk_error *err)
{
    static const char *const keys[KEYS] = {"benchmarks",  "devices",  "context", "machine_info",
                                           "commit_info", "datetime", "results", "rows",
                                           "plan",        "verdict",  "kernels", "version"};
    const char *top[KEYS];
    if (!lk_scan_document(text, keys, KEYS, top))
        return read_tree(path, text, refuse, metric, file, err); /* which says where the fault is */
    const char *first = lk_scan_first(top[BENCHMARKS] ?: top[ROWS]);
    lk_status status;
    if (top[BENCHMARKS] && (top[DEVICES] || lk_scan_member(first, "states"))) {
        return read_tree(path, text, lk_read_nvbench, metric, file, err);
    } else if (top[BENCHMARKS] && (top[MACHINE] || lk_scan_member(first, "stats"))) {
        lk_text date = {0};
        LK_BENCHMARK_FACT(file->date, lk_scan_string(top[DATETIME], &date));
        lk_text_free(&date);
        status =
            lk_read_pytest_benchmark(top[MACHINE], top[COMMIT], top[BENCHMARKS], metric, file, err);
    } else if (top[BENCHMARKS]) {
        status = lk_read_google_benchmark(top[CONTEXT], top[BENCHMARKS], metric, file, err);
    } else if (top[KERNELS] && top[VERSION]) {
        return read_tree(path, text, lk_read_costs, metric, file, err);
    } else if (top[RESULTS]) {
        status = lk_read_hyperfine(top[RESULTS], metric, file, err);
    } else {
        const bool celeris = lk_scan_member(first, "seconds") != NULL;
        lk_benchmark_facts(top[VERDICT] ? top[CONTEXT] : strchr(text, '{'), file);
        if (celeris && !*file->hardware)
            lk_benchmark_facts(top[PLAN], file);
        return read_tree(path, text,
                         top[ROWS] && top[PLAN]
                             ? (celeris ? lk_read_celeris_timing : lk_read_lockstep_timing)
                         : top[VERDICT] ? lk_read_lockstep_result
                         : top[KERNELS] ? lk_read_kernel_times
                                        : refuse,
                         metric, file, err);
    }
    if (status != LK_OK)
        lk_error_prefix(err, "%s", path);
    return status;
}

/* JSON is read whole, and CSV as a stream. */
static lk_status read_lines(lk_line_reader *lines, lk_benchmark_choice choice,
                            const lk_night_sink *sink, lk_benchmark_file *file, lk_error *err)
{
    if (!lk_looks_like_json(lines->at, (size_t)(lines->end - lines->at)))
        return lk_read_timing_csv(lines, choice, sink, file, err);
    lk_text text = {0};
    lk_status status = lk_line_reader_rest(lines, LK_PROGRAM_JSON_MAX_BYTES, &text, err);
    if (status == LK_OK)
        status = read_json(lines->path, text.data, choice.metric, file, err);
    lk_text_free(&text);
    return status;
}

static lk_status read_file(const char *path, lk_benchmark_choice choice, const lk_night_sink *sink,
                           lk_benchmark_file *file, lk_error *err)
{
    lk_line_reader lines;
    lk_status status = lk_line_reader_open(&lines, path, err);
    if (status == LK_OK)
        status = read_lines(&lines, choice, sink, file, err);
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
    return read_file(path, choice, NULL, file, err);
}

lk_status lk_benchmark_nights_read(const char *path, lk_benchmark_choice choice, lk_night_sink sink,
                                   lk_error *err)
{
    lk_benchmark_file file = {0};
    lk_status status = read_file(path, choice, &sink, &file, err);
    if (status == LK_OK)
        status = sink.take(sink.context, &file, err);
    lk_benchmark_file_free(&file);
    return status;
}
