#include "ptx/fast/local.h"

#include "ptx/fast/doubts.h"
#include "ptx/fast/transfer.h"

/* The bytes for which a frame tells which lanes have written them. */
static unsigned grain_of(const lk_runner *runner)
{
    return runner->lessons & LESSON_LOCAL_BYTES ? 1 : 4;
}

static uint32_t *words_at(const lk_runner *runner, const lk_fast_frame *frame, uint32_t offset)
{
    return frame->words + (size_t)offset / 4 * runner->tiling->warps * WARP_SIZE;
}

static uint32_t *written_at(const lk_runner *runner, const lk_fast_frame *frame, uint32_t offset)
{
    return frame->written +
           (size_t)(grain_of(runner) == 4 ? offset / 4 : offset) * runner->tiling->warps;
}

/* One element of an access. A load gathers its doubts, and a store brings them. */
typedef struct {
    const lk_op *op;
    uint32_t offset, bytes;
    bool wide;
    const lk_value *value;
    lk_doubt doubt;
} element;

SPECIALISED void move_halves(uint32_t *low, uint32_t *high, bool loads, uint64_t *value)
{
    if (loads) {
        *value = (uint64_t)*high << 32 | *low;
        return;
    }
    *low = (uint32_t)*value;
    *high = (uint32_t)(*value >> 32);
}

SPECIALISED void move_pair(uint32_t *low, uint32_t *high, uint32_t lanes, bool loads,
                           uint64_t *values)
{
    if (lanes == UINT32_MAX && loads) {
        ALL_LANES (lane)
            move_halves(low + lane, high + lane, true, values + lane);
    } else if (lanes == UINT32_MAX) {
        ALL_LANES (lane)
            move_halves(low + lane, high + lane, false, values + lane);
    } else {
        EACH_LANE (lane, lanes)
            move_halves(low + lane, high + lane, loads, values + lane);
    }
}

/* Of at most a word, for a register that is larger. */
static void move_part(const element *part, unsigned char *memory, uint32_t lanes,
                      unsigned char *values)
{
    const size_t width = part->wide ? 8 : 4;
    EACH_LANE (lane, lanes) {
        uint64_t value = 0;
        if (part->op->kind == OP_STORE) {
            lk_copy_word(memory + 4 * lane, values + width * lane, part->bytes);
            continue;
        }
        lk_copy_word(&value, memory + 4 * lane, part->bytes);
        value = extend(value, part->op->type);
        lk_copy_word(values + width * lane, &value, width);
    }
}

SPECIALISED void follow_written(element *part, uint32_t *written, uint64_t bits,
                                const uint32_t *lanes, uint32_t warps)
{
    if (part->op->kind == OP_STORE) {
        const uint32_t doubted = part->doubt.bits & bits ? UINT32_MAX : 0;
        EACH_LANE (warp, warps)
            written[warp] = (written[warp] | lanes[warp]) &
                            ~(part->doubt.threads.lanes[warp] & lanes[warp] & doubted);
        return;
    }
    EACH_LANE (warp, warps) {
        if (lanes[warp] & ~written[warp]) {
            add_lanes(&part->doubt.threads, warp, lanes[warp] & ~written[warp]);
            part->doubt.bits |= bits;
        }
    }
}

/* For those of `lanes` that are in these warps. */
SPECIALISED void move_lanes(const lk_runner *runner, element *part, const lk_fast_frame *frame,
                            uint32_t offset, const uint32_t *lanes, uint32_t warps)
{
    const bool loads = part->op->kind == OP_LOAD, wide = part->wide;
    const unsigned grain = grain_of(runner), bytes = part->bytes,
                   threads = runner->tiling->warps * WARP_SIZE;
    const lk_value value = *part->value;
    offset += part->offset;
    for (unsigned at = 0; at < bytes; at += grain)
        follow_written(part, written_at(runner, frame, offset + at), low_bits(8 * grain) << 8 * at,
                       lanes, warps);
    uint32_t *const first = words_at(runner, frame, offset);
    EACH_LANE (warp, warps) {
        uint32_t *values = (uint32_t *)warp_lanes(&value, warp), *words = first + warp * WARP_SIZE;
        if (bytes == 8)
            move_pair(words, words + threads, lanes[warp], loads, (uint64_t *)values);
        else if (bytes == 4 && !wide)
            lk_copy_lanes((unsigned char *)(loads ? values : words),
                          (unsigned char *)(loads ? words : values), 4, lanes[warp]);
        else
            move_part(part, (unsigned char *)words + offset % 4, lanes[warp],
                      (unsigned char *)values);
    }
}

/* The frame that holds a thread's local address, and the offset in it. NULL if it may not go there.
 */
static const lk_fast_frame *locate(const lk_runner *runner, const lk_op *op, unsigned thread,
                                   uint64_t base, uint32_t *offset)
{
    const uint64_t address = generic_address(op, base, op->operand[op->results].wide);
    const uint32_t own =
        (uint32_t)(runner->group * LK_BLOCK_THREADS + thread) << LOCAL_SLOT_SHIFT | LOCAL_START;
    const uint32_t size = op->elements * type_bytes(op->type);
    const uint64_t in_stack = address - (WINDOW_OF(SPACE_LOCAL) | own);
    const lk_fast_frame *frame = runner->frame;
    while (frame->caller && in_stack < frame->local_base)
        frame = frame->caller;
    *offset = (uint32_t)(in_stack - frame->local_base);
    const bool in_variable =
        !op->variable_end || (frame == runner->frame && *offset >= op->variable_begin &&
                              *offset + size <= op->variable_end);
    return in_stack < LOCAL_START && in_stack % size == 0 && in_variable &&
                   *offset + size <= frame->function->code.addressable_bytes
               ? frame
               : NULL;
}

/* Whether each thread has the same offset in its own memory. */
static bool is_alike(const lk_runner *runner, const lk_value *base)
{
    const uint32_t *shape = runner->tiling->shape;
    int64_t slope = 1 << LOCAL_SLOT_SHIFT;
    bool alike = base->shape == SHAPE_LINEAR;
    for (unsigned axis = 0; axis < AXES; slope *= shape[axis++])
        alike &= base->slope[axis] == (shape[axis] > 1 ? slope : 0);
    return alike;
}

/* Each thread has a place of its own, or else all have the first. */
typedef struct {
    bool alike, in_own_frame;
    const lk_fast_frame *frames[LK_BLOCK_THREADS];
    uint32_t offsets[LK_BLOCK_THREADS];
} places;

/* As `locate` for all the threads, if they stay in the running function's frame. */
LK_WIDEST_VECTORS static bool find_own_offsets(const lk_runner *runner, const lk_op *op,
                                               const lk_value *base, uint32_t *offsets)
{
    const lk_fast_frame *frame = runner->frame;
    const bool wide = op->operand[op->results].wide;
    const uint32_t size = op->elements * type_bytes(op->type),
                   all = frame->function->code.addressable_bytes,
                   begin = op->variable_end ? op->variable_begin : 0,
                   end = op->variable_end && op->variable_end < all ? op->variable_end : all;
    const uint64_t kept = op->space >= SPACE_SHARED || !wide ? UINT32_MAX : UINT64_MAX,
                   window = op->space >= SPACE_SHARED ? WINDOW_OF(op->space) : 0,
                   added = (uint64_t)op->offset, start = (uint64_t)frame->local_base + begin;
    uint64_t strays = end < begin + size || (frame->local_base | begin) % size || size & (size - 1);
    EACH_LANE (warp, runner->active.threads.occupied) {
        const unsigned char *lanes = warp_lanes(base, warp);
        const uint64_t active = runner->active.threads.lanes[warp];
        const uint32_t first = (uint32_t)(runner->group * LK_BLOCK_THREADS) + warp * WARP_SIZE;
        uint64_t bases[WARP_SIZE];
        if (wide) {
            memcpy(bases, lanes, sizeof bases);
        } else {
            ALL_LANES (lane)
                bases[lane] = ((const uint32_t *)lanes)[lane];
        }
        ALL_LANES (lane) {
            const uint64_t own = WINDOW_OF(SPACE_LOCAL) | (first + lane) << LOCAL_SLOT_SHIFT |
                                 LOCAL_START,
                           within = (window | ((bases[lane] + added) & kept)) - own - start;
            offsets[warp * WARP_SIZE + lane] = (uint32_t)within + begin;
            strays |= ((within > end - begin - size ? 1 : 0) | (within & (size - 1))) &
                      (active & lk_wide_lane_bits[lane] ? UINT64_MAX : 0);
        }
    }
    return !strays;
}

static bool find_places(lk_runner *runner, const lk_op *op, places *found)
{
    const lk_operand address = op->operand[op->results];
    found->alike = op->space == SPACE_FRAME || is_alike(runner, value_at(runner, address.at));
    found->offsets[0] = (uint32_t)op->offset;
    if (found->alike) {
        found->frames[0] =
            op->space == SPACE_FRAME
                ? runner->frame
                : locate(runner, op, 0, value_at(runner, address.at)->base, found->offsets);
        return found->frames[0] && found->offsets[0] % type_bytes(op->type) == 0;
    }
    const lk_value *base = lanes_of(runner, address);
    found->in_own_frame = find_own_offsets(runner, op, base, found->offsets);
    if (found->in_own_frame)
        return true;
    EACH_THREAD(&runner->active.threads, warp, lane)
    {
        const unsigned thread = warp * WARP_SIZE + lane;
        found->frames[thread] = locate(runner, op, thread, thread_value(base, address.wide, thread),
                                       &found->offsets[thread]);
        if (!found->frames[thread])
            return false;
    }
    return true;
}

SPECIALISED void move_words_as(const lk_runner *runner, element *part, const uint32_t *offsets,
                               bool loads, unsigned count)
{
    const size_t warps = runner->tiling->warps;
    uint32_t *const words = runner->frame->words, *const written = runner->frame->written;
    const uint32_t first = part->offset / 4;
    EACH_LANE (warp, runner->active.threads.occupied) {
        uint32_t *values = (uint32_t *)warp_lanes(part->value, warp), lacking[2] = {0, 0};
        EACH_LANE (lane, runner->active.threads.lanes[warp]) {
            for (unsigned i = 0; i < count; i++) {
                const size_t at = (first + offsets[warp * WARP_SIZE + lane] / 4 + i) * warps + warp;
                if (loads) {
                    values[count * lane + i] = words[at * WARP_SIZE + lane];
                    lacking[i] |= ~written[at] & 1U << lane;
                } else {
                    words[at * WARP_SIZE + lane] = values[count * lane + i];
                    written[at] |= 1U << lane;
                }
            }
        }
        add_lanes(&part->doubt.threads, warp, lacking[0] | lacking[1]);
        part->doubt.bits |= (lacking[0] ? UINT32_MAX : 0) | (lacking[1] ? UINT64_MAX << 32 : 0);
    }
}

/* The usual access with an index of each thread's own: whole words, and all with values. */
static void move_words(const lk_runner *runner, element *part, const uint32_t *offsets)
{
    if (part->op->kind == OP_LOAD && part->wide)
        move_words_as(runner, part, offsets, true, 2);
    else if (part->op->kind == OP_LOAD)
        move_words_as(runner, part, offsets, true, 1);
    else if (part->wide)
        move_words_as(runner, part, offsets, false, 2);
    else
        move_words_as(runner, part, offsets, false, 1);
}

LK_WIDEST_VECTORS static void move_element(const lk_runner *runner, element *part,
                                           const places *found)
{
    const lk_threads *active = &runner->active.threads;
    if (found->alike) {
        move_lanes(runner, part, found->frames[0], found->offsets[0], active->lanes,
                   active->occupied);
        return;
    }
    const bool is_sure = part->op->kind == OP_LOAD || !part->doubt.bits;
    if (found->in_own_frame && is_sure && part->bytes == (part->wide ? 8 : 4) &&
        grain_of(runner) == 4) {
        move_words(runner, part, found->offsets);
        return;
    }
    uint32_t one[LK_BLOCK_WARPS];
    EACH_THREAD(active, warp, lane)
    {
        const unsigned thread = warp * WARP_SIZE + lane;
        one[warp] = lk_lane_bits[lane];
        move_lanes(runner, part, found->in_own_frame ? runner->frame : found->frames[thread],
                   found->offsets[thread], one, 1U << warp);
    }
}

void lk_access_local(lk_runner *runner, const lk_op *op)
{
    const bool loads = op->kind == OP_LOAD;
    const lk_operand *operands = loads ? op->operand : op->operand + 1;
    const uint32_t bytes = type_bytes(op->type);
    places found;
    lk_spoil_tape(runner);
    if (op->kind == OP_ATOMIC || (bytes < 4 && !lk_require(runner, LESSON_LOCAL_BYTES)) ||
        !find_places(runner, op, &found))
        lk_give_up(runner);
    for (unsigned i = 0; !runner->gave_up && i < op->elements; i++) {
        const lk_doubt *brought = loads ? NULL : lk_doubt_in(runner, operands[i]);
        if (loads)
            lk_open_result(runner, op, i);
        element part = {op,
                        i * bytes,
                        bytes,
                        operands[i].wide,
                        lanes_of(runner, operands[i]),
                        brought ? *brought : (lk_doubt){lk_no_threads, COPY_NOT, 0}};
        move_element(runner, &part, &found);
        part.doubt.bits = extend(part.doubt.bits, op->type);
        if (loads && part.doubt.bits)
            lk_set_doubt(runner, operands[i], &part.doubt);
    }
}

/* One byte, or a word if both offsets are those of words. */
LK_WIDEST_VECTORS static void pass_on(const lk_threads *active, unsigned char *to,
                                      const unsigned char *from, uint32_t bytes)
{
    EACH_LANE (warp, active->occupied) {
        const size_t first = warp * NARROW_BYTES;
        if (bytes == 4)
            lk_copy_lanes(to + first, from + first, 4, active->lanes[warp]);
        EACH_LANE (lane, bytes == 4 ? 0 : active->lanes[warp])
            to[first + 4 * lane] = from[first + 4 * lane];
    }
}

void lk_pass_words(lk_runner *runner, lk_fast_frame *to, lk_extent target,
                   const lk_fast_frame *from, lk_extent source)
{
    const lk_threads *active = &runner->active.threads;
    const uint32_t size = target.size < source.size ? target.size : source.size,
                   grain = grain_of(runner), warps = runner->tiling->warps;
    if (size && (target.offset | source.offset | size) % 4)
        lk_require(runner, LESSON_LOCAL_BYTES);
    for (uint32_t at = 0, part; !runner->gave_up && at < size; at += part) {
        const uint32_t here = target.offset + at, there = source.offset + at;
        part = (here | there) % 4 || size - at < 4 ? 1 : 4;
        pass_on(active, (unsigned char *)words_at(runner, to, here) + here % 4,
                (const unsigned char *)words_at(runner, from, there) + there % 4, part);
        for (uint32_t byte = 0; byte < part; byte += grain) {
            uint32_t *written = written_at(runner, to, here + byte);
            const uint32_t *given = written_at(runner, from, there + byte);
            for (uint32_t warp = 0; warp < warps; warp++)
                written[warp] ^= (written[warp] ^ given[warp]) & active->lanes[warp];
        }
    }
}
