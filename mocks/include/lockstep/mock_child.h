/* Running another program on the mock driver.
 *
 * The parent makes an empty report folder, starts the program with the mock's folder first in
 * LD_LIBRARY_PATH and with the variables of lk_mock_environment, waits, and reads the outcome.
 * Each process that makes a CUDA call, the program's children included, claims the next number N
 * and appends to N.report and N.trace in that folder as it goes, so both survive a crash or a kill.
 * Calls are counted, and so failed, in each process apart. */
#ifndef LOCKSTEP_MOCK_CHILD_H
#define LOCKSTEP_MOCK_CHILD_H

#include <lockstep/mock.h>

LK_BEGIN_API

typedef struct {
    const char *const *argv; /* ends with NULL; argv[0] is looked up in PATH */
    lk_mock_options mock;    /* `record` and `points` are set as needed */
    double timeout_seconds;  /* 0: no limit, or in a sweep one derived from the clean run */
    /* Loads the mock's runtime into every process as it starts, for code that looks up its
     * functions without naming the library. */
    bool preload;
} lk_mock_program;

#define LK_MOCK_ENV_REPORT "LOCKSTEP_MOCK_REPORT"             /* the report folder, absolute */
#define LK_MOCK_ENV_OPTIONS "LOCKSTEP_MOCK_OPTIONS"           /* "no_exec=1 fold=2 ..." */
#define LK_MOCK_ENV_FAIL "LOCKSTEP_MOCK_FAIL"                 /* lk_mock_options.fail */
#define LK_MOCK_ENV_SUPPRESSIONS "LOCKSTEP_MOCK_SUPPRESSIONS" /* an absolute path */

enum { LK_MOCK_ENV_COUNT = 4 };

/* All four, as "NAME=value", so that they replace any inherited ones. */
typedef struct {
    char *entries[LK_MOCK_ENV_COUNT];
} lk_mock_env;

/* Checks the options and writes them out. `report_folder` must exist. */
lk_status lk_mock_environment(const lk_mock_options *options, const char *report_folder,
                              lk_mock_env *out, lk_error *err);
void lk_mock_env_free(lk_mock_env *env);

/* Errors that calls returned without being made to. Whether a program looks at a result cannot be
 * seen, so they count against it only if it exits with 0 and has shown no sign of that. */
typedef struct {
    uint64_t count;
    char first[768];  /* "cudaSetDevice returned cudaErrorInvalidDevice" */
    char unread[768]; /* a finding on work that failed since the last such sign, or "" */
    bool unread_allowed;
    char unchecked[256]; /* the first launch that may lack registers, whose count is unknown, or ""
                          */
} lk_mock_errors;

typedef struct {
    /* Summed over the processes, with equal findings folded. It has no operations: those are in
     * the trace. The counters are right even after a crash. */
    lk_mock_record record;
    unsigned processes;  /* that made a CUDA call; 0 means that the mock was bypassed */
    unsigned unfinished; /* of them, ended by a signal, _exit or exec */
    uint64_t abandoned;  /* buffers and handles that those still owned */
    unsigned running;    /* of the unfinished, had outlived the program, and have now been killed */
    lk_mock_errors errors;
    struct lk_mock_outcome_storage *storage;
} lk_mock_outcome;

/* Reads a report folder, and kills the processes that still write to it. Release the outcome with
 * lk_mock_outcome_free, which accepts a zeroed one. */
lk_status lk_mock_outcome_read(const char *report_folder, lk_mock_outcome *out, lk_error *err);
void lk_mock_outcome_free(lk_mock_outcome *outcome);

/* Removes the folder with the mock's files in it. */
void lk_mock_report_remove(const char *report_folder);

LK_END_API

#endif
