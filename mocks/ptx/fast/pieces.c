#include "ptx/fast/pieces.h"

#include "ptx/fast/eights.h"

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

/* Takes their threads out of `left`. A window lies among the bytes that the threads span. */
static uint32_t find_windows(const lk_transfer *transfer, lk_threads *left, window *windows)
{
    const unsigned each = 4 * EIGHT / transfer->bytes;
    uint32_t low = UINT32_MAX, end = 0, count = 0;
    EACH_THREAD(left, warp, lane)
    {
        const uint32_t offset = transfer->pattern.list[warp * WARP_SIZE + lane];
        low = offset < low ? offset : low;
        end = offset + transfer->bytes > end ? offset + transfer->bytes : end;
    }
    EACH_LANE (warp, end > low && end - low >= 4 * EIGHT ? left->occupied : 0) {
        for (unsigned first = 0; first < WARP_SIZE; first += each) {
            if (find_window(transfer, warp, first, end, &windows[count])) {
                left->lanes[warp] &= ~(((1U << each) - 1) << first);
                count++;
            }
        }
    }
    return count;
}

bool lk_tape_pieces(lk_tape *tape, const lk_transfer *transfer, bool loads, lk_drift of_memory,
                    lk_drift of_lanes)
{
    enum { SHORTEST_RUN = 4 };
    const uint32_t width = transfer->bytes;
    run runs[LK_BLOCK_THREADS / SHORTEST_RUN];
    place singles[LK_BLOCK_THREADS];
    pieces step = {transfer->way.memory, transfer->way.lanes, .loads = loads,
                   .wide = transfer->wide};
    if (!transfer->pattern.list || width != (transfer->wide ? 8 : 4))
        return false;
    window windows[2 * LK_BLOCK_THREADS / EIGHT];
    lk_threads left = transfer->active->threads;
    step.window_count = loads ? find_windows(transfer, &left, windows) : 0;
    if (step.window_count)
        step.windows = lk_tape_keep(tape, windows, step.window_count * sizeof *windows);
    uint32_t length = 0; /* of the run that the last thread is in */
    place next = {0};
    EACH_THREAD(&left, warp, lane)
    {
        const place own = {transfer->way.at[warp] + (int32_t)(lane * width),
                           transfer->pattern.list[warp * WARP_SIZE + lane]};
        length = own.lane == next.lane && own.memory == next.memory ? length + 1 : 1;
        next = (place){own.lane + (int32_t)width, own.memory + width};
        if (length > SHORTEST_RUN) {
            runs[step.run_count - 1].bytes += width;
        } else if (length == SHORTEST_RUN) {
            step.single_count -= SHORTEST_RUN - 1;
            runs[step.run_count++] = (run){singles[step.single_count], SHORTEST_RUN * width};
        } else {
            singles[step.single_count++] = own;
        }
    }
    step.runs = lk_tape_keep(tape, runs, step.run_count * sizeof *runs);
    step.singles = lk_tape_keep(tape, singles, step.single_count * sizeof *singles);
    LK_ADD_STEP(tape, run_pieces, step, {&step.memory, of_memory}, {&step.lanes, of_lanes});
    return true;
}
