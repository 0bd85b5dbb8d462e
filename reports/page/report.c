/* Joins the jobs into one result and writes its pages. */
#include "jobs.h"

#include <lockstep/file.h>

#include <stdlib.h>
#include <string.h>

/* With the data that only one gate has. */
static void join_checks(lk_result *result, const lk_job *job)
{
    json_t *own = json_object_get(job->result->root, "checks");
    LK_EACH_CHECK (check, job->result) {
        check.job = job->name;
        check.repeat = *check.repeat ? check.repeat : lk_result_get_context(job->result, "repeat");
        lk_result_add_check(result, check);
        const json_t *all = json_object_get(result->root, "checks");
        json_object_update_missing(json_array_get(all, json_array_size(all) - 1),
                                   json_array_get(own, check.index));
    }
}

static void join(lk_result *result, const lk_jobs *jobs)
{
    json_t *list = json_array();
    lk_error problems = {LK_OK, ""};
    LK_EACH_JOB (job, jobs) {
        const char *name = job->name;
        join_checks(result, job);
        lk_result_adopt(result, job->result->root, name);
        json_array_append_new(list, json_pack("{ss ss ss sO*}", "name", name, "command",
                                              lk_result_get_command(job->result), "verdict",
                                              lk_job_verdict(job), "context",
                                              json_object_get(job->result->root, "context")));
        if (!*lk_job_problem(job))
            continue;
        const bool unreadable = lk_status_exit_code(job->result->error) == 2;
        const size_t used = strlen(problems.message);
        snprintf(problems.message + used, sizeof problems.message - used, "%s%s%s%s",
                 used ? "; " : "", unreadable ? "" : name, unreadable ? "" : ": ",
                 lk_job_problem(job));
        if (problems.status != LK_ERR_INPUT)
            problems.status = unreadable ? LK_ERR_INPUT : LK_ERR_UNAVAILABLE;
    }
    if (problems.status != LK_OK)
        lk_result_error(result, &problems);
    json_object_set_new(lk_result_json(result), "jobs", list);
}

static lk_status write_page(const char *out, const char *name,
                            void (*render)(lk_text *, const lk_job *, const lk_jobs *),
                            lk_result *result, const lk_jobs *jobs, lk_error *err)
{
    lk_path path;
    LK_TRY(lk_path_format(&path, err, "%s/%s", out, name));
    lk_text page = {0};
    render(&page, &(lk_job){.result = result}, jobs);
    const lk_status status = page.failed
                                 ? lk_fail(err, LK_ERR_MEMORY, "no host memory for %s", name)
                                 : lk_file_write(path.text, page.data, page.length, err);
    lk_text_free(&page);
    return status;
}

/* The joined result goes to OUT/result.json, which must not be a job's. */
static lk_status check_destination(const char *out, lk_error *err)
{
    lk_path path;
    json_t *old;
    LK_TRY(lk_path_format(&path, err, "%s/result.json", out));
    if (lk_json_file_read(path.text, &old, NULL) != LK_OK)
        return LK_OK;
    const bool is_report = strcmp(lk_json_text(old, "command"), "report") == 0;
    json_decref(old);
    if (is_report)
        return LK_OK;
    return lk_fail(err, LK_ERR_ARGUMENT,
                   "the report would overwrite %s, a job's own result; give --out another folder",
                   path.text);
}

static lk_status make(lk_jobs *jobs, const char *const *paths, size_t count, const char *out,
                      lk_result *result, lk_error *err)
{
    LK_TRY(check_destination(out, err));
    for (size_t i = 0; i < count; i++)
        LK_TRY(lk_jobs_collect(jobs, paths[i], err));
    LK_TRY(lk_jobs_check_shards(jobs, err));
    LK_TRY(lk_jobs_check_commits(jobs, err));
    lk_jobs_shorten_names(jobs);
    join(result, jobs);
    LK_TRY(lk_folder_create(out, err));
    LK_TRY(write_page(out, "report.html", lk_report_html, result, jobs, err));
    return write_page(out, "summary.md", lk_report_markdown, result, jobs, err);
}

lk_status lk_report_make(const char *const *paths, size_t count, const char *out, lk_result *result,
                         lk_error *err)
{
    lk_jobs jobs = {0};
    const lk_status status = make(&jobs, paths, count, out, result, err);
    lk_jobs_free(&jobs);
    return status;
}
