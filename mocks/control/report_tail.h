/* Follows a report folder while its run goes on. */
#pragma once

#include "control/ledger.h"

/* Start from {0}. */
typedef struct {
    unsigned processes; /* seen so far */
    LK_LIST(struct lk_tailed_report) unfinished;
} lk_report_tail;

/* Adds to `ledger` what the processes have reported since the last call. */
lk_status lk_report_tail_read(lk_report_tail *tail, const char *folder, lk_ledger *ledger,
                              lk_error *err);
