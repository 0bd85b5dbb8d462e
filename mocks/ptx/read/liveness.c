#include "ptx/read/liveness.h"

#include "ptx/read/decoder.h"

#include <internal/list.h>
#include <limits.h>

enum { MOST_WORDS = 8 << 20, MOST_PASSES = 64 };

static bool ends_run(const lk_op *op)
{
    return op->kind >= OP_BRANCH && op->kind <= OP_BARRIER;
}

static uint32_t number_runs(const lk_code *code, uint32_t *run_at)
{
    for (size_t at = 0; at < code->op_count; at++)
        run_at[at] = at == 0 || code->ops[at].kind == OP_BARRIER || ends_run(&code->ops[at - 1])
                         ? 0
                         : LK_NO_RUN;
    for (const lk_op *op = code->ops; op < code->ops + code->op_count; op++)
        if (op->kind == OP_BRANCH)
            run_at[op->offset] = 0;
    uint32_t count = 0;
    for (size_t at = 0; at < code->op_count; at++)
        run_at[at] = run_at[at] == LK_NO_RUN ? LK_NO_RUN : count++;
    return count;
}

static void add_run(const lk_liveness *liveness, size_t at, uint64_t *live)
{
    const uint64_t *set = lk_live_in_run(liveness, at);
    for (size_t word = 0; word < liveness->words; word++)
        live[word] |= set[word];
}

unsigned lk_liveness_step(const lk_code *code, size_t at, unsigned shift, lk_needs *needs,
                          const lk_liveness *liveness, uint64_t *live)
{
    const lk_op *op = &code->ops[at];
    if (!op->guard && op->kind >= OP_BRANCH && op->kind <= OP_TRAP && op->kind != OP_CALL)
        memset(live, 0, liveness->words * sizeof *live);
    for (int64_t target = op->offset; target < lk_end_of_targets(code, op); target++)
        add_run(liveness, (size_t)target, live);
    unsigned after = 0;
    for (unsigned i = 0; i < op->results + op->sources; i++)
        after |= (unsigned)lk_has_register(live, op->operand[i].at, shift) << i;
    const unsigned needed = needs ? needs(op, after & low_bits(op->results)) : UINT_MAX;
    for (unsigned i = 0; i < op->results + op->sources; i++) {
        if (op->operand[i].at < 0)
            continue;
        const uint32_t number = (uint32_t)op->operand[i].at >> shift;
        if (i >= op->results)
            live[number / 64] |= (uint64_t)(needed >> (i - op->results) & 1) << number % 64;
        else if (!op->guard)
            live[number / 64] &= ~(UINT64_C(1) << number % 64);
    }
    if (op->guard && needed & LK_NEEDS_GUARD)
        live[(op->guard_at >> shift) / 64] |= UINT64_C(1) << (op->guard_at >> shift) % 64;
    return after;
}

bool lk_liveness_find_needed(const lk_code *code, unsigned shift, size_t count, lk_needs *needs,
                             lk_liveness *out)
{
    *out = (lk_liveness){malloc(code->op_count * sizeof *out->run_at), NULL, count / 64 + 1};
    if (!out->run_at)
        return false;
    const size_t runs = number_runs(code, out->run_at), bytes = out->words * sizeof *out->sets;
    if (runs * out->words > MOST_WORDS)
        return true;
    out->sets = calloc(runs + 1, bytes);
    if (!out->sets)
        return false;
    uint64_t *live = out->sets + runs * out->words;
    for (unsigned pass = 0; pass < MOST_PASSES; pass++) {
        bool changed = false;
        for (size_t at = code->op_count; at-- > 0;) {
            lk_liveness_step(code, at, shift, needs, out, live);
            uint64_t *set =
                out->run_at[at] == LK_NO_RUN ? live : out->sets + out->run_at[at] * out->words;
            if (set != live && memcmp(set, live, bytes) != 0) {
                memcpy(set, live, bytes);
                changed = true;
            }
        }
        if (!changed)
            return true;
    }
    free(out->sets);
    out->sets = NULL;
    return true;
}

bool lk_find_unset_registers(lk_code *code, const lk_register_facts *registers, size_t count)
{
    lk_liveness liveness;
    bool done = lk_liveness_find(code, 0, count, &liveness);
    for (size_t number = 0; done && liveness.sets && number < count; number++) {
        if (!(liveness.sets[number / 64] >> number % 64 & 1))
            continue;
        lk_operand *unset = LK_APPEND(code->unset_registers, code->unset_register_count);
        done = unset != NULL;
        if (done && !registers[number].speculated) {
            lk_operand *doubtful = &code->unset_registers[code->doubtful_register_count++];
            *unset = *doubtful;
            unset = doubtful;
        }
        if (done)
            *unset = (lk_operand){(int32_t)number, registers[number].wide, registers[number].type};
    }
    lk_liveness_clear(&liveness);
    return done;
}
