/* Labels beside those of runtime_hooks.h. */
#pragma once

#include <stdint.h>

/* "before/name", or just the name, fit for a line of a trace; interned. Needs the lock. */
const char *lk_label_tidy(const char *before, const char *name);

/* A label of this thread that need not end in order. Where another thread ends it, it shows until
 * this one next opens or closes one. */
uint64_t lk_label_start(const char *label);
void lk_label_end(uint64_t id);
