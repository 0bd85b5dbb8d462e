/* What the reader passes over quickly or leaves out: tables, bodies, and the toolkit's lines. */
#include "rig.h"

#include <string.h>

#define HEAD ".version 8.0\n.target sm_75\n.address_size 64\n"

static void expect_values(rig *r, const char *ptx, const void *wanted, size_t size)
{
    rig_load(r, ptx);
    const lk_ptx_variable *variable = lk_module_variable(r->module, 0);
    assert_int_equal(variable->size, size);
    assert_memory_equal(lk_memory_find(&r->memory, variable->address)->data, wanted, size);
}

static void expect_refusal(rig *r, const char *ptx, const char *words)
{
    assert_int_equal(rig_try_load(r, ptx, strlen(ptx)), LK_ERR_INPUT);
    rig_expect_words(r->error.message, words);
}

static void a_table_may_mix_plain_numbers_with_other_forms(void **state)
{
    const uint8_t bytes[] = {1, 0, 255, 8, 16, 7, 5, 12, 254, 9, 3, 4};
    expect_values(*state,
                  HEAD ".global .b8 t[] = {1, 0,255, 010, 0x10, 7, 2 + 3, 12 ,\n-2, /* 1, */ 9,"
                       "  3, 4};",
                  bytes, sizeof bytes);
    const uint64_t wide[] = {1, 9999999999999999999U, UINT64_MAX, 2, 3, 4, 0, 0};
    expect_values(*state,
                  HEAD ".const .u64 t[2][4] = {{1, 9999999999999999999, 18446744073709551615, 2},"
                       " {3, 4}};",
                  wide, sizeof wide);
    const float reals[] = {1, 2, 3, 4};
    expect_values(*state, HEAD ".global .f32 t[4] = {1, 2, 3, 4};", reals, sizeof reals);
    const uint32_t first = 5;
    expect_values(*state, HEAD ".global .u32 a = 5, b = 6;", &first, sizeof first);
}

static void a_faulty_table_is_refused_at_its_line(void **state)
{
    expect_refusal(*state, HEAD ".global .u64 t[] = {1, 2,\n3, 18446744073709551616, 4};",
                   "line 5: malformed number");
    expect_refusal(*state, HEAD ".global .b8 t[2] = {1, 2, 3, 4};", "larger than its variable");
    expect_refusal(*state, HEAD ".global .b8 t[4] = {1, 2, 3, };", "at '}'");
    expect_refusal(*state, HEAD ".global .b8 t[4] = {1, 2, 3,", "the end of the text");
}

static void a_body_ends_at_its_own_brace(void **state)
{
    expect_refusal(
        *state, HEAD ".entry k() {\n { ret; } // }\n ret; /* }\n */\n .pragma \"}\";\n\n}\nstray",
        "line 11: expected a directive, at 'stray'");
    expect_refusal(*state, HEAD ".entry k() {\n { ret; }\n", "line 6: expected '}'");
}

/* NVIDIA's wheels have no folder for the target, which marks all headers of other toolkits. */
static void a_header_of_a_wheel_gives_way_to_its_caller(void **state)
{
    rig *r = *state;
    rig_load_body(r,
                  ".file 1 \"mine.cu\"\n"
                  ".file 2 \"/cuda/bin/../include/texture_indirect_functions.h\"\n",
                  ".loc 1 7 0\n.loc 2 115 4, function_name f, inlined_at 1 7 0\n"
                  "st.global.u32 [%a], %t;");
    rig_run(r, "k", 1, 2, rig_zeros(r, 4)->address, 0);
    rig_expect_finding(r, "global-race", "mine.cu:7");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(a_table_may_mix_plain_numbers_with_other_forms),
        RIG_TEST(a_faulty_table_is_refused_at_its_line),
        RIG_TEST(a_body_ends_at_its_own_brace),
        RIG_TEST(a_header_of_a_wheel_gives_way_to_its_caller),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
