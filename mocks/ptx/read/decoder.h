/* The state of decoding one function body. Until lk_allocate_registers, an operand's `at` is the
 * number of a PTX register, of which nvcc uses a new one for nearly every value. */
#pragma once

#include "ptx/forms.h"
#include "ptx/read/reader.h"

typedef struct {
    bool wide;
    uint8_t type;
    bool unrounded_product; /* ptxas may fuse it into an addition */
    bool unrounded_term;    /* of such an addition */
    bool speculated;        /* a thread that has not loaded it drops its value */
} lk_register_facts;

typedef struct {
    uint64_t value;
    lk_operand operand;
    bool is_variable; /* the address of one in global memory */
    uint32_t param;   /* the kernel's parameter whose address it is, counted from 1 */
} lk_constant;

typedef struct {
    lk_name label;
    uint32_t op, line;
} lk_pending_branch;

typedef struct {
    lk_lexer lexer;
    lk_ptx_module *module;
    lk_ptx_function *function;
    lk_code *code;
    lk_symbols scope;
    lk_register_facts *registers;
    lk_constant *constants;
    lk_pending_branch *branches;
    size_t register_count, constant_count, branch_count;
    uint32_t frame_used;
    lk_operand carry;
    lk_site site;     /* of the current instruction */
    bool unsupported; /* the current instruction uses something that the executor lacks */
} lk_decoder;

/* Reads an instruction's name and modifiers. */
lk_mnemonic lk_read_mnemonic(lk_lexer *lexer, lk_ptx_module *module);

/* The type that a letter of a form stands for. */
lk_ptx_type lk_operand_type(const lk_op *op, char letter);

/* Reads an instruction whose guard, if any, is in `guarded`, and emits it. */
void lk_read_instruction(lk_decoder *decoder, const lk_op *guarded);

/* Reads the rest of the instruction that starts at `mnemonic`, and emits it, if it is a supported
 * one on a texture or a surface. If not, the lexer may have moved. */
bool lk_read_texture_instruction(lk_decoder *decoder, lk_lexer mnemonic, const lk_op *guarded);

/* Appends an instruction at the current site. */
void lk_emit(lk_decoder *decoder, const lk_op *op);

/* Reads a label, and makes it the target of the next instruction emitted. */
void lk_read_branch_target(lk_decoder *decoder);

lk_operand lk_new_register(lk_decoder *decoder, lk_ptx_type type);
lk_operand lk_constant_operand(lk_decoder *decoder, uint64_t value, lk_ptx_type type);

/* What the current word names, with a register's own number as its value; false if nothing. */
bool lk_look_up(lk_decoder *decoder, lk_symbol *symbol);

/* These may first emit instructions that compute the operand. */
lk_operand lk_read_result(lk_decoder *decoder, lk_ptx_type type);
lk_operand lk_read_source(lk_decoder *decoder, lk_ptx_type type);
lk_operand lk_read_address(lk_decoder *decoder, lk_op *op); /* sets its offset, may change space */

/* Tells flags and guesses from data, among the reads. This and the rest return false without
 * memory. */
bool lk_classify_reads(lk_code *code, size_t register_count);

/* Gives a load that the compiler has moved out of an `if` its condition back. */
bool lk_guard_speculated_loads(lk_code *code, lk_register_facts *facts, size_t register_count);

/* Fills in the variables of local accesses, and the code's widest store. */
bool lk_find_variables(const lk_decoder *decoder);

/* Marks the bytes of a kernel's parameters that are only LK_PARAM_IN_REACH. */
bool lk_find_used_params(const lk_decoder *decoder);

/* Fills in the code's pointers. */
bool lk_trace_pointers(const lk_decoder *decoder);

/* Fills in the code's unset_registers. */
bool lk_find_unset_registers(lk_code *code, const lk_register_facts *registers, size_t count);

/* Fills in a kernel's hoisted instructions. */
bool lk_hoist(lk_code *code, size_t register_count);

/* Gives registers that are never live together the same place, so that a warp's fit the cache. */
bool lk_allocate_registers(lk_code *code, const lk_register_facts *registers, size_t count);
