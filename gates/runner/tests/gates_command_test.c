/* `lockstep gates`, run as a user runs it, on a suite that has every kind of ending. */
#include <lockstep/gate.h>
#include <lockstep/gate_runner.h>
#include <lockstep/input.h>
#include <lockstep/process.h>
#include <lockstep/result_file.h>
#include <lockstep/scratch.h>

#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define GATES(...) run_gates((const char *[]){__VA_ARGS__, NULL})

static lk_path scratch;
static lk_process_outcome last;
static json_t *result;

static int enter_scratch(void **state)
{
    (void)state;
    return lk_scratch_create(&scratch, NULL) != LK_OK || chdir(scratch.text) != 0;
}

static void forget_last_run(void)
{
    lk_process_outcome_free(&last);
    json_decref(result);
    result = NULL;
    remove("result.json");
}

static int leave_scratch(void **state)
{
    (void)state;
    forget_last_run();
    lk_scratch_remove(&scratch);
    return 0;
}

static int run_gates(const char *const *args)
{
    forget_last_run();
    lk_path lockstep, suite;
    assert_int_equal(lk_path_installed(&lockstep, "bin/lockstep", NULL), LK_OK);
    assert_int_equal(lk_path_installed(&suite, "tests/runner_sample_suite", NULL), LK_OK);
    const char *argv[32] = {lockstep.text, "gates", "--from",     suite.text,   "--device",
                            "mock",        "--out", scratch.text, "--fixtures", "."};
    for (size_t count = 10; *args; count++)
        argv[count] = *args++;
    assert_int_equal(lk_process_run(&(lk_process){.argv = argv}, &last, NULL), LK_OK);
    lk_result_file_read("result.json", &result, NULL);
    return last.exit_code;
}

static void assert_holds(const char *text, const char *words)
{
    if (!strstr(text, words))
        fail_msg("expected '%s' in: %s", words, text);
}

static json_t *assert_check(const char *gate, const char *status, const char *words)
{
    size_t index;
    json_t *check;
    json_array_foreach (json_object_get(result, "checks"), index, check)
        if (strcmp(lk_json_text(check, "name") + strlen("sample/"), gate) == 0) {
            assert_holds(lk_json_text(check, "message"), words);
            assert_string_equal(lk_json_text(check, "status"), status);
            return check;
        }
    fail_msg("no check for %s in: %s%s", gate, last.out, last.err);
    return NULL;
}

static void a_pass_brings_its_note_and_metrics_and_leaves_no_files(void **state)
{
    (void)state;
    assert_int_equal(GATES("--gate", "passes", "--gate", "sample/skips"), 0);
    const char *note = lk_json_text(assert_check("passes", "pass", "in /"), "message");
    assert_int_not_equal(access(note + strlen("in "), F_OK), 0);
    assert_check("skips", "skip", "no moon tonight");
    const json_t *metrics = json_object_get(result, "metrics");
    assert_int_equal(json_integer_value(json_object_get(metrics, "sample/passes/cells")), 42);
    assert_holds(last.out, "\n1 passed, 0 failed, 1 skipped\n");
}

static void every_bad_ending_fails_and_the_rest_still_run(void **state)
{
    (void)state;
    assert_int_equal(
        GATES("-j1", "--gate", "a*", "--gate", "crashes", "--gate", "*exit*", "--gate", "skips*"),
        1);
    const json_t *check = assert_check("asserts", "fail", "\"<found>\" != \"expected\"\nat ");
    assert_holds(lk_json_text(check, "repeat"), "--gate sample/asserts");
    assert_check("crashes", "fail", "killed by signal 9");
    assert_check("crashes", "fail", "last words");
    assert_check("exits_early", "fail", "exited with 0 before");
    assert_check("fails_at_exit", "fail", "exited with 23 after");
    assert_check("adds_a_failed_check", "fail", "mass: drifted");
    assert_check("skips_after_a_failed_check", "fail", "mass: drifted");
    assert_check("skips_silently", "fail", "without a reason");
    assert_check("skips", "skip", "no moon");

    assert_int_equal(GATES("--gate", "hangs", "--timeout", "0.2"), 1);
    assert_check("hangs", "fail", "timed out after 0.2 s");
}

static void skipping_everything_is_not_a_pass(void **state)
{
    (void)state;
    assert_int_equal(GATES("--gate", "skips", "--gate", "needs_gpu"), 3);
    assert_check("needs_gpu", "skip", "needs a GPU");
    assert_string_equal(lk_json_text(result, "verdict"), "error");
}

static void what_the_mock_finds_fails_the_gate_unless_it_was_expected(void **state)
{
    (void)state;
    assert_int_equal(GATES("--gate", "leaks*", "--gate", "misses*", "--gate", "calls*"), 1);
    assert_check("leaks", "fail", "leak: ");
    assert_check("leaks_and_resets", "fail", "leak: ");
    assert_check("leaks_as_expected", "pass", "");
    assert_check("misses_its_finding", "fail", "expected a finding of kind stream-race");
    assert_check("calls_the_unsupported", "fail", "cuDestroyExternalMemory");
}

static void the_mock_cannot_stand_in_for_a_gpu(void **state)
{
    (void)state;
    lk_path mock;
    assert_int_equal(lk_path_installed(&mock, "lib/lockstep/mock", NULL), LK_OK);
    const char *inherited = getenv("LD_LIBRARY_PATH");
    lk_path before;
    lk_path_format(&before, NULL, "%s", inherited ? inherited : "");
    setenv("LD_LIBRARY_PATH", mock.text, 1);
    const int code = GATES("--gate", "passes", "--device", "gpu");
    setenv("LD_LIBRARY_PATH", before.text, 1);
    assert_int_equal(code, 3);
    assert_holds(last.err, "no GPU: the libcuda.so.1 in use is Lockstep's mock");
    assert_int_equal(json_array_size(json_object_get(result, "checks")), 0);
}

static void shards_cover_every_gate_once(void **state)
{
    (void)state;
    assert_int_equal(GATES("--list"), 0);
    lk_text all = {0}, parts = {0};
    lk_text_printf(&all, "%s", last.out);
    const char *shards[] = {"1/3", "2/3", "3/3"};
    for (size_t i = 0; i < LK_COUNT(shards); i++) {
        assert_int_equal(GATES("--list", "--shard", shards[i]), 0);
        lk_text_printf(&parts, "%s", last.out);
    }
    assert_int_equal(parts.length, all.length);
    for (char *rest = all.data, *line; (line = strsep(&rest, "\n")) != NULL;)
        assert_holds(parts.data, line);
    lk_text_free(&all);
    lk_text_free(&parts);
}

static void a_selection_of_nothing_is_refused(void **state)
{
    (void)state;
    const char *bad[][2] = {{"--gate", "typo"},   {"--suite", "typo"},   {"--shard", "0/2"},
                            {"--shard", "3/2"},   {"--shard", "1/"},     {"--shard", "-1/2"},
                            {"--shard", "1/999"}, {"--device", "cpu"},   {"--from", "/no/suite"},
                            {"--from", "true"},   {"--fixtures", "typo"}};
    for (size_t i = 0; i < LK_COUNT(bad); i++) {
        assert_int_equal(GATES("--gate", "passes", bad[i][0], bad[i][1]), 2);
        assert_holds(last.err, strcmp(bad[i][1], "1/999") == 0 ? "999 shards" : bad[i][1]);
    }
}

static void store_goldens(const char *text)
{
    assert_int_equal(lk_folder_create("golden", NULL), LK_OK);
    assert_int_equal(lk_file_write("golden/sample.json", text, strlen(text), NULL), LK_OK);
}

static void set_checksums(const char *first, const char *second)
{
    setenv("SAMPLE_FIRST", first, 1);
    setenv("SAMPLE_SECOND", second, 1);
}

static void goldens_change_only_on_an_update_that_all_gates_agree_with(void **state)
{
    (void)state;
    set_checksums("a1", "a1");
    assert_int_equal(GATES("--gate", "golden*"), 1);
    assert_check("golden_first", "fail", "none is stored");
    store_goldens("{\"version\": 1, \"goldens\": {"
                  "\"field\": {\"checksum\": \"00000000000000a1\", \"recorded_on\": \"H100\"},"
                  "\"other\": {\"checksum\": \"0000000000000007\", \"recorded_on\": \"H100\"}}}");
    assert_int_equal(GATES("--gate", "golden*", "--update-goldens"), 0);
    assert_holds(last.out, "No golden changed");

    set_checksums("b2", "c3");
    assert_int_equal(GATES("--gate", "golden*", "--update-goldens"), 1);
    assert_check("golden_second", "fail", "sample/golden_first found 00000000000000b2");
    assert_int_equal(GATES("--gate", "golden_first", "--gate", "asserts", "--update-goldens"), 1);
    assert_int_equal(GATES("--gate", "golden_first"), 1);
    assert_check("golden_first", "fail", "expected 00000000000000a1 (recorded on H100), found 0");

    assert_int_equal(GATES("--gate", "golden_first", "--update-goldens"), 0);
    assert_holds(last.out, "sample/field: 00000000000000a1 -> 00000000000000b2 on the host");
    assert_int_equal(GATES("--gate", "golden_first"), 0);
    lk_text stored = {0};
    assert_int_equal(lk_input_read("golden/sample.json", 4096, &stored, NULL), LK_OK);
    assert_holds(stored.data, "0000000000000007");
    lk_text_free(&stored);

    store_goldens("{\"version\": 2, \"goldens\": {}}");
    assert_int_equal(GATES("--gate", "golden_first"), 1);
    assert_check("golden_first", "fail", "only goldens of \"version\" 1");
}

static void a_suite_of_ones_own_puts_no_goldens_into_the_installation(void **state)
{
    (void)state;
    const char *program = "any";
    const lk_gate_options options = {.programs = {&program, 1}, .update_goldens = true};
    lk_error err;
    assert_int_equal(lk_gates_run(&options, NULL, stdout, &err), LK_ERR_ARGUMENT);
    assert_holds(err.message, "give --fixtures DIR");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pass_brings_its_note_and_metrics_and_leaves_no_files),
        cmocka_unit_test(every_bad_ending_fails_and_the_rest_still_run),
        cmocka_unit_test(skipping_everything_is_not_a_pass),
        cmocka_unit_test(what_the_mock_finds_fails_the_gate_unless_it_was_expected),
        cmocka_unit_test(the_mock_cannot_stand_in_for_a_gpu),
        cmocka_unit_test(shards_cover_every_gate_once),
        cmocka_unit_test(a_selection_of_nothing_is_refused),
        cmocka_unit_test(goldens_change_only_on_an_update_that_all_gates_agree_with),
        cmocka_unit_test(a_suite_of_ones_own_puts_no_goldens_into_the_installation),
    };
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
