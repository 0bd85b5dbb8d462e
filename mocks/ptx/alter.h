/* Changes the text of a module, to make a mutant of it. */
#pragma once

#include "ptx/module.h"

#include <lockstep/text.h>

typedef struct {
    const char *function;
    const char
        *from; /* each occurrence is replaced; or NULL, and then these choose one instruction: */
    uint64_t key, offset;
    const char *to;
} lk_alteration;

/* A hash of the function's code and its source file's name, which tells it from others of its name.
 * Neither this nor an offset depends on where the function stands in that file. */
uint64_t lk_function_key(const struct lk_ptx_function *function);

/* The tokens from one to a later one, but for source lines. An offset counts from the header. */
uint64_t lk_tokens_between(const char *from, const char *to);

/* Writes the altered text to `altered`, which stays empty if `ptx` has nothing of the kind to
 * alter. It fails if the executor could not run the result. */
lk_status lk_ptx_alter(const lk_text *ptx, const lk_alteration *change, unsigned capability,
                       lk_text *altered, lk_error *err);
