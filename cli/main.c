/* Finds the command, reads its arguments, runs it and writes its result. */
#include "manual.h"
#include "outputs.h"
#include "tolerance_options.h"

#include <internal/solver.h>
#include <lockstep/device_choice.h>
#include <lockstep/file.h>
#include <lockstep/text.h>

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LK_COMMAND(name) extern const lk_command name;
#include "command_list.h"
#undef LK_COMMAND
#define LK_COMMAND(name) &(name),
/* With room for the benchmarks of the solvers; it ends with NULL. */
static const lk_command *commands[128] = {
#include "command_list.h" /* NOLINT(readability-duplicate-include): a second expansion */
    NULL};

static const char *json_path, *junit_path, *out_folder;
static bool wants_help;

static const lk_option common_options[] = {
    {"--json", "FILE", OPTION_TEXT, &json_path, .help = "write the result as JSON"},
    {"--junit", "FILE", OPTION_TEXT, &junit_path, .help = "write the result as JUnit XML"},
    {"--out", "DIR", OPTION_TEXT, &out_folder,
     .help = "write result.json, junit.xml and other output there"},
    {"--help", NULL, OPTION_FLAG, &wants_help, .help = "show this text"},
    {"-h", NULL, OPTION_FLAG, &wants_help, .help = "the same"},
    {0}};

/* How many of the words in `args` spell the command's name; 0 if they do not. */
static size_t match(const lk_command *command, char **args)
{
    const char *name = command->name;
    size_t words = 0;
    for (; *name; words++) {
        const size_t length = strcspn(name, " ");
        if (!args[words] || strlen(args[words]) != length ||
            strncmp(args[words], name, length) != 0)
            return 0;
        name += length + (name[length] == ' ');
    }
    return words;
}

static void print_commands(FILE *stream)
{
    fputs("Lockstep validates CUDA solvers, with or without a GPU.\n\n"
          "usage: lockstep COMMAND [ARGS...]\n\n",
          stream);
    for (const lk_command *const *command = commands; *command; command++)
        fprintf(stream, "  %-16s%s\n", (*command)->name, (*command)->summary);
    fputs("\n'lockstep COMMAND --help' gives a command's options and an example.\n"
          "Exit codes: 0 passed, 1 failed, 2 bad arguments or input, 3 cannot be judged here.\n"
          "\nexample:\n  lockstep gates --out results\n",
          stream);
}

/* Answers --version, --man and --help; false for anything else. */
static bool answer_without_command(int argc, char **argv)
{
    const char *last = argv[argc - 1];
    if (argc == 2 && strcmp(last, "--version") == 0)
        puts("lockstep " LOCKSTEP_VERSION);
    else if (argc == 2 && strcmp(last, "--man") == 0)
        lk_manual_print(commands, common_options);
    else if (argc > 1 && (strcmp(last, "--help") == 0 || strcmp(last, "-h") == 0 ||
                          strcmp(argv[1], "help") == 0))
        print_commands(stdout);
    else
        return false;
    return true;
}

static int end_of_printing(void)
{
    lk_error err;
    if (lk_stdout_flush(&err) == LK_OK)
        return 0;
    fprintf(stderr, "lockstep: %s\n", err.message);
    return lk_status_exit_code(err.status);
}

static void print_help(const lk_command *command, const lk_option *const tables[OPTION_TABLES])
{
    printf("usage: lockstep %s [OPTIONS] %s\n\n%s\n\n", command->name,
           command->operands ? command->operands : "", command->summary);
    if (command->details)
        printf("%s\n\n", command->details);
    lk_options_print(tables, stdout);
    printf("\nexample:\n  %s\n", command->example);
}

static lk_status check_operands(const lk_command *command, const lk_invocation *call, lk_error *err)
{
    if (call->count < command->least_operands)
        return lk_fail(err, LK_ERR_ARGUMENT, "expected %s", command->operands);
    if (call->count > command->most_operands)
        return lk_fail(err, LK_ERR_ARGUMENT, "unexpected argument '%s'",
                       call->operands[command->most_operands]);
    return LK_OK;
}

static bool names_a_result(const lk_command *command, char *const *arg)
{
    const char *equals = strchr(arg[0], '=');
    const char *value = equals ? equals + 1 : arg[1];
    return value && (value == json_path || value == junit_path ||
                     (value == out_folder && !(command->reads_out && *command->reads_out)));
}

/* Without the options that name result files, so that repeating a job leaves its record alone. */
static void record_command_line(const lk_command *command, lk_result *result, char *const *args)
{
    lk_text line = {0};
    for (; *args; args++) {
        if (names_a_result(command, args)) {
            args += !strchr(*args, '=');
            continue;
        }
        lk_text_append(&line, " ", 1);
        lk_text_shell_word(&line, *args);
    }
    lk_result_context(result, "repeat", "lockstep%s", lk_text_string(&line));
    lk_result_context(result, "version", LOCKSTEP_VERSION);
    lk_text_free(&line);
}

static bool is_later_rank(void)
{
    static const char *const names[] = {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID"};
    for (size_t i = 0; i < LK_COUNT(names); i++) {
        const char *rank = getenv(names[i]);
        if (rank)
            return strcmp(rank, "0") != 0;
    }
    return false;
}

/* It stands for a misspelt command, whose outputs must lose their older pass like any other's. */
static const lk_command unknown_command = {.name = "lockstep"};

static void complain(const lk_command *command, const lk_error *err, bool understood)
{
    fflush(stdout);
    if (command == &unknown_command) {
        fprintf(stderr, "lockstep: %s\n\n", err->message);
        print_commands(stderr);
        return;
    }
    fprintf(stderr, "lockstep %s: %s\n", command->name, err->message);
    if (!understood)
        fprintf(stderr, "see 'lockstep %s --help'\n", command->name);
}

/* `err` comes with the fault of the command line, if it has one. */
static int run_claimed(const lk_command *command, lk_invocation *call, lk_error *err)
{
    const bool understood = err->status == LK_OK;
    static lk_outputs outputs;
    if (!call->no_verdict && !(command->runs_on_ranks && is_later_rank()))
        outputs = (lk_outputs){.folder = call->out, .json = json_path, .junit = junit_path};
    (void)lk_outputs_claim(&outputs, command, call, understood, understood ? err : NULL);
    const bool started = err->status == LK_OK && command->run;
    if (started)
        err->status = command->run(call, err);
    if (err->status == LK_OK)
        err->status = lk_check_chosen_mock(err);
    if (err->status == LK_OK)
        err->status = lk_stdout_flush(err);
    if (err->status != LK_OK) {
        complain(command, err, understood);
        lk_result_error(call->result, err);
    }
    if (!started || (call->guards_out && lk_status_exit_code(err->status) > 1))
        lk_outputs_keep_previous(&outputs);
    if (outputs.folder || outputs.json)
        lk_record_origin(call->result);
    lk_error unwritten;
    if (lk_outputs_finish(&outputs, call->result, &unwritten) != LK_OK && started)
        complain(command, &unwritten, true);
    return call->no_verdict ? lk_status_exit_code(err->status) : lk_result_exit_code(call->result);
}

static int execute(const lk_command *command, lk_invocation *call, char *const *typed)
{
    const lk_option *const tables[OPTION_TABLES] = {
        command->options, command->takes_tolerances ? lk_tolerance_options : NULL,
        command->shared_options, common_options};
    for (char *const *word = typed; *word; word++)
        call->has_dashes |= strcmp(*word, "--") == 0;
    lk_error err = {0};
    const lk_status parsed =
        lk_options_parse(tables, command->takes_program, call->operands, &call->count, &err);
    if (command == &unknown_command) {
        lk_error_set(&err, LK_ERR_ARGUMENT, "unknown or incomplete command '%s'", *typed ?: "");
    } else if (wants_help) {
        print_help(command, tables);
        return end_of_printing();
    } else if (parsed == LK_OK) {
        (void)check_operands(command, call, &err);
    }
    record_command_line(command, call->result, typed);
    static lk_path folder;
    call->out = out_folder;
    if (!call->out && command->default_out && command->default_out(call, &folder))
        call->out = folder.text;
    call->keeps_result = out_folder || json_path;
    call->no_verdict = lk_options_query(tables);
    return run_claimed(command, call, &err);
}

static int by_name(const void *a, const void *b)
{
    return strcmp((*(const lk_command *const *)a)->name, (*(const lk_command *const *)b)->name);
}

static void add_benchmarks(void)
{
    size_t count = 0;
    while (commands[count])
        count++;
    for (const lk_solver *const *solver = lk_solvers; *solver; solver++)
        for (size_t i = 0; i < LK_COUNT((*solver)->benchmarks) && (*solver)->benchmarks[i]; i++)
            commands[count++] = (*solver)->benchmarks[i];
    qsort((void *)commands, count, sizeof(const lk_command *), by_name);
}

/* Else the first file to be opened would take a closed stream's place, and get what is printed. */
static void occupy_closed_streams(void)
{
    int spare;
    do
        spare = open("/dev/null", O_RDONLY);
    while (spare >= 0 && spare <= STDERR_FILENO);
    if (spare >= 0)
        close(spare);
}

static void go_on(int signal_number)
{
    (void)signal_number;
}

/* A limit on the size of files must fail the write, not kill the job with its older pass in place.
 * Unlike an ignored signal, a handler is not passed on to the programs that it starts. */
static void survive_file_size_limit(void)
{
    if (signal(SIGXFSZ, go_on) == SIG_IGN)
        (void)signal(SIGXFSZ, SIG_IGN);
}

int main(int argc, char **argv)
{
    survive_file_size_limit();
    occupy_closed_streams();
    add_benchmarks();
    const lk_command *command = &unknown_command;
    size_t words = 0;
    for (const lk_command *const *known = commands; *known; known++)
        if (match(*known, argv + 1) > words) {
            command = *known;
            words = match(command, argv + 1);
        }
    if (!words && answer_without_command(argc, argv))
        return end_of_printing();
    /* Parsing reorders the operands, so it gets a copy. */
    const size_t size = ((size_t)argc - words) * sizeof *argv;
    lk_invocation call = {.operands = (char **)malloc(size),
                          .result = lk_result_create(command->name)};
    int code = 3;
    if (call.operands && call.result) {
        memcpy((void *)call.operands, (const void *)(argv + 1 + words), size);
        code = execute(command, &call, argv + 1);
    } else {
        fputs("lockstep: out of memory\n", stderr);
    }
    free((void *)call.operands);
    lk_result_destroy(call.result);
    return code;
}
