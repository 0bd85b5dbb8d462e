/* Reads a command line by tables of options, and prints those tables as help. */
#pragma once

#include <internal/command.h>

enum { OPTION_TABLES = 4 };

/* Stores each option of the NULL-terminated `args` in its target, and moves the operands to the
 * front of `args`, NULL-terminated again. A table may be NULL. It reads on past the first
 * fault, which it returns, so that the outputs of a faulty command line are known too. */
lk_status lk_options_parse(const lk_option *const tables[OPTION_TABLES], bool takes_program,
                           char **args, size_t *operand_count, lk_error *err);

/* Whether an OPTION_QUERY was given. */
bool lk_options_query(const lk_option *const tables[OPTION_TABLES]);

void lk_options_print(const lk_option *const tables[OPTION_TABLES], FILE *stream);
