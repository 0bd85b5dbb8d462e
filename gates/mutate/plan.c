#include "plan.h"

#include "operators.h"

#include "control/short_name.h"
#include "loader/places.h"

#include <fnmatch.h>
#include <internal/convert.h>
#include <inttypes.h>
#include <lockstep/file.h>
#include <lockstep/report.h>

static const char *const kinds[] = {"operator", "comparison", "constant", "index",
                                    "store",    "barrier",    "wait",     "copy",
                                    "memset",   "buffers",    "stream"};

typedef struct {
    const lk_mutate *mutate;
    lk_mutant_plan *plan;
    const lk_listed_instruction *instruction;
    const char *function;
    unsigned variant;
} planner;

const char *lk_mutant_plan_keep(lk_mutant_plan *plan, const char *format, ...)
{
    lk_text text = {0};
    va_list args;
    va_start(args, format);
    lk_text_vprintf(&text, format, args);
    va_end(args);
    lk_must(!text.failed);
    const char *kept = lk_table_at(&plan->strings, lk_text_string(&text))->key;
    lk_text_free(&text);
    return kept;
}

/* That which a kind's name or an id starts with, or NULL. */
static const char *kind_of(const char *word)
{
    for (size_t i = 0; i < LK_COUNT(kinds); i++)
        if (lk_starts_with(word, kinds[i]) && strchr("-,", word[strlen(kinds[i])]))
            return kinds[i];
    return NULL;
}

static const char *next_word(const char *list)
{
    return strchr(list, ',') ? strchr(list, ',') + 1 : NULL;
}

static lk_status read_shard(const lk_mutate *mutate, size_t *shard, size_t *shards, lk_error *err)
{
    *shard = *shards = 1;
    if (mutate->shard && !lk_shard_parse(mutate->shard, shard, shards))
        return lk_fail(err, LK_ERR_ARGUMENT,
                       "--shard: expected I/N with 1 <= I <= N <= %d, found '%s'", LK_MOST_SHARDS,
                       mutate->shard);
    return LK_OK;
}

static bool is_word(const char *list, const char *word)
{
    return lk_starts_with(list, word) && strchr(",", list[strlen(word)]);
}

lk_status lk_mutant_plan_check(const lk_mutate *mutate, lk_error *err)
{
    for (const char *word = mutate->only; word; word = next_word(word))
        if (!kind_of(word) && !is_word(word, "kernels") && !is_word(word, "calls"))
            return lk_fail(
                err, LK_ERR_ARGUMENT,
                "--only %.*s: expected the id of a mutant; kernels, or of them operator, "
                "comparison, constant, index, store or barrier; or calls, or of them "
                "wait, copy, memset, buffers or stream",
                (int)strcspn(word, ","), word);
    return read_shard(mutate, &(size_t){0}, &(size_t){0}, err);
}

typedef bool selector(const char *word, const lk_planned_mutant *mutant);

static bool names(const char *word, const lk_planned_mutant *mutant)
{
    return is_word(word, mutant->id) || is_word(word, mutant->kind) ||
           is_word(word, mutant->instruction ? "kernels" : "calls");
}

/* A pattern stands for a function, or for the end of a path. */
static bool holds(const char *word, const lk_planned_mutant *mutant)
{
    char pattern[4096];
    (void)snprintf(pattern, sizeof pattern, "*/%.*s", (int)strcspn(word, ","), word);
    return fnmatch(pattern, mutant->file, 0) == 0 || fnmatch(pattern + 2, mutant->file, 0) == 0 ||
           fnmatch(pattern + 2, mutant->function, 0) == 0;
}

static bool any_word(const char *list, selector *selects, const lk_planned_mutant *mutant)
{
    for (const char *word = list; word; word = next_word(word))
        if (selects(word, mutant))
            return true;
    return !list;
}

static bool any_mutant(const char *word, selector *selects, const lk_mutant_plan *plan)
{
    for (size_t i = 0; i < plan->mutants.count; i++)
        if (selects(word, &plan->mutants.items[i]))
            return true;
    return false;
}

/* The rest of a list must not pass for an id or a pattern that has gone stale. A kind may well have
 * no mutant. */
static lk_status keep_selected(const lk_mutate *mutate, lk_mutant_plan *plan, lk_error *err)
{
    for (const char *word = mutate->only; word; word = next_word(word))
        if (word[strcspn(word, "-,")] == '-' && !any_mutant(word, names, plan))
            return lk_fail(err, LK_ERR_UNAVAILABLE,
                           "--only %.*s: the code that ran has no such mutant; an id holds only "
                           "while its kernel, or the program that makes its call, is not changed",
                           (int)strcspn(word, ","), word);
    for (const char *word = mutate->within; word; word = next_word(word))
        if (!any_mutant(word, holds, plan))
            return lk_fail(err, LK_ERR_UNAVAILABLE,
                           "--in %.*s: no source file or function of that name ran and has a "
                           "mutant; files need -lineinfo, and calls -g",
                           (int)strcspn(word, ","), word);
    for (size_t i = 0; i < plan->mutants.count; i++) {
        const lk_planned_mutant *mutant = &plan->mutants.items[i];
        if (any_word(mutate->only, names, mutant) && any_word(mutate->within, holds, mutant))
            plan->mutants.items[plan->possible++] = *mutant;
    }
    if (!plan->possible && mutate->only)
        return lk_fail(err, LK_ERR_UNAVAILABLE, "--only %s: the code that ran has no such mutant%s",
                       mutate->only, mutate->within ? " within --in" : "");
    return LK_OK;
}

/* As coverage names it, so that a report can join the two. */
static const char *real_path(lk_mutant_plan *plan, const char *file)
{
    lk_table_entry *known = lk_table_at(&plan->paths, file);
    lk_path real;
    if (!known->value)
        known->value = (uintptr_t)lk_mutant_plan_keep(plan, "%s",
                                                      realpath(file, real.text) ? real.text : file);
    return (const char *)(uintptr_t)known->value;
}

static void add(const planner *p, lk_planned_mutant mutant)
{
    mutant.file = real_path(p->plan, mutant.file);
    const uint64_t parts[] = {p->mutate->seed, lk_hash(mutant.id, strlen(mutant.id))};
    mutant.rank = lk_hash(parts, sizeof parts);
    LK_PUSH(p->plan->mutants, mutant);
}

static void take_mutant(void *context, const char *kind, const char *text, const char *words)
{
    planner *p = context;
    const lk_listed_instruction *listed = p->instruction;
    add(p, (lk_planned_mutant){.id = lk_mutant_plan_keep(p->plan, "%s-%08" PRIx32 "-%" PRIu64 "%c",
                                                         kind, (uint32_t)listed->key,
                                                         listed->offset, 'a' + p->variant++),
                               .kind = kind,
                               .words = lk_mutant_plan_keep(p->plan, "%s", words),
                               .file = listed->file,
                               .function = p->function,
                               .line = listed->line,
                               .instruction = listed,
                               .text = lk_mutant_plan_keep(p->plan, "%s", text)});
}

static bool is_cupys(const lk_listed_instruction *listed)
{
    return lk_starts_with(listed->function, "cupy_");
}

/* CuPy's own kernels would crowd out the user's, unless the program is all made of them. */
static void add_instructions(planner *p, const lk_effects *clean)
{
    bool has_own = false;
    for (size_t i = 0; i < clean->instructions.count && !p->mutate->within; i++)
        has_own |= !is_cupys(&clean->instructions.items[i]);
    lk_table uses = lk_register_uses(clean);
    for (size_t i = 0; i < clean->instructions.count; i++) {
        const lk_listed_instruction *listed = &clean->instructions.items[i];
        if (has_own && is_cupys(listed))
            continue;
        if (!p->instruction || p->instruction->function != listed->function) {
            lk_text name = {0};
            lk_short_name(&name, listed->function);
            p->function = lk_mutant_plan_keep(p->plan, "%s", lk_text_string(&name));
            lk_text_free(&name);
        }
        p->instruction = listed;
        p->variant = 0;
        const char *result = strchrnul(listed->text, ' ');
        lk_mutate_instruction(listed->text, lk_register_use(&uses, listed->key, result + !!*result),
                              take_mutant, p);
    }
    lk_table_clear(&uses);
}

/* From the first line of lk_places_explain: "in FUNCTION at FILE:LINE", or less. */
static void read_place(lk_mutant_plan *plan, char *lines, lk_planned_mutant *mutant)
{
    char *place = lines + strspn(lines, "\n ");
    *strchrnul(place, '\n') = '\0';
    char *at = strstr(place - 1, " at ");
    if (!at)
        return;
    *at = '\0';
    if (lk_starts_with(place, "in "))
        mutant->function = lk_mutant_plan_keep(plan, "%s", place + strlen("in "));
    char *file = at + strlen(" at "), *colon = strrchr(file, ':');
    mutant->line = colon ? (unsigned)strtoul(colon + 1, NULL, 10) : 0;
    if (mutant->line)
        mutant->file = lk_mutant_plan_keep(plan, "%.*s", (int)(colon - file), file);
}

static void add_calls(const planner *p, const lk_effects *clean)
{
    lk_places places = {0};
    for (size_t i = 0; i < clean->calls.count; i++) {
        const lk_listed_call *call = &clean->calls.items[i];
        lk_planned_mutant mutant = {call->id, kind_of(call->id), call->words, "", .function = ""};
        if (!mutant.kind || (!p->mutate->within && !any_word(p->mutate->only, names, &mutant)))
            continue;
        lk_text lines = {0};
        lk_places_explain(&places, &lines, call->stack);
        if (lines.length)
            read_place(p->plan, lines.data, &mutant);
        lk_text_free(&lines);
        add(p, mutant);
    }
    lk_places_close(&places);
}

static int by_rank(const void *left, const void *right)
{
    const lk_planned_mutant *a = left, *b = right;
    return (a->rank > b->rank) - (a->rank < b->rank);
}

static int by_place(const void *left, const void *right)
{
    const lk_planned_mutant *a = left, *b = right;
    int order = strcmp(a->file, b->file);
    if (!order)
        order = (a->line > b->line) - (a->line < b->line);
    return order ? order : strcmp(a->id, b->id);
}

lk_status lk_mutant_plan_make(const lk_mutate *mutate, const lk_effects *clean,
                              lk_mutant_plan *plan, lk_error *err)
{
    planner p = {.mutate = mutate, .plan = plan};
    size_t shard, shards;
    LK_TRY(read_shard(mutate, &shard, &shards, err));
    add_instructions(&p, clean);
    add_calls(&p, clean);
    LK_TRY(keep_selected(mutate, plan, err));
    if (!plan->possible)
        return lk_fail(err, LK_ERR_UNAVAILABLE,
                       "%s ran no kernel of its own and made no copy or wait, so it has no mutant",
                       mutate->program.argv[0]);
    const size_t sample =
        mutate->sample && mutate->sample < plan->possible ? mutate->sample : plan->possible;
    if (shards > sample)
        return lk_fail(err, LK_ERR_ARGUMENT, "--shard: %zu mutants cannot fill %zu shards", sample,
                       shards);
    lk_planned_mutant *mutants = plan->mutants.items;
    qsort(mutants, plan->possible, sizeof *mutants, by_rank);
    plan->mutants.count = 0;
    for (size_t i = 0; i < sample; i++) {
        plan->fingerprint += (uint32_t)mutants[i].rank;
        if (i % shards + 1 == shard)
            mutants[plan->mutants.count++] = mutants[i];
    }
    qsort(mutants, plan->mutants.count, sizeof *mutants, by_place);
    return LK_OK;
}

void lk_mutant_plan_free(lk_mutant_plan *plan)
{
    LK_LIST_FREE(plan->mutants);
    lk_table_clear(&plan->strings);
    lk_table_clear(&plan->paths);
}
