/* Measures how much a test would catch: what `lockstep mutate` does. */
#ifndef LOCKSTEP_MUTATE_H
#define LOCKSTEP_MUTATE_H

#include <lockstep/mock_run.h>

LK_BEGIN_API

typedef struct {
    lk_mock_program program;
    const char *only;   /* NULL, or kinds of mutants and ids, between commas */
    const char *within; /* NULL, or wildcards between commas, for a source file or a function */
    size_t sample;      /* at most so many mutants; 0 for all */
    uint64_t seed;      /* chooses the sample */
    const char *shard;  /* "I/N": of the sample, only every Nth from the Ith; or NULL */
    double min_score;   /* from 0 to 1 */
    size_t parallel;    /* runs at once; 0 for one on each processor */
    void (*progress)(void *context, size_t done, size_t total, size_t survived); /* optional */
    void *context;
} lk_mutate;

/* Fills `result` with the metric mutation_score, a check of it, and a finding for each survivor. A
 * program that fails its clean run is a failed check and LK_OK. One whose clean runs differ, or
 * that has no mutant which changes anything, is LK_ERR_UNAVAILABLE. */
lk_status lk_mutate_run(const lk_mutate *mutate, lk_result *result, lk_error *err);

LK_END_API
#endif
