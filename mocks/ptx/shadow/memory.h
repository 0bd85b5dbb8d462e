/* The address space that kernels see: which ranges exist, where their bytes are kept on the host,
 * and which of those bytes have been given a value.
 *
 * The caller chooses addresses and owns the bytes. Nothing here locks: calls on one lk_memory,
 * launches included, must not overlap. */
#pragma once

#include "ptx/shadow/arena.h"
#include "ptx/shadow/byte_set.h"

#include <stddef.h>

/* One allocation, pinned range or module variable. The caller owns the struct, may embed it in a
 * larger one, and keeps it in place while it is in an lk_memory. */
typedef struct lk_region {
    uint64_t address;          /* first device address, below 2^56 */
    uint64_t size;             /* exact, so that one byte too far is caught */
    unsigned char *data;       /* host bytes, open to reads and writes during a launch */
    const char *name;          /* how findings call it, such as "buffer 3" */
    bool freed;                /* any access is a use after free; `data` is not touched */
    bool read_only;            /* a kernel may not write it: __constant__ variables */
    bool host_visible;         /* the host writes it unseen, so poison marks what is unwritten */
    bool internal;             /* the executor's own, which no footprint or finding points to */
    bool written_unseen;       /* as by another process: poison marks what is unwritten here too */
    uint64_t announced[2];     /* the last launches whose first read, and write, were announced */
    const lk_byte_set *blocks; /* offsets that a kernel may touch, in a pool; NULL for all */
    lk_byte_set written; /* offsets that hold a value: launches add theirs, the caller adds those
                            of copies and memsets, and clears the set when the region goes */
    lk_byte_set
        written_bits;     /* likewise the bits, eight to an offset, of bytes that have only some */
    uint8_t widest_store; /* by any kernel that has written it, which bounds its padding */
} lk_region;

enum { LK_MAX_HOST_THREADS = 64 };

/* Zero-initialised means empty. */
typedef struct {
    lk_region **regions; /* ordered by address */
    size_t count, capacity;
    uint64_t launches;
    void *resting_worker; /* the first of the plain path, kept since it takes long to clear */
    struct lk_heap *heap; /* of malloc in kernels */
    lk_arena scratch[LK_MAX_HOST_THREADS]; /* for the host threads of a launch */
} lk_memory;

/* Adds a region that overlaps no other. Returns false when host memory runs out. */
bool lk_memory_insert(lk_memory *memory, lk_region *region);

/* Forgets a region. To have uses after free named as such, set `freed` and remove it later. */
void lk_memory_remove(lk_memory *memory, const lk_region *region);

/* The region, live or freed, that holds `address`, or NULL. */
lk_region *lk_memory_find(const lk_memory *memory, uint64_t address);

/* The region that holds `address` or else lies closest to it; NULL if there are none. */
lk_region *lk_memory_nearest(const lk_memory *memory, uint64_t address);

/* Frees the table, the heap and the scratch memory, not the regions. */
void lk_memory_clear(lk_memory *memory);

/* The threads with which an atomic operation or a fence deals. */
typedef enum { LK_SCOPE_BLOCK, LK_SCOPE_DEVICE, LK_SCOPE_SYSTEM } lk_scope;

/* The offsets of one region that a launch touched. Atomic operations are in `atomic` alone: two
 * launches that only meet there do not race. */
typedef struct {
    lk_region *region;
    lk_byte_set read, written, atomic;
    lk_scope atomic_scope; /* the narrowest of its atomic operations */
    /* Flags, which are in the sets above too: those written, and those read, by an atomic
     * operation, a relaxed access or a stronger one, or a volatile one that is not for data. */
    lk_byte_set signalled, polled;
    lk_byte_set unwritten; /* written with unwritten values */
    bool released; /* a signal followed a fence for the whole system, or was such a release */
    bool released_to_device; /* likewise for the device or more */
} lk_region_use;

void lk_region_use_clear(lk_region_use *use);

/* Everything a launch touched, ordered by address. Zero-initialised means empty. */
typedef struct {
    lk_region_use *uses;
    size_t count;
    bool acquires; /* it ran an acquire or a fence for the device or more */
} lk_footprint;

/* The footprint's entry for a region, which is added if need be. NULL without memory. */
lk_region_use *lk_footprint_use(lk_footprint *footprint, lk_region *region);

/* Frees the footprint and leaves it empty. Sets that were moved out must have been zeroed. */
void lk_footprint_clear(lk_footprint *footprint);

/* Whether poison in the region's bytes, and not its set, tells what is unwritten. */
static inline bool lk_region_goes_by_poison(const lk_region *region)
{
    return region->host_visible || region->written_unseen;
}
