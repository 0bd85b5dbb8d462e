/* Findings that a test has accepted for itself, before or after they were made. They are lines of
 * the file `accepted` in the report folder, to which any process of the run may add. */
#pragma once

#include "control/suppressions.h"

/* Start from {0}. */
typedef struct {
    lk_table tests; /* to the index of each one's rules, from 1 */
    LK_LIST(lk_suppressions) rules;
} lk_acceptances;

/* Adds a rule to `all` and to the folder's file. `test` is clean, or "" for outside any test. */
lk_status lk_acceptances_add(lk_acceptances *all, const char *folder, const char *test,
                             lk_finding_kind kind, const char *pattern, lk_error *err);

lk_status lk_acceptances_read(lk_acceptances *all, const char *folder, lk_error *err);

/* Whether the test that the message names has accepted it. */
bool lk_acceptances_hold(const lk_acceptances *all, lk_finding_kind kind, const char *message);

void lk_acceptances_free(lk_acceptances *all);
void lk_acceptances_remove(const char *folder);
