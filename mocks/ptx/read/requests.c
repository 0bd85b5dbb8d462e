/* One walk through the code numbers the values, so that equal addresses are seen to be equal. What
 * was learnt at an instruction holds at a later one unless a branch leads in between them. */
#include "ptx/read/requests.h"

#include <internal/list.h>

enum {
    MOST_AT_HAND = 256,
    OUTSIDE = 0,
    LONGEST_UNROLLED = 2 * LK_MOST_UNROLLED_ACCESSES /* by length_of */
};

/* `number` plus `offset`. Number 0 is zero. */
typedef struct {
    uint64_t number, offset;
    uint32_t made; /* one more than the last instruction that it depends on; OUTSIDE for none */
} value;

typedef struct {
    value address;
    uint64_t kind;
    uint32_t at, bytes;
    bool read_only;
    uint32_t moved_to;
} load;

typedef struct {
    uint32_t first, last; /* of the branches to an instruction, each plus one; 0 for none */
} sources;

typedef struct {
    const lk_ptx_function *function;
    const lk_code *code;
    lk_requests *requests;
    sources *sources;
    value *registers;
    uint32_t *set_at; /* by register */
    uint64_t fresh;
    load at_hand[MOST_AT_HAND];
    size_t count;
    uint32_t loop, loop_end; /* of the loop in whose first run the walk is; else loop_end is 0 */
    bool loop_writes;
    uint32_t moved_to[LK_MOVED_LOADS]; /* where the last load of each number is made */
} walk;

static bool is_live_at(const lk_code *code, size_t at, int32_t place)
{
    const lk_liveness *liveness = &code->liveness;
    return !liveness->sets || lk_has_register(lk_live_in_run(liveness, at), place, NARROW_SHIFT);
}

static bool is_used(const lk_code *code, size_t at, int32_t place)
{
    while (++at < code->op_count) {
        const lk_op *op = &code->ops[at];
        if (code->liveness.run_at[at] != LK_NO_RUN)
            return is_live_at(code, at, place);
        for (unsigned i = op->results + op->sources; i-- > 0;)
            if (op->operand[i].at == place && (i >= op->results || !op->guard))
                return i >= op->results;
        if (op->kind == OP_BRANCH_TABLE ||
            (op->kind == OP_BRANCH && is_live_at(code, (size_t)op->offset, place)))
            return true;
        if (!op->guard && (op->kind == OP_BRANCH || op->kind == OP_RETURN || op->kind == OP_EXIT))
            break;
    }
    return false;
}

static bool may_write_global(const lk_op *op)
{
    return op->kind == OP_STORE || op->kind == OP_ATOMIC
               ? op->space < SPACE_SHARED || op->flags & FLAG_ACQUIRE
               : op->kind == OP_FENCE || op->kind == OP_BARRIER || op->kind == OP_WARP_SYNC ||
                     op->kind == OP_PHASED_BARRIER || op->kind == OP_AWAIT_KERNEL ||
                     (op->kind == OP_LOAD && op->flags & FLAG_ACQUIRE);
}

/* An exact quotient or root has a slow path, which is a call too. */
static bool calls(const walk *w, const lk_op *op)
{
    return op->kind == OP_CALL || (op->kind <= OP_SCALAR && !(op->flags & FLAG_APPROX) &&
                                   (type_is_float(op->type) || type_bytes(op->type) == 8) &&
                                   lk_op_is(w->function->module, op, "div rem rcp sqrt"));
}

/* Forgets the loads from instruction `first` on, and with `changeable` all that a store can spoil.
 */
static void forget_loads(walk *w, uint32_t first, bool changeable)
{
    size_t kept = 0;
    for (size_t i = 0; i < w->count; i++)
        if (w->at_hand[i].at < first && (!changeable || w->at_hand[i].read_only))
            w->at_hand[kept++] = w->at_hand[i];
    w->count = kept;
}

static void set_register(walk *w, int32_t place, uint32_t at, value set)
{
    w->registers[place >> NARROW_SHIFT] = set;
    w->set_at[place >> NARROW_SHIFT] = at;
}

static value unknown(walk *w, uint32_t at)
{
    return (value){++w->fresh, 0, at + 1};
}

static void enter_loop(walk *w, uint32_t at, uint32_t end)
{
    bool has_call = false;
    w->loop = at;
    w->loop_writes = false;
    for (const lk_op *op = w->code->ops + at; op < w->code->ops + end; op++) {
        for (unsigned i = 0; i < op->results; i++)
            set_register(w, op->operand[i].at, at, unknown(w, at));
        w->loop_writes |= may_write_global(op);
        has_call |= calls(w, op);
    }
    forget_loads(w, has_call ? 0 : at, w->loop_writes);
    w->loop_end = has_call ? 0 : end;
}

static void enter_run(walk *w, uint32_t at)
{
    const sources from = w->sources[at];
    w->loop_end = 0;
    if (from.first && from.first <= at) {
        forget_loads(w, from.first, false);
        for (size_t i = 0; i < w->code->register_bytes / NARROW_BYTES; i++)
            if (w->set_at[i] >= from.first)
                w->registers[i] = unknown(w, at);
    }
    if (from.last > at)
        enter_loop(w, at, from.last);
}

static value value_of(const walk *w, lk_operand operand)
{
    if (operand.at >= 0)
        return w->registers[operand.at >> NARROW_SHIFT];
    uint64_t constant = 0;
    memcpy(&constant, w->code->constants + w->code->constant_bytes + operand.at,
           operand.wide ? 8 : 4);
    return (value){0, constant, OUTSIDE};
}

static value compute(walk *w, const lk_op *op, uint32_t at)
{
    if (op->guard || op->results != 1 || (op->kind > OP_LOAD_PARAM && op->kind != OP_SPECIAL))
        return unknown(w, at);
    const bool wide = op->operand[0].wide && op->operand[1].wide && op->kind <= OP_SCALAR;
    if (wide && op->linearity == LINEAR_MOVE)
        return value_of(w, op->operand[1]);
    uint64_t key[2 + 2 * MAX_OPERANDS] = {(uintptr_t)op->scalar, (uint64_t)op->offset};
    const char *text = lk_module_site(w->function->module, op->site)->text;
    key[0] ^= lk_hash(text, strcspn(text, " \t\r\n;"));
    value result = {0};
    for (unsigned i = 1; i <= op->sources; i++) {
        const value source = value_of(w, op->operand[i]);
        key[2 * (size_t)i] = source.number;
        key[2 * (size_t)i + 1] = source.offset;
        result.made = source.made > result.made ? source.made : result.made;
    }
    if (wide && op->linearity == LINEAR_ADD) {
        result.offset = key[3] + key[5];
        key[3] = key[5] = 0;
        result.number = key[2] && key[4] ? lk_hash(key, sizeof key) : key[2] | key[4];
    } else {
        result.number = lk_hash(key, sizeof key);
    }
    return result;
}

/* Loads with other hints for the caches stay apart. */
static uint64_t kind_of_load(const walk *w, const lk_op *op)
{
    const char *text = lk_module_site(w->function->module, op->site)->text;
    size_t length = strcspn(text, " \t\r\n{");
    for (unsigned parts = op->elements > 1 ? 2 : 1; parts > 0 && length > 0;)
        parts -= text[--length] == '.';
    return lk_hash(text, length);
}

static bool needs_results(const walk *w, const lk_op *op, size_t at)
{
    for (unsigned i = 0; i < op->results; i++)
        if (is_live_at(w->code, at, op->operand[i].at))
            return true;
    return false;
}

static bool touches_results(const lk_op *other, const lk_op *op)
{
    for (unsigned k = 0; k < other->results + other->sources; k++)
        for (unsigned i = 0; i < op->results; i++)
            if (other->operand[k].at == op->operand[i].at)
                return true;
    return false;
}

/* The start of the last straight run that every use of a load's results lies behind; or 0. */
static uint32_t latest_place(const walk *w, const lk_op *op, uint32_t at)
{
    uint32_t place = 0;
    for (at++; at + 1 < w->code->op_count && (at == place || !w->sources[at].first); at++) {
        const lk_op *next = &w->code->ops[at];
        if (touches_results(next, op) || calls(w, next))
            break;
        if (next->kind < OP_BRANCH)
            continue;
        if (next->kind != OP_BRANCH || next->offset <= at)
            break;
        const uint32_t target = (uint32_t)next->offset;
        const bool beyond = needs_results(w, op, target),
                   here = next->guard && needs_results(w, op, at + 1);
        const lk_op *ahead = &w->code->ops[target - 1];
        const bool only_way = w->sources[target].first == w->sources[target].last &&
                              !ahead->guard &&
                              (ahead->kind == OP_BRANCH || ahead->kind == OP_RETURN);
        if (beyond == here || (beyond ? !only_way : w->sources[at + 1].first != 0))
            break;
        place = beyond ? target : at + 1;
        at = place - 1;
    }
    return place;
}

/* The compiler has already moved all others that could be. */
static void move_load(walk *w, const lk_op *op, load *own)
{
    uint8_t number = 0;
    while (number < LK_MOVED_LOADS && w->moved_to[number] > own->at)
        number++;
    own->moved_to = own->read_only && number < LK_MOVED_LOADS ? latest_place(w, op, own->at) : 0;
    if (!own->moved_to)
        return;
    w->moved_to[number] = own->moved_to;
    w->requests[own->at].moved = number + 1;
    w->requests[own->moved_to].makes |= (uint16_t)(1 << number);
}

static bool is_at_hand(walk *w, const load *own)
{
    for (const load *other = w->at_hand; other < w->at_hand + w->count; other++) {
        if (other->kind != own->kind || other->address.number != own->address.number ||
            (own->address.offset - other->address.offset >= other->bytes &&
             other->address.offset - own->address.offset >= own->bytes))
            continue;
        lk_requests *earlier = &w->requests[other->at];
        if (earlier->moved && other->moved_to > own->at) {
            w->requests[other->moved_to].makes &= (uint16_t)~(1 << (earlier->moved - 1));
            earlier->moved = 0;
        }
        return true;
    }
    return false;
}

static void judge_load(walk *w, const lk_op *op, uint32_t at)
{
    enum { FIRST_PAIR = 3, SECOND_PAIR = 12 };
    lk_requests *made = &w->requests[at];
    const unsigned each = type_bytes(op->type);
    unsigned used = 0;
    for (unsigned i = 0; i < op->results; i++)
        used |= (unsigned)is_used(w->code, at, op->operand[i].at) << i;
    made->bytes = (uint8_t)(each * (unsigned)__builtin_popcount(used));
    made->count = !used                                                                        ? 0
                  : each == 4 && made->bytes == 8 && used != FIRST_PAIR && used != SECOND_PAIR ? 2
                                                                                               : 1;
    load own = {value_of(w, op->operand[op->results]), kind_of_load(w, op), at, each * op->elements,
                .read_only = op->flags & FLAG_NON_COHERENT};
    own.address.offset += (uint64_t)op->offset;
    if (used && is_at_hand(w, &own))
        made->count = 0;
    if (!made->count || op->guard)
        return;
    const bool lasts = w->loop_end && (own.read_only || !w->loop_writes);
    made->once = lasts && own.address.made <= w->loop;
    made->family = lasts ? (uint8_t)((own.kind ^ own.address.number) % UINT8_MAX + 1) : 0;
    if (!made->once)
        move_load(w, op, &own);
    if (w->count < MOST_AT_HAND)
        w->at_hand[w->count++] = own;
    for (uint32_t back = at; made->once && back < w->loop_end; back++)
        w->requests[back].repeats |=
            w->code->ops[back].kind == OP_BRANCH && w->code->ops[back].offset == w->loop;
}

/* Whether it ends when a register that moves by a constant meets one that stays. */
static bool is_counted(const lk_op *first, const lk_op *back)
{
    const lk_op *test = lk_setter_of(first, back, back->guard_at);
    if (!test || test->linearity != LINEAR_COMPARE || test->sources != 2)
        return false;
    const lk_op *left = lk_setter_of(first, test, test->operand[test->results].at),
                *right = lk_setter_of(first, test, test->operand[test->results + 1].at),
                *step = left ?: right;
    return !left != !right && step->linearity == LINEAR_ADD && step->operand[2].at < 0;
}

static bool is_global_access(const lk_op *op)
{
    return (op->kind == OP_LOAD || op->kind == OP_STORE) && op->space == SPACE_GLOBAL;
}

/* As ptxas seems to weigh it. It leaves alone a loop that copies by steps that are not constant. */
static size_t length_of(const lk_op *first, const lk_op *back)
{
    enum { LOAD = 2, STORE = 5 };
    size_t length = 0;
    bool loads = false, stores = false, strides = false;
    for (const lk_op *op = first; op <= back; op++) {
        loads |= op->kind == OP_LOAD;
        stores |= op->kind == OP_STORE;
        strides |= op->linearity == LINEAR_ADD && op->operand[0].wide && op->operand[2].at >= 0;
        length += op->kind == OP_LOAD     ? LOAD
                  : op->kind == OP_STORE  ? STORE
                  : op->kind == OP_ATOMIC ? LONGEST_UNROLLED
                                          : op->linearity != LINEAR_MOVE;
    }
    return loads && stores && strides ? SIZE_MAX : length;
}

static void judge_loop(walk *w, uint32_t at)
{
    const lk_ptx_module *module = w->function->module;
    const lk_op *back = &w->code->ops[at], *first = &w->code->ops[w->loop];
    const char *text = w->loop ? lk_module_site(module, first[-1].site)->text : w->function->body;
    if (length_of(first, back) > LONGEST_UNROLLED || !is_counted(first, back) ||
        memmem(text, (size_t)(lk_module_site(module, back->site)->text - text), "nounroll", 8))
        return;
    for (uint32_t each = w->loop; each < at; each++) {
        lk_requests *made = &w->requests[each];
        made->unrolled =
            is_global_access(&w->code->ops[each]) && made->count && !made->once && !made->moved;
        w->requests[at].unrolled |= made->unrolled;
    }
}

static void walk_through(walk *w)
{
    const lk_code *code = w->code;
    for (uint32_t at = 0; at < code->op_count; at++) {
        const lk_op *op = &code->ops[at];
        w->requests[at] = (lk_requests){1, .bytes = (uint8_t)(type_bytes(op->type) * op->elements)};
        if (op->kind != OP_BRANCH)
            continue;
        sources *from = &w->sources[op->offset];
        *from = (sources){from->first ?: at + 1, at + 1};
    }
    for (uint32_t at = 0; at < code->op_count; at++) {
        const lk_op *op = &code->ops[at];
        if (code->liveness.run_at[at] != LK_NO_RUN)
            enter_run(w, at);
        if (op->kind == OP_LOAD && op->space <= SPACE_GLOBAL && !(op->flags & FLAG_STRONG))
            judge_load(w, op, at);
        if (op->kind == OP_BRANCH && op->guard && w->loop_end == at + 1)
            judge_loop(w, at);
        if (calls(w, op) || may_write_global(op))
            forget_loads(w, calls(w, op) ? 0 : at, true);
        for (unsigned i = 0; i < op->results; i++)
            set_register(w, op->operand[i].at, at, compute(w, op, at));
    }
}

lk_requests *lk_requests_find(const lk_ptx_function *function)
{
    const lk_code *code = &function->code;
    const size_t places = code->register_bytes / NARROW_BYTES + 1;
    walk w = {function,
              code,
              calloc(code->op_count, sizeof *w.requests),
              calloc(code->op_count, sizeof *w.sources),
              calloc(places, sizeof *w.registers),
              .set_at = calloc(places, sizeof *w.set_at)};
    if (w.requests && w.sources && w.registers && w.set_at) {
        walk_through(&w);
    } else {
        free(w.requests);
        w.requests = NULL;
    }
    free(w.sources);
    free(w.registers);
    free(w.set_at);
    return w.requests;
}
