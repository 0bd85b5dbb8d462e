#include "ptx/execute/nan_idioms.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>

#define INF "0@([fF]7F800000|[dD]7FF0000000000000)"
#define MINUS_INF "0@([fF]FF800000|[dD]FFF0000000000000)"
#define ZERO ", 0[fFdD]+(0)"
#define ZERO_TEST "setp.eq.f*" ZERO
#define TOOLKIT_NAN "0@([fF]7FFFFFFF|[dD]FFF8000000000000)"

static const char logarithm[] = "the logarithm of a number that is not positive";
static const char exponential[] = "an exponential or hyperbolic function";
static const char arc[] = "the arc sine or arc cosine of a number beyond 1";
static const char no_remainder[] = "the remainder of a division by zero";
static const char power_of_zero[] = "a negative power of zero";
static const char gamma_function[] = "a gamma function";
static const char bessel[] = "a Bessel function of an argument or order that is too small";

enum { ANYWHERE = INT_MAX };

/* An instruction within `reach` before another or, if that is negative, after it. */
typedef struct {
    const char *text;
    int reach;
} neighbour;

typedef struct {
    const char *text;
    neighbour beside[2];
    lk_nan_idiom idiom;
} pattern;

#define RESULT(what) {IDIOM_RESULT, .words = what}
#define RESULT_OF_ARGUMENT(what) {IDIOM_RESULT, .words = what, .shows_argument = true}
/* The factor sqrt(2 / pi) of their asymptotic forms. */
#define IN_BESSEL {"mul*0?@(3F4C422A|3FE9884533D43651)", ANYWHERE}

/* The first that matches counts. */
static const pattern patterns[] = {
    {"fma.rn.f*", {{"mov.f*" INF, 1}}, RESULT(logarithm)},
    {"selp.f*, " MINUS_INF ", %*", {{"mov.f*" INF, 8}}, RESULT(logarithm)},
    {"selp.f32*, " MINUS_INF ", %*", {{"clz.b32*", 5}, {ZERO_TEST, 1}}, RESULT(logarithm)},
    {"mov.f64*" MINUS_INF, {{ZERO_TEST, 1}, {"setp.eq.f64*" INF, 4}}, RESULT(logarithm)},
    {"add*.f64*, " INF, {{"selp.f64*", -1}}, RESULT_OF_ARGUMENT(exponential)},
    {"add*.f64*, " INF, {{"setp.geu.f32*0f40874800", -1}}, RESULT(exponential)},
    {"selp.f*, " INF ", %*",
     {{"setp.@(le*" INF "|g*0?@(408633CE8FB9F87E|42B40000|43000000))", 1}},
     RESULT_OF_ARGUMENT(exponential)},
    {"selp.f64*, 0d*, " INF ", %*", {{"setp.gtu.f64*" INF, -2}}, RESULT_OF_ARGUMENT(exponential)},
    {"selp.f64*, 0d*, " INF ", %*", {{"setp.gtu.f64*" INF, 1}}, RESULT_OF_ARGUMENT(exponential)},
    {"selp.f32*, 0f00000000, " INF ", %*",
     {{"setp.gt.f32*0f43180000", 2}},
     RESULT("a power that is too large")},
    {"mov.f*" TOOLKIT_NAN, {{"cvt.rzi.f*", 2}, {"setp.eq.f*", 1}}, RESULT(gamma_function)},
    {"@(selp|mov).f*" TOOLKIT_NAN "*",
     {{"cvt.r?i.f*", 5}},
     RESULT("a fractional power of a negative number")},
    {"xor.b32*, 2139095040", {{"add*.f32*", 3}}, RESULT(power_of_zero)},
    {"xor.b32*, 2146435072", {{"setp.eq.f64*, %*, %*", 4}}, RESULT(power_of_zero)},
    {"or.b32*, 2146435072", {{"selp.b32*, 0, %*", 2}}, RESULT(power_of_zero)},
    {"mul.rn.f64*", {{"mov.f*" INF, 1}}, RESULT(arc)},
    {"selp.f64*, " TOOLKIT_NAN ", %*", {{"setp.lt.s32*, 0", 1}}, RESULT(arc)},
    {"mov.f64*" TOOLKIT_NAN, {{ZERO_TEST, 1}}, RESULT(no_remainder)},
    {"mov.f*" INF, {{"cvt.r[mz]i.f*", 2}, {"setp.eq.f*", 1}}, RESULT(gamma_function)},
    {"selp.f32*, " INF ", %*",
     {{ZERO_TEST, 1}, {"setp.lt.f32*0f1FEC1E4A", ANYWHERE}},
     RESULT(gamma_function)},
    {"selp.f64*, " INF ", %*", {{"setp.ge.f64*0d406573FAE561F648", 1}}, RESULT(gamma_function)},
    {"selp.f64*, " INF ", " TOOLKIT_NAN ", %*",
     {{"setp.eq.f64*0d3FF0000000000000", 1}},
     RESULT("the inverse error function of a number that is not between -1 and 1")},
    {"selp.f*, " TOOLKIT_NAN ", %*", {{"setp.lt.f*" ZERO, 1}, IN_BESSEL}, RESULT(bessel)},
    {"selp.f*, " TOOLKIT_NAN ", %*", {{"@(fma|add).rn.f*", 1}, IN_BESSEL}, RESULT(bessel)},
    {"selp.f64*, " MINUS_INF ", " TOOLKIT_NAN ", %*", {{ZERO_TEST, 1}, IN_BESSEL}, RESULT(bessel)},
    {"mov.f*" TOOLKIT_NAN, {{"setp.lt.s32*, 0", 3}, IN_BESSEL}, RESULT(bessel)},
    {"mov.f*" MINUS_INF,
     {{"setp.l@(e*" INF "|t*0d000730D67819E8D2)", 2}, IN_BESSEL},
     RESULT(bessel)},

    /* In single precision, a remainder has one NaN for a zero divisor and for arguments that are
     * not finite. */
    {"setp.leu.f32*" ZERO,
     {{"setp.gt.u32*, 2139095039", 1}, {"selp.f32*, " TOOLKIT_NAN ", %*", -4}},
     {IDIOM_TESTS_DIVISOR, .words = no_remainder}},
    {"setp.gt.u32*, 2139095039", {{"setp.leu.f32*" ZERO, -1}}, {IDIOM_HIDES_ARGUMENT, .extent = 1}},
    /* atanhf and tgammaf */
    {"setp.gt.f32*0f7E800000",
     {{"selp.f32*, 0fC0000000, %*", -1}},
     {IDIOM_HIDES_ARGUMENT, .extent = 52}},
    {"setp.gt.f32*0f42246666",
     {{"selp.f32*, 0f42246666, %*", -1}},
     {IDIOM_HIDES_ARGUMENT, .extent = 110}},

    /* expf and exp10f, expm1f, powf */
    {"fma.rn.f32*", {{"fma.rm.f32*", 6}, {"ex2.approx.ftz.f32*", -6}}, {.kind = IDIOM_VANISHES}},
    {"mul*.f32*, 0f3FB8AA3B", {{"setp.lt.f32*0f3ED1EB85", -3}}, {.kind = IDIOM_VANISHES}},
    {"mul.rn.f32*",
     {{"add.rn.f32*", 1}, {"setp.gt.f32*0f43180000", -36}},
     {.kind = IDIOM_VANISHES}},
    /* erff, single-precision remainders, cube roots, sinpif, rnorm3d and rnorm4d, jn and pow */
    {"fma.rn.f32*", {{"selp.f32*, 0f38EB4C3A, 0f38B1E96A, %*", 15}}, {.kind = IDIOM_HARMLESS}},
    {"mul*.f32*, 0f4B000000", {{"setp.gtu.f32*", -1}}, {.kind = IDIOM_HARMLESS}},
    {"add*.f32*",
     {{"setp.@(gt|ltu).f32*, %*, %*", -1}, {"div.approx.f32*", 30}},
     {.kind = IDIOM_HARMLESS}},
    {"add*.f*",
     {{"setp.eq.f*, %*, %*", -1}, {"mul*.f32*0f?@(F2|EA)AAAAB", 50}},
     {.kind = IDIOM_HARMLESS}},
    {"add*.f32*",
     {{"cvt.rni.f32.f32*", -1}, {"mov.f32*0fBF17ACC9", -30}},
     {.kind = IDIOM_HARMLESS}},
    {"add*.f64*", {{"@(abs|add*).f64*", 1}, {"and.b32*, -4194304", -14}}, {.kind = IDIOM_HARMLESS}},
    {"cvt.rn.f32.f64*", {{"setp.*0d430C6BF526340000", -3}, IN_BESSEL}, {.kind = IDIOM_HARMLESS}},
    {"add*.f64*",
     {{"and.b32*, 2146435072", -3}, {"setp.ne.s32*, 2146435072", -4}},
     {.kind = IDIOM_HARMLESS}},
};

static bool reads_as(const lk_ptx_function *function, const lk_op *op, const char *wanted)
{
    const lk_code *code = &function->code;
    if (op < code->ops || op >= code->ops + code->op_count)
        return false;
    const char *text = lk_module_site(function->module, op->site)->text;
    char instruction[160];
    (void)snprintf(instruction, sizeof instruction, "%.*s", (int)strcspn(text, ";"), text);
    return fnmatch(wanted, instruction, FNM_EXTMATCH) == 0;
}

static bool has_beside(const lk_ptx_function *function, const lk_op *op, neighbour wanted)
{
    const ptrdiff_t index = op - function->code.ops, count = (ptrdiff_t)function->code.op_count;
    const ptrdiff_t first = wanted.reach > 0 ? index - wanted.reach : index + 1;
    const ptrdiff_t end = wanted.reach == ANYWHERE ? count
                          : wanted.reach > 0       ? index
                                                   : first - wanted.reach;
    for (ptrdiff_t at = first < 0 ? 0 : first; at < end && at < count; at++)
        if (reads_as(function, function->code.ops + at, wanted.text))
            return true;
    return !wanted.text;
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
        if (type_is_float(tested.type) && (tested.wide || !op->operand[0].wide))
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

lk_nan_idiom lk_nan_idiom_at(const lk_ptx_function *function, const lk_op *op)
{
    const lk_op *clamp = clamp_before(function, op);
    if (clamp)
        return (lk_nan_idiom){IDIOM_RESULT, exponential, clamp->operand[1], .shows_argument = true};
    for (const pattern *each = patterns; each < patterns + LK_COUNT(patterns); each++)
        if (reads_as(function, op, each->text) && has_beside(function, op, each->beside[0]) &&
            has_beside(function, op, each->beside[1])) {
            lk_nan_idiom found = each->idiom;
            found.argument = argument_of(function, op);
            return found;
        }
    return (lk_nan_idiom){0};
}
