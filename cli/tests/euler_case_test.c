/* Euler cases through `lockstep run` and `parity`, and any solver's through `bench`. */
#include "command_run.h"

#include <math.h>

#define RUN_CPU(exit_code, ...)                                                                    \
    LOCKSTEP(exit_code, "run", "--device", "cpu", "--json", "result.json", __VA_ARGS__)
#define BLAST                                                                                      \
    "'initial': {'regions': [{'density': 1, 'pressure': 0.1}, {'center': [0.4, 0.3], 'radius': "   \
    "0.2, 'density': 2, 'pressure': 9, 'velocity': [1, -1]}]}"
#define GAS "'initial': {'regions': [{'density': 1, 'pressure': 1}]}"

/* `members` have ' for ". */
static void write_case(const char *members)
{
    char text[1024];
    snprintf(text, sizeof text, "{'solver': 'euler', 'time_step': 0.02, %s}", members);
    for (char *quote = text; (quote = strchr(quote, '\''));)
        *quote = '"';
    write_text("case.json", text);
}

static void the_shipped_tube_meets_its_exact_values(void **state)
{
    (void)state;
    RUN_CPU(0, installed("share/lockstep/fixtures/cases/euler-sod.json"), "--out", "sod");
    assert_check("right_ux", "pass", "against 0.927453");
    assert_holds(read_text("sod/waves.csv"), "step,time,sub_steps,wave_speed");
    RUN_CPU(0, installed("share/lockstep/fixtures/cases/euler-blast.json"), "--out", "blast",
            "--steps", "2");
    assert_true(fabs(metric("energy") - 1.145) <= 1e-12);
}

static void a_run_moves_between_the_oracle_and_the_kernels(void **state)
{
    (void)state;
    write_case("'grid': [13, 9], 'patch_size': 4, 'sides': {'x': 'periodic', 'y': ['reflecting', "
               "'outflow']}, " BLAST ", 'run': {'steps': 5, 'record_every': 2}");
    RUN_CPU(0, "case.json", "--out", "whole");
    assert_true(metric("sub_steps") > 5);
    LOCKSTEP(0, "run", "case.json", "--device", "mock", "--out", "parts", "--steps", "3");
    RUN_CPU(0, "case.json", "--out", "parts", "--resume");
    RUN(0, "cmp", "whole/checkpoint.npz", "parts/checkpoint.npz");
    RUN(0, "cmp", "whole/fields.npz", "parts/fields.npz");
    LOCKSTEP(0, "parity", "case.json", "--device", "mock", "--precision", "fp32");
    LOCKSTEP(2, "parity", "case.json", "--device", "mock", "--schedule", "fused");
}

static void the_fields_of_one_run_start_another(void **state)
{
    (void)state;
    write_case("'grid': [13, 9], 'sides': 'reflecting', " BLAST);
    RUN_CPU(0, "case.json", "--out", "first", "--steps", "2");
    RUN_CPU(0, "case.json", "--out", "both", "--steps", "4");
    const double peak = metric("pressure_max");
    write_case("'grid': [13, 9], 'sides': 'reflecting', 'initial': {'file': 'first/fields.npz'}");
    RUN_CPU(0, "case.json", "--out", "second", "--steps", "2");
    assert_true(fabs(metric("pressure_max") - peak) <= 1e-12 * peak);
    write_case("'grid': [9, 13], 'sides': 'reflecting', 'initial': {'file': 'first/fields.npz'}");
    RUN_CPU(2, "case.json", "--out", "turned", "--steps", "2");
    assert_holds(last_run.err,
                 "= (1, 13, 9, 1), with or without its axes of length 1; found (9, 13)");
}

static void faults_are_named_with_their_place(void **state)
{
    (void)state;
    static const char *const faults[][2] = {
        {"'grid': [4, 4], " GAS, "sides: missing"},
        {"'grid': [4, 4], 'sides': {'x': 'outflow'}, " GAS, "sides.y: missing"},
        {"'grid': [4], 'sides': {'x': ['periodic', 'outflow']}, " GAS, "both ends or at neither"},
        {"'grid': [4], 'sides': 'outflow', 'cfl': 1.1, " GAS, "cfl: expected"},
        {"'grid': [4], 'sides': 'outflow', 'run': {'time': 0.05}, " GAS,
         "no whole number of steps"},
        {"'grid': [2000, 2000, 2000], 'sides': 'outflow', " GAS, "over the limit"},
        {"'grid': [4], 'sides': 'outflow', 'initial': {}", "initial: give"},
        {"'grid': [4], 'sides': 'outflow', 'run': {'probes': [{'name': 'a', 'x': 2}]}, " GAS,
         "run.probes[0].x"},
        {"'grid': [4], 'sides': 'outflow', 'initial': {'regions': [{'density': 1, 'pressure': 0}]}",
         "initial.regions[0].pressure"},
        {"'grid': [4], 'sides': 'outflow', 'initial': {'regions': [{'density': 1, 'pressure': 1, "
         "'max': [0.5]}]}",
         "none holds cell (x, y, z) = (2, 0, 0)"},
        {"'grid': [2, 2], 'length': 9, 'sides': 'outflow', " BLAST,
         "regions[1] holds the centre of no cell"},
        {"'grid': [4], 'sides': 'outflow', 'precision': 'fp32', 'initial': {'regions': "
         "[{'density': 1, 'pressure': 1e-9, 'velocity': [9]}]}",
         "in float32, the pressure is"}};
    for (size_t i = 0; i < LK_COUNT(faults); i++) {
        write_case(faults[i][0]);
        RUN_CPU(2, "case.json", "--out", "refused", "--steps", "1");
        assert_holds(last_run.err, faults[i][1]);
    }
}

/* FP32 holds this pressure at first, and loses it as the gas thins. */
static void an_unphysical_cell_fails_the_run(void **state)
{
    (void)state;
    write_case("'grid': [40], 'sides': 'periodic', 'precision': 'fp32', 'initial': {'regions': "
               "[{'density': 1, 'pressure': 2e-5, 'velocity': [9.1]}, "
               "{'density': 1e-6, 'pressure': 2e-11, 'velocity': [9.1], 'max': [0.5]}]}");
    static const char *const devices[] = {"cpu", "mock"};
    for (size_t i = 0; i < LK_COUNT(devices); i++) {
        LOCKSTEP(1, "run", "case.json", "--device", devices[i], "--out", devices[i], "--steps",
                 "50", "--json", "result.json");
        assert_check("health", "fail", "in cell (x, y, z) = (");
    }
}

static void bench_takes_a_case_of_any_solver(void **state)
{
    (void)state;
    write_case("'grid': [13, 9], 'sides': 'outflow', " BLAST);
    const char *const cases[] = {
        "case.json", installed("share/lockstep/fixtures/cases/refined-cylinder.json"),
        installed("share/lockstep/fixtures/golden/scalar-checkpoint-1/case.json")};
    static const char *const kernels[] = {"lk_euler_box_2d_kernel", "lk_lbm_", "lk_scalar_advect"};
    for (size_t i = 0; i < LK_COUNT(cases); i++) {
        LOCKSTEP(0, "bench", cases[i], "--device", "cpu", "--steps", "3", "--json", "result.json");
        assert_true(metric("ms_per_step") > 0 && metric("glups") > 0);
        LOCKSTEP(0, "bench", cases[i], "--device", "mock", "--steps", "1", "--warmup-steps", "0",
                 "--repeats", "1", "--kernel-table", "table.json");
        assert_holds(read_text("table.json"), kernels[i]);
    }
    LOCKSTEP(0, "bench", "case.json", "--plan");
    assert_holds(last_run.out, "\"steps\": 400");
    LOCKSTEP(2, "bench", "eular");
    assert_holds(last_run.err, "neither a case file nor one of euler,");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_shipped_tube_meets_its_exact_values),
        cmocka_unit_test(a_run_moves_between_the_oracle_and_the_kernels),
        cmocka_unit_test(the_fields_of_one_run_start_another),
        cmocka_unit_test(faults_are_named_with_their_place),
        cmocka_unit_test(an_unphysical_cell_fails_the_run),
        cmocka_unit_test(bench_takes_a_case_of_any_solver)};
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
