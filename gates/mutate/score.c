#include "score.h"

#include <internal/repeat.h>
#include <lockstep/source_file.h>

#include <inttypes.h>
#include <math.h>

static const struct {
    const char *name, *metric;
} fates[LK_FATES] = {[LK_CAUGHT_BY_PROGRAM] = {"caught by the program", "caught_by_program"},
                     [LK_CAUGHT_BY_MOCK] = {"caught by the mock", "caught_by_mock"},
                     [LK_ENDLESS] = {"endless", "endless"},
                     [LK_SURVIVED] = {"survived", "survived"},
                     [LK_UNCHANGED] = {"unchanged", "unchanged"},
                     [LK_INVALID] = {"invalid", "invalid"},
                     [LK_NOT_JUDGED] = {"not judged", "not_judged"}};

void lk_mutate_command(const lk_mutate *mutate, const char *options, lk_text *command)
{
    lk_text plain = {0};
    lk_repeat_command(&plain, &mutate->program, &mutate->program.mock,
                      mutate->program.timeout_seconds, 0);
    const char *rest = strstr(lk_text_string(&plain), " --");
    lk_text_printf(command, "lockstep mutate %s%s", options, rest ? rest : "");
    lk_text_free(&plain);
}

static const char *repeat_command(const lk_mutate *mutate, lk_mutant_plan *plan, const char *id)
{
    lk_text command = {0};
    lk_mutate_command(mutate, lk_mutant_plan_keep(plan, "--only %s --min-score 1", id), &command);
    const char *kept = lk_mutant_plan_keep(plan, "%s", lk_text_string(&command));
    lk_text_free(&command);
    return kept;
}

static const char *place_of(lk_mutant_plan *plan, const lk_planned_mutant *mutant)
{
    const char *function = *mutant->function ? mutant->function : "the host's code";
    if (*mutant->file)
        return lk_mutant_plan_keep(plan, "%s:%u: in %s", mutant->file, mutant->line, function);
    if (mutant->instruction)
        return lk_mutant_plan_keep(plan,
                                   "PTX line %u (compile with -lineinfo for the source's): in %s",
                                   mutant->line, function);
    return lk_mutant_plan_keep(plan, "in %s (compile with -g for the line)", function);
}

static const char *story_of(lk_mutant_plan *plan, const lk_planned_mutant *mutant)
{
    const char *source = mutant->source ? mutant->source : "";
    return lk_mutant_plan_keep(plan, "%s, %s; %s%s%.200s", place_of(plan, mutant), mutant->words,
                               mutant->evidence, *source ? "\n          " : "", source);
}

static void quote_survivors(lk_mutant_plan *plan, lk_result *result)
{
    lk_planned_mutant *mutant = plan->mutants.items, *end = mutant + plan->mutants.count;
    while (mutant < end) {
        const char *file = mutant->file;
        LK_LIST(lk_listed_line) lines = {0};
        lk_source_text source = {0};
        for (; mutant < end && mutant->file == file; mutant++) {
            if (mutant->fate != LK_SURVIVED || !*file)
                continue;
            if (!lines.count)
                source = lk_source_text_read(file);
            const char *text = lk_source_text_line(&source, mutant->line);
            mutant->source = lk_mutant_plan_keep(plan, "%s", text + strspn(text, " \t"));
            LK_PUSH(lines, (lk_listed_line){.line = mutant->line});
        }
        if (lines.count)
            lk_result_source(result, file, lines.items, lines.count);
        lk_source_text_free(&source);
        LK_LIST_FREE(lines);
    }
}

static void list_mutants(const lk_mutate *mutate, lk_mutant_plan *plan, lk_result *result)
{
    lk_details *check = lk_result_details(result);
    for (size_t i = 0; i < plan->mutants.count; i++) {
        const lk_planned_mutant *mutant = &plan->mutants.items[i];
        lk_details *entry = lk_details_append(check, "mutants");
        lk_details_text(entry, "id", mutant->id);
        lk_details_text(entry, "kind", mutant->kind);
        lk_details_text(entry, "outcome", fates[mutant->fate].name);
        lk_details_text(entry, "evidence", mutant->evidence);
        lk_details_text(entry, "file", mutant->file);
        lk_details_number(entry, "line", *mutant->file ? (double)mutant->line : (double)NAN);
        lk_details_text(entry, "function", mutant->function);
        lk_details_text(entry, "change", mutant->words);
        if (mutant->instruction) {
            lk_details_text(entry, "ptx", mutant->instruction->text);
            lk_details_text(entry, "altered_ptx", mutant->text);
        }
        if (mutant->fate != LK_SURVIVED)
            continue;
        const char *repeat = repeat_command(mutate, plan, mutant->id);
        lk_details_text(entry, "repeat", repeat);
        lk_result_add_finding(result, (lk_finding_entry){"survivor", story_of(plan, mutant),
                                                         .point = mutant->id, .repeat = repeat});
    }
}

static void tabulate_kinds(const lk_mutant_plan *plan, lk_result *result)
{
    lk_exhibit *table =
        lk_result_table(result, "Mutants",
                        "kind|caught by the program|only by the mock|endless|survived|unchanged");
    lk_table shown = {0};
    const lk_planned_mutant *end = plan->mutants.items + plan->mutants.count;
    for (const lk_planned_mutant *first = plan->mutants.items; first < end; first++) {
        if (lk_table_at(&shown, first->kind)->value++)
            continue;
        uint64_t counts[LK_FATES] = {0};
        for (const lk_planned_mutant *each = first; each < end; each++)
            counts[each->fate] += strcmp(each->kind, first->kind) == 0;
        lk_exhibit_row(table, "suuuuu", first->kind, counts[LK_CAUGHT_BY_PROGRAM],
                       counts[LK_CAUGHT_BY_MOCK], counts[LK_ENDLESS], counts[LK_SURVIVED],
                       counts[LK_UNCHANGED]);
    }
    lk_table_clear(&shown);
}

/* Those that tell nothing of the test; and the only one, whose fate the user has asked for. */
static void explain_the_rest(const lk_mutate *mutate, lk_mutant_plan *plan, lk_result *result)
{
    for (size_t i = 0; i < plan->mutants.count; i++) {
        const lk_planned_mutant *mutant = &plan->mutants.items[i];
        const bool is_untried = mutant->fate > LK_UNCHANGED;
        if (is_untried || (plan->mutants.count == 1 && mutant->fate != LK_SURVIVED))
            lk_result_add_check(result, (lk_check){mutant->id, story_of(plan, mutant),
                                                   mutant->fate < LK_SURVIVED ? LK_PASS : LK_SKIP,
                                                   repeat_command(mutate, plan, mutant->id),
                                                   .outcome = fates[mutant->fate].name});
    }
}

lk_status lk_score_mutants(const lk_mutate *mutate, lk_mutant_plan *plan, lk_result *result,
                           lk_error *err)
{
    size_t counts[LK_FATES] = {0};
    for (size_t i = 0; i < plan->mutants.count; i++)
        counts[plan->mutants.items[i].fate]++;
    for (size_t fate = 0; fate < LK_FATES; fate++)
        lk_result_metric(result, fates[fate].metric, (double)counts[fate]);
    const size_t own = counts[LK_CAUGHT_BY_PROGRAM] + counts[LK_ENDLESS];
    const size_t caught = own + counts[LK_CAUGHT_BY_MOCK], changed = caught + counts[LK_SURVIVED];
    const size_t open = counts[LK_NOT_JUDGED];
    lk_result_metric(result, "mutants", (double)plan->mutants.count);
    lk_result_metric(result, "possible_mutants", (double)plan->possible);
    lk_result_metric(result, "mutation_score",
                     changed ? (double)caught / (double)changed : (double)NAN);
    lk_result_metric(result, "own_score", changed ? (double)own / (double)changed : (double)NAN);
    tabulate_kinds(plan, result);
    quote_survivors(plan, result);
    explain_the_rest(mutate, plan, result);

    /* The verdict must hold whatever those that were not judged would have done. */
    const double most = changed ? (double)(caught + open) / (double)(changed + open) : 1;
    const double least = changed ? (double)caught / (double)(changed + open) : -1;
    const lk_check_status status = most < mutate->min_score     ? LK_FAIL
                                   : least >= mutate->min_score ? LK_PASS
                                                                : LK_SKIP;
    const char *bound = mutate->min_score > 0 ? lk_mutant_plan_keep(plan, "; at least %g is needed",
                                                                    mutate->min_score)
                                              : "";
    if (changed)
        lk_result_check(result, "mutation score", status,
                        "%.3f: %zu caught of the %zu mutants that changed something%s",
                        floor(1000 * (double)caught / (double)changed) / 1000, caught, changed,
                        bound);
    else
        lk_result_check(result, "mutation score", status, "no mutant changed anything");
    list_mutants(mutate, plan, result);
    if (status != LK_SKIP)
        return LK_OK;
    if (open)
        return lk_fail(
            err, LK_ERR_UNAVAILABLE,
            "the verdict depends on %zu mutants that could not be judged; each is listed "
            "with its reason",
            open);
    return lk_fail(
        err, LK_ERR_UNAVAILABLE,
        "none of the %zu mutants changed a written byte, so nothing was measured; take a "
        "larger sample, or give the test data that differ from cell to cell",
        plan->mutants.count);
}
