/* Adds bytes to a buffer's sets. Bytes that are written twice are added all the same, so that what
 * was changed can be put back; all other conflicts show when the launch ends. */
#pragma once

#include "ptx/fast/runner.h"

/* A linear pattern may wait in the streak, and then among the area's boxes. */
void lk_mark_in_streak(lk_runner *runner, lk_streak *streak, lk_area *area, lk_use use,
                       const lk_pattern *pattern, const lk_active *active);
void lk_mark_at_once(lk_runner *runner, lk_area *area, lk_use use, const lk_pattern *pattern,
                     const lk_active *active);

/* A pattern, and its copies at so many steps along each way. */
void lk_mark_repeated(lk_runner *runner, lk_area *area, lk_use use, const lk_pattern *pattern,
                      const lk_active *active, const int64_t steps[WAYS],
                      const uint64_t counts[WAYS]);

/* Gathers ascending ranges into rows that lie evenly. They drift as the area's logged accesses do.
 */
typedef struct {
    lk_use use;
    lk_area *area;
    lk_box rows;           /* none if it has no bytes */
    uint64_t start, bytes; /* of a row that may still grow */
} lk_row_pen;

void lk_row_pen_add(lk_runner *runner, lk_row_pen *pen, lk_area *area, uint64_t offset,
                    uint32_t bytes);
void lk_row_pen_lift(lk_runner *runner, lk_row_pen *pen);

/* Marks all that waits. */
void lk_close_marks(lk_runner *runner);

/* sets.c: a pen gathers the bytes of one word of a bitmap. */
typedef struct {
    lk_area *area;
    lk_use use;
    uint64_t word, bits;
} lk_pen;

/* USE_UPDATE and USE_REREAD also go into the set of USE_WRITE. */
void lk_mark_word(lk_runner *runner, lk_area *area, lk_use use, uint64_t word, uint64_t bits);
void lk_mark_range(lk_runner *runner, lk_area *area, lk_use use, uint64_t offset, uint64_t bytes);

/* Of a range, those bytes that `teeth` has in each word. */
void lk_mark_comb(lk_runner *runner, lk_area *area, lk_use use, uint64_t offset, uint64_t bytes,
                  uint64_t teeth);

/* The bytes that `count` words of bits have, from an offset that may lie before the area. */
void lk_mark_bits(lk_runner *runner, lk_area *area, lk_use use, uint64_t offset,
                  const uint64_t *words, unsigned count);

/* So many rows along the first axis of a box, from `offset` on. */
void lk_mark_rows(lk_runner *runner, lk_area *area, const lk_box *box, uint64_t offset,
                  uint64_t count);

/* The first axis of a box, from `offset` on, whose stride is at most this. */
enum { LK_WIDEST_COMB = 128 };
void lk_mark_fields(lk_runner *runner, lk_area *area, const lk_box *box, uint64_t offset);

/* The word in which `bytes`, from `offset` on, repeat at a stride that divides 64. */
static inline uint64_t lk_teeth(uint64_t offset, uint64_t bytes, uint64_t stride)
{
    for (; stride < 64; stride *= 2)
        bytes |= bytes << stride;
    return bytes << offset % 64 | bytes >> (64 - offset % 64) % 64;
}

static inline bool lk_is_exclusive(lk_use use)
{
    return use >= USE_WRITE && use <= USE_REREAD;
}

static inline void lk_pen_lift(lk_runner *runner, lk_pen *pen)
{
    if (pen->bits)
        lk_mark_word(runner, pen->area, pen->use, pen->word, pen->bits);
    pen->bits = 0;
}

/* `bytes` has a bit for each from `offset` on, within its word. */
SPECIALISED void lk_pen_add(lk_runner *runner, lk_pen *pen, uint64_t offset, uint64_t bytes)
{
    const uint64_t bits = bytes << offset % 64;
    if (offset / 64 != pen->word || (pen->bits & bits && lk_is_exclusive(pen->use)))
        lk_pen_lift(runner, pen);
    pen->word = offset / 64;
    pen->bits |= bits;
}
