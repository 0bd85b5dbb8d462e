#include "options.h"

#include "command_run.h"

#include <lockstep/random.h>
#include <lockstep/text.h>

#include <inttypes.h>
#include <stdlib.h>

static struct {
    bool flag;
    const char *text;
    lk_words words;
    int64_t jobs;
    double number;
    int choice;
} got;

static const lk_option own[] = {{"--flag", NULL, OPTION_FLAG, &got.flag, .help = "a flag"},
                                {"--text", "WORD", OPTION_TEXT, &got.text, .help = "a text"},
                                {"--suite", "NAME", OPTION_TEXTS, &got.words, .help = "several"},
                                {0}};
static const lk_option shared[] = {
    {"-j", "N", OPTION_INTEGER, &got.jobs, "an integer", -5, 1000},
    {"--number", "X", OPTION_NUMBER, &got.number, "a number", 0, 1},
    {"--device", "automatic|graphics|mock", OPTION_CHOICE, &got.choice, .help = "a choice"},
    {0}};
static const lk_option *const tables[OPTION_TABLES] = {own, NULL, shared};

/* Splits `line` at spaces and parses it. Gives the operands, each in brackets, or the error. */
static const char *parse(const char *line, bool takes_program)
{
    static char words[2048], outcome[2048];
    char *args[256] = {0}, *rest = words;
    snprintf(words, sizeof words, "%s", line);
    for (size_t i = 0; rest; i++)
        args[i] = strsep(&rest, " ");
    memset(&got, 0, sizeof got);
    static lk_error err;
    size_t count = 0;
    if (lk_options_parse(tables, takes_program, args, &count, &err) != LK_OK) {
        assert_int_equal(err.status, LK_ERR_ARGUMENT);
        return err.message;
    }
    assert_null(args[count]);
    outcome[0] = '\0';
    for (size_t i = 0, used = 0; i < count; i++)
        used += (size_t)snprintf(outcome + used, sizeof outcome - used, "[%s]", args[i]);
    return outcome;
}

static void options_and_operands_mix(void **state)
{
    (void)state;
    assert_string_equal(parse("a --suite x --text=k=v -3 --device MOCK - --suite=y --flag", false),
                        "[a][-3][-]");
    assert_true(got.flag && got.choice == 2 && got.words.count == 2);
    assert_string_equal(got.text, "k=v");
    assert_string_equal(got.words.items[1], "y");
    assert_string_equal(parse("--text= -j -5", false), "");
    assert_true(!*got.text && got.jobs == -5);
}

static void a_program_keeps_its_own_options(void **state)
{
    (void)state;
    assert_string_equal(parse("-j2 solver --flag -- -j3", true), "[solver][--flag][--][-j3]");
    assert_true(got.jobs == 2 && !got.flag);
    assert_string_equal(parse("a -- --flag", false), "[a][--flag]");
    assert_false(got.flag);
}

static void a_bad_option_is_named_with_its_value(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"--fla", "unknown option --fla"},
        {"--flags", "unknown option --flags"},
        {"--flag=1", "--flag takes no value"},
        {"--text", "--text needs a value: WORD"},
        {"-j 1001", "-j: expected an integer from -5 to 1000, found '1001'"},
        {"-j 1.5", "found '1.5'"},
        {"-j 99999999999999999999", "expected an integer"},
        {"--number nan", "found 'nan'"},
        {"--number=", "found ''"},
        {"--number 0,5", "found '0,5'"},
        {"--device auto", "expected one of automatic|graphics|mock, found 'auto'"},
    };
    for (size_t i = 0; i < LK_COUNT(cases); i++) {
        const char *outcome = parse(cases[i][0], false);
        assert_holds(outcome, cases[i][1]);
    }
    lk_text many = {0};
    for (size_t i = 0; i <= LK_COUNT(got.words.items); i++)
        lk_text_printf(&many, "--suite=s ");
    assert_string_equal(parse(many.data, false), "--suite can be given at most 64 times");
    lk_text_free(&many);
}

static void numbers_come_back_exactly_in_either_spelling(void **state)
{
    (void)state;
    lk_random random = {1};
    for (int i = 0; i < 2000; i++) {
        const int64_t jobs = (int64_t)lk_random_below(&random, 1100) - 50;
        const double number = lk_random_uniform(&random, -0.1, 1.1);
        char line[96];
        snprintf(line, sizeof line, "-j%s%" PRId64 " x --number%s%.17g", i & 1 ? " " : "", jobs,
                 i & 2 ? " " : "=", number);
        const bool valid = jobs >= -5 && jobs <= 1000 && number >= 0 && number <= 1;
        lk_assert((strcmp(parse(line, false), "[x]") == 0) == valid, "%s", line);
        lk_assert(!valid || (got.jobs == jobs && got.number == number), "%s", line);
    }
}

static void help_lines_up(void **state)
{
    (void)state;
    char text[1024] = {0};
    FILE *stream = fmemopen(text, sizeof text, "w");
    lk_options_print(tables, stream);
    fclose(stream);
    assert_holds(text, "\n  --text WORD                 a text\n");
    assert_holds(text, "|mock\n                              a choice\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(options_and_operands_mix),
        cmocka_unit_test(a_program_keeps_its_own_options),
        cmocka_unit_test(a_bad_option_is_named_with_its_value),
        cmocka_unit_test(numbers_come_back_exactly_in_either_spelling),
        cmocka_unit_test(help_lines_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
