/* The scalar solver through `lockstep run`, `parity` and `bench scalar`. */
#include "command_run.h"

#include <math.h>

static const char *fixture(void)
{
    return installed("share/lockstep/fixtures/cases/scalar-bed.json");
}

static void write_case(const char *path, const char *flow, const char *numerics)
{
    char text[1024];
    snprintf(
        text, sizeof text,
        "{\"solver\": \"scalar\", \"grid\": [8, 6, 7], \"time_step\": 0.01, \"solid\": "
        "{\"spheres\": [{\"center\": [0.5, 0.4, 0.45], \"radius\": 0.3}]}, \"flow\": {\"force\": "
        "[30, 9, 0]%s}, \"scalars\": [{\"name\": \"run_header\", \"diffusivity\": 1, \"initial\": "
        "1, \"wall\": {\"type\": \"dirichlet\"}}], \"numerics\": {%s}, \"run\": {\"steps\": 4}}",
        flow, numerics);
    write_text(path, text);
}

static void a_resumed_run_ends_in_the_same_bytes(void **state)
{
    (void)state;
    static const char *const flows[] = {"", ", \"initial_steps\": 2, \"frozen\": true"};
    for (size_t k = 0; k < LK_COUNT(flows); k++) {
        write_case("case.json", flows[k], "");
        LOCKSTEP(0, "run", "case.json", "--device", "cpu", "--out", "whole", "--overwrite");
        LOCKSTEP(0, "run", "case.json", "--device", "cpu", "--out", "parts", "--overwrite",
                 "--steps", "2");
        LOCKSTEP(0, "run", "case.json", "--device", "cpu", "--out", "parts", "--resume");
        assert_holds(last_run.err, "resuming from step 2");
        RUN(0, "cmp", "whole/checkpoint.npz", "parts/checkpoint.npz");
        RUN(0, "cmp", "whole/fields.npz", "parts/fields.npz");
        RUN(0, "cmp", "whole/budget.csv", "parts/budget.csv");
    }
}

static void the_mock_runs_a_case_to_the_oracle_s_bytes(void **state)
{
    (void)state;
    write_case("case.json", "", "");
    LOCKSTEP(0, "run", "case.json", "--device", "cpu", "--out", "oracle", "--steps", "1");
    LOCKSTEP(0, "run", "case.json", "--device", "mock", "--out", "mock", "--steps", "1");
    RUN(0, "cmp", "oracle/fields.npz", "mock/fields.npz");
}

static void a_run_gives_its_metrics(void **state)
{
    (void)state;
    LOCKSTEP(0, "run", fixture(), "--device", "cpu", "--out", "bed", "--json", "result.json");
    assert_true(metric("porosity") > 0.7 && metric("porosity") < 0.8);
    assert_true(fabs(metric("dye.d_mass")) <= 1e-10 * metric("dye.mass"));
    assert_true(metric("reactant.decay_rate") > 0.0 && metric("heat.wall_in") > 0.0);
    assert_holds(read_text("bed/budget.csv"), "step,time,dye.mean,heat.mean,reactant.mean,");
}

static void a_solve_that_does_not_converge_fails_the_run(void **state)
{
    (void)state;
    write_case("short.json", "", "\"max_iterations\": 1");
    LOCKSTEP(1, "run", "short.json", "--device", "cpu", "--out", "short", "--json", "result.json");
    assert_check("health", "fail", "in step 1: the viscous solve did not converge");
}

/* `scalar` has ' for ". */
static void run_scalar(int exit_code, double time_step, const char *scalar)
{
    char text[1024];
    snprintf(
        text, sizeof text,
        "{'solver': 'scalar', 'grid': 10, 'time_step': %g, 'solid': {'spheres': [{'center': "
        "[0.5, 0.4, 0.45], 'radius': 0.3}]}, 'flow': {'force': [30, 9, 0], 'initial_steps': 5, "
        "'frozen': true}, 'scalars': [{'name': 'c', %s}], 'run': {'steps': 5}}",
        time_step, scalar);
    for (char *quote = text; (quote = strchr(quote, '\''));)
        *quote = '"';
    write_text("fast.json", text);
    LOCKSTEP(exit_code, "run", "fast.json", "--device", "cpu", "--out", "fast", "--overwrite",
             "--json", "result.json");
}

static void any_time_step_keeps_the_bounds(void **state)
{
    (void)state;
    static const struct {
        const char *keys;
        double least, most;
    } scalars[] = {{"'initial': 301, 'wall': {'type': 'dirichlet', 'value': 300}", 300, 301},
                   {"'initial': {'noise': 1}", -1, 1},
                   {"'source': -2, 'wall': {'type': 'robin', 'transfer': 1}", -1, 0},
                   {"'wall': {'type': 'neumann', 'value': 3}", 0, 1e9},
                   {"'source': 2, 'wall': {'type': 'neumann', 'value': -3}", -1e9, 1}};
    for (size_t k = 0; k < 2 * LK_COUNT(scalars); k++) {
        char scalar[256];
        snprintf(scalar, sizeof scalar, "'diffusivity': %g, %s", k % 2 ? 1 : 0.001,
                 scalars[k / 2].keys);
        run_scalar(0, 0.1, scalar);
        assert_check("bounds", "pass", "kept within");
        assert_true(metric("courant") > 2);
        assert_true(metric("c.min") >= scalars[k / 2].least - 1e-10);
        assert_true(metric("c.max") <= scalars[k / 2].most + 1e-10);
    }
    run_scalar(1, 1e9, "'diffusivity': 1");
    assert_check("health", "fail", "sub-steps; shorten the time step");
}

/* An earlier release wrote it, with negative values beside the walls. */
static void a_checkpoint_of_version_1_is_resumed(void **state)
{
    (void)state;
    RUN(0, "cp", "-r", installed("share/lockstep/fixtures/golden/scalar-checkpoint-1"), "old");
    LOCKSTEP(0, "run", "old/case.json", "--device", "cpu", "--out", "old", "--resume", "--steps",
             "2", "--json", "result.json");
    const double stored = metric("c.min");
    assert_true(stored < -0.01);
    LOCKSTEP(0, "run", "old/case.json", "--device", "cpu", "--out", "old", "--resume", "--json",
             "result.json");
    assert_holds(last_run.err, "resuming from step 2");
    assert_true(metric("steps") == 4 && metric("c.min") > stored);
}

static void the_benchmark_runs_on_the_oracle(void **state)
{
    (void)state;
    LOCKSTEP(0, "bench", "scalar", "--device", "cpu", "--cells", "8", "--json", "result.json");
    assert_true(metric("ms_per_advance") > 0 && metric("sub_steps") >= 1);
}

static void a_case_without_its_solver_is_told_so(void **state)
{
    (void)state;
    write_text("case.json", "{\"grid\": 8, \"time_step\": 1, \"flow\": {}}");
    LOCKSTEP(2, "parity", "case.json", "--device", "mock");
    assert_holds(last_run.err, "need \"solver\": \"scalar\"");
}

static void parity_takes_a_scalar_case(void **state)
{
    (void)state;
    write_case("case.json", "", "");
    LOCKSTEP(0, "parity", "case.json", "--device", "mock", "--steps", "1");
    LOCKSTEP(2, "parity", "case.json", "--device", "mock", "--precision", "fp32");
    assert_holds(last_run.err, "fp64");
}

static void two_kernel_tables_give_the_cost_of_an_advance(void **state)
{
    (void)state;
    LOCKSTEP(0, "bench", "scalar", "--device", "mock", "--cells", "6", "--advances", "0",
             "--kernel-table", "none.json");
    assert_holds(last_run.out, "advance_scalars 0.0 ms/step, its ");
    LOCKSTEP(0, "bench", "scalar", "--device", "mock", "--cells", "6", "--advances", "2",
             "--kernel-table", "two.json", "--json", "result.json");
    assert_holds(last_run.out, "(mock time)");
    const double launches = metric("launches_per_advance");
    assert_true(launches > 16 && launches <= 250);
    LOCKSTEP(0, "profile", "diff", "none.json", "two.json", "2", "--json", "result.json");
    assert_true(metric("launches") == launches);
}

static void the_default_plan_is_the_full_case(void **state)
{
    (void)state;
    LOCKSTEP(0, "bench", "scalar", "--plan");
    assert_holds(last_run.out, "\"cells\": 128");
    assert_holds(last_run.out, "\"advances\": 3");
    LOCKSTEP(2, "bench", "scalar", "--advances", "-1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_resumed_run_ends_in_the_same_bytes),
        cmocka_unit_test(the_mock_runs_a_case_to_the_oracle_s_bytes),
        cmocka_unit_test(a_run_gives_its_metrics),
        cmocka_unit_test(a_solve_that_does_not_converge_fails_the_run),
        cmocka_unit_test(any_time_step_keeps_the_bounds),
        cmocka_unit_test(a_checkpoint_of_version_1_is_resumed),
        cmocka_unit_test(the_benchmark_runs_on_the_oracle),
        cmocka_unit_test(a_case_without_its_solver_is_told_so),
        cmocka_unit_test(parity_takes_a_scalar_case),
        cmocka_unit_test(two_kernel_tables_give_the_cost_of_an_advance),
        cmocka_unit_test(the_default_plan_is_the_full_case)};
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
