/* What one run of a program on the mock amounts to. */
#pragma once

#include <lockstep/mock_child.h>
#include <lockstep/process.h>
#include <lockstep/result.h>

typedef struct {
    const char *const *argv;
    const lk_process_outcome *ended;
    const lk_mock_outcome *report;
    const lk_mock_options *options;
    const char *point, *repeat; /* optional; stored with each finding */
    uint64_t clean_calls;       /* as in lk_mock_run */
    bool has_same_result;       /* it has shown the result of a clean run */
    const char *difference;     /* how its result differs from that, or NULL */
} lk_finished_run;

typedef struct {
    size_t count;       /* of findings that are not allowed */
    size_t allowed;     /* of the others */
    char kind[32];      /* the gravest */
    char message[2400]; /* every kind, and the gravest in full */
} lk_judgement;

/* Whether it gave up by an abort after an injected failure, and that is allowed. Any other signal
 * is a bug whatever is allowed. */
bool lk_is_allowed_abort(const lk_finished_run *run);

/* Adds the mock's findings to `result`, and those that only the parent can see: a crash, a hang,
 * memory still owned at an _exit, and success in spite of a failed copy, launch or wait. */
lk_judgement lk_judge_run(const lk_finished_run *run, lk_result *result);

/* Adds the counts of calls, the kernels' labels, and a skip for each check that was off. */
void lk_describe_run(const lk_finished_run *run, lk_result *result);
