/* A suppression file: lines of "KIND PATTERN", with blank lines and "#" comments. A finding of that
 * kind is accepted if its message holds the pattern, in which only "*" is special. The
 * name of the test, at its end, is not searched. */
#pragma once

#include "control/containers.h"

#include <lockstep/mock.h>

typedef struct {
    lk_finding_kind kind;
    char *pattern;
} lk_suppression;

typedef LK_LIST(lk_suppression) lk_suppressions;

/* A NULL or empty path gives none, and so does a failure. */
lk_status lk_suppressions_read(const char *path, lk_suppressions *out, lk_error *err);
bool lk_suppressions_accept(const lk_suppressions *all, lk_finding_kind kind, const char *message);
void lk_suppressions_free(lk_suppressions *all);
