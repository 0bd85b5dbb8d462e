/* The ways in which an instruction is altered. */
#pragma once

#include "statement.h"

/* Its arguments last only as long as the call. */
typedef void lk_take_mutant(void *context, const char *kind, const char *text, const char *words);

/* Calls `take` for each mutant of an instruction, always in the same order. `use` is that of the
 * register which it writes. */
void lk_mutate_instruction(const char *text, unsigned use, lk_take_mutant *take, void *context);
