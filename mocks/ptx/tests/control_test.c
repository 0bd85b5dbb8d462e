/* How kernels end, print and wait. */
#include "rig.h"

#include <fenv.h>

extern const unsigned char test_kernels[];

static void printf_and_assert_write_what_cuda_does(void **state)
{
    rig *r = *state;
    rig_load(r, test_kernels);
    rig_run(r, "print", 2, 1, 1);
    rig_expect_clean(r);
    assert_string_equal(
        r->outcome.output,
        "0.0  1.50|ab  |-5000000000|0xff|z|%\n1.0  1.50|ab  |-5000000000|0xff|z|%\n");
    rig_run(r, "print", 1, 3, 1);
    rig_expect_fault(r, LK_FAULT_ASSERT, "`threadIdx.x < limit`");
    rig_expect_words(r->outcome.assert_output,
                     "block: [0,0,0], thread: [1,0,0] Assertion `threadIdx.x < limit` failed.\n");
}

static void an_endless_kernel_ends_at_its_budget(void **state)
{
    static const char *const bodies[] = {
        "again: bra again;", "again: bar.sync 0; bra again;",
        "again: ld.volatile.global.u32 %r0, [%a]; setp.eq.u32 %p0, %r0, 0; @%p0 bra again;"};
    rig *r = *state;
    r->settings.budget = 100000;
    for (size_t i = 0; i < LK_COUNT(bodies); i++) {
        rig_load_body(r, "", bodies[i]);
        rig_run(r, "k", 3, 64, rig_zeros(r, 4)->address);
        rig_expect_fault(r, LK_FAULT_BUDGET, "after 100000 warp instructions");
    }
    rig_load_body(r, "", "add.u32 %r0, %t, 1;");
    rig_run(r, "k", 30000, 64, 0);
    rig_expect_clean(r);
}

static void barriers_that_cannot_complete_are_a_deadlock(void **state)
{
    rig *r = *state;
    rig_load_body(r, "", "setp.lt.u32 %p0, %t, 40; @%p0 exit; bar.sync 0;");
    rig_run(r, "k", 1, 96, 0);
    rig_expect_clean(r);
    rig_load_body(r, "", "shr.u32 %r0, %t, 5; bar.sync %r0;");
    rig_run(r, "k", 1, 64, 0);
    rig_expect_fault(r, LK_FAULT_DEADLOCK, "waits at a barrier");
    rig_load_body(r, "", "setp.eq.u32 %p0, %t, 0; @%p0 bar.warp.sync -1; bar.sync 0;");
    rig_run(r, "k", 1, 32, 0);
    rig_expect_fault(r, LK_FAULT_DEADLOCK, "the other threads never reach");
}

static void a_named_barrier_pairs_producers_with_consumers(void **state)
{
    rig *r = *state;
    const lk_region *out = rig_zeros(r, 4);
    rig_load_body(
        r, ".shared .b32 s;",
        "setp.lt.u32 %p0, %t, 32; @%p0 bra consume; st.shared.u32 [s], 9; bar.arrive 1, 64; ret;"
        "consume: bar.sync 1, 64; ld.shared.u32 %r0, [s]; st.global.u32 [%a], %r0;");
    rig_run(r, "k", 1, 64, out->address);
    rig_expect_clean(r);
    assert_int_equal(words_of(out)[0], 9);
}

static void a_lane_may_spin_on_a_later_one(void **state)
{
    rig *r = *state;
    const lk_region *turn = rig_zeros(r, 4);
    rig_load_body(
        r, "",
        "sub.u32 %r1, 63, %t; wait: ld.volatile.global.u32 %r0, [%a]; setp.ne.u32 %p0, %r0, %r1;"
        "@%p0 bra wait; add.u32 %r0, %r0, 1; st.volatile.global.u32 [%a], %r0;");
    rig_run(r, "k", 1, 64, turn->address);
    rig_expect_clean(r);
    assert_int_equal(words_of(turn)[0], 64);
}

static void modifiers_may_stand_in_any_order(void **state)
{
    rig *r = *state;
    const lk_region *out = rig_zeros(r, 4);
    rig_load_body(
        r, "",
        "setp.lt.u32 %p0, %t, 3; vote.ballot.sync.b32 %r0, %p0, -1; st.u32.global [%a], %r0;");
    rig_run(r, "k", 1, 32, out->address);
    assert_int_equal(words_of(out)[0], 7);
}

static void a_table_sends_each_lane_its_own_way(void **state)
{
    rig *r = *state;
    const lk_region *out = rig_zeros(r, 12);
    rig_load_body(
        r, "",
        "mad.wide.u32 %d0, %t, 4, %a; mov.u32 %r0, 0; table: .branchtargets c, a1, b1; brx.idx %t, "
        "table;"
        "a1: add.u32 %r0, %r0, 100; b1: add.u32 %r0, %r0, 10; c: st.global.u32 [%d0], %r0;");
    rig_run(r, "k", 1, 3, out->address);
    assert_memory_equal(out->data, ((const uint32_t[]){0, 110, 10}), 12);
    rig_run(r, "k", 1, 4, out->address);
    rig_expect_fault(r, LK_FAULT_TRAP, "takes branch 3 of 3");
}

static void runaway_calls_fault(void **state)
{
    rig *r = *state;
    rig_load_body(r, ".func f() { call f; }", "call f;");
    rig_run(r, "k", 1, 32, 0);
    rig_expect_fault(r, LK_FAULT_STACK_OVERFLOW, "overflows its stack");
    rig_load_body(r, "", "p: .callprototype _ (); call %a, p;");
    rig_run(r, "k", 1, 32, 0x1234);
    rig_expect_fault(r, LK_FAULT_TRAP, "calls address 0x1234");
}

static void the_host_keeps_its_rounding_and_the_kernel_its_own(void **state)
{
    rig *r = *state;
    const lk_region *out = rig_zeros(r, 8);
    rig_load_body(
        r, "",
        "div.rn.f32 %f0, 1.0, 3.0; div.rz.f32 %f1, 1.0, 3.0; st.global.v2.f32 [%a], {%f0, %f1};");
    fesetround(FE_DOWNWARD);
    rig_run(r, "k", 1, 1, out->address);
    assert_int_equal(fegetround(), FE_DOWNWARD);
    fesetround(FE_TONEAREST);
    assert_memory_equal(out->data, ((const uint32_t[]){0x3eaaaaab, 0x3eaaaaaa}), 8);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(printf_and_assert_write_what_cuda_does),
        RIG_TEST(an_endless_kernel_ends_at_its_budget),
        RIG_TEST(barriers_that_cannot_complete_are_a_deadlock),
        RIG_TEST(a_named_barrier_pairs_producers_with_consumers),
        RIG_TEST(a_lane_may_spin_on_a_later_one),
        RIG_TEST(modifiers_may_stand_in_any_order),
        RIG_TEST(a_table_sends_each_lane_its_own_way),
        RIG_TEST(runaway_calls_fault),
        RIG_TEST(the_host_keeps_its_rounding_and_the_kernel_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
