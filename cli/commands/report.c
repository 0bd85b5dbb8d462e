#include <internal/command.h>

#include <lockstep/report.h>

static lk_status run(lk_invocation *call, lk_error *err)
{
    if (!call->out)
        return lk_fail(err, LK_ERR_ARGUMENT, "expected --out DIR, the folder for the report");
    LK_TRY(lk_report_make((const char *const *)call->operands, call->count, call->out, call->result,
                          err));
    printf("Wrote report.html and summary.md in %s\n", call->out);
    lk_result_summary(call->result, stdout);
    return LK_OK;
}

const lk_command lk_command_report = {
    .name = "report",
    .operands = "DIR... --out DIR",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .summary = "Join results into one verdict, an HTML report and a Markdown summary",
    .details = "Takes every result.json under each DIR. It does not pass if a shard is missing, a\n"
               "DIR holds no result, or a job could not be judged.",
    .example = "lockstep report results/mock results/gpu results/timing --out report",
    .joins_results = true,
    .run = run};
