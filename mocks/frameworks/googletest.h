/* Asks an unchanged GoogleTest program which test it is running. */
#pragma once

#include <stddef.h>

/* Writes "Suite.Name" to `name` and returns that; "" outside a test and in any other program.
 * For one thread at a time. */
const char *lk_googletest_current(char *name, size_t size);
