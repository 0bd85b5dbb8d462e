/* Seeded kernels, right and wrong, give the same bytes, footprint and findings with every short cut
 * as with none. LOCKSTEP_FUZZ_ROUNDS makes the search longer. */
#include "rig.h"

#include "ptx/shadow/poison.h"

#include <lockstep/random.h>
#include <lockstep/text.h>
#include <stdlib.h>
#include <string.h>

enum { KERNELS = 400, CELL_BYTES = 16, TABLE_BYTES = 8192 };

/* %r0 to %r4 and %d0 hold values, %r7 is the thread's number in its block, and %r8 in the grid. %a
 * is a table to read, %b has a cell for each thread, which %d8 points to, and then some counters.
 */
typedef struct {
    lk_text text;
    lk_random random;
    unsigned threads, blocks, labels;
    char along;    /* the axis of its grid */
    bool shares;   /* it uses shared memory */
    bool careless; /* it may do what is wrong */
} recipe;

static unsigned below(recipe *made, unsigned bound)
{
    return (unsigned)lk_random_below(&made->random, bound);
}

#define ANY(made, ...)                                                                             \
    ((const char *const[]){                                                                        \
        __VA_ARGS__})[below(made, sizeof(const char *const[]){__VA_ARGS__} / sizeof(char *))]

static bool slips(recipe *made)
{
    return made->careless && below(made, 4) == 0;
}

/* In a template, $ is any of the values, # any number, and ~ either. */
static void emit(recipe *made, const char *template)
{
    for (const char *at = template; *at; at++) {
        if (*at == '$' || (*at == '~' && below(made, 3) == 0))
            lk_text_printf(&made->text, "%%r%u", below(made, 5));
        else if (*at == '#' || *at == '~')
            lk_text_printf(&made->text, "%s",
                           ANY(made, "0", "1", "2", "3", "4", "5", "7", "8", "16", "31", "32",
                               "100", "255", "-1", "-4", "-33", "2147483600", "-2147483640"));
        else
            lk_text_append(&made->text, at, 1);
    }
}

static void add_comparison(recipe *made)
{
    emit(made, ANY(made, "setp.lt.s32", "setp.lt.u32", "setp.ge.s32", "setp.gt.u32", "setp.eq.s32",
                   "setp.ne.u32", "setp.le.s32"));
    emit(made, ANY(made, " %p0, $, ~;", " %p0, %t, #;", " %p0, %r7, #;"));
}

static void add_arithmetic(recipe *made)
{
    const unsigned choice = below(made, 8);
    if (choice < 5) {
        emit(made, ANY(made, "add.s32", "sub.s32", "mul.lo.s32", "shl.b32", "shr.u32", "shr.s32",
                       "div.u32", "div.s32", "rem.u32", "rem.s32", "and.b32", "or.b32", "xor.b32",
                       "min.s32", "max.u32", "mul.hi.u32", "mul24.lo.s32"));
        emit(made, ANY(made, " $, $, ~;", " $, %r7, ~;", " $, %r8, ~;"));
    } else if (choice < 7) {
        emit(made, ANY(made, "mul.wide.s32 %d0, $, ~;", "mad.wide.u32 %d0, $, ~, %d0;",
                       "cvt.s64.s32 %d0, $;", "cvt.u64.u32 %d0, $;"));
        emit(made, ANY(made, "", "shr.u64 %d0, %d0, #;", "div.s64 %d0, %d0, #;",
                       "and.b64 %d0, %d0, #;", "max.s64 %d0, %d0, #;", "shl.b64 %d0, %d0, #;"));
        emit(made, ANY(made, "cvt.u32.u64 $, %d0;", "mov.b64 {%r0, %r1}, %d0;",
                       "setp.lt.u64 %p0, %d0, #; selp.b32 $, ~, ~, %p0;"));
    } else {
        add_comparison(made);
        emit(made, ANY(made, "selp.b32 $, ~, ~, %p0;", "@%p0 add.s32 $, $, ~;",
                       "@!%p0 mov.u32 $, %tid.y;", "@%p0 bfe.u32 $, $, 2, 5;"));
    }
}

static void add_read(recipe *made)
{
    emit(made, ANY(made, "and.b32 %r5, $, 255;", "and.b32 %r5, %r8, 255;", "mov.u32 %r5, %t;",
                   "mov.u32 %r5, %tid.y;", "sub.s32 %r5, 300, %r7;", "mov.u32 %r5, 9;"));
    emit(made, slips(made) ? "add.s32 %r5, %r5, 260;" : "");
    if (below(made, 3) == 0)
        emit(made, ANY(made, "mad.wide.u32 %d1, %r5, 16, %a; ld.global.v2.u32 {%r1, %r2}, [%d1+8];",
                       "mad.wide.u32 %d1, %r5, 1, %a; ld.s8 $, [%d1+3];",
                       "mad.wide.u32 %d1, %r5, 8, %a; ld.global.u64 %d0, [%d1];",
                       "mad.wide.u32 %d1, %r5, 16, %a; setp.lt.u32 %p0, $, #; selp.b64 %d1, %d1, "
                       "%d8, %p0; ld.u32 $, [%d1];"));
    else
        emit(made, "mad.wide.u32 %d1, %r5, 4, %a; ld.global.nc.u32 $, [%d1];");
}

static void add_access(recipe *made)
{
    if (!made->shares && !slips(made))
        emit(made, ANY(made, "ld.global.u32 $, [%d8];", "st.global.u32 [%d8], $;",
                       "st.local.u32 [l+4], $; ld.local.u32 $, [l+4];",
                       "red.global.add.u32 [%d9+4], $;"));
    else if (slips(made))
        emit(made,
             ANY(made, "ld.global.u32 $, [%d8+16];", "st.global.u32 [%b], $;",
                 "ld.global.nc.u32 $, [%d8];", "ld.global.u32 $, [%d9];", "ld.shared.u32 $, [s+4];",
                 "st.shared.u32 [s], %r7;", "ld.local.u32 $, [l+8];", "st.global.u8 [%d8+17], $;"));
    else
        emit(made, ANY(made, "ld.global.u32 $, [%d8];", "st.global.u32 [%d8], $;",
                       "st.u32 [%d8+4], $; ld.u32 $, [%d8+4];", "st.global.u64 [%d8+8], %d0;",
                       "and.b32 %r5, $, 12; cvt.u64.u32 %d1, %r5; add.u64 %d1, %d1, %d9; "
                       "red.global.add.u32 [%d1], $;",
                       "red.global.max.s32 [%d9+16], $;",
                       "st.shared.u32 [%r6], $; ld.shared.u32 $, [%r6];",
                       "st.local.u32 [l+4], $; ld.local.u32 $, [l+4];",
                       "{ .param .b32 x, y; st.param.b32 [x], $; call (y), odd, (x); ld.param.b32 "
                       "$, [y]; }"));
}

static void add_exchange(recipe *made)
{
    if (made->threads % 32 == 0 && below(made, 3) == 0) {
        emit(made,
             ANY(made, "shfl.sync.bfly.b32 $, $, ~, 31, -1;", "shfl.sync.down.b32 $, $, #, 31, -1;",
                 "setp.lt.u32 %p0, $, #; vote.sync.ballot.b32 $, %p0, -1;"));
        return;
    }
    if (!made->shares)
        return;
    emit(made, "st.shared.u32 [%r6], $;");
    emit(made, slips(made) ? "" : "bar.sync 0;");
    lk_text_printf(&made->text, "rem.u32 %%r5, %%r%u, %u;", below(made, 2) ? 7 : below(made, 5),
                   made->threads);
    emit(made, "mov.u32 %r9, s; mad.lo.u32 %r5, %r5, -4, %r9;");
    lk_text_printf(&made->text, "ld.shared.u32 %%r%u, [%%r5+%u];", below(made, 5),
                   4 * made->threads - 4);
    emit(made, slips(made) ? ""
                           : ANY(made, "bar.sync 0;",
                                 "setp.lt.u32 %p0, $, #; bar.red.popc.u32 $, 0, %p0;"));
}

static void add_statements(recipe *made, unsigned count, unsigned depth)
{
    for (; count > 0; count--) {
        const unsigned choice = below(made, depth < 2 ? 14 : 11), label = made->labels++;
        if (choice < 5) {
            add_arithmetic(made);
        } else if (choice < 7) {
            add_read(made);
        } else if (choice < 10) {
            add_access(made);
        } else if (choice == 10 && (depth == 0 || slips(made))) {
            add_exchange(made);
        } else if (choice == 11) {
            lk_text_printf(&made->text,
                           "{ .reg .b32 n; and.b32 n, %%r%u, 3; again%u:", below(made, 5), label);
            add_statements(made, 1 + below(made, 3), depth + 1);
            lk_text_printf(&made->text,
                           "sub.s32 n, n, 1; setp.gt.s32 %%p0, n, 0; @%%p0 bra again%u; }", label);
        } else if (choice > 11) {
            add_comparison(made);
            lk_text_printf(&made->text, "@%%p0 bra other%u;", label);
            add_statements(made, 1 + below(made, 4), depth + 1);
            lk_text_printf(&made->text, "bra past%u; other%u:", label, label);
            add_statements(made, below(made, 3), depth + 1);
            lk_text_printf(&made->text, "past%u:", label);
        }
    }
}

static void write_kernel(recipe *made, const uint32_t shape[3])
{
    lk_text_printf(&made->text,
                   ".local .b32 l[4]; mov.u32 %%r0, %%t; mov.u32 %%r1, %%tid.y; mov.u32 %%r2, "
                   "%%tid.z; mov.u32 %%r3, %%ctaid.%c; mad.lo.u32 %%r7, %%r2, %u, %%r1;"
                   "mad.lo.u32 %%r7, %%r7, %u, %%t; mad.lo.u32 %%r8, %%r3, %u, %%r7; mov.u32 %%r4, "
                   "%%r8; mov.u64 %%d0, 5;"
                   "mad.wide.u32 %%d8, %%r8, 16, %%b; add.u64 %%d9, %%b, %u; mov.u32 %%r6, %s; "
                   "mad.lo.u32 %%r6, %%r7, 4, %%r6;",
                   made->along, shape[1], shape[0], made->threads,
                   made->blocks * made->threads * CELL_BYTES, made->shares ? "s" : "0");
    add_statements(made, 4 + below(made, 12), 0);
    emit(made, "mad.lo.u32 %r0, %r0, 3, %r1; mad.lo.u32 %r0, %r0, 5, %r2; mad.lo.u32 %r0, %r0, 7, "
               "%r3; mad.lo.u32 %r0, %r0, 9, %r4; st.global.u32 [%d8+4], %r0;");
}

static const char declarations[] = ".shared .b32 s[256]; .func (.param .b32 y) odd(.param .b32 x) "
                                   "{ .reg .b32 v; .reg .pred p; ld.param.b32 v, [x];"
                                   "setp.lt.u32 p, v, 20; @p bra small; mad.lo.u32 v, v, 2, 1; "
                                   "st.param.b32 [y], v; ret; small: st.param.b32 [y], 1; }";

/* Returns the cells, of which some may start unwritten. */
static const lk_region *run_kernel(rig *r, const recipe *made, uint64_t seed)
{
    lk_random random = {seed};
    lk_region *table = rig_zeros(r, TABLE_BYTES),
              *cells = rig_zeros(r, (size_t)made->blocks * made->threads * CELL_BYTES + 32);
    for (size_t i = 0; i < TABLE_BYTES / 4; i++)
        words_of(table)[i] = (uint32_t)lk_random_below(&random, 300);
    lk_region *lacking = seed % 2 ? table : cells;
    lacking->host_visible = seed % 3 == 0;
    if (made->careless && seed % 5 < 2) {
        assert_true(lk_byte_set_remove(&lacking->written, 32, 4));
        lk_poison_fill(lacking->data + 32, 4);
    }
    rig_load_body(r, declarations, made->text.data);
    for (int axis = 0; axis < 3; axis++)
        r->settings.grid[axis] = axis == made->along - 'x' ? made->blocks : 1;
    rig_run(r, "k", 0, 0, table->address, cells->address);
    return cells;
}

static bool same_set(const lk_byte_set *a, const lk_byte_set *b)
{
    return lk_byte_set_holds(a, b) && lk_byte_set_holds(b, a);
}

static bool same_outcome(const lk_ptx_outcome *a, const lk_ptx_outcome *b)
{
    bool same = a->fault == b->fault && a->finding_count == b->finding_count &&
                a->footprint.count == b->footprint.count;
    for (size_t i = 0; same && i < a->finding_count; i++)
        same = strcmp(a->findings[i].message, b->findings[i].message) == 0;
    for (size_t i = 0; same && i < a->footprint.count; i++) {
        const lk_region_use *x = &a->footprint.uses[i], *y = &b->footprint.uses[i];
        same = same_set(&x->read, &y->read) && same_set(&x->written, &y->written) &&
               same_set(&x->atomic, &y->atomic) &&
               same_set(&x->region->written, &y->region->written);
    }
    return same;
}

static void short_cuts_change_nothing(void **state)
{
    static const uint32_t shapes[][3] = {{64, 1, 1}, {32, 4, 1}, {16, 6, 1}, {8, 4, 3},
                                         {50, 1, 1}, {5, 3, 7},  {1, 64, 1}, {128, 2, 1}};
    const char *wanted = getenv("LOCKSTEP_FUZZ_ROUNDS");
    const uint64_t kernels = wanted ? strtoull(wanted, NULL, 10) : KERNELS;
    uint64_t fast = 0, wrong = 0;
    for (uint64_t seed = 1; seed <= kernels; seed++) {
        recipe made = {.random = {seed}};
        const uint32_t *shape = shapes[below(&made, LK_COUNT(shapes))];
        made.threads = shape[0] * shape[1] * shape[2];
        made.blocks = seed % 100 == 0 ? 701 : 2 + below(&made, seed % 3 ? 3 : 14);
        made.careless = below(&made, 3) == 0;
        made.shares = below(&made, 2);
        made.along = "xyz"[seed % 7 % 3];
        write_kernel(&made, shape);
        void *rigs[2];
        const lk_region *cells[2];
        for (unsigned plain = 0; plain < 2; plain++) {
            assert_int_equal(rig_create(&rigs[plain]), 0);
            ((rig *)rigs[plain])->settings =
                (lk_ptx_launch){.block = {shape[0], shape[1], shape[2]},
                                .checks_every_byte = plain,
                                .host_threads = 3};
            cells[plain] = run_kernel(rigs[plain], &made, seed);
        }
        const lk_ptx_outcome *quick = &((rig *)rigs[0])->outcome,
                             *careful = &((rig *)rigs[1])->outcome;
        /* After a fault, no call returns the bytes. */
        if (!same_outcome(quick, careful) ||
            (!careful->fault && memcmp(cells[0]->data, cells[1]->data, cells[0]->size) != 0))
            fail_msg("kernel %u differs, with %zu and %zu findings: %s", (unsigned)seed,
                     quick->finding_count, careful->finding_count, made.text.data);
        fast += quick->took_fast_path;
        wrong += careful->finding_count > 0;
        lk_text_free(&made.text);
        rig_destroy(&rigs[0]);
        rig_destroy(&rigs[1]);
    }
    (void)state;
    assert_true(fast > kernels / 2 && wrong > kernels / 20);
}

static void atomic_sums_do_not_depend_on_the_host_threads(void **state)
{
    rig *r = *state;
    uint32_t first[8];
    rig_load_body(r, "",
                  "mov.u32 %r0, %ctaid.x; mad.lo.u32 %r0, %r0, 128, %t; add.u32 %r0, %r0, 1; "
                  "cvt.rn.f32.u32 %f0, %r0; rcp.rn.f32 %f0, %f0;"
                  "rem.u32 %r1, %r0, 7; mad.wide.u32 %d0, %r1, 4, %a; red.global.add.f32 [%d0], "
                  "%f0; red.global.add.f32 [%a+28], %f0;");
    for (unsigned threads = 1; threads <= 4; threads++) {
        const lk_region *sums = rig_zeros(r, sizeof first);
        r->settings.host_threads = threads;
        rig_run(r, "k", 8000, 128, sums->address);
        assert_true(r->outcome.took_fast_path);
        if (threads == 1)
            memcpy(first, sums->data, sizeof first);
        assert_memory_equal(sums->data, first, sizeof first);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(short_cuts_change_nothing),
                                       RIG_TEST(atomic_sums_do_not_depend_on_the_host_threads)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
