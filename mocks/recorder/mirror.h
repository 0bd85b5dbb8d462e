/* A copy of buffers on the host, of which only the chunks that have changed cross the bus. Fresh
 * memory is filled with poison, and a chunk that holds nothing else is not kept at all, so a
 * framework's pool costs only what is in use. The GPU must be idle. */
#pragma once

#include "recorder/buffers.h"

/* Fills a new buffer with poison, on its stream if it is stream-ordered. */
void lk_mirror_poison(const lk_gpu_buffer *buffer, CUstream stream);

/* Those that return false have made the run unjudged. */

/* Takes the `digests` of the buffers' chunks. */
bool lk_mirror_digest(lk_gpu_buffer *const *buffers, size_t count);

typedef struct {
    lk_gpu_buffer *buffer;
    uint64_t offset, size;
    const unsigned char *known, *present;
    bool is_blank; /* `present` is all poison */
} lk_chunk;

typedef struct {
    void (*visit)(void *context, const lk_chunk *chunk); /* optional */
    void *context;
    bool keeps;              /* the present bytes become the known ones */
    const lk_byte_set *also; /* optional: chunks with these offsets are visited in any case */
} lk_mirror_pass;

/* Goes through the chunks whose latest digests differ from those of the known bytes. */
bool lk_mirror_visit(lk_gpu_buffer *buffer, const lk_mirror_pass *pass);

/* The known bytes from `offset` to the end of its chunk. */
const unsigned char *lk_mirror_known(const lk_gpu_buffer *buffer, uint64_t offset);

/* Copies the present bytes. */
bool lk_mirror_read(const lk_gpu_buffer *buffer, uint64_t offset, uint64_t size, void *out);
