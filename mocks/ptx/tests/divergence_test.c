/* Barriers and masks that threads miss, and what else a GPU would refuse. */
#include "rig.h"

#include <stdio.h>
#include <stdlib.h>

#define DIVERGES(body, words) {body, "divergence", words}
#define CLEAN(body) {body, NULL, NULL}
#define SOME(bound) "setp.ge.u32 %p0, %t, " bound ";"
#define WORK "st.global.u32 [%d8], %t;"

static void a_barrier_is_for_all_that_stay(void **state)
{
    static const rig_case cases[] = {
        CLEAN(SOME("40") "@%p0 bra end; bar.sync 0;" WORK "end: ret;"),
        CLEAN(SOME("40") "@%p0 bra other; bar.sync 0;" WORK "ret; other:" WORK),
        DIVERGES(SOME("40") "@%p0 bra on; bar.sync 0; on:" WORK, "has skipped"),
        DIVERGES(SOME("32") "@%p0 bra on; bar.sync 0; on:" WORK, "has skipped"),
        CLEAN(SOME("40") "mov.u32 %r0, 0; @%p0 bra last; bar.sync 0; mov.u32 %r0, %t; last: "
                         "st.global.u32 [%d8], %r0;"),
        DIVERGES("bar.sync 0;" SOME("32") "@%p0 ret; bar.sync 0;", "has exited"),
        CLEAN("bar.sync 0;" SOME("32") "@%p0 ret; bar.sync 1, 32;"),
        DIVERGES(SOME("32") "@%p0 bra other; bar.sync 0; ret; other: bar.sync 0;", "at another"),
        DIVERGES(SOME("7") "@%p0 bra other; call f; ret; other: call f;", "at another"),
        CLEAN(SOME("7") "@%p0 bra other; barrier.sync 0; ret; other: barrier.sync 0;"),
        DIVERGES("shr.u32 %r0, %t, 5; bar.sync %r0;", "never reach")};
    rig_judge(*state, ".func f() { bar.sync 0; }", 2, 64, cases, LK_COUNT(cases));
}

/* The same PTX comes of both sources. */
static void the_source_tells_a_skip_from_an_early_return(void **state)
{
    static const char *const sources[] = {"if (far) {\n out[t] = 0; return; }\nout[t] = t;\n",
                                          "if (!far) {\n v = t; }\nout[t] = v;\n"};
    for (unsigned skips = 0; skips < 2; skips++) {
        char declaration[64];
        FILE *file = tmpfile();
        if (!file)
            abort();
        assert_true(fputs(sources[skips], file) >= 0 && fflush(file) == 0);
        snprintf(declaration, sizeof declaration, ".file 1 \"/proc/self/fd/%d\"\n", fileno(file));
        const rig_case merged = {
            "\n.loc 1 1 0\n" SOME(
                "40") "mov.u32 %r0, 0; @%p0 bra last; bar.sync 0; mov.u32 %r0, %t;"
                      "last:\n.loc 1 3 0\n st.global.u32 [%d8], %r0;",
            skips ? "divergence" : NULL, "has skipped"};
        rig_judge(*state, declaration, 2, 64, &merged, 1);
        fclose(file);
    }
}

static void a_mask_names_just_the_lanes_that_come(void **state)
{
#define SUM(mask)                                                                                  \
    SOME("16") "@%p0 ret; shfl.sync.down.b32 %r0, %t, 8, 31, " mask "; add.u32 %r0, %r0, %t;"
    static const rig_case cases[] = {
        DIVERGES(SOME("1") "@%p0 ret; bar.warp.sync 2;", "leaves out"),
        CLEAN(SOME("16") "@%p0 ret; bar.warp.sync -1;" WORK),
        DIVERGES(SOME("16") "@%p0 bra on; bar.warp.sync -1; on:" WORK, "has skipped"),
        DIVERGES(SOME("16") "@!%p0 bar.warp.sync -1; bar.sync 0;", "never reach"),
        DIVERGES(SOME("16") "@!%p0 bar.warp.sync -1; @%p0 vote.sync.any.pred %p1, 1, -1;",
                 "never reach"),
        CLEAN(SOME("16") "@!%p0 bar.warp.sync -1; @%p0 bar.warp.sync -1;" WORK),
        DIVERGES(SUM("0xffff") "st.global.u32 [%d8], %r0;", "from lane 16"),
        DIVERGES(SUM("-1") "st.global.u32 [%d8], %r0;", "from lane 16"),
        CLEAN(SUM("0xffff") SOME("8") "@!%p0 st.global.u32 [%d8], %r0;")};
    rig_judge(*state, "", 2, 32, cases, LK_COUNT(cases));
}

static void parameters_and_local_memory_have_their_own_bounds(void **state)
{
#define PASSED(reader)                                                                             \
    ".local .b32 l; st.local.u32 [l], 1; mov.u64 %d0, l; cvta.local.u64 %d0, %d0;" SOME(           \
        "1") "@!%p0 st.shared.u64 [s], %d0; bar.sync 0; ld.shared.u64 %d1, [s]; @" reader          \
             " ld.u32 %r0, [%d1];"
    static const rig_case cases[] = {CLEAN("mov.u64 %d0, a; ld.param.u32 %r0, [%d0+4];"),
                                     {"mov.u64 %d0, a; ld.param.u32 %r0, [%d0+8];", "out-of-bounds",
                                      "offset 8 of the kernel's parameter 1"},
                                     {"mov.u64 %d0, b; ld.param.u32 %r0, [%d0+-4];",
                                      "out-of-bounds", "offset -4 of the kernel's parameter 2"},
                                     CLEAN(PASSED("!%p0")),
                                     {PASSED("%p0"), "out-of-bounds", "another thread's"}};
    rig_judge(*state, ".shared .b64 s;", 2, 2, cases, LK_COUNT(cases));
}

static void an_index_stays_within_its_own_local_variable(void **state)
{
#define TWO_ARRAYS(pointer, offset)                                                                \
    ".local .align 4 .b8 __local_depot0[32]; .reg .b64 %SPL; mov.u64 %SPL, __local_depot0;"        \
    "add.u64 %d0, %SPL, 0; add.u64 %d1, %SPL, 16; setp.eq.u32 %p0, %t, 0;"                         \
    "selp.b64 %d2, %d0, %d1, %p0; mul.wide.u32 %d3, %t, 4; add.s64 %d4, " pointer ", %d3;"         \
    "st.local.u32 [%d4+" offset "], 1;"
    static const rig_case cases[] = {
        CLEAN(TWO_ARRAYS("%d0", "8")),
        {TWO_ARRAYS("%d0", "12"), "out-of-bounds", "offset 16 of a local variable"},
        {TWO_ARRAYS("%d1", "-4"), "out-of-bounds", "offset -4 of a local variable"},
        CLEAN(TWO_ARRAYS("%d2", "8"))};
    rig_judge(*state, "", 2, 2, cases, LK_COUNT(cases));
}

static void recursion_is_held_to_the_stack_limit(void **state)
{
    rig *r = *state;
    rig_load_body(r,
                  ".func f(.param .b64 n) { .local .b8 l[100]; .reg .b64 v; .reg .pred p; "
                  "ld.param.u64 v, [n]; setp.eq.u64 p, v, 0;"
                  "@p ret; sub.u64 v, v, 1; { .param .b64 m; st.param.u64 [m], v; call f, (m); } }",
                  ".local .b8 large[5000]; { .param .b64 m; st.param.u64 [m], %a; call f, (m); }");
    r->settings.stack_bytes = 1024;
    rig_run(r, "k", 1, 1, 9);
    rig_expect_clean(r);
    rig_run(r, "k", 1, 1, 10);
    rig_expect_fault(r, LK_FAULT_STACK_OVERFLOW, "cudaLimitStackSize");
}

static void values_that_outlive_a_recursive_call_take_stack(void **state)
{
#define RECURSION(after)                                                                           \
    ".func f(.param .b64 n) { .reg .b64 v, w; .reg .pred p; ld.param.u64 v, [n];"                  \
    "setp.eq.u64 p, v, 0; @p ret; sub.u64 w, v, 1;"                                                \
    "{ .param .b64 m; st.param.u64 [m], w; call f, (m); }" after "}"
    rig *r = *state;
    const char *const call = "{ .param .b64 m; st.param.u64 [m], %a; call f, (m); }";
    r->settings.stack_bytes = 1024;
    rig_load_body(r, RECURSION(""), call);
    rig_run(r, "k", 1, 1, 100);
    rig_expect_clean(r);
    rig_load_body(r, RECURSION("setp.eq.u64 p, v, w; @p trap;"), call);
    rig_run(r, "k", 1, 1, 100);
    rig_expect_fault(r, LK_FAULT_STACK_OVERFLOW, "cudaLimitStackSize");
}

static void a_kernel_keeps_within_the_blocks_of_a_pool(void **state)
{
    rig *r = *state;
    lk_region *pool = rig_zeros(r, 4096);
    lk_byte_set blocks = {0};
    assert_true(lk_byte_set_add(&blocks, 0, 256));
    pool->blocks = &blocks;
    rig_load_body(r, "", "mad.wide.u32 %d8, %t, 4, %a;" WORK);
    rig_run(r, "k", 1, 64, pool->address);
    rig_expect_clean(r);
    rig_run(r, "k", 1, 65, pool->address);
    rig_expect_finding(r, "out-of-bounds", "no block of its pool");
    lk_byte_set_clear(&blocks);
}

static void invalid_bodies_are_refused_whether_or_not_they_run(void **state)
{
    static const char *const cases[][2] = {
        {".func f() { frobnicate.u32; }", "no such instruction"},
        {".func f() { .reg .b64 w; add.f32 w, w, w; }", "its instruction's type"},
        {".func f() { .reg .b32 r; setp.eq.u32 r, r, r; }", "its instruction's type"},
        {".func f() { mov.u32 %nowhere, 1; }", "a declared register"}};
    rig *r = *state;
    for (size_t i = 0; i < LK_COUNT(cases); i++) {
        rig_load_body(r, cases[i][0], "");
        assert_int_equal(lk_module_check(r->module, &r->error), LK_ERR_INPUT);
        rig_expect_words(r->error.message, cases[i][1]);
    }
    rig_load_body(r, ".func f() { .reg .b32 r; movmatrix.sync.aligned.m8n8.trans.b16 r, r; }", "");
    rig_expect_ok(r, lk_module_check(r->module, &r->error));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(a_barrier_is_for_all_that_stay),
        RIG_TEST(the_source_tells_a_skip_from_an_early_return),
        RIG_TEST(a_mask_names_just_the_lanes_that_come),
        RIG_TEST(parameters_and_local_memory_have_their_own_bounds),
        RIG_TEST(an_index_stays_within_its_own_local_variable),
        RIG_TEST(recursion_is_held_to_the_stack_limit),
        RIG_TEST(values_that_outlive_a_recursive_call_take_stack),
        RIG_TEST(a_kernel_keeps_within_the_blocks_of_a_pool),
        RIG_TEST(invalid_bodies_are_refused_whether_or_not_they_run)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
