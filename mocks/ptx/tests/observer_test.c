/* What observers see of a launch. */
#include "ptx/execute/observer.h"
#include "rig.h"

typedef struct {
    uint64_t stores, reached, running, sources, results, products;
} sums;

static bool count(void *state, const lk_ptx_function *function, const lk_op *op, uint32_t reached,
                  uint32_t running)
{
    (void)function;
    sums *seen = state;
    seen->reached += op->kind == OP_BRANCH ? reached : 0;
    seen->running += op->kind == OP_BRANCH ? running : 0;
    return true;
}

static void before(void *state, const lk_step *step)
{
    sums *seen = state;
    seen->stores += step->op->kind == OP_STORE;
    seen->products += step->op->mode == MODE_HI;
    EACH_LANE (lane, step->op->flow == FLOW_XOR ? step->mask : 0)
        seen->sources += read_lane(step->frame, step->op->operand[1], lane);
}

static void after(void *state, const lk_step *step)
{
    EACH_LANE (lane, step->op->flow == FLOW_XOR ? step->mask : 0)
        ((sums *)state)->results += read_lane(step->frame, step->op->operand[0], lane);
}

static void collect(void *context, void *state)
{
    for (size_t i = 0; i < sizeof(sums) / sizeof(uint64_t); i++)
        ((uint64_t *)context)[i] += ((const uint64_t *)state)[i];
}

static sums observe(rig *r, const char *body, unsigned blocks, unsigned threads)
{
    sums total = {0};
    const lk_observer observer = {.context = &total,
                                  .state_bytes = sizeof total,
                                  .count = count,
                                  .before = before,
                                  .after = after,
                                  .collect = collect};
    rig_load_body(r, "", body);
    lk_module_keep_in_place(r->module);
    r->settings.observers = &observer;
    rig_run(r, "k", blocks, threads, rig_zeros(r, (size_t)4 * blocks * threads)->address, 3);
    r->settings.observers = NULL;
    return total;
}

static const char own_word[] =
    "mov.u32 %r0, %ctaid.x; mad.lo.u32 %r1, %r0, 64, %t; mad.wide.u32 %d0, %r1, 4, %a;"
    "mul.hi.u64 %d1, %b, %b; setp.ge.u32 %p0, %t, 40; @%p0 bra END;"
    "xor.b32 %t, %t, 64; st.global.u32 [%d0], %t; END: ret;";

static void expect_own_word(sums seen, uint64_t blocks)
{
    assert_int_equal(seen.stores, 2 * blocks);
    assert_int_equal(seen.products, 2 * blocks);
    assert_int_equal(seen.reached, 64 * blocks);
    assert_int_equal(seen.running, 24 * blocks);
    assert_int_equal(seen.sources, 780 * blocks);
    assert_int_equal(seen.results, (780 + 40 * 64) * blocks);
}

static void sums_do_not_depend_on_host_threads(void **state)
{
    rig *r = *state;
    for (r->settings.host_threads = 1; r->settings.host_threads <= 4; r->settings.host_threads *= 2)
        expect_own_word(observe(r, own_word, 4000, 64), 4000);
}

static size_t watch_first_byte(const void *context, const lk_footprint *footprint,
                               lk_ptx_watchpoint *watchpoints)
{
    (void)context;
    *watchpoints = (lk_ptx_watchpoint){footprint->uses->region->address, .writes = true};
    return 1;
}

static void a_launch_that_is_run_again_counts_once(void **state)
{
    rig *r = *state;
    assert_int_equal(observe(r, "st.global.u32 [%a], %t;", 5, 32).stores, 5);
    rig_expect_finding(r, "global-race", "writes");

    static lk_ptx_watchpoint watchpoints[LK_PTX_MAX_WATCHPOINTS];
    r->settings = (lk_ptx_launch){.set_watchpoints = watch_first_byte, .watchpoints = watchpoints};
    expect_own_word(observe(r, own_word, 3, 64), 3);
    rig_expect_words(watchpoints->thread, "thread (0,0,0)");
}

static void a_branch_at_the_end_of_a_time_slice_counts_once(void **state)
{
    const sums seen = observe(*state,
                              "mov.u32 %r0, 0; LOOP: add.u32 %r0, %r0, 1;"
                              "setp.lt.u32 %p0, %r0, 200000; @%p0 bra LOOP;",
                              1, 1);
    assert_int_equal(seen.reached, 200000);
    assert_int_equal(seen.running, 199999);
}

int main(void)
{
    const struct CMUnitTest tests[] = {RIG_TEST(sums_do_not_depend_on_host_threads),
                                       RIG_TEST(a_launch_that_is_run_again_counts_once),
                                       RIG_TEST(a_branch_at_the_end_of_a_time_slice_counts_once)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
