/* Runs of a program that keep a history of values. */
#pragma once

#include "align.h"
#include "loader/launcher.h"

typedef struct {
    lk_launcher launcher;
    size_t started;
    lk_names names;
} lk_run_series;

typedef struct {
    lk_mock_program program; /* set by the caller */
    size_t number;
    lk_path folder;
    lk_process_outcome ended;
    lk_mock_outcome report;
    LK_LIST(const char *) keys; /* of its processes, sorted */
} lk_history_run;

/* Runs it to its end. LK_ERR_UNAVAILABLE if it cannot be judged. Free it even then. */
lk_status lk_history_run_alone(lk_run_series *series, lk_history_run *run, lk_error *err);
void lk_history_run_free(lk_history_run *run);

/* Two runs at once, which a thread of the caller's talks to. */
typedef struct {
    lk_status (*prepare)(void *context, size_t side, const char *folder, lk_error *err);
    void (*talk)(void *context); /* on that thread, once both are prepared */
    void (*ended)(void *context, size_t side);
    void *context;
} lk_conversation;

/* Sets only their numbers and folders. */
lk_status lk_history_run_together(lk_run_series *series, lk_history_run runs[LK_SIDES],
                                  const lk_conversation *conversation, lk_error *err);
