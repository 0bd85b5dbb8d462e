/* What liblockstep_host.so, which is preloaded into a program, shares with the mock driver. */
#pragma once

#include "ptx/shadow/poison.h"

#include <stdbool.h>

enum { LK_POISONED_HEAD = 64 << 20, LK_POISONED_TAIL = 1 << 20 };

/* Poisons new memory. Of a large block only both ends are, since it may never be used in full. */
static inline void lk_poison_fresh(void *bytes, size_t size)
{
    const bool whole = size <= LK_POISONED_HEAD + LK_POISONED_TAIL;
    lk_poison_fill(bytes, whole ? size : LK_POISONED_HEAD);
    if (!whole)
        lk_poison_fill((char *)bytes + size - LK_POISONED_TAIL, LK_POISONED_TAIL);
}

#define LK_INTERPOSER_SYMBOL "lockstep_host_interposer"

enum { LK_WATCHED_ADDRESSES = 64 };

/* The driver fills in all but the first member when it is loaded. */
typedef struct lk_interposer {
    void (*poison_stack)(size_t bytes); /* below its caller */
    /* The system is about to read or write a range. Returns what to pass to `end`, or NULL. With no
     * `call`, the address is only a guess. */
    void *(*begin)(const char *call, const void *bytes, size_t size, bool writes);
    void (*end)(void *held, const char *call, const void *bytes, size_t written);
    void (*aborting)(void);
    void (*handler_changed)(void); /* that of SIGSEGV */
    /* A ring of the latest addresses that graphs have kept. One becomes 0 when its block is freed.
     */
    _Atomic uintptr_t watched[LK_WATCHED_ADDRESSES];
    _Atomic uint64_t watched_count;
    const char *driver_begin, *driver_end; /* its code, whose own memory needs no poison */
} lk_interposer;
