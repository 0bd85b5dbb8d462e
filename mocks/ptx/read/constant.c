/* Literals and constant expressions. */
#include "ptx/read/lexer.h"

#include <errno.h>
#include <internal/convert.h>
#include <stdlib.h>

enum { MAX_NESTING = 64 };

/* `type` is TYPE_F32 or TYPE_F64 for a floating-point literal, and TYPE_S64 for a whole number. */
typedef struct {
    uint64_t bits;
    lk_ptx_type type;
} constant;

static constant read_literal(lk_lexer *lexer)
{
    constant value = {0, TYPE_S64};
    if (lexer->kind != TOKEN_NUMBER) {
        lk_lexer_fail(lexer, "expected a number");
        return value;
    }
    const char *text = lexer->token.text;
    const size_t length = lexer->token.length;
    const int prefix = text[0] == '0' && length > 2 ? text[1] | 0x20 : 0;
    char *end = NULL;
    errno = 0;
    if ((prefix == 'f' && length == 10) || (prefix == 'd' && length == 18))
        value = (constant){strtoull(text + 2, &end, 16), prefix == 'f' ? TYPE_F32 : TYPE_F64};
    else if (prefix == 'b')
        value.bits = strtoull(text + 2, &end, 2);
    else if (prefix != 'x' && (memchr(text, '.', length) || memchr(text, 'e', length)))
        value = (constant){f64_bits(lk_strtod(lexer->token.text, &end)), TYPE_F64};
    else
        value.bits = strtoull(text, &end, 0);
    if (!end || end + (*end == 'U') != text + length || (errno && value.type == TYPE_S64))
        lk_lexer_fail(lexer, "malformed number");
    lk_lexer_next(lexer);
    return value;
}

static constant read_expression(lk_lexer *lexer, unsigned weakest, unsigned depth);

static constant read_term(lk_lexer *lexer, unsigned depth)
{
    constant value = {WARP_SIZE, TYPE_S64};
    if (depth > MAX_NESTING) {
        lk_lexer_fail(lexer, "an expression is nested more than 64 deep");
    } else if (lk_lexer_accept(lexer, "(")) {
        value = read_expression(lexer, 1, depth + 1);
        lk_lexer_expect(lexer, ")");
    } else if (lk_lexer_accept(lexer, "-")) {
        value = read_term(lexer, depth + 1);
        value.bits = value.type == TYPE_S64
                         ? 0 - value.bits
                         : value.bits ^ (low_bits(type_bits(value.type) - 1) + 1);
    } else if (lk_lexer_accept(lexer, "~")) {
        value.bits = ~read_term(lexer, depth + 1).bits;
    } else if (lk_lexer_accept(lexer, "+")) {
        value = read_term(lexer, depth + 1);
    } else if (!lk_lexer_accept(lexer, "WARP_SZ")) {
        value = read_literal(lexer);
    }
    return value;
}

static unsigned precedence(const lk_lexer *lexer)
{
    static const char *const levels[] = {"|", "^", "&", "< >", "+ -", "*"};
    for (unsigned i = 0; lexer->kind == TOKEN_MARK && i < LK_COUNT(levels); i++)
        if (lk_name_in(lexer->token, levels[i]))
            return i + 1;
    return 0;
}

static uint64_t apply(char mark, uint64_t a, uint64_t b)
{
    switch (mark) {
    case '|':
        return a | b;
    case '^':
        return a ^ b;
    case '&':
        return a & b;
    case '<':
        return a << (b & 63);
    case '>':
        return (uint64_t)((int64_t)a >> (b & 63));
    case '+':
        return a + b;
    case '-':
        return a - b;
    default:
        return a * b;
    }
}

static constant read_expression(lk_lexer *lexer, unsigned weakest, unsigned depth)
{
    constant value = read_term(lexer, depth);
    for (unsigned level = precedence(lexer); level >= weakest; level = precedence(lexer)) {
        const char mark[2] = {lexer->token.text[0], '\0'};
        lk_lexer_next(lexer);
        if (mark[0] == '<' || mark[0] == '>')
            lk_lexer_expect(lexer, mark);
        const constant right = read_expression(lexer, level + 1, depth + 1);
        if (value.type != TYPE_S64 || right.type != TYPE_S64)
            lk_lexer_fail(lexer, "an expression must be of whole numbers");
        value.bits = apply(mark[0], value.bits, right.bits);
    }
    return value;
}

bool lk_lexer_at_constant(const lk_lexer *lexer)
{
    return lexer->kind == TOKEN_NUMBER || lk_name_in(lexer->token, "- + ~ ( WARP_SZ");
}

uint64_t lk_lexer_constant(lk_lexer *lexer, lk_ptx_type type)
{
    const constant value = read_expression(lexer, 1, 0);
    if (type == TYPE_PRED)
        return value.bits ? UINT32_MAX : 0;
    if (type == TYPE_F32 && value.type == TYPE_F64)
        return f32_bits((float)f64_from_bits(value.bits));
    if (type == TYPE_F64 && value.type == TYPE_F32)
        return f64_bits((double)f32_from_bits(value.bits));
    if (type == TYPE_F32 && value.type == TYPE_S64)
        return f32_bits((float)(int64_t)value.bits);
    if (type == TYPE_F64 && value.type == TYPE_S64)
        return f64_bits((double)(int64_t)value.bits);
    return value.bits;
}

uint64_t lk_lexer_count(lk_lexer *lexer, uint64_t limit)
{
    const lk_lexer before = *lexer;
    const constant value = read_literal(lexer);
    if (lexer->status != LK_OK)
        return 0;
    if (value.type == TYPE_S64 && value.bits <= limit)
        return value.bits;
    *lexer = before;
    lk_lexer_fail(lexer, "a size or count is out of range");
    return 0;
}
