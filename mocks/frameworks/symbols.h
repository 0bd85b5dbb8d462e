/* The functions of the running program, by the names in its files. */
#pragma once

#include <stdbool.h>

/* Whether the mangled name of the function that `address` returns into holds `part`. Reads the
 * file, since the dynamic linker knows only exported names; false if it is stripped. */
bool lk_caller_is_named(const void *address, const char *part);
