/* Which test is running: the one that a test runner has named, or else GoogleTest's. */
#pragma once

/* Interned; NULL outside any test. Needs the lock. */
const char *lk_test_name(void);

/* A name that goes before the one in the environment. "" gives none. */
void lk_test_name_set(const char *name);

/* For a process that is dying, where no lock may be taken: the name stays as it is. */
void lk_test_name_freeze(void);
