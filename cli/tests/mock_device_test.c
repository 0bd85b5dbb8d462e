/* The device and the runtime that `lockstep mock` presents, and what it says of a failed run. */
#include "command_run.h"

#define STATIC installed("tests/client_static")
#define STARTER installed("tests/client_starter")
#define PLUGIN installed("tests/libclient_plugin.so")

#define VISIBLE(exit_code, list)                                                                   \
    RUN(exit_code, "sh", "-c", "CUDA_VISIBLE_DEVICES=$1 lockstep mock --devices 3 \"$0\" devices", \
        STATIC, list)

static void limits_follow_the_capability(void **state)
{
    (void)state;
    LOCKSTEP(0, "mock", "--compute-capability", "8.7", STATIC, "devices");
    assert_string_equal(last_run.out, "bus 1: 132 x (1536 threads, 16 blocks, 164 KiB), pools 1\n");
    LOCKSTEP(0, "mock", "--compute-capability", "11.0", "--multiprocessors", "2", STATIC,
             "devices");
    assert_string_equal(last_run.out, "bus 1: 2 x (1536 threads, 24 blocks, 228 KiB), pools 1\n");
}

static void visible_devices_are_chosen_as_by_the_driver(void **state)
{
    (void)state;
    VISIBLE(0, "2, 0,7,1");
    assert_ptr_equal(strstr(last_run.out, "bus 3"), last_run.out);
    assert_holds(last_run.out, "bus 1");
    assert_null(strstr(last_run.out, "bus 2"));
    VISIBLE(0, "GPU-4c6f636b-7374-6570-206d-6f636b000001");
    assert_ptr_equal(strstr(last_run.out, "bus 2"), last_run.out);
    VISIBLE(3, "");
    assert_holds(last_run.err, "hides every device");
    LOCKSTEP(0, "mock", "env", "CUDA_VISIBLE_DEVICES=-1", STATIC, "devices");
    assert_string_equal(last_run.out, "cudaErrorNoDevice\n");
}

/* At 9.0 the program's machine code tells the count, and at 8.0 ptxas does. */
static void a_block_must_fit_the_registers(void **state)
{
    (void)state;
    static const char *const capabilities[] = {"9.0", "8.0"};
    for (size_t i = 0; i < LK_COUNT(capabilities); i++) {
        LOCKSTEP(1, "mock", "--compute-capability", capabilities[i], STATIC, "full_block");
        assert_holds(last_run.err, "cudaErrorLaunchOutOfResources");
        assert_holds(last_run.err, "__launch_bounds__(1024)");
        LOCKSTEP(0, "mock", "--compute-capability", capabilities[i], STATIC, "fitting_block");
    }
}

/* Makes FOLDER/bin/ptxas, which runs the shell's `commands` and then the real one. */
static void wrap_ptxas(const char *folder, const char *commands)
{
    static const char script[] =
        "real=$(command -v ptxas || echo "
        "\"${CUDA_HOME:-${CUDA_PATH:-/usr/local/cuda}}/bin/ptxas\")\n"
        "mkdir -p $0/bin; cd $0/bin\n"
        "printf '#!/bin/sh\\n%s\\nexec \"%s\" \"$@\"\\n' \"$1\" \"$real\" > ptxas; chmod +x ptxas";
    RUN(0, "sh", "-c", script, folder, commands);
}

/* Runs a case with the ptxas of one such folder on the PATH, and a setting in the environment. */
static void run_with_ptxas(int exit_code, const char *folder, const char *setting,
                           const char *capability, const char *name)
{
    static const char script[] = "PATH=$PWD/$1/bin:$PATH XDG_CACHE_HOME=$PWD/$1 env $2 "
                                 "lockstep mock --out . --compute-capability $3 \"$0\" $4";
    RUN(exit_code, "sh", "-c", script, STATIC, folder, setting, capability, name);
}

/* Runs the launch that registers forbid, and returns how many kernels ptxas compiled for it. */
static size_t compilations(const char *capability, const char *setting)
{
    write_text("compiled", "");
    run_with_ptxas(1, "counting", setting, capability, "full_block");
    assert_holds(last_run.err, "cudaErrorLaunchOutOfResources");
    return strlen(read_text("compiled"));
}

static void ptxas_is_asked_once_for_all_runs(void **state)
{
    (void)state;
    wrap_ptxas("counting", "[ $1 = --version ] && exec /bin/cat version; echo >> compiled");
    write_text("version", "1");
    assert_int_equal(compilations("8.0", "CUDA_CACHE_DISABLE=0"), 1);
    assert_int_equal(compilations("8.0", "CUDA_CACHE_DISABLE=0"), 0);
    assert_int_equal(compilations("8.0", "CUDA_CACHE_DISABLE=1"), 1);
    assert_int_equal(compilations("8.0", "XDG_CACHE_HOME=/dev/null"), 1);
    assert_int_equal(compilations("8.6", "CUDA_CACHE_DISABLE=0"), 1);
    write_text("version", "2");
    assert_int_equal(compilations("8.0", "CUDA_CACHE_DISABLE=0"), 1);
    /* Damages each count of registers, which follows the eight bytes of its key. */
    RUN(0, "perl", "-0777", "-pi", "-e", "s/(.{8}).(.{23})/$1\\x01$2/gs",
        "counting/lockstep/ptxas-1");
    assert_int_equal(compilations("8.0", "CUDA_CACHE_DISABLE=0"), 1);
}

static void a_launch_whose_registers_are_unknown_is_a_skip(void **state)
{
    (void)state;
    wrap_ptxas("old", "echo too old; exit 1");
    wrap_ptxas("new", "");
    run_with_ptxas(1, "old", "CUDA_HOME=new", "8.0", "full_block");
    assert_holds(last_run.err, "cudaErrorLaunchOutOfResources");
    run_with_ptxas(0, "old", "CUDA_HOME=new", "8.0", "fitting_block");
    assert_null(strstr(last_run.err, "skip"));
    run_with_ptxas(0, "old", "CUDA_HOME=absent", "8.0", "full_block");
    assert_check("registers", "skip", "refuse kernel hold_many with 1024 threads in a block");
    assert_holds(last_run.err, "Set CUDA_HOME");
}

static void calls_after_the_runtime_has_shut_down_fail(void **state)
{
    (void)state;
    LOCKSTEP(0, "mock", STATIC, "clear_at_exit");
    LOCKSTEP(1, "mock", STATIC, "late_clear_at_exit");
    assert_holds(last_run.err, "ignored-error: cudaMemset returned cudaErrorCudartUnloading");
    LOCKSTEP(0, "mock", STATIC, "late_free_at_exit");
    assert_string_equal(last_run.out, "cudaErrorCudartUnloading\n");
    LOCKSTEP(0, "mock", installed("tests/client_late"), "clear");
    assert_string_equal(last_run.out, "freed with 0\n");
    LOCKSTEP(0, "mock", installed("tests/client_late"), "late");
    assert_string_equal(last_run.out, "freed with 4\n");
    LOCKSTEP(1, "mock", installed("tests/client_late"), "late_clear");
    assert_holds(last_run.err, "ignored-error: cuMemsetD32 returned CUDA_ERROR_DEINITIALIZED");
}

/* Asserts that the verdict's first frame is in `function`, on the line of cases.cu with `mark`. */
static void assert_place(const char *function, const char *mark)
{
    const char *source = read_text(installed("share/lockstep/fixtures/clients/cases.cu"));
    int line = 1;
    for (const char *at = source; at < strstr(source, mark); at++)
        line += *at == '\n';
    char start[64], end[64];
    (void)snprintf(start, sizeof start, "\n    in %s at /", function);
    (void)snprintf(end, sizeof end, "/cases.cu:%d\n", line);
    assert_holds(last_run.err, start);
    assert_holds(last_run.err, end);
    assert_ptr_equal(strstr(last_run.err, "\n    in "), strstr(last_run.err, start));
}

static void a_finding_names_the_users_host_code_in_any_object(void **state)
{
    (void)state;
    LOCKSTEP(1, "mock", STARTER, "load", PLUGIN, "race");
    assert_holds(last_run.err, "kernel store_architecture<int>");
    assert_place("show_architecture", "/* the launch */");
    LOCKSTEP(1, "mock", STATIC, "full_block");
    assert_place("use_registers", "/* refused */");
    RUN(0, "objcopy", "--remove-section=.debug_aranges", STATIC, "unindexed");
    LOCKSTEP(1, "mock", "./unindexed", "leak");
    assert_place("main", "/* the allocation */");
    RUN(0, "strip", "--strip-debug", "-o", "lineless", STATIC);
    LOCKSTEP(1, "mock", "./lineless", "leak");
    assert_holds(last_run.err, "in main at lineless+0x");
    assert_holds(last_run.err, "compile with -g");
}

static void a_failed_programs_last_output_is_in_the_result(void **state)
{
    (void)state;
    LOCKSTEP(1, "mock", "--out", ".", "sh", "-c",
             "\"$0\"; seq 99; sleep 0.1; echo diverged >&2; exit 5", STATIC);
    assert_holds(last_run.out, "architecture 900\n1\n");
    assert_holds(last_run.err, "diverged\n");
    const char *kept =
        json_string_value(json_object_get(json_object_get(last_result, "context"), "last_output"));
    assert_non_null(kept);
    assert_holds(kept, "98\n99\ndiverged");
    assert_null(strstr(kept, "architecture"));
}

/* A limit on the size of files stands for a full disk. */
static void a_report_that_cannot_be_written_is_not_the_programs_fault(void **state)
{
    (void)state;
    LOCKSTEP(3, "mock", "sh", "-c", "\"$0\"; trap '' XFSZ; ulimit -f 8; \"$0\" race; true", STATIC);
    assert_holds(last_run.err, "set TMPDIR to another folder");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(limits_follow_the_capability),
        cmocka_unit_test(visible_devices_are_chosen_as_by_the_driver),
        cmocka_unit_test(a_block_must_fit_the_registers),
        cmocka_unit_test(ptxas_is_asked_once_for_all_runs),
        cmocka_unit_test(a_launch_whose_registers_are_unknown_is_a_skip),
        cmocka_unit_test(calls_after_the_runtime_has_shut_down_fail),
        cmocka_unit_test(a_finding_names_the_users_host_code_in_any_object),
        cmocka_unit_test(a_failed_programs_last_output_is_in_the_result),
        cmocka_unit_test(a_report_that_cannot_be_written_is_not_the_programs_fault),
    };
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
