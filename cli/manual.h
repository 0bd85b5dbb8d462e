/* The man page, made from the same tables as --help, so that the two cannot disagree. */
#pragma once

#include <internal/command.h>

/* Prints lockstep(1) as roff. `commands` ends with NULL. */
void lk_manual_print(const lk_command *const *commands, const lk_option *common_options);
