/* Runs another program on the mock driver and judges the run: what `lockstep mock` does. */
#ifndef LOCKSTEP_MOCK_RUN_H
#define LOCKSTEP_MOCK_RUN_H

#include <lockstep/mock_child.h>
#include <lockstep/result.h>

LK_BEGIN_API

typedef struct {
    lk_mock_program program;
    const char *trace;  /* NULL, or where to store the trace */
    const char *expect; /* NULL, or a stored trace that this run's must equal */
    bool update;        /* instead of comparing, replace `expect`, if the run passes otherwise */
    bool timeline;      /* add a timeline of streams and buffers to the result */
    bool capture;       /* keep the program's output from the terminal */
    /* Optional, with `mock.fail`: how many calls of the failed one's class a clean run makes.
     * Success after fewer have gone through shows that the failure was ignored. */
    uint64_t clean_calls;
    const char *cost;     /* NULL, or where to store the counts of what makes it slow */
    const char *coverage; /* NULL, or a file in lcov's format to add the device code's counts to */
} lk_mock_run;

/* Fills `result` with checks, findings and counts. The run passes if the program exits with 0, the
 * mock has no finding and the trace is as expected. With `mock.fail` it passes if the program copes
 * with that failure, as lockstep/faults.h defines it. What the program does wrong is a failed check
 * and LK_OK. A run that cannot be judged, because it bypassed the mock or used something
 * unsupported, is LK_ERR_UNAVAILABLE with the remedy. */
lk_status lk_mock_run_program(const lk_mock_run *run, lk_result *result, lk_error *err);

LK_END_API
#endif
