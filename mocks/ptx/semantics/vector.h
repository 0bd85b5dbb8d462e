/* The whole-warp versions of instructions. */
#pragma once

#include "ptx/code.h"

/* For the two halves of 64 bits. */
extern lk_vector_function *const lk_vector_join, *const lk_vector_halves[2];

typedef struct {
    const char *mnemonics; /* space-separated; NULL ends the list */
    lk_vector_function *function;
} lk_vector_entry;

extern const lk_vector_entry lk_vector_versions[];

/* The whole-warp version of a mnemonic, such as "add.rn.f32", or NULL. It gives the same bits as
 * the form's scalar function, provided that each operand's register has the width of its type. */
lk_vector_function *lk_vector_version(const char *mnemonic, size_t length);
#define lk_vector_for(op) lk_vector_version(name.text, name.length)
