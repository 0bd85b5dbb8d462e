/* Seeded kernels, right and wrong, for rig_load_body. */
#pragma once

#include <lockstep/random.h>
#include <lockstep/text.h>
#include <stdbool.h>

enum { CELL_BYTES = 16, TABLE_BYTES = 8192, COUNTER_BYTES = 64 };

/* %r0 to %r4 and %d0 hold values, %r7 is the thread's number in its block, and %r8 in the grid. %a
 * is a table to read, %b has a cell for each thread, which %d8 points to, then some counters, and
 * then a word for each thread, which %d7 points to.
 */
typedef struct {
    lk_text text;
    uint64_t seed;
    lk_random random;
    uint32_t shape[3];
    unsigned threads, blocks, labels;
    char along;    /* the axis of its grid */
    bool shares;   /* it uses shared memory */
    bool flat;     /* it knows only its place in the whole grid */
    bool vague;    /* it copies unwritten values about */
    bool careless; /* it may do what is wrong */
} recipe;

extern const char recipe_declarations[];

/* Free its text. */
recipe recipe_for(uint64_t seed);

/* How many kernels to try: LOCKSTEP_FUZZ_ROUNDS, if that is set. */
uint64_t recipe_count(uint64_t usual);

static inline unsigned below(recipe *made, unsigned bound)
{
    return (unsigned)lk_random_below(&made->random, bound);
}

#define ANY(made, ...)                                                                             \
    ((const char *const[]){                                                                        \
        __VA_ARGS__})[below(made, sizeof(const char *const[]){__VA_ARGS__} / sizeof(char *))]

static inline bool slips(recipe *made)
{
    return made->careless && below(made, 4) == 0;
}

/* In a template, $ is any of the values, # any number, and ~ either. */
void emit(recipe *made, const char *template);
