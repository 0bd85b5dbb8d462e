/* The jobs of a report. Each is the JSON of a result, with its name added under "job". What is
 * missing or unreadable becomes a job as well, so that all are shown and judged in one way. */
#ifndef LOCKSTEP_REPORT_JOBS_H
#define LOCKSTEP_REPORT_JOBS_H

#include <lockstep/report.h>
#include <lockstep/result_file.h>
#include <lockstep/text.h>

#include <jansson.h>

/* Appends the jobs found under `path` to the array `jobs`. */
lk_status lk_jobs_collect(json_t *jobs, const char *path, lk_error *err);

/* Appends a failed job for the shards that each split run lacks, and clears the way for a shard
 * that only skipped while others of its run passed. */
lk_status lk_jobs_check_shards(json_t *jobs, lk_error *err);

/* Adds a job that is not judged if the jobs are of different commits: one that did not run tonight
 * may have left its pass for other code. */
lk_status lk_jobs_check_commits(json_t *jobs, lk_error *err);

const char *lk_job_context(const json_t *job, const char *name);
size_t lk_job_count(const json_t *job, lk_check_status status);

/* Why the job gave no verdict; "" if it gave one. */
const char *lk_job_problem(const json_t *job);

/* "pass", "fail", "error" or "skip". */
const char *lk_job_verdict(const json_t *job);

/* If the job only skipped, makes that its verdict, which lets the other jobs decide. */
void lk_job_accept_skip(json_t *job);

/* "Passed", "Failed", "Not judged" or "Skipped". */
const char *lk_verdict_words(const char *verdict);

/* Appends the different values that the jobs have for a fact, separated by semicolons. */
void lk_jobs_facts(const json_t *jobs, const char *name, lk_text *text);

/* `whole` is the joined result. */
void lk_report_html(lk_text *page, const json_t *whole, const json_t *jobs);
void lk_report_markdown(lk_text *page, const json_t *whole, const json_t *jobs);

#endif
