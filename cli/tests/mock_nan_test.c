/* `lockstep mock --nan`. */
#include "command_run.h"

#include <unistd.h>

#define PROGRAM installed("tests/values_not_finite")

typedef struct {
    const char *form, *x, *y;
    const char *words; /* of the finding; NULL for none */
} expression;

static void judge(const expression *each, size_t count)
{
    for (const expression *end = each + count; each < end; each++)
        for (int wide = 0; wide < 2; wide++) {
            const char *complaint = run_command(
                each->words ? 1 : 0, (const char *const[]){"lockstep", "mock", "--nan", PROGRAM,
                                                           wide ? "double" : "float", each->form,
                                                           each->x, each->y, NULL});
            lk_assert(!complaint, "%s(%s, %s), wide %d: %s", each->form, each->x, each->y, wide,
                      complaint);
            if (each->words)
                assert_holds(last_run.err, each->words);
        }
}

static void a_finding_has_its_thread_line_and_operands(void **state)
{
    (void)state;
    LOCKSTEP(0, "mock", PROGRAM, "float", "divide", "-3", "0");
    LOCKSTEP(1, "mock", "--nan", "--out", ".", PROGRAM, "float", "divide", "-3", "0");
    assert_check("findings", "fail", "nan: kernel compute<float>");
    assert_check("findings", "fail", "thread (0,0,0) of block (0,0,0) at ");
    assert_check("findings", "fail", "not_finite.cu:");
    assert_check("findings", "fail", "makes an infinity in div.rn.f32 from -3 and 0; it reaches");
    LOCKSTEP(0, "mock", "--nan", "--allow", "nan", PROGRAM, "float", "divide", "-3", "0");
    LOCKSTEP(2, "mock", "--nan", "--no-exec", PROGRAM, "float", "divide", "-3", "0");
}

static void it_tells_whether_the_value_reached_memory(void **state)
{
    (void)state;
    static const expression cases[] = {{"divide", "0", "0", "a NaN in div"},
                                       {"vanish", "0", "0", "does not reach memory"},
                                       {"branch", "0", "0", "does not reach memory"},
                                       {"shared", "0", "0", "it reaches memory"},
                                       {"atomic", "3e38", "0", "from 3e+38 and 3e+38"}};
    judge(cases, LK_COUNT(cases));
    LOCKSTEP(1, "mock", "--nan", PROGRAM, "double", "narrow", "1e300", "0");
    assert_holds(last_run.err, "cvt.rn.f32.f64 from 1e+300");
}

static void maths_functions_make_them_too(void **state)
{
    (void)state;
    static const expression cases[] = {
        {"sqrt", "-1", "0", "from -1"},
        {"log", "0", "0", "an infinity in the logarithm"},
        {"log", "-1", "0", "a NaN in the log"},
        {"log1p", "-1", "0", "an infinity"},
        {"log1p", "-2", "0", "a NaN"},
        {"exp", "1000", "0", "an infinity"},
        {"exp2", "2000", "0", "an infinity"},
        {"expm1", "1000", "0", "an infinity"},
        {"pow", "-2", "0.5", "a fractional"},
        {"pow", "0", "-1", "a negative power of zero"},
        {"pow", "1e30", "20", "an infinity"},
        {"acos", "2", "0", "a NaN"},
        {"asin", "2", "0", "a NaN"},
        {"cosh", "1000", "0", "an infinity"},
        {"sinh", "1000", "0", "an infinity"},
        {"fmod", "1", "0", "a division by zero"},
        {"fmod", "3", "-0", "a division by zero"},
    };
    judge(cases, LK_COUNT(cases));
}

static void what_is_carried_along_or_thrown_away_is_clean(void **state)
{
    (void)state;
    static const expression cases[] = {
        {"divide", "nan", "0", NULL},      {"divide", "inf", "2", NULL},
        {"guarded", "1e30", "0", NULL},    {"mask", "0", "0", NULL},
        {"maximum", "0", "1", NULL},       {"log", "1e38", "0", NULL},
        {"exp", "-1000", "0", NULL},       {"pow", "1e30", "-20", NULL},
        {"pow", "0", "3", NULL},           {"pow", "2", "inf", NULL},
        {"pow", "-2", "3", NULL},          {"tanh", "1000", "0", NULL},
        {"fmod", "5", "2", NULL},          {"asin", "1", "0", NULL},
        {"acos", "-1", "0", NULL},         {"expm1", "-1000", "0", NULL},
        {"fmod", "5", "nan", NULL},        {"own_pole", "0", "0", NULL},
        {"own_nan", "0", "1", NULL},       {"log_mask", "0", "1", NULL},
        {"fast_exp", "-3.4e38", "0", NULL}};
    judge(cases, LK_COUNT(cases));
}

/* The program lists the calls that make a NaN or an infinity, and can make any one of them, or all
 * the others. */
static void judge_maths_functions(const char *program)
{
    LOCKSTEP(0, "mock", "--quiet", "--compute-capability", "10.0", program, "list", "faulty.txt");
    LOCKSTEP(0, "mock", "--nan", "--compute-capability", "10.0", program, "all-but", "faulty.txt");
    char *list = strdup(read_text("faulty.txt")), *rest = list;
    size_t count = 0;
    for (const char *line; (line = strsep(&rest, "\n")) != NULL; count += *line == '*') {
        if (*line != '*')
            continue;
        const char *complaint = run_command(
            1, (const char *const[]){"lockstep", "mock", "--nan", "--compute-capability", "10.0",
                                     program, "one", line + 1, NULL});
        lk_assert(!complaint, "%s was not found", line + 1);
        assert_holds(last_run.err, "nan: kernel apply");
    }
    free(list);
    lk_assert(count > 150, "only %zu kinds of call gave what is not finite", count);
}

static void every_maths_function_is_judged_by_its_arguments_and_result(void **state)
{
    (void)state;
    judge_maths_functions(installed("tests/values_maths_functions"));
}

static void so_is_it_for_newer_architectures(void **state)
{
    (void)state;
    const char *program = installed("tests/values_newer_maths_functions");
    if (access(program, X_OK) != 0) {
        print_message("this nvcc does not know compute_100\n");
        skip();
    }
    judge_maths_functions(program);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_finding_has_its_thread_line_and_operands),
        cmocka_unit_test(it_tells_whether_the_value_reached_memory),
        cmocka_unit_test(maths_functions_make_them_too),
        cmocka_unit_test(every_maths_function_is_judged_by_its_arguments_and_result),
        cmocka_unit_test(so_is_it_for_newer_architectures),
        cmocka_unit_test(what_is_carried_along_or_thrown_away_is_clean)};
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
