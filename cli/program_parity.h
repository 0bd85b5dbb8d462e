/* `lockstep parity -- PROGRAM`. */
#pragma once

#include <internal/command.h>

extern const lk_option lk_program_parity_options[];

/* Whether any option that is only for a program has been given. */
bool lk_program_parity_has_options(void);

lk_status lk_program_parity(lk_invocation *call, lk_error *err);
