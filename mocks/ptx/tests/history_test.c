/* The short cuts of histories and clocks, each against the long way round. */
#include "ptx/shadow/history.h"
#include "rig.h"

#include <lockstep/random.h>
#include <string.h>

enum { WARPS = 3, BLOCKS = 2, SPAN = 1024 };

static unsigned below(lk_random *random, unsigned bound)
{
    return (unsigned)lk_random_below(random, bound);
}

static void an_answer_of_a_clock_holds_as_far_as_it_says(void **state)
{
    (void)state;
    enum { THREADS = 4096, TIMES = 12 };
    lk_random random = {1};
    lk_arena arena = {0};
    lk_clock_pool pool = {.arena = &arena};
    for (unsigned round = 0; round < 60; round++) {
        lk_clock *clock = NULL;
        uint32_t times[THREADS] = {0};
        for (unsigned i = 0; i < 20; i++) {
            const unsigned bits = below(&random, 12), time = below(&random, TIMES),
                           first = below(&random, THREADS) >> bits << bits;
            lk_clock_advance(&pool, &clock, first, bits, time);
            for (unsigned thread = first; thread < first + (1U << bits); thread++)
                times[thread] = time > times[thread] ? time : times[thread];
        }
        for (unsigned i = 0; clock && i < 200; i++) {
            const unsigned thread = below(&random, THREADS), time = below(&random, TIMES);
            const lk_cover cover = lk_clock_covers(&pool, clock, thread, time);
            bool holds = cover.covered == (time < times[thread]);
            for (unsigned other = 0; other < THREADS; other++)
                holds &= (other ^ thread) & cover.mask ||
                         (cover.covered ? times[other] >= cover.time : times[other] <= cover.time);
            assert_true(holds);
        }
        lk_clock_drop(&pool, &clock);
    }
    lk_arena_clear(&arena);
}

/* One page, whose accesses go to the first history by runs and to the second lane by lane. */
typedef struct {
    lk_random random;
    lk_order order;
    lk_block_order blocks[BLOCKS];
    lk_stamp_pool pool;
    lk_histories histories[2];
    unsigned char data[2 * SPAN], values[16 * 32];
    bool fine;
} twins;

static void synchronise(twins *t, lk_actors who)
{
    const unsigned choice = below(&t->random, t->fine ? 5 : 1), lane = below(&t->random, 32);
    const lk_signal signal = {8, LK_SCOPE_DEVICE, true, true, .updates = true};
    t->order.now++;
    if (choice == 0) {
        lk_order_barrier(&t->order, who.block);
    } else if (choice < 3) {
        who.lanes = choice == 1 ? UINT32_MAX : 0xffU << (lane & 24);
        lk_order_lanes(who, choice == 1);
    } else {
        lk_order_read(who, lane, &signal);
        lk_order_write(who, lane, &signal);
    }
}

/* Adds `count` lanes from `lane` on, the first of which is at `begin`, to what is known to race. */
static void add(twins *t, unsigned which, lk_access access, unsigned begin, unsigned lane,
                unsigned count, lk_races *all)
{
    const unsigned size = 1U << access.stamp.size_shift;
    lk_races races;
    access.stamp.origin = (int16_t)((int)begin - (int)(lane * size));
    access.begin = begin;
    access.end = begin + count * size;
    assert_true(lk_histories_add(&t->histories[which], &access, &t->pool, &races));
    if (!all->lanes && races.lanes)
        *all = races;
    all->lanes |= races.lanes;
}

/* Returns how many lanes shared a verdict on one word. */
static unsigned touch(twins *t, lk_actors who, uint32_t site)
{
    lk_random *random = &t->random;
    static const uint32_t sorts[] = {
        0, 0, 0, 0, 0, 0, LK_STAMP_WRITES, LK_STAMP_WRITES | LK_STAMP_ATOMIC | LK_STAMP_STRONG};
    const uint32_t flags = sorts[below(random, LK_COUNT(sorts))];
    const unsigned size = 4U << below(random, 3), lane = below(random, 2) * below(random, 32),
                   count = 32 - lane, begin = size * below(random, 5) + 112;
    const bool one_word = below(random, 2);
    memset(t->values, (int)below(random, 2), sizeof t->values);
    lk_access access = {who,
                        {lk_thread_number(who.block, who.warp, 0), t->order.now, site, flags,
                         .size_shift = (uint16_t)__builtin_ctz(size)},
                        .data = t->data,
                        .values = flags == LK_STAMP_WRITES ? t->values : NULL,
                        .keeps_many = t->fine};
    lk_races found[2] = {{0}};
    unsigned shared = 0;
    for (unsigned i = 0; i < count; i++)
        add(t, 1, access, one_word ? begin : begin + i * size, lane + i, 1, &found[1]);
    for (unsigned i = 0; i < count;) {
        add(t, 0, access, begin, lane + i, one_word ? 1 : count, &found[0]);
        i += one_word ? 1 : count;
        access.stamp.origin = (int16_t)((int)begin - (int)((lane + i) * size));
        access.begin = begin;
        access.end = begin + size;
        const unsigned more =
            i < count ? lk_histories_reread(&t->histories[0], &access, count - i, &t->pool) : 0;
        shared += more;
        i += more;
    }
    assert_int_equal(found[0].lanes, found[1].lanes);
    assert_int_equal(found[0].thread, found[1].thread);
    assert_int_equal(found[0].rival.site, found[1].rival.site);
    return shared;
}

static void lanes_together_race_as_they_would_one_by_one(void **state)
{
    (void)state;
    static twins t;
    unsigned shared = 0;
    lk_arena arena = {0};
    for (uint64_t seed = 0; seed < 200; seed++) {
        t = (twins){.random = {seed},
                    .order = {.warps = WARPS, .pool.arena = &arena},
                    .blocks[1].block = 1,
                    .pool.arena = &arena,
                    .fine = seed % 4 != 0};
        for (uint32_t site = 0; site < 150; site++) {
            lk_block_order *block = &t.blocks[seed % 2 && below(&t.random, 4) == 0];
            const lk_actors who = {&t.order, block, below(&t.random, WARPS), UINT32_MAX};
            if (below(&t.random, 2))
                synchronise(&t, who);
            else
                shared += touch(&t, who, site);
        }
        for (unsigned i = 0; i < BLOCKS; i++)
            lk_order_end_block(&t.order, &t.blocks[i]);
        lk_table_clear(&t.order.released);
        lk_arena_reset(&arena);
    }
    assert_true(shared > 10000);
    lk_arena_clear(&arena);
}

static void crowded_lines_use_the_room_that_they_have_outgrown(void **state)
{
    (void)state;
    enum { PAGES = 32, WORDS = LK_PAGE_BYTES / 4, READERS = 16, MOST_BYTES_A_READ = 40 };
    static lk_histories pages[PAGES];
    static lk_block_order block;
    lk_arena arena = {0};
    lk_order order = {.warps = READERS, .pool.arena = &arena};
    lk_stamp_pool pool = {.arena = &arena};
    for (unsigned i = 0; i < (READERS + 1) * WORDS * PAGES; i++) {
        const unsigned warp = i / PAGES / WORDS, begin = i / PAGES % WORDS * 4;
        const bool writes = warp == READERS;
        const lk_access access = {
            {&order, &block, warp, 1},
            {warp * 32, 0, i, writes ? LK_STAMP_WRITES : 0, (int16_t)begin, 2, 0},
            begin,
            begin + 4,
            .keeps_many = true};
        lk_races races;
        assert_true(lk_histories_add(&pages[i % PAGES], &access, &pool, &races));
        assert_int_equal(races.lanes, writes);
        assert_true(!writes || races.rival.site == i % (WORDS * PAGES));
    }
    assert_in_range(arena.in_memory, 1, MOST_BYTES_A_READ * READERS * WORDS * PAGES);
    lk_arena_clear(&arena);
}

#define RACE(body, words) {body, "shared-race", words}
#define CLEAN(body) {body, NULL, NULL}
#define CELL "mov.u32 %r7, s; mad.lo.u32 %r7, %t, 4, %r7;"
#define OTHER "xor.b32 %r6, %r7, 128; ld.shared.u32 %r1, [%r6];"
#define OWN "ld.shared.u32 %r1, [%r7];"

static void a_copy_stays_in_flight_across_barriers(void **state)
{
#define COPY CELL "cp.async.ca.shared.global [%r7], [%d8], 4;"
#define WAIT "cp.async.wait_all;"
    static const rig_case cases[] = {
        CLEAN(COPY WAIT "bar.sync 0;" OTHER),
        CLEAN(COPY "bar.sync 0;" WAIT OWN "bar.sync 0;" OTHER),
        CLEAN(CELL "xor.b32 %r7, %r7, 124; cp.async.ca.shared.global [%r7], [%d8], 4;" WAIT OWN),
        RACE(COPY OWN, "is still copying"),
        RACE(COPY "bar.sync 0;" OTHER, "is still copying"),
        RACE(COPY "bar.sync 0; bar.sync 0;" OWN, "is still copying"),
        RACE(COPY "bar.sync 0;" WAIT OTHER, "with nothing to order"),
        RACE(COPY "setp.ne.u32 %p0, %t, 37; @%p0 " WAIT "bar.sync 0;" OTHER,
             "thread (37,0,0) of block (0,0,0) at PTX line 1 is still copying")};
    rig_judge(*state, ".shared .align 256 .b32 s[64];", 2, 64, cases, LK_COUNT(cases));
}

static void neighbouring_bulk_copies_land_each_with_its_own_barrier(void **state)
{
#define BULK(at, barrier)                                                                          \
    "@%p0 mbarrier.init.shared.b64 [" barrier "], 1;"                                              \
    "@%p0 mbarrier.expect_tx.shared.b64 [" barrier "], 2400;"                                      \
    "@%p0 cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [s+" at "], [%d8], "   \
    "2400, [" barrier "];"
#define FIRST_LANDS(at)                                                                            \
    "setp.eq.u32 %p0, %t, 0;" BULK("0", "m")                                                       \
        BULK("2400", "m+8") "bar.sync 0; @%p0 mbarrier.arrive.shared.b64 %d0, [m]; bar.sync 0;"    \
                            "ld.shared.u32 %r1, [s+" #at "];"
    static const rig_case cases[] = {CLEAN(FIRST_LANDS(0)),
                                     CLEAN(FIRST_LANDS(1020)),
                                     CLEAN(FIRST_LANDS(2396)),
                                     RACE(FIRST_LANDS(2400), "is still copying"),
                                     RACE(FIRST_LANDS(4092), "is still copying"),
                                     RACE(FIRST_LANDS(4096), "is still copying"),
                                     RACE(FIRST_LANDS(4796), "is still copying")};
    rig_judge(*state, ".shared .align 16 .b8 s[4800]; .shared .b64 m[2];", 1, 64, cases,
              LK_COUNT(cases));
}

static void an_mbarrier_orders_only_the_lanes_that_arrive(void **state)
{
#define PHASE(count, arrives)                                                                      \
    CELL "setp.eq.u32 %p0, %t, 0; @%p0 mbarrier.init.shared.b64 [m], " #count "; bar.sync 0;"      \
         "st.shared.u32 [%r7], %t;" arrives "@%p1 mbarrier.arrive.shared.b64 %d0, [m];"            \
         "wait: mbarrier.try_wait.parity.shared.b64 %p0, [m], 0; @!%p0 bra wait;" OTHER
    static const rig_case cases[] = {
        CLEAN(PHASE(64, "setp.lt.u32 %p1, %t, 64;")),
        RACE(PHASE(63, "setp.ne.u32 %p1, %t, 37;"), "thread (37,0,0)"),
        RACE(PHASE(63, "setp.lt.u32 %p1, %t, 64;"), "thread (63,0,0)"),
        CLEAN(PHASE(4, "and.b32 %r0, %t, 16; shl.b32 %r0, 65535, %r0; bar.warp.sync %r0;"
                       "and.b32 %r0, %t, 15; setp.eq.u32 %p1, %r0, 0;")),
        CLEAN(PHASE(62, "and.b32 %r0, %t, 31; and.b64 %d1, %d8, -128; setp.ne.u32 %p1, %r0, 5;"
                        "@!%p1 st.release.cta.u32 [%d1], 1; setp.eq.u32 %p2, %r0, 6;"
                        "@%p2 ld.acquire.cta.u32 %r2, [%d1];")),
        CLEAN(PHASE(2, "bar.warp.sync -1; and.b32 %r0, %t, 31; setp.eq.u32 %p1, %r0, 3;"))};
    rig_judge(*state, ".shared .align 256 .b32 s[64]; .shared .b64 m;", 2, 64, cases,
              LK_COUNT(cases));
}

static void warps_that_write_one_value_may_each_read_it(void **state)
{
#define READ_BACK "st.shared.u32 [s], %r0; bar.warp.sync -1; ld.shared.u32 %r1, [s];"
    static const rig_case cases[] = {CLEAN("mov.u32 %r0, 5;" READ_BACK),
                                     RACE("shr.u32 %r0, %t, 5;" READ_BACK, "writes there")};
    rig_judge(*state, ".shared .b32 s;", 2, 64, cases, LK_COUNT(cases));
}

static void a_lane_has_no_claim_to_what_only_other_lanes_wrote(void **state)
{
#define STORE_IF(test) "and.b32 %r0, %t, 31;" test "@%p0 st.shared.u32 [s], 5;"
#define READ "ld.shared.u32 %r1, [s];"
#define ENDS "setp.eq.u32 %p0, %r0, 0; setp.eq.or.u32 %p0, %r0, 31, %p0;"
#define ROW                                                                                        \
    "and.b32 %r0, %t, 15; mov.u32 %r7, s; mad.lo.u32 %r7, %r0, 4, %r7; st.shared.u32 [%r7], %r0;"
    static const rig_case cases[] = {
        CLEAN(STORE_IF("setp.lt.u32 %p0, %r0, 32;") READ),
        CLEAN(STORE_IF("setp.lt.u32 %p0, %r0, 2;") "@%p0 " READ),
        CLEAN(STORE_IF("setp.lt.u32 %p0, %r0, 2;") "bar.warp.sync -1;" READ),
        CLEAN(STORE_IF(ENDS) "@%p0 " READ),
        CLEAN(ROW OWN),
        CLEAN(STORE_IF("setp.lt.u32 %p0, %r0, 32;") STORE_IF("setp.eq.u32 %p0, %r0, 31;") READ),
        RACE(STORE_IF("setp.ne.u32 %p0, %r0, 9;") STORE_IF("setp.eq.u32 %p0, %r0, 31;") READ,
             "with nothing to order"),
        RACE(STORE_IF("setp.ne.u32 %p0, %r0, 0;") READ, "with nothing to order"),
        RACE(STORE_IF("setp.ne.u32 %p0, %r0, 17;") READ, "with nothing to order"),
        RACE(STORE_IF("setp.lt.u32 %p0, %r0, 2;") READ, "with nothing to order"),
        RACE(STORE_IF(ENDS) READ, "with nothing to order"),
        RACE(ROW "xor.b32 %r7, %r7, 4;" OWN, "with nothing to order")};
    for (unsigned threads = 32; threads <= 64; threads += 32)
        rig_judge(*state, ".shared .align 64 .b32 s[16];", 2, threads, cases, LK_COUNT(cases));
}

static void a_repeated_write_races_with_what_the_first_one_overwrote(void **state)
{
#define FIRST "setp.eq.u32 %p0, %t, 0; @%p0 "
#define LAST "setp.eq.u32 %p0, %t, 63; @%p0 "
#define ALL_STORE "st.shared.u32 [s], 5;"
#define CLEARED "st.shared.u32 [s], 0; bar.sync 0;"
    static const rig_case cases[] = {
        RACE(FIRST "st.shared.u32 [s], 4;" ALL_STORE, "writes there"),
        RACE(LAST "st.shared.u32 [s], 4;" ALL_STORE, "writes there"),
        RACE(FIRST "st.shared.u32 [s], 4; @%p0 " ALL_STORE ALL_STORE, "writes there"),
        RACE(CLEARED FIRST READ ALL_STORE, "with nothing to order"),
        RACE(CLEARED LAST READ ALL_STORE, "with nothing to order"),
        CLEAN(FIRST ALL_STORE ALL_STORE),
        CLEAN(FIRST "st.shared.u32 [s], 4; bar.sync 0;" ALL_STORE),
        CLEAN(CLEARED READ "bar.sync 0;" ALL_STORE),
        CLEAN(FIRST
              "st.shared.u32 [s], 4; bar.warp.sync -1; setp.lt.u32 %p0, %t, 32; @%p0 " ALL_STORE)};
    rig_judge(*state, ".shared .b32 s;", 2, 64, cases, LK_COUNT(cases));
}

static void a_barrier_hides_no_overwritten_value_from_another_block(void **state)
{
#define ROWS                                                                                       \
    "ld.global.u32 %r3, [%a+512]; rem.u32 %r0, %r8, 16; mad.wide.u32 %d0, %r0, 4, %a; "            \
    "cvt.u32.u64 %r2, %b;"
#define THREAD(number) "setp.eq.u32 %p0, %r8, " #number "; @%p0 "
#define STORE(value) "st.global.u32 [%d0], " value ";"
#define READ_ROW "ld.global.u32 %r1, [%d0];"
    static const rig_case cases[] = {
        {ROWS THREAD(1) STORE("%t") "bar.sync 0;" STORE("%r2"), "global-race", "writes there"},
        {ROWS THREAD(33) STORE("%t") "bar.sync 0;" STORE("%r2"), "global-race", "writes there"},
        {ROWS THREAD(1) STORE("4") "bar.sync 0;" STORE("5"), "global-race", "writes there"},
        CLEAN(ROWS THREAD(1) STORE("5") "bar.sync 0;" STORE("5")),
        CLEAN(ROWS STORE("5") READ_ROW "bar.sync 0;" THREAD(9) STORE("5")),
        CLEAN(ROWS STORE("5") READ_ROW "bar.sync 0;" THREAD(41) STORE("5"))};
    rig_judge(*state, "", 2, 32, cases, LK_COUNT(cases));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_answer_of_a_clock_holds_as_far_as_it_says),
        cmocka_unit_test(lanes_together_race_as_they_would_one_by_one),
        cmocka_unit_test(crowded_lines_use_the_room_that_they_have_outgrown),
        RIG_TEST(a_copy_stays_in_flight_across_barriers),
        RIG_TEST(neighbouring_bulk_copies_land_each_with_its_own_barrier),
        RIG_TEST(an_mbarrier_orders_only_the_lanes_that_arrive),
        RIG_TEST(warps_that_write_one_value_may_each_read_it),
        RIG_TEST(a_lane_has_no_claim_to_what_only_other_lanes_wrote),
        RIG_TEST(a_barrier_hides_no_overwritten_value_from_another_block),
        RIG_TEST(a_repeated_write_races_with_what_the_first_one_overwrote)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
