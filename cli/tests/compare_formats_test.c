/* `lockstep compare` on VTK files, columns and folders, with rules for single arrays. */
#include "command_run.h"

#include <lockstep/file.h>
#include <lockstep/random.h>
#include <lockstep/text.h>

#define SHELL(exit_code, script) RUN(exit_code, "sh", "-c", script)

static void vtk_files_are_the_same_in_every_encoding(void **state)
{
    (void)state;
    RUN(0, "cp", "-r", installed("share/lockstep/fixtures/arrays/."), ".");
    SHELL(
        0,
        "sed 's/2.5 -3/2.5 -4/' ascii.vtu >value.vtu; sed 's/>0 1 2</>0 2 1</' ascii.vtu >cell.vtu;"
        "sed 's/2.5 -3/2.5/' ascii.vtu >short.vtu; head -c 400 ascii.vtu >cut.vtu;"
        "head -c -50 zlib.vtu >cut-data.vtu");
    static const char *const files[] = {"ascii.vtu", "big-endian.vtu", "zlib.vtu", "lz4.vtu",
                                        "lzma.vtu"};
    for (size_t i = 0; i < LK_COUNT(files); i++) {
        LOCKSTEP(0, "compare", files[i], "ascii.vtu");
        LOCKSTEP(1, "compare", files[i], "value.vtu", "--out", ".");
        assert_check("PointData/p", "fail", "1 of 3 places, first at [2]: -3 ");
    }
    LOCKSTEP(1, "compare", "cell.vtu", "zlib.vtu", "--atol", "5", "--out", ".");
    assert_check("Cells/connectivity", "fail", "first at [1]: 2 against 1");
    LOCKSTEP(2, "compare", "short.vtu", "short.vtu");
    assert_holds(last_run.err, "it has 2 values, where 3 tuples");
    LOCKSTEP(2, "compare", "cut.vtu", "cut.vtu");
    LOCKSTEP(2, "compare", "cut-data.vtu", "zlib.vtu");
    write_text("a.pvti", "<VTKFile><PImageData Origin=\"0 0 0\"/></VTKFile>");
    write_text("b.pvti", "<VTKFile><PImageData Origin=\"0 0 1\"/></VTKFile>");
    LOCKSTEP(1, "compare", "a.pvti", "b.pvti", "--out", ".");
    assert_check("Origin", "fail", "first at [2]");
    write_text("loop.vtm", "<VTKFile><DataSet file=\"loop.vtm\"/></VTKFile>");
    LOCKSTEP(2, "compare", "loop.vtm", "loop.vtm");
    assert_holds(last_run.err, "at most 8 deep");
}

static void columns_are_the_same_however_they_are_saved(void **state)
{
    (void)state;
    static const char *const forms[] = {
        "\xef\xbb\xbfResults of run 7;\r\n\r\nTIME;Drag\r\n0,5;1,25\r\n1;2,5e-3\r\n",
        "# time drag\n  5.0D-01   1.25\n\n  1 0.0025\n",
        "drag\ttime\n1.25\t.5\n0.0025\t1\n",
        "\"time\", \"drag\"\n0.5, \"1.25\"\n1, 0.0025",
        "# run,7\ntime,drag\n0.5,1.25\n# restarted, at 12:00\n1,0.0025\n",
        "# time drag\n(0.5 1.25)\n(1 0.25-002)\n"};
    write_text("want.csv", "time,drag\n0.5,1.25\n1,0.0025\n");
    write_text("other.csv", "time,drag\n0.5,9.25\n1,0.0025\n");
    for (size_t i = 0; i < LK_COUNT(forms); i++) {
        write_text("got.dat", forms[i]);
        LOCKSTEP(0, "compare", "got.dat", "want.csv");
        LOCKSTEP(1, "compare", "got.dat", "other.csv", "--dtype=f4", "--rtol=1e-3", "--out=.");
        assert_check("drag", "fail", "first at [row 0]: 1.25 ");
    }
}

static void nothing_in_a_text_file_but_titles_and_comments_is_passed_over(void **state)
{
    (void)state;
    static const char *const pairs[][2] = {
        {"a,b\n1,2\n3,4\n", "a,b\n1,2\n"},
        {"a,b\n1,2\n3,4\n5\n", "a,b\n1,2\n3,4\n6\n"},
        {"a,b\n1,ok\n", "a,b\n1,bad\n"},
        {"a,b\n1,2\n3,n/a\n", "a,b\n1,2\n3,\n"},
        {"Re = 100\nx y\n1 2\n3 4\n", "Re = 200\nx y\n1 2\n3 4\n"},
        {"drag of body 1.5\nx y\n1 2\n3 4\n", "drag of body 2.5\nx y\n1 2\n3 4\n"},
        {"it has converged\nall done\ngood bye\n", "it has diverged\nall done\ngood bye\n"},
        {"7\n1 2\n3 4\n", "8\n1 2\n3 4\n"},
        {"drag is 1.5\nand lift is 2.5\n", "drag is 1.5\nand lift is 2.6\n"},
        {"id\n9007199254740993\n", "id\n9007199254740992\n"},
        {"name,y\nmass,2\n% error,3\n", "name,y\nmass,2\n% error,4\n"},
        {"id;y;z\n#1;3,5;a\n7;2;b\n", "id;y;z\n#1;4,5;a\n7;2;b\n"},
        {"a,b\n1,(5)\n", "a,b\n1,5\n"},
        {"a,b\n", "a,b\n"}};
    for (size_t i = 0; i < LK_COUNT(pairs); i++) {
        write_text("a.txt", pairs[i][0]);
        write_text("b.txt", pairs[i][1]);
        LOCKSTEP(1, "compare", "a.txt", "b.txt");
    }
    static const char *const known[] = {"CDF\1....", "# vtk DataFile Version 2", "{\"a\": 1.25}\n"};
    for (size_t i = 0; i < LK_COUNT(known); i++) {
        write_text("known", known[i]);
        LOCKSTEP(2, "compare", "known", "known", "--dtype", "uint8");
    }
}

/* Longer than what is kept in memory. */
static void a_long_table_keeps_every_cell_in_its_place(void **state)
{
    (void)state;
    enum { ROWS = 2500, COLUMNS = 300 };
    for (int side = 0; side < 2; side++) {
        lk_random random = {3};
        lk_text text = {0};
        for (int i = 0; i < ROWS * COLUMNS; i++) {
            const char digit =
                (char)('0' + lk_random_below(&random, 9) + (side && i == 1300 * COLUMNS + 7));
            lk_text_append(&text,
                           (char[]){i == 1100 * COLUMNS ? (char)('a' + side) : digit,
                                    (i + 1) % COLUMNS ? ' ' : '\n'},
                           2);
        }
        write_text(side ? "b.txt" : "a.txt", text.data);
        lk_text_free(&text);
    }
    LOCKSTEP(1, "compare", "a.txt", "b.txt", "--out", ".");
    assert_check("column 8", "fail", "1 of 2500 places, first at [row 1300]");
    assert_check("column 1/text", "fail", "first at [row 1100]: \"a\" against \"b\"");
    assert_true(metric("mismatches") == 2);
}

static void each_array_can_have_its_own_tolerance(void **state)
{
    (void)state;
    write_text("a.csv", "p,u [m/s],ux\n1.001,2.1,3\n");
    write_text("b.csv", "p,u [m/s],ux\n1.000,2.0,3\n");
    LOCKSTEP(1, "compare", "a.csv", "b.csv", "--rtol", "1e-2");
    LOCKSTEP(0, "compare", "a.csv", "b.csv", "--rtol", "u [m/s]=0.1", "--rtol", "1e-2");
    LOCKSTEP(0, "compare", "a.csv", "b.csv", "--atol", "u*=0.2", "--rtol", "p=1e-2");
    LOCKSTEP(1, "compare", "a.csv", "b.csv", "--rtol", "p=1e-6", "--rtol", "1");
    LOCKSTEP(2, "compare", "a.csv", "b.csv", "--rtol", "q=1e-6", "--rtol", "1");
    assert_holds(last_run.err, "a tolerance for \"q\"");
    LOCKSTEP(1, "compare", "a.csv", "b.csv", "--ignore", "*");
}

static void the_folders_of_two_runs_pair_by_name(void **state)
{
    (void)state;
    write_text("case.json",
               "{\"grid\": [6, 4], \"tau\": 0.6, \"run\": {\"steps\": 2, \"fields_every\": 1}}");
    LOCKSTEP(0, "run", "case.json", "--device", "cpu", "--out", "one");
    LOCKSTEP(0, "run", "./case.json", "--device", "cpu", "--out", "two");
    LOCKSTEP(0, "compare", "one/", "two", "--out", ".");
    assert_check("fields.vti/CellData/velocity", "pass", "float64 [6, 4, 3]");
    SHELL(0, "mkdir one/sub two/sub; printf '\\1' >one/sub/x.bin; printf '\\2' >two/sub/x.bin");
    LOCKSTEP(1, "compare", "one", "two", "--out", ".");
    assert_check("sub/x.bin", "fail", "the bytes differ");
    LOCKSTEP(0, "compare", "one", "two", "--dtype", "uint8", "--atol", "x.bin=1");
    write_text("one/run.log", "started at 10:15\nstep 1 took 0.5 s\n");
    write_text("two/run.log", "started at 11:20\nstep 1 took 0.7 s\n");
    LOCKSTEP(0, "compare", "one", "two", "--ignore", "sub");
    write_text("one/forces.log", "t drag\n1 2.5\n");
    write_text("two/forces.log", "t drag\n1 3.5\n");
    LOCKSTEP(1, "compare", "one", "two", "--ignore", "sub", "--out", ".");
    assert_check("forces.log/drag", "fail", "2.5");
    RUN(0, "rm", "one/fields.npz");
    LOCKSTEP(1, "compare", "one", "two", "--ignore", "sub", "--out", ".");
    assert_check("fields.npz", "fail", "it is in two, but missing from one");
    RUN(0, "mkdir", "empty");
    LOCKSTEP(1, "compare", "empty", "empty");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(vtk_files_are_the_same_in_every_encoding),
        cmocka_unit_test(columns_are_the_same_however_they_are_saved),
        cmocka_unit_test(nothing_in_a_text_file_but_titles_and_comments_is_passed_over),
        cmocka_unit_test(a_long_table_keeps_every_cell_in_its_place),
        cmocka_unit_test(each_array_can_have_its_own_tolerance),
        cmocka_unit_test(the_folders_of_two_runs_pair_by_name),
    };
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
