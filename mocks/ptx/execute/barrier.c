/* Block barriers. As on a GPU, a warp arrives as a whole once all its live lanes have. */
#include "ptx/execute/step.h"

static const lk_op *op_of(const lk_lane_group *path)
{
    return &path->frame->function->code.ops[path->pc];
}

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

static void arrive(lk_warp *warp)
{
    const lk_lane_group *first = warp->paths;
    const lk_op *op = op_of(first);
    const lk_operand *sources = op->operand + op->results;
    const unsigned lane = first_lane(first->mask);
    warp->barrier = (uint8_t)(read_lane(first->frame, sources[0], lane) % BARRIERS);
    warp->arrived = true;
    lk_barrier *barrier = &warp->block->barriers[warp->barrier];
    const bool counted = op->sources - op->results > 1;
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

/* A barrier for part of a block is taken to order all of it. */
static void open_barrier(lk_worker *worker, lk_block *block, unsigned id)
{
    const lk_attempt *attempt = worker->attempt;
    for (lk_warp *warp = block->warps; warp < block->warps + attempt->warps; warp++)
        if (warp->arrived && warp->barrier == id)
            release_warp(warp, block->barriers[id].threads, block->barriers[id].agreeing);
    block->barriers[id] = (lk_barrier){0};
    block->barriers_in_use &= ~(1U << id);
    lk_order_barrier(&worker->order, &block->order);
    for (unsigned i = 0; i < attempt->shared_page_count; i++)
        lk_page_unmark(&block->shared_pages[i]);
}

void lk_settle_barriers(lk_worker *worker, lk_warp *warp)
{
    lk_block *block = warp->block;
    uint32_t waiting = 0;
    for (unsigned i = 0; i < warp->path_count; i++)
        waiting |= warp->paths[i].state == PATH_AT_BARRIER ? warp->paths[i].mask : 0;
    if (waiting && waiting == warp->live && !warp->arrived)
        arrive(warp);
    EACH_LANE (id, block->barriers_in_use) {
        const lk_barrier *barrier = &block->barriers[id];
        if (barrier->warps >= (barrier->needed ? barrier->needed : block->live_warps))
            open_barrier(worker, block, id);
    }
}
