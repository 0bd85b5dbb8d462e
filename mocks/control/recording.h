/* What a command tells the recorder for a real GPU, and what it hears back about kernels.
 *
 * The recorder also takes the mock's settings, and leaves the mock's files in the report folder. */
#pragma once

#include "control/containers.h"

#include <lockstep/file.h>
#include <lockstep/text.h>

/* Names a file that holds an lk_recording. */
#define LK_RECORDER_ENV "LOCKSTEP_MOCK_RECORDING"

typedef enum {
    LK_KERNEL_CHOSEN,
    LK_KERNEL_IGNORED,
    LK_KERNEL_ULP,
    LK_KERNEL_RTOL,
    LK_KERNEL_ATOL
} lk_kernel_rule_kind;

/* For the kernels whose name holds `pattern`, in which "*" is any text. The last rule counts. */
typedef struct {
    lk_kernel_rule_kind kind;
    double amount;
    char pattern[256];
} lk_kernel_rule;

/* `symbol` is the kernel's name in its PTX, which a rule may also give whole. */
bool lk_kernel_rule_names(const lk_kernel_rule *rule, const char *symbol);

enum { LK_MOST_KERNEL_RULES = 330 };

typedef struct {
    bool times;            /* of kernels */
    bool parity;           /* repeats launches on the CPU */
    uint64_t first, every; /* of each kernel's launches: so many, and so far apart; 0 for all */
    size_t rule_count;
    lk_kernel_rule rules[LK_MOST_KERNEL_RULES];
    lk_path cupti; /* the launcher finds it */
} lk_recording;

/* From the best to the worst. */
typedef enum {
    LK_BITS_UNSEEN,
    LK_BITS_SAME,
    LK_BITS_REORDERED, /* as the tickets of atomic operations may have it */
    LK_BITS_ACCEPTED,
    LK_BITS_UNJUDGED,
    LK_BITS_DIFFER
} lk_kernel_verdict;

/* Some launches of one kernel. */
typedef struct {
    const char *name, *label;  /* as in its PTX, and as in lk_mock_kernel; "" if it has none */
    lk_kernel_verdict verdict; /* the worst */
    const char *reason;        /* for that */
    uint64_t launches, compared, identical, max_ulp, nanoseconds;
    double squares; /* the sum of those of the launches' nanoseconds */
} lk_kernel_tally;

/* Appends a line of the file N.kernels. The lines of a kernel add up. */
void lk_kernel_tally_format(const lk_kernel_tally *tally, lk_text *line);

/* Zero-initialised means empty. */
typedef struct {
    LK_LIST(lk_kernel_tally) kernels; /* in the order of their first launches */
    lk_table places, texts;
} lk_kernel_tallies;

/* Adds to the tally of that name, keeping copies of the texts, and returns its place. */
size_t lk_kernel_tallies_add(lk_kernel_tallies *all, const lk_kernel_tally *more);

lk_status lk_kernel_tallies_read(const char *report_folder, unsigned processes,
                                 lk_kernel_tallies *all, lk_error *err);
void lk_kernel_tallies_free(lk_kernel_tallies *all);
