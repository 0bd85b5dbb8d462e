/* The options that `mock` and `faults` share. */
#pragma once

#include <internal/command.h>

#include <lockstep/mock_run.h>
#include <lockstep/text.h>

extern const lk_option lk_mock_shared_options[];

/* The program and the mock's settings, as the command line gave them. */
lk_status lk_mock_program_from(const lk_invocation *call, lk_mock_program *program, lk_error *err);

/* Adds the kinds of findings in one value of --allow. */
lk_status lk_allow_kinds(const char *list, lk_mock_options *options, lk_error *err);

/* The values of a repeated option, between commas; NULL if it was not given. */
const char *lk_words_joined(const lk_words *words, lk_text *joined);
