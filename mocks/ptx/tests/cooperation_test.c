/* Ways in which threads work together. The fast path proves each, and leaves its broken twins to
 * the plain one. */
#include "rig.h"

#include <internal/list.h>
#include <lockstep/text.h>
#include <string.h>

enum { BLOCKS = 40, THREADS = 128, WORDS = BLOCKS * THREADS };

/* `twice` gives twice a word, and `keep` counts it up in its place. */
#define FUNCTION(name, rest)                                                                       \
    ".func (.param .b32 y) " name                                                                  \
    "(.param .b64 x) { .reg .b64 p; .reg .b32 v; ld.param.b64 p, [x]; ld.u32 v, [p];" rest         \
    "st.param.b32 [y], v; ret; }"

static const char declarations[] =
    ".shared .align 16 .b32 s[512];" FUNCTION("twice", "add.u32 v, v, v;")
        FUNCTION("keep", "add.u32 v, v, 1; st.u32 [p], v;");

/* %r8 is a thread's number in the grid. %d8 is its word of %a, which counts up, and %d9 its word of
 * the unwritten %b. %r6 is its word of `s`, and %r7 that of a thread in another warp. */
static void run_body(rig *r, const void *body)
{
    lk_region *counts = rig_zeros(r, (size_t)16 * WORDS);
    for (uint32_t i = 0; i < 4 * WORDS; i++)
        words_of(counts)[i] = i;
    rig_load_format(
        r, declarations,
        "mov.u32 %%r9, %%ctaid.x; mad.lo.u32 %%r8, %%r9, 128, %%t; mad.wide.u32 %%d8, "
        "%%r8, 4, %%a; mad.wide.u32 %%d9, %%r8, 4, %%b; mov.u32 %%r5, s; mad.lo.u32 %%r6, "
        "%%t, 4, %%r5; xor.b32 %%r7, %%t, 64; mad.lo.u32 %%r7, %%r7, 4, %%r5; %s",
        (const char *)body);
    rig_run(r, "k", BLOCKS, THREADS, counts->address,
            rig_buffer(r, (size_t)8 * WORDS, NULL)->address);
}

typedef struct {
    const char *body, *finding;
} twin;

static void judge(const twin *twins, size_t count)
{
    for (const twin *each = twins; each < twins + count; each++) {
        const rig_paths paths =
            rig_compare_paths((lk_ptx_launch){.cooperative = true, .host_threads = 2}, run_body,
                              each->body, each->body);
        if (paths.took_fast_path != !each->finding ||
            strcmp(paths.finding ? paths.finding : "", each->finding ? each->finding : "") != 0)
            fail_msg("%s, with the finding %s, took the %s path", each->body,
                     paths.finding ? paths.finding : "none",
                     paths.took_fast_path ? "fast" : "plain");
    }
}

#define COPY "cp.async.ca.shared.global [%r6], [%d8], 4;"
#define SECOND "cp.async.ca.shared.global [%r6+512], [%d8+4], 4;"
#define COMMIT "cp.async.commit_group;"
#define TAKE(word) "ld.shared.u32 %r0, [" word "]; st.global.u32 [%d9], %r0;"

static void asynchronous_copies(void **state)
{
    static const twin twins[] = {
        {COPY "cp.async.wait_all;" TAKE("%r6"), NULL},
        {COPY TAKE("%r6"), "shared-race"},
        {COPY "cp.async.wait_all; bar.sync 0;" TAKE("%r7"), NULL},
        {COPY "bar.sync 0; cp.async.wait_all;" TAKE("%r7"), "shared-race"},
        {COPY "bar.sync 0;" TAKE("%r7") "cp.async.wait_all;", "shared-race"},
        {COPY COMMIT SECOND COMMIT "cp.async.wait_group 1; bar.sync 0;" TAKE("%r7"), NULL},
        {COPY COMMIT SECOND COMMIT "cp.async.wait_group 1; bar.sync 0;" TAKE("%r7+512"),
         "shared-race"},
        {COPY "cp.async.wait_group 0;" TAKE("%r6"), "shared-race"},
        {"mad.lo.u32 %r4, %t, 16, %r5; st.shared.v4.u32 [%r4], {%t, %t, %t, %t}; bar.sync 0;" COPY
         "bar.sync 0; cp.async.wait_all;" TAKE("%r7"),
         "shared-race"},
        {COPY COPY "cp.async.wait_all;", "shared-race"},
        {COPY "setp.lt.u32 %p0, %t, 99; @%p0 cp.async.wait_all;" TAKE("%r6"), "shared-race"},
        {"mad.lo.u32 %r4, %t, 16, %r5; mad.wide.u32 %d1, %r8, 16, %a; setp.lt.u32 %p0, %t, 99; "
         "selp.b32 %r1, 16, 0, %p0;"
         "cp.async.cg.shared.global [%r4], [%d1], 16, %r1; cp.async.wait_all; bar.sync 0;" TAKE(
             "%r7+1536"),
         NULL},
        {"setp.gt.u32 %p0, %r8, 999; cp.async.ca.shared.global [%r6], [%d8], 4, %p0; "
         "cp.async.wait_all;" TAKE("%r6"),
         NULL},
        {"cp.async.ca.shared.global [%r6], [%d8+61444], 4;", "out-of-bounds"},
        {COPY "cp.async.wait_all; st.global.u32 [%d8], 0;" TAKE("%r6"), NULL},
        {COPY "cp.async.wait_all; st.global.u32 [%d8+512], 0;", "global-race"},
        {"cp.async.ca.shared.global [%r6], [%d9], 4; cp.async.wait_all; ld.shared.u32 %r0, [%r6]; "
         "add.u32 %r0, %r0, 1;"
         "st.global.u32 [%d8], %r0;",
         "uninitialized"}};
    (void)state;
    judge(twins, LK_COUNT(twins));
}

/* As cooperative groups have it. */
#define MEET_WITH(weight, release, acquire, again)                                                 \
    "{ .reg .b32 high, low, old, now; .reg .b64 word; .reg .pred p; setp.ne.u32 p, %t, 0; @p bra " \
    "past; mov.u32 high, %envreg1; mov.u32 low, %envreg2; mov.b64 word, {low, high}; setp.eq.u32 " \
    "p, %r9, 0; selp.b32 now, " weight ", 1, p; atom.add." release                                 \
    ".u32 old, [word+4], now; poll: ld." acquire                                                   \
    ".u32 now, [word+4]; xor.b32 now, now, old;" again "past: }"
#define MEET(release, acquire, again) MEET_WITH("2147483609", release, acquire, again)
#define UNTIL_OPEN "setp.gt.s32 p, now, -1; @p bra poll;"
#define ARRIVE_AND_POLL MEET("release.gpu", "acquire.gpu", UNTIL_OPEN)
#define GRID_SYNC "bar.sync 0;" ARRIVE_AND_POLL "bar.sync 0;"
#define SYNC_OF_20_BLOCKS                                                                          \
    "bar.sync 0;" MEET_WITH("2147483629", "release.gpu", "acquire.gpu", UNTIL_OPEN) "bar.sync 0;"
#define PUT "st.global.u32 [%d9], %r8;"
#define MIRROR "sub.u32 %r1, 5119, %r8; mad.wide.u32 %d1, %r1, 4, %b;"
#define GET MIRROR "ld.global.u32 %r0, [%d1]; add.u32 %r0, %r0, 1; st.global.u32 [%d8], %r0;"

static void barriers_of_the_grid(void **state)
{
    static const twin twins[] = {
        {PUT GRID_SYNC GET, NULL},
        {PUT ARRIVE_AND_POLL "bar.sync 0;" GET, "global-race"},
        {"bar.sync 0;" PUT ARRIVE_AND_POLL "bar.sync 0;" GET, "global-race"},
        {PUT "bar.sync 0;" ARRIVE_AND_POLL GET, "uninitialized"},
        {PUT "bar.sync 0;" MEET("relaxed.gpu", "acquire.gpu", UNTIL_OPEN) "bar.sync 0;" GET,
         "global-race"},
        {PUT "bar.sync 0;" MEET("release.gpu", "relaxed.gpu", UNTIL_OPEN) "bar.sync 0;" GET,
         "global-race"},
        {PUT "bar.sync 0;" MEET("release.cta", "acquire.gpu", UNTIL_OPEN) "bar.sync 0;" GET,
         "global-race"},
        {PUT "bar.sync 0;" MEET("release.gpu", "acquire.gpu", "") "bar.sync 0;" GET,
         "uninitialized"},
        {PUT "bar.sync 0;" MEET("release.gpu", "acquire.gpu",
                                "setp.eq.u32 p, now, 0; @p bra poll;") "bar.sync 0;" GET,
         "uninitialized"},
        {PUT "setp.ge.u32 %p0, %r9, 20; @%p0 ret;" SYNC_OF_20_BLOCKS GET, "uninitialized"},
        {PUT SYNC_OF_20_BLOCKS GET, "uninitialized"},
        {COPY GRID_SYNC TAKE("%r6"), "shared-race"},
        {"ld.global.u32 %r0, [%d9]; st.global.u32 [%d8], %r0;" GRID_SYNC
         "ld.global.u32 %r0, [%d8]; add.u32 %r0, %r0, 1; st.global.u32 [%d9], %r0;",
         "uninitialized"},
        {PUT GRID_SYNC GET GRID_SYNC "st.global.u32 [%d9], %r0;", NULL},
        {PUT GRID_SYNC GET "st.global.u32 [%d9], %r0;", "global-race"},
        {PUT GRID_SYNC MIRROR "ld.global.nc.u32 %r0, [%d1];", "global-race"},
        {PUT GRID_SYNC "ld.global.u32 %r0, [%d9+4]; add.u32 %r0, %r0, 1; st.global.u32 [%d8], %r0;",
         "uninitialized"},
        {"st.shared.u32 [%r6], %r8; ld.global.u32 %r2, [%d8];" GRID_SYNC
         "ld.shared.u32 %r0, [%r7]; add.u32 %r0, %r0, %r2;"
         "st.global.u32 [%d9], %r0;",
         NULL},
        /* What the first part changed has to be put back. */
        {"ld.global.u32 %r0, [%d8]; add.u32 %r0, %r0, 1; st.global.u32 [%d8], %r0;" GRID_SYNC
         "ld.global.u32 %r0, [%d8+61444];",
         "out-of-bounds"}};
    (void)state;
    judge(twins, LK_COUNT(twins));
}

#define FILL "st.shared.u32 [%r6], %r8; bar.sync 0;"
#define BY_DATA                                                                                    \
    "ld.global.u32 %r1, [%d8]; mul.lo.u32 %r1, %r1, 37; and.b32 %r1, %r1, 127; mad.lo.u32 %r4, "   \
    "%r1, 4, %r5;"

static void shared_words_that_data_choose(void **state)
{
    static const twin twins[] = {
        {BY_DATA "st.shared.u32 [%r4], %r8; bar.sync 0;" TAKE("%r7"), NULL},
        {BY_DATA "st.shared.u32 [%r4], %r8;" TAKE("%r7"), "shared-race"},
        {FILL BY_DATA "ld.shared.u32 %r0, [%r6]; st.shared.u32 [%r4], %r0;", "shared-race"},
        {FILL BY_DATA
         "red.shared.add.u32 [%r4], 1; red.shared.add.u32 [%r6], 1; bar.sync 0;" TAKE("%r7"),
         NULL},
        {FILL BY_DATA "red.shared.add.u32 [%r4], 1;" TAKE("%r6"), "shared-race"},
        {BY_DATA "red.shared.add.u32 [%r4], 1;", "uninitialized"},
        {FILL "ld.shared.u8 %r0, [%r7+1]; st.shared.u8 [%r6+2], %r0;", NULL},
        {FILL "ld.shared.u8 %r0, [%r7+1]; st.shared.u8 [%r6+1], %t;", "shared-race"},
        {"st.shared.u8 [%r6], %t; bar.sync 0; ld.shared.u32 %r0, [%r7]; add.u32 %r0, %r0, 1; "
         "st.global.u32 [%d9], %r0;",
         "uninitialized"},
        {"mad.lo.u32 %r4, %t, 8, %r5; st.shared.v2.u32 [%r4], {%t, %t}; ld.shared.u32 %r0, "
         "[%r4+12];",
         "shared-race"}};
    (void)state;
    judge(twins, LK_COUNT(twins));
}

#define RECORDS "ld.global.u32 %r1, [%d8]; xor.b32 %r1, %r1, 9;"
#define FIELDS                                                                                     \
    "st.global.u32 [%d1+20480], %t; st.global.u32 [%d1+20484], %t; st.global.u32 [%d1+20488], %t;"

static void structures_that_data_choose(void **state)
{
    static const twin twins[] = {
        {RECORDS "mad.wide.u32 %d1, %r1, 12, %a;" FIELDS, NULL},
        {RECORDS "mad.wide.u32 %d1, %r1, 8, %a; add.u32 %t, %r8, 1;" FIELDS, "global-race"}};
    (void)state;
    judge(twins, LK_COUNT(twins));
}

#define BY_ADDRESS(choice)                                                                         \
    "mov.u64 %d1, twice; mov.u64 %d2, keep;" choice                                                \
    "selp.b64 %d1, %d1, %d2, %p0; { .param .b64 x; .param .b32 y; "                                \
    "st.param.b64 [x], %d8; shape: .callprototype (.param .b32 _) _ (.param .b64 _); call (y), "   \
    "%d1, (x), shape;"                                                                             \
    "ld.param.b32 %r0, [y]; } st.global.u32 [%d9], %r0;"

static void calls_by_address(void **state)
{
    static const twin twins[] = {
        {BY_ADDRESS("and.b32 %r1, %t, 5; setp.eq.u32 %p0, %r1, 0;"), NULL},
        {BY_ADDRESS("setp.eq.u32 %p0, %r8, 77; mov.u64 %d8, %a; add.u64 %d2, %d1, 0;"), NULL},
        {BY_ADDRESS("setp.ne.u32 %p0, %r9, 7; mad.wide.u32 %d8, %r9, 4, %a;"), "global-race"}};
    (void)state;
    judge(twins, LK_COUNT(twins));
}

#define SEGMENT "and.b32 %r1, %t, 24; shl.b32 %r1, 255, %r1;"
#define KEEP "add.u32 %r0, %r0, 1; st.global.u32 [%d9], %r0;"

static void shuffles_in_segments_and_atomics_on_one_word(void **state)
{
    static const twin twins[] = {
        {SEGMENT
         "setp.gt.u32 %p0, %t, 103; @%p0 ret; shfl.sync.bfly.b32 %r0, %r8, 3, 6175, %r1;" KEEP,
         NULL},
        {SEGMENT "shfl.sync.bfly.b32 %r0, %r8, 8, 6175, %r1;" KEEP, "divergence"},
        {SEGMENT
         "setp.gt.u32 %p0, %t, 100; @%p0 ret; shfl.sync.bfly.b32 %r0, %r8, 3, 6175, %r1;" KEEP,
         "divergence"},
        {"and.b32 %r1, %t, 28; shl.b32 %r1, 15, %r1; shfl.sync.bfly.b32 %r0, %r8, 4, 6175, "
         "%r1;" KEEP,
         "divergence"},
        {SEGMENT "mov.u32 %r0, 5; setp.lt.u32 %p0, %t, 40; @%p0 shfl.sync.bfly.b32 %r0, %r8, 3, "
                 "6175, %r1;" KEEP,
         NULL},
        {"sub.s32 %r1, 77, %r8; setp.gt.u32 %p0, %t, 40; @%p0 red.global.max.s32 [%a], %r1; @%p0 "
         "red.global.min.s32 [%a+4], %r1;"
         "@%p0 red.global.add.u32 [%a+8], %r1; @%p0 red.global.or.b32 [%a+12], %t; @%p0 "
         "red.global.and.b32 [%a+60], -3;"
         "cvt.s64.s32 %d1, %r1; @%p0 red.global.max.u64 [%a+16], %d1; @%p0 red.global.min.s64 "
         "[%a+24], %d1;",
         NULL}};
    (void)state;
    judge(twins, LK_COUNT(twins));
}

/* The last block's first warp reads, with no fence, one of the buffers that every block wrote. */
static bool proves_last_warp(rig *r, const char *name, const char *buffer)
{
    lk_text text = {0};
    lk_text_printf(
        &text,
        ".version 8.0 .target sm_90 .address_size 64 .entry %s(.param .u64 view, .param .u64 sums, "
        ".param .u64 count) { .reg .b64 %%d<4>; .reg .b32 %%r<4>; .reg .pred %%p; mov.u32 %%r0, "
        "%%tid.x; mov.u32 %%r1, %%ctaid.x; setp.eq.u32 %%p, %%r0, 0;"
        "ld.param.u64 %%d0, [view]; mad.wide.u32 %%d0, %%r1, 4, %%d0; @%%p st.global.u32 [%%d0], 1;"
        "ld.param.u64 %%d1, [sums]; mad.wide.u32 %%d1, %%r1, 4, %%d1; @%%p st.global.u32 [%%d1], 2;"
        "membar.gl; bar.sync 0; ld.param.u64 %%d3, [count]; mov.u32 %%r2, 0; @%%p "
        "atom.global.add.u32 "
        "%%r2, [%%d3], 1; shfl.sync.idx.b32 %%r2, %%r2, 0, 31, -1; setp.ne.u32 %%p, %%r2, 31; @%%p "
        "ret;"
        "ld.param.u64 %%d2, [%s]; mad.wide.u32 %%d2, %%r0, 4, %%d2; ld.global.u32 %%r3, [%%d2]; }",
        name, buffer);
    rig_load(r, lk_text_string(&text));
    lk_text_free(&text);
    rig_run(r, name, 32, 32, rig_zeros(r, 128)->address, rig_zeros(r, 128)->address,
            rig_zeros(r, 4)->address);
    if (!r->outcome.took_fast_path)
        rig_expect_finding(r, "global-race", "nothing to order");
    return r->outcome.took_fast_path;
}

static void only_the_sums_of_a_kokkos_reduction_need_no_fence(void **state)
{
    static const char kokkos[] = "cuda_parallel_launch_local_memoryINS0_14ParallelReduceI";
    assert_true(proves_last_warp(*state, kokkos, "sums"));
    assert_false(proves_last_warp(*state, kokkos, "view"));
    assert_false(proves_last_warp(*state, "reduce", "sums"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(asynchronous_copies),
        cmocka_unit_test(barriers_of_the_grid),
        RIG_TEST(only_the_sums_of_a_kokkos_reduction_need_no_fence),
        cmocka_unit_test(shared_words_that_data_choose),
        cmocka_unit_test(structures_that_data_choose),
        cmocka_unit_test(calls_by_address),
        cmocka_unit_test(shuffles_in_segments_and_atomics_on_one_word)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
