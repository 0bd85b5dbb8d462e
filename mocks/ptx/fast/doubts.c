#include "ptx/fast/doubts.h"

enum { MOST_SOURCES = 4 };

void lk_set_doubt(lk_runner *runner, lk_operand result, const lk_doubt *doubt)
{
    lk_fast_frame *frame = runner->frame;
    const bool any = doubt && doubt->bits && doubt->threads.occupied &&
                     threads_meet(&doubt->threads, &runner->active.threads);
    if ((!frame->doubt_count && !any) || !lk_require(runner, LESSON_UNSET))
        return;
    lk_doubt added = {lk_no_threads, any ? doubt->copy : COPY_NOT, any ? doubt->bits : 0};
    if (any)
        choose_threads(&added.threads, &doubt->threads, &runner->active.threads, true);
    lk_doubt *known = &frame->doubts[result.at >> NARROW_SHIFT];
    frame->doubt_count -= known->threads.occupied != 0;
    if (known->threads.occupied && must_keep(runner, result))
        remove_threads(&known->threads, &runner->active.threads);
    else
        known->threads.occupied = 0;
    if (!known->threads.occupied) {
        *known = added;
    } else if (added.threads.occupied) {
        add_threads(&known->threads, &added.threads);
        known->copy =
            known->copy == added.copy && known->bits == added.bits ? known->copy : COPY_NOT;
        known->bits |= added.bits;
    }
    frame->doubt_count += known->threads.occupied != 0;
}

/* As on the plain path, such a register holds zero, and the toolkit's kernels may compute on it. */
void lk_start_doubts(lk_runner *runner)
{
    lk_fast_frame *frame = runner->frame;
    const lk_code *code = &frame->function->code;
    for (size_t place = 0; frame->doubt_count; place++) {
        frame->doubt_count -= frame->doubts[place].threads.occupied != 0;
        frame->doubts[place].threads.occupied = 0;
    }
    for (const lk_operand *unset = code->unset_registers;
         unset < code->unset_registers + code->unset_register_count; unset++) {
        set_uniform(value_at(runner, unset->at), 0);
        if (!(runner->attempt->kernel->traits & TRAIT_OF_TOOLKIT) &&
            unset < code->unset_registers + code->doubtful_register_count)
            lk_set_doubt(runner, *unset,
                         &(lk_doubt){runner->active.threads, COPY_OF_WHOLE, UINT64_MAX});
    }
}

static bool is_choice(const lk_op *op)
{
    return op->flow == FLOW_MOVED && op->sources == 3 &&
           op->operand[op->results + 2].type == TYPE_PRED;
}

/* A choice passes one source over, and one false predicate settles a conjunction. */
static void leave_out_settled(const lk_runner *runner, const lk_op *op, lk_doubt in[MOST_SOURCES])
{
    const lk_operand *sources = op->operand + op->results;
    const bool chooses = is_choice(op) && !in[2].threads.occupied;
    if (!chooses && (op->type != TYPE_PRED || (op->flow != FLOW_AND && op->flow != FLOW_OR)))
        return;
    lk_threads spare, settled[2];
    for (unsigned i = 0; i < 2; i++) {
        const lk_threads *mask = lk_mask_of(runner, sources[chooses ? 2 : 1 - i].at, &spare);
        choose_threads(&settled[i], &runner->active.threads, mask,
                       chooses ? i == 1 : op->flow == FLOW_OR);
        if (!chooses)
            remove_threads(&settled[i], &in[1 - i].threads);
    }
    for (unsigned i = 0; i < 2; i++)
        remove_threads(&in[i].threads, &settled[i]);
}

/* An instruction that never turns a bit over shows by two extremes which bits can differ. */
static bool follow_bits(const lk_runner *runner, const lk_op *op, const lk_doubt *in, uint64_t *out)
{
    const lk_operand *sources = op->operand + op->results;
    uint64_t low[MOST_SOURCES] = {0}, high[MOST_SOURCES] = {0}, other[MOST_SOURCES] = {0};
    if (op->flow != FLOW_MOVED && op->flow != FLOW_SHIFTED && op->flow != FLOW_AND)
        return false;
    for (unsigned i = 0; i < op->sources; i++) {
        const lk_value *value = value_at(runner, sources[i].at);
        const bool known = !in[i].threads.occupied && value->shape == SHAPE_UNIFORM;
        if (!known && (op->controls >> i & 1 || (op->flow == FLOW_AND && i == 1)))
            return false;
        low[i] = known ? extend(value->base, sources[i].type) : 0;
        high[i] = in[i].threads.occupied ? extend(in[i].bits, sources[i].type) : low[i];
    }
    op->scalar(op, low, other);
    op->scalar(op, high, out);
    for (unsigned i = 0; i < op->results; i++)
        out[i] ^= other[i];
    return true;
}

static void follow_arithmetic(lk_runner *runner, const lk_op *op)
{
    const lk_operand *sources = op->operand + op->results;
    lk_doubt in[MOST_SOURCES] = {0}, all = {0};
    for (unsigned i = 0; i < op->sources; i++) {
        const lk_doubt *doubt = lk_doubt_in(runner, sources[i]);
        in[i] = doubt ? *doubt : in[i];
    }
    leave_out_settled(runner, op, in);
    unsigned count = 0;
    for (unsigned i = 0; i < op->sources; i++) {
        if (!threads_meet(&in[i].threads, &runner->active.threads))
            continue;
        add_threads(&all.threads, &in[i].threads);
        all.bits |= in[i].bits;
        const bool copies = op->flow == FLOW_MOVED && (is_choice(op) ? i < 2 : op->sources == 1) &&
                            type_bytes(op->operand[0].type) <= type_bytes(sources[i].type);
        all.copy = count++ == 0 && copies ? in[i].copy : COPY_NOT;
    }
    uint64_t bits[MOST_SOURCES] = {all.bits};
    const bool follows =
        is_choice(op) ? !in[2].threads.occupied : follow_bits(runner, op, in, bits);
    for (unsigned i = 0; i < op->results; i++) {
        all.bits = follows ? extend(bits[i], op->operand[i].type) : UINT64_MAX;
        lk_set_doubt(runner, op->operand[i], &all);
    }
}

bool lk_follow_doubts(lk_runner *runner, const lk_op *op)
{
    const lk_operand *sources = op->operand + op->results;
    const bool computes = op->kind == OP_VECTOR || op->kind == OP_SCALAR;
    for (unsigned i = 0; op->kind != OP_NOTHING && i < op->sources; i++) {
        lk_operand source = sources[i];
        if (i == 0 && is_access(op))
            source.type = source.wide && op->space < SPACE_SHARED ? TYPE_U64 : TYPE_U32;
        if (!lk_doubt_in(runner, source) || (is_collective(op) && i == 0 && op->sources > 1))
            continue;
        if (computes) {
            follow_arithmetic(runner, op);
            return !runner->gave_up;
        }
        if (op->kind == OP_STORE && i > 0)
            lk_require(runner, LESSON_UNWRITTEN);
        else
            lk_give_up(runner);
    }
    for (unsigned i = 0; !is_collective(op) && i < op->results; i++)
        if (runner->frame->doubts[op->operand[i].at >> NARROW_SHIFT].threads.occupied)
            lk_set_doubt(runner, op->operand[i], NULL);
    return !runner->gave_up;
}
