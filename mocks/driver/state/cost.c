#include "driver/state/cost.h"

#include "control/containers.h"
#include "driver/state/tally.h"
#include "ptx/execute/op_counts.h"
#include "ptx/execute/target.h"
#include "ptx/execute/traffic.h"
#include "ptx/execute/unrolled.h"
#include "ptx/read/source_map.h"

#include <internal/costs.h>

/* An instruction's row. Each of the first is the cost of that name. */
enum {
    THREADS = LK_COST_SHARED_ATOMICS + 1,
    WARPS,
    PARTED,
    REPEATING, /* a bit for each warp of the block that has just gone round the load's loop */
    COLUMNS
};

/* So much of a cost for each thread that runs an instruction. */
typedef struct {
    uint8_t fp32, fp64, conversions, divisions;
} arithmetic;

typedef struct {
    lk_requests *requests;
    arithmetic *arithmetic;
    const lk_ptx_kernel *kernel; /* that called the function last, and owns `lines` */
    uint64_t **lines;            /* the tallies of each instruction, once it has run */
} plan;

struct lk_module_cost {
    lk_observer observer;
    const lk_ptx_kernel *kernel; /* that is running */
    size_t sites_planned, count;
    plan plans[]; /* by function */
};

typedef struct {
    lk_op_counts counts;
    const lk_module_cost *cost;
    uint64_t *row;                   /* of the current instruction */
    lk_unrolled_loop *loop;          /* made when it is first needed */
    const lk_warp *looping;          /* the warp that is in it, or NULL */
    const lk_ptx_function *function; /* that it is in */
    struct {
        const lk_op *op;
        uint64_t addresses[WARP_SIZE];
    } moved[LK_MOVED_LOADS];
} watch;

static arithmetic arithmetic_of(const lk_ptx_module *module, const lk_op *op)
{
    if (op->kind > OP_SCALAR)
        return (arithmetic){0};
    const bool divides = lk_op_is(module, op, "div rem rcp sqrt rsqrt sin cos ex2 lg2 tanh");
    const uint8_t operations = lk_op_is(module, op, "fma mad")                  ? 2
                               : divides || lk_op_is(module, op, "add sub mul") ? 1
                                                                                : 0;
    return (arithmetic){(uint8_t)(operations * (op->type == TYPE_F32X2 ? 2 : op->type == TYPE_F32)),
                        op->type == TYPE_F64 ? operations : 0,
                        (op->type == TYPE_F64 && op->source_type == TYPE_F32) ||
                            (op->type == TYPE_F32 && op->source_type == TYPE_F64),
                        divides};
}

static void make_plan(const lk_ptx_function *function, plan *made)
{
    const lk_code *code = &function->code;
    made->requests = lk_requests_find(function);
    lk_must(made->requests);
    made->arithmetic = lk_zeroed(code->op_count * sizeof *made->arithmetic);
    made->lines = (uint64_t **)lk_zeroed(code->op_count * sizeof *made->lines);
    for (size_t at = 0; at < code->op_count; at++)
        made->arithmetic[at] = arithmetic_of(function->module, &code->ops[at]);
}

void lk_cost_free(lk_module_cost *cost)
{
    for (size_t i = 0; cost && i < cost->count; i++) {
        free(cost->plans[i].requests);
        free(cost->plans[i].arithmetic);
        free((void *)cost->plans[i].lines);
    }
    free(cost);
}

static void start(void *context, void *state, lk_arena *arena)
{
    watch *w = state;
    w->counts.arena = arena;
    w->cost = context;
}

static void count_global(uint64_t *row, const uint64_t *addresses, uint32_t lanes,
                         lk_requests requests, bool loads)
{
    const lk_global_traffic traffic = lk_global_traffic_of(addresses, lanes);
    row[loads ? LK_COST_LOAD_SECTORS : LK_COST_STORE_SECTORS] += traffic.sectors * requests.count;
    row[loads ? LK_COST_LOAD_BYTES : LK_COST_STORE_BYTES] += traffic.addresses * requests.bytes;
}

static lk_requests requests_of(const watch *w, const lk_ptx_function *function, const lk_op *op)
{
    return w->cost->plans[function->index].requests[op - function->code.ops];
}

static void count_held(void *state, const lk_op *op, const lk_held_request *request)
{
    watch *w = state;
    count_global(lk_op_counts_row(&w->counts, w->function, op, COLUMNS), request->addresses,
                 request->lanes, requests_of(w, w->function, op), op->kind == OP_LOAD);
}

static void end_pass(watch *w, uint32_t going_on)
{
    if (w->looping)
        lk_unrolled_end_pass(w->loop, going_on, count_held, w);
    w->looping = going_on ? w->looping : NULL;
}

/* Another warp may run while one has been in a loop for long. */
static bool may_hold(watch *w, const lk_step *step)
{
    if (w->looping != step->warp || (w->loop && w->loop->next == LK_MOST_UNROLLED_ACCESSES))
        end_pass(w, 0);
    w->loop = w->loop ?: lk_arena_take_zeroed(w->counts.arena, sizeof *w->loop);
    return w->loop;
}

static void hold(watch *w, const lk_step *step, uint8_t family)
{
    w->looping = step->warp;
    w->function = step->frame->function;
    lk_held_request *held = lk_unrolled_hold(w->loop, step->op, family);
    held->lanes = step->mask;
    lk_lane_addresses(step, held->addresses);
}

static bool count(void *state, const lk_ptx_function *function, const lk_op *op, uint32_t reached,
                  uint32_t running)
{
    watch *w = state;
    w->row = lk_op_counts_row(&w->counts, function, op, COLUMNS);
    if (!w->row)
        return false;
    w->row[THREADS] += running;
    w->row[WARPS]++;
    w->row[PARTED] += running > 0 && running < reached;
    if (op->kind == OP_BRANCH && !running && w->looping)
        end_pass(w, 0);
    return true;
}

static void count_access(uint64_t *row, const lk_step *step, lk_requests requests)
{
    const lk_op *op = step->op;
    uint64_t addresses[WARP_SIZE];
    uint32_t global = op->space == SPACE_GLOBAL ? step->mask : 0,
             shared = op->space == SPACE_SHARED ? step->mask : 0,
             local = op->space == SPACE_LOCAL ? step->mask : 0;
    lk_lane_addresses(step, addresses);
    EACH_LANE (lane, op->space == SPACE_GENERIC ? step->mask : 0) {
        global |= (uint32_t)is_global_address(addresses[lane]) << lane;
        shared |= (uint32_t)(addresses[lane] >> 32 == WINDOW_OF(SPACE_SHARED) >> 32) << lane;
        local |= (uint32_t)(addresses[lane] >> 32 == WINDOW_OF(SPACE_LOCAL) >> 32) << lane;
    }
    if (op->kind == OP_ATOMIC) {
        row[LK_COST_GLOBAL_ATOMICS] += (unsigned)__builtin_popcount(global);
        row[LK_COST_SHARED_ATOMICS] += (unsigned)__builtin_popcount(shared);
        return;
    }
    if (local)
        row[LK_COST_LOCAL_BYTES] += (unsigned)__builtin_popcount(local) * requests.bytes;
    if (global)
        count_global(row, addresses, global, requests, op->kind == OP_LOAD);
    if (shared) {
        const lk_shared_traffic traffic = lk_shared_traffic_of(
            addresses, shared, type_bytes(op->type) * op->elements, op->kind == OP_LOAD);
        row[LK_COST_SHARED_ACCESSES] += traffic.accesses;
        row[LK_COST_BANK_CONFLICTS] += traffic.conflicts;
    }
}

/* cp.async has the operands target, source, its offset, size and perhaps how much to read. */
static void count_copy(uint64_t *row, const lk_step *step)
{
    const lk_operand *operands = step->op->operand;
    uint64_t addresses[WARP_SIZE] = {0};
    uint32_t reading = 0;
    EACH_LANE (lane, step->mask) {
        addresses[lane] =
            read_lane(step->frame, operands[1], lane) + read_lane(step->frame, operands[2], lane);
        reading |= (uint32_t)(step->op->sources < 5 || !read_lane(step->frame, operands[4], lane) ==
                                                           (operands[4].type == TYPE_PRED))
                   << lane;
    }
    const uint8_t bytes = (uint8_t)read_lane(step->frame, operands[3], first_lane(step->mask));
    count_global(row, addresses, reading, (lk_requests){1, .bytes = bytes}, true);
}

static void note_repeat(watch *w, const lk_step *step, const lk_requests *requests)
{
    const lk_code *code = &step->frame->function->code;
    size_t at = (size_t)step->op->offset;
    do
        w->counts.first->rows[at * COLUMNS + REPEATING] |= (uint64_t)requests[at].once
                                                           << step->warp->index;
    while (code->liveness.run_at[++at] == LK_NO_RUN);
}

static void put_off(watch *w, const lk_step *step, unsigned number)
{
    w->moved[number].op = step->op;
    lk_lane_addresses(step, w->moved[number].addresses);
}

/* Another function may have used the number since. */
static void make_moved(watch *w, const lk_step *step, uint32_t numbers)
{
    const lk_ptx_function *function = step->frame->function;
    EACH_LANE (number, numbers) {
        const lk_op *op = w->moved[number].op;
        if ((uintptr_t)op - (uintptr_t)function->code.ops < function->code.op_count * sizeof *op)
            count_global(lk_op_counts_row(&w->counts, function, op, COLUMNS),
                         w->moved[number].addresses, step->mask, requests_of(w, function, op),
                         true);
    }
}

static void before(void *state, const lk_step *step)
{
    watch *w = state;
    const lk_op *op = step->op;
    if (!w->row)
        return;
    const lk_ptx_function *function = step->frame->function;
    const lk_requests own = requests_of(w, function, op);
    const uint64_t warp = UINT64_C(1) << step->warp->index;
    if (own.makes)
        make_moved(w, step, own.makes);
    if (op->kind < OP_LOAD)
        return;
    if (own.repeats)
        note_repeat(w, step, w->cost->plans[function->index].requests);
    if (op->kind == OP_BRANCH && w->looping)
        end_pass(w, own.unrolled && w->looping == step->warp ? step->mask : 0);
    else if (w->row[REPEATING] & warp)
        w->row[REPEATING] &= ~warp;
    else if (op->kind == OP_COPY)
        count_copy(w->row, step);
    else if (op->kind <= OP_ATOMIC && own.unrolled && may_hold(w, step))
        hold(w, step, own.family);
    else if (own.moved)
        put_off(w, step, own.moved - 1U);
    else if (op->kind <= OP_ATOMIC && op->space < SPACE_PARAM && own.count)
        count_access(w->row, step, own);
}

static uint64_t *line_of(const lk_ptx_kernel *kernel, const lk_op *op)
{
    const lk_site *site = lk_module_site(kernel->module, op->site);
    const lk_name path = lk_source_path(kernel->module, site->file);
    return lk_tally(LK_LINE_COSTS, "%c\n%.*s\n%u\n%s", LK_TALLY_KERNEL_LINE, (int)path.length,
                    path.text, site->file ? site->line : site->ptx_line, kernel->signature.name);
}

static void add_row(uint64_t *line, const uint64_t *row, const lk_op *op, arithmetic each)
{
    for (size_t cost = 0; cost < THREADS; cost++)
        line[cost] += row[cost];
    line[LK_COST_FP32] += row[THREADS] * each.fp32;
    line[LK_COST_FP64] += row[THREADS] * each.fp64;
    line[LK_COST_CONVERSIONS] += row[THREADS] * each.conversions;
    line[LK_COST_DIVISIONS] += row[THREADS] * each.divisions;
    line[LK_COST_INSTRUCTIONS] += row[WARPS];
    if (op->guard && op->kind >= OP_BRANCH) {
        line[LK_COST_BRANCHES] += row[WARPS];
        line[LK_COST_DIVERGENT_BRANCHES] += row[PARTED];
    }
}

static void collect(void *context, void *state)
{
    lk_module_cost *cost = context;
    for (const lk_function_counts *ran = ((watch *)state)->counts.first; ran; ran = ran->next) {
        const lk_code *code = &ran->function->code;
        plan *made = &cost->plans[ran->function->index];
        if (made->kernel != cost->kernel)
            memset((void *)made->lines, 0, code->op_count * sizeof *made->lines);
        made->kernel = cost->kernel;
        for (size_t at = 0; at < code->op_count; at++) {
            const uint64_t *row = ran->rows + at * COLUMNS;
            if (!row[WARPS] || code->ops[at].kind == OP_LOAD_PARAM)
                continue;
            made->lines[at] = made->lines[at] ?: line_of(cost->kernel, &code->ops[at]);
            add_row(made->lines[at], row, &code->ops[at], made->arithmetic[at]);
        }
    }
}

uint64_t *lk_cost_kernel_tally(const lk_ptx_kernel *kernel, const char *name)
{
    const lk_site *start = lk_module_site(kernel->module, kernel->code.ops->site),
                  *end = start + kernel->code.op_count - 1;
    while (start < end && !start->file)
        start++;
    const lk_name path = lk_source_path(kernel->module, start->file);
    return lk_tally(LK_KERNEL_TALLIES, "%c\n%.*s\n%u\n%s\n%s", LK_TALLY_KERNEL, (int)path.length,
                    path.text, start->file ? start->line : kernel->header_line,
                    kernel->signature.name, name);
}

void lk_cost_attach(lk_module_cost **cost, lk_ptx_launch *launch)
{
    const lk_ptx_kernel *kernel = launch->kernel;
    const lk_ptx_module *module = kernel->module;
    if (!*cost) {
        *cost = lk_zeroed(sizeof **cost + module->function_count * sizeof(plan));
        (*cost)->count = module->function_count;
    }
    for (size_t i = 0; (*cost)->sites_planned != module->site_count && i < module->function_count;
         i++)
        if (module->functions[i]->decoded && !(*cost)->plans[i].requests)
            make_plan(module->functions[i], &(*cost)->plans[i]);
    (*cost)->sites_planned = module->site_count;
    (*cost)->kernel = kernel;
    (*cost)->observer = (lk_observer){.next = launch->observers,
                                      .context = *cost,
                                      .state_bytes = sizeof(watch),
                                      .start = start,
                                      .count = count,
                                      .before = before,
                                      .collect = collect};
    launch->observers = &(*cost)->observer;
}
