/* The words of a trace line. A line is built for every launch, so none of this uses printf twice
 * for the same value. */
#ifndef LOCKSTEP_DRIVER_SPELLING_H
#define LOCKSTEP_DRIVER_SPELLING_H

#include "driver/state/module.h"

#include <lockstep/text.h>

static inline void lk_spell(lk_text *line, const char *words)
{
    lk_text_append(line, words, strlen(words));
}

/* `before`, then the number in decimal. */
void lk_spell_number(lk_text *line, const char *before, uint64_t number);

/* "b3" or "@symbol". */
void lk_spell_buffer(lk_text *line, const lk_buffer *buffer);

/* "b3", "b3+64", "b3-8", or "host" for pageable memory. */
void lk_spell_address(lk_text *line, uint64_t address);

/* Spells a launch's arguments, and sets `args` and `passed` in `op` until the next call. */
void lk_spell_arguments(lk_text *line, const lk_function *function, const unsigned char *params,
                        lk_mock_op *op);

#endif
