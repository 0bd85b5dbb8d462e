/* How a test inside `lockstep mock` steers the mock without taking the run from its launcher.
 *
 * A section is a stretch of the run with a record and injected failures of its own. Sections may
 * overlap. What is found in one is still reported to the launcher. */
#pragma once

#include <lockstep/mock.h>

#define LK_SECTIONS_SYMBOL "lockstep_mock_sections" /* a const lk_sections */

typedef struct lk_section lk_section;

typedef struct {
    /* Of the options, `record`, `points`, `strict` and `fail` count. */
    lk_status (*open)(const lk_mock_options *options, lk_section **out, lk_error *err);
    void (*close)(lk_section *section); /* its record stays */
    void (*release)(lk_section *section);

    /* As in lk_mock. The leaks are told to the section alone. */
    lk_mock_record (*record)(lk_section *section);
    void (*forget_ops)(lk_section *section);
    size_t (*check_leaks)(lk_section *section);

    /* While paused, no section records or fails a call. Pauses nest. */
    void (*pause)(bool paused);

    /* Between two tests: reports the errors that nobody has read, and clears every fault. */
    void (*recover)(void);

    /* Waits for all work, so that a test does not race with what the one before has left. */
    void (*finish_work)(void);

    void (*name_test)(const char *name);
} lk_sections;
