/* The mock names host code as "FILE+0xOFFSET". This turns that into functions and source lines. */
#pragma once

#include <internal/list.h>
#include <lockstep/text.h>

/* The files that have been read so far. Start from {0}. */
typedef struct {
    const struct lk_frame_reader *reader;
    LK_LIST(struct lk_host_file) files;
} lk_places;

void lk_places_close(lk_places *places);

/* Appends a line "    in FUNCTION at SOURCE:LINE", after a newline, for each of the first frames of
 * a finding's stack that are the user's own. `stack` may be NULL. */
void lk_places_explain(lk_places *places, lk_text *lines, const char *stack);
