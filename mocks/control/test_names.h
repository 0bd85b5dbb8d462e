/* The test in which a finding was made. Its name ends the finding's message. */
#pragma once

#include <stddef.h>

/* Names the running test, in this process and in its children. Empty between tests. */
#define LK_TEST_VARIABLE "LOCKSTEP_TEST"

#define LK_TEST_MARK "; in test "

enum { LK_TEST_NAME_BYTES = 400 };

/* As much of a name as findings bear, on one line. A longer one ends in a hash of it all. */
void lk_test_name_clean(char clean[LK_TEST_NAME_BYTES], const char *name);

/* The test that a message names, or "". */
const char *lk_finding_test(const char *message);

/* The length of the message without that. */
size_t lk_finding_length(const char *message);
