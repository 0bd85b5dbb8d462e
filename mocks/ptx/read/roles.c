/* What a read is for. PTX does not say whether a volatile word is a flag or data, nor whether a
 * plain read is only the first guess of a compare-and-swap, so that is told from where the value
 * goes. */
#include "ptx/read/decoder.h"

#include <stdlib.h>

#define NONE UINT32_MAX

/* How far a guess is followed, in instructions, and an address, in definitions. */
enum { GUESS_REACH = 200, CLAIM_REACH = 40, ADDRESS_REACH = 12 };

typedef struct {
    uint32_t op, next;
} mention;

typedef struct {
    uint32_t uses, definitions; /* lists of mentions */
    uint32_t visit;             /* the read whose value last reached it, plus one */
    bool compared;              /* and only by way of a comparison */
} register_flow;

typedef struct {
    lk_code *code;
    register_flow *registers;
    mention *mentions;
    uint32_t *pending, *back_edges;
    uint32_t *repeating; /* those of the loops that repeat the read at hand at one address */
    size_t back_edge_count, repeating_count;
} dataflow;

static void list_mentions(dataflow *flow)
{
    uint32_t count = 0;
    for (uint32_t at = 0; at < flow->code->op_count; at++) {
        const lk_op *op = &flow->code->ops[at];
        const unsigned operands = op->results + op->sources;
        for (unsigned i = 0; i < operands + (op->guard != GUARD_NONE); i++) {
            const int32_t number = i < operands ? op->operand[i].at : op->guard_at;
            if (number < 0)
                continue;
            uint32_t *list = i < op->results ? &flow->registers[number].definitions
                                             : &flow->registers[number].uses;
            flow->mentions[++count] = (mention){at, *list};
            *list = count;
        }
        if (op->kind == OP_BRANCH && op->offset <= at)
            flow->back_edges[flow->back_edge_count++] = at;
    }
}

/* Whether a register has one value all through the loop from `first` to `last`. */
static bool is_invariant(const dataflow *flow, int32_t number, uint32_t first, uint32_t last,
                         unsigned *effort)
{
    const uint32_t head = number < 0 ? 0 : flow->registers[number].definitions;
    for (uint32_t each = head; each; each = flow->mentions[each].next) {
        const uint32_t at = flow->mentions[each].op;
        const lk_op *op = &flow->code->ops[at];
        if (at < first || at > last)
            continue;
        if (flow->mentions[head].next || *effort == 0 || (op->flags & FLAG_STRONG) ||
            op->kind == OP_ATOMIC || op->kind >= OP_BRANCH)
            return false;
        --*effort;
        for (unsigned i = op->results; i < op->results + op->sources; i++)
            if (!is_invariant(flow, op->operand[i].at, first, last, effort))
                return false;
    }
    return true;
}

static void find_repeating_loops(dataflow *flow, uint32_t read)
{
    const lk_op *ops = flow->code->ops;
    flow->repeating_count = 0;
    for (size_t i = 0; i < flow->back_edge_count; i++) {
        const uint32_t last = flow->back_edges[i], first = (uint32_t)ops[last].offset;
        unsigned effort = ADDRESS_REACH;
        if (read >= first && read <= last &&
            is_invariant(flow, ops[read].operand[ops[read].results].at, first, last, &effort))
            flow->repeating[flow->repeating_count++] = last;
    }
}

/* Whether one of those loops holds `user`, which if a branch may end it. */
static bool repeats_until(const dataflow *flow, uint32_t user)
{
    const lk_op *ops = flow->code->ops;
    for (size_t i = 0; i < flow->repeating_count; i++) {
        const uint32_t last = flow->repeating[i], first = (uint32_t)ops[last].offset;
        const bool stays = ops[user].kind == OP_BRANCH && ops[user].offset > user &&
                           ops[user].offset <= last &&
                           (ops[user + 1].kind != OP_BRANCH ||
                            (ops[user + 1].offset >= first && ops[user + 1].offset <= last));
        if (user >= first && user <= last && !stays)
            return true;
    }
    return false;
}

/* The register that an address was copied from. */
static int32_t root_of(const dataflow *flow, int32_t number)
{
    for (unsigned step = 0; number >= 0 && step < ADDRESS_REACH; step++) {
        const mention definition = flow->mentions[flow->registers[number].definitions];
        const lk_op *op = &flow->code->ops[definition.op];
        if (!flow->registers[number].definitions || definition.next || op->linearity != LINEAR_MOVE)
            break;
        number = op->operand[1].at;
    }
    return number;
}

static bool same_address(const dataflow *flow, const lk_op *a, const lk_op *b)
{
    return a->offset == b->offset &&
           root_of(flow, a->operand[a->results].at) == root_of(flow, b->operand[b->results].at);
}

/* Whether a register holds a literal or the address of a variable. */
static bool is_constant(const dataflow *flow, lk_operand operand)
{
    return root_of(flow, operand.at) < 0;
}

/* The uses of a value, from the least telling on. */
enum {
    USE_TESTED = 1,
    USE_HANDED_ON = 2, /* to the caller or the rest of the block, which decide what it means */
    USE_COUNTED = 4,   /* ordered against an integer constant, or the outcome of a test is stored */
    USE_RANKED = 8,    /* against other data */
    USE_AS_DATA = 16,  /* stored, or made into an address */
    USE_ENDS_LOOP = 32, /* which repeats the read */
};

static unsigned comparison_use(const dataflow *flow, const lk_op *op)
{
    const lk_operand *sides = op->operand + op->results;
    if (op->results == 0 || op->sources < 2 || op->operand[0].type != TYPE_PRED ||
        sides[0].type == TYPE_PRED || !(op->compare & IS_LESS) == !(op->compare & IS_GREATER))
        return USE_TESTED;
    return !type_is_float(sides[0].type) &&
                   (is_constant(flow, sides[0]) || is_constant(flow, sides[1]))
               ? USE_COUNTED
               : USE_RANKED;
}

/* What `user` makes of the value of `read`, in register `number`. */
static unsigned use_by(const dataflow *flow, uint32_t read, uint32_t user, uint32_t number)
{
    const lk_op *op = &flow->code->ops[user];
    if (op->kind >= OP_BRANCH && op->kind <= OP_EXIT)
        return repeats_until(flow, user) ? USE_ENDS_LOOP : USE_TESTED;
    const bool returned = op->space == SPACE_FRAME && op->offset < flow->code->addressable_bytes;
    if (flow->registers[number].compared && op->kind == OP_STORE &&
        op->operand[1].at == (int32_t)number)
        return returned ? USE_HANDED_ON : op->space == SPACE_GLOBAL ? USE_COUNTED : USE_TESTED;
    if (flow->registers[number].compared || op->mode == MODE_CAS)
        return USE_TESTED;
    if (op->kind < OP_LOAD || op->kind > OP_ATOMIC)
        return comparison_use(flow, op);
    const bool as_read = flow->code->ops[read].operand[0].at == (int32_t)number;
    const bool shared =
        op->kind == OP_STORE && op->space == SPACE_SHARED && repeats_until(flow, user);
    return as_read && (returned || shared) ? USE_HANDED_ON : USE_AS_DATA;
}

/* The value of one read on its way through the registers. */
typedef struct {
    uint32_t read;
    size_t pending;
    unsigned uses;
    bool decides; /* it is compared, or goes where it may be */
} trail;

static void reach(const dataflow *flow, trail *value, lk_operand operand, bool compared)
{
    register_flow *result = &flow->registers[operand.at];
    value->decides |= compared;
    if (result->visit != value->read + 1 || (result->compared && !compared)) {
        flow->pending[value->pending++] = (uint32_t)operand.at;
        result->visit = value->read + 1;
        result->compared = compared;
    }
}

/* One thread may read a flag for its block, and pass it on in a shared variable. */
static bool is_broadcast(const dataflow *flow, trail *value, const lk_op *store, uint32_t number)
{
    const lk_op *const ops = flow->code->ops;
    bool found = false;
    if (ops[value->read].kind != OP_LOAD || ops[value->read].space == SPACE_SHARED ||
        store->kind != OP_STORE || store->space != SPACE_SHARED || store->elements > 1 ||
        flow->registers[number].compared || !is_constant(flow, store->operand[0]))
        return false;
    for (const lk_op *op = ops; op < ops + flow->code->op_count; op++) {
        if (op->kind == OP_LOAD && op->space == SPACE_SHARED && same_address(flow, store, op)) {
            reach(flow, value, op->operand[0], false);
            found = true;
        }
    }
    return found;
}

static trail follow(const dataflow *flow, uint32_t read)
{
    const lk_op *ops = flow->code->ops;
    trail value = {.read = read};
    for (unsigned i = 0; i < ops[read].results; i++)
        reach(flow, &value, ops[read].operand[i], false);
    while (value.pending > 0 && (ops[read].mode == MODE_CAS || !(value.uses & USE_ENDS_LOOP))) {
        const uint32_t number = flow->pending[--value.pending];
        for (uint32_t each = flow->registers[number].uses; each; each = flow->mentions[each].next) {
            const lk_op *op = &ops[flow->mentions[each].op];
            const unsigned use = use_by(flow, read, flow->mentions[each].op, number);
            value.uses |=
                use == USE_AS_DATA && is_broadcast(flow, &value, op, number) ? USE_HANDED_ON : use;
            value.decides |=
                op->kind >= OP_BRANCH || (op->kind == OP_STORE && op->space != SPACE_GLOBAL &&
                                          op->operand[0].at != (int32_t)number);
            for (unsigned i = 0; op->kind != OP_LOAD && op->kind != OP_ATOMIC && i < op->results;
                 i++)
                reach(flow, &value, op->operand[i],
                      flow->registers[number].compared || op->operand[i].type == TYPE_PRED);
        }
    }
    return value;
}

/* A quotient of the thread's number names a word that a whole group shares. */
static bool depends_on_thread(const dataflow *flow, int32_t number, unsigned *effort)
{
    if (number < 0 || !flow->registers[number].definitions || *effort == 0)
        return false;
    --*effort;
    const lk_op *op = &flow->code->ops[flow->mentions[flow->registers[number].definitions].op];
    if (op->linearity == LINEAR_DIVIDE || op->linearity == LINEAR_SHIFT_RIGHT)
        return false;
    bool depends = op->kind == OP_SPECIAL && op->offset < SPECIAL_NTID;
    for (unsigned i = op->results; !depends && i < op->results + op->sources; i++)
        depends = depends_on_thread(flow, op->operand[i].at, effort);
    return depends;
}

/* A loop may well go through the flags in a global array. */
static bool is_cell(const dataflow *flow, uint32_t read)
{
    const lk_op *const ops = flow->code->ops;
    const lk_operand address = ops[read].operand[ops[read].results];
    unsigned effort = CLAIM_REACH;
    if (ops[read].space == SPACE_SHARED)
        return !is_constant(flow, address);
    for (size_t i = 0; i < flow->back_edge_count; i++)
        if (ops[flow->back_edges[i]].offset <= read && read <= flow->back_edges[i])
            return false;
    return depends_on_thread(flow, address.at, &effort);
}

static bool carries(const dataflow *flow, lk_operand operand, uint32_t visit)
{
    return operand.at >= 0 && flow->registers[operand.at].visit == visit;
}

/* A thread that tests its ticket may know that it is the last. One that only takes a slot, or tries
 * a swap again with what the last try returned, is the last by chance. */
static uint32_t role_of_atomic(const dataflow *flow, trail value)
{
    const lk_op *op = &flow->code->ops[value.read];
    const bool polls = value.uses & USE_ENDS_LOOP;
    const bool retries =
        polls && op->mode == MODE_CAS && carries(flow, op->operand[2], value.read + 1);
    return (polls ? FLAG_POLLS : 0) | (polls || value.uses < USE_AS_DATA ? FLAG_TESTS : 0) |
           (retries || !value.decides ? FLAG_GUESS : 0);
}

/* A flag is polled, or tested for a state. A word that is looked at once and ranked, or that is one
 * cell of an array, is data; like a guess, it may still be read beside atomic operations. */
static uint32_t role_of(dataflow *flow, uint32_t read)
{
    find_repeating_loops(flow, read);
    const lk_op *op = &flow->code->ops[read];
    const trail value = follow(flow, read);
    const unsigned uses = value.uses;
    if (op->kind == OP_ATOMIC)
        return role_of_atomic(flow, value);
    if (uses >= USE_AS_DATA)
        return uses & USE_ENDS_LOOP ? FLAG_POLLS | FLAG_TESTS : 0;
    if (uses >= USE_RANKED)
        return FLAG_GUESS;
    return (uses & USE_COUNTED || (is_cell(flow, read) && !(uses & USE_HANDED_ON))) &&
                   !repeats_until(flow, read)
               ? FLAG_GUESS
               : FLAG_TESTS;
}

/* Whether a value that went into a compare-and-swap is also stored, however that turns out. */
static bool is_stored_after(const dataflow *flow, const lk_op *swap, uint32_t visit)
{
    for (const lk_op *op = swap; op->kind < OP_BRANCH && op < swap + GUESS_REACH; op++) {
        bool carried = false;
        for (unsigned i = op->results; i < op->results + op->sources; i++)
            carried |= carries(flow, op->operand[i], visit);
        if (carried && op->kind == OP_STORE && op->space < SPACE_LOCAL)
            return true;
        for (unsigned i = 0; i < op->results; i++)
            flow->registers[op->operand[i].at].visit =
                carried && op != swap && op->operand[i].type != TYPE_PRED ? visit : 0;
    }
    return false;
}

/* Follows the value forwards to a compare-and-swap. Code built with -G makes calls of everything.
 */
static bool is_guess(const dataflow *flow, uint32_t read)
{
    const lk_op *const load = &flow->code->ops[read], *const end =
                                                          flow->code->ops + flow->code->op_count;
    const uint32_t visit = NONE - read;
    bool in_call = false;
    flow->registers[load->operand[0].at].visit = visit;
    for (const lk_op *op = load + 1; op < end && op < load + GUESS_REACH; op++) {
        bool carried = op->kind == OP_LOAD && op->space == SPACE_FRAME && in_call;
        for (unsigned i = op->results; i < op->results + op->sources; i++)
            carried |= carries(flow, op->operand[i], visit);
        const lk_ptx_function *callee =
            op->kind == OP_CALL ? flow->code->calls[op->offset].callee : NULL;
        if (in_call && callee && strstr(callee->signature.name, "CAS"))
            return true;
        if (op->kind == OP_ATOMIC && op->mode == MODE_CAS && carries(flow, op->operand[2], visit))
            return (op->space != load->space || same_address(flow, load, op)) &&
                   !is_stored_after(flow, op, visit);
        if (op->space == SPACE_FRAME)
            in_call = op->kind == OP_STORE && (in_call || carried);
        else if (carried && op->kind >= OP_LOAD && op->kind <= OP_ATOMIC &&
                 op->space != SPACE_LOCAL)
            return false;
        for (unsigned i = 0; carried && i < op->results; i++)
            flow->registers[op->operand[i].at].visit = visit;
    }
    return false;
}

static bool is_volatile_load(const lk_op *op)
{
    return op->kind == OP_LOAD && (op->flags & FLAG_VOLATILE) && op->space < SPACE_LOCAL;
}

static bool has_effect(const lk_op *op)
{
    return op->kind == OP_ATOMIC || op->kind == OP_CALL ||
           (op->kind == OP_STORE && op->space < SPACE_LOCAL);
}

/* Whether it matters which thread made the store: it writes a value of its own, or has waited for
 * its turn, or goes on to do more before `end`, where the threads that did not store join it. */
static bool is_exclusive(const dataflow *flow, const lk_op *store, const lk_op *end)
{
    bool exclusive = !end || !is_constant(flow, store->operand[1]);
    for (const lk_op *op = store + 1; !exclusive && op < end && op < store + GUESS_REACH; op++)
        exclusive = has_effect(op);
    return exclusive;
}

/* Check-then-set: the first thing that a thread does on seeing a state is to change it. Two threads
 * could both see it. The pair gets a number, since the two sides of a handshake are no rivals. */
static void find_claim(const dataflow *flow, lk_op *load)
{
    lk_op *const ops = flow->code->ops;
    const lk_op *joined = NULL;
    unsigned tests_left = 1;
    for (lk_op *op = load + 1; op < ops + flow->code->op_count && op < load + CLAIM_REACH; op++) {
        const bool same = op->flags & FLAG_VOLATILE && same_address(flow, load, op);
        if (same && op->kind == OP_STORE && tests_left == 0 && is_exclusive(flow, op, joined)) {
            load->mode = op->mode = MODE_CLAIM;
            load->compare = op->compare = (uint8_t)(op - ops);
        }
        if (has_effect(op) || op->kind == OP_FENCE || op->kind > OP_EXIT)
            return;
        tests_left += same;
        const bool compares = op->linearity == LINEAR_COMPARE && op->results == 1;
        if (compares && !is_constant(flow, op->operand[1]) && !is_constant(flow, op->operand[2]))
            return; /* each thread waits for a state of its own */
        if (op->kind >= OP_BRANCH && op->guard && tests_left-- == 0)
            return;
        if (op->kind >= OP_BRANCH && !(load->flags & FLAG_POLLS))
            joined = ops + (op->kind == OP_BRANCH ? (size_t)op->offset : flow->code->op_count);
    }
}

static bool may_swap(const lk_code *code, const lk_op *op)
{
    const lk_ptx_function *callee = op->kind == OP_CALL ? code->calls[op->offset].callee : NULL;
    return (op->kind == OP_ATOMIC && op->mode == MODE_CAS) ||
           (callee && strstr(callee->signature.name, "CAS"));
}

static void classify(dataflow *flow)
{
    lk_op *ops = flow->code->ops;
    uint32_t next_swap = NONE;
    for (uint32_t at = (uint32_t)flow->code->op_count; at-- > 0;) {
        if (may_swap(flow->code, &ops[at]))
            next_swap = at;
        if (is_volatile_load(&ops[at]) ||
            (ops[at].kind == OP_ATOMIC && ops[at].results && ops[at].operand[0].at >= 0 &&
             flow->registers[ops[at].operand[0].at].uses))
            ops[at].flags |= role_of(flow, at);
        if (ops[at].kind == OP_LOAD && ops[at].space < SPACE_LOCAL && next_swap != NONE &&
            next_swap - at < GUESS_REACH && is_guess(flow, at))
            ops[at].flags |= FLAG_GUESS;
        /* A loop's first round may stand before it. */
        for (uint32_t later = at + 1;
             is_volatile_load(&ops[at]) && later < flow->code->op_count && later < at + GUESS_REACH;
             later++)
            if ((ops[later].flags & FLAG_POLLS) && same_address(flow, &ops[at], &ops[later]))
                ops[at].flags |= FLAG_POLLS | FLAG_TESTS;
        if (is_volatile_load(&ops[at]) && ops[at].flags & FLAG_TESTS)
            find_claim(flow, &ops[at]);
    }
}

bool lk_classify_reads(lk_code *code, size_t register_count)
{
    bool needed = false;
    for (const lk_op *op = code->ops; op < code->ops + code->op_count; op++)
        needed |= is_volatile_load(op) || op->kind == OP_ATOMIC || may_swap(code, op);
    if (!needed)
        return true;
    dataflow flow = {code,
                     calloc(register_count, sizeof *flow.registers),
                     calloc(code->op_count * (MAX_OPERANDS + 1) + 1, sizeof *flow.mentions),
                     calloc(2 * register_count + MAX_OPERANDS, sizeof *flow.pending),
                     calloc(code->op_count, sizeof *flow.back_edges),
                     calloc(code->op_count, sizeof *flow.repeating),
                     0,
                     0};
    const bool enough_memory =
        flow.registers && flow.mentions && flow.pending && flow.back_edges && flow.repeating;
    if (enough_memory) {
        list_mentions(&flow);
        classify(&flow);
    }
    free(flow.registers);
    free(flow.mentions);
    free(flow.pending);
    free(flow.back_edges);
    free(flow.repeating);
    return enough_memory;
}
