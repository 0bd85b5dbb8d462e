#include "ptx/execute/nan_idioms.h"

#include <fnmatch.h>
#include <stdio.h>

#define INF "0@([fF]7F800000|[dD]7FF0000000000000)"

/* An instruction, and another within `reach` before it or, if that is negative, after it. */
static const struct {
    const char *text, *beside;
    int reach;
} idioms[] = {
    {"fma.rn.f*", "mov.f*" INF, 1},                                      /* log of a negative */
    {"selp.f*, 0@([fF]FF8|[dD]FFF)+(0), %*", "mov.f*" INF, 8},           /* log of zero */
    {"add.f64*, " INF, "selp.f64*", -1},                                 /* exp */
    {"mul.rn.f64*", "mov.f*" INF, 1},                                    /* acos, asin */
    {"selp.f*, " INF ", %*", "setp.le.f*" INF, 1},                       /* cosh */
    {"selp.f32*, " INF ", %*", "setp.*f32*0[fF]4@(2B40000|3180000)", 3}, /* coshf, sinhf, powf */
    {"@(selp|mov).f*0@([fF]7FFFFFFF|[dD]FFF8+(0))*", "cvt.r?i.f*", 5},   /* pow of a negative */
    {"xor.b32*, 2139095040", "add.f32*", 2},                             /* powf of zero */
    {"or.b32*, 2146435072", "selp.b32*, 0, %*", 2},                      /* pow of zero */
};

static bool reads_as(const lk_ptx_function *function, const lk_op *op, const char *pattern)
{
    const lk_code *code = &function->code;
    if (op < code->ops || op >= code->ops + code->op_count)
        return false;
    const char *text = lk_module_site(function->module, op->site)->text;
    char instruction[160];
    (void)snprintf(instruction, sizeof instruction, "%.*s", (int)strcspn(text, ";"), text);
    return fnmatch(pattern, instruction, FNM_EXTMATCH) == 0;
}

static bool has_beside(const lk_ptx_function *function, const lk_op *op, const char *pattern,
                       int reach)
{
    const ptrdiff_t index = op - function->code.ops;
    for (; reach; reach -= reach > 0 ? 1 : -1)
        if (index >= reach && reads_as(function, op - reach, pattern))
            return true;
    return false;
}

/* Arithmetic has the value as its first operand. A constant is chosen by comparing it. */
static lk_operand argument_of(const lk_ptx_function *function, const lk_op *op)
{
    if (reads_as(function, op, "@(fma|add|mul).*"))
        return op->operand[1];
    for (const lk_op *before = op; before > function->code.ops && op - before < 3;)
        if (reads_as(function, --before, "setp.*.f@(32|64)*"))
            return before->operand[before->results];
    return (lk_operand){0};
}

lk_nan_idiom lk_nan_idiom_at(const lk_ptx_function *function, const lk_op *op)
{
    for (size_t i = 0; i < LK_COUNT(idioms); i++)
        if (reads_as(function, op, idioms[i].text) &&
            has_beside(function, op, idioms[i].beside, idioms[i].reach))
            return (lk_nan_idiom){true, argument_of(function, op),
                                  type_is_float(op->type) ? op->type : TYPE_F32};
    return (lk_nan_idiom){0};
}
