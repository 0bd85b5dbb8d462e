/* No way of ending leaves an older pass in a command's outputs, and no output harms an input. */
#include "command_run.h"

#include <unistd.h>

#define SHELL(exit_code, script) RUN(exit_code, "sh", "-c", script)
#define JOB "lockstep timing compare t.csv t.csv "
#define OUTPUTS " --out job --json job.json --junit job.xml"

static void leave_a_pass(void)
{
    write_text("t.csv", "scenario,runtime_s\na,1\n");
    SHELL(0, JOB OUTPUTS " && lockstep report job --out page");
}

static void assert_no_pass(int report_code)
{
    assert_null(strstr(read_text("job.json"), "\"verdict\": \"pass\""));
    assert_null(strstr(read_text("job.xml"), "errors=\"0\""));
    assert_null(strstr(read_text("job/junit.xml"), "errors=\"0\""));
    LOCKSTEP(report_code, "report", "job", "--out", "page");
}

static void a_refused_command_line_replaces_the_pass(void **state)
{
    (void)state;
    static const char *const scripts[] = {JOB "--thresold 3" OUTPUTS,
                                          JOB "--threshold x" OUTPUTS,
                                          JOB "extra" OUTPUTS,
                                          JOB "--threshold" OUTPUTS,
                                          JOB "--metric" OUTPUTS,
                                          "lockstep mock --timeout" OUTPUTS " true",
                                          "lockstep timing compar t.csv t.csv" OUTPUTS,
                                          "lockstep mock --timout 5" OUTPUTS " -- true",
                                          "lockstep mock --timout 5" OUTPUTS " true",
                                          "lockstep gates --device none" OUTPUTS,
                                          "lockstep run absent.json" OUTPUTS,
                                          "lockstep bench dfg --diameter 15" OUTPUTS};
    for (size_t i = 0; i < LK_COUNT(scripts); i++) {
        leave_a_pass();
        SHELL(2, scripts[i]);
        assert_no_pass(3);
    }
    LOCKSTEP(2, "report", "job", "--bogus", "--out", "page");
    assert_int_not_equal(access("page/report.html", F_OK), 0);
}

static void a_listing_leaves_the_result_alone(void **state)
{
    (void)state;
    leave_a_pass();
    SHELL(0, "lockstep bench dfg --plan" OUTPUTS " && " JOB "--help" OUTPUTS);
    LOCKSTEP(0, "report", "job", "--out", "page");
}

static void a_full_disk_or_lost_output_is_no_pass(void **state)
{
    (void)state;
    leave_a_pass();
    SHELL(2, "ulimit -f 0; " JOB OUTPUTS);
    assert_no_pass(2);
    leave_a_pass();
    SHELL(2, JOB OUTPUTS " >/dev/full");
    assert_holds(last_run.err, "cannot write to standard output");
    assert_no_pass(3);
    SHELL(2, JOB OUTPUTS " >&-");
    SHELL(2, "lockstep --help >/dev/full");
    SHELL(2, "lockstep bench dfg --plan >/dev/full");
    SHELL(2, JOB "--out job --json absent/job.json");
    assert_holds(read_text("job/result.json"), "cannot write absent/job.json");
}

/* Opening the pipe for writing returns once the job is reading it, and so holds its outputs. */
#define WHILE_A_JOB_RUNS(script)                                                                   \
    "rm -f pipe; mkfifo pipe; lockstep timing compare pipe t.csv" OUTPUTS " & exec "               \
    "3>pipe; " script

static void a_killed_job_has_not_finished(void **state)
{
    (void)state;
    leave_a_pass();
    SHELL(137, WHILE_A_JOB_RUNS("kill -9 $!; wait $!"));
    assert_no_pass(3);
    assert_holds(last_run.out, "has not finished");
}

static void a_second_job_in_a_folder_is_refused_and_missed(void **state)
{
    (void)state;
    leave_a_pass();
    SHELL(0, WHILE_A_JOB_RUNS(JOB "--out job; [ $? = 2 ] && cat t.csv >&3; exec 3>&-; wait $!"));
    assert_holds(last_run.err, "another run is writing to job/result.json");
    assert_holds(read_text("job/result.json"), "\"verdict\": \"pass\"");
    LOCKSTEP(3, "report", "job", "--out", "page");
    leave_a_pass();
}

static void a_refused_run_keeps_its_data_and_loses_its_pass(void **state)
{
    (void)state;
    write_text("box.json", "{\"grid\": [4, 4], \"tau\": 0.6, \"run\": {\"steps\": 1}}");
    LOCKSTEP(0, "run", "box.json", "--device", "cpu", "--steps", "3");
    for (int again = 0; again < 2; again++)
        LOCKSTEP(2, "run", "box.json", "--device", "cpu");
    assert_holds(read_text("results/box/result.previous.json"), "\"verdict\": \"pass\"");
    LOCKSTEP(3, "report", "results/box", "--out", "page");
    LOCKSTEP(0, "run", "box.json", "--device", "cpu", "--overwrite");
    LOCKSTEP(0, "report", "results/box", "--out", "page");
}

static void an_input_is_never_overwritten(void **state)
{
    (void)state;
    leave_a_pass();
    SHELL(0, "ln -sf t.csv link; cp t.csv before; cp job/result.json before.json");
    SHELL(2, JOB "--json ./t.csv");
    assert_holds(last_run.err, "./t.csv is an input");
    SHELL(2, JOB "--junit link");
    SHELL(2, JOB "--json same --junit same");
    SHELL(2, "lockstep compare t.csv before --png link");
    SHELL(2, "lockstep compare t.csv before --png fresh --json fresh");
    SHELL(2, "lockstep timing check before --schema t.csv --json t.csv");
    SHELL(2, "lockstep mock --strct cat --json t.csv");
    SHELL(2, "lockstep compare job page --out job");
    SHELL(2, "lockstep report job --out job");
    SHELL(2, "lockstep report job --out page --json job/result.json");
    SHELL(0, "cmp t.csv before && cmp job/result.json before.json");
}

static void the_repeat_command_repeats_any_argument(void **state)
{
    (void)state;
    static const char name[] = "-a\n\xe9 %s\\n'\r\n\n";
    write_text(name, "scenario,runtime_s\na,1\n");
    LOCKSTEP(0, "timing", "compare", "--out", ".", "--", name, name);
    char *repeat = strdup(lk_json_text(json_object_get(last_result, "context"), "repeat"));
    assert_null(strpbrk(repeat, "\r\n"));
    SHELL(0, repeat);
    RUN(0, "bash", "-c", repeat);
    free(repeat);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_refused_command_line_replaces_the_pass),
        cmocka_unit_test(a_listing_leaves_the_result_alone),
        cmocka_unit_test(a_full_disk_or_lost_output_is_no_pass),
        cmocka_unit_test(a_killed_job_has_not_finished),
        cmocka_unit_test(a_second_job_in_a_folder_is_refused_and_missed),
        cmocka_unit_test(a_refused_run_keeps_its_data_and_loses_its_pass),
        cmocka_unit_test(an_input_is_never_overwritten),
        cmocka_unit_test(the_repeat_command_repeats_any_argument),
    };
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
