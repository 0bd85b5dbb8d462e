/* The recorder's own kernel, which tells it which parts of memory have changed. */
#pragma once

#include <stdint.h>

#define LK_DIGEST_KERNEL "lockstep_digest"

enum { LK_CHUNK_BYTES = 64 << 10, LK_DIGEST_THREADS = 256, LK_DIGEST_SPANS = 128 };

/* A block writes the digest of one chunk. That is 0 for a chunk that holds nothing but `blank`, and
 * changes whenever one of the chunk's words does. */
typedef struct {
    uint64_t *digests;
    uint64_t blank;
    uint32_t span_count;
    struct {
        uint64_t address, bytes;
        uint32_t first_block;
    } spans[LK_DIGEST_SPANS];
} lk_digest_job;
