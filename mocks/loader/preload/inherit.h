/* The variables that led this process to the mock, and that must lead its children there too. */
#pragma once

#include <stddef.h>

/* How many pointers lk_inherit needs as room, for the list and for its new strings. */
size_t lk_inherit_room(char *const *environment);

/* `environment`, which may be NULL, with what it lacks put back. It takes no lock and allocates
 * nothing, as the child of a vfork must not. */
char **lk_inherit(char *const *environment, char **room);
