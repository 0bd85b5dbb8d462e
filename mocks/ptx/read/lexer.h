/* PTX text as tokens. The first error sticks: from then on every token is the end, so a parser
 * need only look at the status when it is done. */
#pragma once

#include "ptx/types.h"
#include <lockstep/status.h>

/* A piece of the module's text. */
typedef struct {
    const char *text;
    size_t length;
} lk_name;

typedef enum {
    TOKEN_END,
    TOKEN_WORD,   /* add, %r1, $L__BB0_1 */
    TOKEN_DOTTED, /* .reg, .f32, .L2::128B */
    TOKEN_NUMBER,
    TOKEN_STRING, /* with its quotes */
    TOKEN_MARK    /* any other single character */
} lk_token_kind;

typedef struct {
    lk_token_kind kind;
    lk_name token;
    uint32_t line;
    lk_status status;
    lk_error *err;
} lk_lexer;

/* Stands on the first token of NUL-terminated `text`. */
lk_lexer lk_lexer_start(const char *text, uint32_t line, lk_error *err);
void lk_lexer_next(lk_lexer *lexer);
void lk_lexer_resume(lk_lexer *lexer, const char *at); /* with the first token from `at` on */

/* Fails with "PTX line N: `problem`, at 'token'". Returns false. */
bool lk_lexer_fail(lk_lexer *lexer, const char *problem);

/* Returns `pointer`, having failed for lack of memory if it is NULL. */
void *lk_lexer_need(lk_lexer *lexer, void *pointer);

bool lk_name_is(lk_name name, const char *text);

/* Whether `name` is one of the space-separated words of `list`. */
bool lk_name_in(lk_name name, const char *list);

bool lk_lexer_at(const lk_lexer *lexer, const char *text);
bool lk_lexer_accept(lk_lexer *lexer, const char *text);
bool lk_lexer_expect(lk_lexer *lexer, const char *text);
lk_name lk_lexer_word(lk_lexer *lexer);
void lk_lexer_skip_statement(lk_lexer *lexer); /* past the next semicolon */
void lk_lexer_skip_line(lk_lexer *lexer, uint32_t line);
void lk_lexer_skip_braces(lk_lexer *lexer); /* from '{' past its '}' */

/* The type that the token names, or TYPE_NONE. */
lk_ptx_type lk_lexer_type(const lk_lexer *lexer);

/* Whether a constant expression starts here. */
bool lk_lexer_at_constant(const lk_lexer *lexer);

/* Reads a constant expression, and gives its bits as a value of `type`. */
uint64_t lk_lexer_constant(lk_lexer *lexer, lk_ptx_type type);

/* Reads a plain whole number of at most `limit`. */
uint64_t lk_lexer_count(lk_lexer *lexer, uint64_t limit);
