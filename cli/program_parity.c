#include "program_parity.h"

#include "gpu_search.h"
#include "mock_options.h"
#include "tolerance_options.h"

#include <internal/gpu_run.h>

static lk_gpu_run job = {.recording.parity = true};
static lk_words kernels, allowed;
static int64_t first, every, budget, threads;
static bool required;

const lk_option lk_program_parity_options[] = {
    {"--kernel", "NAME", OPTION_TEXTS, &kernels,
     .help = "only the kernels whose names hold this; may be repeated"},
    {"--first", "N", OPTION_INTEGER, &first, "repeat only so many launches of each kernel", 1,
     9e18},
    {"--every", "N", OPTION_INTEGER, &every, "repeat each kernel's first launch, and every Nth", 1,
     9e18},
    {"--allow", "KIND", OPTION_TEXTS, &allowed,
     .help = "accept findings of this kind; may be repeated, or a list"},
    {"--suppressions", "FILE", OPTION_TEXT, &job.run.program.mock.suppressions,
     .help = "accept the findings that its KIND PATTERN lines match"},
    {"--timeout", "S", OPTION_NUMBER, &job.run.program.timeout_seconds,
     "count a run this long as a hang", 0.001, 1e7},
    {"--budget", "N", OPTION_INTEGER, &budget, "end a kernel after this many instructions", 1,
     9e18},
    {"--threads", "N", OPTION_INTEGER, &threads, "host threads that run a kernel", 1, 1024},
    {"--required", NULL, OPTION_FLAG, &required,
     .help = "no GPU is an error, which a report does not pass over"},
    {0}};

static size_t times_given(lk_rule_kind kind)
{
    return ((const lk_words *)lk_tolerance_options[kind].target)->count;
}

bool lk_program_parity_has_options(void)
{
    return kernels.count || first || every || allowed.count || job.run.program.mock.suppressions ||
           job.run.program.timeout_seconds > 0 || budget || threads || required ||
           times_given(LK_RULE_ULP) || times_given(LK_RULE_RTOL) || times_given(LK_RULE_ATOL) ||
           times_given(LK_RULE_IGNORE);
}

static lk_status add_rule(lk_kernel_rule_kind kind, const char *pattern, double amount,
                          lk_error *err)
{
    lk_kernel_rule *rule = &job.recording.rules[job.recording.rule_count++];
    *rule = (lk_kernel_rule){.kind = kind, .amount = amount};
    if (strlen(pattern) >= sizeof rule->pattern)
        return lk_fail(err, LK_ERR_ARGUMENT,
                       "a kernel's name may have %zu bytes; use * in '%.40s...'",
                       sizeof rule->pattern - 1, pattern);
    memcpy(rule->pattern, pattern, strlen(pattern));
    return LK_OK;
}

static lk_status add_bound(lk_rule_kind kind, const char *pattern, lk_tolerance given,
                           lk_error *err)
{
    static const lk_kernel_rule_kind kinds[] = {LK_KERNEL_ULP, LK_KERNEL_RTOL, LK_KERNEL_ATOL,
                                                LK_KERNEL_IGNORED};
    const double amounts[] = {(double)given.ulp, given.rtol, given.atol, 0};
    return add_rule(kinds[kind], pattern, amounts[kind], err);
}

/* A tolerance of 0 for all is one too, so what was given is counted. */
static lk_status take_rules(lk_error *err)
{
    static lk_compare_files_options chosen;
    LK_TRY(lk_tolerances_from_options(&chosen, err));
    for (lk_rule_kind kind = LK_RULE_ULP; kind <= LK_RULE_IGNORE; kind++) {
        size_t named = 0;
        for (size_t i = 0; i < chosen.rule_count; i++)
            named += chosen.rules[i].kind == kind;
        if (times_given(kind) > named)
            LK_TRY(add_bound(kind, "", chosen.tolerance, err));
    }
    for (const lk_array_rule *rule = chosen.rules; rule < chosen.rules + chosen.rule_count; rule++)
        LK_TRY(add_bound(rule->kind, rule->pattern, rule->tolerance, err));
    for (size_t i = 0; i < kernels.count; i++)
        LK_TRY(add_rule(LK_KERNEL_CHOSEN, kernels.items[i], 0, err));
    return LK_OK;
}

lk_status lk_program_parity(lk_invocation *call, lk_error *err)
{
    static lk_device_choice gpu;
    lk_mock_program *program = &job.run.program;
    program->argv = (const char *const *)call->operands;
    program->mock.instruction_budget = (uint64_t)budget;
    program->mock.threads = (unsigned)threads;
    job.recording.first = (uint64_t)first;
    job.recording.every = (uint64_t)every;
    for (size_t i = 0; i < allowed.count; i++)
        LK_TRY(lk_allow_kinds(allowed.items[i], &program->mock, err));
    LK_TRY(take_rules(err));
    LK_TRY(lk_gpu_run_check(&job, err));
    LK_TRY(lk_find_gpu(required, call, &gpu, err));
    job.device = gpu.name;
    const lk_status status = *gpu.name ? lk_gpu_run_program(&job, call->result, err) : LK_OK;
    lk_result_print(call->result, stderr);
    return status;
}
