/* Several texts as one module, and the instructions of newer toolkits. */
#include "rig.h"

#include <string.h>

#define HEAD ".version 8.0\n.target sm_75\n.address_size 64\n"

static void each_text_keeps_its_own_names_and_shares_the_rest(void **state)
{
    static const char text[] =
        ".version 8.0 .extern .func (.param .b32 r) far(); .extern .global .u32 common;"
        ".func (.param .b32 r) own() { st.param.b32 [r], 1; }"
        ".weak .func (.param .b32 r) chosen() { st.param.b32 [r], 2; }"
        ".visible .entry k(.param .u64 a) { .reg .b32 v; .reg .b64 p; ld.param.u64 p, [a];"
        "{ .param .b32 r; call (r), own; ld.param.b32 v, [r]; st.global.b32 [p], v; }"
        "{ .param .b32 r; call (r), chosen; ld.param.b32 v, [r]; st.global.b32 [p+4], v; }"
        "{ .param .b32 r; call (r), far; ld.param.b32 v, [r]; st.global.b32 [p+8], v; }"
        "ld.global.u32 v, [common]; st.global.u32 [p+12], v; }\n.file 1 \"first.cu\"\n"
        ".version 8.0 .visible .global .u32 common = 5;"
        ".func (.param .b32 r) own() { st.param.b32 [r], 3; }"
        ".visible .func (.param .b32 r) chosen() { st.param.b32 [r], 4; }"
        ".visible .func (.param .b32 s) far() { .reg .b32 v; .param .b32 r; call (r), own;"
        "ld.param.b32 v, [r]; st.param.b32 [s], v; }"
        ".entry fails() {\n.loc 1 7 0\ntrap; }\n.file 1 \"second.cu\"\n";
    rig *r = *state;
    const lk_region *out = rig_zeros(r, 16);
    size_t length = 0;
    rig_load(r, text);
    assert_null(lk_module_unresolved(r->module, &length));
    rig_run(r, "k", 1, 1, out->address);
    assert_memory_equal(out->data, ((const uint32_t[]){1, 4, 3, 5}), 16);
    rig_run(r, "fails", 1, 1, 0);
    rig_expect_fault(r, LK_FAULT_TRAP, "second.cu:7");
}

static void a_name_needs_exactly_one_definition(void **state)
{
    rig *r = *state;
    size_t length = 0;
    rig_load(r, HEAD ".extern .func vprintf(); .extern .func lost();" HEAD ".func lost() {}");
    assert_memory_equal(lk_module_unresolved(r->module, &length), "lost", 4);
    assert_int_equal(length, 4);
    rig_load(r, HEAD ".weak .global .u32 v;" HEAD ".weak .global .u32 v;");
    assert_int_equal(lk_module_variable_count(r->module), 1);
    assert_int_equal(rig_try_load(r,
                                  HEAD ".visible .global .u32 v;" HEAD ".visible .global .u32 v;",
                                  LK_IMAGE_SIZE_UNKNOWN),
                     LK_ERR_INPUT);
    rig_expect_words(r->error.message, "defined twice");
}

static void accesses_of_256_bits_and_pairs_of_floats_run(void **state)
{
    rig *r = *state;
    const lk_region *in = rig_buffer(r, 32, (const float[]){1, 2, 3, 4, 5, -9, 7, 8}),
                    *out = rig_buffer(r, 32, NULL);
    rig_load_body(r, "",
                  "griddepcontrol.wait; ld.global.v4.b64 {%d0, %d1, %d2, %d3}, [%a];"
                  "fma.rn.f32x2 %d0, %d0, %d1, %d2; add.f32x2 %d1, %d1, %d3;"
                  "mov.b64 {%f0, %f1}, %d0; mov.b64 {%f2, %f3}, %d1; mov.b64 {%f4, %f5}, %d2;"
                  "max.f32 %f6, %f0, %f1, %f3; max.abs.f32 %f7, %f0, %f1, %f5;"
                  "st.global.v8.f32 [%b], {%f0, %f1, %f2, %f3, %f4, %f5, %f6, %f7};");
    rig_run(r, "k", 1, 32, in->address, out->address);
    rig_expect_clean(r);
    assert_memory_equal(out->data, ((const float[]){8, -1, 10, 12, 5, -9, 12, 9}), 32);
}

int main(void)
{
    const struct CMUnitTest tests[] = {RIG_TEST(each_text_keeps_its_own_names_and_shares_the_rest),
                                       RIG_TEST(a_name_needs_exactly_one_definition),
                                       RIG_TEST(accesses_of_256_bits_and_pairs_of_floats_run)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
