/* Tells what kind of profile a file is, and says what to do if it is none. */
#include "csv/csv_lines.h"
#include "nsight.h"

#include <lockstep/input.h>
#include <lockstep/program_json.h>

#include <string.h>

static lk_status lk_read_nsight_csv(lk_profile_source *source, lk_error *err)
{
    static const struct {
        const char *header[2];
        lk_profiler profiler;
        lk_status (*read)(lk_profile_source *source, lk_csv *csv, lk_error *err);
    } tools[] = {{{"Instances", "Name"}, LK_PROFILER_NSIGHT_SYSTEMS, lk_read_nsight_systems},
                 {{"CorrId", "Name"}, LK_PROFILER_NSIGHT_SYSTEMS, lk_read_nsight_trace},
                 {{"ID", "Kernel Name"}, LK_PROFILER_NSIGHT_COMPUTE, lk_read_nsight_compute}};
    for (size_t i = 0; i < LK_COUNT(tools) && source->tables == 0; i++) {
        lk_line_reader lines = lk_line_reader_of_text(source->path, source->text);
        lk_csv *csv = NULL;
        if (lk_csv_open_lines(&lines, (lk_csv_header){tools[i].header, 2, 2}, &csv, NULL) != LK_OK)
            continue;
        source->table->profiler = tools[i].profiler;
        const lk_status status = tools[i].read(source, csv, err);
        lk_csv_close(csv);
        LK_TRY(status);
    }
    return LK_OK;
}

static lk_status no_table(const lk_profile_source *source, lk_error *err)
{
    const char *text = source->text;
    if (!text[strspn(text, " \t\r\n")])
        return lk_fail(err, LK_ERR_INPUT,
                       "%s is empty, so it has no kernel table (nsys writes an empty report when "
                       "it has traced no kernel)",
                       source->path);
    const char *advice =
        "expected Kokkos kernel-timer output, nsys cuda_gpu_kern_sum CSV or ncu CSV. Kokkos "
        "libraries before 2026 print no table: give the <host>-<pid>.dat file that they write";
    if (strstr(text, "Total Time (") || strstr(text, "Time(%)"))
        advice = "it looks like another Nsight Systems report, such as NVTX ranges or API calls, "
                 "or is not CSV; run nsys stats --report cuda_gpu_kern_sum --format csv";
    else if (strstr(text, "==PROF=="))
        advice = "it looks like Nsight Compute output with no kernel, or is not CSV; run ncu --csv";
    return lk_fail(err, LK_ERR_INPUT, "%s has no kernel table: %s", source->path, advice);
}

/* JSON comes last, since a program's log may begin with a brace too. */
static lk_status read_text(lk_profile_source *source, lk_error *err)
{
    LK_TRY(lk_read_kokkos_text(source, err));
    if (source->tables == 0)
        LK_TRY(lk_read_nsight_csv(source, err));
    if (source->tables == 0 && lk_looks_like_json(source->text, strlen(source->text)))
        LK_TRY(lk_read_kernel_json(source, err));
    return source->tables > 0 ? LK_OK : no_table(source, err);
}

lk_status lk_kernel_table_read(const char *path, bool merge, lk_kernel_table *table, lk_error *err)
{
    lk_profile_source source = {.path = path, .table = table};
    LK_TRY(lk_read_kokkos_binary(&source, err));
    if (source.tables > 0)
        return LK_OK;

    lk_text text = {0};
    lk_status status = lk_input_read(path, LK_KERNEL_TABLE_MAX_BYTES, &text, err);
    if (status == LK_ERR_INPUT && err)
        lk_error_set(err, status,
                     "%s. Of binary profiles, only a plain Kokkos .dat file is read; nsys stats "
                     "and ncu --import export theirs as CSV",
                     err->message);
    LK_TRY(status);
    source.text = lk_text_string(&text);
    status = read_text(&source, err);
    lk_text_free(&text);
    if (status != LK_OK || source.tables == 1)
        return status;
    if (!merge)
        return lk_fail(err, LK_ERR_INPUT,
                       "%s has %zu kernel tables, as from several ranks or runs; give --merge to "
                       "add them up, or split the file",
                       path, source.tables);
    lk_text_printf(&table->warnings, "%s: its %zu tables are added up\n", path, source.tables);
    return LK_OK;
}
