/* The findings, sweep points, kernels and unsupported features of a run, with repeats folded.
 *
 * The mock keeps one, and writes each new entry as a line of its report; at exit it adds lines for
 * the repeats. The parent replays the lines of all processes into a ledger of its own. */
#pragma once

#include "control/containers.h"

#include <lockstep/mock_child.h>
#include <lockstep/text.h>

/* The first and, if the process reached its exit handlers, the last line of N.report. */
#define LK_REPORT_BEGIN "lockstep-report 2"
#define LK_REPORT_END "end"

enum { LK_KEPT_STACK_BYTES = 4096 };

/* The file N.counts, which the mock keeps mapped. */
typedef struct {
    uint64_t process_id;
    uint64_t calls, fallible[LK_CALL_CLASSES], injected, went_on, errors_read;
    uint64_t launches, allocations, frees, live_bytes, peak_bytes;
    uint64_t owed; /* buffers and handles that the program has yet to release */
    char first_injected[96];
    lk_mock_errors errors;
    char crash_stack[LK_KEPT_STACK_BYTES];
    char unread_stack[LK_KEPT_STACK_BYTES]; /* of errors.unread */
} lk_counters;

typedef enum {
    LK_ENTRY_FINDING,
    LK_ENTRY_POINT,
    LK_ENTRY_KERNEL,
    LK_ENTRY_UNSUPPORTED
} lk_entry_type;

typedef struct {
    lk_entry_type type;
    unsigned kind;      /* a finding's kind, a point's class */
    uint64_t number;    /* whether a finding is allowed, a point's nth */
    uint64_t count;     /* occurrences */
    const char *text;   /* message, call or kernel */
    const char *detail; /* a finding's stack, a kernel's label, a point's process */
} lk_entry;

typedef struct {
    LK_LIST(lk_entry) entries;
    lk_table keys, strings;
    LK_LIST(lk_mock_finding) findings; /* these four hold the latest view */
    LK_LIST(lk_mock_point) points;
    LK_LIST(lk_mock_kernel) kernels;
    LK_LIST(const char *) unsupported;
} lk_ledger;

/* Adds a copy of the entry, or only its count if one with that key is there. Returns its index. */
size_t lk_ledger_add(lk_ledger *ledger, const char *key, lk_entry entry);

/* Appends the entry to `line`, with its newline. */
void lk_entry_format(const lk_entry *entry, lk_text *line);

/* Adds what a line without its newline holds, cutting it up. False if it is no entry. */
bool lk_ledger_replay(lk_ledger *ledger, char *line);

/* A record without operations. It points into both arguments and lasts until the next view. */
lk_mock_record lk_ledger_view(lk_ledger *ledger, const lk_counters *counters);

void lk_ledger_clear(lk_ledger *ledger);
