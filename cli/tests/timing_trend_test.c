/* `lockstep timing trend`. Its error rates are a gate of the timing suite. */
#include "command_run.h"

#include <lockstep/file.h>
#include <lockstep/text.h>

#include <math.h>

#define TREND(exit_code, ...) LOCKSTEP(exit_code, "timing", "trend", "--out", ".", __VA_ARGS__)

/* A file for each letter: 'a' is 1 s, each later one 2% more, and '-' leaves the benchmark out.
 * The files' names are in another order than their dates. */
static void write_nights(const char *folder, const char *levels, int cpus)
{
    lk_assert_ok(lk_folder_create(folder, LK_ERR));
    for (int night = 0; levels[night]; night++) {
        lk_text text = {0};
        lk_text_printf(
            &text,
            "{\"context\": {\"date\": \"2027-01-%02dT02:00:00+01:00\", \"commit\": \"c0de%02d\","
            "\"num_cpus\": %d, \"mhz_per_cpu\": %d, \"host_name\": \"ci-%d\"}, \"benchmarks\": ["
            "{\"name\": \"other\", \"real_time\": 5}",
            night + 1, night + 1, cpus, 2000 + 100 * night, night);
        if (levels[night] != '-')
            lk_text_printf(&text,
                           ", {\"name\": \"flux\", \"time_unit\": \"s\", \"real_time\": %.6f}",
                           pow(1.02, levels[night] - 'a') * (1 + 0.001 * sin(night * night)));
        lk_text_printf(&text, "]}");
        lk_path path;
        lk_assert_ok(lk_path_format(&path, LK_ERR, "%s/%d-%d.json", folder, cpus, night * 7 % 31));
        write_text(path.text, text.data);
        lk_text_free(&text);
    }
}

static void steps_and_drift_fail_and_bad_nights_do_not(void **state)
{
    (void)state;
    static const struct {
        const char *levels;
        int exit_code;
        const char *words;
    } cases[] = {{"abcdefghijkl", 1,
                  "from 2027-01-01 (commit c0de01) to 2027-01-12 (commit c0de12), +2% a night"},
                 {"aaaaaaffff", 1, "% on 2027-01-07 (commit c0de07)"},
                 {"aaaaaaaaff", 1, "step of +10."},
                 {"kkkkkkaaaaaaffff", 1, "slower: +10."},
                 {"aaaazaaaaa", 0, "1 left out as stray"},
                 {"aaaaaaaaza", 0, "same"},
                 {"zaaaaaaaaa", 0, "same"},
                 {"aaaakkkkaaaa", 0, "step of -17.9%"},
                 {"aaaaabbbbb", 0, "same: +2."},
                 {"ffffffaaaa", 0, "faster"},
                 {"aaaaaaaaaz", 3, "unconfirmed"},
                 {"aaafaaaafaaaaaaf", 0, "same"},
                 {"aaafaaaafaaaaaaz", 3, "unconfirmed"},
                 {"aaf", 3, "unconfirmed"},
                 {"azmdtgxbqj", 3, "too noisy"},
                 {"aaaaaaaaa-", 1, "vanished: it last had a time on 2027-01-09"},
                 {"aaa---------", 0, "retired"}};
    for (size_t i = 0; i < LK_COUNT(cases); i++) {
        write_nights(cases[i].levels, cases[i].levels, 8);
        TREND(cases[i].exit_code, cases[i].levels);
        assert_holds(last_run.out, cases[i].words);
    }
    TREND(0, "abcdefghijkl", "--threshold", "30");
    LOCKSTEP(1, "timing", "trend", "aaaaaaffff", "--out", "job");
    LOCKSTEP(1, "report", "job", "--out", "page");
    assert_holds(read_text("page/report.html"), "<g class=\"mark\"><title>+10.");
}

static void hardware_is_kept_apart(void **state)
{
    (void)state;
    write_nights("two", "aaaaaaaaaa", 8);
    write_nights("two", "zzzzzzzzzz", 4);
    TREND(0, "two");
    write_nights("two", "aaaaaaffff", 8);
    TREND(1, "two");
    assert_check("flux on 8 CPUs", "fail", "step of +10.");
    assert_check("flux on 4 CPUs", "pass", "same");
    write_text("moved.csv", "night,gpu,name,runtime_s\n1,A,a,1\n1,A,b,1\n2,A,a,1\n2,A,b,1\n"
                            "3,B,a,2\n4,B,a,2\n");
    TREND(1, "moved.csv");
    assert_check("a on A", "pass", "same");
    assert_check("b on A", "fail", "vanished");
}

static void an_accepted_change_starts_a_new_level(void **state)
{
    (void)state;
    write_nights("nights", "aaaaaffffff", 8);
    write_text("nights/ok.json",
               "{\"accepted\": [{\"benchmark\": \"fl*\", \"commit\": \"c0de06\"}]}");
    TREND(0, "nights", "--accepted", "nights/ok.json");
    assert_check("flux", "pass", "6 nights since the accepted change");
    write_nights("nights", "aaaaaffffffkkk", 8);
    TREND(1, "nights", "--accepted", "nights/ok.json");
    write_text("nights/ok.json",
               "{\"accepted\": [{\"benchmark\": \"*\", \"date\": \"2027-01-12\"}]}");
    TREND(0, "nights", "--accepted", "nights/ok.json");
    write_text("nights/ok.json",
               "{\"accepted\": [{\"benchmark\": \"*\", \"date\": \"2030-01-01\"}]}");
    TREND(1, "nights", "--accepted", "nights/ok.json");
    assert_holds(last_run.err, "fits no night");
    write_text("nights/ok.json", "{\"accepted\": [{\"benchmark\": \"*\"}]}");
    TREND(2, "nights", "--accepted", "nights/ok.json");
}

static void nights_come_from_names_or_from_columns(void **state)
{
    (void)state;
    RUN(1, "sh", "-c",
        "for n in $(seq 12); do printf 'name,runtime_s\\na,%d\\n' $((n < 10 ? 100 : 120)) "
        ">n$n.csv; done;"
        "lockstep timing trend n*.csv");
    assert_holds(last_run.out, "step of +20.0% on n10.csv");
    lk_text table = {0};
    lk_text_printf(&table, "benchmark,date,commit,gpu,runtime_s\n");
    for (int row = 0; row < 40; row++)
        lk_text_printf(&table, "%c,2027-02-%02d,f00d%d,G,%d\n", 'a' + row / 20, 10 - row % 10,
                       10 - row % 10, row >= 20 && row % 10 < 3 ? 2 : 1);
    write_text("all.csv", table.data);
    lk_text_free(&table);
    TREND(1, "all.csv");
    assert_check("a", "pass", "10 nights");
    assert_check("b", "fail", "step of +100.0% on 2027-02-08 (commit f00d8)");
    TREND(3, "n1.csv");
    write_text("t1.csv", "name,runtime_s\na,1\nb,2\ntotal,3.01\n");
    write_text("t2.csv", "name,runtime_s\na,1\nb,2\ntotal,3\n");
    TREND(0, "t1.csv", "t2.csv");
    write_text("all.csv", "date,runtime_s\n02/01/2027,2\n01/02/2027,1\n");
    TREND(2, "all.csv");
    assert_holds(last_run.err, "write the year first");
}

static void a_benchmark_with_files_of_its_own_is_missed_when_due(void **state)
{
    (void)state;
    RUN(0, "sh", "-c",
        "night() { mkdir -p own/2027-01-$2; printf 'name,runtime_s\\n%s,1\\n' $1 "
        ">own/2027-01-$2/$1.csv; };"
        "for n in $(seq 10 23); do night a $n; night b $n; done; night weekly 11; night weekly 18");
    TREND(0, "own");
    RUN(0, "rm", "own/2027-01-23/b.csv");
    TREND(1, "own");
    assert_check("b", "fail", "vanished");
    assert_check("weekly", "pass", "same");
}

static void names_that_give_no_order_are_refused(void **state)
{
    (void)state;
    static const char *const names[][2] = {{"f00d123.csv", "0c0ffee.csv"},
                                           {"31-01-2027.csv", "01-02-2027.csv"}};
    for (size_t i = 0; i < LK_COUNT(names); i++) {
        write_text(names[i][0], "name,runtime_s\na,1\n");
        write_text(names[i][1], "name,runtime_s\na,2\n");
        TREND(2, names[i][1], names[i][0]);
        assert_holds(last_run.err, "oldest first");
        TREND(3, names[i][0], names[i][1]);
        assert_holds(last_run.out, "unconfirmed: +100");
    }
}

/* Twelve rows, of which the later six have another value in the column and take twice as long. */
static void write_halves(const char *column, int nights)
{
    lk_text table = {0};
    lk_text_printf(&table, "date,name,machine,%s,runtime_s\n", column);
    for (int row = 0; row < 12; row++)
        lk_text_printf(&table, "2027-02-%02d,a,m,x%d,%d\n", 1 + row % nights, row / 6, 1 + row / 6);
    write_text("halves.csv", table.data);
    lk_text_free(&table);
}

static void columns_tell_hardware_and_benchmarks_apart_in_any_order(void **state)
{
    (void)state;
    static const char *const hardware[] = {"gpu", "CPU", "hostname"};
    for (size_t i = 0; i < LK_COUNT(hardware); i++) {
        write_halves(hardware[i], 12);
        TREND(0, "halves.csv");
    }
    write_halves("compiler", 12);
    TREND(1, "halves.csv");
    write_halves("solver", 6);
    TREND(2, "halves.csv");
    assert_holds(last_run.err, "--group 'name,solver'");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(steps_and_drift_fail_and_bad_nights_do_not),
        cmocka_unit_test(names_that_give_no_order_are_refused),
        cmocka_unit_test(columns_tell_hardware_and_benchmarks_apart_in_any_order),
        cmocka_unit_test(a_benchmark_with_files_of_its_own_is_missed_when_due),
        cmocka_unit_test(hardware_is_kept_apart),
        cmocka_unit_test(an_accepted_change_starts_a_new_level),
        cmocka_unit_test(nights_come_from_names_or_from_columns),
    };
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
