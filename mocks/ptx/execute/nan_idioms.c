#include "ptx/execute/nan_idioms.h"

#include "ptx/execute/non_finite.h"

#include <fnmatch.h>
#include <stdio.h>

/* Patterns are for fnmatch, and but for coefficients they are of lk_normal_text. In them $0 is the
 * instruction's result, $1 its first source, and $t what its test looks at. */
typedef struct {
    const char *text;
    const char *test;        /* one of the comparisons that choose it */
    const char *beside;      /* an instruction within REACH */
    const char *coefficient; /* that only this function has, anywhere in the kernel */
    lk_nan_idiom idiom;
} pattern;

enum { REACH = 48 };

#define INF "0@(f7F800000|d7FF0000000000000)"
#define EITHER_INF "0@(f[7F]F800000|d[7F]FF0000000000000)"
#define TOOLKIT_NAN "0@(f[7F]FFFFFFF|dFFF8000000000000)"
#define CHOICE_OF(value) "@(selp|mov).f*" value "*"
#define WITH_ZERO "*, ?(0[fd])+(0)"
#define WITH_ANOTHER "setp.@(eq|neu).f*, %*, %*"
#define DOUBLING "add*.f* $0, $1, $1"
#define ROUNDING "cvt.r[mz]i.f*"

#define IN_POWF "0f391FCB8E"
#define IN_POW "__internal_accurate_pow"
#define IN_FMODF "192937984"
#define IN_RNORM "2144337920"
#define IN_ARCS "0dBFB3823B180754AF"
#define IN_BESSEL "0?@(3F4C422A|3FE9884533D43651)"
#define IN_GAMMA "@(0f1FEC1E4A|0f42246666|__internal_lgamma_pos|0d406573FAE561F648)"

#define RESULT(what) .idiom = {IDIOM_RESULT, .words = (what)}
#define HARMLESS .idiom = {.kind = IDIOM_HARMLESS}
#define VANISHES .idiom = {.kind = IDIOM_VANISHES}
#define HIDES_FOR(count) .idiom = {IDIOM_HIDES_ARGUMENT, .extent = (count)}

static const char logarithm[] = "the logarithm of a number that is not positive";
static const char exponential[] = "an exponential or hyperbolic function";
static const char arc[] = "the arc sine or arc cosine of a number beyond 1";
static const char no_remainder[] = "the remainder of a division by zero";
static const char power_of_zero[] = "a negative power of zero";
static const char power_of_negative[] = "a fractional power of a negative number";
static const char gamma_function[] = "a gamma function";
static const char bessel[] = "a Bessel function of an argument or order that is too small";

/* The first that matches counts. */
static const pattern patterns[] = {
    {"fma.rn.f*, " INF ", " INF, RESULT(logarithm)},
    {"selp.f*", WITH_ZERO, "fma.rn.f*, $t, " INF ", " INF, RESULT(logarithm)},
    {CHOICE_OF(EITHER_INF), WITH_ZERO, "clz.b*", "@(-118|-1011)", RESULT(logarithm)},

    {"add*.f64*, " INF, .coefficient = "0f4086232B",
     .idiom = {IDIOM_RESULT, .words = exponential, .shows_argument = true}},
    {"sub*.f64*, " INF ", %*", .coefficient = "0f4086232B",
     .idiom = {IDIOM_RESULT, .words = exponential, .argument = 1}},
    {"selp.f64*, 0d*, 0d*", "setp.*.s32*, @(0|-1)", .coefficient = "0f40@(8FF000|733A71|862E43)",
     RESULT(exponential)},
    {CHOICE_OF(EITHER_INF), "setp.*.f64*, " INF, .coefficient = "108253691[01]",
     RESULT(exponential)},
    {CHOICE_OF(EITHER_INF), "*, 0d408633CE8FB9F87E", RESULT(exponential)},
    {CHOICE_OF(EITHER_INF), "*, 0f42B40000", "ex2*", "0f4B40007D", RESULT(exponential)},
    {CHOICE_OF(EITHER_INF), "*, 0f43000000", "ex2*, $t", RESULT(exponential)},

    {CHOICE_OF(EITHER_INF), NULL, "setp.*, 0f@(43|C3)180000", IN_POWF,
     RESULT("a power that is too large")},
    {CHOICE_OF(TOOLKIT_NAN), WITH_ANOTHER, ROUNDING, IN_GAMMA, RESULT(gamma_function)},
    {CHOICE_OF(TOOLKIT_NAN), WITH_ANOTHER, .coefficient = "@(" IN_POWF "|" IN_POW ")",
     RESULT(power_of_negative)},
    {CHOICE_OF(TOOLKIT_NAN), "setp.@(eq|neu).f*", ROUNDING " $t, *", IN_POW,
     RESULT(power_of_negative)},
    {CHOICE_OF(TOOLKIT_NAN), WITH_ZERO, "@(*" IN_POWF "*|setp.@(eq|neu)*, $t, " INF ")", IN_POWF,
     RESULT(power_of_negative)},
    {CHOICE_OF(TOOLKIT_NAN), "setp.*.s32*, @(0|-1)", "call*", IN_POW, RESULT(power_of_negative)},
    {CHOICE_OF(EITHER_INF), "setp.@(eq|neu)" WITH_ZERO, "call*", IN_POW, RESULT(power_of_zero)},
    {"xor.b32*, 2139095040", NULL, "add*.f32 $1, *", RESULT(power_of_zero)},
    {"xor.b32*, 2146435072", NULL, "add*.f64*, $1, $1", "-3145728", RESULT(power_of_zero)},
    {"or.b32*, 2146435072", .coefficient = IN_POW, RESULT(power_of_zero)},

    {"add*.f64*, " INF, .coefficient = IN_RNORM, RESULT("the reciprocal of a norm of zero")},
    {"mul*.f64*, " INF, .coefficient = IN_ARCS, RESULT(arc)},
    {CHOICE_OF(TOOLKIT_NAN), "setp.*.s32*, @(0|-1)", "rsqrt*", IN_ARCS, RESULT(arc)},
    {CHOICE_OF(TOOLKIT_NAN), "setp.@(eq|neu).f64" WITH_ZERO, .coefficient = "4503599627370496",
     RESULT(no_remainder)},
    {CHOICE_OF(TOOLKIT_NAN), "setp.@(leu|gt)" WITH_ZERO, .coefficient = IN_FMODF,
     RESULT(no_remainder)},
    {CHOICE_OF(EITHER_INF), WITH_ANOTHER, ROUNDING, IN_GAMMA, RESULT(gamma_function)},
    {CHOICE_OF(EITHER_INF), "*, 0d406573FAE561F648", RESULT(gamma_function)},
    {"selp.f64*, 0d*, 0d*", "*, 0d3FF0000000000000", .coefficient = "-107210342[45]",
     RESULT("the inverse error function of a number that is not between -1 and 1")},
    {CHOICE_OF(TOOLKIT_NAN), WITH_ZERO, .coefficient = IN_BESSEL, RESULT(bessel)},
    {"mov.f*" EITHER_INF, "setp.*@(" INF "|0d000730D67819E8D2)", .coefficient = IN_BESSEL,
     RESULT(bessel)},

    /* Single-precision remainders, atanhf, tgammaf, and expm1f in newer toolkits */
    {"setp.*.u32*, 2139095039", .coefficient = IN_FMODF, HIDES_FOR(3)},
    {"setp.*.f32*, 0f7E800000", NULL, "selp.f32*0fC0000000*", HIDES_FOR(52)},
    {"setp.*.f32*, 0f42246666", HIDES_FOR(110)},
    {"setp.*.f32*, 0f42B17218", HIDES_FOR(42)},

    /* Exponentials and powers in single precision */
    {"fma.rn*.f32*, 0f@([3B]FB8AA3B|[4C]0549A78), *", .coefficient = "0f4B400001", VANISHES},
    {"mul*.f32*", NULL, "ex2*, $0", VANISHES},
    {"mul*.f32*", NULL, "cvt.rni*.f32.f32*, $0", "@(0f3ED1EB85|" IN_POWF ")", VANISHES},

    /* erff, single-precision remainders, cube roots, sinpif, rnorm3d and rnorm4d, jn and pow */
    {"fma.rn*.f32*", NULL, "@(ex2*, $0|fma.rn*, $0, *)", "0f38EB4C3A", HARMLESS},
    {"mul*.f32*, 0f4B000000", NULL, "setp.*, $0", IN_FMODF, HARMLESS},
    {DOUBLING, NULL, "setp.*, $0?(, *)", IN_FMODF, HARMLESS},
    {DOUBLING, NULL, "setp.@(eq|neu)*, @($0, $1|$1, $0)", HARMLESS},
    {DOUBLING, NULL, "cvt.rni*.f32.f32*, $0", "0fBF17ACC9", HARMLESS},
    {"add*.f64*", NULL, "@(setp.gt.f64*, $0, 0d+(0)|add*.f64*, $0?(, *))", IN_RNORM, HARMLESS},
    {"cvt.rn.f32.f64*", NULL, "cvt.f64.f32*, $0", "0d430C6BF526340000", HARMLESS},
    {"add*.f64*", NULL, "and.b32*, $0, 2146435072", IN_POW, HARMLESS},
};

typedef struct {
    const lk_ptx_function *function;
    const lk_op *op;
    char text[LK_NORMAL_TEXT];
    lk_source first, tested;
    const lk_op *tests[LK_MOST_TESTS];
    unsigned test_count;
} candidate;

static bool matches(const candidate *at, const char *wanted, const char *text)
{
    char filled[256], *end = filled;
    for (; *wanted; wanted++) {
        const char name = *wanted == '$' ? *++wanted : '\0';
        if (name == '0')
            end += sprintf(end, "%%%td", at->op - at->function->code.ops);
        else if (name)
            end = stpcpy(end, name == 't' ? at->tested.name : at->first.name);
        else
            *end++ = *wanted;
    }
    *end = '\0';
    return fnmatch(filled, text, FNM_EXTMATCH) == 0;
}

static bool reads_as(const candidate *at, const lk_op *op, const char *wanted)
{
    char text[LK_NORMAL_TEXT];
    lk_normal_text(at->function, op, text);
    return matches(at, wanted, text);
}

static bool has_beside(const candidate *at, const char *wanted)
{
    const lk_code *code = &at->function->code;
    const size_t index = (size_t)(at->op - code->ops);
    for (size_t i = index > REACH ? index - REACH : 0; i <= index + REACH && i < code->op_count;
         i++)
        if (reads_as(at, &code->ops[i], wanted))
            return true;
    return false;
}

static bool has_coefficient(const lk_ptx_function *function, const char *coefficient)
{
    char wanted[128], text[LK_NORMAL_TEXT];
    (void)snprintf(wanted, sizeof wanted, "*[[:space:],]%s?([[:space:],]*)", coefficient);
    for (const lk_op *op = function->code.ops; op < function->code.ops + function->code.op_count;
         op++) {
        const char *own = lk_text_of(function, op);
        (void)snprintf(text, sizeof text, "%.*s", (int)strcspn(own, ";"), own);
        if (fnmatch(wanted, text, FNM_EXTMATCH) == 0)
            return true;
    }
    return false;
}

static bool fits(candidate *at, const pattern *each)
{
    bool is_tested = !each->test;
    if (!matches(at, each->text, at->text))
        return false;
    for (unsigned i = 0; !is_tested && i < at->test_count; i++) {
        at->tested = lk_source_at(at->function, at->tests[i], 0);
        is_tested = reads_as(at, at->tests[i], each->test);
    }
    return is_tested && (!each->beside || has_beside(at, each->beside)) &&
           (!each->coefficient || has_coefficient(at->function, each->coefficient));
}

static uint64_t exponent_in(lk_source source)
{
    return source.is_high_word                                  ? exponents[TYPE_F64][0] >> 32
           : source.type == TYPE_F32 || source.type == TYPE_F64 ? exponents[source.type][0]
                                                                : 0;
}

lk_nan_idiom lk_nan_idiom_at(const lk_ptx_function *function, const lk_op *op)
{
    candidate at = {function, op, .first = lk_source_at(function, op, 0)};
    lk_normal_text(function, op, at.text);
    at.test_count = lk_tests_of(function, op, at.tests);
    for (const pattern *each = patterns; each < patterns + LK_COUNT(patterns); each++) {
        if (!fits(&at, each))
            continue;
        lk_nan_idiom found = each->idiom;
        for (unsigned i = 0; i < at.test_count; i++) {
            found.tests[i].op = at.tests[i];
            found.tests[i].exponent = exponent_in(lk_source_at(function, at.tests[i], 0));
        }
        return found;
    }
    return (lk_nan_idiom){0};
}
