/* `lockstep mock` on programs that are built in different ways; see fixtures/clients/. */
#include "command_run.h"

#define STATIC installed("tests/client_static")
#define STARTER installed("tests/client_starter")
#define PLUGIN installed("tests/libclient_plugin.so")

static void thrust_and_cub_give_right_results_and_no_finding(void **state)
{
    (void)state;
    LOCKSTEP(0, "mock", "--strict", installed("tests/client_thrust"));
    assert_string_equal(last_run.out,
                        "scan agrees\nselection agrees\nsort agrees\n"
                        "intersection agrees\nunique agrees\nunique agrees\nmaximum agrees\n");
    assert_holds(last_run.err, "none but 1 allowed");
    LOCKSTEP(1, "mock", installed("tests/client_thrust"), "unwritten");
    assert_holds(last_run.err, "findings: uninitialized");
}

static void a_graph_loops_and_branches_as_its_kernels_decide(void **state)
{
    (void)state;
    LOCKSTEP(0, "mock", installed("tests/client_conditions"));
    assert_string_equal(last_run.out, "3 steps, branch 0\n4 steps, branch 1\n");
    LOCKSTEP(1, "mock", installed("tests/client_conditions"), "without_edge");
    assert_holds(last_run.err, "findings: stream-race");
    assert_holds(last_run.err, "variable condition");
    LOCKSTEP(3, "mock", "--no-exec", installed("tests/client_conditions"));
}

static void a_static_runtime_runs_unless_it_is_stripped(void **state)
{
    (void)state;
    LOCKSTEP(0, "mock", STATIC);
    assert_string_equal(last_run.out, "architecture 900\n");
    LOCKSTEP(1, "mock", STATIC, "race");
    RUN(0, "strip", "-o", "stripped", STATIC);
    LOCKSTEP(3, "mock", "sh", "-c", "./stripped; true");
    assert_holds(last_run.err, "./stripped holds");
    assert_holds(last_run.err, "NVCC_APPEND_FLAGS='-cudart shared'");
}

static void a_library_that_is_loaded_late_runs(void **state)
{
    (void)state;
    LOCKSTEP(0, "mock", STARTER, "load", PLUGIN, "correct");
    assert_string_equal(last_run.out, "architecture 900\n");
    LOCKSTEP(1, "mock", STARTER, "load", PLUGIN, "race");
    assert_holds(last_run.err, "findings: global-race");
}

static void a_finding_deep_in_a_library_has_the_line_that_called_it(void **state)
{
    (void)state;
    RUN(0, "cp", installed("tests/libclient_deep.so"), "libsolver.so");
    LOCKSTEP(1, "mock", STARTER, "load", "./libsolver.so", "");
    assert_holds(last_run.err, "in allocate at libsolver.so+");
    assert_null(strstr(last_run.err, "in solve at"));
    assert_holds(last_run.err, "starter.c:");
    RUN(0, "cp", "libsolver.so", "libucp.so.0");
    LOCKSTEP(1, "mock", STARTER, "load", "./libucp.so.0", "");
    assert_null(strstr(last_run.err, "in allocate at"));
    assert_holds(last_run.err, "starter.c:");
}

/* The first program of each run reaches the mock, so only the second can make it fail. */
static void an_emptied_environment_hides_no_finding(void **state)
{
    (void)state;
    static const char *const ways[] = {"exec", "spawn", "system", "clear_and_load"};
    for (size_t i = 0; i < LK_COUNT(ways); i++) {
        const char *file = strstr(ways[i], "load") ? PLUGIN : STATIC;
        LOCKSTEP(1, "mock", "sh", "-c", "\"$0\" && \"$@\"", STATIC, STARTER, ways[i], file, "race");
        assert_holds(last_run.err, "findings: global-race");
        LOCKSTEP(0, "mock", STARTER, ways[i], file, "correct");
    }
    LOCKSTEP(1, "mock", "env", "-i", "LD_LIBRARY_PATH=/none", "LD_AUDIT=", STATIC, "race");
    assert_holds(last_run.err, "findings: global-race");
}

static void files_that_were_compiled_apart_are_linked(void **state)
{
    (void)state;
    LOCKSTEP(0, "mock", installed("tests/client_relocatable"));
    assert_string_equal(last_run.out, "1284 after 1 call\n");
    LOCKSTEP(1, "mock", installed("tests/client_relocatable"), "bug");
    assert_holds(last_run.err, "callee.cu:11 reads 4 bytes at offset 4");
}

static void the_linker_takes_objects_and_what_they_need_of_libraries(void **state)
{
    (void)state;
#define LINK(exit_code, ...)                                                                       \
    LOCKSTEP(exit_code, "mock", installed("tests/client_linker"),                                  \
             installed("fixtures/clients/client_relocatable_caller.o"), __VA_ARGS__)
#define CALLEE installed("fixtures/clients/client_relocatable_callee.o")
    LINK(0, CALLEE);
    assert_string_equal(last_run.out, "1263\n");
    LINK(0, installed("fixtures/clients/callee.a"), installed("fixtures/clients/callee.a"));
    assert_string_equal(last_run.out, "1263\n");
    LINK(1, NULL);
    assert_holds(last_run.out, "error 300: Undefined reference to");
    LINK(1, CALLEE, CALLEE);
    assert_holds(last_run.out, "defined twice");
}

static void the_image_that_a_gpu_would_choose_runs(void **state)
{
    (void)state;
    LOCKSTEP(0, "mock", "--compute-capability", "12.0", STATIC);
    assert_string_equal(last_run.out, "architecture 750\n");
    LOCKSTEP(3, "mock", "--compute-capability", "7.0", STATIC);
    assert_holds(last_run.err, "would refuse this device code");
    LOCKSTEP(3, "mock", installed("tests/client_without_ptx"));
    assert_holds(last_run.err, "machine code for sm_90, and the program holds no PTX");
    LOCKSTEP(0, "mock", "--compute-capability", "8.9", installed("tests/client_without_ptx"));
    LOCKSTEP(0, "mock", "env", "CUDA_DISABLE_PTX_JIT=1", STATIC);
    LOCKSTEP(3, "mock", "--compute-capability", "8.9", "env", "CUDA_DISABLE_PTX_JIT=1", STATIC);
    assert_holds(last_run.err, "refuse this PTX");
    LOCKSTEP(0, "mock", "env", "CUDA_FORCE_PTX_JIT=1", STATIC);
    assert_string_equal(last_run.out, "architecture 750\n");
    LOCKSTEP(0, "mock", "env", "CUDA_FORCE_PTX_JIT=1", installed("tests/client_relocatable"));
    assert_string_equal(last_run.out, "1284 after 1 call\n");
}

/* The PTX that ran is the copy in the cubin, which has no lines of its own. */
static void a_kernel_of_a_cubin_has_its_source_line(void **state)
{
    (void)state;
    LOCKSTEP(1, "mock", STATIC, "race");
    assert_holds(last_run.err, "/cases.cu:18 writes");
}

static void a_cuda_12_program_gets_its_own_calls_and_structures(void **state)
{
    (void)state;
    LOCKSTEP(0, "mock", "--multiprocessors", "5", installed("tests/client_cuda12"));
    assert_string_equal(last_run.out,
                        "version 12, clock 1980000, major 9, multiprocessors 5, type 3, edges 1\n");
}

static void an_unknown_function_matters_only_if_it_is_called(void **state)
{
    (void)state;
    LOCKSTEP(0, "mock", installed("tests/client_later"));
    LOCKSTEP(3, "mock", installed("tests/client_later"), "runtime");
    assert_holds(last_run.err, "cudaFromTheFuture is unknown");
    LOCKSTEP(3, "mock", installed("tests/client_later"), "driver");
    assert_holds(last_run.err, "cuFromTheFuture is unknown");
}

static void a_missing_library_gets_a_remedy_that_fits(void **state)
{
    (void)state;
    static const char rename[] =
        "LC_ALL=C sed \"s/libcudart.so.12/$1/g\" \"$0\" >old && chmod +x old";
    RUN(0, "sh", "-c", rename, installed("tests/client_cuda12"), "libcudart.so.10");
    LOCKSTEP(3, "mock", "./old");
    assert_holds(last_run.err, "CUDA 12 and 13");
    RUN(0, "sh", "-c", rename, installed("tests/client_cuda12"), "libabsent.so.12");
    LOCKSTEP(3, "mock", "./old");
    assert_holds(last_run.err, "libabsent.so.12 could not be loaded; install that library");
}

static void lockstep_runs_from_any_folder(void **state)
{
    (void)state;
    static const char script[] =
        "mkdir -p \"$1/lib\" \"$1/share/lockstep\" && cp -R \"$0/lib/lockstep\" \"$1/lib\" && "
        "LOCKSTEP_PREFIX=$1 lockstep mock env -i \"$0/tests/client_static\" race";
    static const char *const folders[] = {"with a blank", "a:b;c $LIB"};
    for (size_t i = 0; i < LK_COUNT(folders); i++) {
        RUN(1, "sh", "-c", script, installed("."), folders[i]);
        assert_holds(last_run.err, "findings: global-race");
        assert_null(strstr(last_run.err, "ld.so"));
        assert_holds(last_run.err, "in main at");
    }
    RUN(0, "rm", "with a blank/lib/lockstep/liblockstep_frames.so");
    RUN(1, "env", "LOCKSTEP_PREFIX=with a blank", "lockstep", "mock", STATIC, "race");
    assert_holds(last_run.err, "no names or lines: ");
}

static void no_library_is_taken_from_the_working_folder(void **state)
{
    (void)state;
    RUN(0, "sh", "-c",
        "mkdir decoys && cd decoys && : >libz.so.1 >libm.so.6 && exec lockstep mock \"$0\"",
        STATIC);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(thrust_and_cub_give_right_results_and_no_finding),
        cmocka_unit_test(a_graph_loops_and_branches_as_its_kernels_decide),
        cmocka_unit_test(a_static_runtime_runs_unless_it_is_stripped),
        cmocka_unit_test(a_library_that_is_loaded_late_runs),
        cmocka_unit_test(a_finding_deep_in_a_library_has_the_line_that_called_it),
        cmocka_unit_test(an_emptied_environment_hides_no_finding),
        cmocka_unit_test(files_that_were_compiled_apart_are_linked),
        cmocka_unit_test(the_linker_takes_objects_and_what_they_need_of_libraries),
        cmocka_unit_test(the_image_that_a_gpu_would_choose_runs),
        cmocka_unit_test(a_kernel_of_a_cubin_has_its_source_line),
        cmocka_unit_test(a_cuda_12_program_gets_its_own_calls_and_structures),
        cmocka_unit_test(an_unknown_function_matters_only_if_it_is_called),
        cmocka_unit_test(a_missing_library_gets_a_remedy_that_fits),
        cmocka_unit_test(lockstep_runs_from_any_folder),
        cmocka_unit_test(no_library_is_taken_from_the_working_folder),
    };
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
