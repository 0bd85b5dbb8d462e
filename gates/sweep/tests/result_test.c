/* What counts as the same result in a sweep. */
#include "../transcript.h"

#include <lockstep/assert.h>
#include <lockstep/faults.h>
#include <lockstep/file.h>

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void only_what_two_clean_runs_share_must_come_again(void **state)
{
    (void)state;
    const char *clean = "pid 17\nresidual 1.5e-3 after 0.01 s\nrank 0 ok\nrank 1 ok\n";
    const char *again = "pid 18\nresidual 1.5e-3 after 0.01 s\nrank 1 ok\nrank 0 ok\nonly here\n";
    lk_transcript_match match = lk_transcript_compare(
        clean, again, "pid 5\non the CPU\r\nresidual  1.5e-3 after 7.25 s\r\nrank 1 ok\nrank 0 ok");
    assert_null(match.missing);
    assert_true(match.has_numbers && match.news && !match.news_came_last);
    match = lk_transcript_compare(clean, again,
                                  "pid 5\nresidual 1.5e-2 after 0.01 s\nrank 0 ok\nrank 1 ok\n");
    assert_ptr_equal(match.missing, strstr(clean, "residual"));
    assert_non_null(
        lk_transcript_compare(clean, again, "pid 5\nresidual 1.5e-3 after 1 s\nrank 0 ok\n")
            .missing);
    assert_true(
        lk_transcript_compare("start\n", "start\n", "start\nout of memory\n").news_came_last);
    clean = "GPU: sum 7\nhost sum 7\n";
    assert_null(lk_transcript_compare(clean, clean, "CPU (fallback): sum 7\nhost sum 7").missing);
    assert_non_null(lk_transcript_compare(clean, clean, "CPU: sum 6\nhost sum 7").missing);
    assert_non_null(lk_transcript_compare(clean, clean, "host sum 7").missing);
}

static void any_text_matches_itself_and_not_its_half(void **state)
{
    (void)state;
    static const char pieces[] = "01e-+.x: \ns/\xff";
    unsigned seed = 7;
    for (int round = 0; round < 2000; round++) {
        char text[64] = "";
        for (size_t i = 0; i < 48; i++)
            text[i] = pieces[(size_t)rand_r(&seed) % (sizeof pieces - 1)];
        char longer[96];
        snprintf(longer, sizeof longer, "%s\nfinal word", text);
        const lk_transcript_match match = lk_transcript_compare(text, text, text);
        lk_assert(!match.missing && !match.news, "round %d", round);
        lk_assert(lk_transcript_compare(longer, longer, text).missing, "round %d", round);
    }
}

/* Sweeps a script, which writes the file in $2 after a planted program, $1, has had its say. */
static lk_result *sweep_script(const char *script)
{
    char path[] = "/tmp/lockstep-result-XXXXXX";
    lk_path planted;
    close(mkstemp(path));
    lk_assert_ok(lk_path_installed(&planted, "libexec/lockstep/planted", LK_ERR));
    const char *argv[] = {"sh", "-c", script, "sh", planted.text, path, NULL};
    lk_result *result = lk_result_create("faults");
    lk_assert_ok(
        lk_faults_run(&(lk_faults){.program.argv = argv, .only = "alloc"}, result, LK_ERR));
    unlink(path);
    return result;
}

static void a_file_that_clean_runs_write_is_a_result(void **state)
{
    (void)state;
    lk_result *result =
        sweep_script("\"$1\" errors_are_checked_after_a_batch correct; echo 42 >\"$2\"");
    assert_int_equal(lk_result_exit_code(result), 0);
    lk_result_destroy(result);
    result =
        sweep_script("\"$1\" errors_are_checked_after_a_batch correct && echo 42 >\"$2\"; true");
    const lk_finding_entry finding = lk_result_get_finding(result, 0);
    assert_true(finding.message && strstr(finding.message, "it did not write"));
    assert_non_null(strstr(finding.repeat, "lockstep faults --only cudaMalloc "));
    lk_result_destroy(result);
}

static void a_last_message_is_no_recovery_unless_it_announces_one(void **state)
{
    (void)state;
    lk_result *result =
        sweep_script("\"$1\" errors_are_checked_after_a_batch correct || echo too small");
    assert_int_equal(lk_result_exit_code(result), 1);
    lk_result_destroy(result);
    result = sweep_script("\"$1\" errors_are_checked_after_a_batch correct || echo Falling back");
    assert_int_equal(lk_result_exit_code(result), 0);
    lk_result_destroy(result);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_what_two_clean_runs_share_must_come_again),
        cmocka_unit_test(any_text_matches_itself_and_not_its_half),
        cmocka_unit_test(a_last_message_is_no_recovery_unless_it_announces_one),
        cmocka_unit_test(a_file_that_clean_runs_write_is_a_result)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
