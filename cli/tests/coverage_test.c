/* `lockstep mock --coverage`, on fixtures/cost/covered.cu. */
#include "command_run.h"

#include <lockstep/source_file.h>

#include <stdlib.h>
#include <unistd.h>

#define COVERED installed("tests/covered")

static size_t line_of(const char *comment)
{
    lk_source_text source =
        lk_source_text_read(installed("share/lockstep/fixtures/cost/covered.cu"));
    size_t line = 1;
    while (line <= source.count && !strstr(lk_source_text_line(&source, line), comment))
        line++;
    lk_source_text_free(&source);
    return line;
}

static void expect(const char *key, const char *comment, const char *counts)
{
    char record[64];
    snprintf(record, sizeof record, "\n%s:%zu,%s\n", key, line_of(comment), counts);
    assert_holds(read_text("c.info"), record);
}

static void lines_and_branches_are_counted_in_threads(void **state)
{
    (void)state;
    unlink("c.info");
    LOCKSTEP(0, "mock", "--out", ".", "--coverage", "c.info", "--", COVERED);
    expect("DA", "/* guard */", "128");
    expect("BRDA", "/* guard */", "0,0,28");
    expect("BRDA", "/* guard */", "0,1,100");
    expect("BRDA", "/* selection */", "0,0,8");
    expect("BRDA", "/* unrolled */", "0,0,4");
    expect("DA", "/* unrolled, never */", "0");
    expect("DA", "/* outer call */", "100");
    expect("DA", "/* inner call */", "100");
    expect("DA", "/* inlined */", "100");
    expect("DA", "/* inlined, never */", "0");
    expect("DA", "/* negative */", "0");
    expect("DA", "/* called */", "0");
    assert_holds(read_text("c.info"), "FNDA:0,_Z14never_launchedPf");
    assert_holds(read_text("c.info"), "FNDA:100,inlined_at_line_");
    assert_null(strstr(read_text("c.info"), "/include/"));
    assert_check("coverage", "pass", "7 of 10 branches and 3 of 6 functions");
    assert_true(metric("branch_coverage") == 0.7);
}

/* Costs keep a run off the fast path. */
static void both_paths_count_alike(void **state)
{
    (void)state;
    const char *program = installed("libexec/lockstep/cost_changes");
    LOCKSTEP(0, "mock", "--coverage", "fast.info", "--", program, "divergent");
    LOCKSTEP(0, "mock", "--coverage", "plain.info", "--cost", "c.json", "--", program, "divergent");
    RUN(0, "cmp", "fast.info", "plain.info");
}

static void runs_and_processes_add_up_even_if_they_crash(void **state)
{
    (void)state;
    write_text("c.info", "TN:host\r\nSF:main.c\r\nDA:1,1\r\nend_of_record \r\n\t\r\n");
    LOCKSTEP(0, "mock", "--coverage", "c.info", "--", "sh", "-c", "\"$0\" & \"$0\" negative; wait",
             COVERED);
    expect("DA", "/* guard */", "256");
    expect("DA", "/* called */", "100");
    LOCKSTEP(1, "mock", "--coverage", "c.info", "--", COVERED, "abort");
    expect("DA", "/* guard */", "384");
    RUN(0, "sh", "-c", "for i in 1 2 3; do lockstep mock --coverage c.info -- \"$0\" & done; wait",
        COVERED);
    expect("DA", "/* guard */", "768");
    assert_null(strstr(read_text("c.info"), "inlined_at_line_"));
    assert_holds(read_text("c.info"), "TN:host\nSF:main.c\nDA:1,1\nend_of_record\nTN:lockstep\n");
}

static void counts_of_an_edited_source_are_dropped(void **state)
{
    (void)state;
    unlink("c.info");
    LOCKSTEP(0, "mock", "--coverage", "c.info", "--", COVERED, "negative");
    RUN(0, "sed", "-i", "s/^VER:.*/VER:1/", "c.info");
    LOCKSTEP(0, "mock", "--coverage", "c.info", "--", COVERED);
    expect("DA", "/* called */", "0");
}

static void what_cannot_be_covered_is_refused(void **state)
{
    (void)state;
    write_text("notes.txt", "precious\n");
    LOCKSTEP(2, "mock", "--coverage", "notes.txt", "--", COVERED);
    assert_holds(last_run.err, "notes.txt, line 1: this is not lcov's format");
    assert_string_equal(read_text("notes.txt"), "precious\n");
    write_text("c.info", "TN:lockstep\nSF:a.cu\nDA:1\nend_of_record\n");
    LOCKSTEP(2, "mock", "--coverage", "c.info", "--", COVERED);
    assert_holds(last_run.err, "c.info, line 3: this DA is damaged");
    LOCKSTEP(2, "mock", "--no-exec", "--coverage", "new.info", "--", COVERED);
    assert_holds(last_run.err, "--no-exec runs none");
    LOCKSTEP(3, "mock", "--coverage", "new.info", "--", installed("libexec/lockstep/cost_traffic"));
    assert_holds(last_run.err, "compile with -lineinfo");
}

static void the_report_puts_survivors_beside_their_lines(void **state)
{
    (void)state;
    unlink("c.info");
    LOCKSTEP(0, "mock", "--out", "jobs/mock", "--coverage", "c.info", "--", COVERED);
    char *path = realpath(installed("share/lockstep/fixtures/cost/covered.cu"), NULL);
    lk_result *mutated = lk_result_create("mutate");
    lk_result_check(mutated, "mutation score", LK_PASS, "half");
    lk_details *mutant = lk_details_append(lk_result_details(mutated), "mutants");
    lk_details_text(mutant, "outcome", "survived");
    lk_details_text(mutant, "file", path);
    lk_details_number(mutant, "line", (double)line_of("/* guard */"));
    lk_details_text(mutant, "change", "<b> became <=");
    const lk_status written = lk_result_write_folder(mutated, "jobs/mutate", NULL);
    lk_result_destroy(mutated);
    free(path);
    assert_int_equal(written, LK_OK);
    LOCKSTEP(0, "report", "jobs", "--out", "page");
    assert_holds(read_text("page/report.html"),
                 "/* guard */</td></tr>\n<tr class=\"survivor\"><td "
                 "colspan=\"3\">survived</td><td>&#60;b&#62; became");
    assert_holds(read_text("page/report.html"), "7 of 10 branches, 1 survivor");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_and_branches_are_counted_in_threads),
        cmocka_unit_test(both_paths_count_alike),
        cmocka_unit_test(runs_and_processes_add_up_even_if_they_crash),
        cmocka_unit_test(counts_of_an_edited_source_are_dropped),
        cmocka_unit_test(what_cannot_be_covered_is_refused),
        cmocka_unit_test(the_report_puts_survivors_beside_their_lines)};
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
