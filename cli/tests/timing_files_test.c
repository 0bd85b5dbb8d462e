/* What `timing compare` takes for a benchmark, in each kind of file. */
#include "command_run.h"

#include <math.h>

static void every_format_shows_a_slowdown(void **state)
{
    (void)state;
    static const char *const files[][2] = {{"pytest.json", "bench.py::test_flux"},
                                           {"hyperfine.json", "./flux \"a b\""},
                                           {"celeris.json", "refined"},
                                           {"nsys-trace.csv", "flux<double, 2>"}};
    RUN(0, "cp", "-r", installed("share/lockstep/fixtures/benchmarks/."), ".");
    for (size_t i = 0; i < LK_COUNT(files); i++) {
        LOCKSTEP(0, "timing", "compare", files[i][0], files[i][0]);
        RUN(0, "sh", "-c", "sed 's/1[.]25/2.50/g' $0 >slower", files[i][0]);
        LOCKSTEP(1, "timing", "compare", files[i][0], "slower", "--out", ".");
        assert_check(files[i][1], "fail", "slower: ratio 2.000");
        LOCKSTEP(2, "timing", "compare", files[i][0], "google.base.json");
    }
    RUN(0, "sh", "-c", "sed 's/0, 0, 0/0, 139, 0/' hyperfine.json >crashed");
    LOCKSTEP(1, "timing", "compare", "hyperfine.json", "crashed");
    assert_holds(last_run.out, "the command failed");
    LOCKSTEP(0, "profile", "show", "nsys-trace.csv", "--out", ".");
    assert_true(metric("launches") == 2 && fabs(metric("total_seconds") - 2.501e-3) < 1e-12);
}

static void compare_rows(int exit_code, const char *base, const char *next, const char *group)
{
    write_text("base.csv", base);
    write_text("next.csv", next);
    LOCKSTEP(exit_code, "timing", "compare", "base.csv", "next.csv", "--out=.", group);
}

static void rows_are_grouped_by_their_name(void **state)
{
    (void)state;
    compare_rows(1, "benchmark,runtime_s\na,100\nb,1\nc,1\n", "benchmark,runtime_s\na,100\nb,3\n",
                 NULL);
    assert_check("b", "fail", "slower");
    assert_check("c", "fail", "vanished");
    compare_rows(1, "run,what,runtime_s\n1,a,9\n2,a,9\n1,b,1\n", "run,what,runtime_s\n1,a,9\n",
                 NULL);
    assert_check("b", "fail", "vanished");
    compare_rows(1, "name,runtime_s\na,1\nb,1\nsum,2\n", "name,runtime_s\na,1\nb,1\nsum,9\n", NULL);
    assert_check("sum", "fail", "slower");
    compare_rows(0, "name,runtime_s\na,1\nb,2\nTotal,3\n", "name,runtime_s\na,1\nb,2\n", NULL);
    compare_rows(1, "name,runtime_s\na,1\nb,2\ntotal,3\n", "name,runtime_s\na,1\nb,2\ntotal,9\n",
                 NULL);
    assert_check("total", "fail", "slower");
    compare_rows(0, "name,runtime_s\na,1\nb,2\ntotal,9\n", "name,runtime_s\na,1\nb,2\ntotal,3\n",
                 NULL);
}

static void a_row_that_did_less_is_not_faster(void **state)
{
    (void)state;
    static const char base[] = "name,size,status,runtime_s\na,1024,ok,1\n";
    compare_rows(0, base, "name,size,status,runtime_s\na,1024,ok,0.1\n", NULL);
    compare_rows(1, base, "name,size,status,runtime_s\na,1024,FAILED,0.1\n", NULL);
    assert_check("a", "fail", "its status");
    compare_rows(2, base, "name,size,status,runtime_s\na,16,ok,0.1\n", NULL);
    assert_holds(last_run.err, "1024 units of work");
}

static void an_ambiguous_grouping_is_refused(void **state)
{
    (void)state;
    static const char base[] = "kernel,patches,runtime_s\na,8,1\na,512,100\n";
    static const char next[] = "kernel,patches,runtime_s\na,8,3\na,512,100\n";
    compare_rows(2, base, next, NULL);
    assert_holds(last_run.err, "--group 'kernel,patches'");
    compare_rows(1, base, next, "--group=kernel,patches");
    assert_check("a/8", "fail", "slower");
    compare_rows(2, "suite,case,runtime_s\nx,a,1\ny,a,9\n", next, NULL);
    assert_holds(last_run.err, "differ in suite");
    compare_rows(2, "case,cfl,runtime_s\na,0.5,1\na,0.9,1\n", "case,cfl,runtime_s\na,0.5,1\n",
                 NULL);
    assert_holds(last_run.err, "differ in cfl");
}

static void families_of_one_name_stay_apart(void **state)
{
    (void)state;
#define ENTRY(family, time) "{\"name\":\"BM\",\"family_index\":" #family ",\"real_time\":" #time "}"
    compare_rows(1, "{\"benchmarks\":[" ENTRY(0, 100) "," ENTRY(1, 1) "]}",
                 "{\"benchmarks\":[" ENTRY(4, 3) "," ENTRY(3, 100) "]}", NULL);
    assert_check("BM", "pass", "same");
    assert_check("BM #2", "fail", "ratio 3.000");
    assert_holds(last_run.err, "ambiguous");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_format_shows_a_slowdown),
        cmocka_unit_test(rows_are_grouped_by_their_name),
        cmocka_unit_test(a_row_that_did_less_is_not_faster),
        cmocka_unit_test(an_ambiguous_grouping_is_refused),
        cmocka_unit_test(families_of_one_name_stay_apart),
    };
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
