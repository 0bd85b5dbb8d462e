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

static void what_transfers_leave_in_managed_memory_is_compared(void **state)
{
    (void)state;
    static const struct {
        const char *form, *words;
    } forms[] = {{"managed+last", "the memset after launch 1 differs from the base: buffer b1"},
                 {"managed+first", "element [128]"},
                 {"managed+copy", "the copy after launch 0 differs from the base: buffer b3"},
                 {"managed+upload", "the upload after launch 1 differs from the base: buffer b3"}};
    for (size_t i = 0; i < LK_COUNT(forms); i++) {
        char arguments[32];
        (void)snprintf(arguments, sizeof arguments, "%s 1", forms[i].form);
        DIFF(0, arguments, VARIANTS, forms[i].form, "1");
        DIFF(1, arguments, VARIANTS, forms[i].form, "2");
        assert_check("values", "fail", forms[i].words);
    }
    DIFF(1, "managed+last 1", VARIANTS, "managed", "1");
    DIFF(1, "managed 1", VARIANTS, "managed+last", "1");
    DIFF(1, "managed+copy 1", VARIANTS, "managed", "1");
    DIFF(1, "managed 1", VARIANTS, "managed+copy", "1");
    DIFF(1, "managed+copy+cleared 1", VARIANTS, "managed+copy+cleared", "2");
    DIFF(0, "managed+last 1", VARIANTS, "managed+by-kernel", "1");
    DIFF(1, "managed+last 1", VARIANTS, "managed+by-kernel", "2");
    DIFF(0, "managed+last 1", "--ignore", "memset", VARIANTS, "managed+last", "2");
    DIFF(0, "managed 1", VARIANTS, "managed+by-host", "1");
    DIFF(0, "managed+input 1", VARIANTS, "managed+input", "2");
}

static void a_split_launch_is_compared_in_every_step(void **state)
{
    (void)state;
    static const char *const forms[] = {"fill+halves", "fill+halves+renamed"};
    for (size_t i = 0; i < LK_COUNT(forms); i++) {
        DIFF(0, "fill 12", VARIANTS, forms[i], "12");
        DIFF(1, "fill 12", VARIANTS, forms[i], "12", "10");
        assert_check("values", "fail", "where it is launch 10 (fill)");
    }
}

static void fusing_leaves_out_a_part_of_a_pool(void **state)
{
    (void)state;
    DIFF(0, "pool 8", VARIANTS, "pool+fused", "8");
    DIFF(1, "pool 8", VARIANTS, "pool+fused", "8", "5");
    assert_check("values", "fail", "launch 6 (fused)");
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
    DIFF(1, "tagged 3", "--atol", "1e-9", VARIANTS, "tagged", "4");
    assert_check("values", "fail", "int32 element [1]: 4 against 3");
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

static void padding_is_no_part_of_a_trace(void **state)
{
    (void)state;
    LOCKSTEP(0, "mock", "--trace", "one.trace", VARIANTS, "padded", "17", "1");
    LOCKSTEP(0, "mock", "--trace", "other.trace", VARIANTS, "padded", "34", "1");
    RUN(0, "cmp", "one.trace", "other.trace");
    LOCKSTEP(0, "mock", "--expect", "one.trace", VARIANTS, "padded", "34", "1");
    LOCKSTEP(1, "mock", "--expect", "one.trace", VARIANTS, "padded", "17", "2");

    /* As release 0.1 stored it. */
    write_text("former.trace",
               "lockstep-trace 1\n"
               "alloc b1 kind=device bytes=2048\n"
               "memset stream=legacy value=0x00 to=b1 bytes=2048\n"
               "sync\n"
               "launch weigh<1> stream=legacy grid=1x1x1 block=256x1x1 "
               "args=({0x11111101,0x11111111,b1,0x100,0x11111111,0x0,0x3ff00000}) writes=b1\n"
               "launch weigh<20> stream=legacy grid=1x1x1 block=256x1x1 "
               "args=({b1,sum:4f203af2e1fdd801}) writes=b1\n"
               "sync\n"
               "download stream=legacy from=b1 to=host bytes=2048 blocking=yes\n"
               "free b1\n");
    LOCKSTEP(0, "mock", "--expect", "former.trace", VARIANTS, "padded", "17", "1");
    LOCKSTEP(1, "mock", "--expect", "former.trace", VARIANTS, "padded", "17", "2");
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
        cmocka_unit_test(what_transfers_leave_in_managed_memory_is_compared),
        cmocka_unit_test(a_split_launch_is_compared_in_every_step),
        cmocka_unit_test(fusing_leaves_out_a_part_of_a_pool),
        cmocka_unit_test(an_added_launch_counts_through_what_follows),
        cmocka_unit_test(tolerances_are_those_of_compare),
        cmocka_unit_test(what_cannot_be_compared_is_no_pass),
        cmocka_unit_test(a_trace_holds_what_each_launch_wrote),
        cmocka_unit_test(padding_is_no_part_of_a_trace),
        cmocka_unit_test(bits_that_depend_on_an_order_are_found)};
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
