#include "findings.h"
#include <internal/command.h>

#include <lockstep/compare_files.h>

#include <lockstep/number.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

static lk_compare_files_options chosen;
static lk_words given[LK_RULE_IGNORE + 1];
static const char *dtype, *shape;
static int order;

static const lk_option options[] = {
    {"--ulp", "[NAME=]N", OPTION_TEXTS, &given[LK_RULE_ULP],
     .help = "accept values up to N representable numbers apart"},
    {"--rtol", "[NAME=]R", OPTION_TEXTS, &given[LK_RULE_RTOL],
     .help = "accept |A - B| <= T + R |B|"},
    {"--atol", "[NAME=]T", OPTION_TEXTS, &given[LK_RULE_ATOL], .help = "see --rtol"},
    {"--ignore", "NAME", OPTION_TEXTS, &given[LK_RULE_IGNORE],
     .help = "leave out these arrays or files"},
    {"--allow-inf", NULL, OPTION_FLAG, &chosen.tolerance.allow_inf,
     .help = "accept the same infinity on both sides"},
    {"--dtype", "TYPE", OPTION_TEXT, &dtype, .help = "of raw files: float32, int16, '>f8', ..."},
    {"--shape", "N,N,...", OPTION_TEXT, &shape, .help = "of raw files (one axis)"},
    {"--order", "c|f", OPTION_CHOICE, &order, .help = "of raw files: C or Fortran (c)"},
    {"--png", "FILE", OPTION_OUTPUT, &chosen.png, .help = "draw where the arrays differ"},
    {0}};

static lk_array_rule rules[LK_COUNT(given) * LK_COUNT(given->items)];

static lk_status parse_amount(size_t kind, const char *text, lk_tolerance *tolerance, lk_error *err)
{
    int64_t ulp = 0;
    double *real = kind == LK_RULE_RTOL ? &tolerance->rtol : &tolerance->atol;
    const bool valid = kind == LK_RULE_ULP
                           ? lk_number_parse_integer(text, '.', &ulp) && ulp >= 0
                           : lk_number_parse(text, '.', real) && *real >= 0 && isfinite(*real);
    if (!valid || strchr(text, ','))
        return lk_fail(err, LK_ERR_ARGUMENT, "%s: expected %s of 0 or more, found '%s'",
                       options[kind].name, kind == LK_RULE_ULP ? "an integer" : "a number", text);
    if (kind == LK_RULE_ULP)
        tolerance->ulp = (uint64_t)ulp;
    return LK_OK;
}

static lk_status parse_rules(lk_error *err)
{
    chosen.rules = rules;
    for (size_t kind = 0; kind < LK_COUNT(given); kind++)
        for (size_t i = 0; i < given[kind].count; i++) {
            const char *text = given[kind].items[i];
            const char *sign = kind == LK_RULE_IGNORE ? strchr(text, '\0') : strrchr(text, '=') ?: strrchr(text, ':');
            if (!sign) {
                LK_TRY(parse_amount(kind, text, &chosen.tolerance, err));
                continue;
            }
            lk_array_rule *rule = &rules[chosen.rule_count++];
            *rule = (lk_array_rule){.pattern = strndup(text, (size_t)(sign - text)),
                                    .kind = (lk_rule_kind)kind};
            if (!rule->pattern)
                return lk_fail(err, LK_ERR_MEMORY, "no memory for a tolerance");
            if (*sign)
                LK_TRY(parse_amount(kind, sign + 1, &rule->tolerance, err));
        }
    return LK_OK;
}

static lk_status run(lk_invocation *call, lk_error *err)
{
    LK_TRY(parse_rules(err));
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
    .run = run};
