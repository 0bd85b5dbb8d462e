#include "ptx/fast/transpose.h"

#include "ptx/fast/eights.h"
#include "ptx/fast/tape.h"

enum { TILE_BYTES = sizeof(lk_eight), AHEAD = 16 /* threads */ };

/* Two rows trade pieces of so many bytes, as the host's vectors can. */
SPECIALISED void interleave(lk_eight *rows, int64_t apart, unsigned bytes)
{
    const lk_eight a = rows[0], b = rows[apart];
    rows[0] = bytes == 4   ? LK_SHUFFLE_EIGHT(a, b, 0, 8, 1, 9, 4, 12, 5, 13)
              : bytes == 8 ? LK_SHUFFLE_EIGHT(a, b, 0, 1, 8, 9, 4, 5, 12, 13)
                           : LK_SHUFFLE_EIGHT(a, b, 0, 1, 2, 3, 8, 9, 10, 11);
    rows[apart] = bytes == 4   ? LK_SHUFFLE_EIGHT(a, b, 2, 10, 3, 11, 6, 14, 7, 15)
                  : bytes == 8 ? LK_SHUFFLE_EIGHT(a, b, 2, 3, 10, 11, 6, 7, 14, 15)
                               : LK_SHUFFLE_EIGHT(a, b, 4, 5, 6, 7, 12, 13, 14, 15);
}

/* A square of elements that is a vector wide. */
SPECIALISED void transpose_tile(unsigned char *to, int64_t to_pitch, const unsigned char *from,
                                int64_t from_pitch, unsigned bytes)
{
    static const int64_t place_of_word_row[EIGHT] = {0, 2, 1, 3, 4, 6, 5, 7};
    const int64_t side = TILE_BYTES / bytes;
    lk_eight rows[EIGHT];
#pragma GCC unroll 8
    for (int64_t i = 0; i < side; i++)
        rows[i] = *(const lk_eight *)(from + i * from_pitch);
#pragma GCC unroll 3
    for (int64_t apart = 1; apart < side; apart *= 2) {
#pragma GCC unroll 8
        for (int64_t i = 0; i < side; i++)
            if (!(i & apart))
                interleave(rows + i, apart, (unsigned)apart * bytes);
    }
#pragma GCC unroll 8
    for (int64_t i = 0; i < side; i++)
        *(lk_eight *)(to + (bytes == 4 ? place_of_word_row[i] : i) * to_pitch) = rows[i];
}

/* Where a tile would stick out, it overlaps the one before. */
SPECIALISED void transpose_row(const lk_transposition *all, unsigned char *lanes,
                               unsigned char *memory, bool loads, unsigned bytes)
{
    const int64_t side = TILE_BYTES / bytes, threads = all->active->count[0], count = all->count,
                  slope = all->slope[0], pitch = (int64_t)all->pitch;
    for (int64_t next = 0; count >= side && next < threads; next += side) {
        const int64_t x = next + side > threads ? threads - side : next;
#pragma GCC unroll 8
        for (int64_t i = 0; i < side; i++)
            __builtin_prefetch(memory + (x + i + AHEAD) * slope + count * bytes - 1);
        for (int64_t wanted = 0; wanted < count; wanted += side) {
            const int64_t k = wanted + side > count ? count - side : wanted;
            unsigned char *own = lanes + k * pitch + x * bytes,
                          *there = memory + x * slope + k * bytes;
            if (loads)
                transpose_tile(own, pitch, there, slope, bytes);
            else
                transpose_tile(there, slope, own, pitch, bytes);
        }
    }
    for (int64_t x = 0; count < side && x < threads; x++)
        for (int64_t k = 0; k < count; k++) {
            unsigned char *own = lanes + k * pitch + x * bytes,
                          *there = memory + x * slope + k * bytes;
            lk_copy_word(loads ? own : there, loads ? there : own, bytes);
        }
}

LK_WIDEST_VECTORS static bool run_transposition(lk_runner *runner, const void *arguments)
{
    const lk_transposition all = *(const lk_transposition *)arguments;
    const uint32_t *shape = runner->tiling->shape, first = all.active->first[0];
    EACH_ROW(all.active, y, z)
    {
        unsigned char *lanes =
                          all.lanes + (size_t)((z * shape[1] + y) * shape[0] + first) * all.bytes,
                      *memory =
                          all.memory + (all.slope[0] * first + all.slope[1] * y + all.slope[2] * z);
        if (all.loads && all.bytes == 4)
            transpose_row(&all, lanes, memory, true, 4);
        else if (all.loads)
            transpose_row(&all, lanes, memory, true, 8);
        else if (all.bytes == 4)
            transpose_row(&all, lanes, memory, false, 4);
        else
            transpose_row(&all, lanes, memory, false, 8);
    }
    return true;
}

void lk_transpose(lk_runner *runner, lk_transposition step, lk_drift of_memory)
{
    run_transposition(runner, &step);
    if (!runner->tape)
        return;
    step.active = lk_tape_keep_active(runner->tape, step.active);
    LK_ADD_STEP(runner->tape, run_transposition, step, {&step.memory, of_memory});
}
