/* Two clean runs, and then the mutants with further clean runs among them. A program that fails for
 * another reason, such as runs that disturb each other, would otherwise seem to catch them. */
#include "run.h"
#include "score.h"

#include <internal/baseline.h>
#include <internal/repeat.h>

#include <inttypes.h>
#include <math.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    FIRST_RUNS = 2,
    PERIOD = 25, /* every so many runs one is clean, and so is the last */
    LONGER = 20, /* a mutant is endless after so many times the clean run's work, and some more */
    SPARE_INSTRUCTIONS = 20000000,
    SPARE_WORK = 200000000,
    SPARE_MEMORY = 512 << 20
};

typedef struct {
    const lk_mutate *mutate;
    lk_result *result;
    lk_mutant_starter starter;
    lk_baseline baseline;
    /* Of the first two runs. The executor goes another way in the first, in which atomic operations
     * may come in another order; so the second is the one that later runs must equal. */
    lk_run_account listed, clean;
    lk_mutant_plan plan;
    size_t runs, parallel, done, survived;
} campaign;

static const char *last_words(const lk_process_outcome *ended, size_t most)
{
    const size_t length = strlen(ended->out);
    return length > most ? ended->out + length - most : ended->out;
}

static void judge_first_run(const campaign *c, const lk_process_outcome *ended)
{
    if (ended->exit_code == 0 && !*c->listed.finding) {
        lk_result_check(c->result, "clean run", LK_PASS, "%s, with no finding", ended->ending);
        return;
    }
    lk_text message = {0}, command = {0};
    if (*c->listed.finding)
        lk_text_printf(&message, "%s", c->listed.finding);
    else
        lk_text_printf(&message, "%s although nothing was altered\n%s", ended->ending,
                       last_words(ended, 1000));
    const lk_mock_program *program = &c->mutate->program;
    lk_repeat_command(&command, program, &program->mock, program->timeout_seconds, 0);
    lk_result_add_check(c->result, (lk_check){"clean run", lk_text_string(&message), LK_FAIL,
                                              .repeat = command.data});
    lk_text_free(&message);
    lk_text_free(&command);
}

static lk_status check_steady(const campaign *c, const lk_process_outcome *ended,
                              const lk_run_account *again, lk_error *err)
{
    const char *remedy = c->parallel > 1
                             ? "seed its random numbers, or if runs disturb each other give -j 1"
                             : "it must do the same in every run, as from a fixed seed";
    const char *writer = lk_effects_difference(&c->clean.effects, &again->effects);
    if (again->unjudged.status != LK_OK)
        return lk_fail(err, LK_ERR_UNAVAILABLE, "in a later clean run, %s",
                       again->unjudged.message);
    if (ended->exit_code != 0 || *again->finding)
        return lk_fail(
            err, LK_ERR_UNAVAILABLE,
            "the program is unsteady: with nothing altered it passed, and then %s%s; %s\n%s",
            *again->finding ? "had the finding " : ended->ending, again->finding, remedy,
            last_words(ended, 300));
    if (writer)
        return lk_fail(err, LK_ERR_UNAVAILABLE,
                       "the program is unsteady: with nothing altered, %s wrote other bytes in one "
                       "run than in another; %s",
                       writer, remedy);
    return LK_OK;
}

static lk_status judge_clean_run(campaign *c, size_t run, const lk_process_outcome *ended,
                                 lk_error *err)
{
    if (run == 0) {
        LK_TRY(lk_mutant_collect(&c->starter, run, ended, c->result, &c->listed, err));
        if (c->listed.unjudged.status != LK_OK)
            return lk_fail(err, c->listed.unjudged.status, "%s%s%s", c->listed.unjudged.message,
                           ended->exit_code && *ended->out ? "\n" : "",
                           ended->exit_code ? last_words(ended, 400) : "");
        judge_first_run(c, ended);
        return LK_OK;
    }
    if (run == 1) {
        LK_TRY(lk_mutant_collect(&c->starter, run, ended, NULL, &c->clean, err));
        return check_steady(c, ended, &c->clean, err);
    }
    lk_run_account again;
    lk_status status = lk_mutant_collect(&c->starter, run, ended, NULL, &again, err);
    if (status == LK_OK)
        status = check_steady(c, ended, &again, err);
    lk_run_account_free(&again);
    return status;
}

static lk_status run_alone(campaign *c, size_t run, double *seconds, lk_error *err)
{
    lk_process process;
    lk_process_outcome ended = {0};
    LK_TRY(lk_mutant_prepare(&c->starter, run, NULL, &process, err));
    lk_baseline_look_around(&c->baseline);
    lk_status status = lk_process_run(&process, &ended, err);
    if (status == LK_OK) {
        lk_baseline_learn(&c->baseline, &ended);
        lk_must(!c->baseline.failed);
        status = judge_clean_run(c, run, &ended, err);
    }
    *seconds = ended.seconds;
    lk_process_outcome_free(&ended);
    return status;
}

static void set_limits(campaign *c, double seconds)
{
    struct rusage children = {0};
    (void)getrusage(RUSAGE_CHILDREN, &children);
    const size_t peak = (size_t)children.ru_maxrss << 10;
    const size_t installed = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    c->parallel = c->mutate->parallel ? c->mutate->parallel : lk_processor_count();
    while (!c->mutate->parallel && c->parallel > 1 && c->parallel * peak > installed / 2)
        c->parallel--;
    if (c->baseline.files.count > 0) /* runs that write the same files cannot go side by side */
        c->parallel = 1;

    /* The time is generous, since the clean run had the machine to itself. */
    const lk_mock_program *program = &c->mutate->program;
    const size_t crowd = c->parallel > lk_processor_count() ? c->parallel : lk_processor_count();
    c->starter.limits = (lk_run_limits){
        .instructions = LONGER * c->clean.effects.largest_launch + SPARE_INSTRUCTIONS,
        .work = LONGER * c->clean.effects.work + SPARE_WORK,
        .seconds = program->timeout_seconds > 0 ? program->timeout_seconds
                                                : ceil(10 + (10 + (double)crowd) * seconds),
        .memory = 2 * peak + SPARE_MEMORY};
}

/* NULL for a clean run. The first of those comes early, beside the first mutants. */
static lk_planned_mutant *mutant_of(const campaign *c, size_t index)
{
    const size_t clean_before = (index + PERIOD - 2) / PERIOD;
    return index % PERIOD == 1 || index + 1 == c->runs
               ? NULL
               : &c->plan.mutants.items[index - clean_before];
}

static size_t count_runs(size_t mutants)
{
    size_t runs = 0;
    for (; mutants > 0; runs++)
        mutants -= runs % PERIOD != 1;
    return runs + 1;
}

static lk_status describe_run(void *context, size_t index, lk_process *process, lk_error *err)
{
    campaign *c = context;
    return lk_mutant_prepare(&c->starter, FIRST_RUNS + index, mutant_of(c, index), process, err);
}

/* A call's mutant alters what later work finds, so only the bytes that work wrote can be compared.
 * For a kernel's, a store of the value that was already there is no change. */
static bool differs(const lk_planned_mutant *mutant, lk_effect_sums a, lk_effect_sums b)
{
    return mutant->instruction ? a.changed != b.changed : a.written != b.written;
}

static lk_fate fate_of(const campaign *c, const lk_planned_mutant *mutant,
                       const lk_process_outcome *ended, const lk_run_account *account,
                       const char **evidence)
{
    const lk_effects *effects = &account->effects, *clean = &c->clean.effects;
    *evidence = effects->invalid;
    if (effects->invalid)
        return LK_INVALID;
    *evidence = "its code or its call did not come again; each run must do the same";
    if (!effects->altered)
        return LK_NOT_JUDGED;
    *evidence = effects->endless ? effects->endless : ended->ending;
    if (effects->endless || ended->end == LK_PROCESS_TIMED_OUT)
        return LK_ENDLESS;
    if (account->unjudged.status != LK_OK) {
        *evidence = account->unjudged.message;
        return LK_NOT_JUDGED;
    }
    if (ended->exit_code != 0)
        return LK_CAUGHT_BY_PROGRAM;
    *evidence = account->finding;
    if (*account->finding)
        return LK_CAUGHT_BY_MOCK;
    *evidence = "no written byte changed";
    if (!differs(mutant, effects->all, clean->all) ||
        !differs(mutant, effects->all, c->listed.effects.all))
        return LK_UNCHANGED;
    *evidence = differs(mutant, effects->to_host, clean->to_host)
                    ? "the host got other values, and the test passed"
                    : "other values were written, but the test never fetched them";
    return LK_SURVIVED;
}

static void show_progress(const campaign *c)
{
    if (c->mutate->progress)
        c->mutate->progress(c->mutate->context, c->done, c->plan.mutants.count, c->survived);
}

static lk_status run_finished(void *context, size_t index, const lk_process_outcome *ended,
                              lk_error *err)
{
    campaign *c = context;
    lk_planned_mutant *mutant = mutant_of(c, index);
    if (!mutant)
        return judge_clean_run(c, FIRST_RUNS + index, ended, err);
    lk_run_account account;
    const lk_status status =
        lk_mutant_collect(&c->starter, FIRST_RUNS + index, ended, NULL, &account, err);
    if (status == LK_OK) {
        const char *evidence = NULL;
        mutant->fate = fate_of(c, mutant, ended, &account, &evidence);
        mutant->evidence = lk_mutant_plan_keep(
            &c->plan, "%s%s", evidence == ended->ending ? "the program " : "", evidence);
        c->survived += mutant->fate == LK_SURVIVED;
        c->done++;
        show_progress(c);
    }
    lk_run_account_free(&account);
    return status;
}

/* With these a report can tell that a shard is missing, and how to run it. */
static void describe_shard(const campaign *c)
{
    const lk_mutate *mutate = c->mutate;
    lk_text options = {0}, command = {0};
    lk_text_printf(&options, "--seed %" PRIu64 " --sample %zu --min-score %g", mutate->seed,
                   mutate->sample, mutate->min_score);
    const char *const choices[][2] = {{"--only", mutate->only}, {"--in", mutate->within}};
    for (size_t i = 0; i < LK_COUNT(choices); i++)
        if (choices[i][1]) {
            lk_text_printf(&options, " %s ", choices[i][0]);
            lk_text_shell_word(&options, choices[i][1]);
        }
    lk_mutate_command(mutate, lk_text_string(&options), &command);
    lk_result_context(c->result, "shard", "%s", mutate->shard);
    lk_result_context(c->result, "plan", "mutants-%08" PRIx32, c->plan.fingerprint);
    lk_result_context(c->result, "whole", "%s", lk_text_string(&command));
    lk_text_free(&options);
    lk_text_free(&command);
}

static lk_status run_campaign(campaign *c, lk_error *err)
{
    double seconds = 0;
    LK_TRY(lk_launcher_open(&c->starter.launcher, &c->mutate->program, err));
    const size_t failed_before = lk_result_count(c->result, LK_FAIL);
    LK_TRY(run_alone(c, 0, &seconds, err));
    if (lk_result_count(c->result, LK_FAIL) > failed_before)
        return LK_OK;
    LK_TRY(lk_mutant_plan_make(c->mutate, &c->listed.effects, &c->plan, err));
    if (c->mutate->shard)
        describe_shard(c);
    show_progress(c);
    if (c->mutate->parallel != 1 && !c->baseline.files.count && !c->starter.options.threads)
        c->starter.options.threads = 1;
    LK_TRY(run_alone(c, 1, &seconds, err));
    set_limits(c, seconds);
    c->runs = count_runs(c->plan.mutants.count);
    LK_TRY(lk_process_run_batch(
        &(lk_process_batch){c->runs, c->parallel, describe_run, run_finished, c}, err));
    return lk_score_mutants(c->mutate, &c->plan, c->result, err);
}

lk_status lk_mutate_run(const lk_mutate *mutate, lk_result *result, lk_error *err)
{
    lk_result_expect_findings(result);
    lk_result_context(result, "device", "mock driver");
    lk_result_context(result, "seed", "%" PRIu64, mutate->seed);
    if (mutate->program.mock.no_exec)
        return lk_fail(err, LK_ERR_ARGUMENT,
                       "--no-exec runs no kernel, so no mutant could be judged");
    LK_TRY(lk_mutant_plan_check(mutate, err));
    campaign c = {.mutate = mutate,
                  .result = result,
                  .starter = {.options = mutate->program.mock,
                              .limits.seconds = mutate->program.timeout_seconds},
                  .baseline.argv = mutate->program.argv};
    c.starter.options.quiet = true;
    const lk_status status = run_campaign(&c, err);
    lk_mutant_plan_free(&c.plan);
    lk_run_account_free(&c.listed);
    lk_run_account_free(&c.clean);
    lk_baseline_free(&c.baseline);
    lk_mutant_starter_close(&c.starter);
    return status;
}
