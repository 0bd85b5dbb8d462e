/* The mock of a process that `lockstep mock` has started. */
#pragma once

#include "control/sections.h"

typedef struct {
    const char *folder; /* of the report */
    const lk_mock *mock;
    const lk_sections *sections;
} lk_launched;

/* NULL in any other process. */
const lk_launched *lk_launched_mock(void);
