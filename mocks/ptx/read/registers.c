/* Linear-scan register allocation. A register lives from its first mention to its last. Unless it
 * is set and used within one straight run, that span grows to cover every loop it touches. */
#include "ptx/read/decoder.h"

#include <stdlib.h>

#define NONE UINT32_MAX

typedef struct {
    uint32_t first, last; /* instructions */
    bool mentioned, read, crosses_runs;
    uint32_t next_starting, next_ending, next_free; /* lists of registers */
    int32_t at;
} lifetime;

typedef struct {
    uint32_t loop_first, loop_last; /* of the outermost tangle of loops round it, or itself */
    uint32_t run;                   /* instructions of one run have no branch or label between */
    bool is_target;
    uint32_t starting, ending; /* lists of registers */
} position;

static void find_loops(const lk_code *code, position *positions)
{
    const uint32_t count = (uint32_t)code->op_count;
    for (uint32_t i = 0; i < count; i++)
        positions[i] = (position){.loop_last = i, .starting = NONE, .ending = NONE};
    for (uint32_t i = 0; i < count; i++) {
        const lk_op *op = &code->ops[i];
        if (op->kind != OP_BRANCH && op->kind != OP_BRANCH_TABLE)
            continue;
        positions[op->offset].is_target = true;
        if (op->offset <= i)
            positions[op->offset].loop_last = i;
    }
    uint32_t run = 0;
    for (uint32_t first = 0, last = 0; first < count; first = ++last) {
        for (uint32_t i = first; i <= last; i++)
            last = positions[i].loop_last > last ? positions[i].loop_last : last;
        for (uint32_t i = first; i <= last; i++) {
            run += positions[i].is_target;
            positions[i].loop_first = first;
            positions[i].loop_last = last;
            positions[i].run = run;
        }
    }
}

static void mention(lifetime *life, const position *positions, uint32_t at, bool reads,
                    bool replaces)
{
    if (!life->mentioned)
        *life = (lifetime){.first = at, .mentioned = true, .crosses_runs = !replaces};
    life->last = at;
    life->read |= reads;
    life->crosses_runs |= positions[at].run != positions[life->first].run;
}

static void find_lifetimes(const lk_code *code, position *positions, lifetime *lives, size_t count)
{
    for (uint32_t at = 0; at < code->op_count; at++) {
        const lk_op *op = &code->ops[at];
        if (op->guard)
            mention(&lives[op->guard_at], positions, at, true, false);
        for (unsigned i = op->results + op->sources; i-- > 0;) /* sources first */
            if (op->operand[i].at >= 0)
                mention(&lives[op->operand[i].at], positions, at, i >= op->results,
                        i < op->results && !op->guard);
    }
    for (uint32_t number = 0; number < count; number++) {
        lifetime *life = &lives[number];
        if (!life->mentioned)
            continue;
        position *first =
            &positions[life->crosses_runs ? positions[life->first].loop_first : life->first];
        position *last =
            &positions[life->crosses_runs ? positions[life->last].loop_last : life->last];
        life->next_starting = first->starting;
        life->next_ending = last->ending;
        first->starting = last->ending = number;
    }
}

/* Wide and narrow registers never share a place: their lanes would not line up. */
static void assign_places(lk_code *code, const position *positions, lifetime *lives,
                          const lk_register_facts *registers)
{
    uint32_t free_list[2] = {NONE, NONE};
    for (size_t at = 0; at < code->op_count; at++) {
        for (uint32_t r = positions[at].starting; r != NONE; r = lives[r].next_starting) {
            uint32_t *spare = &free_list[registers[r].wide];
            if (*spare == NONE) {
                lives[r].at = (int32_t)code->register_bytes;
                code->register_bytes += registers[r].wide ? WIDE_BYTES : NARROW_BYTES;
            } else {
                lives[r].at = lives[*spare].at;
                *spare = lives[*spare].next_free;
            }
        }
        for (uint32_t r = positions[at].ending; r != NONE; r = lives[r].next_ending) {
            lives[r].next_free = free_list[registers[r].wide];
            free_list[registers[r].wide] = r;
        }
    }
}

static void rewrite(lk_op *op, const lifetime *lives)
{
    bool used = false;
    for (unsigned i = 0; i < op->results + op->sources; i++) {
        if (op->operand[i].at < 0)
            continue;
        used |= i < op->results && lives[op->operand[i].at].read;
        op->operand[i].at = lives[op->operand[i].at].at;
    }
    if (!used)
        op->flags |= FLAG_RESULT_UNUSED;
    if (op->guard)
        op->guard_at = lives[op->guard_at].at;
}

bool lk_allocate_registers(lk_code *code, const lk_register_facts *registers, size_t count)
{
    position *positions = calloc(code->op_count, sizeof *positions);
    lifetime *lives = calloc(count, sizeof *lives);
    const bool enough_memory = positions && lives;
    if (enough_memory) {
        find_loops(code, positions);
        find_lifetimes(code, positions, lives, count);
        assign_places(code, positions, lives, registers);
        for (size_t at = 0; at < code->op_count; at++)
            rewrite(&code->ops[at], lives);
    }
    free(positions);
    free(lives);
    return enough_memory;
}
