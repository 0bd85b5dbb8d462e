/* A PTX instruction as text, taken apart, and what its function does with each register. */
#pragma once

#include <internal/effects.h>

#include <lockstep/text.h>

enum { LK_MOST_OPERANDS = 6, LK_LONGEST_STATEMENT = 512 };

typedef struct {
    char name[16];         /* "add" */
    const char *modifiers; /* ".rn.f32" */
    const char *type;      /* ".f32": the last of them, or "" */
    const char *operands[LK_MOST_OPERANDS];
    size_t count;
    char storage[LK_LONGEST_STATEMENT];
} lk_statement;

/* False for one that is too long to be of interest, such as a call. */
bool lk_statement_read(const char *text, lk_statement *out);

void lk_statement_write(const lk_statement *statement, lk_text *text);

/* Whether its name, or one of its modifiers, is among the words of `list`, which spaces separate.
 */
bool lk_statement_is(const lk_statement *statement, const char *list);
bool lk_statement_has(const lk_statement *statement, const char *list);

/* Of its type; 0 for a predicate, or without one. */
unsigned lk_statement_bits(const lk_statement *statement);

enum {
    LK_USED_AS_ADDRESS = 1, /* or as a part of one, in bytes */
    LK_USED_AS_STORED = 2
};

/* Gives a table for lk_register_use. */
lk_table lk_register_uses(const lk_effects *effects);
unsigned lk_register_use(const lk_table *uses, uint64_t key, const char *name);
