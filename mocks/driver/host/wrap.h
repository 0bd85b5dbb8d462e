/* For functions that take the place of libc's. */
#pragma once

#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS
#undef NDEBUG
#include "driver/host/interposer.h"

#include <dlfcn.h>

#define EXPORTED __attribute__((visibility("default")))

EXPORTED extern lk_interposer lockstep_host_interposer;

/* Declares `next`, the function of this name that would have been called. */
#define FIND_NEXT(name)                                                                            \
    static __typeof__(name) *_Atomic found;                                                        \
    __typeof__(name) *next = found;                                                                \
    if (!next) {                                                                                   \
        *(void **)&next = dlsym(RTLD_NEXT, #name);                                                 \
        found = next;                                                                              \
    }

static inline bool is_in_driver(const char *code)
{
    return code >= lockstep_host_interposer.driver_begin &&
           code < lockstep_host_interposer.driver_end;
}
