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
static bool same_run(const json_t *a, const json_t *b)
{
    const char *shard_a = strchr(lk_job_context(a, "shard"), '/');
    const char *shard_b = strchr(lk_job_context(b, "shard"), '/');
    return shard_a && shard_b && strcmp(shard_a, shard_b) == 0 &&
           strcmp(lk_job_context(a, "plan"), lk_job_context(b, "plan")) == 0 &&
           strcmp(lk_job_context(a, "commit"), lk_job_context(b, "commit")) == 0;
}

static json_t *missing_check(const json_t *sibling, size_t shard, size_t shards)
{
    const char *commit = lk_job_context(sibling, "commit");
    return json_pack(
        "{so ss so so}", "name", json_sprintf("shard %zu/%zu", shard, shards), "status", "fail",
        "message",
        json_sprintf("missing: no result for it has the same gates, --device and commit (%s) as %s",
                     *commit ? commit : "unknown", lk_json_text(sibling, "job")),
        "repeat",
        json_sprintf("%s --shard %zu/%zu", lk_job_context(sibling, "whole"), shard, shards));
}

/* Looks at the run that job `first` belongs to, unless an earlier job has stood for it. */
static bool check_run(json_t *jobs, size_t first, json_t *missing)
{
    const json_t *lead = json_array_get(jobs, first);
    size_t shard, shards, index, passed = 0;
    if (!lk_shard_parse(lk_job_context(lead, "shard"), &shard, &shards))
        return true;
    bool present[LK_MOST_SHARDS + 1] = {false};
    json_t *job;
    json_array_foreach (jobs, index, job) {
        if (!same_run(lead, job) ||
            !lk_shard_parse(lk_job_context(job, "shard"), &shard, &(size_t){0}))
            continue;
        if (index < first)
            return true;
        present[shard] = true;
        passed += lk_job_count(job, LK_PASS);
    }
    json_array_foreach (jobs, index, job)
        if (passed && same_run(lead, job))
            lk_job_accept_skip(job);
    for (shard = 1; shard <= shards; shard++)
        if (!present[shard] &&
            json_array_append_new(missing, missing_check(lead, shard, shards)) != 0)
            return false;
    return true;
}

lk_status lk_jobs_check_shards(json_t *jobs, lk_error *err)
{
    json_t *missing = json_array();
    bool done = missing != NULL;
    for (size_t i = 0; done && i < json_array_size(jobs); i++)
        done = check_run(jobs, i, missing);
    if (done && json_array_size(missing))
        done = json_array_append_new(jobs, json_pack("{ss ss sO}", "job", "missing shards",
                                                     "verdict", "fail", "checks", missing)) == 0;
    json_decref(missing);
    return done ? LK_OK : lk_fail(err, LK_ERR_MEMORY, "no host memory to check the shards");
}
