#include "trace_files.h"

#include <lockstep/trace.h>

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

lk_status lk_check_writable(const char *path, lk_error *err)
{
    lk_output probe;
    LK_TRY(lk_output_open(&probe, path, err));
    lk_output_discard(&probe);
    return LK_OK;
}

static bool same_file(const char *one, const char *other)
{
    lk_path first, second;
    return realpath(one, first.text) && realpath(other, second.text) &&
           strcmp(first.text, second.text) == 0;
}

/* A run may be long, so what is wrong with its files is found before it starts. */
static lk_status check_files(const lk_mock_run *run, lk_error *err)
{
    if (run->update && !run->expect)
        return lk_fail(err, LK_ERR_ARGUMENT, "--update needs --expect FILE, the trace to replace");
    if (run->trace && run->expect && same_file(run->trace, run->expect))
        return lk_fail(err, LK_ERR_ARGUMENT,
                       "--trace would overwrite %s, the expected trace; use --update for that",
                       run->expect);
    if (run->trace)
        LK_TRY(lk_check_writable(run->trace, err));
    if (run->update)
        return lk_check_writable(run->expect, err);
    if (!run->expect)
        return LK_OK;
    if (access(run->expect, R_OK) != 0)
        return lk_fail(err, LK_ERR_IO, "cannot read %s: %s; --update records it", run->expect,
                       strerror(errno));
    lk_trace_difference unused;
    return lk_trace_compare_record(run->expect, &(lk_mock_record){0}, &unused, err);
}

lk_status lk_trace_files_open(lk_trace_files *files, const lk_mock_run *run,
                              lk_mock_options *options, lk_error *err)
{
    *files = (lk_trace_files){.run = run};
    LK_TRY(check_files(run, err));
    if (run->expect && access(run->expect, F_OK) == 0)
        LK_TRY(lk_trace_has_values(run->expect, &files->expects_values, err));
    options->values |= files->expects_values;
    options->record = run->trace || run->expect || run->timeline || options->values;
    return LK_OK;
}

lk_status lk_trace_files_collect(lk_trace_files *files, const lk_launcher *launcher, lk_error *err)
{
    const lk_mock_run *run = files->run;
    LK_TRY(lk_launcher_folder(launcher, 0, &files->folder, err));
    if (run->trace)
        LK_TRY(lk_trace_collect(files->folder.text, run->trace, err));
    if (!run->expect && !run->timeline)
        return LK_OK;
    LK_TRY(lk_path_format(&files->found, err, "%s/found.trace", launcher->scratch.text));
    return lk_trace_collect_to_compare(files->folder.text, files->found.text, err);
}

/* Whether this run's trace has checksums, and the expected one has none. */
static lk_status has_new_values(const lk_trace_files *s, bool *has, lk_error *err)
{
    *has = false;
    return s->run->program.mock.values && !s->expects_values
               ? lk_trace_has_values(s->found.text, has, err)
               : LK_OK;
}

static lk_status compare_trace(const lk_trace_files *s, lk_result *result, lk_error *err)
{
    lk_trace_difference difference;
    LK_TRY(lk_trace_compare(s->run->expect, s->found.text, &difference, err));
    if (!difference.differs) {
        lk_result_check(result, "trace", LK_PASS, "%" PRIu64 " operations as in %s",
                        difference.operations, s->run->expect);
    } else if (s->run->program.mock.allow >> LK_FINDING_CONTRACT & 1U) {
        lk_result_check(result, "trace", LK_SKIP, "allowed to differ: %s", difference.summary);
    } else {
        lk_result_finding(result, lk_finding_kind_name(LK_FINDING_CONTRACT), "%s",
                          difference.summary);
        lk_result_check(result, "trace", LK_FAIL, "contract: %s\n%s", difference.summary,
                        difference.context);
    }
    bool unchecked;
    LK_TRY(has_new_values(s, &unchecked, err));
    if (unchecked)
        lk_result_check(result, "values", LK_SKIP,
                        "%s has no checksums to compare with; --update records them",
                        s->run->expect);
    return LK_OK;
}

static lk_status update_trace(const lk_trace_files *s, lk_result *result, lk_error *err)
{
    const char *path = s->run->expect;
    if (lk_result_count(result, LK_FAIL)) {
        lk_result_check(result, "trace", LK_SKIP, "%s was not updated, as the run failed", path);
        return LK_OK;
    }
    if (access(path, F_OK) != 0) {
        LK_TRY(lk_trace_collect(s->folder.text, path, err));
        lk_result_check(result, "trace", LK_PASS, "recorded %s", path);
        return LK_OK;
    }
    /* A file that is no trace is refused here, and so never overwritten. */
    lk_trace_difference difference;
    LK_TRY(lk_trace_compare(path, s->found.text, &difference, err));
    bool gains_values;
    LK_TRY(has_new_values(s, &gains_values, err));
    if (!difference.differs && !gains_values) {
        lk_result_check(result, "trace", LK_PASS, "%s is up to date", path);
        return LK_OK;
    }
    LK_TRY(lk_trace_collect(s->folder.text, path, err));
    if (difference.differs)
        lk_result_check(result, "trace", LK_PASS, "updated %s; the first change: %s\n%s", path,
                        difference.summary, difference.context);
    else
        lk_result_check(result, "trace", LK_PASS, "added the checksums of values to %s", path);
    return LK_OK;
}

lk_status lk_trace_files_judge(const lk_trace_files *files, lk_result *result, lk_error *err)
{
    if (!files->run->expect)
        return LK_OK;
    return (files->run->update ? update_trace : compare_trace)(files, result, err);
}
