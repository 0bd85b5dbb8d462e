/* The settings of this run and what it has found, kept in memory and in the report folder. */
#pragma once

#include "driver/state/call_stack.h"
#include "driver/state/driver.h"

/* On the first call in a process, reads the environment and claims a place in the report folder. */
void lk_report_start(void);

/* Whether a launcher judges this process. */
bool lk_report_is_launched(void);

/* Starts afresh under the control of this process, leaving any report folder. */
lk_status lk_report_restart(const lk_mock_options *options, lk_error *err);

/* In a forked child: the report is the parent's. */
void lk_report_forget_process(void);

/* Writes the counts of repeats and the last line. */
void lk_report_finish(void);

/* Findings with the same kind, key and test are folded. */
void lk_finding(lk_finding_kind kind, const char *key, const char *format, ...) LK_PRINTF(3, 4);
/* For one that belongs to an earlier call, as a leak does. */
void lk_finding_at(const lk_call_stack *stack, lk_finding_kind kind, const char *key,
                   const char *format, ...) LK_PRINTF(4, 5);
void lk_finding_repeated(lk_finding_kind kind, const char *key, const char *message,
                         uint64_t count);
void lk_cannot_judge(const char *format, ...) LK_PRINTF(1, 2);

/* Work failed with `error`, which is an ignored-error if the program goes on to exit with 0, unless
 * lockstep_mock_error_read comes first. */
void lk_report_unread(const char *error);

/* Notes where the process is as it dies. It needs neither the lock nor the heap. */
void lk_report_crash(void);

/* Adds an entry and returns its index, by which repeats can be counted without a lookup. */
size_t lk_report_entry(const char *key, lk_entry entry);
void lk_report_repeat(size_t index);

/* A listener gets each finding, and whatever is unsupported, as well. */
void lk_report_listen(lk_ledger *ledger, bool listens);

/* Until the next call, they go to this ledger and nowhere else. NULL ends that. */
void lk_report_divert(lk_ledger *ledger);

bool lk_report_is_traced(void);

/* Appends a line to the launcher's trace, if it wants one. False if there is no launcher. */
bool lk_report_trace(const char *line, size_t length);

lk_mock_record lk_report_view(void);
