#include <lockstep/process.h>
#include <lockstep/random.h>
#include <lockstep/text.h>

#include <fcntl.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

static lk_process_outcome run_script(const char *script, lk_process process)
{
    const char *argv[] = {"sh", "-c", script, NULL};
    process.argv = argv;
    lk_process_outcome outcome;
    assert_int_equal(lk_process_run(&process, &outcome, NULL), LK_OK);
    return outcome;
}

static void output_is_captured_apart_or_merged(void **state)
{
    (void)state;
    const char *script = "echo one; echo two >&2; printf 'a\\0b'; exit 7";
    lk_process_outcome apart = run_script(script, (lk_process){0});
    assert_int_equal(apart.exit_code, 7);
    assert_string_equal(apart.ending, "exited with 7");
    assert_string_equal(apart.out, "one\na?b");
    assert_string_equal(apart.err, "two\n");
    lk_process_outcome_free(&apart);

    lk_process_outcome merged = run_script(script, (lk_process){.output = LK_OUTPUT_MERGE});
    assert_string_equal(merged.out, "one\ntwo\na?b");
    assert_string_equal(merged.err, "");
    lk_process_outcome_free(&merged);
}

static void output_that_is_passed_on_is_also_kept(void **state)
{
    (void)state;
    int ends[2] = {-1, -1};
    char passed[16] = "";
    assert_int_equal(fflush(stdout), 0);
    const int own = dup(STDOUT_FILENO);
    assert_true(own >= 0 && pipe2(ends, O_CLOEXEC) == 0 && dup2(ends[1], STDOUT_FILENO) >= 0);
    lk_process_outcome heard = run_script("printf 'a\\0b'", (lk_process){.output = LK_OUTPUT_TEE});
    const ssize_t size = read(ends[0], passed, sizeof passed);
    close(ends[0]);
    lk_process_outcome unheard =
        run_script("exec yes 2>&-", (lk_process){.output = LK_OUTPUT_TEE, .timeout_seconds = 60});
    dup2(own, STDOUT_FILENO); /* NOLINT(clang-analyzer-unix.StdCLibraryFunctions): asserted */
    close(own);
    close(ends[1]);
    assert_int_equal(size, 3);
    assert_memory_equal(passed, "a\0b", 3);
    assert_string_equal(heard.out, "a?b");
    assert_int_not_equal(unheard.end, LK_PROCESS_TIMED_OUT);
    lk_process_outcome_free(&heard);
    lk_process_outcome_free(&unheard);
}

static void a_crash_is_never_an_exit_code(void **state)
{
    (void)state;
    lk_process_outcome outcome = run_script("kill -TERM $$", (lk_process){0});
    assert_int_equal(outcome.end, LK_PROCESS_SIGNALLED);
    assert_int_equal(outcome.signal, SIGTERM);
    assert_int_equal(outcome.exit_code, -1);
    lk_process_outcome_free(&outcome);
}

static void a_timeout_kills_the_program_and_its_children(void **state)
{
    (void)state;
    assert_int_equal(prctl(PR_SET_CHILD_SUBREAPER, 1), 0); /* so that the orphan comes to us */
    lk_process_outcome outcome =
        run_script("sleep 600 & echo $!; wait", (lk_process){.timeout_seconds = 1.0});
    assert_int_equal(outcome.end, LK_PROCESS_TIMED_OUT);
    assert_int_equal(outcome.exit_code, -1);
    const pid_t orphan = (pid_t)strtol(outcome.out, NULL, 10);
    int status = 0;
    assert_int_equal(waitpid(orphan, &status, 0), orphan);
    assert_true(WIFSIGNALED(status));
    lk_process_outcome_free(&outcome);
}

static void a_child_that_holds_the_pipe_does_not_delay_the_end(void **state)
{
    (void)state;
    lk_process_outcome outcome = run_script("sleep 600 & exit 0", (lk_process){0});
    assert_int_equal(outcome.exit_code, 0);
    lk_process_outcome_free(&outcome);
}

static size_t open_descriptors(void)
{
    size_t count = 0;
    for (int fd = 0; fd < 256; fd++)
        count += fcntl(fd, F_GETFD) >= 0;
    return count;
}

static void a_program_keeps_its_code_and_its_orphan_is_awaited(void **state)
{
    (void)state;
    const size_t before = open_descriptors();
    lk_process_outcome outcome =
        run_script("(sleep 0.05; echo late) & exit 7", (lk_process){.follows_orphans = true});
    assert_int_equal(outcome.exit_code, 7);
    assert_int_equal(outcome.orphans, 0);
    assert_string_equal(outcome.out, "late\n");
    lk_process_outcome_free(&outcome);
    assert_int_equal(open_descriptors(), before);
}

static void long_output_keeps_both_ends(void **state)
{
    (void)state;
    lk_process_outcome outcome =
        run_script("printf first; head -c 20000000 /dev/zero; printf last", (lk_process){0});
    assert_memory_equal(outcome.out, "first", 5);
    assert_string_equal(outcome.out + strlen(outcome.out) - 4, "last");
    assert_non_null(strstr(outcome.out, "[11611401 bytes left out]"));
    lk_process_outcome_free(&outcome);
}

static void the_environment_and_folder_can_be_changed(void **state)
{
    (void)state;
    assert_int_equal(setenv("GONE", "1", 1) | setenv("GONE_NOT", "2", 1), 0);
    const char *changes[] = {"GONE", "NEW=first", "NEW=a b", NULL};
    lk_process_outcome outcome = run_script("echo \"${GONE-unset},$GONE_NOT,$NEW,$(pwd)\"",
                                            (lk_process){.environment = changes, .directory = "/"});
    assert_string_equal(outcome.out, "unset,2,a b,/\n");
    lk_process_outcome_free(&outcome);
}

static void a_missing_program_is_an_error_that_names_it(void **state)
{
    (void)state;
    const char *argv[] = {"/no/such/program", NULL};
    lk_process_outcome outcome;
    lk_error err;
    assert_int_not_equal(lk_process_run(&(lk_process){.argv = argv}, &outcome, &err), LK_OK);
    assert_non_null(strstr(err.message, "/no/such/program: No such file"));
    lk_process_outcome_free(&outcome);
}

typedef struct {
    char script[32];
    const char *argv[4];
    int codes[20];
    size_t running, most_running;
} tally;

static lk_status describe_exit(void *context, size_t index, lk_process *process, lk_error *err)
{
    (void)err;
    tally *t = context;
    (void)snprintf(t->script, sizeof t->script, "exit %zu", index + 1);
    process->argv = t->argv;
    if (++t->running > t->most_running)
        t->most_running = t->running;
    return LK_OK;
}

static lk_status note_exit(void *context, size_t index, const lk_process_outcome *outcome,
                           lk_error *err)
{
    (void)err;
    tally *t = context;
    t->codes[index] = outcome->exit_code;
    t->running--;
    return LK_OK;
}

static void a_batch_gives_each_outcome_to_its_index(void **state)
{
    (void)state;
    tally t = {.argv = {"sh", "-c", t.script}};
    const lk_process_batch batch = {20, 3, describe_exit, note_exit, &t};
    assert_int_equal(lk_process_run_batch(&batch, NULL), LK_OK);
    for (int i = 0; i < 20; i++)
        assert_int_equal(t.codes[i], i + 1);
    assert_int_equal(t.most_running, 3);
}

static void a_shell_reads_quoted_words_back_unchanged(void **state)
{
    (void)state;
    static const char alphabet[] = "ab '\"\\$`;&|<>*?~#!(){}[]=\n\t\xc3\xa9";
    lk_random random = {11};
    for (int round = 0; round < 40; round++) {
        char word[16] = "";
        for (size_t i = 0; i < (size_t)round % sizeof word; i++)
            word[i] = alphabet[lk_random_below(&random, sizeof alphabet - 1)];
        lk_text line = {0};
        lk_text_printf(&line, "printf %%s ");
        lk_text_shell_word(&line, word);
        lk_process_outcome outcome = run_script(line.data, (lk_process){0});
        assert_string_equal(outcome.out, word);
        lk_process_outcome_free(&outcome);
        lk_text_free(&line);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(output_is_captured_apart_or_merged),
        cmocka_unit_test(output_that_is_passed_on_is_also_kept),
        cmocka_unit_test(a_crash_is_never_an_exit_code),
        cmocka_unit_test(a_timeout_kills_the_program_and_its_children),
        cmocka_unit_test(a_child_that_holds_the_pipe_does_not_delay_the_end),
        cmocka_unit_test(a_program_keeps_its_code_and_its_orphan_is_awaited),
        cmocka_unit_test(long_output_keeps_both_ends),
        cmocka_unit_test(the_environment_and_folder_can_be_changed),
        cmocka_unit_test(a_missing_program_is_an_error_that_names_it),
        cmocka_unit_test(a_batch_gives_each_outcome_to_its_index),
        cmocka_unit_test(a_shell_reads_quoted_words_back_unchanged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
