/* Changes the text of a loaded module, to make a mutant of it. */
#pragma once

#include "ptx/module.h"

typedef struct {
    const char *function;
    const char
        *from; /* each occurrence is replaced; or NULL, and then these choose one instruction: */
    uint64_t key, offset;
    const char *to;
    bool is_checked; /* its result has been found sound before */
} lk_alteration;

/* A hash of the function's text, which tells it from others of its name. */
uint64_t lk_function_key(const struct lk_ptx_function *function);

/* Gives a new module, or NULL if this one has nothing of the kind to alter. It fails if the
 * executor could not run the result. */
lk_status lk_module_alter(lk_ptx_module *module, const lk_alteration *change, unsigned capability,
                          lk_ptx_module **out, lk_error *err);
