/* Seeded kernels, right and wrong, give the same bytes, footprint and findings with every short cut
 * as with none. LOCKSTEP_FUZZ_ROUNDS makes the search longer. */
#include "recipe.h"
#include "rig.h"

#include "ptx/shadow/poison.h"

#include <string.h>

enum { KERNELS = 600 };

/* Some of the cells may start unwritten. */
static void run_kernel(rig *r, const void *context)
{
    const recipe *made = context;
    const uint64_t seed = made->seed;
    lk_random random = {seed};
    lk_region *table = rig_zeros(r, TABLE_BYTES),
              *cells = rig_zeros(r, (size_t)made->blocks * made->threads * (CELL_BYTES + 4) +
                                        COUNTER_BYTES);
    for (size_t i = 0; i < TABLE_BYTES / 4; i++)
        words_of(table)[i] = (uint32_t)lk_random_below(&random, 300);
    lk_region *lacking = seed % 2 ? table : cells;
    const size_t first = made->vague ? 12 : 32;
    lacking->host_visible = seed % 3 == 0;
    const size_t end =
        made->vague && seed % 4 < 2
            ? (seed % 2 ? TABLE_BYTES : (size_t)made->blocks * made->threads * CELL_BYTES)
            : first + 1; /* as padding */
    for (size_t hole = first; hole < end && (made->careless || made->vague) && seed % 5 < 3;
         hole += CELL_BYTES) {
        assert_true(lk_byte_set_remove(&lacking->written, hole, 4));
        lk_poison_fill(lacking->data + hole, 4);
    }
    rig_load_body(r, recipe_declarations, made->text.data);
    for (int axis = 0; axis < 3; axis++)
        r->settings.grid[axis] = axis == made->along - 'x' ? made->blocks : 1;
    rig_run(r, "k", 0, 0, table->address, cells->address);
}

static void short_cuts_change_nothing(void **state)
{
    const uint64_t kernels = recipe_count(KERNELS);
    uint64_t fast = 0, wrong = 0;
    for (uint64_t seed = 1; seed <= kernels; seed++) {
        recipe made = recipe_for(seed);
        const uint32_t *shape = made.shape;
        const rig_paths paths = rig_compare_paths(
            (lk_ptx_launch){.block = {shape[0], shape[1], shape[2]}, .host_threads = 3}, run_kernel,
            &made, made.text.data);
        fast += paths.took_fast_path;
        wrong += paths.finding != NULL;
        lk_text_free(&made.text);
    }
    (void)state;
    assert_true(fast > kernels / 2 && wrong > kernels / 20);
}

/* %r8 is a thread's number in the grid, and %d8 its word of the zeros %a; %b starts unwritten. */
static void launch_body(rig *r, const char *body, unsigned blocks, const lk_region *a,
                        const lk_region *b)
{
    rig_load_format(r, strstr(body, "shared") ? ".shared .b32 s[64];" : "",
                    "mov.u32 %%r9, %%ctaid.x; mad.lo.u32 %%r8, %%r9, 64, %%t; mad.wide.u32 %%d8, "
                    "%%r8, 4, %%a; %s",
                    body);
    rig_run(r, "k", blocks, 64, a->address, b->address);
}

#define OWN_WORD "mov.u32 %r6, s; mad.lo.u32 %r6, %t, 4, %r6;"
#define BLOCK_WORD "ld.global.u32 %r0, [%a]; add.u32 %r0, %r0, %r9; mad.wide.u32 %d1, %r9, 4, %b;"
#define HALF_WARP "bar.sync 0; and.b32 %r1, %t, 31; setp.gt.u32 %p0, %r1, 15;"
#define TICKET                                                                                     \
    "setp.eq.u32 %p1, %t, 0; mov.u32 %r5, 0; @%p1 atom.global.inc.u32 %r5, [%a+4000], 9; "         \
    "setp.eq.u32 %p1, %r5, 9;"                                                                     \
    "bar.red.or.pred %p1, 0, %p1; mad.wide.u32 %d1, %t, 4, %a; @%p1 ld.global.u32 %r0, [%d1];"
#define CHAIN                                                                                      \
    "setp.ne.u32 %p0, %t, 0; @%p0 ret; mad.wide.u32 %d1, %r9, 4, %a; setp.eq.u32 %p0, %r9, 0; "    \
    "@%p0 bra go;"

static void idioms_are_proved_and_their_broken_twins_are_not(void **state)
{
    static const rig_case cases[] = {
        {"st.global.u32 [%d8], %t; membar.gl; bar.sync 0;" TICKET, NULL, NULL},
        {"st.global.u32 [%d8], %t; membar.gl; bar.sync 0;" TICKET
         "mad.wide.u32 %d1, %r8, 4, %b; st.global.u32 [%d1], %t;",
         NULL, NULL},
        {"membar.gl; bar.sync 0;" TICKET "@!%p1 st.global.u32 [%d8], %t;", "global-race",
         "nothing to order"},
        {"st.global.u32 [%d8], %t; membar.gl;" TICKET, "global-race", "nothing to order"},
        {OWN_WORD "st.shared.u32 [%r6], %t; bar.warp.sync -1; xor.b32 %r6, %r6, 64; ld.shared.u32 "
                  "%r0, [%r6];",
         NULL, NULL},
        {OWN_WORD "st.shared.u32 [%r6], %t; bar.warp.sync -1; xor.b32 %r6, %r6, 128; ld.shared.u32 "
                  "%r0, [%r6];",
         "shared-race", "nothing to order"},
        {"st.global.u32 [%b], 1;", NULL, NULL},
        {"st.global.u32 [%b], 1; st.global.u32 [%d8], %t; bar.sync 0; xor.b64 %d1, %d8, 4; "
         "ld.global.u32 %r0, [%d1];",
         NULL, NULL},
        {"st.global.u32 [%b], 1; st.global.u32 [%d8], %t; xor.b64 %d1, %d8, 4; ld.global.u32 %r0, "
         "[%d1];",
         "global-race", "nothing to order"},
        {"setp.eq.u32 %p0, %r9, 7; @%p0 st.global.u32 [%b], 2; @!%p0 st.global.u32 [%b], 1;",
         "global-race", "nothing to order"},
        {"ld.global.u32 %r0, [%b]; st.global.u32 [%d8], %r0;", NULL, NULL},
        {"ld.global.u32 %r0, [%b]; add.u32 %r0, %r0, 1; st.global.u32 [%d8], %r0;", "uninitialized",
         "computed"},
        {"ld.global.u32 %r0, [%a]; again: add.u32 %r1, %r0, 1; atom.global.cas.b32 %r1, [%a], %r0, "
         "%r1; setp.ne.u32 %p0, %r0, %r1; mov.u32 %r0, %r1; @%p0 bra again;",
         NULL, NULL},
        {"ld.global.u32 %r0, [%a]; red.global.add.u32 [%a], 1;", "global-race", "nothing to order"},
        {BLOCK_WORD "st.global.u32 [%d1], %r0;", NULL, NULL},
        {BLOCK_WORD "setp.eq.u32 %p0, %r8, 600; @%p0 mov.u32 %r0, 1; st.global.u32 [%d1], %r0;",
         "global-race", "(9,0,0)"},
        {BLOCK_WORD "st.shared.u32 [s], %r0; bar.sync 0; ld.shared.u32 %r0, [s];", NULL, NULL},
        {BLOCK_WORD "mov.u32 %r1, 0; again: add.u32 %r0, %r0, 1; st.shared.u32 [s], %r0; add.u32 "
                    "%r1, %r1, 1; setp.lt.u32 %p0, %r1, 2; @%p0 bra again;",
         "shared-race", "nothing to order"},
        {BLOCK_WORD
         "st.global.u32 [%d1], %r0; bar.sync 0; red.global.add.u32 [%d1], %t; bar.sync 0; "
         "ld.global.u32 %r0, [%d1];",
         NULL, NULL},
        {BLOCK_WORD "st.global.u32 [%d1], %r0; bar.sync 0; red.global.add.u32 [%d1], %t; "
                    "ld.global.u32 %r0, [%d1];",
         "global-race", "nothing to order"},
        {BLOCK_WORD "st.global.u32 [%d1], %r0; bar.sync 0; red.global.add.u32 [%b], %t;",
         "global-race", "nothing to order"},
        {BLOCK_WORD "red.global.add.u32 [%d1], %t; bar.sync 0; st.global.u32 [%d1], %r0;",
         "uninitialized", ""},
        {HALF_WARP
         "@%p0 ret; shfl.sync.down.b32 %r0, %t, 4, 31, -1; setp.lt.u32 %p0, %r1, 12; @%p0 "
         "st.global.u32 [%d8], %r0;",
         NULL, NULL},
        {HALF_WARP "@%p0 ret; shfl.sync.down.b32 %r0, %t, 4, 31, -1; add.u32 %r0, %r0, 1; "
                   "st.global.u32 [%d8], %r0;",
         "divergence", "shuffle"},
        {HALF_WARP "@!%p0 bra on; bra past; on: shfl.sync.idx.b32 %r0, %t, 0, 31, -1; past: "
                   "st.global.u32 [%d8], %t;",
         "divergence", "skipped"},
        {"and.b32 %r0, %t, 1; table: .branchtargets even, odd; brx.idx %r0, table; even: "
         "st.global.u32 [%d8], 1; ret; odd: st.global.u32 [%d8], 2;",
         NULL, NULL},
        {OWN_WORD "st.shared.u32 [%r6], 0; and.b32 %r0, %t, 1; bar.sync 0; ld.shared.u32 %r1, [s]; "
                  "table: .branchtargets even, odd; brx.idx %r0, table; odd: ret; even: "
                  "st.shared.u32 [%r6], %t;",
         "shared-race", "nothing to order"},
        {CHAIN "poll: ld.volatile.global.u32 %r0, [%d1+-4]; setp.eq.u32 %p0, %r0, 0; @%p0 bra "
               "poll; go: st.volatile.global.u32 [%d1], 1;",
         NULL, NULL},
        {CHAIN "poll: ld.volatile.global.u32 %r0, [%d1+-4]; setp.eq.u32 %p0, %r0, 0; @%p0 bra "
               "poll; go: st.global.u32 [%d1], 1;",
         "global-race", "nothing to order"}};
    rig *r = *state;
    for (size_t i = 0; i < LK_COUNT(cases); i++) {
        launch_body(r, cases[i].body, 10, rig_zeros(r, 4096), rig_buffer(r, 4096, NULL));
        if (r->outcome.took_fast_path != !cases[i].kind)
            fail_msg("the wrong path for %s", cases[i].body);
        if (cases[i].kind)
            rig_expect_finding(r, cases[i].kind, cases[i].words);
    }
}

/* So much that the launch is rehearsed. Only its last thread goes wrong. */
static void a_large_update_is_made_once(void **state)
{
    enum { BLOCKS = 4096, WORDS = 64 * BLOCKS };
    rig *r = *state;
    r->settings.host_threads = 2;
    for (size_t missing = 0; missing < 2; missing++) {
        const lk_region *words = rig_zeros(r, 4 * (WORDS - missing));
        launch_body(r,
                    "ld.global.u32 %r0, [%d8]; add.u32 %r0, %r0, %r8; st.global.u32 [%d8], %r0;"
                    "ld.global.u32 %r0, [%d8]; add.u32 %r0, %r0, 1; st.global.u32 [%d8], %r0;",
                    BLOCKS, words, words);
        assert_int_equal(r->outcome.took_fast_path, !missing);
        assert_int_equal(r->outcome.finding_count > 0, missing);
        for (uint32_t i = 0; i < WORDS - missing; i++)
            assert_int_equal(words_of(words)[i], i + 1);
    }
}

/* The predicate gets the place of the number that the others need after their barrier. */
static void threads_at_a_barrier_keep_their_registers(void **state)
{
    rig *r = *state;
    const lk_region *words = rig_zeros(r, 4096);
    launch_body(r,
                "mad.lo.u32 %r0, %t, %t, 7; setp.ge.u32 %p0, %t, 40; @%p0 bra out; bar.sync 0; "
                "st.global.u32 [%d8], %r0; ret;"
                "out: setp.lt.u32 %p1, %t, 50; setp.lt.u32 %p2, %t, 51; setp.lt.u32 %p3, %t, 52; "
                "setp.lt.u32 %p4, %t, 53; bra next;"
                "next: @%p1 ret; @%p2 ret; @%p3 ret; @%p4 ret;",
                1, words, words);
    assert_true(r->outcome.took_fast_path);
    for (uint32_t i = 0; i < 40; i++)
        assert_int_equal(words_of(words)[i], i * i + 7);
}

/* More accesses in one group than are kept at a time. */
static void a_long_loop_of_updates_is_proved(void **state)
{
    enum { WORDS = 128 * 1001 };
    rig *r = *state;
    const lk_region *words = rig_zeros(r, (size_t)4 * WORDS);
    launch_body(
        r,
        "xor.b32 %r0, %r8, 5; again: mad.wide.u32 %d0, %r0, 4, %a; ld.global.u32 %r1, [%d0];"
        "add.u32 %r1, %r1, 1; st.global.u32 [%d0], %r1; add.u32 %r0, %r0, 128; setp.lt.u32 %p0, "
        "%r0, 128128; @%p0 bra again;",
        2, words, words);
    assert_true(r->outcome.took_fast_path);
    for (uint32_t i = 0; i < WORDS; i++)
        assert_int_equal(words_of(words)[i], 1);
}

/* As the Thomas algorithm does, on more words than blocks could pass to each other. Every thread
 * also reads the words after those. */
static void a_sweep_there_and_back_is_proved(void **state)
{
    enum { THREADS = 64 * 4, ROWS = 3000 };
    rig *r = *state;
    const lk_region *words = rig_zeros(r, (size_t)4 * (THREADS + 1) * ROWS);
    launch_body(
        r,
        "mov.u32 %r1, 0; there: mad.wide.u32 %d0, %r1, 1024, %d8; mad.wide.u32 %d1, %r1, 4, "
        "%a; ld.global.u32 %r0, [%d1+3072000]; add.u32 %r0, %r0, %r1; st.global.u32 [%d0], "
        "%r0; add.u32 %r1, %r1, 1; setp.lt.u32 %p0, %r1, 3000; @%p0 bra there; back: sub.u32 "
        "%r1, %r1, 1; mad.wide.u32 %d0, %r1, 1024, %d8; ld.global.u32 %r0, [%d0]; add.u32 "
        "%r0, %r0, %r8; st.global.u32 [%d0], %r0; setp.ne.u32 %p0, %r1, 0; @%p0 bra back;",
        THREADS / 64, words, words);
    assert_true(r->outcome.took_fast_path);
    for (uint32_t i = 0; i < THREADS * ROWS; i++)
        assert_int_equal(words_of(words)[i], i / THREADS + i % THREADS);
}

/* Each block fills 256 KiB and reads it back across its threads, which is too much for blocks in
 * step. */
static void blocks_that_pass_much_through_a_buffer_are_proved(void **state)
{
    enum { BLOCKS = 16, ROUNDS = 1024 };
    rig *r = *state;
    const lk_region *sums = rig_zeros(r, (size_t)4 * 64 * BLOCKS);
    r->settings.host_threads = 1;
    launch_body(
        r,
        "mad.lo.u32 %r0, %r9, 65536, %t; mov.u32 %r1, 0; fill: mad.lo.u32 %r2, %r1, 64, %r0; "
        "mad.wide.u32 %d0, %r2, 4, %b; st.global.u32 [%d0], %t; add.u32 %r1, %r1, 1; "
        "setp.lt.u32 %p0, %r1, 1024; @%p0 bra fill; bar.sync 0; xor.b32 %r0, %r0, 33; mov.u32 %r4, "
        "0; "
        "sum: sub.u32 %r1, %r1, 1; mad.lo.u32 %r2, %r1, 64, %r0; mad.wide.u32 %d0, %r2, 4, %b; "
        "ld.global.u32 %r3, [%d0]; add.u32 %r4, %r4, %r3; setp.ne.u32 %p0, %r1, 0; @%p0 bra sum; "
        "st.global.u32 [%d8], %r4;",
        BLOCKS, sums, rig_buffer(r, sums->size * ROUNDS, NULL));
    assert_true(r->outcome.took_fast_path);
    for (uint32_t i = 0; i < 64 * BLOCKS; i++)
        assert_int_equal(words_of(sums)[i], ROUNDS * (i % 64 ^ 33));
}

/* Into the register that holds the address. */
static void each_thread_reads_the_buffer_that_it_chose(void **state)
{
    rig *r = *state;
    const lk_region *first = rig_zeros(r, 8192), *second = rig_zeros(r, 8192);
    for (size_t i = 0; i < 2048; i++) {
        words_of(first)[i] = i % 2 ? 0 : (uint32_t)i;
        words_of(second)[i] = i % 2 ? 0 : 5000 + (uint32_t)i;
    }
    launch_body(r,
                "rem.u32 %r0, %r8, 3; setp.eq.u32 %p0, %r0, 0; selp.b64 %d0, %a, %b, %p0; "
                "mad.wide.u32 %d0, %r8, 8, %d0; ld.global.u64 %d0, [%d0]; cvt.u32.u64 %r0, %d0; "
                "st.global.u32 [%d8+4096], %r0;",
                8, first, second);
    assert_true(r->outcome.took_fast_path);
    for (uint32_t i = 0; i < 512; i++)
        assert_int_equal(words_of(first)[1024 + i], 2 * i + (i % 3 ? 5000 : 0));
}

/* From a table of four shorts. */
static void each_thread_reads_its_own_parameter(void **state)
{
    static const struct {
        const char *index, *kind;
    } cases[] = {{"and.b32 %r1, %r0, 3; shl.b32 %r1, %r1, 1;", NULL},
                 {"ld.global.u32 %r1, [%d2]; add.u32 %r1, %r1, %r0; and.b32 %r1, %r1, 3; shl.b32 "
                  "%r1, %r1, 1;",
                  NULL},
                 {"and.b32 %r1, %r0, 3; setp.eq.u32 %p, %r0, 20001; @%p mov.u32 %r1, 4; shl.b32 "
                  "%r1, %r1, 1;",
                  "out-of-bounds"}};
    rig *r = *state;
    for (size_t i = 0; i < LK_COUNT(cases); i++) {
        lk_text text = {0};
        lk_text_printf(
            &text,
            ".version 8.0 .target sm_80 .address_size 64 .entry k(.param .u64 out, .param "
            ".align 8 .b8 table[8]) { .reg .b32 %%r<3>; .reg .b64 %%d<4>; .reg .pred %%p; "
            "mov.u32 %%r0, %%ctaid.x; mov.u32 %%r1, %%tid.x; mad.lo.u32 %%r0, %%r0, 256, "
            "%%r1; ld.param.u64 %%d2, [out]; mad.wide.u32 %%d2, %%r0, 4, %%d2; %s mov.u64 "
            "%%d0, table; cvt.u64.u32 %%d1, %%r1; add.u64 %%d0, %%d0, %%d1; ld.param.s16 "
            "%%r2, [%%d0]; st.global.u32 [%%d2], %%r2; }",
            cases[i].index);
        rig_load(r, text.data);
        lk_text_free(&text);
        const lk_region *out = rig_zeros(r, (size_t)4 * 256 * 100);
        rig_run(r, "k", 100, 256, out->address, UINT64_C(0xfffd0002ffff0000));
        assert_int_equal(r->outcome.took_fast_path, !cases[i].kind);
        if (cases[i].kind)
            rig_expect_finding(r, cases[i].kind, "parameter 2");
        for (int32_t word = 0; !cases[i].kind && word < 256 * 100; word++)
            assert_int_equal((int32_t)words_of(out)[word], word % 2 ? -(word % 4) : word % 4);
    }
}

/* A launch that is rehearsed does not compute what it only stores. */
static void a_large_update_compares_the_values_that_meet(void **state)
{
    enum { BLOCKS = 8000, ODD = 64 * BLOCKS - 9 };
    rig *r = *state;
    const lk_region *words = rig_zeros(r, (size_t)4 * 64 * BLOCKS);
    words_of(words)[ODD] = 1;
    r->settings.host_threads = 1;
    launch_body(
        r,
        "mov.u32 %r0, 1; setp.eq.u32 %p0, %r0, 0; @%p0 ret; ld.global.u32 %r0, [%d8]; add.u32 "
        "%r0, %r0, 1; st.global.u32 [%d8], %r0; mad.wide.u32 %d1, %r9, 4, %b; st.global.u32 "
        "[%d1], %r0;",
        BLOCKS, words, rig_zeros(r, (size_t)4 * BLOCKS));
    rig_expect_finding(r, "global-race", "(7999,0,0)");
}

/* No host thread may put such atomic operations off until after its block has read the sum. */
static void a_block_reads_back_its_own_atomic_sum(void **state)
{
    enum { BLOCKS = 20000 };
    rig *r = *state;
    const lk_region *got = rig_zeros(r, (size_t)4 * 64 * BLOCKS);
    r->settings.host_threads = 4;
    launch_body(
        r,
        "mad.wide.u32 %d1, %r9, 4, %b; setp.eq.u32 %p0, %t, 0; @%p0 st.global.u32 [%d1], %r9; "
        "bar.sync 0; red.global.add.u32 [%d1], 1; bar.sync 0; ld.global.u32 %r0, [%d1]; "
        "st.global.u32 [%d8], %r0;",
        BLOCKS, got, rig_buffer(r, (size_t)4 * BLOCKS, NULL));
    assert_true(r->outcome.took_fast_path);
    for (uint32_t i = 0; i < 64 * BLOCKS; i++)
        assert_int_equal(words_of(got)[i], i / 64 + 64);
}

/* The same addresses by the same lanes are a race once a block has two rows. */
static void a_clean_launch_vouches_only_for_its_own_shape(void **state)
{
    rig *r = *state;
    rig_load_body(r, ".shared .b32 s[64];",
                  OWN_WORD "mov.u32 %r0, %tid.y; st.shared.u32 [%r6], %r0; bar.sync 0;");
    for (uint32_t launch = 0; launch < 3; launch++) {
        const uint32_t rows = 1 + launch / 2;
        r->settings = (lk_ptx_launch){.grid = {1, 1, 1}, .block = {64 / rows, rows, 1}};
        rig_run(r, "k", 0, 0, 0, 0);
        assert_int_equal(r->outcome.took_fast_path, rows == 1);
    }
    rig_expect_finding(r, "shared-race", "nothing to order");
}

static void sum_on_few_words(rig *r, const void *type)
{
    const char *word = type;
    rig_load_format(
        r, "",
        "mov.u32 %%r9, %%ctaid.x; mad.lo.u32 %%r8, %%r9, 64, %%t; div.u32 %%r0, %%r8, 50; rem.u32 "
        "%%r0, %%r0, 3; "
        "mad.wide.u32 %%d0, %%r0, 8, %%a; rem.u32 %%r1, %%r8, 7; sub.s32 %%r1, %%r1, 3; "
        "{ .reg .%s %%term; cvt.rn.%s.s32 %%term, %%r1; div.rn.%s %%term, %%term, 7.0; "
        "red.global.add.%s [%%d0], %%term; }",
        word, word, word, word);
    rig_run(r, "k", 40, 64, rig_zeros(r, 24)->address);
}

static void crowded_sums_round_as_single_ones(void **state)
{
    (void)state;
    for (const char *const *type = (const char *const[]){"f32", "f64", NULL}; *type; type++)
        assert_true(
            rig_compare_paths((lk_ptx_launch){.host_threads = 1}, sum_on_few_words, *type, *type)
                .took_fast_path);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(short_cuts_change_nothing),
                                       RIG_TEST(idioms_are_proved_and_their_broken_twins_are_not),
                                       RIG_TEST(a_large_update_is_made_once),
                                       RIG_TEST(blocks_that_pass_much_through_a_buffer_are_proved),
                                       RIG_TEST(each_thread_reads_the_buffer_that_it_chose),
                                       RIG_TEST(each_thread_reads_its_own_parameter),
                                       RIG_TEST(a_clean_launch_vouches_only_for_its_own_shape),
                                       RIG_TEST(a_large_update_compares_the_values_that_meet),
                                       RIG_TEST(a_block_reads_back_its_own_atomic_sum),
                                       cmocka_unit_test(crowded_sums_round_as_single_ones),
                                       RIG_TEST(a_long_loop_of_updates_is_proved),
                                       RIG_TEST(a_sweep_there_and_back_is_proved),
                                       RIG_TEST(threads_at_a_barrier_keep_their_registers)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
