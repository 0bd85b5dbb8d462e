/* What a handle is made of. */
#pragma once

#include "driver/state/driver.h"

/* A handle is, from the top: a mark that no address has, the slot's generation, slot and kind. */
enum {
    HANDLE_KIND_BITS = 8,
    HANDLE_SLOT_BITS = 24,
    HANDLE_GENERATION_BITS = 24,
    HANDLE_MARK = 0x4c
};

static inline uint64_t lk_handle_field(const void *handle, unsigned shift, unsigned bits)
{
    return (uintptr_t)handle >> shift & ((UINT64_C(1) << bits) - 1);
}

static inline bool lk_is_handle(const void *handle, lk_object_kind kind)
{
    return lk_handle_field(handle, HANDLE_KIND_BITS + HANDLE_SLOT_BITS + HANDLE_GENERATION_BITS,
                           8) == HANDLE_MARK &&
           lk_handle_field(handle, 0, HANDLE_KIND_BITS) == kind &&
           lk_handle_field(handle, HANDLE_KIND_BITS, HANDLE_SLOT_BITS) <
               lk_driver.objects.slots.count;
}
