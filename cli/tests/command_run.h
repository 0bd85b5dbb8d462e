/* Runs `lockstep` as a user does, in a scratch folder, and keeps the latest run for assertions.
 * Give enter_scratch and leave_scratch to cmocka_run_group_tests. */
#pragma once

#include <lockstep/assert.h>
#include <lockstep/process.h>
#include <lockstep/result_file.h>

#include <jansson.h>
#include <string.h>

/* Asserts the exit code: LOCKSTEP(2, "compare", "--out", ".", "a.npy", "absent.npy"). */
#define LOCKSTEP(exit_code, ...) RUN(exit_code, "lockstep", __VA_ARGS__)

/* The same for any program. `lockstep` is on its PATH. */
#define RUN(exit_code, ...)                                                                        \
    lk_assert_no_complaint(run_command(exit_code, (const char *const[]){__VA_ARGS__, NULL}),       \
                           __FILE__, __LINE__)

#define assert_holds(text, words)                                                                  \
    lk_assert(strstr(text, words), "expected \"%s\" in: %s", words, text)

extern lk_process_outcome last_run;
extern json_t *last_result; /* ./result.json, as `--out .` writes it; NULL if there is none */

int enter_scratch(void **state);
int leave_scratch(void **state);

/* NULL if the program exits with that code; else the complaint, with its output. */
const char *run_command(int exit_code, const char *const *argv);

/* Asserts that the latest result has this check, with `words` in its message, and returns it. */
const json_t *assert_check(const char *name, const char *status, const char *words);

/* Asserts that the latest result has this metric, and returns it. */
double metric(const char *name);

/* A path in the build tree, such as "share/lockstep/fixtures/cases"; one of the latest eight. */
const char *installed(const char *relative);

void write_text(const char *path, const char *text);

/* The first 64 KiB of a file; valid until the next call. */
const char *read_text(const char *path);
