#include "run.h"

#include <internal/convert.h>
#include <internal/judge.h>
#include <lockstep/scratch.h>

#include <inttypes.h>

static void write_order(lk_text *order, size_t run, const lk_planned_mutant *mutant)
{
    const lk_listed_instruction *listed = mutant ? mutant->instruction : NULL;
    if (listed)
        lk_text_printf(order, "instruction\t%s\t%" PRIu64 "\t%" PRIu64 "\t%s", listed->function,
                       listed->key, listed->offset, mutant->text);
    else if (mutant)
        lk_text_printf(order, "call\t%s", mutant->id);
    else
        lk_text_printf(order, "%s", run == 0 ? "list" : "none");
}

lk_status lk_mutant_prepare(lk_mutant_starter *starter, size_t run, const lk_planned_mutant *mutant,
                            lk_process *process, lk_error *err)
{
    lk_path folder;
    LK_TRY(lk_launcher_prepare(&starter->launcher, run, &starter->options, process, err));
    LK_TRY(lk_launcher_folder(&starter->launcher, run, &folder, err));
    const lk_run_limits *limits = &starter->limits;
    starter->order.length = starter->folder.length = starter->environment.count = 0;
    lk_text_printf(&starter->folder, LK_MOCK_ENV_EFFECTS "=%s", folder.text);
    lk_text_printf(&starter->order, LK_MOCK_ENV_MUTANT "=%" PRIu64 "\t%" PRIu64 "\t",
                   mutant ? limits->instructions : 0, mutant ? limits->work : 0);
    write_order(&starter->order, run, mutant);
    lk_must(!starter->folder.failed && !starter->order.failed);

    LK_PUSH(starter->environment, starter->folder.data);
    LK_PUSH(starter->environment, starter->order.data);
    for (const char *const *entry = process->environment; *entry; entry++)
        LK_PUSH(starter->environment, *entry);
    LK_PUSH(starter->environment, NULL);
    process->environment = starter->environment.items;
    process->timeout_seconds = limits->seconds;
    process->memory_limit = limits->memory;
    return LK_OK;
}

void lk_mutant_starter_close(lk_mutant_starter *starter)
{
    lk_text_free(&starter->order);
    lk_text_free(&starter->folder);
    LK_LIST_FREE(starter->environment);
    lk_launcher_close(&starter->launcher);
}

/* A suite of gates controls the mock, and makes the mock's findings its own. */
static void check_judged(const lk_mutant_starter *starter, const lk_process_outcome *ended,
                         lk_run_account *account)
{
    lk_mock_outcome report = account->report;
    lk_mock_record *record = &report.record;
    while (record->unsupported_count &&
           lk_starts_with(*record->unsupported, LK_CONTROLS_THE_MOCK)) {
        record->unsupported++;
        record->unsupported_count--;
    }
    if (ended->exit_code != 0) /* it may give up on its children */
        report.running = 0;
    account->unjudged.status =
        lk_launcher_check_judged(&starter->launcher, ended, &report, &account->unjudged);
}

lk_status lk_mutant_collect(const lk_mutant_starter *starter, size_t run,
                            const lk_process_outcome *ended, lk_result *result,
                            lk_run_account *account, lk_error *err)
{
    *account = (lk_run_account){0};
    lk_path folder;
    LK_TRY(lk_launcher_folder(&starter->launcher, run, &folder, err));
    LK_TRY(lk_mock_outcome_read(folder.text, &account->report, err));
    LK_TRY(lk_effects_read(folder.text, &account->effects, err));
    lk_scratch_remove(&folder);
    check_judged(starter, ended, account);
    if (!result && ended->exit_code != 0)
        return LK_OK;

    lk_result *unused = result ? NULL : lk_result_create("mutate");
    lk_must(result || unused);
    const lk_finished_run finished = {.argv = starter->launcher.program->argv,
                                      .ended = ended,
                                      .report = &account->report,
                                      .options = &starter->options};
    const lk_judgement judgement = lk_judge_run(&finished, result ? result : unused);
    const size_t length = judgement.count ? strcspn(judgement.message, "\n") : 0;
    memcpy(account->finding, judgement.message,
           length < sizeof account->finding ? length : sizeof account->finding - 1);
    lk_result_destroy(unused);
    return LK_OK;
}

void lk_run_account_free(lk_run_account *account)
{
    lk_mock_outcome_free(&account->report);
    lk_effects_free(&account->effects);
}
