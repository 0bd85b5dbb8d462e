/* The mock names host code as "FILE+0xOFFSET". This turns that into functions and source lines. */
#pragma once

#include <lockstep/text.h>

/* Appends a line "    in FUNCTION at SOURCE:LINE" for each place in `message` that lies in one of
 * the programs in `argv`. Without symbols it appends nothing. */
void lk_explain_places(lk_text *lines, const char *message, const char *const *argv);
