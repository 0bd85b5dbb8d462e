#include "jobs.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

bool lk_shard_parse(const char *text, size_t *shard, size_t *shards)
{
    char *end;
    if (!isdigit((unsigned char)text[0]))
        return false;
    *shard = strtoul(text, &end, 10);
    if (end[0] != '/' || !isdigit((unsigned char)end[1]))
        return false;
    *shards = strtoul(end + 1, &end, 10);
    return !*end && *shard >= 1 && *shard <= *shards && *shards <= LK_MOST_SHARDS;
}

/* The commit counts, so that a result left over from another night cannot fill a gap. */
static bool same_run(const lk_job *a, const lk_job *b)
{
    const char *shard_a = strchr(lk_result_get_context(a->result, "shard"), '/');
    const char *shard_b = strchr(lk_result_get_context(b->result, "shard"), '/');
    return shard_a && shard_b && strcmp(shard_a, shard_b) == 0 &&
           strcmp(lk_result_get_context(a->result, "plan"),
                  lk_result_get_context(b->result, "plan")) == 0 &&
           strcmp(lk_result_get_context(a->result, "commit"),
                  lk_result_get_context(b->result, "commit")) == 0;
}

static void add_missing(lk_result *missing, const lk_job *sibling, size_t shard, size_t shards)
{
    const char *commit = lk_result_get_context(sibling->result, "commit");
    char name[64];
    lk_text message = {0}, repeat = {0};
    snprintf(name, sizeof name, "shard %zu/%zu", shard, shards);
    lk_text_printf(&message,
                   "missing: no result for it has the same gates, --device and commit (%s) as %s",
                   *commit ? commit : "unknown", sibling->name);
    const char *whole = lk_result_get_context(sibling->result, "whole"),
               *program = strstr(whole, " -- ") ?: strchr(whole, '\0');
    lk_text_printf(&repeat, "%.*s --%s%s", (int)(program - whole), whole, name, program);
    lk_result_add_check(missing,
                        (lk_check){name, lk_text_string(&message), LK_FAIL, .repeat = repeat.data});
    lk_text_free(&message);
    lk_text_free(&repeat);
}

/* Looks at the run that `lead` belongs to, unless an earlier job has stood for it. */
static void check_run(lk_jobs *jobs, const lk_job *lead, lk_result *missing)
{
    size_t shard, shards, passed = 0;
    if (!lk_shard_parse(lk_result_get_context(lead->result, "shard"), &shard, &shards))
        return;
    bool present[LK_MOST_SHARDS + 1] = {false};
    LK_EACH_JOB (job, jobs) {
        if (!same_run(lead, job) ||
            !lk_shard_parse(lk_result_get_context(job->result, "shard"), &shard, &(size_t){0}))
            continue;
        if (job < lead)
            return;
        present[shard] = true;
        passed += lk_result_count(job->result, LK_PASS);
    }
    LK_EACH_JOB (job, jobs)
        job->may_skip |= passed && same_run(lead, job);
    for (shard = 1; shard <= shards; shard++)
        if (!present[shard])
            add_missing(missing, lead, shard, shards);
}

lk_status lk_jobs_check_shards(lk_jobs *jobs, lk_error *err)
{
    static const char name[] = "missing shards";
    lk_result *missing = lk_result_create("");
    for (size_t i = 0; missing && i < jobs->count; i++)
        check_run(jobs, &jobs->items[i], missing);
    if (!missing || lk_result_count(missing, LK_FAIL))
        return lk_jobs_add(jobs, missing, name, strlen(name), err);
    lk_result_destroy(missing);
    return LK_OK;
}
