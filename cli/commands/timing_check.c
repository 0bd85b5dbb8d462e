#include "findings.h"
#include <internal/command.h>

#include <lockstep/timing_check.h>

static lk_timing_check_options chosen = {.events = LK_ANY_EVENT_COUNT};
static int64_t listed = LK_TIMING_LISTED_VIOLATIONS;

static const lk_option options[] = {
    {"--events", "N", OPTION_INTEGER, &chosen.events,
     "the number of rows; required, unless there is a --schema", -1e15, 1e15},
    {"--particle", "NAME", OPTION_TEXT, &chosen.particle,
     .help = "the primary particle of every row and of the manifest"},
    {"--require-photons", NULL, OPTION_FLAG, &chosen.require_photons,
     .help = "every event must have produced photons"},
    {"--strict", NULL, OPTION_FLAG, &chosen.strict,
     .help = "also check durations against timestamps, overlaps and negative offsets"},
    {"--schema", "FILE", OPTION_TEXT, &chosen.schema,
     .help = "rules for another CSV, in place of those of simg4ox"},
    {"--max-violations", "N", OPTION_INTEGER, &listed, "how many of each kind to list (20)", 1,
     1e6},
    {0}};

static lk_status run(lk_invocation *call, lk_error *err)
{
    if (chosen.events == LK_ANY_EVENT_COUNT && !chosen.schema)
        return lk_fail(err, LK_ERR_ARGUMENT, "--events N is required");
    chosen.listed = (size_t)listed;
    lk_text summary = {0};
    const lk_status status =
        lk_timing_check(call->operands[0], &chosen, &summary, call->result, err);
    lk_print_listing(&summary, call->result);
    return status;
}

const lk_command lk_command_timing_check = {
    .name = "timing check",
    .operands = "FILE.csv --events N",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Validate a per-event timing CSV and its manifest",
    .details = "The manifest of run.csv is run.manifest.json. A pass prints TIMING_EVENTS,\n"
               "TIMING_CPU_BUSY_S and TIMING_GPU_BUSY_S, and nothing else. Violations go to\n"
               "standard error; they, and a missing or unreadable file, give exit 1.",
    .example = "lockstep timing check timeline.csv --events 100 --strict",
    .options = options,
    .run = run};
