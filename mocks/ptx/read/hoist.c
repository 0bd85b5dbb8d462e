/* Takes out of a kernel what all its threads would compute alike from the parameters and the shape
 * of the launch. Those instructions run once a launch, and their results become constants. */
#include "ptx/read/decoder.h"

#include <internal/list.h>

/* Past this, constants would crowd the registers out of the cache. */
enum { MOST_HOISTED_BYTES = 24 * 1024 };

typedef struct {
    unsigned definitions;
    bool guards;
    int32_t constant_at; /* 0 unless it was hoisted */
} register_use;

static void count_definitions(const lk_code *code, register_use *uses)
{
    for (const lk_op *op = code->ops; op < code->ops + code->op_count; op++) {
        if (op->guard)
            uses[op->guard_at].guards = true;
        for (unsigned i = 0; i < op->results; i++)
            uses[op->operand[i].at].definitions++;
    }
}

static bool is_shape(const lk_op *op)
{
    return op->kind == OP_SPECIAL && ((op->offset >= SPECIAL_NTID && op->offset < SPECIAL_CTAID) ||
                                      (op->offset >= SPECIAL_NCTAID && op->offset < SPECIAL_LANE));
}

static bool can_hoist(const lk_op *op, const register_use *uses)
{
    if (op->guard || !(op->kind == OP_VECTOR || op->kind == OP_SCALAR ||
                       op->kind == OP_LOAD_PARAM || is_shape(op)))
        return false;
    for (unsigned i = 0; i < op->results + op->sources; i++) {
        const int32_t at = op->operand[i].at;
        if (i < op->results ? uses[at].definitions != 1 || uses[at].guards
                            : at >= 0 && !uses[at].constant_at)
            return false;
    }
    return true;
}

static void use_constants(lk_op *ops, size_t count, const register_use *uses)
{
    for (lk_op *op = ops; op < ops + count; op++) {
        for (unsigned i = 0; i < op->results + op->sources; i++)
            if (op->operand[i].at >= 0 && uses[op->operand[i].at].constant_at)
                op->operand[i].at = uses[op->operand[i].at].constant_at;
        if (op->linearity == LINEAR_AND && op->operand[1].at < 0 && op->operand[2].at >= 0) {
            const lk_operand mask = op->operand[1]; /* which is looked for in second place */
            op->operand[1] = op->operand[2];
            op->operand[2] = mask;
        }
    }
}

/* A special register is read into a spare one, which its instruction then moves. */
static bool is_moved_special(const lk_op *op, const lk_op *next)
{
    return op->kind == OP_SPECIAL && !is_shape(op) && !op->guard && next->kind == OP_VECTOR &&
           next->linearity == LINEAR_MOVE && !next->guard && next->space == SPACE_GENERIC &&
           next->sources == 1 && next->operand[1].at == op->operand[0].at &&
           next->operand[0].wide == op->operand[0].wide &&
           next->operand[1].wide == op->operand[0].wide;
}

/* `new_place` learns where each instruction, or else the next that stays, now stands. */
static bool move_out(lk_code *code, register_use *uses, uint32_t *new_place)
{
    const size_t limit = code->constant_bytes + MOST_HOISTED_BYTES;
    size_t kept = 0;
    for (size_t at = 0; at < code->op_count; at++) {
        const lk_op op = code->ops[at];
        new_place[at] = (uint32_t)kept;
        if (at + 1 < code->op_count && is_moved_special(&op, &code->ops[at + 1])) {
            const lk_operand result = code->ops[at + 1].operand[0];
            new_place[++at] = (uint32_t)kept;
            code->ops[kept] = op;
            code->ops[kept++].operand[0] = result;
            continue;
        }
        if (code->constant_bytes >= limit || !can_hoist(&op, uses)) {
            code->ops[kept++] = op;
            continue;
        }
        lk_op *hoisted = LK_APPEND(code->hoisted, code->hoisted_count);
        if (!hoisted)
            return false;
        *hoisted = op;
        for (unsigned i = 0; i < op.results; i++) {
            code->constant_bytes += op.operand[i].wide ? WIDE_BYTES : NARROW_BYTES;
            uses[op.operand[i].at].constant_at = -(int32_t)code->constant_bytes;
        }
    }
    code->op_count = kept;
    return true;
}

bool lk_hoist(lk_code *code, size_t register_count)
{
    register_use *uses = calloc(register_count, sizeof *uses);
    uint32_t *new_place = calloc(code->op_count, sizeof *new_place);
    if (uses)
        count_definitions(code, uses);
    const bool done = uses && new_place && move_out(code, uses, new_place);
    if (done) {
        use_constants(code->ops, code->op_count, uses);
        if (code->hoisted)
            use_constants(code->hoisted, code->hoisted_count, uses);
        for (lk_op *op = code->ops; op < code->ops + code->op_count; op++)
            if (op->kind == OP_BRANCH || op->kind == OP_BRANCH_TABLE)
                op->offset = new_place[op->offset];
    }
    free(uses);
    free(new_place);
    return done;
}
