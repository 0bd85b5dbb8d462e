/* Memory of every kind, in one address space.
 *
 * Addresses come from a reserved arena and are not reused until it wraps round. Device memory is
 * inaccessible at its address, so that host code faults on it; its bytes are kept elsewhere. */
#pragma once

#include "driver/order/history.h"
#include "driver/state/blocks.h"
#include "driver/state/object.h"
#include "driver/state/share.h"
#include "ptx/shadow/memory.h"

typedef enum {
    LK_BUFFER_DEVICE,
    LK_BUFFER_STREAM_ORDERED,
    LK_BUFFER_RESERVED, /* addresses, at which the program maps memory */
    LK_BUFFER_IMPORTED, /* another process's */
    LK_BUFFER_MANAGED,
    LK_BUFFER_PINNED,
    LK_BUFFER_REGISTERED, /* the program's own, at its own address */
    LK_BUFFER_PAGEABLE    /* likewise, while a graph copies it; in no address space */
} lk_buffer_kind;

const char *lk_buffer_kind_name(lk_buffer_kind kind);

typedef struct {
    uint64_t address, size;
    struct lk_allocation *memory;
    const lk_share *share;                /* that of the memory, if other processes can map it */
    unsigned char access[LK_MAX_DEVICES]; /* CUmemAccess_flags */
} lk_mapping;

/* See state/guard.h. The sets hold page numbers, from that of the buffer's first byte. */
typedef struct {
    lk_byte_set read, changed; /* by unfinished work */
    lk_byte_set reserved;      /* for work that waits behind a host function */
    lk_byte_set watched;       /* those of `holes`: see work/host_results.h */
    lk_byte_set holes;         /* offsets */
    uint64_t deliveries;
    struct lk_edges *edges; /* see state/edges.h */
    unsigned reservations, holds, patience;
    lk_moment last_noted;
    bool dirty, stale, closed, waived, borrows, expects_results;
    bool shares_edges; /* other data of the program lie in its first and last page */
    bool unwritable;   /* its pages are not ours to open */
    bool host_uses_atomics;
} lk_guard_state;

/* See work/host_flags.h. */
typedef struct {
    lk_vclock released;    /* what is over for whoever has polled a flag in it */
    unsigned char *before; /* its bytes before the latest kernel wrote it, or NULL */
    lk_byte_set peeked, polled;
    const void *poller;
    char *peek; /* the finding that a single look would be */
    lk_call_stack peek_stack;
} lk_flags;

typedef struct lk_buffer {
    lk_object object;
    lk_region region;
    lk_buffer_kind kind;
    const char *symbol; /* the name of a module's variable, else NULL */
    unsigned flags;
    CUdevice device;
    CUmemoryPool pool;
    uint64_t serial;       /* unique in the process */
    const char *freed_by;  /* the call */
    unsigned holders;      /* graph nodes and waiting work that point to it */
    CUgraph freeing_graph; /* the latest with a node that frees it */
    bool retired;          /* nothing can bring it back to life */
    lk_access_history history;
    lk_blocks blocks;

    /* A launch that was given this buffer was refused, and nothing has made up for it. */
    const char *missed_launch;
    uint64_t errors_seen_then;

    /* The latest hints about managed memory, whichever part of it they were for. */
    bool read_mostly;
    CUmemLocation preferred, prefetched;
    uint64_t accessors; /* a bit for the host, then one for each device */

    /* What its unfinished writes wrote, once unordered work has come to write it too. */
    unsigned char *mirror;
    lk_byte_set unmirrored;

    lk_guard_state guard;
    lk_flags flags_for_host;
    bool syncs_transfers; /* CU_POINTER_ATTRIBUTE_SYNC_MEMOPS */
    lk_share share;
    unsigned times_opened;
    LK_LIST(lk_mapping) mappings; /* by address */
} lk_buffer;

static inline lk_buffer *lk_buffer_of(const lk_region *region)
{
    return region ? (lk_buffer *)((const char *)region - offsetof(lk_buffer, region)) : NULL;
}

/* The buffer, living or recently freed, that holds the address. */
static inline lk_buffer *lk_buffer_at(uint64_t address)
{
    return lk_buffer_of(lk_memory_find(&lk_driver.memory.space, address));
}

static inline bool lk_buffer_is_on_device(const lk_buffer *buffer)
{
    return buffer && buffer->kind < LK_BUFFER_PINNED;
}

static inline bool lk_buffer_is_host_visible(const lk_buffer *buffer)
{
    return buffer && buffer->region.host_visible;
}

/* The first mapping that ends after `address`; and the one that holds it, or NULL. */
size_t lk_mapping_place(const lk_buffer *buffer, uint64_t address);
const lk_mapping *lk_mapping_at(const lk_buffer *buffer, uint64_t address);

bool lk_arena_holds(uint64_t address);

/* Also finds the buffer that a pointer into the gap beside one is nearest to. */
lk_buffer *lk_buffer_near(uint64_t address);

/* The living one, or NULL. */
lk_buffer *lk_buffer_live_at(uint64_t address);

/* Makes a buffer with an address but no bytes yet. `address` is given for registered memory; for
 * reserved addresses, which have no context, it is their alignment. */
CUresult lk_buffer_reserve(lk_context *context, lk_buffer_kind kind, uint64_t size,
                           uint64_t address, lk_buffer **out);

/* Gives it bytes, with no values in them; or takes them away. A graph does both at every launch. */
CUresult lk_buffer_map(lk_buffer *buffer);
void lk_buffer_unmap(lk_buffer *buffer, const char *call);

/* Reserve and map in one. */
CUresult lk_buffer_create(lk_context *context, lk_buffer_kind kind, uint64_t size, uint64_t address,
                          lk_buffer **out);

/* Moves its bytes to where other processes can map them. */
CUresult lk_buffer_share(lk_buffer *buffer);

/* Takes over `share`, also if it fails. */
CUresult lk_buffer_import(lk_context *context, lk_share *share, lk_buffer **out);

/* Bytes of which only some bits are written, as by a bit field, count as written from now on. A
 * copy out of the buffer needs that. */
void lk_buffer_round_up_bits(lk_buffer *buffer);

void lk_buffer_drop_mirror(lk_buffer *buffer);

/* Make it the program's, or a module's variable. */
void lk_buffer_hand_over(lk_buffer *buffer);
void lk_buffer_name_symbol(lk_buffer *buffer, const char *symbol);

/* Adds what the program calls it. */
void lk_buffer_label(lk_buffer *buffer, const char *label);

/* Frees it for good. Its address stays known as freed for a long while. */
void lk_buffer_destroy(lk_buffer *buffer);

/* Ends one hold. A buffer without bytes is destroyed with its last. */
void lk_buffer_let_go(lk_buffer *buffer);

/* The buffer that starts at `address`, for a call that frees one of the kinds in the bit set. */
CUresult lk_buffer_to_free(uint64_t address, unsigned kinds, lk_buffer **out);

/* Forgets the freed buffers, whose numbers are about to be used again. */
void lk_buffers_reset(void);

void lk_device_charge(CUdevice device, uint64_t size, bool taken);
uint64_t lk_device_bytes_used(CUdevice device);
