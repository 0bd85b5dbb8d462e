#include "jobs.h"

#include <lockstep/file.h>

#include <errno.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>

const char *lk_job_verdict(const lk_job *job)
{
    const lk_result *result = job->result;
    const int code = lk_result_exit_code(result);
    const bool only_skipped = lk_result_count(result, LK_SKIP) &&
                              !lk_result_count(result, LK_PASS) && !*lk_result_get_error(result);
    if (code <= 1)
        return code ? "fail" : "pass";
    return job->may_skip && only_skipped ? "skip" : "error";
}

const char *lk_job_problem(const lk_job *job)
{
    if (*lk_result_get_error(job->result) || strcmp(lk_job_verdict(job), "error") != 0)
        return lk_result_get_error(job->result);
    return lk_result_count(job->result, LK_SKIP) ? "all of its checks were skipped"
                                                 : "nothing was checked";
}

bool lk_job_went_wrong(const lk_job *job)
{
    return lk_result_count(job->result, LK_FAIL) || *lk_job_problem(job);
}

static void count_endings(lk_table *endings, const char *name)
{
    for (size_t i = 0, length = strlen(name); i < length; i++) {
        lk_table_entry *entry =
            i == 0 || name[i - 1] == '/' ? lk_table_add(endings, name + i, length - i) : NULL;
        if (entry)
            entry->value++;
    }
}

static void shorten(char *name, const lk_table *endings)
{
    const size_t length = strlen(name);
    for (size_t i = length; i-- > 1;) {
        const char *part = name + i;
        const lk_table_entry *entry =
            part[-1] == '/' ? lk_table_find(endings, part, length - i) : NULL;
        /* The number of a shard, or the name of a result file, says nothing by itself. */
        if (entry && entry->value == 1 && part[strspn(part, "0123456789./")] &&
            strncmp(part, "result.", 7) != 0) {
            memmove(name, part, length - i + 1);
            return;
        }
    }
}

void lk_jobs_shorten_names(lk_jobs *jobs)
{
    lk_table endings = {0};
    for (size_t i = 0; i < jobs->count; i++)
        count_endings(&endings, jobs->items[i].name);
    for (size_t i = 0; i < jobs->count; i++)
        shorten(jobs->items[i].name, &endings);
    lk_table_clear(&endings);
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

void lk_jobs_facts(const lk_jobs *jobs, const char *name, lk_text *text)
{
    lk_table seen = {.borrows_keys = true};
    LK_EACH_JOB (job, jobs) {
        const char *value = lk_result_get_context(job->result, name);
        lk_table_entry *entry = *value ? lk_table_add(&seen, value, strlen(value)) : NULL;
        if (entry && entry->value++ == 0)
            lk_text_printf(text, "%s%s", seen.count > 1 ? "; " : "", value);
    }
    lk_table_clear(&seen);
}

lk_status lk_jobs_add(lk_jobs *jobs, lk_result *result, const char *name, size_t length,
                      lk_error *err)
{
    while (length > 1 && name[length - 1] == '/')
        length--;
    lk_path shown;
    lk_text valid = {0};
    snprintf(shown.text, sizeof shown.text, "%.*s", (int)length, name);
    lk_text_utf8(&valid, shown.text);
    lk_job *job = result && valid.data ? LK_APPEND(jobs->items, jobs->count) : NULL;
    if (!job) {
        lk_text_free(&valid);
        lk_result_destroy(result);
        return lk_fail(err, LK_ERR_MEMORY, "no host memory for the result of %s", name);
    }
    *job = (lk_job){valid.data, result, json_is_true(json_object_get(result->root, "may_skip"))};
    return LK_OK;
}

void lk_jobs_free(lk_jobs *jobs)
{
    LK_EACH_JOB (job, jobs) {
        free(job->name);
        lk_result_destroy(job->result);
    }
    free(jobs->items);
    lk_table_clear(&jobs->files);
}

static lk_status add_unjudged(lk_jobs *jobs, const char *name, const lk_error *why, lk_error *err)
{
    lk_result *result = lk_result_create("");
    if (result)
        lk_result_error(result, why);
    return lk_jobs_add(jobs, result, name, strlen(name), err);
}

static lk_status add_file(lk_jobs *jobs, const FTSENT *entry, size_t *found, lk_error *err)
{
    lk_result *result;
    lk_error cause;
    if (lk_result_read(entry->fts_path, &result, &cause) != LK_OK) {
        ++*found;
        return add_unjudged(jobs, entry->fts_path, &cause, err);
    }
    lk_path real;
    const char *file = realpath(entry->fts_path, real.text) ? real.text : entry->fts_path;
    lk_table_entry *known = lk_table_add(&jobs->files, file, strlen(file));
    const bool is_report = strcmp(lk_result_get_command(result), "report") == 0;
    *found += !is_report;
    if (is_report || (known && known->value++)) {
        lk_result_destroy(result);
        return LK_OK;
    }
    const bool usual_name = entry->fts_level > 0 && strcmp(entry->fts_name, "result.json") == 0;
    const size_t in_folder = usual_name ? entry->fts_namelen : 0;
    return lk_jobs_add(jobs, result, entry->fts_path, entry->fts_pathlen - in_folder, err);
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
    return strverscmp((*a)->fts_name, (*b)->fts_name);
}

lk_status lk_jobs_collect(lk_jobs *jobs, const char *path, lk_error *err)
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
        const bool is_result = entry->fts_level == 0 ||
                               strcmp(entry->fts_name, "result.json") == 0 ||
                               strcmp(entry->fts_name, LK_REFUSED_RESULT) == 0;
        if (kind == FTS_DNR || kind == FTS_ERR || kind == FTS_NS) {
            found++;
            lk_error_set(&cause, LK_ERR_IO, "cannot read %s: %s", entry->fts_path,
                         strerror(entry->fts_errno));
            status = add_unjudged(jobs, entry->fts_path, &cause, err);
        } else if (is_result && (kind == FTS_F || kind == FTS_SLNONE)) {
            status = add_file(jobs, entry, &found, err);
        }
    }
    fts_close(tree);
    if (status != LK_OK || found)
        return status;
    lk_error_set(&cause, LK_ERR_INPUT, "%s holds no job's result.json; run the job with --out",
                 path);
    return add_unjudged(jobs, path, &cause, err);
}

/* The length of a commit's name without its mark of local changes; 0 if it is not known. */
static size_t commit_length(const char *commit)
{
    const char *mark = strstr(commit, "-dirty");
    if (strcmp(commit, "unknown") == 0)
        return 0;
    return mark ? (size_t)(mark - commit) : strlen(commit);
}

lk_status lk_jobs_check_commits(lk_jobs *jobs, lk_error *err)
{
    const lk_job *first = NULL;
    LK_EACH_JOB (job, jobs) {
        const char *commit = lk_result_get_context(job->result, "commit");
        const size_t length = commit_length(commit);
        if (length == 0)
            continue;
        first = first ? first : job;
        const char *wanted = lk_result_get_context(first->result, "commit"),
                   *name = "mixed commits";
        if (length == commit_length(wanted) && strncmp(commit, wanted, length) == 0)
            continue;
        lk_error cause;
        lk_error_set(&cause, LK_ERR_UNAVAILABLE,
                     "%s is of commit %s, but %s is of %s; run the older job again, or remove its "
                     "result",
                     first->name, wanted, job->name, commit);
        return add_unjudged(jobs, name, &cause, err);
    }
    return LK_OK;
}
