/* What an x86-64 instruction of the host does with the memory that it touches. */
#pragma once

#include <stdbool.h>

/* Whether it has the LOCK prefix, or is an exchange, which implies it. */
bool lk_instruction_is_atomic(const unsigned char *code);

/* Whether it is a load as compilers use them to copy a structure or to fill in a bit field. */
bool lk_instruction_may_copy(const unsigned char *code);

/* The C library copies, looks past the end of a string, and keeps locks that the system reads. */
bool lk_instruction_is_in_libc(const void *code);
