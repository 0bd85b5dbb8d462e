/* Linear-scan register allocation. A register lives from its first mention to its last. Unless it
 * is set and used within one straight run, that span grows to cover every loop it touches.
 *
 * Other lanes of a warp take their turn only between unbroken stretches. Registers that live within
 * one have places of their own, in which no waiting lane keeps anything. */
#include "ptx/read/decoder.h"

#include <stdlib.h>

#define NONE UINT32_MAX

typedef struct {
    uint32_t first, last; /* instructions */
    bool mentioned, read, crosses_runs, lasts;
    uint32_t next_starting, next_ending, next_free; /* lists of registers */
    int32_t at;
} lifetime;

typedef struct {
    uint32_t loop_first, loop_last; /* of the outermost tangle of loops round it, or itself */
    uint32_t run;                   /* those of one run have no label or end of a loop between */
    uint32_t stretch;
    bool is_target;
    uint32_t starting, ending; /* lists of registers */
} position;

/* Threads that leave a loop there wait, while others go round it again. */
static bool leads_back(const lk_code *code, uint32_t at)
{
    const lk_op *op = &code->ops[at];
    return (op->kind == OP_BRANCH || op->kind == OP_BRANCH_TABLE) && op->offset <= at;
}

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
            /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): loop_last < count */
            last = positions[i].loop_last > last ? positions[i].loop_last : last;
        for (uint32_t i = first; i <= last; i++) {
            run += positions[i].is_target || (i > 0 && leads_back(code, i - 1));
            positions[i].loop_first = first;
            positions[i].loop_last = last;
            positions[i].run = run;
        }
    }
}

static bool may_give_way(const lk_op *op)
{
    return op->kind >= OP_BRANCH || op->kind == OP_ATOMIC || op->kind == OP_PHASED_BARRIER ||
           (op->flags & FLAG_STRONG);
}

static void find_stretches(const lk_code *code, position *positions)
{
    for (size_t i = 1; i < code->op_count; i++)
        positions[i].stretch =
            positions[i - 1].stretch + (positions[i].is_target || may_give_way(&code->ops[i]) ||
                                        may_give_way(&code->ops[i - 1]));
}

static void mention(lifetime *life, const position *positions, uint32_t at, bool reads,
                    bool replaces)
{
    if (!life->mentioned)
        *life = (lifetime){.first = at, .mentioned = true, .crosses_runs = !replaces};
    life->last = at;
    life->read |= reads;
    life->crosses_runs |= positions[at].run != positions[life->first].run;
    life->lasts = life->crosses_runs || positions[at].stretch != positions[life->first].stretch;
}

static void find_lifetimes(const lk_code *code, position *positions, lifetime *lives, size_t count)
{
    for (size_t i = 0; i < code->unset_register_count; i++)
        mention(&lives[code->unset_registers[i].at], positions, 0, false, false);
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
    uint32_t free_lists[2][2] = {{NONE, NONE}, {NONE, NONE}};
    size_t used[2] = {0, 0};
    for (size_t at = 0; at < code->op_count; at++) {
        for (uint32_t r = positions[at].starting; r != NONE; r = lives[r].next_starting) {
            uint32_t *spare = &free_lists[lives[r].lasts][registers[r].wide];
            if (*spare == NONE) {
                lives[r].at = (int32_t)used[lives[r].lasts];
                used[lives[r].lasts] += registers[r].wide ? WIDE_BYTES : NARROW_BYTES;
            } else {
                lives[r].at = lives[*spare].at;
                *spare = lives[*spare].next_free;
            }
        }
        for (uint32_t r = positions[at].ending; r != NONE; r = lives[r].next_ending) {
            uint32_t *spare = &free_lists[lives[r].lasts][registers[r].wide];
            lives[r].next_free = *spare;
            *spare = r;
        }
    }
    code->lasting_bytes = used[true];
    code->register_bytes = used[true] + used[false] + NARROW_BYTES;
}

static int32_t place_of(const lk_code *code, const lifetime *life)
{
    return life->at + (life->lasts ? 0 : (int32_t)code->lasting_bytes);
}

static void rewrite(const lk_code *code, lk_op *op, const lifetime *lives)
{
    bool any_lasts = false;
    bool used = false;
    for (unsigned i = 0; i < op->results + op->sources; i++) {
        if (op->operand[i].at < 0)
            continue;
        used |= i < op->results && lives[op->operand[i].at].read;
        any_lasts |= i < op->results && lives[op->operand[i].at].lasts;
        op->operand[i].at = place_of(code, &lives[op->operand[i].at]);
    }
    /* A whole-warp function is handed three sources, whether it has them or not. */
    for (unsigned i = op->sources; op->kind == OP_VECTOR && i < 3; i++)
        op->operand[1 + i] = op->operand[1];
    if (!used)
        op->flags |= FLAG_RESULT_UNUSED;
    if (op->guard)
        op->guard_at = place_of(code, &lives[op->guard_at]);
    else if (!any_lasts)
        op->flags |= FLAG_ALL_LANES;
}

bool lk_allocate_registers(lk_code *code, const lk_register_facts *registers, size_t count)
{
    position *positions = calloc(code->op_count, sizeof *positions);
    lifetime *lives = calloc(count, sizeof *lives);
    const bool enough_memory = positions && lives;
    if (enough_memory) {
        find_loops(code, positions);
        find_stretches(code, positions);
        find_lifetimes(code, positions, lives, count);
        assign_places(code, positions, lives, registers);
        for (size_t at = 0; at < code->op_count; at++)
            rewrite(code, &code->ops[at], lives);
        for (size_t i = 0; i < code->unset_register_count; i++)
            code->unset_registers[i].at = place_of(code, &lives[code->unset_registers[i].at]);
    }
    free(positions);
    free(lives);
    return enough_memory;
}
