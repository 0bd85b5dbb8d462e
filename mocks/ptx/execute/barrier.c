/* Block barriers. As on a GPU, a warp arrives as a whole once all its live lanes have. */
#include "ptx/execute/divergence.h"

static void release_warp(lk_warp *warp, unsigned threads, unsigned agreeing)
{
    for (lk_lane_group *path = warp->paths; path < warp->paths + warp->path_count; path++) {
        const lk_op *op = op_of(path);
        const bool truth = op->mode == MODE_AND ? agreeing == threads : agreeing > 0;
        EACH_LANE (lane, op->results ? path->mask : 0)
            write_lane(path->frame, op->operand[0], lane,
                       op->type != TYPE_PRED ? agreeing
                       : truth               ? UINT32_MAX
                                             : 0);
        path->pc++;
        path->state = PATH_READY;
    }
    warp->arrived = false;
}

static void arrive(lk_worker *worker, lk_warp *warp)
{
    const lk_lane_group *first = warp->paths;
    const lk_op *op = op_of(first);
    const lk_operand *sources = op->operand + op->results;
    const unsigned lane = first_lane(first->mask);
    warp->barrier = (uint8_t)(read_lane(first->frame, sources[0], lane) % BARRIERS);
    warp->arrived = true;
    lk_barrier *barrier = &warp->block->barriers[warp->barrier];
    const bool counted = barrier_is_counted(op);
    if (!barrier->first && !(op->flags & FLAG_ARRIVE))
        barrier->first = warp;
    lk_check_arrival(worker, warp, barrier->first ? barrier->first : warp);
    if (counted)
        lk_order_arrive(actors_of(worker, warp, UINT32_MAX), &barrier->knowledge);
    barrier->has_passer_by |= (op->flags & FLAG_ARRIVE) != 0;
    barrier->needed = counted ? (uint32_t)read_lane(first->frame, sources[1], lane) / WARP_SIZE : 0;
    barrier->warps++;
    warp->block->barriers_in_use |= 1U << warp->barrier;
    for (const lk_lane_group *path = first; path < warp->paths + warp->path_count; path++) {
        const lk_op *own = op_of(path);
        EACH_LANE (voter, own->results ? path->mask : 0) {
            barrier->threads++;
            barrier->agreeing += read_lane(path->frame, own->operand[own->sources], voter) != 0;
        }
    }
    if (op->flags & FLAG_ARRIVE)
        release_warp(warp, 0, 0);
}

static void open_barrier(lk_worker *worker, lk_block *block, unsigned id)
{
    const lk_attempt *attempt = worker->attempt;
    lk_barrier *barrier = &block->barriers[id];
    const bool whole = !barrier->has_passer_by && barrier->warps >= block->live_warps;
    bool awaited_kernel = false;
    if (!barrier->needed && barrier->first)
        lk_check_attendance(worker, barrier->first);
    for (lk_warp *warp = block->warps; warp < block->warps + attempt->warps; warp++) {
        if (!warp->arrived || warp->barrier != id)
            continue;
        awaited_kernel |= (warp->live & ~warp->early) != 0;
        if (!whole)
            lk_order_pass(actors_of(worker, warp, warp->live), &barrier->knowledge);
        release_warp(warp, barrier->threads, barrier->agreeing);
    }
    if (barrier->needed || barrier->has_passer_by)
        lk_knowledge_clear(&worker->order, &barrier->knowledge);
    *barrier = (lk_barrier){0};
    block->barriers_in_use &= ~(1U << id);
    if (!whole)
        return;
    lk_order_barrier(&worker->order, &block->order);
    for (unsigned i = 0; i < attempt->shared_page_count; i++)
        lk_page_unmark(&block->shared_pages[i]);
    if (worker->has_copied)
        lk_mark_flights(attempt, block);
    for (unsigned i = 0; awaited_kernel && attempt->starts_early && i < attempt->warps; i++)
        block->warps[i].early = 0;
}

void lk_settle_barriers(lk_worker *worker, lk_warp *warp)
{
    lk_block *block = warp->block;
    uint32_t waiting = 0;
    for (unsigned i = 0; i < warp->path_count; i++)
        waiting |= warp->paths[i].state == PATH_AT_BARRIER ? warp->paths[i].mask : 0;
    if (waiting && waiting == warp->live && !warp->arrived)
        arrive(worker, warp);
    EACH_LANE (id, block->barriers_in_use) {
        const lk_barrier *barrier = &block->barriers[id];
        if (barrier->warps >= (barrier->needed ? barrier->needed : block->live_warps))
            open_barrier(worker, block, id);
    }
}
