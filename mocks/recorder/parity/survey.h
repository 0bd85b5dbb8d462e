/* What a kernel's instructions, and those of all that it calls, say about its results. */
#pragma once

#include "ptx/module.h"

typedef struct {
    bool reads_machine; /* the clock, or where and beside which lanes a thread runs */
    bool uses_textures; /* or surfaces */
    bool has_half, has_float, has_double;
} lk_survey;

/* The kernel has been decoded. */
lk_survey lk_survey_kernel(const lk_ptx_kernel *kernel);
