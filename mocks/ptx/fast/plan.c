#include "ptx/fast/plan.h"

#include "ptx/read/liveness.h"
#include "ptx/semantics/vector.h"

#include <limits.h>

enum { BRIEF_INSTRUCTIONS = 96, ADDRESS_INSTRUCTIONS = 10 };

static bool may_be_global(const lk_op *op)
{
    return (is_access(op) && op->space <= SPACE_GLOBAL) || lk_is_fetch(op);
}

/* All that is stored outside global memory may be read back. */
static unsigned needs_to_steer(const lk_op *op, bool for_result)
{
    if (op->kind == OP_VECTOR || op->kind == OP_SCALAR)
        return for_result ? UINT_MAX : LK_NEEDS_GUARD;
    return is_access(op) && op->space == SPACE_GLOBAL ? 1 | LK_NEEDS_GUARD : UINT_MAX;
}

static unsigned needs_to_address(const lk_op *op, bool for_result)
{
    if (is_access(op) || op->kind == OP_COPY)
        return is_access(op) ? 1 : 3;
    return for_result && op->linearity >= LINEAR_MOVE && op->linearity <= LINEAR_SHIFT ? UINT_MAX
                                                                                       : 0;
}

/* To be uniform or linear, for all that the fast path does with it. */
static unsigned needs_shape(const lk_op *op, bool for_result)
{
    if (op->kind == OP_VECTOR || op->kind == OP_SCALAR)
        return for_result ? LK_NEEDS_SOURCES : 0;
    return is_access(op) ? 1 : LK_NEEDS_SOURCES - (op->kind == OP_SHUFFLE);
}

/* To be the very NaN that a GPU gives. */
static unsigned needs_nan(const lk_op *op, bool for_result)
{
    (void)for_result;
    return lk_loose_vector_for(op) ? 0 : LK_NEEDS_SOURCES;
}

static void note_live(lk_note *note, const lk_op *op, lk_needs *needs, unsigned after)
{
    const bool for_result = after & low_bits(op->results);
    if (needs == needs_to_steer)
        note->steers = for_result;
    else if (needs == needs_to_address)
        note->addresses = for_result;
    else if (needs == needs_shape)
        note->may_widen = !for_result;
    else if (needs == needs_nan && !for_result && lk_loose_vector_for(op))
        note->vector = lk_loose_vector_for(op);
    if (needs)
        return;
    note->dying = (uint8_t)~(after >> op->results % 32);
    note->has_second_result = op->results > 1 && after & 2;
}

static bool note_needs(const lk_code *code, lk_plan *plan, lk_needs *needs)
{
    lk_liveness found = {0};
    const lk_liveness *liveness = needs ? &found : &code->liveness;
    uint64_t *live = calloc(code->liveness.words, sizeof *live);
    const bool done =
        live &&
        (!needs || lk_liveness_find_needed(code, NARROW_SHIFT, code->register_bytes / NARROW_BYTES,
                                           needs, &found)) &&
        liveness->sets;
    for (size_t at = code->op_count; done && at-- > 0;)
        note_live(&plan->notes[at], &code->ops[at], needs,
                  lk_liveness_step(code, at, NARROW_SHIFT, needs, liveness, live));
    lk_liveness_clear(&found);
    free(live);
    return done;
}

static bool is_brief(const lk_code *code, const lk_plan *plan, size_t load)
{
    for (size_t at = load + 1; at < code->op_count && at < load + BRIEF_INSTRUCTIONS; at++) {
        const lk_op *op = &code->ops[at];
        if (code->liveness.run_at[at] != LK_NO_RUN || op->kind > OP_STORE ||
            (op->kind == OP_STORE && op->elements > 1))
            return false;
        for (unsigned i = 0; i < op->sources && i < 8; i++)
            if (op->operand[op->results + i].at == code->ops[load].operand[0].at &&
                plan->notes[at].dying >> i & 1)
                return true;
        if (op->kind == OP_STORE)
            return false;
    }
    return false;
}

/* Of a move that gives a shuffle its source. */
static bool is_brief_move(const lk_code *code, const lk_plan *plan, size_t move)
{
    const lk_operand result = code->ops[move].operand[0], source = code->ops[move].operand[1];
    for (size_t at = move + 1; at < code->op_count && at < move + ADDRESS_INSTRUCTIONS; at++) {
        const lk_op *op = &code->ops[at];
        if (code->liveness.run_at[at] != LK_NO_RUN || op->guard ||
            (op->kind != OP_VECTOR && op->kind != OP_SHUFFLE))
            return false;
        unsigned mentions = 0;
        for (unsigned i = 0; i < op->results + op->sources; i++)
            mentions |= (unsigned)(op->operand[i].at == source.at || op->operand[i].at == result.at)
                        << i;
        if (mentions)
            return op->kind == OP_SHUFFLE && mentions == 1U << op->results &&
                   op->operand[op->results].at == result.at && plan->notes[at].dying & 1;
    }
    return false;
}

/* What the instruction adds to all that lies ahead of it. */
static unsigned with_own(const lk_ptx_function *function, const lk_op *op, unsigned ahead)
{
    const lk_ptx_function *callee =
        op->kind == OP_CALL ? function->code.calls[op->offset].callee : NULL;
    if (callee && !callee->body) /* such as an assertion's, at which the fast path ends */
        return ahead;
    if (op->kind == OP_CALL || (op->kind == OP_RETURN && !function->is_kernel))
        return AHEAD_IN_SHARED | AHEAD_TURN;
    if (op->kind == OP_BARRIER && !op->guard)
        return ahead & AHEAD_TURN;
    if (may_be_global(op) && (op->kind == OP_ATOMIC || op->flags & (FLAG_STRONG | FLAG_GUESS)))
        ahead |= AHEAD_TURN;
    if (is_access(op) && (op->space == SPACE_GENERIC || op->space == SPACE_SHARED))
        ahead |= ahead_kind(op);
    if (op->kind == OP_COPY || op->kind == OP_COPY_GROUP)
        ahead |= AHEAD_WRITE;
    return ahead;
}

static void look_ahead(const lk_ptx_function *function, lk_note *notes)
{
    const lk_op *ops = function->code.ops;
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t at = function->code.op_count - 1; at-- > 0;) {
            const lk_op *op = &ops[at];
            unsigned ahead = 0;
            if (op->guard ||
                (op->kind != OP_BRANCH && op->kind != OP_RETURN && op->kind != OP_EXIT))
                ahead = with_own(function, op + 1, notes[at + 1].ahead);
            for (int64_t to = op->offset; to < lk_end_of_targets(&function->code, op); to++)
                ahead |= with_own(function, &ops[to], notes[to].ahead);
            changed |= ahead != notes[at].ahead;
            notes[at].ahead = (uint8_t)ahead;
        }
    }
}

static bool is_half_shuffle(const lk_code *code, const lk_plan *plan, size_t at, const lk_op *model)
{
    const lk_op *op = &code->ops[at];
    bool alike = op->kind == OP_SHUFFLE && op->mode == model->mode && plan->notes[at].dying & 1 &&
                 !plan->notes[at].has_second_result;
    for (unsigned i = 1; alike && i < 4; i++)
        alike = op->operand[op->results + i].at == model->operand[model->results + i].at &&
                op->operand[op->results + i].at != model->operand[0].at;
    return alike;
}

static bool shuffles_double(const lk_code *code, const lk_plan *plan, size_t at)
{
    const lk_op *op = &code->ops[at];
    for (size_t i = 0; i < DOUBLE_SHUFFLE; i++)
        if (at + i == code->op_count || op[i].guard ||
            (i > 0 && code->liveness.run_at[at + i] != LK_NO_RUN))
            return false;
    if (op[0].vector != lk_vector_halves[0] || op[1].vector != lk_vector_halves[1] ||
        op[4].vector != lk_vector_join || op[4].kind != OP_VECTOR ||
        op[0].operand[1].at != op[1].operand[1].at || op[0].operand[0].at == op[1].operand[0].at ||
        (plan->notes[at + 4].dying & 3) != 3 || !is_half_shuffle(code, plan, at + 2, op + 2) ||
        !is_half_shuffle(code, plan, at + 3, op + 2))
        return false;
    const unsigned low = op[2].operand[op[2].results].at == op[0].operand[0].at ? 2 : 3;
    bool fits = op[2].operand[0].at != op[3].operand[0].at &&
                op[2].operand[0].at != op[3].operand[op[3].results].at;
    for (unsigned half = 0; half < 2; half++) {
        const lk_op *shuffle = &op[half ? 5 - low : low];
        fits &= shuffle->operand[shuffle->results].at == op[half].operand[0].at &&
                shuffle->operand[0].at == op[4].operand[1 + half].at;
        for (unsigned i = 1; i < 4; i++)
            fits &= op[2].operand[op[2].results + i].at != op[half].operand[0].at;
    }
    return fits;
}

static bool is_unusual(const lk_op *op)
{
    const bool wide = type_bytes(op->type) == 8;
    bool unusual = op->kind == OP_ATOMIC && op->elements > 1;
    for (unsigned i = 0; i < op->results + op->sources; i++)
        unusual |= i != op->results && (op->kind == OP_ATOMIC ? op->operand[i].wide != wide
                                                              : wide && !op->operand[i].wide);
    return unusual;
}

static bool may_be_linear(const lk_op *op)
{
    if (op->kind > OP_SCALAR || op->results != 1 || op->sources == 0 || op->type == TYPE_PRED)
        return false;
    if (op->linearity == LINEAR_NOT)
        return op->kind == OP_VECTOR && type_bytes(op->type) >= 4 &&
               (op->scalar == lk_scalar_negate || op->scalar == lk_scalar_not);
    return op->linearity != LINEAR_SELECT && (op->linearity != LINEAR_COMPARE || op->sources == 2);
}

static bool feeds_store(const lk_code *code, const lk_plan *plan, size_t first)
{
    const lk_op *producer = &code->ops[first];
    const lk_operand result = producer->operand[0];
    for (size_t at = first + 1; producer->kind == OP_VECTOR && !producer->guard &&
                                at < code->op_count && at < first + ADDRESS_INSTRUCTIONS;
         at++) {
        const lk_op *op = &code->ops[at];
        if (op->guard || code->liveness.run_at[at] != LK_NO_RUN)
            return false;
        if (op->kind == OP_STORE)
            return (op->space == SPACE_GLOBAL || op->space == SPACE_SHARED) && op->elements == 1 &&
                   op->operand[1].at == result.at && op->operand[0].at != result.at &&
                   plan->notes[at].dying & 2 && type_bytes(op->type) == (result.wide ? 8 : 4);
        if (op->kind != OP_VECTOR || op->linearity < LINEAR_MOVE || op->linearity > LINEAR_SHIFT)
            return false;
        for (unsigned i = 0; i <= op->sources; i++)
            if (op->operand[i].at == result.at)
                return false;
    }
    return false;
}

/* The one instruction that reads a result, a little further on in the same run; or 0. */
static size_t only_reader(const lk_code *code, const lk_plan *plan, size_t first)
{
    const int32_t result = code->ops[first].operand[0].at;
    for (size_t at = first + 1; at < code->op_count && at < first + ADDRESS_INSTRUCTIONS; at++) {
        const lk_op *op = &code->ops[at];
        if (op->guard || op->kind > OP_STORE || code->liveness.run_at[at] != LK_NO_RUN)
            return 0;
        for (unsigned i = 0; i < op->results + op->sources; i++)
            if (op->operand[i].at == result && i >= op->results)
                return op->sources == 2 && plan->notes[at].dying >> (i - op->results) & 1 ? at : 0;
    }
    return 0;
}

static uint8_t find_test(const lk_code *code, const lk_plan *plan, size_t first)
{
    size_t at = first;
    while (at - first < UINT8_MAX / 2 && code->ops[at].linearity == LINEAR_OR &&
           may_be_linear(&code->ops[at]) && !code->ops[at].guard) {
        at = only_reader(code, plan, at);
        if (at == 0)
            return 0;
    }
    const lk_op *test = &code->ops[at];
    return (test->linearity == LINEAR_AND || test->linearity == LINEAR_COMPARE) &&
                   may_be_linear(test) && test->operand[2].at < 0
               ? (uint8_t)(at - first)
               : 0;
}

static void note_instruction(const lk_code *code, lk_plan *plan, size_t at)
{
    const lk_op *op = &code->ops[at];
    lk_note *note = &plan->notes[at];
    note->site = plan->site_count;
    plan->site_count += op->kind == OP_COPY ? 2 : is_access(op) || lk_is_fetch(op);
    note->vector = op->vector;
    note->is_brief = op->kind == OP_LOAD
                         ? is_brief(code, plan, at)
                         : op->linearity == LINEAR_MOVE && is_brief_move(code, plan, at);
    const bool is_reciprocal = lk_may_be_reciprocal(code, op);
    plan->has_reciprocals |= is_reciprocal;
    note->may_divide =
        is_reciprocal || (plan->has_reciprocals && op->kind == OP_VECTOR &&
                          (op->linearity == LINEAR_ADD || op->linearity == LINEAR_SHIFT_RIGHT));
    note->divides =
        is_reciprocal || op->linearity == LINEAR_DIVIDE || op->linearity == LINEAR_REMAINDER;
    note->may_be_linear = !is_reciprocal && may_be_linear(op);
    note->needs_lanes = op->kind == OP_VECTOR && !op->linearity && !note->may_be_linear &&
                        !note->may_divide && op->type != TYPE_PRED;
    note->tested_after = find_test(code, plan, at);
    note->feeds_store = feeds_store(code, plan, at);
    note->shuffles_double = shuffles_double(code, plan, at);
    note->is_unusual = is_access(op) && is_unusual(op);
    plan->has_atomics |= op->kind == OP_ATOMIC;
    plan->uses_warps |=
        is_collective(op) || op->kind == OP_ACTIVE_MASK ||
        (op->kind == OP_SPECIAL && op->offset >= SPECIAL_LANE && op->offset <= SPECIAL_WARP);
    plan->steers_by_memory |=
        op->kind == OP_CALL || op->kind == OP_COPY || (may_be_global(op) && note->steers);
}

static lk_plan *make_plan(const lk_ptx_function *function)
{
    const lk_code *code = &function->code;
    lk_plan *plan = calloc(1, sizeof *plan + code->op_count * sizeof *plan->notes);
    if (!plan || !note_needs(code, plan, NULL) || !note_needs(code, plan, needs_to_steer) ||
        !note_needs(code, plan, needs_to_address) ||
        (function->is_kernel && !lk_find_mergers(code, plan->mergers))) {
        free(plan);
        return NULL;
    }
    plan->reduces_for_kokkos = strstr(function->signature.name, "cuda_parallel_launch_") &&
                               strstr(function->signature.name, "_memoryINS0_14ParallelReduceI");
    look_ahead(function, plan->notes);
    for (size_t at = 0; at < code->op_count; at++)
        note_instruction(code, plan, at);
    return plan;
}

void lk_refine_plan(const lk_code *code)
{
    lk_plan *plan = code->plan;
    plan->is_refined = plan->is_refined ||
                       (note_needs(code, plan, needs_shape) && note_needs(code, plan, needs_nan));
}

lk_plan *lk_plan_for(const lk_ptx_function *function)
{
    lk_plan **place = &((lk_ptx_function *)function)->code.plan,
            *known = __atomic_load_n(place, __ATOMIC_ACQUIRE);
    if (known || !function->body || function->has_register_params || !function->code.liveness.sets)
        return known;
    lk_plan *made = make_plan(function);
    if (__atomic_compare_exchange_n(place, &known, made, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
        return made;
    free(made);
    return known;
}
