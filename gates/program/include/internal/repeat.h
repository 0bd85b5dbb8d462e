#pragma once

#include <lockstep/mock_run.h>
#include <lockstep/text.h>

/* Appends the `lockstep mock` command that runs `program` with these options, quoted for a shell.
 * The last two are left out where they are 0. */
void lk_repeat_command(lk_text *command, const lk_mock_program *program,
                       const lk_mock_options *options, double timeout_seconds,
                       uint64_t clean_calls);
