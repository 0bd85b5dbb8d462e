/* The program's memory, at the addresses that it has on the GPU. */
#pragma once

#include "ptx/shadow/memory.h"
#include "recorder/digest.h"
#include "recorder/report.h"
#include "trace/lines.h"

/* As a trace names them. */
typedef enum {
    LK_MEMORY_DEVICE,
    LK_MEMORY_STREAM_ORDERED,
    LK_MEMORY_RESERVED,
    LK_MEMORY_IMPORTED,
    LK_MEMORY_MANAGED,
    LK_MEMORY_PINNED,
    LK_MEMORY_REGISTERED
} lk_memory_kind;

typedef struct {
    lk_region region; /* its bytes are those on which parity runs kernels */
    lk_memory_kind kind;
    unsigned number; /* 0 for a library's own, which a trace leaves out */
    char *symbol;    /* of a module's variable */
    CUcontext context;
    CUdeviceptr d_bytes; /* where kernels find it */
    lk_byte_set mapped;  /* the chunks of reserved addresses that have memory */
    bool is_shared;      /* with another process */
    bool is_private;     /* its bytes are the executor's own, and not the GPU's */
    void *frames[24];    /* that allocated it */

    /* See mirror.h. */
    unsigned char *known;
    uint64_t *known_digests, *digests;
    uint64_t known_bytes;

    /* See parity/replay.h. */
    uint64_t digested_for, fetched_for, digest_before;
    uint16_t *stores;
} lk_gpu_buffer;

typedef LK_LIST(lk_gpu_buffer *) lk_gpu_buffers;

/* Freed buffers stay in it until their addresses are used again. */
extern lk_memory lk_gpu_memory;

/* What is added to an allocation, so that a pointer to its end is not the start of the next. */
enum { LK_ROOM_BEHIND_BUFFER = 512 };

/* What all mirrors hold. */
extern uint64_t lk_known_bytes;

static inline lk_gpu_buffer *lk_gpu_buffer_of(const lk_region *region)
{
    return (lk_gpu_buffer *)region;
}

static inline uint64_t lk_chunk_count(const lk_gpu_buffer *buffer)
{
    return (buffer->region.size + LK_CHUNK_BYTES - 1) / LK_CHUNK_BYTES;
}

/* Zeros that cost nothing until they are touched. */
void *lk_gpu_pages(uint64_t bytes);

unsigned lk_gpu_buffer_next_number(void);

/* In the current context. `symbol` may be NULL. */
lk_gpu_buffer *lk_gpu_buffer_add(lk_memory_kind kind, uint64_t address, uint64_t size,
                                 unsigned number, const char *symbol);

/* The variable that lives there, which is added if need be. */
lk_gpu_buffer *lk_gpu_variable(uint64_t address, uint64_t size, const char *name, bool managed);

void lk_gpu_buffer_free(lk_gpu_buffer *buffer);
void lk_gpu_buffers_forget(CUcontext context);

/* The living one that holds an address, or NULL. */
lk_gpu_buffer *lk_gpu_buffer_at(uint64_t address);

lk_trace_place lk_gpu_place(uint64_t address);

/* Adds the line of an allocation, or of a release. */
void lk_gpu_buffer_trace(const lk_gpu_buffer *buffer, bool allocated, int stream);

/* The buffers that are looked at round a launch: all, but for host memory that is registered or
 * large, unless the parameters point to it. The list lasts until the next call. */
const lk_gpu_buffers *lk_watched_buffers(const unsigned char *params, size_t bytes);
