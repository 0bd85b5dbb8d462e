#include "operators.h"

#include <ctype.h>
#include <internal/convert.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

/* It does nothing, and may stand after a guard. */
#define NOTHING "nanosleep.u32 0"

typedef struct {
    lk_statement is;
    unsigned use;
    lk_take_mutant *take;
    void *context;
} site;

LK_PRINTF(4, 5)
static void offer(const site *at, const char *kind, const lk_statement *altered, const char *format,
                  ...)
{
    lk_text text = {0}, words = {0};
    if (altered)
        lk_statement_write(altered, &text);
    va_list args;
    va_start(args, format);
    lk_text_vprintf(&words, format, args);
    va_end(args);
    lk_must(!text.failed && !words.failed);
    at->take(at->context, kind, altered ? text.data : NOTHING, words.data);
    lk_text_free(&text);
    lk_text_free(&words);
}

static bool is_float(const lk_statement *statement)
{
    return lk_starts_with(statement->type, ".f") || lk_starts_with(statement->type, ".bf");
}

/* The modifiers are kept unless `before_type` replaces all but the type; "b" makes that untyped. */
static const struct {
    const char *names, *needs, *becomes, *before_type, *words;
    size_t operands; /* that are kept; 0 for all */
    enum { ANY, FLOATS, INTEGERS } of;
} operators[] = {{"add", NULL, "sub", NULL, "an addition becomes a subtraction", 0, ANY},
                 {"sub", NULL, "add", NULL, "a subtraction becomes an addition", 0, ANY},
                 {"mul", NULL, "add", NULL, "a multiplication becomes an addition", 0, FLOATS},
                 {"mul", ".lo", "add", "", "a multiplication becomes an addition", 0, INTEGERS},
                 {"fma mad", NULL, "mul", ".rn", "a * b + c becomes a * b", 3, FLOATS},
                 {"mad", ".lo", "mul", ".lo", "a * b + c becomes a * b", 3, INTEGERS},
                 {"div", NULL, "mul", ".rn", "a division becomes a multiplication", 0, FLOATS},
                 {"div", NULL, "rem", NULL, "a quotient becomes the remainder", 0, INTEGERS},
                 {"rem", NULL, "div", NULL, "a remainder becomes the quotient", 0, INTEGERS},
                 {"min", NULL, "max", NULL, "a minimum becomes the maximum", 0, ANY},
                 {"max", NULL, "min", NULL, "a maximum becomes the minimum", 0, ANY},
                 {"and", NULL, "or", NULL, "an AND becomes an OR", 0, ANY},
                 {"or", NULL, "and", NULL, "an OR becomes an AND", 0, ANY},
                 {"xor", NULL, "or", NULL, "an exclusive OR becomes an OR", 0, ANY},
                 {"shl", NULL, "shr", NULL, "a shift to the left goes to the right", 0, ANY},
                 {"shr", NULL, "shl", "b", "a shift to the right goes to the left", 0, ANY},
                 {"neg not", NULL, "mov", "b", "a negation is left out", 0, ANY},
                 {"abs", NULL, "mov", "b", "an absolute value keeps its sign", 0, ANY},
                 {"sqrt rsqrt", NULL, "mov", "b", "a square root is left out", 0, ANY},
                 {"rcp", NULL, "mov", "b", "1 / x becomes x", 0, ANY},
                 {"sin cos ex2 lg2 tanh", NULL, "mov", "b", "a function of x becomes x", 0, ANY}};

static void alter_operator(const site *at)
{
    lk_statement altered = at->is;
    if (lk_statement_is(&at->is, "selp") && at->is.count == 4 &&
        strcmp(at->is.operands[1], at->is.operands[2]) != 0) {
        altered.operands[1] = at->is.operands[2];
        altered.operands[2] = at->is.operands[1];
        offer(at, "operator", &altered, "a choice between two values takes the other");
    }
    for (size_t i = 0; i < LK_COUNT(operators); i++) {
        const char *before_type = operators[i].before_type;
        if (!lk_statement_is(&at->is, operators[i].names) || lk_statement_has(&at->is, ".cc") ||
            (operators[i].needs && !lk_statement_has(&at->is, operators[i].needs)) ||
            operators[i].of == (is_float(&at->is) ? INTEGERS : FLOATS))
            continue;
        char modifiers[64];
        const unsigned bits = lk_statement_bits(&at->is);
        if (before_type && *before_type == 'b' && bits)
            (void)snprintf(modifiers, sizeof modifiers, ".b%u", bits);
        else if (before_type)
            (void)snprintf(modifiers, sizeof modifiers, "%s%s", bits ? before_type : "",
                           at->is.type);
        (void)snprintf(altered.name, sizeof altered.name, "%s", operators[i].becomes);
        altered.modifiers = before_type ? modifiers : at->is.modifiers;
        if (operators[i].operands && altered.count > operators[i].operands)
            altered.count = operators[i].operands;
        offer(at, "operator", &altered, "%s", operators[i].words);
        return;
    }
}

static void alter_comparison(const site *at)
{
    enum { EQUAL = 4 }; /* before it, 1 moves the boundary and 3 negates; from it on, 1 negates */
    static const char *const signs[] = {"<", "<=", ">", ">=", "==", "!="};
    static const char *const families[][6] = {{".lt", ".le", ".gt", ".ge", ".eq", ".ne"},
                                              {".ltu", ".leu", ".gtu", ".geu", ".equ", ".neu"},
                                              {".lo", ".ls", ".hi", ".hs", "", ""}};
    const char *modifiers = at->is.modifiers;
    const size_t length = *modifiers ? 1 + strcspn(modifiers + 1, ".") : 0;
    for (size_t i = 0; i < LK_COUNT(families) * LK_COUNT(signs); i++) {
        const char *const *family = families[i / LK_COUNT(signs)];
        const size_t was = i % LK_COUNT(signs);
        if (!length || strlen(family[was]) != length ||
            strncmp(modifiers, family[was], length) != 0)
            continue;
        for (size_t flip = 1; flip <= (was < EQUAL ? 3U : 1U); flip += 2) {
            char changed[LK_LONGEST_STATEMENT + 8];
            (void)snprintf(changed, sizeof changed, "%s%s", family[was ^ flip], modifiers + length);
            lk_statement altered = at->is;
            altered.modifiers = changed;
            offer(at, "comparison", &altered, "a comparison, compiled as %s, becomes %s",
                  signs[was], signs[was ^ flip]);
        }
    }
}

static double real_of(uint64_t bits, bool single)
{
    const uint32_t low = (uint32_t)bits;
    float narrow;
    double wide;
    memcpy(&narrow, &low, sizeof narrow);
    memcpy(&wide, &bits, sizeof wide);
    return single ? (double)narrow : wide;
}

static uint64_t bits_of(double value, bool single)
{
    const float narrow = single ? (float)value : 0;
    uint32_t low;
    uint64_t bits;
    memcpy(&low, &narrow, sizeof low);
    memcpy(&bits, &value, sizeof bits);
    return single ? low : bits;
}

/* The change is far larger than any tolerance for rounding. */
static void alter_real(const site *at, size_t operand, uint64_t bits, bool single, bool untyped)
{
    const double was = real_of(bits, single);
    const double now = was == 0 ? 1 : isfinite(was) && fabs(was) < 1e37 ? 2 * was : 0;
    char text[32], shown[2][LK_REAL_TEXT];
    if (untyped)
        (void)snprintf(text, sizeof text, "%" PRIu64, bits_of(now, single));
    else
        (void)snprintf(text, sizeof text, "0%c%0*" PRIX64, single ? 'f' : 'd', single ? 8 : 16,
                       bits_of(now, single));
    lk_format_real(shown[0], was, single);
    lk_format_real(shown[1], now, single);
    lk_statement altered = at->is;
    altered.operands[operand] = text;
    offer(at, "constant", &altered, "the constant %s becomes %s%s", shown[0], shown[1],
          untyped ? ", as a floating-point number" : "");
}

/* A compiler moves floating-point constants about as integers. One more than such a constant would
 * be a change of the last bit. */
static bool may_be_real(const site *at, uint64_t bits)
{
    const unsigned width = lk_statement_bits(&at->is);
    const double size = fabs(real_of(bits, width == 32));
    return lk_statement_is(&at->is, "mov selp st") && at->is.type[0] && at->is.type[1] != 's' &&
           width >= 32 && (bits ? size > 1e-30 && size < 1e30 : at->use & LK_USED_AS_STORED);
}

static void alter_constant(const site *at, size_t operand)
{
    const char *text = at->is.operands[operand];
    const bool is_real = text[0] == '0' && text[1] && strchr("fFdD", text[1]);
    char *end = NULL;
    const uint64_t value = is_real ? strtoull(text + 2, &end, 16) : strtoull(text, &end, 0);
    if (!isdigit((unsigned char)text[text[0] == '-']) || end[*end == 'U'])
        return;
    if (is_real || may_be_real(at, value)) {
        alter_real(at, operand, value,
                   is_real ? tolower((unsigned char)text[1]) == 'f'
                           : lk_statement_bits(&at->is) == 32,
                   !is_real);
    } else if (!is_float(&at->is)) {
        char next[32];
        (void)snprintf(next, sizeof next, "%" PRId64, (int64_t)(value + 1));
        lk_statement altered = at->is;
        altered.operands[operand] = next;
        offer(at, "constant", &altered, "the %s %" PRId64 " becomes %s",
              lk_statement_is(&at->is, "shl shr") ? "shift by" : "constant", (int64_t)value, next);
    }
}

static void alter_constants(const site *at)
{
    const bool shuffles = lk_statement_is(&at->is, "shfl");
    if (strcmp(at->is.type, ".pred") == 0 || lk_statement_has(&at->is, ".param") ||
        !(shuffles || lk_statement_is(&at->is, "add sub mul mad fma div rem min max and or xor shl "
                                               "shr setp selp mov st atom red")))
        return;
    for (size_t i = 1; i < at->is.count && !(shuffles && i > 2); i++)
        alter_constant(at, i);
}

static void alter_address(const site *at)
{
    const bool loads = lk_statement_is(&at->is, "ld ldu");
    const size_t operand = loads || lk_statement_is(&at->is, "atom") ? 1 : 0;
    if (operand >= at->is.count || *at->is.operands[operand] != '[')
        return;
    const char *address = at->is.operands[operand], *vector = strstr(at->is.modifiers, ".v");
    while (vector && !isdigit((unsigned char)vector[2]))
        vector = strstr(vector + 1, ".v");
    const size_t base = strcspn(address, "+]");
    const long long step =
        (vector ? vector[2] - '0' : 1) * (long long)lk_statement_bits(&at->is) / 8;
    const long long offset = address[base] == '+' ? strtoll(address + base + 1, NULL, 0) : 0;
    if (step == 0 || offset > INT32_MAX)
        return;
    char next[LK_LONGEST_STATEMENT + 32];
    (void)snprintf(next, sizeof next, "%.*s+%lld]", (int)base, address, offset + step);
    lk_statement altered = at->is;
    altered.operands[operand] = next;
    offer(at, "index", &altered, "%s%s is off by one element", loads ? "a load" : "a store",
          lk_statement_has(&at->is, ".shared") ? " in shared memory" : "");
}

static void alter_coordinate(const site *at)
{
    const char *source = at->is.count == 2 ? at->is.operands[1] : "";
    const bool of_thread = lk_starts_with(source, "%tid.");
    if (!of_thread && !lk_starts_with(source, "%ctaid."))
        return;
    lk_statement altered = at->is;
    altered.operands[1] = "0";
    offer(at, "index", &altered, "%s%s is taken to be 0", of_thread ? "threadIdx" : "blockIdx",
          strchr(source, '.'));
}

static void drop_store(const site *at)
{
    char modifiers[16];
    (void)snprintf(modifiers, sizeof modifiers, ".b%u", lk_statement_bits(&at->is));
    const lk_statement zero = {"mov", modifiers, "", {at->is.operands[0], "0"}, 2, ""};
    const bool has_result = lk_statement_is(&at->is, "atom") && *at->is.operands[0] == '%';
    offer(at, "store", has_result ? &zero : NULL, "%s%s is dropped",
          lk_statement_is(&at->is, "st sust") ? "a store" : "an atomic update",
          lk_statement_has(&at->is, ".shared") ? " in shared memory" : "");
}

static void drop_barrier(const site *at)
{
    if (lk_statement_is(&at->is, "membar fence"))
        offer(at, "barrier", NULL, "a fence is dropped");
    else if (lk_statement_is(&at->is, "bar barrier") && lk_statement_has(&at->is, ".sync"))
        offer(at, "barrier", NULL, "%s is dropped",
              lk_statement_has(&at->is, ".warp") ? "__syncwarp()"
                                                 : "a barrier, such as __syncthreads(),");
    else if (lk_statement_is(&at->is, "cp") && lk_statement_has(&at->is, ".wait_group .wait_all"))
        offer(at, "barrier", NULL, "a wait for asynchronous copies is dropped");
}

void lk_mutate_instruction(const char *text, unsigned use, lk_take_mutant *take, void *context)
{
    site at = {.use = use, .take = take, .context = context};
    if (!lk_statement_read(text, &at.is))
        return;
    if (lk_statement_is(&at.is, "st"))
        at.use = LK_USED_AS_STORED;
    /* The compiler's own arithmetic on pointers. Its mutants fault at once, whatever a test checks.
     */
    if (at.use & LK_USED_AS_ADDRESS && lk_statement_is(&at.is, "add mul mad shl mov"))
        return;
    alter_operator(&at);
    if (lk_statement_is(&at.is, "setp set"))
        alter_comparison(&at);
    alter_constants(&at);
    if (lk_statement_is(&at.is, "mov"))
        alter_coordinate(&at);
    const bool accesses = at.is.count > 1 && !lk_statement_has(&at.is, ".param");
    if (accesses && lk_statement_is(&at.is, "ld ldu st atom red"))
        alter_address(&at);
    if (accesses && lk_statement_is(&at.is, "st sust atom red"))
        drop_store(&at);
    drop_barrier(&at);
}
