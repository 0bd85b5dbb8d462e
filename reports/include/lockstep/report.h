/* Joins the results of a run's jobs into one verdict. */
#ifndef LOCKSTEP_REPORT_H
#define LOCKSTEP_REPORT_H

#include <lockstep/result.h>

#include <stdbool.h>

LK_BEGIN_API

enum { LK_MOST_SHARDS = 10000 };

/* Reads "I/N", as --shard takes it and a result's context holds it. Shards count from 1. */
bool lk_shard_parse(const char *text, size_t *shard, size_t *shards);

/* Prints each failure in full with the command that repeats it, the counts of each "suite" if there
 * are several, and last the line "N passed, N failed, N skipped". */
void lk_result_summary(lk_result *result, FILE *stream);

LK_END_API
#endif
