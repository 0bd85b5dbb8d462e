/* The functions of the running program, by the names in its files. */
#pragma once

#include <stdbool.h>

/* Whether the mangled name of the function that `address` returns into holds `part`. Reads the
 * file, since the dynamic linker knows only exported names; false if it is stripped. */
bool lk_caller_is_named(const void *address, const char *part);

/* The function with this mangled name in the program's own file, or among what its libraries
 * export. NULL if there is none. */
void *lk_function_named(const char *name);
