/* Seeded grid-stride loops that divide their index into rows and planes give the same bytes,
 * footprint and findings when groups run in parts as when every byte is checked. %r8 is the index,
 * %r0 to %r2 are its coordinates, %r3 its place in a box with ghost cells, and %r9 gathers values.
 */
#include "recipe.h"
#include "rig.h"

#include <internal/list.h>
#include <inttypes.h>

enum { KERNELS = 1000 };

typedef struct {
    recipe made;
    unsigned width, height, first, end;
    bool carries; /* %r9 from round to round */
} loop;

static unsigned pitch_of(const loop *each)
{
    return each->width + 2;
}

static unsigned plane_of(const loop *each)
{
    return pitch_of(each) * (each->height + 2);
}

static size_t box_bytes(const loop *each)
{
    return (size_t)4 * plane_of(each) * (each->end / (each->width * each->height) + 4);
}

/* In one of the ways that compilers have. */
static void divide(recipe *made, const char *quotient, const char *rest, const char *dividend,
                   unsigned divisor)
{
    const unsigned shift = 31 - (unsigned)__builtin_clz(divisor - 1), way = below(made, 4);
    lk_text *text = &made->text;
    if (way == 0)
        lk_text_printf(text, "mul.hi.u32 %%r5, %s, %" PRIu64 "; shr.u32 %%r5, %%r5, %u;", dividend,
                       ((UINT64_C(1) << (32 + shift)) - 1) / divisor + 1, shift);
    else if (way == 1)
        lk_text_printf(text,
                       "{ cvt.u64.u32 %%d1, %s; or.b64 %%d2, %%d1, %u; and.b64 %%d2, %%d2, "
                       "-4294967296; setp.eq.s64 %%p0, %%d2, 0; @%%p0 bra low; div.u64 %%d2, %%d1, "
                       "%u; bra past; low: div.u32 %%r5, %s, %u; cvt.u64.u32 %%d2, %%r5; past: "
                       "cvt.u32.u64 %%r5, %%d2; }",
                       dividend, divisor, divisor, dividend, divisor);
    else
        lk_text_printf(text, "div.s32 %%r5, %s, %u;", dividend, divisor);
    if (way == 2)
        lk_text_printf(text, "rem.u32 %s, %s, %u;", rest, dividend, divisor);
    else
        lk_text_printf(text, "mul.lo.s32 %%r6, %%r5, %u; sub.s32 %s, %s, %%r6;", divisor, rest,
                       dividend);
    lk_text_printf(text, "mov.u32 %s, %%r5;", quotient);
}

static void find_place(loop *each)
{
    recipe *made = &each->made;
    if (below(made, 2)) {
        divide(made, "%r4", "%r0", "%r8", each->width);
        divide(made, "%r2", "%r1", "%r4", each->height);
    } else {
        divide(made, "%r2", "%r4", "%r8", each->width * each->height);
        divide(made, "%r1", "%r0", "%r4", each->width);
    }
    lk_text_printf(
        &made->text,
        "mad.lo.s32 %%r3, %%r1, %u, %%r0; mad.lo.s32 %%r3, %%r2, %u, %%r3; add.s32 %%r3, "
        "%%r3, %u;",
        pitch_of(each), plane_of(each), plane_of(each) + pitch_of(each) + 1);
}

static void read_neighbours(loop *each)
{
    recipe *made = &each->made;
    emit(made, "mad.wide.s32 %d1, %r3, 4, %a;");
    for (unsigned count = 1 + below(made, 7); count > 0; count--) {
        const unsigned steps[] = {1, pitch_of(each), plane_of(each)};
        int offset = 0;
        for (unsigned axis = 0; axis < 3; axis++)
            offset += below(made, 2) ? ((int)below(made, 3) - 1) * (int)steps[axis] : 0;
        lk_text_printf(&made->text,
                       "ld.global.u32 %%r6, [%%d1+%d]; mad.lo.u32 %%r9, %%r9, 3, %%r6;",
                       4 * offset);
    }
}

/* What is live at the division: lanes of its own, borrowed ones, wide ones or a predicate. */
static void start_body(loop *each, bool steps_early)
{
    recipe *made = &each->made;
    emit(made, each->carries ? "" : "mov.u32 %r9, 7;");
    emit(made, "{ mov.u32 %r7, 1; mov.u64 %d0, 2; setp.eq.u32 %p1, %r7, 1;");
    for (unsigned count = below(made, 3); count > 0; count--)
        emit(made, ANY(made, "mad.wide.u32 %d1, %r8, 4, %a; ld.global.u32 %r7, [%d1];",
                       "mad.wide.u32 %d1, %r8, 4, %d6; ld.global.u32 %r7, [%d1];",
                       "mul.lo.u32 %r7, %r7, %r8;", "mul.wide.u32 %d0, %r7, %r7;",
                       "setp.gt.u32 %p1, %r7, 100;", "setp.gt.u32 %p1, %r8, 5000;",
                       "shr.u64 %d1, %d4, 20; cvt.u32.u64 %r7, %d1;",
                       "xor.b32 %r5, %r8, 21; add.u32 %r9, %r9, %r5;"));
    if (below(made, 6) == 0)
        lk_text_printf(&made->text, "setp.gt.u32 %%p0, %%r8, %u; %s",
                       each->first + below(made, each->end - each->first),
                       below(made, 2) && !steps_early ? "@%p0 bra next;"
                                                      : "@!%p0 div.u32 %r7, %r8, 1000;");
}

/* %d4 goes on to the next round. It may have lanes, or jump where a row ends. */
static void pass_on(loop *each)
{
    recipe *made = &each->made;
    if (below(made, 4) == 0)
        lk_text_printf(&made->text, "add.s32 %%r6, %%r8, %u; cvt.s64.s32 %%d4, %%r6;",
                       0x80000000 - each->end / each->width * 3 / 4 * each->width);
    else
        emit(made, ANY(made, "", "add.u64 %d4, %d4, 1234567;", "mul.wide.u32 %d4, %r7, 7654321;"));
}

static void add_body(loop *each, unsigned stride)
{
    recipe *made = &each->made;
    const bool steps_early = below(made, 2);
    start_body(each, steps_early);
    find_place(each);
    pass_on(each);
    emit(made, "cvt.u32.u64 %r5, %d0; selp.b32 %r5, %r5, %r0, %p1; mad.lo.u32 %r9, %r7, %r5, %r9; "
               "mad.wide.s32 %d3, %r8, 4, %d6;");
    emit(made, ANY(made, "", "xor.b32 %r9, %r9, %r8;"));
    if (steps_early)
        lk_text_printf(&made->text, "add.s32 %%r8, %%r8, %u; xor.b32 %%r9, %%r9, %%r8;", stride);
    emit(made, ANY(made, "", "", "setp.eq.u32 %p0, %r0, 0; @%p0 bra next;",
                   "setp.lt.u32 %p0, %r1, 2; @%p0 bra next;", "@!%p1 bra next;",
                   "setp.eq.u32 %p0, %r0, 31; @%p0 ret;", "setp.gt.u32 %p0, %r0, 9; @%p0 ret;"));
    read_neighbours(each);
    emit(made,
         ANY(made, "", "", "add.s32 %r6, %r0, 1; rem.s32 %r6, %r6, 33; add.u32 %r9, %r9, %r6;"));
    emit(made, ANY(made, "mad.wide.s32 %d3, %r3, 4, %b;", ""));
    emit(made, ANY(made, "", "ld.global.u32 %r6, [%d3]; add.u32 %r9, %r9, %r6;"));
    emit(made, "st.global.u32 [%d3], %r9;");
    if (slips(made))
        emit(made, ANY(made, "setp.eq.u32 %p0, %r0, 32; @%p0 st.global.u32 [%d3+-4], %r9;",
                       "setp.eq.u32 %p0, %r8, 4321; @%p0 ld.global.u32 %r6, [%d3+4];",
                       "mad.wide.s32 %d1, %r3, 8, %a; ld.global.u32 %r6, [%d1];"));
    lk_text_printf(&made->text, "next: add.s32 %%r8, %%r8, %u; }", steps_early ? 0 : stride);
}

static loop loop_for(uint64_t seed)
{
    static const unsigned widths[] = {33, 40, 62, 100, 333, 1000, 1100};
    loop each = {.made = {.seed = seed, .random = {seed}}};
    recipe *made = &each.made;
    made->threads = 64U << below(made, 3);
    made->blocks = 2 + below(made, 25U << seed % 4);
    made->careless = below(made, 3) == 0;
    each.width = widths[below(made, LK_COUNT(widths))];
    each.height = 2 + below(made, each.width > 100 ? 5 : 40);
    each.carries = below(made, 4) == 0;
    each.first = below(made, 2) ? 0 : below(made, 2000);
    const unsigned stride = made->blocks * made->threads;
    each.end = each.first + stride + below(made, 4 * stride);
    lk_text_printf(&made->text,
                   "mov.u32 %%r4, %%ctaid.x; mad.lo.u32 %%r8, %%r4, %u, "
                   "%%t; add.s32 %%r8, %%r8, %u; add.u64 %%d6, %%b, %zu; mov.u32 %%r9, %%r8; "
                   "mov.u64 %%d4, 3; again:",
                   made->threads, each.first, box_bytes(&each));
    for (unsigned copies = 1 + below(made, 2); copies > 0; copies--) {
        add_body(&each, stride);
        lk_text_printf(&made->text, "setp.lt.s32 %%p0, %%r8, %u; %s", each.end,
                       copies > 1 ? "@!%p0 ret;" : "@%p0 bra again;");
    }
    return each;
}

static void run_loop(rig *r, const void *context)
{
    const loop *each = context;
    lk_random random = {each->made.seed};
    const lk_region *in = rig_zeros(r, box_bytes(each)), *out = rig_zeros(r, 2 * box_bytes(each));
    for (size_t i = 0; i < in->size / 4; i++)
        words_of(in)[i] = words_of(out)[i + in->size / 4] = (uint32_t)lk_random_below(&random, 999);
    rig_load_body(r, "", each->made.text.data);
    rig_run(r, "k", each->made.blocks, each->made.threads, in->address, out->address);
}

static rig_paths compare_loop(uint64_t seed)
{
    loop each = loop_for(seed);
    const rig_paths paths = rig_compare_paths((lk_ptx_launch){.host_threads = 1 + seed % 2},
                                              run_loop, &each, each.made.text.data);
    lk_text_free(&each.made.text);
    return paths;
}

static void parts_change_nothing(void **state)
{
    const uint64_t kernels = recipe_count(KERNELS);
    const rig_tally tally = rig_compare_seeds(kernels, compare_loop);
    (void)state;
    assert_true(tally.fast > kernels / 2 && tally.replayed > kernels / 10 &&
                tally.wrong > kernels / 40);
}

/* Rows have 1000 threads, and those of %r7 start in their middle. %p0 leaves out their ends. */
static void run_shifted(rig *r, const void *body)
{
    enum { BLOCKS = 40, THREADS = 250 };
    rig_load_format(
        r, "",
        "mov.u32 %%r4, %%ctaid.x; mad.lo.u32 %%r8, %%r4, 250, %%t; rem.u32 %%r0, %%r8, "
        "1000; setp.lt.u32 %%p0, %%r0, 900; add.u32 %%r7, %%r8, 500; mad.wide.u32 %%d8, "
        "%%r8, 4, %%a; mad.wide.u32 %%d9, %%r8, 4, %%b; %s st.global.u32 [%%d9], %%r1;",
        (const char *)body);
    const lk_region *first = rig_zeros(r, (size_t)4 * BLOCKS * THREADS);
    rig_run(r, "k", BLOCKS, THREADS, first->address, rig_zeros(r, first->size)->address);
}

static void parts_keep_what_other_threads_need(void **state)
{
    static const char *const bodies[] = {
        ("ld.global.u32 %r5, [%d8]; add.u32 %r5, %r5, %r0; setp.lt.u32 %p1, %r5, 900; mov.u32 %r1, "
         "7; "
         "@%p1 div.u32 %r1, %r7, 1000; add.u32 %r1, %r1, %r1;"),
        ("mov.u32 %r1, 7; @!%p0 bra on; div.u32 %r2, %r7, 1000; add.u32 %r1, %r7, 3; "
         "st.global.u32 [%d8], %r2; on:"),
        ("div.u32 %r2, %r7, 1000; add.s32 %r3, %r7, 2147478648; cvt.s64.s32 %d1, %r3; "
         "st.global.u32 [%d8], %r2; shr.u64 %d1, %d1, 32; cvt.u32.u64 %r1, %d1;")};
    (void)state;
    for (size_t i = 0; i < LK_COUNT(bodies); i++)
        assert_true(
            rig_compare_paths((lk_ptx_launch){.host_threads = 1}, run_shifted, bodies[i], bodies[i])
                .took_fast_path);
}

/* Rows have 62 threads, which does not divide the grid. %r8 is the index, %r0 its column, %r1 its
 * row and %r9 starts at zero. %a has a word for each index, and %b one for each thread. */
static void run_rounds(rig *r, const void *body)
{
    enum { BLOCKS = 50, THREADS = 256, CELLS = 62 * 1000 };
    rig_load_format(r, "",
                    "mov.u32 %%r4, %%ctaid.x; mad.lo.u32 %%r8, %%r4, 256, %%t; mad.wide.u32 %%d9, "
                    "%%r8, 4, %%b; mov.u32 %%r9, 0; again: rem.u32 %%r0, %%r8, 62; div.u32 %%r1, "
                    "%%r8, 62; mad.lo.u32 %%r2, %%r1, 1000, %%r0; mad.wide.u32 %%d8, %%r8, 4, %%a; "
                    "%s add.u32 %%r8, %%r8, %u; setp.lt.u32 %%p0, %%r8, %u; "
                    "@%%p0 bra again;",
                    (const char *)body, BLOCKS * THREADS, CELLS);
    const lk_region *cells = rig_zeros(r, (size_t)4 * CELLS);
    rig_run(r, "k", BLOCKS, THREADS, cells->address,
            rig_zeros(r, (size_t)4 * BLOCKS * THREADS)->address);
}

static void rounds_in_new_groups_change_nothing(void **state)
{
    static const rig_case cases[] = {
        {"st.global.u32 [%d8], %r2;", NULL, NULL},
        {"add.u32 %r9, %r9, 1; mad.lo.u32 %r2, %r2, 8, %r9; st.global.u32 [%d8], %r2;", NULL, NULL},
        {"mov.u32 %r4, %ctaid.x; mov.u32 %r5, %tid.x; mad.lo.u32 %r5, %r4, 256, %r5; add.u32 %r2, "
         "%r2, %r5; st.global.u32 [%d8], %r2;",
         NULL, NULL},
        {"ld.global.u32 %r3, [%d9]; mad.lo.u32 %r3, %r3, 3, %r2; st.global.u32 [%d9], %r3;", NULL,
         NULL},
        {"st.global.u32 [%d9], %r2;", NULL, NULL},
        {"setp.ge.u32 %p1, %r8, 12800; @%p1 ld.global.u32 %r0, [%d8+-51200]; add.u32 %r2, %r2, "
         "%r0; "
         "st.global.u32 [%d8], %r2;",
         NULL, NULL},
        {"setp.gt.u32 %p1, %r8, 40000; @%p1 ld.global.u32 %r0, [%d8+-51204]; st.global.u32 [%d8], "
         "%r2;",
         "global-race", NULL},
        {"setp.eq.u32 %p1, %r8, 61999; @%p1 st.global.u32 [%d8+4], %r2;", "out-of-bounds", NULL}};
    (void)state;
    for (size_t i = 0; i < 2 * LK_COUNT(cases); i++) {
        const rig_case *each = &cases[i / 2];
        const rig_paths paths = rig_compare_paths((lk_ptx_launch){.host_threads = 1 + i % 2},
                                                  run_rounds, each->body, each->body);
        assert_int_equal(paths.took_fast_path, !each->kind);
        if (each->kind)
            assert_string_equal(paths.finding, each->kind);
    }
}

/* Each round is within the budget, and all together are not. */
static void rounds_share_one_budget(void **state)
{
    rig *r = *state;
    r->settings.budget = 2000;
    rig_load_body(r, "",
                  "mov.u32 %r4, %ctaid.x; mad.lo.u32 %r8, %r4, 256, %t; again: rem.u32 %r0, %r8, "
                  "62; setp.eq.u32 %p0, %r0, 62; @%p0 ret; add.u32 %r8, %r8, 12800; setp.lt.u32 "
                  "%p0, %r8, 12800000; @%p0 bra again;");
    rig_run(r, "k", 50, 256, 0, 0);
    assert_false(r->outcome.took_fast_path);
    assert_int_not_equal(r->outcome.fault, LK_FAULT_NONE);
}

/* Four blocks make a group, and spend about 1600 each. */
static void the_budget_is_a_blocks(void **state)
{
    rig *r = *state;
    rig_load_body(r, "",
                  "mov.u32 %r0, 0; again: add.u32 %r0, %r0, 1; setp.lt.u32 %p0, %r0, 66; @%p0 bra "
                  "again;");
    for (r->settings.budget = 2000; r->settings.budget > 1000; r->settings.budget -= 500) {
        rig_run(r, "k", 4, 256, 0, 0);
        assert_int_equal(r->outcome.took_fast_path, r->settings.budget == 2000);
        assert_int_equal(r->outcome.fault == LK_FAULT_BUDGET, r->settings.budget < 2000);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(parts_change_nothing),
                                       cmocka_unit_test(parts_keep_what_other_threads_need),
                                       cmocka_unit_test(rounds_in_new_groups_change_nothing),
                                       RIG_TEST(rounds_share_one_budget),
                                       RIG_TEST(the_budget_is_a_blocks)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
