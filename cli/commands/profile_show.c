#include "findings.h"
#include <internal/command.h>

#include <lockstep/profile.h>

static int64_t top = INT32_MAX;
static bool merge;

static const lk_option options[] = {
    {"--top", "N", OPTION_INTEGER, &top, "list only the N costliest kernels", 0, INT32_MAX},
    {"--merge", NULL, OPTION_FLAG, &merge, .help = "add up the tables of several ranks or runs"},
    {0}};

static lk_status run(lk_invocation *call, lk_error *err)
{
    lk_text listing = {0};
    const lk_status status = lk_profile_show(
        call->operands[0], (lk_profile_options){(size_t)top, merge}, &listing, call->result, err);
    lk_print_listing(&listing, call->result);
    return status;
}

const lk_command lk_command_profile_show = {
    .name = "profile show",
    .operands = "FILE",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "List time and launches per kernel from a profile",
    .details =
        "FILE is Kokkos kernel-timer output (text, JSON or .dat), the CSV of\n"
        "nsys stats --report cuda_gpu_kern_sum or cuda_gpu_trace, the CSV of ncu --csv, or a\n"
        "table from lockstep bench --kernel-table. It may be gzipped, except for .dat.",
    .example = "lockstep profile show run_cuda_gpu_kern_sum.csv --top 10",
    .options = options,
    .run = run};
