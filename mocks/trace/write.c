/* Stores traces. */
#include "trace/journal.h"

#include <lockstep/trace.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

typedef struct {
    lk_output output;
    gzFile file; /* in transparent mode for plain text */
    bool failed;
} writer;

static lk_status put_line(char *line, void *state, lk_error *err)
{
    (void)err;
    writer *out = state;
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

lk_status lk_trace_collect(const char *report_folder, const char *path, lk_error *err)
{
    writer out;
    LK_TRY(begin(&out, path, err));
    return finish(&out, put_processes(&out, report_folder, err), err);
}

lk_status lk_trace_write(const lk_mock_record *record, const char *path, lk_error *err)
{
    writer out;
    LK_TRY(begin(&out, path, err));
    for (size_t i = 0; i < record->op_count; i++)
        put_line((char *)record->ops[i].line, &out, err);
    return finish(&out, LK_OK, err);
}
