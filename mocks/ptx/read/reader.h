/* A module as the reader keeps it, and the declarations that modules and functions both have. */
#pragma once

#include "ptx/code.h"
#include "ptx/read/symbols.h"

enum {
    MAX_PARAM_BYTES = 32764,
    MAX_FRAME_BYTES = 512 * 1024,
    FUNCTION_SPACING = 16 /* between the addresses of functions */
};

typedef struct {
    lk_ptx_variable variable;
    lk_ptx_type type;
    const char *initializer; /* in the module's text, or NULL */
    uint32_t initializer_line, unit;
    bool is_weak;
} lk_module_global;

typedef struct {
    lk_name name;
    uint32_t size;
} lk_shared_variable;

typedef struct {
    uint32_t unit, number;
    lk_name path;
} lk_source_file;

typedef struct lk_form lk_form;

/* An instruction's name and modifiers, such as add.rn.f32, decoded once for all its uses. */
typedef struct {
    const lk_form *form; /* NULL if it is not supported */
    bool exists;         /* PTX has an instruction of that first word */
    lk_op op;
} lk_mnemonic;

struct lk_ptx_module {
    char *text;
    uint32_t target;
    bool keeps_in_place; /* hoists nothing */
    lk_symbols symbols, mnemonic_names;
    lk_symbols
        *units; /* of each of the texts that were linked: the names that it keeps to itself */
    size_t unit_count;
    lk_mnemonic *mnemonics;
    lk_ptx_function **functions, **kernels;
    lk_module_global *globals;
    lk_shared_variable *shared; /* from SHARED_SLOT_FIRST_STATIC on */
    lk_source_file *files;
    lk_site *sites;
    size_t mnemonic_count, function_count, kernel_count, global_count, shared_count, file_count,
        site_count;
};

typedef struct {
    lk_ptx_space space;
    lk_ptx_type type;
    uint32_t element_bytes, alignment;
    bool managed, is_vector;
    /* Set for each name of a list by lk_read_declarator. */
    lk_name name;
    uint64_t size; /* 0 for an array of no stated length */
    bool is_array;
    uint32_t register_count; /* 5 for %r<5>, else 0 */
} lk_declaration;

bool lk_at_declaration(const lk_lexer *lexer);

/* Reads a state space, attributes and a type, and then, one at a time, names and dimensions. */
lk_declaration lk_read_declaration(lk_lexer *lexer);
void lk_read_declarator(lk_lexer *lexer, lk_declaration *declaration);

/* Gives the declared variable the next place of a space of which *used bytes are taken. */
lk_extent lk_place_variable(lk_lexer *lexer, const lk_declaration *declaration, uint32_t *used,
                            uint32_t limit);

/* Reads from after .entry or .func to the body or semicolon, and returns the function's name. It
 * fills in `function`, and declares the parameters in `scope` unless that is NULL. */
lk_name lk_read_header(lk_lexer *lexer, lk_ptx_function *function, lk_symbols *scope);

/* Reads an initial value and returns its size. Unless `data` is NULL it stores the value there,
 * within global->variable.size. */
uint64_t lk_read_initializer(lk_lexer *lexer, const lk_ptx_module *module,
                             const lk_module_global *global, unsigned char *data);

/* What a name outside any function stands for in a unit, or NULL. */
static inline lk_symbol *lk_module_symbol_in(const lk_ptx_module *module, uint32_t unit,
                                             lk_name name)
{
    lk_symbol *own = lk_symbols_find(&module->units[unit], name);
    return own ? own : lk_symbols_find(&module->symbols, name);
}

/* The file that a unit's .file directive gave `number`, counted from 1; 0 if there was none. */
uint32_t lk_module_file(const lk_ptx_module *module, uint32_t unit, uint32_t number);

/* Fills in function->code, unless that has been done. */
lk_status lk_decode_function(lk_ptx_function *function, lk_error *err);
void lk_code_clear(lk_code *code);
