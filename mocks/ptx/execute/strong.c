/* Fences, and the order and progress that follow from atomic, volatile and other strong accesses.
 */
#include "ptx/execute/target.h"

/* Polls that saw nothing new: two with no store between them, or many in a loop that also works. */
enum { PATIENCE = 512 };

void lk_fence(const lk_step *step)
{
    const lk_op *op = step->op;
    lk_order_fence(actors_of(step->worker, step->warp, step->mask), scope_of(op),
                   op->flags & FLAG_ACQUIRE, op->flags & FLAG_RELEASE);
    step->worker->outcome.footprint.acquires |=
        op->flags & FLAG_ACQUIRE && scope_of(op) > LK_SCOPE_BLOCK;
}

static void note_release(const lk_step *step, unsigned lane, uint64_t address)
{
    const lk_block_order *block = &step->warp->block->order;
    lk_region *region = lk_nearest_region(step->worker->attempt, address);
    lk_region_use *use = region ? lk_footprint_use(&step->worker->outcome.footprint, region) : NULL;
    if (!use)
        return;
    use->released_to_device = true;
    use->released |= (step->op->flags & FLAG_RELEASE && scope_of(step->op) == LK_SCOPE_SYSTEM) ||
                     block->fenced_system ||
                     block->warps[step->warp->index].fenced_system >> lane & 1;
}

void lk_after_strong_access(const lk_step *step, unsigned lane, uint64_t address, uint64_t before,
                            uint64_t after)
{
    const lk_op *op = step->op;
    const lk_actors who = actors_of(step->worker, step->warp, step->mask);
    const bool global = is_global_address(address),
               swaps = op->kind == OP_ATOMIC && op->mode == MODE_CAS;
    const lk_signal signal = {address,
                              global ? scope_of(op) : LK_SCOPE_BLOCK,
                              op->flags & FLAG_ACQUIRE,
                              op->flags & FLAG_RELEASE,
                              op->kind == OP_ATOMIC,
                              op->flags & FLAG_POLLS,
                              swaps && before != after,
                              before,
                              after};
    who.order->now++;
    step->worker->outcome.footprint.acquires |= signal.acquires && signal.scope > LK_SCOPE_BLOCK;
    if (!(step->worker->attempt->kernel->traits & TRAIT_ORDERS_FINELY))
        return;
    if (op->kind != OP_STORE && (signal.acquires || !(op->flags & FLAG_RESULT_UNUSED)))
        lk_order_read(who, lane, &signal);
    if (op->kind != OP_LOAD && (!swaps || signal.locks) && lk_order_write(who, lane, &signal))
        note_release(step, lane, address);
}

void lk_after_strong_read(const lk_step *step, uint64_t address, uint64_t seen)
{
    lk_warp *warp = step->warp;
    uint64_t *last = &warp->polls[step->op->site % POLL_SLOTS];
    seen = seen * 31 + address + step->op->site;
    if (*last != seen)
        warp->impatience = 0;
    else if (warp->impatience < PATIENCE)
        warp->impatience += warp->stored ? 1 : PATIENCE / 2;
    *last = seen;
    warp->stored = false;
    warp->polled = true;
    warp->gives_way = warp->impatience >= PATIENCE;
}
