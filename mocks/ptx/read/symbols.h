/* Names in nested scopes: the newest declaration wins, and a scope ends by dropping its symbols. */
#pragma once

#include "ptx/read/lexer.h"

#include <internal/table.h>

typedef enum {
    SYMBOL_REGISTER,     /* value: its number; size: how many, for %r<5>, or 0 */
    SYMBOL_LABEL,        /* value: an instruction */
    SYMBOL_BRANCH_TABLE, /* value: the first of `size` branches */
    SYMBOL_FUNCTION,     /* value: its index */
    SYMBOL_GLOBAL,       /* value: its index among the module's variables */
    SYMBOL_SHARED,       /* value: its slot, or 0 until it is first used */
    SYMBOL_LOCAL,        /* value: its offset in the frame */
    SYMBOL_FRAME_PARAM,  /* value: its offset in the frame */
    SYMBOL_KERNEL_PARAM, /* value: its offset among the parameters */
    SYMBOL_MNEMONIC,     /* value: the index of its decoded form */
    SYMBOL_UNSUPPORTED   /* a texture, an undefined variable and so on */
} lk_symbol_kind;

typedef struct {
    lk_name name;
    lk_symbol_kind kind;
    lk_ptx_type type;
    uint32_t value, size;
    uint32_t index; /* of a parameter */
    uint32_t older; /* the one that it hides, likewise counted from 1 */
} lk_symbol;

/* Zero-initialised means empty. */
typedef struct {
    lk_symbol *symbols;
    size_t count;
    lk_table newest; /* of each name: its index, plus one */
} lk_symbols;

/* The results are valid until the next addition. Adding gives NULL when memory runs out. */
lk_symbol *lk_symbols_add(lk_symbols *table, lk_symbol symbol);
lk_symbol *lk_symbols_find(const lk_symbols *table, lk_name name);

/* Drops all but the oldest `count`. */
void lk_symbols_truncate(lk_symbols *table, size_t count);
void lk_symbols_clear(lk_symbols *table);
