/* A failure sweep over another program: what `lockstep faults` does.
 *
 * The program runs twice clean, and then twice for each fallible call: with that call failing, and
 * with every later call of its name failing too. It copes with a failure if it exits, with any
 * code, and the mock has no finding. It does not if it crashes or hangs, or if it exits with 0
 * without the result of the clean runs, or after going on past a failed copy, launch or wait. */
#ifndef LOCKSTEP_FAULTS_H
#define LOCKSTEP_FAULTS_H

#include <lockstep/mock_run.h>

LK_BEGIN_API

typedef struct {
    lk_mock_program program; /* `mock.fail` is not used; `mock.fold` shortens long loops */
    /* The calls to fail, as classes and function names between commas: "alloc,cudaMemcpy". NULL
     * means all but those that only release something. */
    const char *only;
    bool releases;   /* fail those too. What such a call did not release is then no leak. */
    size_t parallel; /* runs at once; 0: one for each processor */
    /* Optional; called before the first point and after each. */
    void (*progress)(void *context, size_t done, size_t total, size_t bad);
    void *context;
} lk_faults;

/* Adds the check "clean run" to `result`, and if that passes one for each point, named as --fail
 * takes it, with its "outcome". A bad point has findings, and the command that repeats it. Errors
 * are as for lk_mock_run_program. */
lk_status lk_faults_run(const lk_faults *faults, lk_result *result, lk_error *err);

LK_END_API
#endif
