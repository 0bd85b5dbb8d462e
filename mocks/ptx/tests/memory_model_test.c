/* Races by the PTX memory model, each beside its correct twin. */
#include "rig.h"

#define RACE(body, words) {body, "global-race", words}
#define CLEAN(body) {body, NULL, NULL}

/* Block 0 writes, and block 1 waits and reads. The flag is the first word, and the data the second.
 */
#define HAND_OVER(write, wait, read)                                                               \
    "setp.ne.u32 %p1, %r9, 0; @%p1 bra wait;" write "ret; wait:" wait                              \
    "setp.eq.u32 %p0, %r0, 0; @%p0 bra wait;" read "st.global.u32 [%b], %r1;"
#define PUT "st.global.u32 [%a+4], 7;"
#define GET "ld.global.u32 %r1, [%a+4];"
#define RAISE "red.global.add.u32 [%a], 1;"
#define POLL "ld.volatile.global.u32 %r0, [%a];"
#define VOLATILE_PUT "st.volatile.global.u32 [%a+4], 7;"
#define VOLATILE_GET "ld.volatile.global.u32 %r1, [%a+4];"

static void release_and_acquire_pair_by_address_and_scope(void **state)
{
    static const rig_case cases[] = {
        CLEAN(HAND_OVER(PUT "membar.gl;" RAISE, POLL, "membar.gl;" GET)),
        RACE(HAND_OVER(PUT RAISE, POLL, "membar.gl;" GET), "offset 4"),
        RACE(HAND_OVER(PUT "membar.gl;" RAISE, POLL, GET), "offset 4"),
        RACE(HAND_OVER(PUT "membar.cta;" RAISE, POLL, "membar.gl;" GET), "offset 4"),
        RACE(HAND_OVER(PUT "membar.gl;" RAISE, POLL, "membar.cta;" GET), "offset 4"),
        RACE(HAND_OVER("membar.gl;" PUT RAISE, POLL, "membar.gl;" GET), "offset 4"),
        RACE(
            HAND_OVER(RAISE PUT "membar.gl; red.global.add.u32 [%a+8], 1;", POLL, "membar.gl;" GET),
            "offset 4"),
        CLEAN(HAND_OVER(PUT "st.release.gpu.u32 [%a], 1;", "ld.acquire.gpu.u32 %r0, [%a];", GET)),
        RACE(HAND_OVER(PUT "st.release.gpu.u32 [%a], 1;", "ld.relaxed.gpu.u32 %r0, [%a];", GET),
             "offset 4"),
        RACE(HAND_OVER(PUT "st.release.cta.u32 [%a], 1;", "ld.acquire.gpu.u32 %r0, [%a];", GET),
             "block scope"),
        CLEAN(HAND_OVER(VOLATILE_PUT "membar.gl; st.volatile.global.u32 [%a], 1;", POLL,
                        VOLATILE_GET)),
        RACE(HAND_OVER(VOLATILE_PUT "st.volatile.global.u32 [%a], 1;", POLL, VOLATILE_GET),
             "volatile does not order"),
        CLEAN(HAND_OVER(RAISE, POLL, "st.global.u32 [%a], 0; mov.u32 %r1, 0;"))};
    rig_judge(*state, "", 2, 1, cases, LK_COUNT(cases));
}

static void only_the_same_lock_with_both_fences_protects(void **state)
{
#define LOCKED(lock, first, data, last)                                                            \
    "spin: atom.global.cas.b32 %r0, [" lock                                                        \
    "], 0, 1; setp.ne.u32 %p0, %r0, 0; @%p0 bra spin;" first data last                             \
    "atom.global.exch.b32 %r2, [" lock "], 0;"
#define COUNT "ld.global.u32 %r1, [%a+4000]; add.u32 %r1, %r1, 1; st.global.u32 [%a+4000], %r1;"
#define SIGN "st.volatile.global.u32 [%a+4000], %r8;"
    static const rig_case cases[] = {
        CLEAN(LOCKED("%a", "membar.gl;", COUNT, "membar.gl;")),
        RACE(LOCKED("%d8", "membar.gl;", COUNT, "membar.gl;"), "offset 4000"),
        RACE(LOCKED("%a", "membar.gl;", COUNT, ""), "offset 4000"),
        CLEAN(LOCKED("%a", "membar.gl;", SIGN, "membar.gl;")),
        RACE(LOCKED("%a", "", SIGN, "membar.gl;"), "offset 4000"),
        RACE(LOCKED("%a", "membar.cta;", SIGN, "membar.gl;"), "offset 4000")};
    rig_judge(*state, "", 3, 1, cases, LK_COUNT(cases));
}

static void atomics_excuse_only_each_other_and_guesses(void **state)
{
    static const rig_case cases[] = {
        RACE("red.global.cta.add.u32 [%a], 1;", "only within its block"),
        CLEAN("mad.wide.u32 %d0, %r9, 4, %a; red.global.cta.add.u32 [%d0], 1;"),
        RACE("red.global.max.u32 [%a], %t; bar.sync 0; ld.global.u32 %r0, [%a];", "offset 0"),
        RACE(RAISE "bar.sync 0; setp.eq.u32 %p0, %r9, 2; @%p0 ld.global.u32 %r0, [%a];",
             "offset 0"),
        CLEAN("ld.global.u32 %r0, [%a]; again: add.u32 %r1, %r0, 1; atom.global.cas.b32 %r1, [%a], "
              "%r0, %r1;"
              "setp.ne.u32 %p0, %r0, %r1; mov.u32 %r0, %r1; @%p0 bra again;"),
        RACE("ld.global.u32 %r0, [%a]; st.global.u32 [%d9], %r0; atom.global.cas.b32 %r1, [%a], "
             "%r0, 1;",
             "offset 0"),
        RACE("ld.global.u32 %r0, [%a]; atom.global.cas.b32 %r1, [%a+4], %r0, 1;" RAISE, "offset 0"),
        RACE(POLL "add.u32 %r0, %r0, 1; st.volatile.global.u32 [%a], %r0;", "volatile"),
        RACE(POLL "setp.lt.u32 %p0, %r0, %r8; @%p0 st.volatile.global.u32 [%a], %r8;", "volatile"),
        RACE(POLL "setp.lt.u32 %p0, %r0, %r8;"
                  "setp.eq.u32 %p1, %r8, 0; @%p0 ret; @%p1 st.volatile.global.u32 [%a], 9;",
             "volatile"),
        CLEAN(POLL "setp.lt.u32 %p0, %r0, %r8; @%p0 red.global.max.u32 [%a], %r8;"),
        CLEAN(POLL "setp.ne.u32 %p0, %r0, 0; @%p0 ret; st.volatile.global.u32 [%a], 1;"),
        CLEAN("st.global.u32 [%a], 5; ld.global.u32 %r0, [%a]; st.global.u32 [%d9], %r0;"),
        RACE("ld.global.nc.u32 %r0, [%d8]; st.global.u32 [%d8], 1;", "__ldg"),
        RACE("st.global.u32 [%d8], 1; bar.sync 0; ld.global.nc.u32 %r0, [%d8];", "__ldg"),
        CLEAN("ld.global.nc.u32 %r0, [%d8]; st.global.u32 [%d8+2048], 1;")};
    rig_judge(*state, "", 3, 40, cases, LK_COUNT(cases));
}

static void a_thread_that_is_last_by_chance_may_not_read_the_total(void **state)
{
#define SLOT                                                                                       \
    "atom.global.add.u32 %r0, [%a], 1; mad.wide.u32 %d0, %r0, 4, %b; st.global.u32 [%d0], 1;"
#define TOTAL_IF(test) test "@%p1 ld.global.u32 %r2, [%a]; @%p1 st.global.u32 [%a+4], %r2;"
    static const rig_case cases[] = {
        RACE(SLOT TOTAL_IF("setp.eq.u32 %p1, %r8, 119;"), "offset 0"),
        RACE("membar.gl;" SLOT TOTAL_IF("setp.eq.u32 %p1, %r8, 119;"), "offset 0"),
        CLEAN(SLOT TOTAL_IF("setp.eq.u32 %p1, %r0, 119;")),
        RACE("mov.u32 %r0, 0; again: add.u32 %r1, %r0, 1; atom.global.cas.b32 %r1, [%a], %r0, %r1;"
             "setp.ne.u32 %p0, %r0, %r1; mov.u32 %r0, %r1; @%p0 bra again;" TOTAL_IF(
                 "setp.eq.u32 %p1, %r8, 119;"),
             "offset 0")};
    rig_judge(*state, "", 3, 40, cases, LK_COUNT(cases));
}

static void a_block_or_a_group_may_share_a_flag(void **state)
{
#define PASS_ON                                                                                    \
    ".shared .u32 seen;" POLL "st.shared.u32 [seen], %r0; bar.sync 0; ld.shared.u32 %r1, [seen];"
#define STOP_ONCE(index)                                                                           \
    index "mad.wide.u32 %d0, %r0, 4, %a; ld.volatile.global.u32 %r1, [%d0];"                       \
          "setp.ne.u32 %p0, %r1, 0; @%p0 ret; st.volatile.global.u32 [%a], 1;"
    static const rig_case cases[] = {
        CLEAN(PASS_ON "setp.ne.u32 %p0, %r1, 0; @%p0 ret; st.volatile.global.u32 [%a], 1;"),
        RACE(PASS_ON "add.u32 %r1, %r1, 1; st.volatile.global.u32 [%a], %r1;", "volatile"),
        CLEAN(STOP_ONCE("shr.u32 %r0, %r8, 4;")),
        RACE(STOP_ONCE("sub.u32 %r0, 1, %r8;"), "volatile")};
    rig_judge(*state, "", 2, 1, cases, LK_COUNT(cases));
}

static void a_volatile_word_is_a_flag_only_if_used_as_one(void **state)
{
#define IF_FREE POLL "setp.ne.u32 %p0, %r0, 0; @%p0 bra end;"
#define AWAIT(label, state) label ":" POLL "setp.ne.u32 %p0, %r0, " state "; @%p0 bra " label ";"
#define SET(value) "st.volatile.global.u32 [%a], " value ";"
    static const rig_case cases[] = {
        RACE(IF_FREE SET("%r8") "end: ret;", "volatile"),
        RACE(IF_FREE SET("1") "red.global.add.u32 [%a+4], 1; end: ret;", "volatile"),
        CLEAN(IF_FREE SET("1") "end: red.global.add.u32 [%a+4], 1;"),
        RACE(AWAIT("spin", "0") SET("1") "membar.gl;" COUNT "membar.gl;" SET("0"), "offset 0"),
        CLEAN("setp.ne.u32 %p1, %r9, 0; @%p1 bra other;" AWAIT("one", "0")
                  SET("1") "ret; other:" AWAIT("two", "1") SET("0")),
        RACE(POLL "setp.gt.u32 %p0, %r0, 5; selp.b32 %r1, 1, 2, %p0; st.global.u32 [%d9], %r1;"
                  "setp.eq.u32 %p1, %r9, 0; @%p1 " SET("7"),
             "volatile"),
        RACE("ld.volatile.global.u32 %r0, [%d8+4]; setp.eq.u32 %p0, %r0, 0; @%p0 "
             "st.volatile.global.u32 [%d8], 2;",
             "volatile"),
        RACE("ld.global.u32 %r0, [%a]; atom.global.cas.b32 %r1, [%a], %r0, 1; "
             "st.global.u32 [%d9], %r0;",
             "offset 0")};
    rig_judge(*state, "", 2, 1, cases, LK_COUNT(cases));
}

static void the_last_block_may_gather_what_all_have_fenced(void **state)
{
#define LAST_BLOCK(fence)                                                                          \
    "st.global.u32 [%d9], %t;" fence "bar.sync 0; setp.eq.u32 %p0, %t, 0; mov.u32 %r0, 0;"         \
    "@%p0 atom.global.inc.u32 %r0, [%a], 9; setp.eq.u32 %p1, %r0, 4; bar.red.or.pred %p1, 0, %p1;" \
    "@!%p1 ret; mad.wide.u32 %d0, %t, 16, %b; ld.global.u32 %r1, [%d0]; @%p0 st.global.u32 [%a], " \
    "0;"
    static const rig_case cases[] = {
        CLEAN(LAST_BLOCK("membar.gl;")), RACE(LAST_BLOCK(""), "reads 4 bytes"),
        RACE(LAST_BLOCK("setp.ne.u32 %p2, %r9, 2; @%p2 membar.gl;"), "block (2,0,0)")};
    rig_judge(*state, "", 5, 64, cases, LK_COUNT(cases));
}

static void only_barriers_order_their_own_threads(void **state)
{
#define EXCHANGE(between, partner)                                                                 \
    "st.global.u32 [%d8], %t; shr.u32 %r5, %t, 6; add.u32 %r5, %r5, 1;" between                    \
    "xor.b32 %r0, %t, " partner "; mad.wide.u32 %d0, %r0, 4, %a; ld.global.u32 %r1, [%d0];"
    static const rig_case cases[] = {
        CLEAN(EXCHANGE("bar.warp.sync -1;", "1")),
        RACE(EXCHANGE("shfl.sync.bfly.b32 %r2, %t, 1, 31, -1;", "1"), "reads"),
        RACE(EXCHANGE("vote.sync.ballot.b32 %r2, 1, -1;", "1"), "reads"),
        CLEAN(EXCHANGE("bar.sync %r5, 64;", "32")),
        RACE(EXCHANGE("bar.sync %r5, 64;", "64"), "nothing to order")};
    rig_judge(*state, "", 1, 128, cases, LK_COUNT(cases));
}

static void the_footprint_tells_flags_scopes_and_early_accesses(void **state)
{
    rig *r = *state;
    const uint64_t cells = rig_zeros(r, 16)->address;
    r->settings.starts_early = true;
    rig_load_body(r, "",
                  PUT "griddepcontrol.wait; red.global.sys.add.u32 [%a+8], 1; membar.sys; "
                      "st.volatile.global.u32 [%a], 1;");
    rig_run(r, "k", 1, 1, cells);
    const lk_region_use *use = r->outcome.footprint.uses;
    assert_true(use->released && use->atomic_scope == LK_SCOPE_SYSTEM);
    assert_int_equal(lk_byte_set_next(&use->signalled, 0, false), 4);
    assert_int_equal(lk_byte_set_count(&r->outcome.early.uses->written), 4);
    rig_load_body(r, "", RAISE "membar.gl; st.volatile.global.u32 [%a+4], 1;");
    rig_run(r, "k", 1, 1, cells);
    use = r->outcome.footprint.uses;
    assert_true(!use->released && use->released_to_device && use->atomic_scope == LK_SCOPE_DEVICE);
    assert_int_equal(lk_byte_set_count(&r->outcome.early.uses->atomic), 4);
}

/* The first thread writes, and the first warp is ordered after it. */
static void a_read_whose_value_is_dropped_does_not_race(void **state)
{
#define SPECULATED(use)                                                                            \
    "setp.eq.u32 %p0, %t, 0; @%p0 st.shared.u32 [s], 5; bar.warp.sync -1; ld.shared.u32 %r0, [s];" \
    "add.u32 %r1, %r0, 1; add.u32 %r2, %t, 1;" use "st.global.u32 [%d9], %r3;"
    static const rig_case cases[] = {
        CLEAN(SPECULATED("setp.le.u32 %p1, %r2, 32; selp.b32 %r3, %r1, 0, %p1;")),
        CLEAN(SPECULATED("setp.gt.u32 %p1, %r2, 32; selp.b32 %r3, 0, %r1, %p1;")),
        CLEAN(SPECULATED("setp.eq.u32 %p2, %r1, 6; setp.le.u32 %p1, %r2, 32; and.pred %p3, %p1, "
                         "%p2; selp.b32 %r3, 1, 0, %p3;")),
        {SPECULATED("setp.le.u32 %p1, %r2, 33; selp.b32 %r3, %r1, 0, %p1;"), "shared-race",
         "thread (32,0,0)"},
        {SPECULATED("setp.le.u32 %p1, %r2, 32; selp.b32 %r3, 0, %r1, %p1;"), "shared-race",
         "nothing to order"},
        {SPECULATED("setp.le.u32 %p1, %r2, 32; selp.b32 %r3, %r1, %r0, %p1;"), "shared-race",
         "nothing to order"},
        {SPECULATED("setp.le.u32 %p1, %r2, %r0; selp.b32 %r3, %r1, 0, %p1;"), "shared-race",
         "nothing to order"},
        {SPECULATED(
             "setp.le.u32 %p1, %r2, 32; selp.b32 %r3, %r1, 0, %p1; st.global.u32 [%d8], %r0;"),
         "shared-race", "nothing to order"}};
    rig_judge(*state, ".shared .b32 s;", 2, 64, cases, LK_COUNT(cases));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(release_and_acquire_pair_by_address_and_scope),
        RIG_TEST(only_the_same_lock_with_both_fences_protects),
        RIG_TEST(atomics_excuse_only_each_other_and_guesses),
        RIG_TEST(a_thread_that_is_last_by_chance_may_not_read_the_total),
        RIG_TEST(a_block_or_a_group_may_share_a_flag),
        RIG_TEST(a_volatile_word_is_a_flag_only_if_used_as_one),
        RIG_TEST(the_last_block_may_gather_what_all_have_fenced),
        RIG_TEST(a_read_whose_value_is_dropped_does_not_race),
        RIG_TEST(only_barriers_order_their_own_threads),
        RIG_TEST(the_footprint_tells_flags_scopes_and_early_accesses)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
