#include "jobs.h"

#include <lockstep/file.h>

#include <errno.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>

const char *lk_job_context(const json_t *job, const char *name)
{
    return lk_json_text(json_object_get(job, "context"), name);
}

size_t lk_job_count(const json_t *job, lk_check_status status)
{
    size_t count = 0, index;
    const json_t *check;
    json_array_foreach (json_object_get(job, "checks"), index, check)
        count += lk_check_status_of(check) == status;
    return count;
}

const char *lk_job_verdict(const json_t *job)
{
    return lk_json_text(job, "verdict");
}

const char *lk_job_problem(const json_t *job)
{
    if (*lk_json_text(job, "error") || strcmp(lk_job_verdict(job), "error") != 0)
        return lk_json_text(job, "error");
    return lk_job_count(job, LK_SKIP) ? "all of its checks were skipped" : "nothing was checked";
}

void lk_job_accept_skip(json_t *job)
{
    const size_t skipped = lk_job_count(job, LK_SKIP);
    if (skipped && skipped == json_array_size(json_object_get(job, "checks")) &&
        !*lk_json_text(job, "error"))
        json_object_set_new(job, "verdict", json_string("skip"));
}

const char *lk_verdict_words(const char *verdict)
{
    static const char *const words[][2] = {
        {"pass", "Passed"}, {"fail", "Failed"}, {"skip", "Skipped"}};
    for (size_t i = 0; i < LK_COUNT(words); i++)
        if (strcmp(verdict, words[i][0]) == 0)
            return words[i][1];
    return "Not judged";
}

void lk_jobs_facts(const json_t *jobs, const char *name, lk_text *text)
{
    json_t *seen = json_object();
    size_t index;
    const json_t *job;
    json_array_foreach (jobs, index, job) {
        const char *value = lk_job_context(job, name);
        if (!*value || json_object_get(seen, value))
            continue;
        lk_text_printf(text, "%s%s", json_object_size(seen) ? "; " : "", value);
        json_object_set_new(seen, value, json_true());
    }
    json_decref(seen);
}

/* Takes over `job`. */
static lk_status add_job(json_t *jobs, json_t *job, const char *name, size_t length, lk_error *err)
{
    while (length > 1 && name[length - 1] == '/')
        length--;
    lk_path shown;
    snprintf(shown.text, sizeof shown.text, "%.*s", (int)length, name);
    const bool named = json_object_set_new(job, "job", lk_result_string(shown.text)) == 0;
    if (json_array_append_new(jobs, job) != 0 || !named)
        return lk_fail(err, LK_ERR_MEMORY, "no host memory for the result of %s", name);
    return LK_OK;
}

static lk_status add_unreadable(json_t *jobs, const char *name, const char *why, lk_error *err)
{
    json_t *job = json_pack("{ss so sb}", "verdict", "error", "error", lk_result_string(why),
                            "unreadable", true);
    return add_job(jobs, job, name, strlen(name), err);
}

static bool is_known(const json_t *jobs, const json_t *file)
{
    size_t index;
    const json_t *job;
    json_array_foreach (jobs, index, job)
        if (json_equal(json_object_get(job, "file"), file))
            return true;
    return false;
}

static lk_status add_file(json_t *jobs, const FTSENT *entry, size_t *found, lk_error *err)
{
    json_t *job;
    lk_error cause;
    if (lk_result_file_read(entry->fts_path, &job, &cause) != LK_OK) {
        ++*found;
        return add_unreadable(jobs, entry->fts_path, cause.message, err);
    }
    lk_path real;
    json_t *file = json_string_nocheck(realpath(entry->fts_path, real.text) ? real.text : "");
    const bool is_report = strcmp(lk_json_text(job, "command"), "report") == 0;
    *found += !is_report;
    const bool wanted = !is_report && !is_known(jobs, file);
    json_object_set_new(job, "file", file);
    if (!wanted) {
        json_decref(job);
        return LK_OK;
    }
    if (json_is_true(json_object_get(job, "may_skip")))
        lk_job_accept_skip(job);
    const size_t in_folder = entry->fts_level > 0 ? entry->fts_namelen : 0;
    return add_job(jobs, job, entry->fts_path, entry->fts_pathlen - in_folder, err);
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
    return strverscmp((*a)->fts_name, (*b)->fts_name);
}

lk_status lk_jobs_collect(json_t *jobs, const char *path, lk_error *err)
{
    char *roots[] = {(char *)path, NULL};
    FTS *tree = fts_open(roots, FTS_LOGICAL | FTS_NOCHDIR, by_name);
    if (!tree)
        return lk_fail(err, LK_ERR_IO, "cannot search '%s': %s", path, strerror(errno));
    size_t found = 0;
    lk_status status = LK_OK;
    lk_error cause;
    for (const FTSENT *entry; status == LK_OK && (entry = fts_read(tree)) != NULL;) {
        const int kind = entry->fts_info;
        const bool is_result = entry->fts_level == 0 || strcmp(entry->fts_name, "result.json") == 0;
        if (kind == FTS_DNR || kind == FTS_ERR || kind == FTS_NS) {
            found++;
            lk_error_set(&cause, LK_ERR_IO, "cannot read %s: %s", entry->fts_path,
                         strerror(entry->fts_errno));
            status = add_unreadable(jobs, entry->fts_path, cause.message, err);
        } else if (is_result && (kind == FTS_F || kind == FTS_SLNONE)) {
            status = add_file(jobs, entry, &found, err);
        }
    }
    fts_close(tree);
    if (status != LK_OK || found)
        return status;
    lk_error_set(&cause, LK_ERR_INPUT, "%s holds no job's result.json; run the job with --out",
                 path);
    return add_unreadable(jobs, path, cause.message, err);
}

/* The length of a commit's name without its mark of local changes; 0 if it is not known. */
static size_t commit_length(const char *commit)
{
    const char *mark = strstr(commit, "-dirty");
    if (strcmp(commit, "unknown") == 0)
        return 0;
    return mark ? (size_t)(mark - commit) : strlen(commit);
}

lk_status lk_jobs_check_commits(json_t *jobs, lk_error *err)
{
    const json_t *first = NULL, *job;
    size_t index;
    json_array_foreach (jobs, index, job) {
        const char *commit = lk_job_context(job, "commit");
        const size_t length = commit_length(commit);
        if (length == 0)
            continue;
        first = first ? first : job;
        const char *wanted = lk_job_context(first, "commit"), *name = "mixed commits";
        if (length == commit_length(wanted) && strncmp(commit, wanted, length) == 0)
            continue;
        lk_error cause;
        lk_error_set(&cause, LK_ERR_UNAVAILABLE,
                     "%s is of commit %s, but %s is of %s; run the older job again, or remove its "
                     "result",
                     lk_json_text(first, "job"), wanted, lk_json_text(job, "job"), commit);
        return add_job(
            jobs,
            json_pack("{ss so}", "verdict", "error", "error", lk_result_string(cause.message)),
            name, strlen(name), err);
    }
    return LK_OK;
}
