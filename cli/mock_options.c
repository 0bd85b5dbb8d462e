#include "mock_options.h"

#include <math.h>
#include <string.h>

static bool no_exec, strict, preload, finds_nan;
static lk_words allowed;
static const char *suppressions;
static double timeout_seconds, capability;
static int64_t budget, memory_mib, threads, devices, multiprocessors;

const lk_option lk_mock_shared_options[] = {
    {"--no-exec", NULL, OPTION_FLAG, &no_exec, .help = "check and record calls, but run no kernel"},
    {"--strict", NULL, OPTION_FLAG, &strict,
     .help = "also count as leaked what a context's end releases, and modules or contexts kept"},
    {"--nan", NULL, OPTION_FLAG, &finds_nan,
     .help = "fail where a kernel makes a NaN or an infinity from finite operands"},
    {"--allow", "KIND", OPTION_TEXTS, &allowed,
     .help = "accept findings of this kind, or a crash; may be repeated, or a list"},
    {"--suppressions", "FILE", OPTION_TEXT, &suppressions,
     .help = "accept the findings that its KIND PATTERN lines match"},
    {"--timeout", "S", OPTION_NUMBER, &timeout_seconds, "count a run this long as a hang", 0.001,
     1e7},
    {"--budget", "N", OPTION_INTEGER, &budget, "end a kernel after this many instructions", 1,
     9e18},
    {"--memory", "MIB", OPTION_INTEGER, &memory_mib, "the device's memory (default 81920)", 1,
     1 << 20},
    {"--compute-capability", "X.Y", OPTION_NUMBER, &capability, "the device's (default 9.0)", 5,
     12.9},
    {"--devices", "N", OPTION_INTEGER, &devices, "how many devices to present (default 1)", 1, 16},
    {"--multiprocessors", "N", OPTION_INTEGER, &multiprocessors,
     "how many each device has (default 132)", 1, 1024},
    {"--threads", "N", OPTION_INTEGER, &threads, "host threads that run a kernel", 1, 1024},
    {"--preload", NULL, OPTION_FLAG, &preload,
     .help = "load the mock's runtime into every process as it starts"},
    {0}};

lk_status lk_allow_kinds(const char *list, lk_mock_options *options, lk_error *err)
{
    do {
        const size_t length = strcspn(list, ",");
        char name[64];
        snprintf(name, sizeof name, "%.*s", (int)length, list);
        if (strcmp(name, "crash") == 0) {
            options->allow_crash = true;
        } else {
            lk_finding_kind kind;
            LK_TRY(lk_finding_kind_parse(name, &kind, err));
            options->allow |= 1U << kind;
        }
        list += length;
    } while (*list++);
    return LK_OK;
}

lk_status lk_mock_program_from(const lk_invocation *call, lk_mock_program *program, lk_error *err)
{
    *program = (lk_mock_program){.argv = (const char *const *)call->operands,
                                 .mock = {.no_exec = no_exec,
                                          .strict = strict,
                                          .nan = finds_nan,
                                          .suppressions = suppressions,
                                          .instruction_budget = (uint64_t)budget,
                                          .device_memory = (uint64_t)memory_mib << 20,
                                          .compute_capability = (unsigned)lround(10 * capability),
                                          .threads = (unsigned)threads,
                                          .devices = (unsigned)devices,
                                          .multiprocessors = (unsigned)multiprocessors},
                                 .timeout_seconds = timeout_seconds,
                                 .preload = preload};
    for (size_t i = 0; i < allowed.count; i++)
        LK_TRY(lk_allow_kinds(allowed.items[i], &program->mock, err));
    return LK_OK;
}

const char *lk_words_joined(const lk_words *words, lk_text *joined)
{
    for (size_t i = 0; i < words->count; i++)
        lk_text_printf(joined, "%s%s", i ? "," : "", words->items[i]);
    return joined->data;
}
