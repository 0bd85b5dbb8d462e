/* Storing traces and comparing them. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>
#include <lockstep/assert.h>
#include <lockstep/random.h>
#include <lockstep/scratch.h>
#include <lockstep/trace.h>

static const lk_mock_op ops[] = {
    {.line = "create stream s1"}, {.line = "sync stream=s1"}, {.line = "sync"}};
static const lk_mock_record record = {.ops = ops, .op_count = LK_COUNT(ops)};

static lk_path folder, file;

static int make_folder(void **state)
{
    (void)state;
    return lk_scratch_create(&folder, NULL) || lk_path_format(&file, NULL, "%s/t.gz", folder.text);
}

static int remove_folder(void **state)
{
    (void)state;
    lk_scratch_remove(&folder);
    return 0;
}

static lk_status compare_with(const char *text, lk_trace_difference *difference, lk_error *err)
{
    LK_TRY(lk_file_write(file.text, text, strlen(text), err));
    return lk_trace_compare_record(file.text, &record, difference, err);
}

static void a_gzipped_trace_reads_back_unless_it_is_cut_short(void **state)
{
    (void)state;
    lk_trace_difference difference = {0};
    lk_assert_ok(lk_trace_write(&record, file.text, LK_ERR));
    lk_assert_ok(lk_trace_compare_record(file.text, &record, &difference, LK_ERR));
    assert_false(difference.differs);
    assert_int_equal(difference.operations, 3);
    assert_int_equal(truncate(file.text, 30), 0);
    lk_assert_fails(lk_trace_compare_record(file.text, &record, &difference, LK_ERR), LK_ERR_INPUT,
                    "cannot read");
}

static void the_marks_of_an_editor_do_not_count(void **state)
{
    (void)state;
    lk_trace_difference difference = {0};
    lk_assert_ok(
        compare_with("\xEF\xBB\xBF# golden\r\nlockstep-trace 1\r\n\r\n  create stream s1 \r\n"
                     "sync stream=s1\r\nsync",
                     &difference, LK_ERR));
    assert_false(difference.differs);
}

static void the_first_difference_is_placed_and_a_missing_end_is_one(void **state)
{
    (void)state;
    lk_trace_difference difference = {0};
    lk_assert_ok(compare_with("lockstep-trace 1\ncreate stream s1\n\nsync stream=s2\nsync\n",
                              &difference, LK_ERR));
    assert_int_equal(difference.line, 4);
    assert_non_null(strstr(difference.context, "  create stream s1\n- sync stream=s2\n"));
    assert_non_null(strstr(difference.context, "+ sync stream=s1\n"));
    lk_assert_ok(
        compare_with("lockstep-trace 1\ncreate stream s1\nsync stream=s1\n", &difference, LK_ERR));
    assert_true(difference.differs);
    assert_non_null(strstr(difference.summary, "expected (the end of the trace), but found sync"));
}

static void other_files_and_versions_are_refused(void **state)
{
    (void)state;
    lk_trace_difference difference = {0};
    lk_assert_fails(compare_with("", &difference, LK_ERR), LK_ERR_INPUT, "is not a trace");
    lk_assert_fails(compare_with("lockstep-trace 2\n", &difference, LK_ERR), LK_ERR_INPUT,
                    "version 2");
}

static void no_changed_letter_passes(void **state)
{
    (void)state;
    static const char clean[] = "lockstep-trace 1\ncreate stream s1\nsync stream=s1\nsync\n";
    lk_random random = {1};
    for (int i = 0; i < 500; i++) {
        char text[sizeof clean];
        lk_trace_difference difference = {0};
        memcpy(text, clean, sizeof text);
        const size_t at = lk_random_below(&random, sizeof clean - 1);
        text[at] = (char)('!' + lk_random_below(&random, 255 - '!'));
        const bool passes = compare_with(text, &difference, NULL) == LK_OK && !difference.differs;
        lk_assert(passes == (text[at] == clean[at]), "byte %zu changed to %d", at, text[at]);
    }
}

#define GPU "# recorded on a GPU\n"
#define LAUNCH "launch k stream=s1 grid=1x1x1 block=1x1x1 args=(b1,b2)"

static lk_trace_difference compare_texts(const char *expected, const char *found)
{
    const char *const texts[] = {expected, found};
    lk_path paths[2];
    for (int i = 0; i < 2; i++) {
        char text[512];
        const int length = snprintf(text, sizeof text, "lockstep-trace 1\n%s\n", texts[i]);
        lk_assert_ok(lk_path_format(&paths[i], LK_ERR, "%s/%d.trace", folder.text, i));
        lk_assert_ok(lk_file_write(paths[i].text, text, (size_t)length, LK_ERR));
    }
    lk_trace_difference difference = {0};
    lk_assert_ok(lk_trace_compare(paths[0].text, paths[1].text, &difference, LK_ERR));
    return difference;
}

static void only_what_both_places_can_know_is_compared(void **state)
{
    (void)state;
    static const struct {
        const char *one, *other;
        bool differs;
    } pairs[] = {
        {LAUNCH " reads=b1 writes=b2", GPU LAUNCH, false},
        {LAUNCH " reads=b1 writes=b2", LAUNCH, true},
        {LAUNCH " reads=b1 writes=b2", GPU LAUNCH "0", true},
        {LAUNCH " writes=b2 values=1 changes=2", LAUNCH " writes=b2", false},
        {LAUNCH " values=1 changes=2", LAUNCH " values=1 changes=3", false},
        {LAUNCH " values=1 changes=2", LAUNCH " values=4 changes=2", true},
        {LAUNCH " values=1 changes=2 # \"step\"", GPU LAUNCH " changes=2", false},
        {LAUNCH " values=1 changes=2", GPU LAUNCH " changes=3", true},
        {"call cublasDdot stream=s1\nsync", GPU "call cublas stream=s1\nsync", false},
        {"call cublasDdot stream=s1\nsync", "sync", true},
        {"launch k args=({host,b1})", "launch k args=({0x3,_,b1}) former=({host,b1})", false},
        {"launch k args=({host,b1})", "launch k args=({0x3,_,b1})", true},
        {"launch k args=({sum:1}) writes=b1", "launch k args=({sum:2}) former=({sum:1}) writes=b1",
         false},
        {"launch k args=({sum:2})", "launch k args=({sum:2}) former=({sum:1})", false},
        {"launch k args=({sum:3})", "launch k args=({sum:2}) former=({sum:1})", true},
        {"launch j args=({sum:1})", "launch k args=({sum:2}) former=({sum:1})", true},
        {"launch k args=({0x4,_,b1})", "launch k args=({0x3,_,b1})", true},
        {"sync # in a library\nfree b1", GPU "free b1", false},
        {"launch k args=({b1,b2,sum:1})", GPU "launch k args=({b1,host,b2,sum:2f})", false},
        {"launch k args=({b1,b2,sum:1})", GPU "launch k args=({b2,b1,sum:1})", true},
        {"launch k args=({b1,b2,sum:1})", "launch k args=({b1,b2,sum:2})", true},
        {"launch k args=({b1,0x1})", GPU "launch k args=({host,b1,0x1})", true},
        {"sync e1\nsync", GPU "sync e1 # query\nsync", false},
        {"sync", GPU "sync e1 # query\nsync", false},
        {"sync e1\nsync", GPU "sync e1 # query\nsync e1\nsync", false},
        {"sync", GPU "sync e1\nsync", true}};
    for (size_t i = 0; i < LK_COUNT(pairs); i++)
        lk_assert(compare_texts(pairs[i].one, pairs[i].other).differs == pairs[i].differs &&
                      compare_texts(pairs[i].other, pairs[i].one).differs == pairs[i].differs,
                  "pair %zu", i);
}

static void the_launch_that_wrote_other_values_is_named(void **state)
{
    (void)state;
    const lk_trace_difference difference =
        compare_texts(LAUNCH " changes=1\nsync\n" LAUNCH " changes=2",
                      LAUNCH " changes=1\nsync\n" LAUNCH " changes=3");
    assert_non_null(strstr(difference.summary, "line 4: launch 2, of k, wrote other values"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_gzipped_trace_reads_back_unless_it_is_cut_short),
        cmocka_unit_test(the_marks_of_an_editor_do_not_count),
        cmocka_unit_test(the_first_difference_is_placed_and_a_missing_end_is_one),
        cmocka_unit_test(other_files_and_versions_are_refused),
        cmocka_unit_test(only_what_both_places_can_know_is_compared),
        cmocka_unit_test(the_launch_that_wrote_other_values_is_named),
        cmocka_unit_test(no_changed_letter_passes)};
    return cmocka_run_group_tests(tests, make_folder, remove_folder);
}
