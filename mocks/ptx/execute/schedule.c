#include "ptx/execute/schedule.h"

#include "ptx/code.h"

#include <lockstep/random.h>

enum { ROUNDS = 4 };

/* Each step is one to one on the next power of two, and is repeated until it lands in the range. */
uint64_t lk_schedule_pick(uint64_t seed, uint64_t salt, uint64_t place, uint64_t count)
{
    if (seed <= 1 || count <= 1)
        return seed ? count - 1 - place : place;
    const unsigned bits = 64 - (unsigned)__builtin_clzll(count - 1);
    lk_random salted = lk_random_at(seed, salt);
    const lk_random keys = {lk_random_next(&salted)};
    do {
        lk_random random = keys;
        for (unsigned round = 0; round < ROUNDS; round++) {
            const uint64_t key = lk_random_next(&random);
            place = (place * (key | 1) + (key >> 32)) & low_bits(bits);
            place ^= place >> (bits + 1) / 2;
        }
    } while (place >= count);
    return place;
}

bool lk_schedule_can_matter(const lk_ptx_kernel *kernel)
{
    const lk_code *code = &kernel->code;
    for (const lk_op *op = code->ops; op < code->ops + code->op_count; op++)
        if (op->kind == OP_ATOMIC || op->kind == OP_CALL || op->kind == OP_PHASED_BARRIER ||
            (op->kind == OP_LOAD && op->flags & (FLAG_STRONG | FLAG_VOLATILE)))
            return true;
    return false;
}
