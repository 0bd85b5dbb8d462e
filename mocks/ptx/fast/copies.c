#include "ptx/fast/copies.h"

#include "ptx/fast/access.h"
#include "ptx/fast/active.h"
#include "ptx/fast/doubts.h"

/* The threads that copy `size` bytes. The others must copy none, and store zeros. */
static lk_threads find_readers(lk_runner *runner, const lk_op *op, uint32_t size)
{
    const lk_threads *active = &runner->active.threads;
    const lk_operand wanted = op->operand[op->sources - 1];
    const lk_value *value = value_at(runner, wanted.at);
    lk_threads readers = *active, spare;
    if (wanted.type == TYPE_PRED) {
        choose_threads(&readers, active, lk_mask_of(runner, wanted.at, &spare), false);
        return readers;
    }
    if (!is_fixed(value))
        lk_spoil_tape(runner);
    if (value->shape == SHAPE_UNIFORM && (uint32_t)value->base == size)
        return readers;
    readers = lk_no_threads;
    value = lanes_of(runner, wanted);
    EACH_THREAD(active, warp, lane)
    {
        const uint64_t bytes = thread_value(value, wanted.wide, warp * WARP_SIZE + lane);
        runner->gave_up |= bytes != 0 && bytes != size;
        add_lanes(&readers, warp, bytes ? lk_lane_bits[lane] : 0);
    }
    return readers;
}

static void run_access(lk_runner *runner, const lk_op *op, uint32_t site)
{
    const lk_note *own = runner->note;
    const lk_note note = {.site = site, .steers = true, .is_copy = op->kind == OP_STORE};
    runner->note = &note;
    if (!runner->gave_up && (!runner->frame->doubt_count || lk_follow_doubts(runner, op)))
        lk_fast_access(runner, op);
    runner->note = own;
}

/* The sources are the two addresses, the second one's offset, the size and perhaps what is read. */
void lk_fast_copy(lk_runner *runner, const lk_op *op)
{
    const uint32_t size = (uint32_t)value_at(runner, op->operand[3].at)->base;
    const uint8_t words = (uint8_t)(size / 4);
    if (op->operand[3].at >= 0 || (size != 4 && size != 8 && size != 16)) {
        lk_give_up(runner);
        return;
    }
    lk_op load = {.kind = OP_LOAD,
                  .results = words,
                  .sources = 1,
                  .site = op->site,
                  .offset = (int64_t)value_at(runner, op->operand[2].at)->base,
                  .type = TYPE_B32,
                  .space = SPACE_GLOBAL,
                  .elements = words};
    lk_op store = {.kind = OP_STORE,
                   .sources = words + 1,
                   .operand = {op->operand[0]},
                   .offset = op->offset,
                   .site = op->site,
                   .type = TYPE_B32,
                   .space = SPACE_SHARED,
                   .elements = words};
    const lk_threads readers = find_readers(runner, op, size);
    const lk_active all = runner->active;
    const bool partial = runner->partial, fills = !same_threads(&readers, &all.threads);
    runner->partial = false;
    load.operand[words] = op->operand[1];
    for (unsigned i = 0; i < words; i++) {
        load.operand[i] = store.operand[1 + i] =
            lk_spare_register(&runner->frame->function->code, i);
        lk_assign(runner, load.operand[i], 0);
        lk_set_doubt(runner, load.operand[i], NULL);
    }
    if (readers.occupied) {
        if (fills)
            lk_activate(runner, &readers);
        runner->partial = fills;
        run_access(runner, &load, runner->note->site);
        runner->active = all;
    }
    runner->partial = partial;
    run_access(runner, &store, runner->note->site + 1);
}
