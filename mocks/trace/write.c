/* Stores traces. */
#include "trace/journal.h"
#include "trace/lines.h"

#include <lockstep/trace.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

typedef struct {
    lk_output output;
    gzFile file; /* in transparent mode for plain text */
    bool failed, keeps_former;
} writer;

static lk_status put_line(char *line, void *state, lk_error *err)
{
    (void)err;
    writer *out = state;
    if (!out->keeps_former)
        lk_line_drop_former(line);
    out->failed |= gzputs(out->file, line) < 0 || gzputc(out->file, '\n') < 0;
    return LK_OK;
}

static lk_status begin(writer *out, const char *path, lk_error *err)
{
    LK_TRY(lk_output_open(&out->output, path, err));
    const char *extension = strrchr(path, '.');
    const int file = dup(fileno(out->output.stream));
    out->file = gzdopen(file, extension && strcmp(extension, ".gz") == 0 ? "wb" : "wT");
    if (!out->file) {
        if (file >= 0)
            close(file);
        lk_output_discard(&out->output);
        return lk_fail(err, LK_ERR_IO, "cannot write %s", path);
    }
    out->failed = gzprintf(out->file, "lockstep-trace %d\n", LK_TRACE_VERSION) <= 0;
    return LK_OK;
}

static lk_status finish(writer *out, lk_status status, lk_error *err)
{
    if ((gzclose(out->file) != Z_OK || out->failed) && status == LK_OK)
        status =
            lk_fail(err, LK_ERR_IO, "cannot write %s; is the disk full?", out->output.path.text);
    if (status == LK_OK)
        return lk_output_commit(&out->output, err);
    lk_output_discard(&out->output);
    return status;
}

static lk_status put_processes(writer *out, const char *folder, lk_error *err)
{
    for (unsigned process = 1;; process++) {
        lk_path path;
        LK_TRY(lk_journal_path(&path, folder, process, "report", err));
        if (access(path.text, F_OK) != 0)
            return LK_OK;
        if (process > 1)
            out->failed |= gzprintf(out->file, "process %u\n", process) <= 0;
        LK_TRY(lk_journal_path(&path, folder, process, "trace", err));
        LK_TRY(lk_journal_read(&path, put_line, out, err));
    }
}

static lk_status collect(writer out, const char *folder, const char *path, lk_error *err)
{
    LK_TRY(begin(&out, path, err));
    return finish(&out, put_processes(&out, folder, err), err);
}

lk_status lk_trace_collect(const char *report_folder, const char *path, lk_error *err)
{
    return collect((writer){0}, report_folder, path, err);
}

lk_status lk_trace_collect_to_compare(const char *report_folder, const char *path, lk_error *err)
{
    return collect((writer){.keeps_former = true}, report_folder, path, err);
}

static lk_status put_record(writer *out, const lk_mock_record *record, lk_error *err)
{
    for (size_t i = 0; i < record->op_count; i++) {
        char *line = strdup(record->ops[i].line);
        if (!line)
            return lk_fail(err, LK_ERR_MEMORY, "no memory to write %s", out->output.path.text);
        put_line(line, out, err);
        free(line);
    }
    return LK_OK;
}

lk_status lk_trace_write(const lk_mock_record *record, const char *path, lk_error *err)
{
    writer out = {0};
    LK_TRY(begin(&out, path, err));
    return finish(&out, put_record(&out, record, err), err);
}
