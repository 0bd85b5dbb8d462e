#include "ptx/fast/tiling.h"

enum {
    SHORT_KERNEL = 150, /* instructions */
    LONG_KERNEL = 600,
    LAYERED_SHARED_BYTES = 64 << 10,
    GROUPS_PER_THREAD = 4,
    SHORTEST_ROW = 8
};

static uint32_t smaller(uint64_t a, uint64_t b)
{
    return (uint32_t)(a < b ? a : b);
}

static bool keeps_order(const lk_attempt *attempt, unsigned lessons)
{
    return attempt->kernel->traits & TRAIT_GLOBAL_ATOMICS || lessons & LESSON_TURNS;
}

static bool shares_badly(uint64_t groups, unsigned host_threads)
{
    return groups < (uint64_t)GROUPS_PER_THREAD * host_threads && groups % host_threads;
}

/* The more registers a kernel has, the fewer threads fit the cache. */
static uint32_t capacity_for(const lk_attempt *attempt, unsigned host_threads)
{
    const size_t length = attempt->kernel->code.op_count;
    uint32_t capacity = length <= SHORT_KERNEL  ? LK_BLOCK_THREADS
                        : length <= LONG_KERNEL ? LK_BLOCK_THREADS / 2
                                                : LK_BLOCK_THREADS / 4;
    while (host_threads > 1 && capacity > 4 * WARP_SIZE &&
           shares_badly((attempt->block_count * attempt->threads - 1) / capacity + 1, host_threads))
        capacity /= 2;
    return capacity;
}

static void add_dimension(lk_tiling *tiling, unsigned digit, uint32_t unit, uint32_t extent)
{
    if (extent > 1)
        tiling->dimensions[tiling->dimension_count++] =
            (lk_dimension){digit, unit, extent, 1, extent, AXES};
}

static void lay_along(lk_tiling *tiling, lk_dimension *dimension, unsigned axis, uint32_t tile)
{
    dimension->axis = axis;
    dimension->tile = tiling->tile[axis] = tiling->shape[axis] = tile;
    dimension->tiles = (dimension->extent - 1) / tile + 1;
    tiling->gain[dimension->digit][axis] = tile > 1 ? dimension->unit : 0;
}

static unsigned axes_of(const uint32_t shape[3])
{
    return (unsigned)((shape[0] > 1) + (shape[1] > 1) + (shape[2] > 1));
}

/* A row of threads is folded into warps, which makes a lane's number and a warp's linear. Flat
 * blocks side by side have longer rows in memory, but meet a domain's edge in a shape that is no
 * box. If many groups would end short there, they are stacked. */
static void tile_blocks(lk_tiling *tiling, const lk_attempt *attempt, const lk_plan *plan,
                        unsigned lessons, uint32_t capacity)
{
    const uint32_t *block = attempt->launch->block;
    const bool whole_warps = attempt->threads % WARP_SIZE == 0, is_row = axes_of(block) == 1;
    for (unsigned digit = 0; digit < GRID_DIGIT; digit++) {
        const bool folds = plan->uses_warps && is_row && whole_warps && block[digit] > 1;
        add_dimension(tiling, digit, 1, folds ? WARP_SIZE : block[digit]);
        add_dimension(tiling, digit, WARP_SIZE, folds ? block[digit] / WARP_SIZE : 1);
    }
    const unsigned own = tiling->dimension_count;
    for (unsigned axis = 0; axis < own; axis++)
        lay_along(tiling, &tiling->dimensions[axis], axis, tiling->dimensions[axis].extent);
    for (unsigned axis = 0; axis < AXES; axis++)
        add_dimension(tiling, GRID_DIGIT + axis, 1, attempt->launch->grid[axis]);
    if (own == AXES || own == tiling->dimension_count || !whole_warps ||
        lessons & LESSON_SINGLE_BLOCKS)
        return;
    const uint32_t most = smaller(capacity / attempt->threads,
                                  LAYERED_SHARED_BYTES / attempt->shared_bytes),
                   across = tiling->dimensions[own].extent;
    const bool stacks =
        !is_row && !keeps_order(attempt, lessons) && across < 4 * most && across % most;
    lk_dimension *along = &tiling->dimensions[stacks ? tiling->dimension_count - 1 : own];
    const uint32_t layers = smaller(most, along->extent);
    if (layers > 1)
        lay_along(tiling, along, AXES - 1, tiling->layers = layers);
}

static uint64_t value_of(const lk_attempt *attempt, lk_factor factor)
{
    return lk_factor_value(&attempt->kernel->code, attempt->launch->params,
                           attempt->kernel->signature.param_bytes, factor);
}

static bool can_merge(const lk_attempt *attempt, const lk_merger *merger, unsigned axis)
{
    const uint64_t size = attempt->launch->block[axis];
    bool can = merger->merges && size * attempt->launch->grid[merger->grid_axis] <= INT32_MAX;
    for (unsigned i = 0; i < merger->factor_count; i++)
        can &= value_of(attempt, merger->factors[i]) == size;
    return can;
}

/* The least number of `unit`s by which the kernel divides its index, up to `most`. */
static uint32_t period_of(const lk_attempt *attempt, const lk_merger *merger, uint32_t unit,
                          uint32_t most)
{
    for (unsigned i = 0; i < merger->divisor_count; i++) {
        const uint64_t divisor = value_of(attempt, merger->divisors[i]),
                       period = merger->of_quotient >> i & 1 ? (unit > 1 ? divisor : 0)
                                : divisor % unit == 0        ? divisor / unit
                                                             : 0;
        most = period >= SHORTEST_ROW ? smaller(period, most) : most;
    }
    return most;
}

/* A kernel that divides its index by the length of a row is linear in rows of that length, and
 * likewise in planes. */
static void add_rows(lk_tiling *tiling, const lk_attempt *attempt, const lk_merger *merger,
                     unsigned digit, uint32_t extent)
{
    /* NOLINTBEGIN(clang-analyzer-core.DivideZero): no extent or period is 0 */
    const uint32_t row = tiling->dimension_count ? extent : period_of(attempt, merger, 1, extent),
                   rows = period_of(attempt, merger, row, (extent - 1) / row + 1),
                   plane = row * rows;
    tiling->limit = extent % plane ? extent : tiling->limit;
    add_dimension(tiling, digit, 1, row);
    add_dimension(tiling, digit, row, rows);
    add_dimension(tiling, digit, plane, (extent - 1) / plane + 1);
    /* NOLINTEND(clang-analyzer-core.DivideZero) */
}

/* Returns whether the threads are still in their order. */
static bool add_free_dimensions(lk_tiling *tiling, const lk_attempt *attempt, const lk_plan *plan)
{
    const uint32_t *block = attempt->launch->block;
    uint32_t grid[3];
    bool in_order = true;
    memcpy(grid, attempt->launch->grid, sizeof grid);
    for (unsigned axis = 0; axis < AXES; axis++) {
        const lk_merger *merger = &plan->mergers[axis];
        if ((tiling->dimension_count > 0 && !tiling->merged) || !can_merge(attempt, merger, axis) ||
            block[axis] == 1) {
            add_dimension(tiling, axis, 1, block[axis]);
            continue;
        }
        tiling->merged = true;
        in_order &= axes_of(block) == 1 && merger->grid_axis == 0;
        add_rows(tiling, attempt, merger, axis, block[axis] * grid[merger->grid_axis]);
        grid[merger->grid_axis] = 1;
    }
    for (unsigned axis = 0; axis < AXES; axis++)
        add_dimension(tiling, GRID_DIGIT + axis, 1, grid[axis]);
    return in_order;
}

static void lead_with(lk_tiling *tiling, unsigned digit)
{
    for (unsigned i = 0; i < tiling->dimension_count; i++) {
        const lk_dimension chosen = tiling->dimensions[i];
        if (chosen.digit != digit)
            continue;
        memmove(tiling->dimensions + 1, tiling->dimensions, i * sizeof chosen);
        tiling->dimensions[0] = chosen;
        return;
    }
}

static void tile_freely(lk_tiling *tiling, uint32_t capacity)
{
    for (unsigned axis = 0; axis < AXES && axis < tiling->dimension_count && capacity > 1; axis++) {
        lk_dimension *dimension = &tiling->dimensions[axis];
        const uint32_t tiles = (dimension->extent - 1) / capacity + 1,
                       even = (dimension->extent - 1) / tiles + 1;
        const uint32_t padded =
            axis == 0 && even > WARP_SIZE ? (uint32_t)round_up(even, WARP_SIZE) : even;
        lay_along(tiling, dimension, axis, smaller(padded, dimension->extent));
        tiling->shape[axis] = padded;
        capacity = tiles > 1 ? 1 : capacity / padded;
    }
}

static void start_tiling(lk_tiling *tiling)
{
    memset(tiling, 0, offsetof(lk_tiling, plane_starts));
    tiling->layers = 1;
    for (unsigned axis = 0; axis < AXES; axis++)
        tiling->tile[axis] = tiling->shape[axis] = 1;
}

LK_WIDEST_VECTORS static void number_threads(lk_tiling *tiling)
{
    const uint32_t row = tiling->shape[0], rows = tiling->shape[1], all = tiling->warps * WARP_SIZE;
    for (uint32_t first = 0, y = 0, z = 0; first < all; first += row) {
        const size_t count = smaller(row, all - first);
        uint32_t *const xs = tiling->coordinates[0] + first,
                        *const ys = tiling->coordinates[1] + first,
                        *const zs = tiling->coordinates[2] + first;
        LK_INDEPENDENT for (size_t x = 0; x < count; x++)
        {
            xs[x] = (uint32_t)x;
            ys[x] = y;
            zs[x] = z;
        }
        y = y + 1 == rows ? 0 : y + 1;
        z += y == 0;
    }
    for (unsigned warp = 0; warp < tiling->warps; warp++) {
        const uint32_t z = tiling->coordinates[2][warp * WARP_SIZE];
        tiling->layer_of[warp] = tiling->layers > 1 ? (uint8_t)z : 0;
        for (unsigned wide = 0; wide < 2; wide++)
            tiling->plane_starts[wide][warp] = lk_warps_in_line[wide][z * rows * row / WARP_SIZE];
    }
    for (unsigned wide = 0; wide < 2; wide++)
        lk_find_steps(tiling->plane_starts[wide], tiling->warps);
}

static bool is_flat(const lk_tiling *tiling)
{
    const unsigned count = tiling->dimension_count;
    bool is = tiling->merged && count > 1 && tiling->dimensions[0].unit == 1 &&
              tiling->dimensions[count - 1].tiles > 1;
    for (unsigned i = 1; i < count; i++)
        is &= tiling->dimensions[i].digit == tiling->dimensions[0].digit;
    return is;
}

void lk_tile_launch(lk_tiling *tiling, const lk_attempt *attempt, const lk_plan *plan,
                    unsigned lessons, unsigned host_threads)
{
    const lk_ptx_kernel *kernel = attempt->kernel;
    const bool ordered = keeps_order(attempt, lessons);
    const uint32_t capacity =
        capacity_for(attempt, ordered || plan->has_atomics ? 1 : host_threads);
    start_tiling(tiling);
    if (lessons & (LESSON_WHOLE_BLOCKS | LESSON_SINGLE_BLOCKS) || plan->uses_warps ||
        kernel->traits & (TRAIT_HAS_BARRIER | TRAIT_ORDERS_FINELY) ||
        kernel->properties.shared_bytes || attempt->launch->dynamic_shared_bytes ||
        (!add_free_dimensions(tiling, attempt, plan) && ordered)) {
        start_tiling(tiling);
        tiling->whole_blocks = true;
        tile_blocks(tiling, attempt, plan, lessons, capacity);
    } else {
        tiling->may_reorder = !ordered && !tiling->limit;
        if (tiling->may_reorder)
            lead_with(tiling, lessons / LESSON_LEADING_DIGIT - 1);
        tile_freely(tiling, capacity);
    }
    tiling->threads = tiling->shape[0] * tiling->shape[1] * tiling->shape[2];
    tiling->warps = (tiling->threads + WARP_SIZE - 1) / WARP_SIZE;
    tiling->layer_warps = tiling->warps / tiling->layers;
    tiling->groups = 1;
    for (unsigned i = 0; i < tiling->dimension_count; i++) {
        tiling->groups *= tiling->dimensions[i].tiles;
        if (tiling->dimensions[i].tiles > 1 && tiling->way_count < WAYS)
            tiling->ways[tiling->way_count++] = (uint8_t)i;
    }
    tiling->flat_threads =
        is_flat(tiling) ? (uint32_t)(attempt->block_count * attempt->threads) : 0;
    number_threads(tiling);
}

uint64_t lk_group_with(const lk_tiling *tiling, uint64_t index)
{
    uint64_t group = 0;
    for (unsigned i = tiling->dimension_count; i-- > 0;) {
        const lk_dimension *each = &tiling->dimensions[i];
        group = group * each->tiles + index / each->unit / each->tile;
        index %= each->unit;
    }
    return group;
}

void lk_locate_group(const lk_tiling *tiling, uint64_t group, uint32_t origin[DIGITS],
                     uint32_t count[AXES], uint64_t place[WAYS + 1])
{
    unsigned way = 0;
    memset(place, 0, (WAYS + 1) * sizeof *place);
    memset(origin, 0, DIGITS * sizeof *origin);
    memcpy(count, tiling->tile, sizeof tiling->tile);
    for (const lk_dimension *each = tiling->dimensions;
         each < tiling->dimensions + tiling->dimension_count; each++) {
        if (each->tiles == 1)
            continue;
        const bool is_last = each + 1 == tiling->dimensions + tiling->dimension_count;
        const uint32_t tile = (uint32_t)(is_last ? group : group % each->tiles),
                       first = tile * each->tile;
        if (way <= WAYS)
            place[way] = way < WAYS ? tile : group;
        way++;
        group /= each->tiles;
        origin[each->digit] += first * each->unit;
        if (each->axis < AXES && !(is_last && tiling->flat_threads))
            count[each->axis] = smaller(each->tile, each->extent - first);
    }
}
