/* Seeded kernels whose threads each walk along a line of their own give the same bytes, footprint
 * and findings through panels as when every byte is checked. %r8 is the thread's line, %d7 and %d8
 * point to its place there in the input and the output, and %r9 gathers values. */
#include "recipe.h"
#include "rig.h"

#include <internal/list.h>
#include <stdio.h>

enum { KERNELS = 400, MARGIN = 32 /* bytes at each end of a line that a walk keeps off */ };

typedef struct {
    recipe made;
    unsigned unit, pitch; /* in bytes, of the usual element and of a line */
    bool is_large;        /* enough for tapes, which its accesses then suit */
    bool updates;         /* it reads the output */
} walk;

static size_t buffer_bytes(const walk *each)
{
    return (size_t)each->made.blocks * each->made.threads * each->pitch;
}

static void add_access(walk *each, unsigned step)
{
    recipe *made = &each->made;
    const bool stores = below(made, 5) < 2;
    const unsigned bytes = each->is_large || below(made, 12) ? each->unit : 1U << below(made, 3),
                   count = !each->is_large && bytes == each->unit && step % (2 * bytes) == 0 &&
                                   each->pitch % (2 * bytes) == 0 && below(made, 2)
                               ? 2
                               : 1;
    const int offset =
        ((int)below(made, 3) - 1) * (int)(bytes * count) + (slips(made) ? 2 * MARGIN : 0);
    const char *guard =
                   each->is_large ? "" : ANY(made, "", "", "", "", "", "", "@%p1", "@%p2", "@%p3"),
               *values = bytes == 8   ? (count == 2 ? "{%d1, %d2}" : "%d1")
                         : count == 2 ? "{%r1, %r2}"
                                      : "%r1";
    char type[16];
    (void)snprintf(type, sizeof type, "%su%u", count == 2 ? "v2." : "", 8 * bytes);
    if (stores)
        lk_text_printf(&made->text, "%s st.global.%s [%%d8+%d], %s;", guard, type, offset, values);
    else
        lk_text_printf(&made->text, "%s ld.global.%s %s, [%s+%d];", guard, type, values,
                       each->updates && below(made, 2) ? "%d8" : "%d7", offset);
    emit(made, bytes == 8
                   ? "mad.lo.u64 %d1, %d1, 3, %d2; add.u64 %d2, %d2, %d1; cvt.u32.u64 %r3, %d1; "
                     "add.u32 %r9, %r9, %r3;"
                   : "mad.lo.u32 %r9, %r9, 3, %r1; add.u32 %r1, %r9, %r2; xor.b32 %r2, %r2, %r9;");
}

/* Up or down the line, or a part of it. */
static void add_loop(walk *each)
{
    recipe *made = &each->made;
    const unsigned step = each->unit << (below(made, 3) ? 0 : below(made, 3)),
                   room = (each->pitch - 2 * MARGIN) / step,
                   rounds = below(made, 2) ? room : 1 + below(made, room);
    const bool descends = below(made, 3) == 0;
    const int first = MARGIN + (descends ? (int)((rounds - 1) * step) : 0),
              gain = descends ? -(int)step : (int)step;
    lk_text_printf(&made->text,
                   "{ add.s64 %%d7, %%d5, %d; add.s64 %%d8, %%d6, %d; mov.u32 %%r7, 0; again: "
                   "setp.gt.u32 %%p3, %%r9, %u; rem.u32 %%r4, %%r7, 11; setp.ne.u32 %%p2, %%r4, 5;",
                   first, first, below(made, 2) ? 5U : 1U << 31);
    for (unsigned count = 1 + below(made, 4); count > 0; count--)
        add_access(each, step);
    lk_text_printf(&made->text,
                   "add.s64 %%d7, %%d7, %d; add.s64 %%d8, %%d8, %d; add.u32 %%r7, %%r7, 1; "
                   "setp.lt.u32 %%p0, %%r7, %u; @%%p0 bra again; }",
                   gain, gain, rounds);
}

static walk walk_for(uint64_t seed)
{
    walk each = {.made = {.seed = seed, .random = {seed}}};
    recipe *made = &each.made;
    each.is_large = seed % 10 == 0;
    made->threads = each.is_large ? 256 : 64U << below(made, 3);
    made->blocks = each.is_large ? 24 + below(made, 12) : 1 + below(made, 4);
    made->careless = below(made, 4) == 0;
    each.unit = 4U << below(made, 2);
    each.pitch = below(made, 2) ? 128 + 64 * below(made, 4) : 96 + each.unit * below(made, 40);
    each.updates = below(made, 2);
    const unsigned all = made->blocks * made->threads;
    lk_text_printf(
        &made->text,
        "mov.u32 %%r4, %%ctaid.x; mad.lo.u32 %%r8, %%r4, %u, %%t; setp.ge.u32 %%p0, %%r8, %u; "
        "@%%p0 ret; setp.gt.u32 %%p1, %%r8, %u;",
        made->threads, all - below(made, 2) * below(made, 20), below(made, all / 2));
    if (below(made, 5) == 0)
        lk_text_printf(&made->text, "sub.u32 %%r8, %u, %%r8;", all - 1);
    lk_text_printf(
        &made->text,
        "mad.wide.u32 %%d5, %%r8, %u, %%a; mad.wide.u32 %%d6, %%r8, %u, %%b; mov.u32 %%r9, %%r8; "
        "mov.u32 %%r1, 1; mov.u32 %%r2, 2; mov.u64 %%d1, %%d6; mov.u64 %%d2, 4;",
        each.pitch, each.pitch);
    for (unsigned count = 1 + below(made, 3); count > 0; count--)
        add_loop(&each);
    if (each.updates && below(made, 3) == 0) /* its own word, by another way */
        emit(made,
             ANY(made,
                 "and.b32 %r4, %r9, 12; cvt.u64.u32 %d3, %r4; add.u64 %d3, %d3, %d6; ld.global.u32 "
                 "%r9, [%d3+32];",
                 "ld.volatile.global.u32 %r9, [%d6+32];", "atom.global.add.u32 %r9, [%d6+32], 1;"));
    emit(made, "st.global.u32 [%d6], %r9;");
    return each;
}

static const lk_region *seeded_buffer(rig *r, size_t bytes, lk_random *random)
{
    const lk_region *buffer = rig_zeros(r, bytes);
    for (size_t i = 0; i < bytes / 4; i++)
        words_of(buffer)[i] = (uint32_t)lk_random_below(random, 1U << 30);
    return buffer;
}

static void run_walk(rig *r, const void *context)
{
    const walk *each = context;
    lk_random random = {each->made.seed};
    const lk_region *in = seeded_buffer(r, buffer_bytes(each), &random),
                    *out = seeded_buffer(r, buffer_bytes(each), &random);
    rig_load_body(r, "", each->made.text.data);
    rig_run(r, "k", each->made.blocks, each->made.threads, in->address, out->address);
}

static rig_paths compare_walk(uint64_t seed)
{
    walk each = walk_for(seed);
    const rig_paths paths = rig_compare_paths((lk_ptx_launch){.host_threads = 1 + (seed % 3 == 0)},
                                              run_walk, &each, each.made.text.data);
    lk_text_free(&each.made.text);
    return paths;
}

static void panels_change_nothing(void **state)
{
    const uint64_t kernels = recipe_count(KERNELS);
    const rig_tally tally = rig_compare_seeds(kernels, compare_walk);
    (void)state;
    assert_true(tally.fast > kernels / 2 && tally.replayed > kernels / 40 &&
                tally.wrong > kernels / 100);
}

/* Lines have 128 bytes in %a, and %b is only written. */
static void run_on_lines(rig *r, const void *body)
{
    enum { BLOCKS = 64, THREADS = 128, BYTES = 128 * (BLOCKS * THREADS + 1) };
    rig_load_format(r, "",
                    "mov.u32 %%r4, %%ctaid.x; mad.lo.u32 %%r8, %%r4, 128, %%t; mad.wide.u32 %%d8, "
                    "%%r8, 128, %%a; "
                    "mad.wide.u32 %%d9, %%r8, 4, %%b; %s",
                    (const char *)body);
    const lk_region *lines = rig_zeros(r, BYTES);
    for (uint32_t i = 1; i < BYTES / 4; i += 32)
        words_of(lines)[i] = i;
    rig_run(r, "k", BLOCKS, THREADS, lines->address, rig_zeros(r, BYTES)->address);
}

/* A stale value would make a store that no later attempt takes back. */
static void a_thread_sees_what_another_stored_before_a_barrier(void **state)
{
    static const char body[] =
        "st.global.u32 [%d8], 1; bar.sync 0; setp.eq.u32 %p0, %t, 127; @%p0 ret; "
        "ld.global.u32 %r1, [%d8+128]; setp.eq.u32 %p0, %r1, 0; @%p0 st.global.u32 [%d9], 7;";
    (void)state;
    assert_true(rig_compare_paths((lk_ptx_launch){.host_threads = 1}, run_on_lines, body, body)
                    .took_fast_path);
}

/* The first group reads its lines twice, and the others read those and their own. */
static void lines_that_only_meet_in_the_recorded_group_stay_apart(void **state)
{
    static const char body[] =
        "and.b32 %r4, %r4, 7; mad.lo.u32 %r7, %r4, 128, %t; mad.wide.u32 %d7, %r7, 128, %a; "
        "ld.global.u32 %r1, [%d8+4]; ld.global.u32 %r2, [%d7+4]; mad.lo.u32 %r1, %r1, 3, %r2; "
        "st.global.u32 [%d9], %r1;";
    (void)state;
    assert_true(rig_compare_paths((lk_ptx_launch){.host_threads = 1}, run_on_lines, body, body)
                    .was_replayed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(panels_change_nothing),
        cmocka_unit_test(lines_that_only_meet_in_the_recorded_group_stay_apart),
        cmocka_unit_test(a_thread_sees_what_another_stored_before_a_barrier)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
