#include "ptx/execute/nan_idioms.h"

#include <fnmatch.h>
#include <stdio.h>

#define INF "0@([fF]7F800000|[dD]7FF0000000000000)"
#define TOOLKIT_NAN "0@([fF]7FFFFFFF|[dD]FFF8000000000000)"

static const char logarithm[] = "the logarithm of a number that is not positive";
static const char exponential[] = "an exponential or hyperbolic function";
static const char arc[] = "the arc sine or arc cosine of a number beyond 1";
static const char no_remainder[] = "the remainder of a division by zero";
static const char power_of_zero[] = "a negative power of zero";

/* An instruction, and another within `reach` before it or, if that is negative, after it. */
static const struct {
    const char *text, *beside;
    int reach;
    bool shows_argument;
    const char *words;
} idioms[] = {
    {"fma.rn.f*", "mov.f*" INF, 1, false, logarithm},
    {"selp.f*, 0@([fF]FF8|[dD]FFF)+(0), %*", "mov.f*" INF, 8, false, logarithm},
    {"add*.f64*, " INF, "selp.f64*", -1, true, exponential},
    {"selp.f*, " INF ", %*", "setp.@(le*" INF "|g*0?@(408633CE8FB9F87E|42B40000|43000000))", 1,
     true, exponential},
    {"selp.f64*, 0d*, " INF ", %*", "setp.gtu.f64*" INF, -2, true, exponential},
    {"selp.f64*, 0d*, " INF ", %*", "setp.gtu.f64*" INF, 1, true, exponential},
    {"selp.f32*, 0f00000000, " INF ", %*", "setp.gt.f32*0f43180000", 2, false,
     "a power that is too large"},
    {"@(selp|mov).f*" TOOLKIT_NAN "*", "cvt.r?i.f*", 5, false,
     "a fractional power of a negative number"},
    {"xor.b32*, 2139095040", "add*.f32*", 2, false, power_of_zero},
    {"or.b32*, 2146435072", "selp.b32*, 0, %*", 2, false, power_of_zero},
    {"mul.rn.f64*", "mov.f*" INF, 1, false, arc},
    {"selp.f64*, " TOOLKIT_NAN ", %*", "setp.lt.s32*, 0", 1, false, arc},
    {"mov.f64*" TOOLKIT_NAN, "setp.eq.f64*, 0d+(0)", 1, false, no_remainder},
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

/* Arithmetic has the value as its first operand. A constant is chosen by testing it. */
static lk_operand argument_of(const lk_ptx_function *function, const lk_op *op)
{
    static const int places[] = {-1, -2, -3, 1};
    if (reads_as(function, op, "@(fma|add|mul).*"))
        return op->operand[1];
    for (size_t i = 0; i < LK_COUNT(places); i++) {
        if (op - function->code.ops < -places[i])
            continue;
        const lk_op *test = op + places[i];
        lk_operand tested = {0};
        if (reads_as(function, test, "@(@(setp.*|abs).f@(32|64)|mov.b64*\\{*\\}, )*"))
            tested = test->operand[test->results];
        tested.type = tested.wide ? TYPE_F64 : tested.type;
        if (type_is_float(tested.type))
            return tested;
    }
    return (lk_operand){0};
}

/* Newer toolkits clamp the argument of expm1f, and overflow much later, as they double the result.
 * Returns the instruction that takes the argument's size, or NULL. */
static const lk_op *clamp_before(const lk_ptx_function *function, const lk_op *op)
{
    enum { REACH = 42 };
    if (!reads_as(function, op, "add*.f32*") || op->operand[1].at != op->operand[2].at)
        return NULL;
    for (const lk_op *test = op; test > function->code.ops && op - test < REACH; test--)
        if (reads_as(function, test, "setp.gt.f32*0f42B17218") &&
            reads_as(function, test - 1, "abs.f32*"))
            return test - 1;
    return NULL;
}

/* In single precision, a remainder has one NaN for a zero divisor and for arguments that are not
 * finite. */
static bool tests_divisor(const lk_ptx_function *function, const lk_op *op)
{
    return reads_as(function, op, "setp.leu.f32*0f00000000") &&
           has_beside(function, op, "selp.f32*, " TOOLKIT_NAN ", %*", -4) &&
           has_beside(function, op, "and.b32*, -8388608", -3);
}

lk_nan_idiom lk_nan_idiom_at(const lk_ptx_function *function, const lk_op *op)
{
    if (op->operand[0].type == TYPE_PRED)
        return tests_divisor(function, op) ? (lk_nan_idiom){no_remainder, .tests_divisor = true}
                                           : (lk_nan_idiom){0};
    const lk_op *clamp = clamp_before(function, op);
    if (clamp)
        return (lk_nan_idiom){exponential, clamp->operand[1], .shows_argument = true};
    for (size_t i = 0; i < LK_COUNT(idioms); i++)
        if (reads_as(function, op, idioms[i].text) &&
            has_beside(function, op, idioms[i].beside, idioms[i].reach))
            return (lk_nan_idiom){idioms[i].words, argument_of(function, op),
                                  .shows_argument = idioms[i].shows_argument};
    return (lk_nan_idiom){0};
}
