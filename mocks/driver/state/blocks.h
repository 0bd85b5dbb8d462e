/* Pools that a program cuts up itself, and the blocks of them that are in use. */
#pragma once

#include "control/containers.h"
#include "ptx/shadow/byte_set.h"

#include <lockstep/text.h>

typedef struct {
    uint64_t offset, size;
    const char *name; /* interned, or NULL */
} lk_range;

enum { LK_MAY_READ, LK_MAY_WRITE, LK_MAY_USE_ATOMICS, LK_PERMISSIONS };

/* Those of one buffer, by offset. Zero-initialised means none. */
typedef struct {
    void *pools, *blocks;      /* search trees of lk_range */
    lk_byte_set closed;        /* to kernels */
    lk_byte_set closed_to_all; /* of those, to copies too */
    lk_byte_set binding;       /* the pools that bind copies */
    lk_byte_set pooled;
    lk_byte_set denied[LK_PERMISSIONS]; /* to kernels, until their block ends */
    bool has_permissions;
} lk_blocks;

/* Each replaces those that it overlaps. */
void lk_blocks_begin_pool(lk_blocks *all, lk_range pool, bool binds_copies);
void lk_blocks_begin(lk_blocks *all, lk_range block);

void lk_blocks_end_pool(lk_blocks *all, uint64_t offset);
void lk_blocks_empty_pool(lk_blocks *all, uint64_t offset);
void lk_blocks_end(lk_blocks *all, uint64_t offset);
void lk_blocks_clear(lk_blocks *all);

/* `granted` has a bit for each permission. */
void lk_blocks_permit(lk_blocks *all, lk_range range, unsigned granted);

/* The block that holds an offset, or NULL. */
lk_range *lk_block_at(const lk_blocks *all, uint64_t offset);

/* For a closed offset: "4 bytes past the end of block "u" (256 bytes at offset 128)". */
void lk_blocks_describe_miss(const lk_blocks *all, uint64_t offset, lk_text *text);
