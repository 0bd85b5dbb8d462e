/* The instruction forms that are measured, and the PTX that measures them. */
#pragma once

#include <lockstep/text.h>

enum { BLOCK_THREADS = 128 };

/* `mnemonics` stands for one form for each choice in its angle brackets: "add<,.ftz>.f32".
 *
 * `operands` has a letter for the result %d and then one for each source, %a, %b, %c and %e:
 *   t  the mnemonic's first type    s  its second type    w  twice as wide as t
 *   h  16 bits    u  32 bits    q  64 bits    n  a small count    p  a predicate
 *
 * `code`, if given, replaces the plain instruction. In it $ is the mnemonic and # the bits of t. It
 * may use the spare registers %h0 to %h3, %u0 to %u3, %q0 to %q3, %p0 and %p1, and 16 bytes at each
 * of the addresses %global, %shared and %local. */
typedef struct {
    const char *mnemonics, *operands, *code;
} pattern;

typedef struct {
    const char *name;
    const pattern *patterns; /* the last is empty */
    unsigned cases; /* on which each form runs: blocks of BLOCK_THREADS, at most MOST_CASES */
} family;

extern const family exact_families[]; /* the last is empty */
extern const family approximate_family;

typedef struct {
    char text[64];
} mnemonic;

size_t form_count(const pattern *forms);
mnemonic form_at(const pattern *forms, size_t index);

/* Appends a module with one kernel for each pattern, named pattern_0 and so on. Each takes the
 * table of values.h, room for its answers by form and case, and 16 spare bytes for each case. */
void write_module(const family *measured, lk_text *ptx);
