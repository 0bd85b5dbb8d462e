#include "findings.h"
#include "tolerance_options.h"

static lk_compare_files_options chosen;
static const char *dtype, *shape;
static int order;

static const lk_option options[] = {
    {"--allow-inf", NULL, OPTION_FLAG, &chosen.tolerance.allow_inf,
     .help = "accept the same infinity on both sides"},
    {"--dtype", "TYPE", OPTION_TEXT, &dtype, .help = "of raw files: float32, int16, '>f8', ..."},
    {"--shape", "N,N,...", OPTION_TEXT, &shape, .help = "of raw files (one axis)"},
    {"--order", "c|f", OPTION_CHOICE, &order, .help = "of raw files: C or Fortran (c)"},
    {"--png", "FILE", OPTION_OUTPUT, &chosen.png, .help = "draw where the arrays differ"},
    {0}};

static lk_status run(lk_invocation *call, lk_error *err)
{
    LK_TRY(lk_tolerances_from_options(&chosen, err));
    lk_stored_array raw;
    if (!dtype && (shape || order))
        return lk_fail(err, LK_ERR_ARGUMENT,
                       "--shape and --order describe raw files, which also need --dtype");
    if (dtype)
        LK_TRY(lk_stored_array_parse(dtype, shape, order == 1, &raw, err));
    lk_compare_files_options all = chosen;
    all.raw = dtype ? &raw : NULL;
    all.pictures = call->keeps_result;
    lk_text listing = {0};
    const lk_status status =
        lk_compare_files(call->operands[0], call->operands[1], &all, &listing, call->result, err);
    lk_print_listing(&listing, call->result);
    return status;
}

const lk_command lk_command_compare = {
    .name = "compare",
    .operands = "A B",
    .least_operands = 2,
    .most_operands = 2,
    .summary = "Compare the arrays of two files or folders, bit for bit",
    .details =
        "A file is .npy, .npz, HDF5 or netCDF-4, VTK XML, CSV or text columns, or raw.\n"
        "Without a tolerance, both must hold the same arrays, shapes and types, no infinity,\n"
        "NaN in the same places, and the same bits in every other value. B is the reference.\n"
        "A tolerance with a NAME, which may hold *, is for those arrays alone.",
    .example = "lockstep compare tonight.h5 golden.h5 --ulp 4 --rtol pressure=1e-6 --png where.png",
    .options = options,
    .takes_tolerances = true,
    .run = run};
