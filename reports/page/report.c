/* Joins the jobs into one result and writes its pages. */
#include "jobs.h"

#include <lockstep/file.h>

#include <stdlib.h>
#include <string.h>

static void join_checks(lk_result *result, json_t *job)
{
    size_t index;
    json_t *check;
    json_array_foreach (json_object_get(job, "checks"), index, check) {
        json_t *copy =
            lk_result_check(result, lk_json_text(check, "name"), lk_check_status_of(check), "%s",
                            lk_json_text(check, "message"));
        json_object_update_missing(copy, check);
        json_object_set(copy, "job", json_object_get(job, "job"));
        if (!json_object_get(copy, "repeat") && *lk_job_context(job, "repeat"))
            json_object_set_new(copy, "repeat", json_string(lk_job_context(job, "repeat")));
    }
}

static void join(lk_result *result, const json_t *jobs)
{
    json_t *list = json_array(), *job;
    lk_error problems = {LK_OK, ""};
    size_t index;
    json_array_foreach (jobs, index, job) {
        const char *name = lk_json_text(job, "job");
        join_checks(result, job);
        lk_result_adopt(result, job, name);
        json_array_append_new(list, json_pack("{ss ss ss sO*}", "name", name, "command",
                                              lk_json_text(job, "command"), "verdict",
                                              lk_job_verdict(job), "context",
                                              json_object_get(job, "context")));
        if (!*lk_job_problem(job))
            continue;
        const bool unreadable = json_object_get(job, "unreadable") != NULL;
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
                            void (*render)(lk_text *, const json_t *, const json_t *),
                            lk_result *result, const json_t *jobs, lk_error *err)
{
    lk_path path;
    LK_TRY(lk_path_format(&path, err, "%s/%s", out, name));
    lk_text page = {0};
    render(&page, lk_result_json(result), jobs);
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

static lk_status make(json_t *jobs, const char *const *paths, size_t count, const char *out,
                      lk_result *result, lk_error *err)
{
    LK_TRY(check_destination(out, err));
    for (size_t i = 0; i < count; i++)
        LK_TRY(lk_jobs_collect(jobs, paths[i], err));
    LK_TRY(lk_jobs_check_shards(jobs, err));
    LK_TRY(lk_jobs_check_commits(jobs, err));
    join(result, jobs);
    LK_TRY(lk_folder_create(out, err));
    LK_TRY(write_page(out, "report.html", lk_report_html, result, jobs, err));
    return write_page(out, "summary.md", lk_report_markdown, result, jobs, err);
}

lk_status lk_report_make(const char *const *paths, size_t count, const char *out, lk_result *result,
                         lk_error *err)
{
    json_t *jobs = json_array();
    const lk_status status = make(jobs, paths, count, out, result, err);
    json_decref(jobs);
    return status;
}
