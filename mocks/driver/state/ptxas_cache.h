/* What ptxas has said of kernels, kept between runs: one kernel can take it a quarter of a minute.
 */
#pragma once

#include <stdint.h>

typedef struct {
    uint64_t registers; /* as lk_cubin_read_registers gives them; 0 if ptxas gave no answer */
    uint64_t spills;    /* bytes of stores and loads */
} lk_ptxas_answer;

/* The answer that is kept for `key`, or else that of `ask`, which is then kept. A process that
 * wants the same key meanwhile waits for it. A cache that cannot be used only costs time. */
lk_ptxas_answer lk_ptxas_cached(uint64_t key, lk_ptxas_answer (*ask)(const void *question),
                                const void *question);
