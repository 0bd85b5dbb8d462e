/* A line has run as often as the busiest of its most telling instructions, in each copy that
 * inlining and templates have made of it. A branch is a guard, a selection or a table of jumps, and
 * those of one line are numbered in their order within each copy. */
#include "driver/state/coverage.h"

#include "control/containers.h"
#include "driver/state/tally.h"
#include "ptx/execute/op_counts.h"
#include "ptx/read/requests.h"
#include "ptx/read/source_map.h"

enum { REACHED, RUNNING, SELECTING, COLUMNS, NOT_RUNNING = COLUMNS, NOT_SELECTING };

enum { RANK_PARAMETERS, RANK_INTEGERS, RANK_VALUES, RANK_EFFECTS };

/* From a count of an instruction to the tally that it bears on. */
typedef struct {
    uint32_t op, column;
    uint64_t total;
    uint32_t copy; /* of a line, from 1; 0 if each link adds to its tally */
    uint64_t *tally;
} link;

typedef struct {
    uint64_t busiest;
    uint32_t branches, visit, last_placed;
    unsigned rank;   /* the highest among its instructions */
    uint32_t linked; /* the last straight run, from 1, that has a link to it */
    uint64_t *tally;
} line_copy;

typedef struct {
    bool made;
    LK_LIST(link) links;
    LK_LIST(line_copy) copies;
} plan;

struct lk_module_coverage {
    lk_observer observer;
    size_t count;
    plan plans[]; /* by function */
};

typedef struct {
    const lk_ptx_function *function;
    plan *plan;
    lk_source_map map;
    lk_table copies;        /* by file, line and caller */
    uint32_t *copy_of;      /* by place; 0 for one that is not the user's */
    uint32_t placed;        /* instructions so far that have a line */
    lk_table seen, numbers; /* of branches: how many alike a visit has had, and their numbers */
} planner;

#define PLACE_FORMAT "%c\n%.*s\n%u"
#define PLACE(p, kind, place)                                                                      \
    kind, (int)path_of(p, place).length, path_of(p, place).text, (p)->map.places[place].line

static lk_name path_of(const planner *p, uint32_t place)
{
    return lk_source_path(p->function->module, p->map.places[place].file);
}

static void find_copies(planner *p)
{
    p->copy_of = lk_zeroed(p->map.count * sizeof *p->copy_of);
    for (uint32_t i = 1; i < p->map.count; i++) {
        lk_source_place place = p->map.places[i];
        if (!place.file || !place.line ||
            lk_module_is_toolkit_file(p->function->module, place.file))
            continue;
        place.column = 0;
        lk_table_entry *entry = lk_table_at_bytes(&p->copies, &place, sizeof place);
        if (!entry->value) {
            LK_PUSH(p->plan->copies, (line_copy){0});
            entry->value = p->plan->copies.count;
        }
        p->copy_of[i] = (uint32_t)entry->value;
    }
}

/* A compiler moves a line's arithmetic, and most of all that of its addresses, above the branch
 * that guards it. What has an effect stays. */
static unsigned rank_of(const lk_op *op)
{
    if (op->kind == OP_STORE || op->kind == OP_ATOMIC || op->kind == OP_COPY ||
        (op->kind >= OP_BRANCH && (op->kind != OP_BRANCH || op->guard)))
        return RANK_EFFECTS;
    if (op->kind == OP_LOAD ||
        (op->kind <= OP_SCALAR && type_is_float(op->type) && op->flow != FLOW_MOVED) ||
        lk_is_selection(op))
        return RANK_VALUES;
    return op->kind == OP_LOAD_PARAM ? RANK_PARAMETERS : RANK_INTEGERS;
}

static line_copy *copy_at(const planner *p, uint32_t place)
{
    return p->copy_of[place] ? &p->plan->copies.items[p->copy_of[place] - 1] : NULL;
}

static void link_line(planner *p, uint32_t op, uint32_t column, uint32_t place)
{
    line_copy *copy = copy_at(p, place);
    copy->tally = copy->tally ?: lk_tally(1, PLACE_FORMAT, PLACE(p, LK_TALLY_LINE, place));
    LK_PUSH(p->plan->links, (link){op, column, 0, p->copy_of[place], copy->tally});
}

/* The instructions of one straight run all have the same count, but for their guards. */
static void link_lines(planner *p, uint32_t at, uint32_t run)
{
    const lk_op *op = &p->function->code.ops[at];
    const bool guarded = op->guard && op->kind < OP_BRANCH;
    for (uint32_t place = p->map.of_op[at]; place; place = p->map.places[place].caller) {
        line_copy *copy = copy_at(p, place);
        if (!copy || copy->rank > rank_of(op) || copy->linked == run)
            continue;
        copy->linked = guarded ? 0 : run;
        link_line(p, at, guarded ? RUNNING : REACHED, place);
    }
}

static void rank_lines(planner *p, uint32_t at)
{
    const unsigned rank = rank_of(&p->function->code.ops[at]);
    for (uint32_t place = p->map.of_op[at]; place; place = p->map.places[place].caller) {
        line_copy *copy = copy_at(p, place);
        if (copy && copy->rank < rank)
            copy->rank = rank;
    }
}

static uint64_t *value_at(lk_table *table, const void *key, size_t bytes)
{
    lk_table_entry *entry = lk_table_at_bytes(table, key, bytes);
    return &entry->value;
}

/* Where a line has more than integers in one copy, a copy with no more is only such a stray. */
static void rank_strays(planner *p)
{
    lk_table weighty = {0};
    for (unsigned pass = 0; pass < 2; pass++) {
        for (uint32_t place = 1; place < p->map.count; place++) {
            line_copy *copy = copy_at(p, place);
            uint64_t *has_more =
                value_at(&weighty, &p->map.places[place], offsetof(lk_source_place, column));
            *has_more |= copy && copy->rank > RANK_INTEGERS;
            if (copy && *has_more && copy->rank <= RANK_INTEGERS)
                copy->rank = RANK_VALUES;
        }
    }
    lk_table_clear(&weighty);
}

/* A visit to a line ends at an instruction of another, unless that was inlined into it. */
static void note_visit(planner *p, uint32_t at)
{
    const uint32_t own = p->map.of_op[at];
    p->placed += p->map.places[own].line != 0;
    for (uint32_t place = own; place; place = p->map.places[place].caller) {
        line_copy *copy = copy_at(p, place);
        if (copy && copy->last_placed + 1 < p->placed)
            copy->visit++;
        if (copy)
            copy->last_placed = p->placed;
    }
}

/* Each visit that unrolling makes to a line has the same branches, as told by their comparisons. */
static uint32_t number_branch(planner *p, const lk_op *op, uint32_t place)
{
    enum { FARTHEST = 64 };
    const lk_op *first = p->function->code.ops;
    const lk_op *test = lk_setter_of(op - first > FARTHEST ? op - FARTHEST : first, op,
                                     op->guard ? op->guard_at : op->operand[3].at)
                            ?: op;
    const char *text = lk_module_site(p->function->module, test->site)->text;
    line_copy *copy = copy_at(p, place);
    uint64_t key[] = {p->copy_of[place],
                      p->map.places[place].column,
                      op->kind,
                      op->guard,
                      lk_hash(text, strcspn(text, " \t\r\n;")),
                      copy->visit};
    key[LK_COUNT(key) - 1] = ++*value_at(&p->seen, key, sizeof key);
    uint64_t *number = value_at(&p->numbers, key, sizeof key);
    *number = *number ?: ++copy->branches;
    return (uint32_t)*number - 1;
}

static void link_outcome(planner *p, link counted, uint32_t place, uint32_t branch,
                         uint32_t outcome)
{
    counted.tally =
        lk_tally(1, PLACE_FORMAT "\n%u\n%u", PLACE(p, LK_TALLY_BRANCH, place), branch, outcome);
    LK_PUSH(p->plan->links, counted);
}

/* Entries that lead to the same instruction are one outcome. */
static void link_table(planner *p, const lk_op *jump, uint32_t place, uint32_t branch)
{
    const lk_op *entries = p->function->code.ops + jump->offset;
    for (uint32_t i = 0; jump->offset + i < entries[-1].offset; i++) {
        uint32_t first = 0;
        while (entries[first].offset != entries[i].offset)
            first++;
        link_outcome(p, (link){(uint32_t)jump->offset + i, .column = REACHED}, place, branch,
                     first);
    }
}

static void link_branch(planner *p, uint32_t at, uint32_t place)
{
    const lk_op *op = &p->function->code.ops[at];
    if (!p->copy_of[place] || !(op->guard || lk_is_selection(op) || op->kind == OP_BRANCH_TABLE))
        return;
    const uint32_t branch = number_branch(p, op, place);
    if (op->kind == OP_BRANCH_TABLE) {
        link_table(p, op, place, branch);
        return;
    }
    link_outcome(p, (link){at, .column = op->guard ? RUNNING : SELECTING}, place, branch, 0);
    link_outcome(p, (link){at, .column = op->guard ? NOT_RUNNING : NOT_SELECTING}, place, branch,
                 1);
}

static void make_plan(const lk_ptx_function *function, plan *made)
{
    const lk_code *code = &function->code;
    planner p = {function, .plan = made};
    lk_must(lk_source_map_read(function, &p.map));
    find_copies(&p);
    if (p.map.count > 1 && p.copy_of[1]) {
        uint64_t *entries = lk_tally(1, PLACE_FORMAT "\n%s", PLACE(&p, LK_TALLY_FUNCTION, 1),
                                     function->signature.name);
        LK_PUSH(made->links, (link){0, REACHED, .tally = entries});
        link_line(&p, 0, REACHED, 1);
    }
    /* The last is the reader's own, in case the body does not end in a return. */
    const uint32_t written = (uint32_t)code->op_count - 1;
    for (uint32_t at = 0; at < written; at++)
        rank_lines(&p, at);
    rank_strays(&p);
    for (uint32_t at = 0, run = 0; at < written; at++) {
        run += code->liveness.run_at[at] != LK_NO_RUN;
        link_lines(&p, at, run);
        note_visit(&p, at);
        link_branch(&p, at, p.map.of_op[at]);
    }
    made->made = true;
    free(p.copy_of);
    lk_table_clear(&p.copies);
    lk_table_clear(&p.seen);
    lk_table_clear(&p.numbers);
    lk_source_map_free(&p.map);
}

static void free_plan(plan *made)
{
    LK_LIST_FREE(made->links);
    LK_LIST_FREE(made->copies);
}

/* Code that cannot be read is refused if the program comes to use it. */
void lk_coverage_describe(const lk_text *ptx, unsigned capability)
{
    static lk_table described;
    const uint64_t hash = lk_hash(lk_text_string(ptx), ptx->length);
    lk_table_entry *seen = lk_table_at_bytes(&described, &hash, sizeof hash);
    lk_ptx_module *module = NULL;
    if (seen->value++ || !strstr(lk_text_string(ptx), ".file") ||
        lk_module_load(ptx->data, ptx->length, capability, &module, NULL) != LK_OK)
        return;
    lk_module_keep_in_place(module);
    for (size_t i = 0; i < module->function_count; i++) {
        lk_ptx_function *function = module->functions[i];
        plan unused = {0};
        if (function->body && lk_decode_function(function, NULL) == LK_OK)
            make_plan(function, &unused);
        free_plan(&unused);
        lk_code_clear(&function->code);
    }
    lk_module_destroy(module);
}

void lk_coverage_free(lk_module_coverage *coverage)
{
    for (size_t i = 0; coverage && i < coverage->count; i++)
        free_plan(&coverage->plans[i]);
    free(coverage);
}

static bool count(void *state, const lk_ptx_function *function, const lk_op *op, uint32_t reached,
                  uint32_t running)
{
    uint64_t *row = lk_op_counts_row(state, function, op, COLUMNS);
    if (row) {
        row[REACHED] += reached;
        row[RUNNING] += running;
    }
    return row;
}

static void count_selection(void *state, const lk_op *op, uint32_t selecting)
{
    lk_op_counts *counts = state;
    lk_op_counts_row(counts, counts->first->function, op, COLUMNS)[SELECTING] += selecting;
}

static void add_counts(plan *made, const uint64_t *rows)
{
    for (size_t i = 0; i < made->links.count; i++) {
        link *each = &made->links.items[i];
        const uint64_t *row = rows + (size_t)each->op * COLUMNS;
        uint64_t added = each->column == NOT_RUNNING     ? row[REACHED] - row[RUNNING]
                         : each->column == NOT_SELECTING ? row[RUNNING] - row[SELECTING]
                                                         : row[each->column];
        each->total += added;
        if (each->copy) {
            line_copy *copy = &made->copies.items[each->copy - 1];
            added = each->total > copy->busiest ? each->total - copy->busiest : 0;
            copy->busiest += added;
        }
        *each->tally += added;
    }
}

static void collect(void *context, void *state)
{
    lk_module_coverage *coverage = context;
    for (const lk_function_counts *ran = ((lk_op_counts *)state)->first; ran; ran = ran->next) {
        plan *made = &coverage->plans[ran->function->index];
        if (!made->made)
            make_plan(ran->function, made);
        add_counts(made, ran->rows);
    }
}

void lk_coverage_attach(lk_module_coverage **coverage, lk_ptx_launch *launch)
{
    const lk_ptx_kernel *kernel = launch->kernel;
    const lk_ptx_module *module = kernel->module;
    if (!*coverage) {
        *coverage = lk_zeroed(sizeof **coverage + module->function_count * sizeof(plan));
        (*coverage)->count = module->function_count;
    }
    const lk_op *last = &kernel->code.ops[kernel->code.op_count - 1];
    if (!lk_module_site(module, last->site)->file)
        ++*lk_tally(1, "%c\n%s", LK_TALLY_NO_LINES, kernel->signature.name);
    (*coverage)->observer = (lk_observer){.next = launch->observers,
                                          .context = *coverage,
                                          .state_bytes = sizeof(lk_op_counts),
                                          .start = lk_op_counts_start,
                                          .count = count,
                                          .count_selection = count_selection,
                                          .collect = collect};
    launch->observers = &(*coverage)->observer;
}
