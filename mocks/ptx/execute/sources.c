#include "ptx/execute/sources.h"

#include "ptx/lanes.h"
#include "ptx/semantics/vector.h"

#include <ctype.h>
#include <internal/convert.h>
#include <inttypes.h>
#include <stdio.h>

const char *lk_text_of(const lk_ptx_function *function, const lk_op *op)
{
    return lk_module_site(function->module, op->site)->text;
}

/* Whether a name stands in the text before `end`. */
static bool mentions(const char *text, const char *end, const char *name, size_t length)
{
    for (const char *at = text; (at = memmem(at, (size_t)(end - at), name, length)) != NULL; at++)
        if (!isalnum((unsigned char)at[length]))
            return true;
    return false;
}

/* The latest instruction that writes a register before `user` reads it, or NULL. Another register
 * may have had its place in between. */
static const lk_op *writer_of(const lk_ptx_function *function, const lk_op *user, int32_t at)
{
    const char *use = lk_text_of(function, user), *end = use + strcspn(use, ";");
    for (const lk_op *op = user; at >= 0 && op-- > function->code.ops;) {
        if (op->results == 0 || op->operand[0].at != at)
            continue;
        const char *own = lk_text_of(function, op), *name = own + strcspn(own, " \t");
        name += strspn(name, " \t");
        if (*name == '{' || user->kind == OP_BRANCH ||
            mentions(use, end, name, strcspn(name, ",| \t")))
            return op;
    }
    return NULL;
}

static uint64_t constant_of(const lk_ptx_function *function, lk_operand operand)
{
    const lk_code *code = &function->code;
    return lk_word_at(code->constants + code->constant_bytes + operand.at, operand.wide ? 8 : 4);
}

static bool passes_on(const lk_ptx_function *function, const lk_op *op)
{
    const char *text = lk_text_of(function, op);
    if (op->kind > OP_SCALAR || op->guard)
        return false;
    if (lk_starts_with(text, "and.b32"))
        return op->operand[2].at < 0 && constant_of(function, op->operand[2]) == INT32_MAX;
    return op->sources == 1 && (lk_starts_with(text, "mov.") || lk_starts_with(text, "abs.f"));
}

lk_source lk_source_at(const lk_ptx_function *function, const lk_op *op, unsigned source)
{
    lk_operand operand = op->operand[op->results + source];
    const lk_ptx_type used_as = operand.type;
    lk_source found = {"%", type_is_float(used_as) ? used_as : TYPE_NONE, false};
    while ((op = writer_of(function, op, operand.at)) != NULL && passes_on(function, op)) {
        operand = op->operand[op->results];
        found.is_high_word |= op->vector == lk_vector_halves[1];
    }
    if (op && type_is_float(op->operand[0].type))
        found.type = op->operand[0].type;
    const uint64_t value = operand.at < 0 ? constant_of(function, operand) : 0;
    if (op)
        (void)snprintf(found.name, sizeof found.name, "%%%td", op - function->code.ops);
    else if (operand.at < 0 && used_as == TYPE_F32)
        (void)snprintf(found.name, sizeof found.name, "0f%08" PRIX32, (uint32_t)value);
    else if (operand.at < 0 && used_as == TYPE_F64)
        (void)snprintf(found.name, sizeof found.name, "0d%016" PRIX64, value);
    else if (operand.at < 0)
        (void)snprintf(found.name, sizeof found.name, "%" PRId32, (int32_t)value);
    return found;
}

void lk_normal_text(const lk_ptx_function *function, const lk_op *op, char text[LK_NORMAL_TEXT])
{
    enum { LONGEST_NAME = 32, MOST_SOURCES = 3 };
    const char *own = lk_text_of(function, op);
    const size_t name = strcspn(own, " \t;");
    int length =
        snprintf(text, LK_NORMAL_TEXT, "%.*s %%%td", name < LONGEST_NAME ? (int)name : LONGEST_NAME,
                 own, op - function->code.ops);
    for (unsigned i = 0; op->kind <= OP_SCALAR && i < op->sources && i < MOST_SOURCES; i++)
        length += snprintf(text + length, LK_NORMAL_TEXT - (size_t)length, ", %s",
                           lk_source_at(function, op, i).name);
}

static unsigned add_tests(const lk_ptx_function *function, const lk_op *user, int32_t predicate,
                          const lk_op **tests, unsigned count, unsigned depth)
{
    const lk_op *op = depth < LK_MOST_TESTS && count < LK_MOST_TESTS
                          ? writer_of(function, user, predicate)
                          : NULL;
    if (op && lk_starts_with(lk_text_of(function, op), "setp."))
        tests[count++] = op;
    for (unsigned i = 0; op && op->type == TYPE_PRED && i < op->sources; i++)
        count = add_tests(function, op, op->operand[op->results + i].at, tests, count, depth + 1);
    return count;
}

unsigned lk_tests_of(const lk_ptx_function *function, const lk_op *op,
                     const lk_op *tests[LK_MOST_TESTS])
{
    static const ptrdiff_t branch_places[] = {1, 2, -1, -2};
    const lk_code *code = &function->code;
    if (op->linearity == LINEAR_SELECT)
        return add_tests(function, op, op->operand[3].at, tests, 0, 0);
    for (size_t i = 0; op->linearity == LINEAR_MOVE && i < LK_COUNT(branch_places); i++) {
        const size_t at = (size_t)(op - code->ops + branch_places[i]);
        if (at < code->op_count && code->ops[at].kind == OP_BRANCH && code->ops[at].guard)
            return add_tests(function, &code->ops[at], code->ops[at].guard_at, tests, 0, 0);
    }
    return 0;
}
