/* `lockstep diff`, and --values and --schedules on the mock. */
#include "command_run.h"

#include <stdio.h>

#define VARIANTS installed("tests/values_variants")
#define ORDERS installed("tests/values_orders")

static const char *base(const char *arguments)
{
    static char command[5000];
    (void)snprintf(command, sizeof command, "'%s' %s", VARIANTS, arguments);
    return command;
}

#define DIFF(exit_code, base_arguments, ...)                                                       \
    LOCKSTEP(exit_code, "diff", "--out", ".", "--base", base(base_arguments), __VA_ARGS__)

static void one_ulp_is_found_among_ten_thousand_launches(void **state)
{
    (void)state;
    DIFF(0, "plain 5000", VARIANTS, "plain", "5000");
    assert_check("values", "pass", "10002 outputs have the same bits");
    DIFF(1, "plain 5000", VARIANTS, "plain", "5000", "4324");
    assert_check("values", "fail", "launch 8649 (react) differs from the base: buffer b1");
    assert_check("values", "fail", "float64 element [37]: ");
    assert_check("values", "fail", "1 ULP apart; stored by react at ");
    assert_check("values", "fail", "variants.cu:39; 1 of 256 elements differs");
    assert_holds(last_run.out, "e+16  ####");
    assert_holds(read_text("result.json"), "How the difference grows");
}

static void kernels_may_be_renamed_added_or_fused(void **state)
{
    (void)state;
    static const struct {
        const char *form, *launch;
    } forms[] = {{"renamed", "launch 19 (grow)"},
                 {"probed", "launch 27 (react)"},
                 {"renamed+probed", "launch 27 (grow)"},
                 {"fused", "launch 10 (fused)"},
                 {"fused+probed", "launch 18 (fused)"}};
    for (size_t i = 0; i < LK_COUNT(forms); i++) {
        DIFF(0, "plain 30", VARIANTS, forms[i].form, "30");
        DIFF(1, "plain 30", VARIANTS, forms[i].form, "30", "9");
        assert_check("values", "fail", forms[i].launch);
        assert_check("values", "fail", "element [37]");
        DIFF(0, "plain 30", "--rtol", "1e-9", VARIANTS, forms[i].form, "30", "1");
        char other_way[32];
        (void)snprintf(other_way, sizeof other_way, "%s 30", forms[i].form);
        DIFF(1, other_way, VARIANTS, "plain", "30", "9");
        assert_check("values", "fail", "launch 19 (react)");
    }
}

static void an_added_launch_counts_through_what_follows(void **state)
{
    (void)state;
    DIFF(1, "plain 30", VARIANTS, "capped", "30");
    assert_check("values", "fail", "only this run has launch 62 (cap)");
    DIFF(1, "plain 30", VARIANTS, "plain", "29");
    assert_check("values", "fail", "the download after launch 59");
}

static void tolerances_are_those_of_compare(void **state)
{
    (void)state;
    DIFF(1, "plain 30", "--ulp", "1000", VARIANTS, "plain", "30", "7");
    assert_true(metric("first_launch") > 30);
    DIFF(0, "plain 30", "--ulp", "1", VARIANTS, "plain", "30", "30");
    DIFF(1, "plain 30", "--ulp", "mix=1", VARIANTS, "plain", "30", "30");
    DIFF(0, "plain 30", "--ulp", "b1=1", VARIANTS, "plain", "30", "30");
    DIFF(0, "plain 30", "--ignore", "b1", VARIANTS, "plain", "30", "30");
    DIFF(2, "plain 30", "--ulp", "misspelt=1", VARIANTS, "plain", "30");
    DIFF(1, "particles 3", "--ulp", "5", VARIANTS, "particles", "4");
    assert_check("values", "fail", "int32 element [0]: 4 against 3");
}

static void what_cannot_be_compared_is_no_pass(void **state)
{
    (void)state;
    LOCKSTEP(2, "diff", VARIANTS, "plain", "3");
    RUN(3, "env", "CUDA_VISIBLE_DEVICES=", "lockstep", "diff", "--device", "gpu", "--base", "true",
        "true");
    assert_holds(last_run.err, "no GPU");
    LOCKSTEP(3, "diff", "--base", "true", VARIANTS, "plain", "3");
    assert_holds(last_run.err, "the base: ");
    DIFF(1, "plain 3; exit 4", VARIANTS, "plain", "3");
    assert_check("base", "fail", "exited with 4");
}

static void a_trace_holds_what_each_launch_wrote(void **state)
{
    (void)state;
    LOCKSTEP(0, "mock", "--trace", "bare.trace", VARIANTS, "particles", "3");
    LOCKSTEP(0, "mock", "--values", "--expect", "bare.trace", VARIANTS, "particles", "3");
    /* Neither the addresses that it stores, nor what was there before, decide. */
    DIFF(0, "particles 3", VARIANTS, "particles+shifted", "3");
    LOCKSTEP(0, "mock", "--values", "--trace", "kept.trace", VARIANTS, "rewrite", "1");
    assert_holds(read_text("kept.trace"), " values=30bdd42056afd9ed changes=0000000000000000");
    LOCKSTEP(0, "mock", "--values", "--expect", "kept.trace", VARIANTS, "rewrite", "1");
    LOCKSTEP(1, "mock", "--values", "--expect", "kept.trace", VARIANTS, "rewrite", "2");
    assert_holds(last_run.err, "copy_cells");
}

static void bits_that_depend_on_an_order_are_found(void **state)
{
    (void)state;
    static const char *const forms[] = {"blocks", "warps", "streams", "graph"};
    for (size_t i = 0; i < LK_COUNT(forms); i++) {
        LOCKSTEP(0, "mock", "--schedules", "4", "--out", ".", ORDERS, forms[i], "whole");
        assert_check("schedules", "pass", "in 4 more orders");
        LOCKSTEP(1, "mock", "--schedules", "8", "--out", ".", ORDERS, forms[i], "real");
        assert_check("schedules", "fail", "launch 2 (add<float>) differs from the plain order");
        char seed[24];
        (void)snprintf(seed, sizeof seed, "%.0f", metric("seed"));
        LOCKSTEP(1, "mock", "--schedules", "1", "--seed", seed, ORDERS, forms[i], "real");
    }
    LOCKSTEP(1, "mock", "--schedules", "1", ORDERS, "tickets", "whole");
    assert_holds(last_run.err, "kernel draw is order-dependent");
    LOCKSTEP(3, "mock", "--schedules", "2", ORDERS, "clock", "whole");
    assert_holds(last_run.err, "even in the same order");
    LOCKSTEP(2, "mock", "--seed", "2", ORDERS, "blocks", "whole");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_ulp_is_found_among_ten_thousand_launches),
        cmocka_unit_test(kernels_may_be_renamed_added_or_fused),
        cmocka_unit_test(an_added_launch_counts_through_what_follows),
        cmocka_unit_test(tolerances_are_those_of_compare),
        cmocka_unit_test(what_cannot_be_compared_is_no_pass),
        cmocka_unit_test(a_trace_holds_what_each_launch_wrote),
        cmocka_unit_test(bits_that_depend_on_an_order_are_found)};
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
