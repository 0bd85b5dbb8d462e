#include "ptx/read/lexer.h"

#include <stdio.h>

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool is_word_part(char c)
{
    return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$';
}

static const char *skip_blanks(const char *at, uint32_t *line)
{
    for (;;) {
        if (*at == ' ' || (*at >= '\t' && *at <= '\r')) {
            *line += *at++ == '\n';
        } else if (at[0] == '/' && at[1] == '/') {
            at += strcspn(at, "\n");
        } else if (at[0] == '/' && at[1] == '*') {
            for (at += 2; *at && !(at[0] == '*' && at[1] == '/'); at++)
                *line += *at == '\n';
            at += *at ? 2 : 0;
        } else {
            return at;
        }
    }
}

static const char *number_end(const char *start)
{
    const bool decimal = start[0] != '0' || start[1] == '.' || start[1] == 'e';
    const char *at = start + 1;
    while (is_word_part(*at) || *at == '.' ||
           (decimal && (*at == '+' || *at == '-') && (at[-1] == 'e' || at[-1] == 'E')))
        at++;
    return at;
}

void lk_lexer_next(lk_lexer *lexer)
{
    if (lexer->status != LK_OK)
        return;
    const char *start = skip_blanks(lexer->token.text + lexer->token.length, &lexer->line);
    const char *end = start + (*start != '\0');
    if (*start == '\0') {
        lexer->kind = TOKEN_END;
    } else if (is_digit(*start)) {
        lexer->kind = TOKEN_NUMBER;
        end = number_end(start);
    } else if (is_word_part(*start) || ((*start == '%' || *start == '.') && is_word_part(*end))) {
        lexer->kind = *start == '.' ? TOKEN_DOTTED : TOKEN_WORD;
        while (is_word_part(*end) || (*start == '.' && end[0] == ':' && end[1] == ':'))
            end += *end == ':' ? 2 : 1;
    } else if (*start == '"' && end[strcspn(end, "\"\n")] == '"') {
        lexer->kind = TOKEN_STRING;
        end = strchr(end, '"') + 1;
    } else {
        lexer->kind = TOKEN_MARK;
    }
    lexer->token = (lk_name){start, (size_t)(end - start)};
}

lk_lexer lk_lexer_start(const char *text, uint32_t line, lk_error *err)
{
    lk_lexer lexer = {.token = {text, 0}, .line = line, .status = LK_OK, .err = err};
    lk_lexer_next(&lexer);
    return lexer;
}

void lk_lexer_resume(lk_lexer *lexer, const char *at)
{
    lexer->token = (lk_name){at, 0};
    lk_lexer_next(lexer);
}

static void stop(lk_lexer *lexer, lk_status status)
{
    lexer->status = status;
    lexer->kind = TOKEN_END;
    lexer->token.length = 0;
}

bool lk_lexer_fail(lk_lexer *lexer, const char *problem)
{
    if (lexer->status != LK_OK)
        return false;
    char found[64] = "the end of the text";
    const unsigned char first = (unsigned char)lexer->token.text[0];
    if (lexer->kind == TOKEN_MARK && (first < ' ' || first > '~'))
        (void)snprintf(found, sizeof found, "byte 0x%02x", first);
    else if (lexer->kind == TOKEN_STRING)
        (void)snprintf(found, sizeof found, "a string");
    else if (lexer->kind != TOKEN_END)
        (void)snprintf(found, sizeof found, "'%.*s'",
                       lexer->token.length < 60 ? (int)lexer->token.length : 60, lexer->token.text);
    stop(lexer,
         lk_fail(lexer->err, LK_ERR_INPUT, "PTX line %u: %s, at %s", lexer->line, problem, found));
    return false;
}

void *lk_lexer_need(lk_lexer *lexer, void *pointer)
{
    if (!pointer && lexer->status == LK_OK)
        stop(lexer, lk_fail(lexer->err, LK_ERR_MEMORY, "no host memory to read PTX"));
    return pointer;
}

bool lk_name_is(lk_name name, const char *text)
{
    return name.length > 0 && name.text[0] == text[0] &&
           strncmp(name.text, text, name.length) == 0 && text[name.length] == '\0';
}

bool lk_name_in(lk_name name, const char *list)
{
    while (*list) {
        const size_t length = strcspn(list, " ");
        if (length == name.length && memcmp(list, name.text, length) == 0)
            return length > 0;
        list += length + (list[length] == ' ');
    }
    return false;
}

bool lk_lexer_at(const lk_lexer *lexer, const char *text)
{
    return lk_name_is(lexer->token, text);
}

bool lk_lexer_accept(lk_lexer *lexer, const char *text)
{
    if (!lk_lexer_at(lexer, text))
        return false;
    lk_lexer_next(lexer);
    return true;
}

bool lk_lexer_expect(lk_lexer *lexer, const char *text)
{
    if (lk_lexer_accept(lexer, text))
        return true;
    char problem[48];
    (void)snprintf(problem, sizeof problem, "expected '%s'", text);
    return lk_lexer_fail(lexer, problem);
}

lk_name lk_lexer_word(lk_lexer *lexer)
{
    if (lexer->kind != TOKEN_WORD)
        lk_lexer_fail(lexer, "expected a name");
    const lk_name word = lexer->token;
    lk_lexer_next(lexer);
    return word;
}

void lk_lexer_skip_statement(lk_lexer *lexer)
{
    while (lexer->kind != TOKEN_END && !lk_lexer_at(lexer, ";"))
        lk_lexer_next(lexer);
    lk_lexer_expect(lexer, ";");
}

void lk_lexer_skip_line(lk_lexer *lexer, uint32_t line)
{
    while (lexer->kind != TOKEN_END && lexer->line == line)
        lk_lexer_next(lexer);
}

/* Goes on to the next token that could be a brace, or hide one in a comment or a string. */
static void skip_plain_text(lk_lexer *lexer)
{
    const char *at = lexer->token.text + lexer->token.length;
    const size_t length = strcspn(at, "{}/\"");
    uint32_t lines = 0;
    for (size_t i = 0; i < length; i++)
        lines += at[i] == '\n';
    lexer->line += lines;
    lk_lexer_resume(lexer, at + length);
}

void lk_lexer_skip_braces(lk_lexer *lexer)
{
    for (size_t depth = lk_lexer_expect(lexer, "{"); depth > 0;) {
        if (lexer->kind == TOKEN_END) {
            lk_lexer_fail(lexer, "expected '}'");
            return;
        }
        if (lexer->kind == TOKEN_MARK)
            depth = depth + (lexer->token.text[0] == '{') - (lexer->token.text[0] == '}');
        if (depth > 0)
            skip_plain_text(lexer);
        else
            lk_lexer_next(lexer);
    }
}

lk_ptx_type lk_lexer_type(const lk_lexer *lexer)
{
    for (unsigned type = TYPE_PRED; lexer->kind == TOKEN_DOTTED && type < TYPE_COUNT; type++)
        if (lk_lexer_at(lexer, lk_ptx_types[type].name))
            return (lk_ptx_type)type;
    return TYPE_NONE;
}
