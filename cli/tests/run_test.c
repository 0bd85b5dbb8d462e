/* `lockstep run` as a user meets it. */
#include "command_run.h"

#include <lockstep/file.h>
#include <lockstep/npy.h>
#include <lockstep/text.h>

#include <math.h>
#include <unistd.h>

#define RUN_CPU(exit_code, ...) LOCKSTEP(exit_code, "run", "--device", "cpu", __VA_ARGS__)

/* A cylinder on a patch in a channel of 40 x 20 cells; a step takes 0.0025. */
static void write_case(const char *path, const char *viscosity, const char *run)
{
    lk_text text = {0};
    lk_text_printf(&text,
                   "{\"physical\": {\"width\": 2, \"height\": 1, \"length\": 0.2, \"speed\": 1,\n"
                   "              \"viscosity\": %s, \"cells\": 4, \"lattice_speed\": 0.05},\n"
                   " \"boundary\": {\"type\": \"channel\", \"speed\": 0.8, \"inflow\": \"ramp\","
                   " \"inflow_time\": 1},\n"
                   " \"patch\": {\"x0\": 0.25, \"y0\": 0.25, \"x1\": 0.8, \"y1\": 0.7},\n"
                   " \"bodies\": [{\"x\": 0.5, \"y\": 0.48, \"radius\": 0.1}],\n"
                   " \"run\": {\"probes\": [{\"name\": \"=a,b\", \"x\": 1, \"y\": 0.5}], %s}}\n",
                   viscosity, run);
    write_text(path, lk_text_string(&text));
    lk_text_free(&text);
}

static void assert_same_output(const char *folder, const char *other)
{
    static const char *const files[] = {"checkpoint.npz", "forces.csv",      "probes.csv",
                                        "fields.npz",     "fields_fine.vti", "vorticity.png"};
    for (size_t i = 0; i < LK_COUNT(files); i++) {
        lk_path a, b;
        lk_assert_ok(lk_path_format(&a, LK_ERR, "%s/%s", folder, files[i]));
        lk_assert_ok(lk_path_format(&b, LK_ERR, "%s/%s", other, files[i]));
        RUN(0, "cmp", a.text, b.text);
    }
}

static void a_run_writes_histories_fields_and_a_manifest(void **state)
{
    (void)state;
    write_case("flow.json", "0.02", "\"time\": 0.25, \"fields_every\": 50");
    RUN_CPU(0, "flow.json", "--json", "result.json");
    assert_holds(last_run.err, "step 100 of 100 (100%), time 0.25");
    assert_true(metric("steps") == 100 && metric("cd") > 0 && metric("dp") > 0);
    assert_true(fabs(metric("cd") * 0.1 / metric("fx") - 1) <= 1e-12);

    assert_holds(read_text("results/flow/forces.csv"), "step,time,fx,fy,torque,cd,cl\n1,0.0025");
    assert_holds(read_text("results/flow/forces.csv"), "\n100,0.25");
    assert_holds(read_text("results/flow/probes.csv"), "step,time,\"'=a,b_p\",");
    assert_holds(read_text("results/flow/fields.pvd"), "file=\"fields_000000050.vtm\"");
    assert_holds(read_text("results/flow/fields.vtm"), "file=\"fields_fine.vti\"");
    assert_holds(read_text("results/flow/fields_fine.vti"), "WholeExtent=\"0 22 0 18 0 0\"");
    assert_holds(read_text("results/flow/vorticity.png"), "PNG");
    static const char *const facts[] = {"\"status\": \"finished\"", "\"device\": \"CPU oracle\"",
                                        "\"commit\"", "\"kernel_checksum\"", "\"viscosity\""};
    for (size_t i = 0; i < LK_COUNT(facts); i++)
        assert_holds(read_text("results/flow/manifest.json"), facts[i]);

    lk_arrays fields = {0};
    lk_assert_ok(lk_npy_read("results/flow/fields.npz", &fields, LK_ERR));
    assert_memory_equal(lk_arrays_find(&fields, "velocity")->shape, ((size_t[]){20, 40, 2}),
                        3 * sizeof(size_t));
    assert_true(fabs(*(double *)lk_arrays_find(&fields, "fine_x")->data - 0.2625) <= 1e-12);
    lk_arrays_free(&fields);
}

/* Starts or resumes a run, and sends it a signal some time after its next checkpoint. */
static const char INTERRUPT[] =
    "touch before; lockstep run long.json --device cpu --out \"$0\" --resume --steps 1000000 &\n"
    "while kill -0 $! && [ -z \"$(find \"$0\" -name checkpoint.npz -newer before)\" ]; do :; done\n"
    "sleep \"$2\"; kill -s \"$1\" $!; wait $!";

static long checkpoint_step(const char *path)
{
    lk_arrays members = {0};
    lk_assert_ok(lk_npy_read(path, &members, LK_ERR));
    const long step = (long)*(uint64_t *)lk_arrays_find(&members, "clock")->data;
    lk_arrays_free(&members);
    return step;
}

static void a_killed_run_resumes_to_the_same_bits(void **state)
{
    (void)state;
    /* Checkpoints come so often that most kills fall inside one. */
    write_case("long.json", "0.02", "\"checkpoint_every\": 3, \"record_every\": 2");
    static const char *const delays[] = {"0", "0.003", "0.011", "0.017"};
    for (size_t i = 0; i < LK_COUNT(delays); i++)
        RUN(128 + 9, "sh", "-c", INTERRUPT, "killed", "KILL", delays[i]);
    RUN(3, "sh", "-c", INTERRUPT, "killed", "TERM", "0");
    assert_holds(last_run.err, "go on with --resume");
    const long step = checkpoint_step("killed/checkpoint.npz");
    assert_true(step >= 3 * (long)LK_COUNT(delays));

    char end[32];
    snprintf(end, sizeof end, "%ld", step + 101);
    write_case("long.json", "0.02", "\"record_every\": 2");
    RUN_CPU(2, "long.json", "--out", "killed", "--steps", end);
    assert_holds(last_run.err, "holds an unfinished run of this case");
    RUN_CPU(0, "long.json", "--out", "killed", "--steps", end, "--resume");
    assert_holds(last_run.err, "resuming from step");
    RUN_CPU(0, "long.json", "--out", "unbroken", "--steps", end);
    assert_same_output("killed", "unbroken");
    RUN(0, "find", "killed", "-name", "*.tmp*");
    assert_string_equal(last_run.out, "");
}

static void a_run_moves_between_the_oracle_and_the_kernels(void **state)
{
    (void)state;
    write_case("moved.json", "0.02", "\"steps\": 30");
    RUN_CPU(0, "moved.json", "--out", "moved", "--steps", "13");
    LOCKSTEP(0, "run", "moved.json", "--device", "mock", "--out", "moved", "--steps", "24",
             "--resume");
    assert_holds(read_text("moved/manifest.json"), "\"kernel_checksum\": \"0");
    RUN_CPU(0, "moved.json", "--out", "moved", "--resume");
    RUN_CPU(0, "moved.json", "--out", "stayed");
    RUN(0, "cmp", "moved/forces.csv", "stayed/forces.csv");
    RUN(0, "cmp", "moved/probes.csv", "stayed/probes.csv");
    RUN(0, "cmp", "moved/fields.npz", "stayed/fields.npz");
}

static void a_folder_keeps_the_run_of_another_case(void **state)
{
    (void)state;
    write_case("first.json", "0.02", "\"steps\": 10");
    write_case("second.json", "0.03", "\"steps\": 10");
    RUN_CPU(0, "first.json", "--out", "kept");
    RUN_CPU(2, "second.json", "--out", "kept");
    RUN_CPU(2, "second.json", "--out", "kept", "--resume");
    assert_holds(last_run.err, "holds a run of another case");
    RUN_CPU(0, "second.json", "--out", "kept", "--overwrite");

    RUN(0, "truncate", "-s", "1000", "kept/checkpoint.npz");
    RUN_CPU(2, "second.json", "--out", "kept", "--resume");
    assert_holds(last_run.err, "kept/checkpoint.npz");
}

static void a_shorter_run_leaves_a_longer_one_alone(void **state)
{
    (void)state;
    write_case("short.json", "0.02", "\"steps\": 5");
    RUN_CPU(0, "short.json", "--out", "longer", "--steps", "9");
    RUN_CPU(2, "short.json", "--out", "longer");
    assert_holds(last_run.err, "holds a longer run of this case");
    RUN_CPU(2, "short.json", "--out", "longer", "--resume");
    assert_holds(last_run.err, "at step 9, past the end at 5");
    assert_int_equal(checkpoint_step("longer/checkpoint.npz"), 9);
}

static void a_replaced_run_leaves_none_of_its_files(void **state)
{
    (void)state;
    write_case("body.json", "0.02", "\"steps\": 2, \"fields_every\": 1");
    write_text("plain.json", "{\"grid\": [4, 4], \"tau\": 0.6, \"run\": {\"steps\": 1}}");
    RUN_CPU(0, "body.json", "--out", "replaced");
    write_text("replaced/mine.csv", "kept");
    RUN_CPU(0, "plain.json", "--out", "replaced", "--overwrite");
    RUN(0, "env", "LC_ALL=C", "ls", "replaced");
    assert_string_equal(last_run.out, "checkpoint.npz\nfields.npz\nfields.vti\njunit.xml\n"
                                      "manifest.json\nmine.csv\nresult.json\nvorticity.png\n");
}

static void a_diverging_run_stops_and_says_where(void **state)
{
    (void)state;
    write_text("fast.json",
               "{\"physical\": {\"width\": 1, \"height\": 1, \"length\": 1, \"speed\": "
               "1, \"reynolds\": 10, \"cells\": 10, \"lattice_speed\": 0.18},"
               " \"boundary\": {\"type\": \"cavity\", \"speed\": 1},"
               " \"run\": {\"steps\": 100000}}");
    RUN_CPU(1, "fast.json", "--out", "fast", "--json", "result.json");
    assert_check("health", "fail", "y = 0.95");
    assert_check("health", "fail", "the Mach number is");
    assert_true(metric("steps") <= 200);
    assert_holds(read_text("fast/manifest.json"), "\"status\": \"unhealthy\"");
    assert_int_equal(access("fast/vorticity.png", F_OK), 0);
}

static void a_sudden_inflow_is_told_of_the_ramp(void **state)
{
    (void)state;
    static const char *const inflows[] = {"", ", \"inflow\": \"ramp\", \"inflow_steps\": 10"};
    for (size_t i = 0; i < LK_COUNT(inflows); i++) {
        char text[256];
        snprintf(text, sizeof text,
                 "{\"grid\": [12, 30], \"tau\": 0.51, \"run\": {\"steps\": 400}, \"boundary\": "
                 "{\"type\": \"channel\", \"speed\": 0.1%s}}",
                 inflows[i]);
        write_text("sudden.json", text);
        RUN_CPU(1, "sudden.json", "--out", "sudden", "--overwrite");
        assert_int_equal(strstr(last_run.out, "try \"inflow\": \"ramp\"") != NULL, i == 0);
    }
}

/* An earlier release began it at a lattice speed of 0.05, which this viscous case no longer gets.
 */
static void a_checkpoint_of_version_1_keeps_its_time_step(void **state)
{
    (void)state;
    RUN(0, "cp", "-r", installed("share/lockstep/fixtures/golden/lbm-checkpoint-1"), "old");
    RUN_CPU(0, "old/case.json", "--out", "old", "--resume", "--steps", "8");
    assert_holds(last_run.err, "resuming from step 5");
    RUN_CPU(0, "old/case.json", "--out", "old", "--resume", "--json", "result.json");
    assert_true(metric("steps") == 12 && fabs(metric("tau") - 1.4) < 1e-12);
    RUN_CPU(0, "old/case.json", "--out", "new", "--json", "result.json");
    assert_true(metric("steps") == 22 && fabs(metric("tau") - 1) < 1e-12);
}

static void an_expectation_is_judged_only_at_the_end(void **state)
{
    (void)state;
    write_case(
        "judged.json", "0.02",
        "\"steps\": 20, \"expect\": [{\"metric\": \"tau\", \"value\": 0.56, \"percent\": 0.1},"
        " {\"metric\": \"cd\", \"value\": 99, \"within\": 1},"
        " {\"metric\": \"strouhal\", \"value\": 0, \"within\": 1}]");
    RUN_CPU(0, "judged.json", "--steps", "10", "--json", "result.json");
    assert_check("cd", "skip", "before the case's 20");
    RUN_CPU(1, "judged.json", "--json", "result.json");
    assert_check("tau", "pass", "against 0.56");
    assert_check("cd", "fail", "against 99");
    assert_check("strouhal", "fail", "no such metric");
}

static void a_case_too_large_is_refused(void **state)
{
    (void)state;
    write_text("huge.json", "{\"grid\": [44000, 44000], \"tau\": 0.6, \"precision\": \"fp64\"}");
    LOCKSTEP(3, "run", "huge.json", "--device", "mock", "--steps", "1");
    assert_holds(last_run.err, "free");
    write_case("endless.json", "0.02", "\"steps\": 1e11");
    RUN_CPU(2, "endless.json");
    assert_holds(last_run.err, "forces.csv can have");
}

static void a_bad_case_is_refused_with_its_place(void **state)
{
    (void)state;
    static const char *const edits[][2] = {
        {"s/\"width\": 2/\"width\": 2.01/", "physical.width: 2.01 is 40.2 cells of 0.05"},
        {"s/\"viscosity\"/\"reynolds\": 1, &/", "either \"viscosity\" or \"reynolds\""},
        {"s/^{/{\"tau\": 0.6, /", "tau: follows from \"physical\""},
        {"s/\"x\": 1,/\"x\": 0.5,/", "run.probes[0]: (0.5, 0.5) is not in the fluid"},
        {"s/\"x\": 1,/\"x\": 1e300,/", "is not in the fluid"},
        {"s/\"steps\"/\"step\"/", "run.step: unknown key"},
        {"s/\"steps\"/\"time\": 1, &/", "either \"time\" or \"steps\""},
        {"s/\"steps\": 5/\"check_every\": 5/", "does not say how long to run"},
        {"s/\"steps\"/\"measure_from\": 4, &/", "run.measure_from: 4 is not before the run's end"},
        {"s/\"speed\": 0.8/\"speed\": 80/", "boundary.speed: 4 is not below"},
        {"s/^{/{\"solver\": \"fem\", /", "solver: expected one of"}};
    for (size_t i = 0; i < LK_COUNT(edits); i++) {
        write_case("bad.json", "0.02", "\"steps\": 5");
        RUN(0, "sed", "-i", edits[i][0], "bad.json");
        RUN_CPU(2, "bad.json");
        assert_holds(last_run.err, edits[i][1]);
    }
}

static void a_case_saved_on_windows_is_the_same_case(void **state)
{
    (void)state;
    write_case("saved.json", "0.02", "\"steps\": 5");
    RUN_CPU(0, "saved.json");
    RUN(0, "sed", "-i", "1s/^/\xef\xbb\xbf/; s/$/\r/", "saved.json");
    RUN_CPU(0, "saved.json", "--resume", "--steps", "6");
    assert_holds(last_run.err, "resuming from step 5");
}

static void a_case_in_capitals_can_be_extended(void **state)
{
    (void)state;
    write_text("loud.json", "{\"Grid\": [4, 4], \"Tau\": 0.6, \"Run\": {\"Steps\": 2}}");
    RUN_CPU(0, "loud.json");
    RUN(0, "sed", "-i", "s/2/3/", "loud.json");
    RUN_CPU(0, "loud.json", "--resume");
    assert_holds(last_run.err, "resuming from step 2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_run_writes_histories_fields_and_a_manifest),
        cmocka_unit_test(a_killed_run_resumes_to_the_same_bits),
        cmocka_unit_test(a_run_moves_between_the_oracle_and_the_kernels),
        cmocka_unit_test(a_folder_keeps_the_run_of_another_case),
        cmocka_unit_test(a_shorter_run_leaves_a_longer_one_alone),
        cmocka_unit_test(a_replaced_run_leaves_none_of_its_files),
        cmocka_unit_test(a_diverging_run_stops_and_says_where),
        cmocka_unit_test(a_sudden_inflow_is_told_of_the_ramp),
        cmocka_unit_test(a_checkpoint_of_version_1_keeps_its_time_step),
        cmocka_unit_test(an_expectation_is_judged_only_at_the_end),
        cmocka_unit_test(a_case_too_large_is_refused),
        cmocka_unit_test(a_bad_case_is_refused_with_its_place),
        cmocka_unit_test(a_case_saved_on_windows_is_the_same_case),
        cmocka_unit_test(a_case_in_capitals_can_be_extended)};
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
