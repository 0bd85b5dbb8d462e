/* Counters that the processes of a run keep in its report folder, for costs and coverage.
 *
 * Each process maps a file of its own, so its counts survive whatever ends it. The file is a row of
 * chunks, each a row of records: an lk_tally_head, the counters, and the key. */
#pragma once

#include <lockstep/status.h>
#include <stddef.h>
#include <stdint.h>

#define LK_TALLY_FILES "tallies."

enum { LK_TALLY_CHUNK_BYTES = 256 << 10, LK_TALLY_MOST_KEY_BYTES = 128 << 10 };

typedef struct {
    uint32_t bytes; /* of the record, a multiple of 8; written last, and 0 after a chunk's last */
    uint32_t count;
} lk_tally_head;

/* A key is a letter, then fields, each after a newline. */
typedef enum {
    LK_TALLY_FUNCTION = 'F',    /* file, line, symbol: threads that entered it */
    LK_TALLY_LINE = 'L',        /* file, line: threads that ran it */
    LK_TALLY_BRANCH = 'B',      /* file, line, the branch's number there, the outcome's: threads */
    LK_TALLY_NO_LINES = 'N',    /* the symbol of a kernel without -lineinfo: its launches */
    LK_TALLY_KERNEL = 'K',      /* file, line, symbol, name: see lk_kernel_tally */
    LK_TALLY_KERNEL_LINE = 'C', /* file, line, symbol: one for each lk_cost */
    LK_TALLY_CALL = 'H'         /* a call stack: one for each lk_cost */
} lk_tally_kind;

typedef enum {
    LK_KERNEL_LAUNCHES,
    LK_KERNEL_THREADS,
    LK_KERNEL_OCCUPANCY, /* in thousandths, summed over the threads */
    LK_KERNEL_REGISTERS, /* this and the next are one more than the value, or 0 if it is unknown */
    LK_KERNEL_SPILLS,
    LK_KERNEL_TALLIES
} lk_kernel_tally;

enum { LK_TALLY_FIELDS = 4 };

typedef struct {
    lk_tally_kind kind;
    const char *fields[LK_TALLY_FIELDS]; /* "" past the last */
    const uint64_t *counts;
    size_t count;
} lk_tally_record;

typedef lk_status lk_tally_visitor(void *state, const lk_tally_record *record, lk_error *err);

/* Visits each record of each process, until that fails. Processes come in no certain order. */
lk_status lk_tallies_read(const char *report_folder, lk_tally_visitor *visit, void *state,
                          lk_error *err);
