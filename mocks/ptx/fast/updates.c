#include "ptx/fast/updates.h"

#include "ptx/lanes.h"
#include "ptx/semantics/atomic.h"

#include <math.h>

SPECIALISED uint64_t word_at(const void *words, size_t i, unsigned bytes)
{
    return lk_word_at((const unsigned char *)words + i * bytes, bytes);
}

/* Where threads crowd on a word, its sum stays in a register of the host. */
#define ADD_WHILE(real, is_usual)                                                                  \
    for (real old = 0; i < all.count; i++) {                                                       \
        __typeof__(real) *at = (real *)(all.data + all.offsets[i]);                                \
        if (!crowds || i == first || all.offsets[i] != all.offsets[i - 1])                         \
            old = *(volatile real *)at;                                                            \
        const real term = ((const real *)all.operands[0])[i], sum = old + term;                    \
        if (!(is_usual))                                                                           \
            break;                                                                                 \
        *at = old = sum;                                                                           \
    }

/* A sum of zeros, or an ordinary one of terms too large to be flushed, is the host's. Returns how
 * many of the first operations were such. */
SPECIALISED size_t add_usually(unsigned type, lk_updates all, size_t i, bool crowds)
{
    const size_t first = i;
    if (type == TYPE_F32)
        ADD_WHILE(float, fabsf(sum) > 0x1p-90F || !(f32_bits(old) | f32_bits(term)))
    else if (type == TYPE_F64)
        ADD_WHILE(double, !isnan(sum))
    return i;
}

/* Returns how many changed memory, if the results are wanted. */
SPECIALISED size_t apply_as(const lk_op *op, bool wide, bool with_results, lk_updates all)
{
    const unsigned bytes = type_bytes(op->type), width = wide ? 8 : 4;
    /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): so many were packed */
    const bool crowds = all.count >= WARP_SIZE && all.offsets[0] == all.offsets[WARP_SIZE / 2 - 1];
    size_t changes = 0;
    for (size_t i = 0; i < all.count; i++) {
        if (!with_results && op->mode == MODE_ADD && bytes == width)
            i = crowds ? add_usually(op->type, all, i, true) : add_usually(op->type, all, i, false);
        if (i == all.count)
            break;
        /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): so many were packed */
        unsigned char *at = all.data + all.offsets[i];
        const uint64_t old = word_at(at, 0, bytes), b = word_at(all.operands[0], i, width),
                       c = op->mode == MODE_CAS ? word_at(all.operands[1], i, width) : 0;
        const uint64_t value = lk_atomic_result(op, all.global, extend(old, op->type),
                                                extend(b, op->type), extend(c, op->type));
        lk_copy_word(at, &value, bytes);
        if (with_results) {
            memcpy((unsigned char *)all.results + i * width, &old, width);
            changes += ((value ^ old) & low_bits(8 * bytes)) != 0;
        }
    }
    return changes;
}

/* The usual operations have loops of their own. */
size_t lk_apply_updates(const lk_updates *all)
{
    const lk_op *op = all->op;
#define APPLY_IF(operation, kind, alike)                                                           \
    if (op->mode == (operation) && (op->type == (kind) || op->type == (alike)) &&                  \
        all->wide == (type_bytes(kind) == 8)) {                                                    \
        static const lk_op such = {.mode = (operation), .type = (kind)};                           \
        return all->results ? apply_as(&such, type_bytes(kind) == 8, true, *all)                   \
                            : apply_as(&such, type_bytes(kind) == 8, false, *all);                 \
    }
    APPLY_IF(MODE_ADD, TYPE_F32, TYPE_F32)
    APPLY_IF(MODE_ADD, TYPE_F64, TYPE_F64)
    APPLY_IF(MODE_ADD, TYPE_U32, TYPE_S32)
    APPLY_IF(MODE_ADD, TYPE_U64, TYPE_S64)
    APPLY_IF(MODE_MIN, TYPE_S32, TYPE_S32)
    APPLY_IF(MODE_MAX, TYPE_S32, TYPE_S32)
    APPLY_IF(MODE_CAS, TYPE_B32, TYPE_B32)
    APPLY_IF(MODE_CAS, TYPE_B64, TYPE_B64)
#undef APPLY_IF
    return apply_as(op, all->wide, all->results != NULL, *all);
}

bool lk_may_combine(const lk_op *op)
{
    return op->flags & FLAG_RESULT_UNUSED && !type_is_float(op->type) &&
           type_bytes(op->type) >= 4 &&
           (op->mode == MODE_ADD || op->mode == MODE_MIN || op->mode == MODE_MAX ||
            op->mode == MODE_AND || op->mode == MODE_OR);
}

SPECIALISED uint64_t operand_at(const void *words, size_t i, unsigned type)
{
    return type == TYPE_S32 ? (uint64_t)(int64_t)((const int32_t *)words)[i]
                            : word_at(words, i, type_bytes(type));
}

/* Idle lanes add nothing, or repeat the operand of another. */
SPECIALISED uint64_t combine_as(const lk_op *op, const lk_threads *threads,
                                const unsigned char *lanes, const int32_t *at)
{
    const unsigned type = op->type;
    const size_t bytes = type_bytes(type), first = first_thread(threads);
    uint64_t all = op->mode == MODE_ADD
                       ? 0
                       : operand_at(lanes + at[first / WARP_SIZE], first % WARP_SIZE, type);
    _Alignas(64) unsigned char idle[WIDE_BYTES], sums[WIDE_BYTES], chosen[WIDE_BYTES];
    ALL_LANES (lane)
        lk_set_word(idle + lane * bytes, bytes, all);
    memcpy(sums, idle, WARP_SIZE * bytes);
    EACH_LANE (warp, threads->occupied) {
        const unsigned char *operands = lanes + at[warp];
        if (threads->lanes[warp] != UINT32_MAX) {
            lk_copy_short(chosen, idle, WARP_SIZE * bytes);
            blend(chosen, operands, bytes == 8, threads->lanes[warp]);
            operands = chosen;
        }
        ALL_LANES (lane)
            lk_set_word(sums + lane * bytes, bytes,
                        lk_atomic_result(op, true, operand_at(sums, lane, type),
                                         operand_at(operands, lane, type), 0));
    }
    for (unsigned lane = 0; lane < WARP_SIZE; lane++)
        all = lk_atomic_result(op, true, all, operand_at(sums, lane, type), 0);
    return all;
}

LK_WIDEST_VECTORS static uint64_t combine(const lk_op *op, const lk_threads *threads,
                                          const unsigned char *lanes, const int32_t *at)
{
#define COMBINE_IF(operation, kind, alike)                                                         \
    if (op->mode == (operation) && (op->type == (kind) || op->type == (alike))) {                  \
        static const lk_op such = {.mode = (operation), .type = (kind)};                           \
        return combine_as(&such, threads, lanes, at);                                              \
    }
    COMBINE_IF(MODE_ADD, TYPE_U32, TYPE_S32)
    COMBINE_IF(MODE_MIN, TYPE_S32, TYPE_S32)
    COMBINE_IF(MODE_MAX, TYPE_S32, TYPE_S32)
    COMBINE_IF(MODE_MAX, TYPE_U32, TYPE_U32)
    COMBINE_IF(MODE_MAX, TYPE_U64, TYPE_U64)
    COMBINE_IF(MODE_OR, TYPE_B32, TYPE_B32)
#undef COMBINE_IF
    return combine_as(op, threads, lanes, at);
}

uint64_t lk_combine_operands(const lk_op *op, const lk_threads *threads, const unsigned char *lanes,
                             const int32_t *at)
{
    return combine(op, threads, lanes, at);
}
