#include "driver/state/blocks.h"

#include <inttypes.h>
#include <search.h>

/* Ranges that overlap are equal. */
static int by_place(const void *left, const void *right)
{
    const lk_range *a = left;
    const lk_range *b = right;
    return (a->offset >= b->offset + b->size) - (b->offset >= a->offset + a->size);
}

static lk_range *find(void *const *tree, uint64_t offset, uint64_t size)
{
    lk_range **node = (lk_range **)tfind(&(lk_range){offset, size, NULL}, tree, by_place);
    return node ? *node : NULL;
}

static void insert(void **tree, lk_range range)
{
    lk_must(tsearch(lk_duplicate(&range, sizeof range), tree, by_place) != NULL);
}

static lk_range take_out(void **tree, lk_range *range)
{
    const lk_range taken = *range;
    tdelete(range, tree, by_place);
    free(range);
    return taken;
}

void lk_blocks_permit(lk_blocks *all, lk_range range, unsigned granted)
{
    all->has_permissions |= granted != ~0U;
    for (unsigned i = 0; i < LK_PERMISSIONS; i++)
        lk_must(granted >> i & 1 ? lk_byte_set_remove(&all->denied[i], range.offset, range.size)
                                 : lk_byte_set_add(&all->denied[i], range.offset, range.size));
}

static void close_range(lk_blocks *all, lk_range range)
{
    lk_must(lk_byte_set_copy(&all->closed, range.offset, &all->pooled, range.offset, range.size) &&
            lk_byte_set_copy(&all->closed_to_all, range.offset, &all->binding, range.offset,
                             range.size));
}

static void end_blocks_in(lk_blocks *all, lk_range range)
{
    for (lk_range *block; (block = find(&all->blocks, range.offset, range.size)) != NULL;) {
        const lk_range ended = take_out(&all->blocks, block);
        close_range(all, ended);
        lk_blocks_permit(all, ended, ~0U);
    }
}

static void end_pools_in(lk_blocks *all, lk_range range)
{
    for (lk_range *found; (found = find(&all->pools, range.offset, range.size)) != NULL;) {
        const lk_range pool = take_out(&all->pools, found);
        lk_must(lk_byte_set_remove(&all->pooled, pool.offset, pool.size) &&
                lk_byte_set_remove(&all->binding, pool.offset, pool.size));
        end_blocks_in(all, pool);
        close_range(all, pool);
    }
}

void lk_blocks_begin_pool(lk_blocks *all, lk_range pool, bool binds_copies)
{
    end_pools_in(all, pool);
    end_blocks_in(all, pool);
    insert(&all->pools, pool);
    lk_must(lk_byte_set_add(&all->pooled, pool.offset, pool.size) &&
            (!binds_copies || lk_byte_set_add(&all->binding, pool.offset, pool.size)));
    close_range(all, pool);
}

void lk_blocks_begin(lk_blocks *all, lk_range block)
{
    end_blocks_in(all, block);
    insert(&all->blocks, block);
    lk_must(lk_byte_set_remove(&all->closed, block.offset, block.size) &&
            lk_byte_set_remove(&all->closed_to_all, block.offset, block.size));
}

void lk_blocks_end_pool(lk_blocks *all, uint64_t offset)
{
    end_pools_in(all, (lk_range){offset, 1, NULL});
}

void lk_blocks_empty_pool(lk_blocks *all, uint64_t offset)
{
    const lk_range *pool = find(&all->pools, offset, 1);
    if (pool)
        end_blocks_in(all, *pool);
}

void lk_blocks_end(lk_blocks *all, uint64_t offset)
{
    end_blocks_in(all, (lk_range){offset, 1, NULL});
}

void lk_blocks_clear(lk_blocks *all)
{
    tdestroy(all->pools, free);
    tdestroy(all->blocks, free);
    all->pools = all->blocks = NULL;
    lk_byte_set *sets[] = {&all->closed, &all->closed_to_all, &all->binding, &all->pooled};
    for (size_t i = 0; i < LK_COUNT(sets); i++)
        lk_byte_set_clear(sets[i]);
    for (size_t i = 0; i < LK_PERMISSIONS; i++)
        lk_byte_set_clear(&all->denied[i]);
}

lk_range *lk_block_at(const lk_blocks *all, uint64_t offset)
{
    return find(&all->blocks, offset, 1);
}

void lk_blocks_describe_miss(const lk_blocks *all, uint64_t offset, lk_text *text)
{
    for (uint64_t reach = 1; reach <= LK_PAGE_BYTES; reach *= 2) {
        const uint64_t back = reach < offset ? reach : offset;
        const lk_range *before = back ? find(&all->blocks, offset - back, back) : NULL;
        const lk_range *block = before ? before : find(&all->blocks, offset, reach + 1);
        if (!block)
            continue;
        const uint64_t gap = before ? offset - block->offset - block->size : block->offset - offset;
        if (gap == 0)
            lk_text_printf(text, "just past the end of ");
        else
            lk_text_printf(text, "%" PRIu64 " bytes %s ", gap,
                           before ? "past the end of" : "before");
        if (block->name)
            lk_text_printf(text, "\"%s\", ", block->name);
        lk_text_printf(text, "a block of %" PRIu64 " bytes at offset %" PRIu64, block->size,
                       block->offset);
        return;
    }
    lk_text_printf(text, "in no block of its pool that is in use");
}
