#include "case_file.h"

#include <lockstep/device_choice.h>
#include <lockstep/file.h>

#include <string.h>
#include <unistd.h>

static const char *device;
static int64_t steps;
static bool resume, overwrite;
static volatile sig_atomic_t stop;

static const lk_option options[] = {
    {"--device", "auto|gpu|mock|cpu", OPTION_TEXT, &device,
     .help = "cpu is the oracle; auto takes a GPU if there is one, else cpu"},
    {"--steps", "N", OPTION_INTEGER, &steps, "end at this step, whatever the case says", 1,
     LK_RUN_MAX_STEPS},
    {"--resume", NULL, OPTION_FLAG, &resume, .help = "go on from the folder's checkpoint"},
    {"--overwrite", NULL, OPTION_FLAG, &overwrite,
     .help = "replace an unfinished or longer run, or one of another case"},
    {0}};

/* Without a GPU, the oracle gives the same bits as the mock, and far sooner. */
static lk_status choose_device(lk_device_choice *choice, lk_error *err)
{
    lk_target wanted;
    LK_TRY(lk_target_parse(device, true, &wanted, err));
    if (wanted != LK_TARGET_AUTO)
        return lk_choose_device(wanted, choice, err);
    lk_error absent;
    const bool has_gpu = lk_resolve_device(LK_TARGET_GPU, choice, &absent) == LK_OK;
    if (!has_gpu)
        fprintf(stderr, "%s\n", absent.message);
    return lk_choose_device(has_gpu ? LK_TARGET_GPU : LK_TARGET_CPU, choice, err);
}

/* A misspelt case gets no folder, which would fail every later report on results/. */
static bool default_folder(const lk_invocation *call, lk_path *folder)
{
    for (size_t i = 0; i < call->count; i++) {
        const char *path = call->operands[i], *slash = strrchr(path, '/');
        const char *name = slash ? slash + 1 : path, *dot = strrchr(name, '.');
        const int stem = (int)(dot && dot > name ? (size_t)(dot - name) : strlen(name));
        if (lk_path_format(folder, NULL, "results/%.*s", stem, name) == LK_OK && stem > 0 &&
            (access(path, F_OK) == 0 || access(folder->text, F_OK) == 0))
            return true;
    }
    return false;
}

static void request_stop(int number)
{
    (void)number;
    stop = 1;
}

/* The first signal ends the run at a checkpoint; a second one ends it at once. */
static void catch_signals(void)
{
    const struct sigaction action = {.sa_handler = request_stop,
                                     .sa_flags = (int)(SA_RESETHAND | SA_RESTART)};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

static void print_outcome(lk_result *result, const char *folder)
{
    for (const char *name = NULL; (name = lk_result_next_metric(result, name));)
        printf("%-16s %.8g\n", name, lk_result_get_metric(result, name));
    lk_result_print(result, stdout);
    printf("output is in %s\n", folder);
}

static lk_status run(lk_invocation *call, lk_error *err)
{
    lk_run_options settings = {.case_path = call->operands[0],
                               .folder = call->out,
                               .steps = (uint64_t)steps,
                               .resume = resume,
                               .overwrite = overwrite,
                               .progress = stderr,
                               .stop = &stop};
    call->guards_out = true;
    const lk_solver *solver;
    LK_TRY(lk_solver_of_case(settings.case_path, &solver, err));
    LK_TRY(lk_run_check_folder(&settings, err));
    lk_device_choice choice;
    LK_TRY(choose_device(&choice, err));
    fprintf(stderr, "%s\n", choice.description);
    lk_result_device(call->result, &choice);
    settings.device_kind = lk_target_name(choice.target);
    settings.device_name = choice.name;
    settings.driver = choice.driver;

    lk_case wanted = {.path = settings.case_path};
    lk_simulation simulation = {0};
    lk_status status = solver->read_case(&wanted, err);
    if (status == LK_OK)
        status = solver->open(&wanted, choice.target == LK_TARGET_CPU, &simulation, err);
    solver->free_setup(wanted.setup);
    if (status == LK_OK) {
        catch_signals();
        status = lk_run(&simulation, &settings, call->result, err);
    }
    lk_simulation_free(&simulation);
    if (status == LK_OK)
        print_outcome(call->result, settings.folder);
    return status;
}

const lk_command lk_command_run = {
    .name = "run",
    .operands = "CASE.json",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Run a case: histories, fields, a picture and checkpoints",
    .details = "Output goes to --out, or to results/CASE. A run that is stopped or killed goes on\n"
               "with --resume, to the same bits. It fails if it diverges, or misses a value that\n"
               "the case expects.",
    .example = "lockstep run fixtures/cases/dfg-2d1-d20.json --out cylinder",
    .options = options,
    .reads_out = &resume,
    .default_out = default_folder,
    .run = run};
