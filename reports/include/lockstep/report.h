/* Joins the results of a run's jobs into one verdict. */
#ifndef LOCKSTEP_REPORT_H
#define LOCKSTEP_REPORT_H

#include <lockstep/result.h>

#include <stdbool.h>

LK_BEGIN_API

/* Beside a result.json: the refusal of a second job that found the folder in use, which a report
 * counts; and the verdict that a refused job replaced, which it does not. */
#define LK_REFUSED_RESULT "result.refused.json"
#define LK_PREVIOUS_RESULT "result.previous.json"

/* Finds every result.json under each of `paths`, which may also name result files, and adds what
 * they hold to `result`. Each is a job, named after its folder; earlier reports are passed over.
 *
 * A missing shard is a failed check. A path with no result, a result that cannot be read and a job
 * that could not be judged are recorded as errors. So none of these passes, and none stops the
 * report: report.html and summary.md are written into the folder `out` in any case.
 *
 * Fails, having written nothing, with LK_ERR_ARGUMENT if `out` holds one of the jobs' own results.
 */
lk_status lk_report_make(const char *const *paths, size_t count, const char *out, lk_result *result,
                         lk_error *err);

enum { LK_MOST_SHARDS = 10000 };

/* Reads "I/N", as --shard takes it and a result's context holds it. Shards count from 1. */
bool lk_shard_parse(const char *text, size_t *shard, size_t *shards);

/* Prints each failure in full with the command that repeats it, the counts of each "suite" if there
 * are several, and last the line "N passed, N failed, N skipped". */
void lk_result_summary(lk_result *result, FILE *stream);

LK_END_API
#endif
