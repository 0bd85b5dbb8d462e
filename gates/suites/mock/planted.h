/* Gates on the programs in fixtures/planted/, each of which takes a `planted_bug` as its data. */
#pragma once

typedef struct {
    const char *program;
    const char *kind;     /* of the finding */
    const char *words[5]; /* what its message must name */
    const char *point;    /* for a sweep: the first run that goes wrong */
} planted_bug;

/* The bug is found, in the same words however many threads run the kernels, and the twin is clean.
 */
void bug_is_found(void **state);

/* Likewise, where the system lets the mock guard a page that holds other data too. */
void bug_in_shared_page_is_found(void **state);

/* Likewise, if the toolkit had the headers for the program. */
void bug_under_nvtx_is_found(void **state);

/* The bug shows only in a sweep, which finds nothing in the twin. */
void bug_is_swept_up(void **state);

/* The twin matches its stored trace, and the bug does not. */
void bug_breaks_the_trace(void **state);

void program_is_clean(void **state);
void program_survives_a_sweep(void **state);
void only_an_allowed_abort_passes(void **state);
void program_recovers(void **state);
void only_strict_objects(void **state);
void program_is_clean_on_three_devices(void **state);

/* These take no data. */
void twins_pass_in_one_process(void **state);
void twins_pass_on_the_gpu(void **state);
