#include <internal/command.h>

#include <lockstep/gate_runner.h>

static const char *device;
static lk_words suites, gates, programs;
static int64_t jobs;
static bool only_list;
static lk_gate_options settings;

static const lk_option options[] = {
    {"--device", "auto|gpu|mock", OPTION_TEXT, &device,
     .help = "where kernels run; auto takes a GPU if there is one"},
    {"--suite", "NAME", OPTION_TEXTS, &suites, .help = "only this suite; may be repeated"},
    {"--gate", "PATTERN", OPTION_TEXTS, &gates,
     .help = "only gates that match, as in 'lbm/*halo*'; may be repeated"},
    {"--shard", "I/N", OPTION_TEXT, &settings.shard, .help = "only the Ith of N parts, from 1"},
    {"--list", NULL, OPTION_QUERY, &only_list, .help = "name the gates and where each runs"},
    {"-j", "N", OPTION_INTEGER, &jobs, "gates at once (default: one a processor)", 1, 256},
    {"--timeout", "S", OPTION_NUMBER, &settings.timeout_seconds,
     "seconds after which a gate has hung (default: 300)", 0.001, 1e6},
    {"--update-goldens", NULL, OPTION_FLAG, &settings.update_goldens,
     .help = "store the checksums found, and show what changed"},
    {"--from", "PROGRAM", OPTION_TEXTS, &programs,
     .help = "run a suite of your own instead; may be repeated"},
    {"--fixtures", "DIR", OPTION_TEXT, &settings.fixtures,
     .help = "where that suite's fixtures and golden/ are"},
    {0}};

static lk_status run(lk_invocation *call, lk_error *err)
{
    LK_TRY(lk_target_parse(device, false, &settings.device, err));
    settings.suites = (lk_names){suites.items, suites.count};
    settings.gates = (lk_names){gates.items, gates.count};
    settings.programs = (lk_names){programs.items, programs.count};
    settings.jobs = (size_t)jobs;
    if (only_list)
        return lk_gates_list(&settings, stdout, err);
    return lk_gates_run(&settings, call->result, stdout, err);
}

const lk_command lk_command_gates = {
    .name = "gates",
    .summary = "Run the gates of the shipped solvers, on a GPU or on the mock driver",
    .details = "Each gate runs in a process of its own; one that crashes or hangs fails, and the\n"
               "rest still run. A skip is never a pass. With no GPU, --device gpu is exit 3.",
    .example = "lockstep gates --device mock --suite lbm --out results",
    .options = options,
    .run = run};
