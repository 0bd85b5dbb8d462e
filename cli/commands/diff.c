#include "gpu_search.h"
#include "mock_options.h"
#include "tolerance_options.h"

#include <internal/diff.h>

static const char *base, *dtype;
static int device;

static const lk_option options[] = {
    {"--base", "COMMAND", OPTION_TEXT, &base, .help = "the run to compare with, as for a shell"},
    {"--device", "mock|gpu", OPTION_CHOICE, &device, .help = "where both run (mock)"},
    {"--dtype", "TYPE", OPTION_TEXT, &dtype,
     .help = "of the buffers, if their stores do not show it: float32, float64, ..."},
    {0}};

static lk_status run(lk_invocation *call, lk_error *err)
{
    if (!base || !*base)
        return lk_fail(err, LK_ERR_ARGUMENT, "give the run to compare with as --base 'COMMAND'");
    lk_diff diff = {.base = (const char *const[]){"/bin/sh", "-c", base, NULL},
                    .on_gpu = device == 1,
                    .type = LK_DTYPE_COUNT};
    LK_TRY(lk_mock_program_from(call, &diff.program, err));
    if (diff.program.mock.no_exec)
        return lk_fail(err, LK_ERR_ARGUMENT, "--no-exec leaves no values to compare");
    LK_TRY(lk_tolerances_from_options(&diff.rules, err));
    if (dtype) {
        lk_stored_array raw;
        LK_TRY(lk_stored_array_parse(dtype, NULL, false, &raw, err));
        diff.type = raw.layout.dtype;
    }
    static lk_device_choice gpu;
    if (diff.on_gpu)
        LK_TRY(lk_find_gpu(true, call, &gpu, err));
    lk_text listing = {0};
    const lk_status status = lk_diff_run(&diff, &listing, call->result, err);
    if (status == LK_OK) {
        lk_result_print(call->result, stdout);
        fputs(lk_text_string(&listing), stdout);
    }
    lk_text_free(&listing);
    return status;
}

const lk_command lk_command_diff = {
    .name = "diff",
    .operands = "--base COMMAND -- PROGRAM [ARGS...]",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .summary = "Find the first launch whose results differ between two builds or two runs",
    .details =
        "Both run once. If their checksums differ, they run again side by side to show their\n"
        "values. Kernels may have been renamed, added or fused. A NAME is that of a kernel, of a\n"
        "buffer as in a trace, or both as step/b2. The mock's findings do not count here.",
    .example = "lockstep diff --base 'old/heat --steps 100' --ulp 2 -- new/heat --steps 100",
    .options = options,
    .shared_options = lk_mock_shared_options,
    .takes_tolerances = true,
    .takes_program = true,
    .run = run};
