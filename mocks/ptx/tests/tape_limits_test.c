/* Kernels in which a later group differs from the recorded one in just one way. */
#include "rig.h"

#include <internal/list.h>
#include <string.h>

enum { BLOCKS = 64, THREADS = 1024, WORDS = 2 * BLOCKS * THREADS, ZERO_AT = 40000 };

#define FOLDED "xor.b32 %r1, %t, 5; mad.lo.u32 %r1, %r9, 1024, %r1;"
#define GATHER "mad.wide.u32 %d1, %r1, 4, %a; ld.global.u32 %r0, [%d1];"
#define SOME "and.b32 %r2, %t, 5; setp.eq.u32 %p0, %r2, 1;"
#define COPY_SOME                                                                                  \
    "mov.u32 %r2, s; mad.lo.u32 %r2, %t, 4, %r2; cp.async.ca.shared.global [%r2], [%d8], 4, %r1; " \
    "cp.async.wait_all; ld.shared.u32 %r0, [%r2];"
/* %d1 is the first of two local words, which is written; or so many bytes on, in one thread. */
#define LOCAL_WORD(bytes)                                                                          \
    ".local .align 8 .b32 l[2]; st.local.u32 [l], 3; ld.global.u32 %r1, [%d8]; setp.eq.u32 %p0, "  \
    "%r1, "                                                                                        \
    "0; selp.b64 %d2, " bytes ", 0, %p0; mov.u64 %d1, l; add.u64 %d1, %d1, %d2;"
#define LOOP(last)                                                                                 \
    "and.b32 %r1, %t, 2; mov.u32 %r2, 0; again: setp.lt.u32 %p0, %t, %r2; @%p0 bra on; on:" last   \
    "add.u32 %r2, %r2, 1; setp.lt.u32 %p1, %r2, %r1; @%p1 bra again; mov.u32 %r0, %r3;"

/* %r9 is a thread's block and %r8 its number in the grid. %d8 is its word of %a, which counts from
 * 1 but for one zero, and %d9 its word of the zeros %b. %r0 is stored in the end. */
/* NOLINTBEGIN(bugprone-suspicious-missing-comma): long bodies take several lines */
static const char *const bodies[] = {
    /* Addresses that become misaligned, or leave their buffer or variable. */
    "mad.lo.u32 %r1, %r9, 4098, 0; mad.lo.u32 %r1, %t, 4, %r1; cvt.u64.u32 %d1, %r1; add.u64 %d1, "
    "%d1, %a; ld.global.u32 %r0, [%d1];",
    "sub.s32 %r1, 65534, %r8; mad.wide.s32 %d1, %r1, 4, %b; st.global.u32 [%d1], %t;",
    "mad.wide.u32 %d1, %r8, 4, %a; st.global.u32 [%d1+262148], %t;",
    "mov.u32 %r2, s; mad.lo.u32 %r1, %t, 4, %r2; st.shared.u32 [%r1], %t; bar.sync 0; mad.lo.u32 "
    "%r1, %r9, 4, %r2; add.u32 %r1, %r1, 3900; ld.shared.u32 %r0, [%r1];",
    /* Arithmetic that overflows, changes its sign, or is no longer linear. */
    "sub.u32 %r1, 40959, %r8; cvt.u64.u32 %d1, %r1; xor.b64 %d1, %d1, 5; shr.u64 %d1, %d1, 32; "
    "cvt.u32.u64 %r0, %d1;",
    "mul.lo.u32 %r0, %r8, %r9;",
    "sub.s32 %r1, 40959, %r8; div.s32 %r0, %r1, 1024;",
    "add.u32 %r1, %r9, 1073741824; mul.hi.u32 %r1, %r8, %r1; shr.u32 %r0, %r1, 10;",
    "shl.b32 %r2, %r9, 26; add.u32 %r2, %r2, 4194304; shl.b32 %r1, %t, 10; mul.hi.u32 %r1, %r1, "
    "%r2; shr.u32 %r0, %r1, 0;",
    "shl.b32 %r1, %t, 12; mul.hi.u32 %r1, %r1, 1073741824; shr.u32 %r0, %r1, %r9;",
    "mul.hi.s32 %r1, %r8, -2147483648; add.s32 %r1, %r1, %t; shr.s32 %r0, %r1, 9;",
    /* Branches on data, also after an update that must not be made twice. */
    "ld.global.u32 %r0, [%d8]; setp.lt.u32 %p0, %t, 5; @%p0 add.u32 %r0, %r0, 1;",
    "ld.global.u32 %r1, [%d9]; add.u32 %r1, %r1, 1; st.global.u32 [%d9], %r1; ld.global.u32 %r1, "
    "[%d8]; setp.eq.u32 %p0, %r1, 0; @%p0 mov.u32 %r0, 1;",
    "red.global.add.u32 [%a+300000], 1; ld.global.u32 %r1, [%d8]; setp.eq.u32 %p0, %r1, 0; @%p0 "
    "mov.u32 %r0, 1;",
    "red.global.add.u32 [%d9], 1; ld.global.u32 %r1, [%d8]; setp.eq.u32 %p0, %r1, 0; @%p0 mov.u32 "
    "%r0, 1;",
    "bar.sync 0; ld.global.u32 %r1, [%d9]; add.u32 %r1, %r1, 1; st.global.u32 [%d9], %r1; "
    "mad.wide.u32 %d1, %r9, 4000, %a; ld.global.u32 %r1, [%d1]; mad.wide.u32 %d1, %r1, 4, %a; "
    "ld.global.u32 %r0, [%d1];",
    "bar.sync 0; mad.wide.u32 %d1, %r9, 4000, %a; ld.global.u32 %r1, [%d1]; mad.wide.u32 %d1, %r1, "
    "4, %a; ld.global.u32 %r0, [%d1];",
    /* Lanes that are borrowed from memory, in each kind of step. */
    "ld.global.u32 %r0, [%d8];",
    "ld.global.u32 %r1, [%d8]; ld.global.u32 %r2, [%d8+4]; add.u32 %r3, %r1, %r2; st.global.u32 "
    "[%d9], %r3;",
    "ld.global.u32 %r1, [%d8]; ld.global.u32 %r2, [%d8+4]; ld.global.u32 %r3, [%d8+8]; mad.lo.u32 "
    "%r4, %r1, %r2, %r3; st.global.u32 [%d9], %r4;",
    "ld.global.u32 %r1, [%d8]; ld.global.u32 %r2, [%d8+4]; setp.lt.u32 %p0, %t, 5; selp.b32 %r0, "
    "%r1, %r2, %p0;",
    "ld.global.u32 %r1, [%d8]; shfl.sync.down.b32 %r0, %r1, 1, 31, -1;",
    "ld.global.u32 %r1, [%d8]; red.global.add.u32 [%d9], %r1;",
    "ld.global.u32 %r1, [%d8];" SOME "@%p0 st.global.u32 [%d9], %r1;",
    "mad.wide.u32 %d1, %r8, 8, %a; ld.global.u64 %d2, [%d1]; mad.wide.u32 %d1, %r8, 8, %b;" SOME
    "@%p0 st.global.u64 [%d1], %d2; ret;",
    "mad.wide.u32 %d1, %r8, 8, %a; mov.u64 %d2, 5;" SOME
    "@%p0 ld.global.u64 %d2, [%d1]; cvt.u32.u64 %r0, %d2;",
    /* Accesses that meet only in the recorded group, and uniform sources that no rule follows. */
    "bar.sync 0; st.global.u32 [%d9], %r8; mad.wide.u32 %d1, %t, 4, %b; ld.global.u32 %r0, [%d1];",
    "setp.eq.u32 %p0, %t, 2000; @%p0 mov.u32 %r5, 1; bar.sync 0; ld.global.u32 %r2, [%d8]; add.u32 "
    "%r5, %r5, %r2; and.b32 %r1, %r5, %r9; setp.eq.u32 %p0, %r1, 77; @%p0 mov.u32 %r0, 1;",
    "cvt.u64.u32 %d1, %r8; mul.lo.u64 %d1, %d1, %d1; mov.b64 {%r1, %r2}, %d1; shfl.sync.down.b32 "
    "%r3, %r1, %r9, 31, -1; shfl.sync.down.b32 %r4, %r2, %r9, 31, -1; mov.b64 %d2, {%r3, %r4}; "
    "cvt.u32.u64 %r0, %d2;",
    /* Folded lanes that leave their buffer, overflow, cross a bound, or drift apart. */
    FOLDED "add.u32 %r1, %r1, 65540;" GATHER,
    FOLDED "add.u32 %r1, %r1, 2147440000; cvt.s64.s32 %d1, %r1; shr.u64 %d1, %d1, 60; cvt.u32.u64 "
           "%r1, %d1;" GATHER,
    FOLDED "min.u32 %r1, %r1, 30000;" GATHER,
    FOLDED "setp.lt.u32 %p0, %r1, 30000; @%p0 bra low; mov.u32 %r0, 1; low:",
    FOLDED "mul.lo.u32 %r1, %r1, %t; and.b32 %r1, %r1, 65535;" GATHER,
    FOLDED "shl.b32 %r1, %r1, %r9; shr.u32 %r1, %r1, 20;" GATHER,
    FOLDED "setp.lt.u32 %p0, %t, 5; selp.b32 %r1, %r1, %t, %p0;" GATHER,
    FOLDED "setp.lt.u32 %p0, %t, 5; @%p0 mov.u32 %r1, %t;" GATHER,
    FOLDED "cvt.rn.f32.u32 %f0, %r1; mov.b32 %r2, %f0;" GATHER "add.u32 %r0, %r0, %r2;",
    FOLDED "shr.u32 %r1, %r1, 1; mad.wide.u32 %d1, %r1, 4, %b; setp.gt.u32 %p0, %r9, 40; and.b32 "
           "%r2, %t, 1; setp.eq.or.u32 %p0, %r2, 0, %p0; @%p0 st.global.u32 [%d1], %t;",
    FOLDED "mul.lo.u32 %r1, %t, %r1; and.b32 %r1, %r1, 65535;" GATHER,
    FOLDED "shr.u32 %r1, %r1, %t;" GATHER,
    FOLDED "shl.b32 %r1, %r1, 64;" GATHER,
    FOLDED "min.u32 %r1, %r1, %r8;" GATHER,
    FOLDED "and.b32 %r1, %r1, 3071;" GATHER,
    "cvt.rn.f32.u32 %f0, %t; div.rp.f32 %f0, %f0, 0f40400000; mov.b32 %r0, %f0;",
    /* Lists that reach two buffers, come from data, leave lanes out, or store one warp's lanes. */
    "setp.lt.u32 %p0, %t, 5; selp.b64 %d1, %d9, %d8, %p0; ld.global.u32 %r0, [%d1];",
    "ld.global.u32 %r1, [%d8]; mov.b64 %d1, {%r1, %r0}; shl.b64 %d1, %d1, 2; add.u64 %d1, %d1, %a; "
    "ld.global.u32 %r0, [%d1];",
    FOLDED "and.b32 %r2, %t, 1; setp.eq.u32 %p0, %r2, 0; mad.wide.u32 %d1, %r1, 4, %a; @%p0 "
           "ld.global.u32 %r0, [%d1];",
    "xor.b32 %r1, %t, 64; mad.lo.u32 %r1, %r9, 1024, %r1; mad.wide.u32 %d1, %r1, 4, %b; "
    "st.global.u32 [%d1], %r9;",
    /* Sizes of copies, and members of shuffles, that come from data. */
    "ld.global.u32 %r1, [%d8]; shr.u32 %r1, %r1, 13; and.b32 %r1, %r1, 4;" COPY_SOME,
    "mov.u32 %r1, 2;" COPY_SOME,
    "ld.global.u32 %r2, [%d8]; min.u32 %r2, %r2, 1; and.b32 %r1, %t, 24; shl.b32 %r1, 255, %r1; "
    "mul.lo.u32 %r1, %r1, %r2; shfl.sync.bfly.b32 %r0, %r8, 3, 6175, %r1;",
    /* Quotients that repeat every few groups, and the signs of several numbers at once. */
    "div.u32 %r1, %r8, 3;" GATHER,
    "rem.u32 %r1, %r8, 5;" GATHER,
    "mul.hi.u32 %r1, %r8, 2863311531; shr.u32 %r1, %r1, 1;" GATHER,
    "and.b32 %r1, %r9, 1; add.u32 %r1, %r1, %r8;" GATHER,
    "div.u32 %r1, %r8, 3;" GATHER "mov.u32 %r2, %ctaid.x; add.u32 %r0, %r0, %r2;",
    "mul.hi.s32 %r1, %r8, -1840700269; add.s32 %r1, %r1, %t; shr.s32 %r1, %r1, 2; and.b32 %r1, "
    "%r1, 65535;" GATHER,
    "mul.hi.s32 %r1, %r8, -1840700269; add.s32 %r1, %r1, %t; shr.s32 %r0, %r1, 14;",
    "ld.global.u32 %r1, [%d8]; or.b32 %r2, %r1, 65536; and.b32 %r0, %r2, -32768;",
    "or.b32 %r2, %r8, %t; setp.lt.s32 %p0, %r2, 0; selp.b32 %r0, 1, %r2, %p0;",
    "sub.s32 %r1, 40000, %r8; or.b32 %r2, %r1, %t; setp.lt.s32 %p0, %r2, 0; @%p0 mov.u32 %r0, 1;",
    "or.b32 %r2, %r8, %t; and.b32 %r2, %r2, -32768; setp.eq.u32 %p0, %r2, 0; @%p0 mov.u32 %r0, 1;",
    "bar.sync 0; or.b32 %r1, %r8, -4096; add.u32 %r1, %r1, 4096;" GATHER,
    /* Threads that store one value to one place, but for one of them. */
    "ld.global.u32 %r1, [%d8]; min.u32 %r1, %r1, 1; st.shared.u32 [s], %r1;",
    "ld.global.u32 %r1, [%d8]; min.u32 %r1, %r1, 1; mad.wide.u32 %d1, %r9, 4, %b; st.global.u32 "
    "[%d1], %r1;",
    /* Shuffles from lanes that have no value, or that have skipped them to store. */
    "ld.global.u32 %r1, [%d8];" SOME
    "@%p0 mov.u32 %r5, %r1; shfl.sync.down.b32 %r3, %r5, 1, 31, -1; "
    "add.u32 %r0, %r3, 1;",
    "mov.u32 %r2, 0; and.b32 %r1, %t, 16; again: shfl.sync.idx.b32 %r0, %t, 0, 31, -1; "
    "st.global.u32 "
    "[%d9], %r0; setp.ne.u32 %p0, %r1, 0; @%p0 ret; add.u32 %r2, %r2, 1; setp.lt.u32 %p0, %r2, 2; "
    "@%p0 bra again;",
    /* Indices from data, into a local array and into the parameters. */
    LOCAL_WORD("4") "ld.local.u32 %r0, [%d1]; add.u32 %r0, %r0, 1;",
    LOCAL_WORD("8") "st.local.u32 [%d1], %t;",
    "bar.sync 0; and.b32 %r1, %t, 1; mad.lo.u32 %r1, %r9, 2, %r1; mov.u64 %d1, "
    "b; cvt.u64.u32 %d2, %r1; add.u64 %d1, %d1, %d2; ld.param.u8 %r1, [%d1]; and.b32 %r0, %r1, 0;",
    /* A number that threads take out of a loop, while others put a predicate in its place. */
    LOOP("add.u32 %r3, %r2, 77;"),
    LOOP("mul.lo.u32 %r3, %r9, 3;"),
};
/* NOLINTEND(bugprone-suspicious-missing-comma) */

static void run_body(rig *r, const void *context)
{
    const char *body = context;
    const lk_region *buffers[2];
    for (unsigned i = 0; i < 2; i++)
        buffers[i] = rig_zeros(r, (size_t)4 * WORDS);
    for (uint32_t i = 0; i < WORDS; i++)
        words_of(buffers[0])[i] = i == ZERO_AT ? 0 : i + 1;
    rig_load_format(r, strstr(body, "shared") ? ".shared .b32 s[2048];" : "",
                    "mov.u32 %%r9, %%ctaid.x; mad.lo.u32 %%r8, %%r9, 1024, %%t; mad.wide.u32 %%d8, "
                    "%%r8, 4, %%a; mad.wide.u32 %%d9, %%r8, 4, %%b; mov.u32 %%r0, 0; %s "
                    "st.global.u32 [%%d9+262144], %%r0;",
                    body);
    rig_run(r, "k", BLOCKS, THREADS, buffers[0]->address, buffers[1]->address);
}

static void each_limit_is_kept(void **state)
{
    (void)state;
    for (size_t i = 0; i < LK_COUNT(bodies); i++)
        rig_compare_paths((lk_ptx_launch){.host_threads = 1}, run_body, bodies[i], bodies[i]);
}

/* The threads that drop such a load's value leave its register unset, to no harm. */
static void a_speculated_load_is_replayed(void **state)
{
    static const char body[] =
        "setp.eq.u32 %p0, %t, 0; @%p0 st.shared.u32 [s], %r9; bar.sync 0; ld.shared.u32 %r1, [s]; "
        "add.u32 %r2, %r1, 1; setp.lt.u32 %p1, %t, 99; selp.b32 %r0, %r2, 0, %p1;";
    (void)state;
    assert_true(
        rig_compare_paths((lk_ptx_launch){.host_threads = 1}, run_body, body, body).was_replayed);
}

/* Neighbours along the grid's second axis have neighbouring words, of which %d1 is a thread's. */
static void run_transposed(rig *r, const void *body)
{
    rig_load_format(
        r, "",
        "mov.u32 %%r9, %%ctaid.x; mov.u32 %%r7, %%ntid.x; mad.lo.u32 %%r8, %%r9, %%r7, %%t; "
        "mov.u32 %%r7, %%ctaid.y; mad.lo.u32 %%r1, %%r8, 64, %%r7; mad.wide.u32 %%d1, %%r1, 4, "
        "%%a; %s",
        (const char *)body);
    const lk_region *words = rig_zeros(r, (size_t)4 * WORDS);
    rig_run(r, "k", 0, 0, words->address, rig_zeros(r, 4)->address);
}

static void threads_keep_their_order_where_it_counts(void **state)
{
    static const char *const kernels[] = {
        "st.global.u32 [%d1], %r8;", "div.u32 %r0, %r8, 100; st.global.u32 [%d1], %r0;",
        "st.global.u32 [%d1], %r8; cvt.rn.f32.u32 %f0, %r1; red.global.add.f32 [%b], %f0;"};
    (void)state;
    for (size_t i = 0; i < LK_COUNT(kernels); i++)
        rig_compare_paths(
            (lk_ptx_launch){.grid = {4, 64, 1}, .block = {128, 1, 1}, .host_threads = 1},
            run_transposed, kernels[i], kernels[i]);
}

/* Rows of 32 words lie 256 apart. Planes of eight rows lie `rows` rows apart. */
static void run_planes(rig *r, const void *rows)
{
    rig_load_format(
        r, "",
        "mov.u32 %%r1, %%tid.y; mov.u32 %%r2, %%tid.z; mad.lo.u32 %%r1, %%r2, %s, %%r1; "
        "mad.lo.u32 %%r1, %%r1, 256, %%t; mad.wide.u32 %%d1, %%r1, 4, %%a; "
        "st.global.u32 [%%d1], %%r2;",
        (const char *)rows);
    const lk_region *words = rig_zeros(r, (size_t)4 * WORDS);
    rig_run(r, "k", 0, 0, words->address, words->address);
}

static void planes_that_overlap_are_a_race(void **state)
{
    const lk_ptx_launch launch = {.grid = {1, 1, 1}, .block = {32, 8, 4}, .host_threads = 1};
    (void)state;
    assert_true(rig_compare_paths(launch, run_planes, "8", "planes that touch").took_fast_path);
    assert_non_null(rig_compare_paths(launch, run_planes, "7", "planes that overlap").finding);
}

/* The odd threads read every other word, of so many that the host threads share one map of them. */
static void all_host_threads_reach_the_footprint(void **state)
{
    enum { READERS = 1 << 22 };
    rig *r = *state;
    const lk_region *pairs = rig_zeros(r, (size_t)8 * READERS);
    r->settings.host_threads = 8;
    rig_load_body(
        r, "",
        "mov.u32 %r9, %ctaid.x; mad.lo.u32 %r8, %r9, 1024, %t; and.b32 %r1, %t, 1; setp.eq.u32 "
        "%p0, %r1, 0; @%p0 ret; mad.wide.u32 %d8, %r8, 8, %a; ld.global.u32 %r0, [%d8];");
    for (int round = 0; round < 3; round++) {
        rig_run(r, "k", READERS / THREADS, THREADS, pairs->address);
        assert_true(r->outcome.replayed_groups > 0);
        assert_int_equal(lk_byte_set_count(&r->outcome.footprint.uses[0].read), 4 * READERS / 2);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_limit_is_kept),
                                       cmocka_unit_test(a_speculated_load_is_replayed),
                                       cmocka_unit_test(planes_that_overlap_are_a_race),
                                       cmocka_unit_test(threads_keep_their_order_where_it_counts),
                                       RIG_TEST(all_host_threads_reach_the_footprint)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
