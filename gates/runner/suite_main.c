/* The command line of a suite program. */
#include "gate_process.h"
#include "protocol.h"
#include "restart.h"

#include <lockstep/file.h>
#include <lockstep/gate_runner.h>

#include <string.h>
#include <unistd.h>

static bool is_name(const char *name)
{
    return name && *name && *name != '-' && !name[strspn(name, LK_GATE_NAME_CHARACTERS)];
}

static lk_status check_table(const char *suite, const lk_gate *gates, size_t count, lk_error *err)
{
    for (size_t i = 0; i < count; i++) {
        if (!is_name(suite) || !is_name(gates[i].name) || !gates[i].body ||
            gates[i].runs_on > LK_ON_GPU)
            return lk_fail(err, LK_ERR_ARGUMENT,
                           "gate %zu (%s) needs a body, and names of letters, digits and _-.+",
                           i + 1, gates[i].name ? gates[i].name : "unnamed");
        for (size_t earlier = 0; earlier < i; earlier++)
            if (strcmp(gates[earlier].name, gates[i].name) == 0)
                return lk_fail(err, LK_ERR_ARGUMENT, "two gates are named %s", gates[i].name);
    }
    return LK_OK;
}

static int refuse(const char *suite, const lk_error *err)
{
    fprintf(stderr, "%s: %s\n", suite, err->message);
    return lk_status_exit_code(err->status);
}

static int run_all(const char *suite, const char *program)
{
    lk_error err = {LK_ERR_MEMORY, "no host memory for a result"};
    lk_result *result = lk_result_create(suite);
    const lk_gate_options options = {.programs = {&program, 1}};
    const int code = result && lk_gates_run(&options, result, stdout, &err) == LK_OK &&
                             lk_stdout_flush(&err) == LK_OK
                         ? lk_result_exit_code(result)
                         : refuse(suite, &err);
    lk_result_destroy(result);
    return code;
}

static int run_one(const char *suite, const lk_gate *gate, char **argv)
{
    setvbuf(stdout, NULL, _IOLBF, 0); /* so that a crash loses nothing that was printed */
    lk_error err;
    lk_target target;
    lk_check_status verdict;
    if (lk_target_parse(argv[2], false, &target, &err) != LK_OK ||
        lk_restart_on_mock_runtime(gate, target, argv, &err) != LK_OK ||
        lk_gate_process(suite, gate, target, &verdict, &err) != LK_OK)
        return refuse(suite, &err);
    if (verdict == LK_PASS)
        return 0;
    /* A gate that was cut short has not freed what it held; a leak report would bury the cause. */
    fflush(NULL);
    _exit(verdict == LK_FAIL ? 1 : 3);
}

int lk_suite_main(const char *suite, const lk_gate *gates, size_t count, int argc, char **argv)
{
    lk_error err;
    if (check_table(suite, gates, count, &err) != LK_OK)
        return refuse(suite, &err);
    if (argc == 1)
        return run_all(suite, argv[0]);
    if (argc == 2 && strcmp(argv[1], "--list") == 0) {
        for (size_t i = 0; i < count; i++)
            printf("%s/%s %s\n", suite, gates[i].name, lk_gate_device_names[gates[i].runs_on]);
        return lk_stdout_flush(&err) == LK_OK ? 0 : refuse(suite, &err);
    }
    for (size_t i = 0; i < count && argc <= 3; i++)
        if (strcmp(argv[1], gates[i].name) == 0)
            return run_one(suite, &gates[i], argv);
    const bool help = strcmp(argv[1], "--help") == 0;
    fprintf(help ? stdout : stderr,
            "usage: %s [--list | GATE [auto|gpu|mock]]\n"
            "With no arguments, runs every gate. For more: lockstep gates --from %s\n",
            argv[0], argv[0]);
    return help ? 0 : 2;
}
