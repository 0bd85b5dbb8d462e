/* Whole text files, JSON that people write, and JSON that programs write. */
#include <lockstep/file.h>
#include <lockstep/input.h>
#include <lockstep/json_input.h>
#include <lockstep/program_json.h>
#include <lockstep/random.h>

#include <jansson.h>
#include <math.h>
#include <setjmp.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include <cmocka.h>

static const char path[] = "input_test.txt";
static lk_error err;

static void assert_message(const char *words)
{
    if (!strstr(err.message, words))
        fail_msg("expected \"%s\" in: %s", words, err.message);
}

static void assert_refused(size_t limit, const char *words)
{
    lk_text text = {0};
    assert_int_not_equal(lk_input_read(path, limit, &text, &err), LK_OK);
    assert_null(text.data);
    assert_message(words);
    assert_message(path);
}

static void text_reads_back_plain_or_gzipped_up_to_its_limit(void **state)
{
    (void)state;
    static char bytes[3 + 150000] = "\xef\xbb\xbf";
    lk_random random = {1};
    for (size_t i = 3; i < sizeof bytes; i++)
        bytes[i] = (char)(1 + lk_random_below(&random, 255));
    static const size_t sizes[] = {1, 65533, 65536, 65537, 150000};
    for (size_t i = 0; i < 4 * LK_COUNT(sizes); i++) {
        const size_t size = sizes[i / 4], mark = i % 2 ? 3 : 0;
        gzFile file = gzopen(path, i & 2 ? "wb1" : "wbT");
        assert_int_equal(gzfwrite(bytes + 3 - mark, 1, size + mark, file), size + mark);
        assert_int_equal(gzclose(file), Z_OK);
        lk_text text = {0};
        assert_int_equal(lk_input_read(path, size, &text, &err), LK_OK);
        assert_int_equal(text.length, size);
        assert_memory_equal(text.data, bytes + 3, size);
        lk_text_free(&text);
        assert_refused(size - 1, "larger than the limit");
    }
    assert_int_equal(truncate(path, 100000), 0);
    assert_refused(sizeof bytes, "truncated or corrupt");
}

static void what_is_no_text_is_refused(void **state)
{
    (void)state;
    assert_int_equal(lk_file_write(path, "\xff\xfe{\0}", 6, &err), LK_OK);
    assert_refused(100, "UTF-16");
    assert_int_equal(unlink(path), 0);
    assert_refused(100, "cannot open");
    lk_text text = {0};
    assert_int_equal(lk_input_read(".", 100, &text, &err), LK_ERR_IO);
}

typedef struct {
    double tau, centre[2];
    int64_t cells;
    int model;
    bool quiet;
    char name[16];
} settings;

static lk_status read_settings(const char *text, settings *s)
{
    lk_json_file file;
    const lk_json root = lk_json_parse(&file, "case.json", text);
    lk_json_keys(root, "tau, cells, model, quiet, name, bodies");
    *s = (settings){.tau = lk_json_number(lk_json_need(root, "tau"), 0.5, 2, 1), .centre = {7, 7}};
    s->cells = lk_json_integer(lk_json_get(root, "cells"), 1, INT64_MAX, 64);
    s->model = lk_json_choice(lk_json_get(root, "model"), "mrt, bgk", 0);
    s->quiet = lk_json_boolean(lk_json_get(root, "quiet"), false);
    snprintf(s->name, sizeof s->name, "%s", lk_json_string(lk_json_get(root, "name"), "none"));
    const lk_json bodies = lk_json_get(root, "bodies");
    for (size_t i = 0, count = lk_json_length(bodies, 1, 2); i < count; i++)
        lk_json_numbers(lk_json_get(lk_json_item(bodies, i), "centre"), 2, 0, 9, s->centre);
    return lk_json_close(&file, &err);
}

static const char full[] = "{\"Tau\": 2, \"cells\": 1e3, \"model\": \"BGK\", \"quiet\": true,\n"
                           " \"name\": \"duct\", \"bodies\": [{}, {\"centre\": [0, 1.5]}]}";

static void values_are_read_in_any_case_and_absent_ones_fall_back(void **state)
{
    (void)state;
    settings s;
    assert_int_equal(read_settings(full, &s), LK_OK);
    assert_true(s.tau == 2 && s.cells == 1000 && s.model == 1 && s.quiet && s.centre[1] == 1.5);
    assert_string_equal(s.name, "duct");
    assert_int_equal(read_settings("{\"tau\": 0.5}", &s), LK_OK);
    assert_true(s.cells == 64 && s.model == 0 && !s.quiet && s.centre[0] == 7);
    assert_int_equal(read_settings("{\"tau\": 1, \"cells\": 9007199254740993}", &s), LK_OK);
    assert_int_equal(s.cells, 9007199254740993);
}

static void the_first_fault_is_named_with_its_place(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"{\"tau\": 1,\n}", "line 2, column 1: not valid JSON"},
        {"[]", "expected an object, found []"},
        {"{}", "tau: missing"},
        {"{\"tau\": 1, \"tau\": 1}", "duplicate object key"},
        {"{\"tau\": 1, \"TAU\": 1}", "tau: given twice"},
        {"{\"tau\": 1, \"cell\": 1}", "cell: unknown key; the keys here are tau, cells"},
        {"{\"tau\": \"1\", \"cells\": 0}", "tau: expected a number, found \"1\""},
        {"{\"tau\": 0.49}", "tau: expected a number from 0.5 to 2, found 0.49"},
        {"{\"tau\": 1, \"cells\": 1.5}", "cells: expected an integer"},
        {"{\"tau\": 1, \"cells\": 1e300}", "cells: expected an integer"},
        {"{\"tau\": 1, \"model\": \"bg\"}", "model: expected one of mrt, bgk"},
        {"{\"tau\": 1, \"quiet\": 1}", "quiet: expected true or false"},
        {"{\"tau\": 1, \"name\": null}", "name: expected a string, found null"},
        {"{\"tau\": 1, \"bodies\": []}", "bodies: expected an array of 1 to 2 items"},
        {"{\"tau\": 1, \"bodies\": [{}, {\"centre\": [1, 10]}]}", "bodies[1].centre[1]: expected"},
    };
    for (size_t i = 0; i < LK_COUNT(cases); i++) {
        assert_int_equal(read_settings(cases[i][0], &(settings){0}), LK_ERR_INPUT);
        assert_message("case.json");
        assert_message(cases[i][1]);
    }
    static char deep[5000];
    memset(deep, '[', sizeof deep - 1);
    assert_int_equal(read_settings(deep, &(settings){0}), LK_ERR_INPUT);
    assert_message("maximum parsing depth");
}

static void damaged_json_never_yields_a_value_out_of_range(void **state)
{
    (void)state;
    static const char alphabet[] = "{}[]\",:-.e019 tn";
    lk_random random = {2};
    int accepted = 0;
    for (int i = 0; i < 5000; i++) {
        char text[sizeof full];
        memcpy(text, full, sizeof full);
        text[lk_random_below(&random, sizeof full - 1)] =
            alphabet[lk_random_below(&random, sizeof alphabet)];
        settings s;
        if (read_settings(text, &s) == LK_OK)
            accepted++;
        else
            assert_message("case.json");
        assert_true(s.tau >= 0.5 && s.tau <= 2 && s.cells >= 1 && s.centre[1] >= 0 &&
                    s.centre[1] <= 9);
    }
    assert_true(accepted >= 100 && accepted <= 2500);
}

static void bare_nan_and_infinity_read_as_null_outside_strings(void **state)
{
    (void)state;
    lk_json_file file;
    const lk_json root = lk_program_json_parse(
        &file, "a.json", "{\"v\": [NaN,-Infinity, inf, -nan, null, -1], \"s\": \"\\\" NaN\"}");
    char compact[64] = {0};
    const size_t length = json_dumpb(root.value, compact, sizeof compact, JSON_COMPACT);
    assert_true(length > 0 && length < sizeof compact);
    assert_string_equal(compact, "{\"v\":[null,null,null,null,null,-1.0],\"s\":\"\\\" NaN\"}");
    assert_int_equal(lk_json_close(&file, &err), LK_OK);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_reads_back_plain_or_gzipped_up_to_its_limit),
        cmocka_unit_test(what_is_no_text_is_refused),
        cmocka_unit_test(values_are_read_in_any_case_and_absent_ones_fall_back),
        cmocka_unit_test(the_first_fault_is_named_with_its_place),
        cmocka_unit_test(damaged_json_never_yields_a_value_out_of_range),
        cmocka_unit_test(bare_nan_and_infinity_read_as_null_outside_strings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
