#include "ptx/execute/divergence.h"

#include <lockstep/file.h>
#include <stdio.h>
#include <stdlib.h>

void lk_note_exit(const lk_step *step, uint32_t lanes)
{
    lk_warp *warp = step->warp;
    lk_block *block = warp->block;
    lk_last_store store = warp->last_store;
    store.lanes &= lanes;
    if (store.lanes && store.pc > warp->left.pc)
        warp->left = store;
    if (block->had_barrier && !block->left.lanes)
        block->left = (lk_last_store){0, step->op->site, lanes, warp->index};
    else if (!block->had_barrier && store.lanes && store.pc > block->left.pc)
        block->left = store;
}

/* The compiler makes one store of an early return's and the last one. It then stands where the two
 * ways join, and each way brings it a value or an address of its own. */
static bool may_be_merged(const lk_code *code, uint32_t from, uint32_t to)
{
    const lk_op *store = &code->ops[to];
    uint32_t settled = 0; /* a bit for each operand that is computed after the join */
    bool joined = true;
    for (uint32_t pc = to; store->kind == OP_STORE && pc-- > from;) {
        joined &= code->liveness.run_at[pc + 1] == LK_NO_RUN;
        for (unsigned result = 0; result < code->ops[pc].results; result++) {
            for (unsigned i = 0; i < store->sources; i++) {
                if (code->ops[pc].operand[result].at != store->operand[i].at || settled >> i & 1)
                    continue;
                if (!joined)
                    return true;
                settled |= 1U << i;
            }
        }
    }
    return false;
}

/* PTX does not tell the two apart, but the source does if it is still there. */
static bool source_may_return(const lk_ptx_kernel *kernel, uint32_t from, uint32_t to)
{
    const lk_op *const ops = kernel->code.ops, *branch = ops;
    while (branch < ops + from && (branch->kind != OP_BRANCH || branch->offset <= from))
        branch++;
    const lk_site *first = lk_module_site(kernel->module, branch->site),
                  *last = lk_module_site(kernel->module, ops[to].site);
    lk_path path;
    lk_module_place(kernel->module, branch->site, path.text, sizeof path.text);
    if (branch == ops + from || !first->file || first->file != last->file ||
        first->line > last->line)
        return true;
    *strrchr(path.text, ':') = '\0';
    FILE *source = fopen(path.text, "re");
    if (!source)
        return true;
    char *line = NULL;
    size_t room = 0;
    bool returns = false;
    for (uint32_t number = 1; number <= last->line && !returns; number++)
        returns =
            getline(&line, &room, source) < 0 || (number >= first->line && strstr(line, "return"));
    free(line);
    (void)fclose(source);
    return returns;
}

/* Whether the store lies on a way forwards from the step. */
static bool was_skipped_for(const lk_step *step, const lk_last_store *store)
{
    lk_worker *worker = step->worker;
    const lk_ptx_kernel *kernel = worker->attempt->kernel;
    const uint32_t from = kernel_pc(step->frame, step->op), to = store->pc;
    const uint64_t pair = (uint64_t)from << 32 | to;
    if (to <= from || worker->innocent_skip == pair)
        return false;
    bool *reached = calloc(to - from + 1, sizeof *reached);
    if (!reached) {
        lk_out_of_memory(worker);
        return false;
    }
    reached[0] = true;
    for (uint32_t pc = from; pc < to; pc++) {
        const lk_op *op = &kernel->code.ops[pc];
        const bool leaves =
            !op->guard && (op->kind == OP_BRANCH || (op->kind >= OP_RETURN && op->kind <= OP_TRAP));
        reached[pc + 1 - from] |= reached[pc - from] && !leaves;
        if (op->kind == OP_BRANCH && op->offset > pc && op->offset <= to)
            reached[op->offset - from] |= reached[pc - from];
    }
    const bool skipped = reached[to - from] && !(may_be_merged(&kernel->code, from, to) &&
                                                 source_may_return(kernel, from, to));
    free(reached);
    if (!skipped)
        worker->innocent_skip = pair;
    return skipped;
}

static lk_thread_name name_of(const lk_step *step, const lk_last_store *who)
{
    return lk_describe_thread(step->worker->attempt, step->warp->block->index,
                              who->warp * WARP_SIZE + first_lane(who->lanes), who->site);
}

static bool same_place(const lk_lane_group *a, const lk_lane_group *b)
{
    const lk_frame *x = a->frame, *y = b->frame;
    bool same = a->pc == b->pc;
    for (; same && x && y && x != y; x = x->parent, y = y->parent)
        same = x->function == y->function && x->return_pc == y->return_pc;
    return same && x == y;
}

void lk_check_arrival(lk_worker *worker, lk_warp *warp, const lk_warp *first)
{
    for (const lk_lane_group *path = warp->paths; path < warp->paths + warp->path_count; path++) {
        const lk_op *op = op_of(path);
        const lk_warp *other = barrier_is_counted(op) ? warp : first;
        if (!(op->flags & op_of(other->paths)->flags & FLAG_ALIGNED) ||
            same_place(path, other->paths))
            continue;
        const lk_step step = step_of(worker, warp, path);
        const lk_last_store there = {0, op_of(other->paths)->site, other->paths->mask,
                                     other->index};
        lk_report(&step, first_lane(path->mask), "divergence", 0,
                  "waits at a barrier, and %s waits at another; all must reach the same one",
                  name_of(&step, &there).text);
    }
}

void lk_check_attendance(lk_worker *worker, lk_warp *waiting)
{
    lk_block *block = waiting->block;
    const lk_step step = step_of(worker, waiting, waiting->paths);
    if (block->left.lanes && (block->had_barrier || was_skipped_for(&step, &block->left)))
        lk_report(&step, first_lane(step.mask), "divergence", 0, "waits at a barrier that %s %s",
                  name_of(&step, &block->left).text,
                  block->had_barrier
                      ? "has exited without reaching, though it took part in an earlier one"
                      : "has skipped");
    block->had_barrier = true;
    block->left = (lk_last_store){0};
}

void lk_check_members(const lk_step *step, uint32_t missing)
{
    lk_last_store left = step->warp->left;
    left.lanes &= missing;
    if (left.lanes && was_skipped_for(step, &left))
        lk_report(step, first_lane(step->mask), "divergence", 0,
                  "has a mask that names %s, which has skipped the warp-wide operation",
                  name_of(step, &left).text);
}

void lk_report_deadlock(lk_worker *worker, const lk_block *block)
{
    lk_step step = {0};
    for (lk_warp *warp = block->warps; warp < block->warps + worker->attempt->warps; warp++)
        for (const lk_lane_group *path = warp->paths; path < warp->paths + warp->path_count; path++)
            if (!step.op || (step.op->kind == OP_BARRIER && path->state == PATH_AT_RENDEZVOUS))
                step = step_of(worker, warp, path);
    if (!step.op)
        return;
    const char *what = step.op->kind == OP_BARRIER
                           ? "waits at a barrier that the other threads never reach"
                           : "waits at a warp-wide operation that the other threads never reach "
                             "with the same mask";
    lk_report(&step, first_lane(step.mask), "divergence", 0, "%s", what);
    lk_fault(&step, first_lane(step.mask), LK_FAULT_DEADLOCK, "%s", what);
}
