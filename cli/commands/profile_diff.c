#include "findings.h"
#include <internal/command.h>

#include <lockstep/number.h>
#include <lockstep/profile.h>

#include <string.h>

static bool merge;

static const lk_option options[] = {
    {"--merge", NULL, OPTION_FLAG, &merge, .help = "add up the tables of several ranks or runs"},
    {0}};

static lk_status run(lk_invocation *call, lk_error *err)
{
    char **operands = call->operands;
    double steps = 0;
    int64_t top = 25;
    if (strchr(operands[2], ',') || !lk_number_parse(operands[2], '.', &steps))
        return lk_fail(err, LK_ERR_ARGUMENT, "N: expected a number above 0, found '%s'",
                       operands[2]);
    if (operands[3] && !(lk_number_parse_integer(operands[3], '.', &top) && top >= 0))
        return lk_fail(err, LK_ERR_ARGUMENT, "TOP: expected a number of kernels, found '%s'",
                       operands[3]);
    lk_text listing = {0};
    const lk_status status =
        lk_profile_diff(operands[0], operands[1], steps, (lk_profile_options){(size_t)top, merge},
                        &listing, call->result, err);
    lk_print_listing(&listing, call->result);
    return status;
}

const lk_command lk_command_profile_diff = {
    .name = "profile diff",
    .operands = "BASE LATER N [TOP]",
    .least_operands = 3,
    .most_operands = 4,
    .summary = "Give kernel time and launches per advance, as the difference of two profiles",
    .details = "LATER is the profile of a run with N more advances than BASE; see 'profile show'\n"
               "for the formats. The TOP (25) costliest kernels are listed, and the first line\n"
               "totals all of LATER's. Warnings go to standard error.",
    .example = "lockstep profile diff steps0.txt steps3.txt 3",
    .options = options,
    .run = run};
