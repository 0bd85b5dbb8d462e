/* One run of the program, clean or altered. */
#pragma once

#include "plan.h"

#include "loader/launcher.h"

/* A limit of 0 is none. */
typedef struct {
    uint64_t instructions, work;
    double seconds;
    size_t memory;
} lk_run_limits;

typedef struct {
    lk_launcher launcher;
    lk_mock_options options;
    lk_run_limits limits;
    lk_text order, folder; /* the variables of the run that is being started */
    LK_LIST(const char *) environment;
} lk_mutant_starter;

/* Fills `process`, which is valid until the next call. Run 0 lists what could be altered, and any
 * other is clean unless it has a mutant. */
lk_status lk_mutant_prepare(lk_mutant_starter *starter, size_t run, const lk_planned_mutant *mutant,
                            lk_process *process, lk_error *err);
void lk_mutant_starter_close(lk_mutant_starter *starter);

typedef struct {
    lk_mock_outcome report;
    lk_effects effects;
    lk_error unjudged; /* why the mock could not follow the run, unless its status is LK_OK */
    char finding[400]; /* the gravest, or "" */
} lk_run_account;

/* Reads what a run has left, and removes it. Findings go to `result` unless that is NULL. Free the
 * account even after a failure. */
lk_status lk_mutant_collect(const lk_mutant_starter *starter, size_t run,
                            const lk_process_outcome *ended, lk_result *result,
                            lk_run_account *account, lk_error *err);
void lk_run_account_free(lk_run_account *account);
