#include <internal/diff.h>

#include "inquiry.h"

#include <internal/judge.h>
#include <internal/repeat.h>
#include <inttypes.h>

typedef struct {
    lk_run_series series;
    lk_history_run plain;
    lk_result *result;
    uint64_t outputs; /* that agreed, in the latest order */
} trial;

static lk_status run_against_plain(trial *t, lk_history_run *run, lk_inquiry *inquiry,
                                   lk_error *err)
{
    static const lk_compare_files_options exact;
    *inquiry =
        (lk_inquiry){.rules = &exact, .type = LK_DTYPE_COUNT, .base_words = "the plain order"};
    LK_TRY(lk_history_run_alone(&t->series, run, err));
    return lk_inquire(inquiry, &t->series, &t->plain, run, err);
}

/* The order is to blame only if nothing else changes from run to run. */
static lk_status check_steadiness(trial *t, const lk_inquiry *found, lk_error *err)
{
    lk_history_run again = {.program = t->plain.program};
    lk_inquiry inquiry = {0};
    lk_status status = found->is_unsteady ? LK_OK : run_against_plain(t, &again, &inquiry, err);
    if (status == LK_OK && (found->is_unsteady || inquiry.difference.length))
        status = lk_fail(err, LK_ERR_UNAVAILABLE,
                         "the program gives other bits even in the same order, so fix its inputs, "
                         "its random seeds and the order of its host threads: %s",
                         lk_text_string(&found->difference));
    lk_inquiry_free(&inquiry);
    lk_history_run_free(&again);
    return status;
}

static void relabel(lk_result *result, const char *kernel)
{
    enum { NAME, LAUNCHES, LABEL };
    const char *name;
    for (size_t row = 0; kernel && (name = lk_result_get_cell(result, "Kernels", row, NAME));
         row++) {
        const char *old = lk_result_get_cell(result, "Kernels", row, LABEL);
        const bool was_exact = strcmp(old, "exact") == 0;
        char label[64];
        (void)snprintf(label, sizeof label, "%s%sorder-dependent", was_exact ? "" : old,
                       was_exact ? "" : ",");
        if (strcmp(name, kernel) == 0 && !strstr(old, "order-dependent"))
            lk_result_set_cell(result, "Kernels", row, LABEL, label);
    }
}

static lk_status judge(trial *t, const lk_history_run *run, const lk_inquiry *inquiry,
                       lk_error *err)
{
    const lk_mock_options *options = &run->program.mock;
    if (inquiry->difference.length)
        LK_TRY(check_steadiness(t, inquiry, err));
    lk_text repeat = {0}, message = {0};
    lk_repeat_command(&repeat, &run->program, options, run->program.timeout_seconds, 0);
    const lk_judgement judgement =
        lk_judge_run(&(lk_finished_run){run->program.argv, &run->ended, &run->report, options,
                                        .repeat = lk_text_string(&repeat)},
                     t->result);
    lk_text_printf(&message, "%swith seed %" PRIu64 ", ",
                   inquiry->difference.length ? "order-dependent: " : "", options->schedule);
    const size_t bare = message.length;
    if (inquiry->difference.length) {
        lk_text_printf(&message, "%s", lk_text_string(&inquiry->difference));
        lk_result_add_finding(t->result,
                              (lk_finding_entry){"order-dependent", strchr(message.data, ' ') + 1,
                                                 .repeat = lk_text_string(&repeat)});
        relabel(t->result, inquiry->kernel);
        lk_inquiry_draw(inquiry, "schedules", NULL, t->result);
    } else if (judgement.count) {
        lk_text_printf(&message, "%s", judgement.message);
    } else if (run->ended.exit_code != 0) {
        lk_text_printf(&message, "the program %s", run->ended.ending);
    }
    if (message.length > bare) {
        lk_text_printf(&message, "\nto repeat it: %s", lk_text_string(&repeat));
        lk_result_metric(t->result, "seed", (double)options->schedule);
        lk_result_add_check(t->result, (lk_check){"schedules", lk_text_string(&message), LK_FAIL,
                                                  .repeat = lk_text_string(&repeat)});
    }
    t->outputs = inquiry->equal;
    lk_text_free(&repeat);
    lk_text_free(&message);
    return LK_OK;
}

static lk_status try_orders(trial *t, uint64_t first_seed, uint64_t count, lk_error *err)
{
    LK_TRY(lk_launcher_open(&t->series.launcher, &t->plain.program, err));
    LK_TRY(lk_history_run_alone(&t->series, &t->plain, err));
    if (!t->plain.report.record.launches)
        return lk_fail(err, LK_ERR_UNAVAILABLE, "the program launches no kernel to reorder");
    for (uint64_t i = 0; i < count; i++) {
        lk_history_run run = {.program = t->plain.program};
        run.program.mock.schedule = first_seed + i;
        lk_inquiry inquiry;
        lk_status status = run_against_plain(t, &run, &inquiry, err);
        if (status == LK_OK)
            status = judge(t, &run, &inquiry, err);
        lk_inquiry_free(&inquiry);
        lk_history_run_free(&run);
        if (status != LK_OK || lk_result_count(t->result, LK_FAIL))
            return status;
    }
    lk_result_metric(t->result, "schedules", (double)count);
    lk_result_check(t->result, "schedules", LK_PASS,
                    "%" PRIu64 " outputs have the same bits in %" PRIu64 " more orders", t->outputs,
                    count);
    return LK_OK;
}

lk_status lk_schedules_run(const lk_mock_program *program, uint64_t first_seed, uint64_t count,
                           lk_result *result, lk_error *err)
{
    if (lk_result_count(result, LK_FAIL)) {
        lk_result_check(result, "schedules", LK_SKIP,
                        "no other order was tried, as the first failed");
        return LK_OK;
    }
    trial t = {.plain.program = *program, .result = result};
    t.plain.program.mock.reorders = true;
    const lk_status status = try_orders(&t, first_seed, count, err);
    lk_history_run_free(&t.plain);
    lk_names_free(&t.series.names);
    lk_launcher_close(&t.series.launcher);
    return status;
}
