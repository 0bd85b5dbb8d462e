#include "ptx/fast/pieces.h"

#include "ptx/fast/eights.h"
#include "ptx/fast/patterns.h"

/* Distances in bytes. */
typedef struct {
    int32_t lane;
    uint32_t memory;
} place;

typedef struct {
    place start;
    uint32_t bytes;
} run;

/* Eight words of lanes, which are all among eight of memory. */
typedef struct {
    place start;
    uint32_t picks[EIGHT];
} window;

/* Where stores meet, they have the same value or race, so that their order does not matter. */
typedef struct {
    unsigned char *memory, *lanes;
    const run *runs;
    const place *singles;
    const window *windows;
    uint32_t run_count, single_count, window_count;
    bool loads, wide;
} pieces;

SPECIALISED void move_pieces(pieces all, bool loads, size_t width)
{
    for (const window *each = all.windows; loads && each < all.windows + all.window_count; each++)
        lk_pick_eight(all.lanes + each->start.lane, all.memory + each->start.memory,
                      all.memory + each->start.memory, each->picks);
    for (const run *each = all.runs; each < all.runs + all.run_count; each++) {
        unsigned char *lanes = all.lanes + each->start.lane,
                      *memory = all.memory + each->start.memory;
        lk_copy_short(loads ? lanes : memory, loads ? memory : lanes, each->bytes);
    }
    _Pragma("GCC unroll 4") for (size_t i = 0; i < all.single_count; i++)
    {
        unsigned char *lane = all.lanes + all.singles[i].lane,
                      *memory = all.memory + all.singles[i].memory;
        lk_copy_word(loads ? lane : memory, loads ? memory : lane, width);
    }
}

LK_WIDEST_VECTORS static bool run_pieces(lk_runner *runner, const void *arguments)
{
    const pieces *step = arguments;
    (void)runner;
    if (step->loads && step->wide)
        move_pieces(*step, true, 8);
    else if (step->loads)
        move_pieces(*step, true, 4);
    else if (step->wide)
        move_pieces(*step, false, 8);
    else
        move_pieces(*step, false, 4);
    return true;
}

/* Returns whether some of a warp's lanes, from `first` on, draw on one window that ends by `end`
 * and are no run. */
static bool find_window(const lk_transfer *transfer, unsigned warp, unsigned first, uint32_t end,
                        window *found)
{
    const uint32_t width = transfer->bytes, words = width / 4, all = (1U << EIGHT / words) - 1,
                   lanes = transfer->active->threads.lanes[warp] >> first & all,
                   *offsets = transfer->pattern.list + warp * WARP_SIZE + first;
    uint32_t low = end - 4 * EIGHT;
    if (!lanes ||
        offsets[31 - __builtin_clz(lanes)] - offsets[first_lane(lanes)] + 4 * EIGHT >= 8 * EIGHT)
        return false;
    bool is_run = true,
         fits = __builtin_popcount(lanes) > 1 && (lanes == all || transfer->way.all_lanes);
    EACH_LANE (lane, lanes)
        low = offsets[lane] < low ? offsets[lane] : low;
    *found = (window){{transfer->way.at[warp] + (int32_t)(first * width), low}, {0}};
    EACH_LANE (lane, lanes) {
        is_run &=
            !(lanes >> lane & 2) ? lanes >> lane == 1 : offsets[lane + 1] == offsets[lane] + width;
        fits &= offsets[lane] - low < 4 * EIGHT;
        for (uint32_t word = 0; word < words; word++)
            found->picks[lane * words + word] = (offsets[lane] - low) / 4 + word;
    }
    return fits && !is_run;
}

/* Room for as many of each as there can be. */
typedef struct {
    uint32_t run_count, single_count, window_count;
    run runs[LK_BLOCK_THREADS / 2];
    place singles[LK_BLOCK_THREADS];
    window windows[2 * LK_BLOCK_THREADS / EIGHT];
} cutting;

/* Returns the lanes that are left. */
static uint32_t cut_windows(cutting *all, const lk_transfer *transfer, unsigned warp, uint32_t end)
{
    const unsigned each = 4 * EIGHT / transfer->bytes;
    uint32_t left = transfer->active->threads.lanes[warp];
    for (unsigned first = 0; first < WARP_SIZE; first += each) {
        if (find_window(transfer, warp, first, end, &all->windows[all->window_count])) {
            left &= ~(((1U << each) - 1) << first);
            all->window_count++;
        }
    }
    return left;
}

static void add_run(cutting *all, place start, uint32_t count, uint32_t width)
{
    enum { SHORTEST_RUN = 4 };
    run *last = &all->runs[all->run_count - (all->run_count > 0)];
    if (all->run_count > 0 && start.lane == last->start.lane + (int32_t)last->bytes &&
        start.memory == last->start.memory + last->bytes) {
        last->bytes += count * width;
    } else if (count >= SHORTEST_RUN) {
        all->runs[all->run_count++] = (run){start, count * width};
    } else {
        for (uint32_t at = 0; at < count * width; at += width)
            all->singles[all->single_count++] =
                (place){start.lane + (int32_t)at, start.memory + at};
    }
}

/* A window lies among the bytes that the threads span. */
LK_WIDEST_VECTORS static void cut(cutting *all, const lk_transfer *transfer, const lk_touch *touch)
{
    const lk_threads *threads = &transfer->active->threads;
    const uint32_t width = transfer->bytes;
    uint32_t low[RANGE_LANES], high[RANGE_LANES], range[2];
    for (unsigned i = 0; i < RANGE_LANES; i++)
        low[i] = high[i] = transfer->pattern.list[first_thread(threads)];
    EACH_LANE (warp, threads->occupied)
        lk_widen_range(transfer->pattern.list + warp * WARP_SIZE, low, high);
    lk_end_range(low, high, range);
    const bool has_windows = touch->op->kind == OP_LOAD && range[1] - range[0] + width >= 4 * EIGHT;
    all->run_count = all->single_count = all->window_count = 0;
    EACH_LANE (warp, threads->occupied) {
        const uint32_t *offsets = transfer->pattern.list + warp * WARP_SIZE;
        lk_runs runs = lk_find_runs(offsets, threads->lanes[warp], width);
        if (!runs.starts)
            runs = lk_cut_into_runs(offsets,
                                    has_windows ? cut_windows(all, transfer, warp, range[1] + width)
                                                : threads->lanes[warp],
                                    width);
        EACH_LANE (lane, runs.starts)
            add_run(all, (place){transfer->way.at[warp] + (int32_t)(lane * width), offsets[lane]},
                    lk_run_length(runs, lane), width);
    }
}

bool lk_tape_pieces(lk_tape *tape, const lk_touch *touch, const lk_transfer *transfer,
                    lk_drift of_lanes)
{
    if (!transfer->pattern.list || transfer->bytes != (transfer->wide ? 8 : 4))
        return false;
    cutting all;
    cut(&all, transfer, touch);
    const pieces step = {
        .memory = transfer->way.memory,
        .lanes = transfer->way.lanes,
        .runs = lk_tape_keep(tape, all.runs, all.run_count * sizeof(run)),
        .singles = lk_tape_keep(tape, all.singles, all.single_count * sizeof(place)),
        .windows = lk_tape_keep(tape, all.windows, all.window_count * sizeof(window)),
        .run_count = all.run_count,
        .single_count = all.single_count,
        .window_count = all.window_count,
        .loads = touch->op->kind == OP_LOAD,
        .wide = transfer->wide};
    LK_ADD_STEP(tape, run_pieces, step, {&step.memory, touch->pattern.drift},
                {&step.lanes, of_lanes});
    return true;
}
