/* The jobs of a report. What is missing or unreadable becomes a job as well, so that all are shown
 * and judged in one way. */
#pragma once

#include "result/model.h"

#include <internal/list.h>
#include <internal/table.h>
#include <lockstep/report.h>
#include <lockstep/text.h>

typedef struct {
    char *name;
    lk_result *result;
    bool may_skip; /* if it only skipped, that is its verdict, and the other jobs decide */
} lk_job;

typedef struct {
    lk_job *items;
    size_t count;
    lk_table files; /* that have been read */
} lk_jobs;

#define LK_EACH_JOB(job, jobs)                                                                     \
    for (lk_job * (job) = (jobs)->items; (job) && (job) < (jobs)->items + (jobs)->count; (job)++)

/* Takes over `result`, which is NULL if there was no memory for it. */
lk_status lk_jobs_add(lk_jobs *jobs, lk_result *result, const char *name, size_t length,
                      lk_error *err);
void lk_jobs_free(lk_jobs *jobs);

/* Appends the jobs found under `path`. */
lk_status lk_jobs_collect(lk_jobs *jobs, const char *path, lk_error *err);

/* Appends a failed job for the shards that each split run lacks, and clears the way for a shard
 * that only skipped while others of its run passed. */
lk_status lk_jobs_check_shards(lk_jobs *jobs, lk_error *err);

/* Adds a job that is not judged if the jobs are of different commits: one that did not run tonight
 * may have left its pass for other code. */
lk_status lk_jobs_check_commits(lk_jobs *jobs, lk_error *err);

/* Why the job gave no verdict; "" if it gave one. */
const char *lk_job_problem(const lk_job *job);

bool lk_job_went_wrong(const lk_job *job);

/* Cuts each name down to the last parts of its path that tell it from the others. */
void lk_jobs_shorten_names(lk_jobs *jobs);

/* "pass", "fail", "error" or "skip". */
const char *lk_job_verdict(const lk_job *job);

/* "Passed", "Failed", "Not judged" or "Skipped". */
const char *lk_verdict_words(const char *verdict);

/* Appends the different values that the jobs have for a fact, separated by semicolons. */
void lk_jobs_facts(const lk_jobs *jobs, const char *name, lk_text *text);

/* `whole` is the joined result. */
void lk_report_html(lk_text *page, const lk_job *whole, const lk_jobs *jobs);
void lk_report_markdown(lk_text *page, const lk_job *whole, const lk_jobs *jobs);
