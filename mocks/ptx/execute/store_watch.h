/* Finds which instruction last stored each word of global memory, and of what type. */
#pragma once

#include "ptx/launch.h"

#include <lockstep/array.h>

/* The functions are called on any host thread of a launch, but one at a time. */
typedef struct {
    /* A number for a store. Its type is LK_DTYPE_COUNT if it only copies bits. */
    uint16_t (*number)(const lk_ptx_kernel *kernel, lk_dtype type, const char *place);
    /* Room for such a number for each four bytes of the region. */
    uint16_t *(*words_of)(lk_region *region);
} lk_store_watch;

/* Adds it to the observers of this thread's next launch. */
void lk_store_watch_attach(lk_store_watch *watch, lk_ptx_launch *launch);

/* The type that all of a decoded kernel's own global stores have, or else LK_DTYPE_COUNT. */
lk_dtype lk_ptx_stored_type(const lk_ptx_kernel *kernel);
