#include "driver/order/track_index.h"

enum { GRIDS = 64 };

struct lk_filed_track {
    size_t track, next; /* in its cell, from 1; 0 after the last */
};

static uint64_t *value_at(lk_table *table, uint64_t key)
{
    lk_table_entry *entry = lk_table_at_bytes(table, &key, sizeof key);
    return &entry->value;
}

uint64_t *lk_track_index_lane(lk_track_index *index, size_t lane, unsigned mode)
{
    return value_at(&index->lanes, (uint64_t)lane * LK_TRACK_MODES + mode);
}

static uint64_t key_of(unsigned mode, unsigned grid, uint64_t cell)
{
    return (cell * GRIDS + grid) * LK_TRACK_MODES + mode;
}

void lk_track_index_add(lk_track_index *index, size_t track, unsigned mode, lk_extent extent)
{
    unsigned grid = 0;
    while (extent.end - extent.begin > UINT64_C(1) << grid)
        grid++;
    index->grids[mode] |= UINT64_C(1) << grid;
    uint64_t *first = value_at(&index->cells, key_of(mode, grid, extent.begin >> grid));
    if (*first && index->filed.items[*first - 1].track == track)
        return;
    LK_PUSH(index->filed, (struct lk_filed_track){track, *first});
    *first = index->filed.count;
}

/* An extent is filed by its beginning, and reaches into the next cell at most. */
static lk_extent cells_near(lk_extent extent, unsigned grid)
{
    const uint64_t first = extent.begin >> grid;
    return (lk_extent){first - (first > 0), ((extent.end - 1) >> grid) + 1};
}

uint64_t lk_track_index_cost(const lk_track_index *index, unsigned mode, lk_extent extent)
{
    uint64_t cost = 0;
    for (uint64_t grids = index->grids[mode]; grids; grids &= grids - 1) {
        const lk_extent cells = cells_near(extent, (unsigned)__builtin_ctzll(grids));
        cost += cells.end - cells.begin;
    }
    return cost;
}

bool lk_track_index_search(const lk_track_index *index, unsigned mode, lk_extent extent,
                           bool (*visit)(size_t track, void *context), void *context)
{
    for (uint64_t grids = index->grids[mode]; grids; grids &= grids - 1) {
        const unsigned grid = (unsigned)__builtin_ctzll(grids);
        const lk_extent cells = cells_near(extent, grid);
        for (uint64_t cell = cells.end; cell-- > cells.begin;) {
            const uint64_t key = key_of(mode, grid, cell);
            const lk_table_entry *entry = lk_table_find(&index->cells, &key, sizeof key);
            for (size_t at = entry ? entry->value : 0; at; at = index->filed.items[at - 1].next)
                if (visit(index->filed.items[at - 1].track, context))
                    return true;
        }
    }
    return false;
}

void lk_track_index_clear(lk_track_index *index)
{
    lk_table_clear(&index->lanes);
    lk_table_clear(&index->cells);
    LK_LIST_FREE(index->filed);
    *index = (lk_track_index){0};
}
