/* The result of a program: what stays the same between two clean runs, on its standard output and
 * in the files that it writes. */
#pragma once

#include <internal/list.h>
#include <internal/table.h>
#include <lockstep/process.h>
#include <lockstep/text.h>

/* Zero-initialised means that no run has been seen. */
typedef struct {
    const char *const *argv;
    lk_table files_before;                 /* each path to a hash of its time and size */
    LK_LIST(struct lk_written_file) files; /* that every clean run wrote */
    char *output[2], *errors;
    bool failed; /* for lack of memory */
} lk_baseline;

/* Before a run whose files matter. */
void lk_baseline_look_around(lk_baseline *baseline);

/* After each of the two clean runs. */
void lk_baseline_learn(lk_baseline *baseline, const lk_process_outcome *ended);

typedef enum {
    LK_RESULT_DIFFERS,
    LK_RESULT_UNSEEN, /* it does not, but then the program shows none */
    LK_RESULT_IS_SAME
} lk_likeness;

/* Judges a run that exited with 0, and says in `why` how it differs. It may say more than the clean
 * runs did; but if it `launched_less`, not in place of a result. */
lk_likeness lk_baseline_compare(lk_baseline *baseline, const lk_process_outcome *ended,
                                bool launched_less, lk_text *why);

void lk_baseline_free(lk_baseline *baseline);
