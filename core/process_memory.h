#pragma once

#include <stddef.h>
#include <sys/types.h>

/* The resident bytes of the largest among a process and its descendants. */
size_t lk_largest_process(pid_t pid);
