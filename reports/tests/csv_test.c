#include <lockstep/csv_reader.h>
#include <lockstep/csv_writer.h>
#include <lockstep/file.h>
#include <lockstep/number.h>
#include <lockstep/random.h>
#include <lockstep/text.h>

#include <math.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include <cmocka.h>

static const char *const names[] = {"time_s", "name"};
static const lk_csv_header header = {names, 2, 2};
static lk_error err;

/* The rows of csv_test.csv as "line:name=time ", followed by the error if there is one. */
static const char *read_saved(void)
{
    static char summary[2048];
    lk_text rows = {0};
    lk_csv *csv = NULL;
    lk_status status = lk_csv_open("csv_test.csv", header, &csv, &err);
    bool found = true;
    while (status == LK_OK && (status = lk_csv_next(csv, &found, &err)) == LK_OK && found) {
        const size_t column = lk_csv_column(csv, "time_s");
        double time = 0;
        status = lk_csv_locate(csv, column, lk_csv_number(csv, column, &time, &err), &err);
        if (status == LK_OK)
            lk_text_printf(&rows, "%zu:%s=%g ", lk_csv_line(csv),
                           lk_csv_field(csv, lk_csv_column(csv, "name")), time);
    }
    snprintf(summary, sizeof summary, "%s%s", lk_text_string(&rows), status ? err.message : "");
    lk_csv_close(csv);
    lk_text_free(&rows);
    return summary;
}

static const char *read_text(const char *text)
{
    assert_int_equal(lk_file_write("csv_test.csv", text, strlen(text), &err), LK_OK);
    return read_saved();
}

static void files_are_read_as_people_save_them(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"name,time_s\na,0.5\nb,1e3", "2:a=0.5 3:b=1000 "},
        {"\xEF\xBB\xBFname,time_s\r\na,0.5\r\n\r\n,\r\nb,2\r\n", "2:a=0.5 5:b=2 "},
        {"name,time_s\ra,0.5\rb,2\r", "2:a=0.5 3:b=2 "},
        {"sep=;\nA 5\" title\nName;Time S\na;0,5\nb;1.234,5\nc;1,234\n",
         "4:a=0.5 5:b=1234.5 6:c=1.234 "},
        {"time_s\tname\n0.5\ta b\n1,234\tc\n", "2:a b=0.5 3:c=1234 "},
        {"name,time_s\n\"a\n\"\"b\"\"\",\"0,5\"\nc,1\n", "2:a\n\"b\"=0.5 4:c=1 "},
        {"name, time_s\n \"a\" , 0.5\n", "2:a=0.5 "},
        {"name,time_s\n a , 0.5 \n", "2: a =0.5 "},
        {"time_s,name,time_s,TIME_S\n1,a,2,3\n", "2:a=2 "},
        {"name;time_s;other\na;1.234;0,5\n", "2:a=1234 "},
    };
    for (size_t i = 0; i < LK_COUNT(cases); i++)
        assert_string_equal(read_text(cases[i][0]), cases[i][1]);
}

static void faults_name_their_cause_and_place(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", "csv_test.csv is empty"},
        {"a,b\n1,2\n", "is a CSV header with time_s and name"},
        {"name,time_s\na,\"1,234\"\n", "line 2, column time_s: the comma in \"1,234\" could mark"},
        {"name;time_s\na;0.5\nb;0,5\n", "line 3, column time_s: \"0,5\" has ',' as its decimal"},
        {"name,time_s\na,0x10\n", "expected a number, found \"0x10\""},
        {"name,time_s\na\n", "the row ends after 1 of 2 fields"},
        {"name,time_s\na,1\n\"b,2\nc,3\n", "line 3: the quote in field 1 is never closed"},
        {"name,time_s\na,1\"\n", "line 2: misplaced quote in field 2"},
    };
    for (size_t i = 0; i < LK_COUNT(cases); i++)
        if (!strstr(read_text(cases[i][0]), cases[i][1]))
            fail_msg("case %zu gave: %s", i, read_saved());
    assert_int_equal(lk_file_write("csv_test.csv", "\xff\xfen\0a\0", 6, &err), LK_OK);
    assert_non_null(strstr(read_saved(), "UTF-16"));
}

static void gzip_is_read_and_its_truncation_noticed(void **state)
{
    (void)state;
    gzFile file = gzopen("csv_test.csv", "wb");
    gzputs(file, "name,time_s\na,0.5\n");
    gzflush(file, Z_FINISH);
    const long size = gzoffset(file);
    assert_int_equal(gzclose(file), Z_OK);
    assert_string_equal(read_saved(), "2:a=0.5 ");
    assert_int_equal(truncate("csv_test.csv", size - 2), 0);
    assert_non_null(strstr(read_saved(), "truncated"));
}

static void rows_past_the_limits_are_refused(void **state)
{
    (void)state;
    lk_text text = {0};
    lk_text_printf(&text, "name,time_s\n");
    for (int i = 0; i < LK_CSV_MAX_FIELDS; i++)
        lk_text_append(&text, "1,", 2);
    assert_non_null(strstr(read_text(text.data), "line 2: a row may hold at most"));
    while (text.length <= LK_CSV_MAX_ROW_BYTES + 100 && !text.failed)
        lk_text_printf(&text, "%4096d", 1);
    assert_non_null(strstr(read_text(text.data), "line 2: a line may hold at most 16 MiB"));
    lk_text_free(&text);
}

static double random_double(lk_random *random)
{
    const double value = lk_random_uniform(random, -1, 1);
    const int range = lk_random_below(random, 2) ? 1000 : 40;
    return ldexp(value, (int)lk_random_below(random, 2 * (uint64_t)range) - range);
}

static void random_row(lk_random *random, char name[12], double *time)
{
    const size_t length = 1 + lk_random_below(random, 11);
    for (size_t i = 0; i < length; i++)
        name[i] = "ab ,;\"\n"[lk_random_below(random, 7)];
    name[length] = '\0';
    *time = random_double(random);
}

/* The file is several times the size of the reader's buffer. */
static void what_is_written_reads_back_bit_for_bit(void **state)
{
    (void)state;
    enum { ROWS = 15000 };
    char name[12];
    double want, got;
    lk_output output;
    assert_int_equal(lk_output_open(&output, "csv_test.csv", &err), LK_OK);
    fputs("name,time_s\n", output.stream);
    lk_csv_writer writer = {.stream = output.stream};
    lk_random random = {31};
    for (int row = 0; row < ROWS; row++) {
        random_row(&random, name, &want);
        lk_csv_write_text(&writer, name);
        lk_csv_write_number(&writer, want);
        lk_csv_end_row(&writer);
    }
    assert_int_equal(lk_output_commit(&output, &err), LK_OK);

    lk_csv *csv = NULL;
    assert_int_equal(lk_csv_open("csv_test.csv", header, &csv, &err), LK_OK);
    random = (lk_random){31};
    int rows = 0;
    for (bool found; lk_csv_next(csv, &found, &err) == LK_OK && found; rows++) {
        random_row(&random, name, &want);
        assert_string_equal(lk_csv_field(csv, 0), name);
        assert_int_equal(lk_csv_number(csv, 1, &got, &err), LK_OK);
        assert_memory_equal(&got, &want, sizeof got);
    }
    assert_int_equal(rows, ROWS);
    lk_csv_close(csv);
}

static void text_never_becomes_a_formula(void **state)
{
    (void)state;
    char text[64] = {0};
    lk_csv_writer writer = {.stream = fmemopen(text, sizeof text, "w")};
    lk_csv_write_text(&writer, "=1+\"2\"");
    lk_csv_write_text(&writer, " @x");
    lk_csv_write_text(&writer, "e-");
    lk_csv_write_number(&writer, -0.1);
    lk_csv_write_integer(&writer, -7);
    lk_csv_end_row(&writer);
    assert_int_equal(fclose(writer.stream), 0);
    assert_string_equal(text, "\"'=1+\"\"2\"\"\",\"' @x\",e-,-0.1,-7\n");
}

static void numbers_round_as_strtod_does(void **state)
{
    (void)state;
    static const char *const formats[] = {"%.*g", "%.*f", "%+.*E"};
    lk_random random = {32};
    for (int round = 0; round < 30000; round++) {
        char text[400];
        snprintf(text, sizeof text, formats[round % 3], (int)lk_random_below(&random, 22),
                 random_double(&random));
        const double want = strtod(text, NULL);
        double got;
        assert_true(lk_number_parse(text, '.', &got));
        assert_memory_equal(&got, &want, sizeof got);
    }
}

static void only_well_formed_numbers_are_taken(void **state)
{
    (void)state;
    double value;
    int64_t whole;
    static const char *const bad[] = {"",    "-",   ".",     "1e",       "e5",     "1.2.3", "1 2",
                                      "1,2", "--1", "0,123", "1234,567", "1,2345", "nano",  "5 ms"};
    for (size_t i = 0; i < LK_COUNT(bad); i++)
        assert_false(lk_number_parse(bad[i], '.', &value));
    assert_true(lk_number_parse("-Infinity", '.', &value) && isinf(value) && value < 0);
    assert_true(lk_number_parse("1e99999999999", '.', &value) && isinf(value));
    assert_true(lk_number_parse("1\u202f234,5", ',', &value) && value == 1234.5);
    assert_true(lk_number_parse_integer("2.508.800", ',', &whole) && whole == 2508800);
    assert_false(lk_number_parse_integer("1.0", '.', &whole));
    assert_false(lk_number_parse_integer("9223372036854775808", '.', &whole));
    assert_false(lk_number_parse_integer("18446744073709551617", '.', &whole));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_are_read_as_people_save_them),
        cmocka_unit_test(faults_name_their_cause_and_place),
        cmocka_unit_test(gzip_is_read_and_its_truncation_noticed),
        cmocka_unit_test(rows_past_the_limits_are_refused),
        cmocka_unit_test(what_is_written_reads_back_bit_for_bit),
        cmocka_unit_test(text_never_becomes_a_formula),
        cmocka_unit_test(numbers_round_as_strtod_does),
        cmocka_unit_test(only_well_formed_numbers_are_taken),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
