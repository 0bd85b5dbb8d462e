/* Seeded kernels on grids of many groups give the same bytes, footprint and findings when groups
 * are replayed as when every byte is checked. %r0 to %r4 depend on where a thread is, and %r9 and
 * %f0 gather all that it has seen. */
#include "recipe.h"
#include "rig.h"

#include <internal/list.h>
#include <inttypes.h>
#include <string.h>

enum { KERNELS = 500, TABLE_WORDS = 16384, RARE = 0x7fc01234 /* a NaN too */ };

/* As compilers divide, by the right reciprocal or one that is a little off. */
static void add_reciprocal(recipe *made)
{
    static const unsigned divisors[] = {3, 7, 10, 31, 37, 62, 100, 1000, 3844};
    const uint64_t divisor = divisors[below(made, LK_COUNT(divisors))];
    const unsigned shift = 63 - (unsigned)__builtin_clzll(divisor), way = below(made, 4);
    const uint64_t off = below(made, 3) ? below(made, 2) : UINT64_C(1) << below(made, 28),
                   factor = (UINT64_C(1) << (32 + shift)) / divisor + off;
    emit(made, ANY(made, "mov.u32 %r6, %r8;", "mov.u32 %r6, $;", "add.u32 %r6, %r0, #;"));
    if (way == 0)
        lk_text_printf(
            &made->text,
            "mul.hi.s32 %%r5, %%r6, %d; add.s32 %%r5, %%r5, %%r6; shr.s32 %%r5, %%r5, %u;",
            (int32_t)factor, shift);
    else if (way == 1)
        lk_text_printf(&made->text, "mul.hi.u32 %%r5, %%r6, %u; shr.u32 %%r5, %%r5, %u;",
                       (uint32_t)factor, shift);
    else if (way == 2)
        lk_text_printf(
            &made->text,
            "mul.wide.u32 %%d1, %%r6, %u; shr.u64 %%d1, %%d1, %u; cvt.u32.u64 %%r5, %%d1;",
            (uint32_t)factor, 32 + shift);
    else
        lk_text_printf(&made->text,
                       "cvt.u64.u32 %%d1, %%r6; mul.hi.u64 %%d1, %%d1, %" PRIu64
                       "; shr.u64 %%d1, %%d1, %u; cvt.u32.u64 %%r5, %%d1;",
                       factor << 32, shift);
    lk_text_printf(&made->text, "mul.lo.s32 %%r4, %%r5, %u; sub.s32 %%r4, %%r6, %%r4;",
                   (unsigned)divisor);
    emit(made, "mov.u32 $, %r5; mad.lo.u32 %r9, %r9, 3, %r5;");
}

static void add_index(recipe *made)
{
    if (below(made, 8) == 0) {
        add_reciprocal(made);
    } else if (below(made, 6) == 0) {
        emit(made, ANY(made, "mul.wide.s32 %d0, $, ~;", "mad.wide.u32 %d0, $, ~, %d0;",
                       "cvt.s64.s32 %d0, $;", "cvt.u64.u32 %d0, $;"));
        emit(made, ANY(made, "", "shr.u64 %d0, %d0, #;", "div.s64 %d0, %d0, #;",
                       "rem.u64 %d0, %d0, #;", "min.s64 %d0, %d0, #;", "shl.b64 %d0, %d0, #;"));
        emit(made, ANY(made, "cvt.u32.u64 $, %d0;", "shr.u64 %d1, %d0, 32; cvt.u32.u64 $, %d1;",
                       "setp.lt.u64 %p0, %d0, #; selp.b32 $, ~, ~, %p0;"));
    } else if (below(made, 6) == 0) {
        emit(made, ANY(made, "neg.s32 $, $;", "not.b32 $, $;", "mad.lo.s32 $, $, ~, $;",
                       "shl.b32 %r5, $, 6; or.b32 $, %r5, %r7;", "add.s32 $, $, 2147483640;",
                       "or.b32 $, $, -2;", "or.b32 $, %r8, -4;", "xor.b32 $, $, 5;",
                       "mov.u32 $, %r8;", "abs.s32 $, $;", "bfi.b32 $, $, $, 1, 31;"));
    } else if (below(made, 8) == 0) {
        emit(made, ANY(made, "", "", "setp.lt.u32 %p0, $, #; @%p0 "));
        emit(made, ANY(made, "bfi.b32 $, $, $,", "bfi.b32 $, %r8, %r7,", "bfi.b32 $, $, #,"));
        lk_text_printf(&made->text, "%u, %u;", below(made, 2) ? below(made, 12) : below(made, 34),
                       below(made, 34));
    } else if (below(made, 4) == 0) { /* as at a domain's edge, or between two grids */
        emit(made,
             ANY(made, "add.s32 %r5, $, -1; max.s32 $, %r5, 0;", "shr.u32 $, %r8, 1;",
                 "add.s32 %r5, $, 1; setp.eq.s32 %p0, %r5, #; selp.b32 $, 0, %r5, %p0;",
                 "rem.u32 %r5, $, 3; mad.lo.u32 $, $, 3, %r5;", "xor.b32 $, %r8, 1;",
                 "add.s32 %r5, %r0, %r1; and.b32 $, %r5, 1;", "div.u32 $, %r8, 3;",
                 "and.b32 %r5, %r7, 7; mad.lo.u32 $, %r1, 50, %r5;",
                 "mul.hi.s32 %r5, $, 1431655766; shr.u32 %r6, %r5, 31; add.s32 $, %r5, %r6;"));
    } else {
        emit(made, ANY(made, "add.s32", "sub.s32", "mul.lo.s32", "shl.b32", "shr.u32", "shr.s32",
                       "div.u32", "div.s32", "rem.u32", "rem.s32", "and.b32", "or.b32", "xor.b32",
                       "min.s32", "max.s32", "min.u32", "mul.hi.u32"));
        emit(made, ANY(made, " $, $, ~;", " $, $, #;", " $, %r8, #;", " $, #, $;"));
    }
}

/* %r5 is a word of the table for the threads of %p1. */
static void add_load(recipe *made)
{
    emit(made, ANY(made, "add.s32 %r5, $, #;", "sub.s32 %r5, 16380, $;", "add.s32 %r5, %r8, 14000;",
                   "mov.u32 %r5, %r8;"));
    lk_text_printf(&made->text, "setp.lt.u32 %%p1, %%r5, %u;", TABLE_WORDS - 1 + 3 * slips(made));
    emit(made, "mad.wide.u32 %d1, %r5, 4, %a; mov.u32 %r6, 0;");
    emit(
        made,
        slips(made)
            ? ANY(made, "ld.global.u32 %r6, [%d1];", "@%p1 ld.global.v2.u32 {%r6, %r5}, [%d1];")
            : ANY(made, "@%p1 ld.global.u32 %r6, [%d1];", "@%p1 ld.s8 %r6, [%d1+5];",
                  "{ @!%p1 bra past; ld.global.nc.u32 %r5, [%d1+4]; xor.b32 %r9, %r9, %r5; past: }",
                  "@%p1 ld.volatile.global.u32 %r6, [%d1];"));
    emit(made, "mad.lo.u32 %r9, %r9, 7, %r6;");
}

static void add_condition(recipe *made)
{
    if (below(made, 5) == 0) {
        add_load(made);
        emit(made, ANY(made, "setp.gt.u32 %p0, %r6, 1000;", "setp.eq.u32 %p0, %r6, 0;",
                       "setp.gt.u32 %p0, %r6, 1000; or.pred %p0, %p0, %p1;"));
        return;
    }
    if (below(made, 5) == 0) {
        emit(made, ANY(made, "sub.s32 %r5, $, #; or.b32 %r6, %r5, $;",
                       "sub.s32 %r5, #, $; or.b32 %r5, %r5, $; or.b32 %r6, %r5, $;"));
        emit(made, ANY(made, "setp.lt.s32 %p0, %r6, 0;", "setp.gt.s32 %p0, %r6, -1;",
                       "setp.le.s32 %p0, %r6, 0;", "setp.lt.u32 %p0, %r6, -1;",
                       "and.b32 %r5, %r6, -64; setp.eq.s32 %p0, %r5, 0;"));
        emit(made, "mov.u32 %r6, 2;");
        return;
    }
    emit(made, ANY(made, "setp.lt.s32", "setp.lt.u32", "setp.ge.s32", "setp.gt.u32", "setp.eq.s32",
                   "setp.ne.u32", "setp.le.s32"));
    emit(made, ANY(made, " %p0, $, ~;", " %p0, $, #;", " %p0, %r8, 700;"));
}

static void add_use(recipe *made)
{
    emit(made,
         ANY(made, "mad.lo.u32 %r9, %r9, 3, $;", "xor.b32 %r5, $, 77; add.u32 %r9, %r9, %r5;",
             "cvt.rn.f32.s32 %f1, $; fma.rn.f32 %f0, %f0, 0f3F000000, %f1;",
             ("mov.b32 %f1, %r6; add.f32 %f1, %f1, %f0; mul.f32 %f2, %f1, %f1; mov.b32 %r5, "
              "%f2; add.u32 %r9, %r9, %r5;"),
             "mad.wide.u32 %d1, %r7, 4, %a; ld.global.u32 %r6, [%d1]; add.u32 %r9, %r9, %r6;"));
}

static void add_store(recipe *made)
{
    if (slips(made))
        emit(made, ANY(made, "st.global.u32 [%d8+4], %r9;", "ld.global.u32 %r6, [%d8+256];",
                       "and.b32 %r5, $, 255; mad.wide.u32 %d1, %r5, 4, %b; st.global.u32 [%d1], $;",
                       "setp.eq.u32 %p1, %r8, 333; @%p1 st.global.u32 [%d8+-4], 0;"));
    else
        emit(made,
             ANY(made, "st.global.u32 [%d8], %r9;", "st.global.u32 [%d8], $;",
                 "ld.global.u32 %r6, [%d8]; add.u32 %r9, %r9, %r6;",
                 "ld.global.u32 %r6, [%d8]; add.u32 %r6, %r6, $; st.global.u32 [%d8], %r6;",
                 "red.global.add.u32 [%d9], %r9;",
                 "xor.b32 %r5, %r8, 1; mad.wide.u32 %d1, %r5, 4, %d6; st.global.u32 [%d1], $;",
                 "mad.wide.u32 %d1, %r7, 4, %d9; red.global.add.u32 [%d1], $;"));
}

/* Of a structure for each thread, in any order, and perhaps not all. */
static void add_fields(recipe *made)
{
    const unsigned fields = 2 + below(made, 4), bytes = below(made, 2) ? 4 : 8,
                   first = below(made, 4);
    const unsigned count = fields - (below(made, 4) == 0);
    const char *name = bytes == 4 ? "%f" : "%x";
    lk_text_printf(
        &made->text,
        "setp.lt.u32 %%p1, %%r8, %u; { @!%%p1 bra past; mad.wide.u32 %%d1, %%r8, %u, %%a;",
        4 * TABLE_WORDS / (fields * bytes), fields * bytes);
    for (unsigned i = 0; i < count; i++)
        lk_text_printf(&made->text, "ld.global.b%u %s%u, [%%d1+%u];", 8 * bytes, name, 4 + i,
                       (first + i) % fields * bytes);
    lk_text_printf(&made->text, "mad.wide.u32 %%d1, %%r8, %u, %%d7;", fields * bytes);
    for (unsigned i = 0; i < count; i++)
        lk_text_printf(&made->text, "st.global.b%u [%%d1+%u], %s%u;", 8 * bytes, i * bytes, name,
                       4 + i);
    emit(made, "past: }");
}

static void add_exchange(recipe *made)
{
    if (made->threads % 32 == 0 && below(made, 2)) {
        emit(made, ANY(made, "shfl.sync.down.b32", "shfl.sync.up.b32", "shfl.sync.bfly.b32",
                       "shfl.sync.idx.b32"));
        emit(made, ANY(made, " %r5, %r9, #,", " %r5, $, #,", " %r5, %r9, %r3,"));
        emit(made, ANY(made, " 31, -1;", " 0, -1;", " 4127, -1;", " 6144, -1;"));
    } else if (made->threads % 32 == 0 && below(made, 3) == 0) {
        emit(made, "mov.u32 %r5, %laneid; and.b32 %r5, %r5, 24; shl.b32 %r6, 255, %r5;");
        emit(made, ANY(made, "shfl.sync.down.b32 %r5, %r9, 2, 6175, %r6;",
                       "shfl.sync.bfly.b32 %r5, %r9, 5, 6175, %r6;",
                       "shfl.sync.idx.b32 %r5, $, #, 6175, %r6;"));
    } else if (made->threads % 32 == 0 && below(made, 3) == 0) { /* from lanes with no value */
        emit(made,
             "{ .reg .b32 v, l; mov.u32 l, %laneid; setp.lt.u32 %p1, l, 20; @%p1 mov.u32 v, %r9;");
        emit(made, ANY(made, "shfl.sync.down.b32 v, v, 4, 31, -1;",
                       "shfl.sync.bfly.b32 v, v, 9, 31, -1;"));
        emit(made, slips(made) ? "setp.lt.u32 %p1, l, 17;" : "setp.lt.u32 %p1, l, 16;");
        emit(made, "selp.b32 %r5, v, 3, %p1; }");
    } else if (below(made, 4) == 0) { /* a copy of what may be unwritten */
        emit(made, "mov.u32 %r6, s; mad.lo.u32 %r6, %r7, 4, %r6; ld.shared.u32 %r5, [%r6]; "
                   "st.shared.u32 [%r6+512], %r5;");
        add_condition(made);
        emit(made, "mov.u32 %r6, s; mad.lo.u32 %r6, %r7, 4, %r6; @%p0 st.shared.u32 [%r6+512], %r9;"
                   "mov.u32 %r5, 0;");
        emit(made, slips(made) ? "" : "@%p0");
        emit(made, " ld.shared.u32 %r5, [%r6+512]; bar.sync 0;");
    } else {
        emit(made, "mov.u32 %r6, s; mad.lo.u32 %r5, %r7, 4, %r6; st.shared.u32 [%r5], %r9;");
        emit(made, slips(made) ? "" : "bar.sync 0;");
        emit(made, ANY(made, "mov.u32 %r5, 3;", "shr.u32 %r5, %r7, 1;", "and.b32 %r5, %r3, 7;",
                       "mov.u32 %r5, %tid.y;", "xor.b32 %r5, %r7, 1;"));
        emit(made, "mad.lo.u32 %r5, %r5, 4, %r6; ld.shared.u32 %r5, [%r5]; bar.sync 0;");
    }
    emit(made, "mad.lo.u32 %r9, %r9, 5, %r5;");
}

/* With a neighbour, who may be in another block; or with a word that moves at another pace. */
static void add_buffer_exchange(recipe *made)
{
    emit(made, "mad.wide.u32 %d1, %r8, 4, %d6;");
    emit(made, ANY(made, "", "ld.global.u32 %r6, [%d1]; add.u32 %r9, %r9, %r6;"));
    emit(made, ANY(made, "", "", "setp.lt.u32 %p1, %r7, 9; @%p1 "));
    emit(made, "st.global.u32 [%d1], %r9;");
    emit(made, slips(made) ? "" : "bar.sync 0;");
    emit(made,
         slips(made)
             ? ANY(made, "shr.u32 %r5, %r8, 1;", "mov.u32 %r5, 2000;", "add.u32 %r5, %r8, 1;")
             : ANY(made, "xor.b32 %r5, %r8, 1;", "and.b32 %r5, %r8, -2;", "mov.u32 %r5, %r8;"));
    emit(made, "mad.wide.u32 %d1, %r5, 4, %d6;");
    if (below(made, 3) == 0)
        emit(made, slips(made) ? "red.global.add.u32 [%d1], %r9;"
                               : "red.global.add.u32 [%d1], %r9; bar.sync 0;");
    emit(made, ANY(made, "ld.global.u32 %r5, [%d1];", "ld.global.u8 %r5, [%d1+2];"));
    emit(made, "mad.lo.u32 %r9, %r9, 5, %r5;");
    emit(made, ANY(made, "", "mad.wide.u32 %d1, %r7, 4, %d7; ld.global.u32 %r5, [%d1];"));
    emit(made, slips(made) ? "" : "bar.sync 0;");
}

/* The threads of a block, a row or a column store to one place, mostly with one value. */
static void add_common_store(recipe *made)
{
    emit(made, ANY(made, "mov.u32 %r5, 0;", "mov.u32 %r5, %tid.y;", "mov.u32 %r5, %tid.x;",
                   "shr.u32 %r5, %r7, 2;"));
    emit(made, "mov.u32 %r6, %ctaid.x; mad.lo.u32 %r6, %r6, 9, %r5;");
    emit(made,
         ANY(made, "",
             "and.b32 %r6, %r6, 8191; mad.wide.u32 %d1, %r6, 4, %a; ld.global.u32 %r6, [%d1];"));
    if (slips(made))
        emit(made, ANY(made, "setp.eq.u32 %p1, %r8, 777; @%p1 add.u32 %r6, %r6, 1;",
                       "and.b32 %r4, %r8, 8191; mad.wide.u32 %d1, %r4, 4, %a; ld.global.u32 %r4, "
                       "[%d1]; shr.u32 %r4, %r4, 30; add.u32 %r6, %r6, %r4;"));
    const bool shared = made->shares && below(made, 2);
    emit(made,
         shared
             ? "mov.u32 %r4, s; mad.lo.u32 %r4, %r5, 4, %r4;"
             : "mov.u32 %r4, %ctaid.z; mov.u32 %r3, %nctaid.y; mul.lo.u32 %r4, %r4, %r3; mov.u32 "
               "%r3, %ctaid.y; add.u32 %r4, %r4, %r3; mov.u32 %r3, %nctaid.x; mul.lo.u32 %r4, "
               "%r4, %r3; mov.u32 %r3, %ctaid.x; add.u32 %r4, %r4, %r3;");
    if (!shared)
        lk_text_printf(&made->text,
                       "mad.lo.u32 %%r4, %%r4, %u, %%r5; mad.wide.u32 %%d1, %%r4, 4, %%d6;",
                       made->threads);
    for (unsigned times = slips(made) ? 2 : 1; times > 0; times--) {
        emit(made, ANY(made, "", "", "setp.lt.u32 %p1, %r7, 11; @%p1 "));
        emit(made, shared ? "st.shared.u32 [%r4], %r6;" : "st.global.u32 [%d1], %r6;");
        emit(made, "add.u32 %r6, %r6, 1;");
    }
    emit(made, slips(made) ? "" : "bar.sync 0;");
    emit(made, "mov.u32 %r4, %r0;");
}

static void add_statements(recipe *made, unsigned count, unsigned depth)
{
    for (; count > 0; count--) {
        const unsigned choice = below(made, depth < 2 ? 14 : 12), label = made->labels++;
        if (choice < 10) {
            (choice < 4   ? add_index
             : choice < 7 ? add_use
             : choice < 9 ? add_load
                          : add_store)(made);
        } else if (choice == 10 && made->shares && depth == 0) {
            add_exchange(made);
        } else if (choice == 11 && !made->flat && depth == 0) {
            (below(made, 2) ? add_buffer_exchange : add_common_store)(made);
        } else if (choice < 12) {
            add_condition(made);
            emit(made, ANY(made, "selp.b32 $, ~, ~, %p0;", "selp.b32 %r9, %r9, $, %p0;",
                           "@%p0 add.s32 $, $, ~;", "@%p0 add.s32 %r9, %r9, $;"));
        } else if (choice == 12 && depth == 0 && below(made, 2)) {
            emit(made, "{ .reg .b32 n;");
            emit(made, ANY(made, "mov.u32 n, %r7;", "and.b32 n, $, 63;"));
            lk_text_printf(&made->text, "again%u:", label);
            add_statements(made, 1 + below(made, 2), 2);
            emit(made, "add.s32 $, $, n; add.s32 n, n, 24; setp.lt.u32 %p0, n, 70;");
            lk_text_printf(&made->text, "@%%p0 bra again%u; }", label);
        } else {
            add_condition(made);
            lk_text_printf(&made->text, "@%%p0 bra other%u;", label);
            add_statements(made, 1 + below(made, 3), depth + 1);
            lk_text_printf(&made->text, "bra past%u; other%u:", label, label);
            add_statements(made, below(made, 3), depth + 1);
            lk_text_printf(&made->text, "past%u:", label);
        }
    }
}

/* It names lanes that have returned; or that have gone on to store, by mistake. */
static void add_last_shuffle(recipe *made)
{
    emit(made, ANY(made, "", "bar.sync 0;", "st.global.u32 [%d8], %r9;"));
    emit(made, "mov.u32 %r6, %laneid; setp.gt.u32 %p0, %r6, 15;");
    emit(made, slips(made) ? "@%p0 bra apart;" : "@%p0 ret;");
    emit(made, "shfl.sync.down.b32 %r5, %r9, 4, 31, -1;");
    emit(made, slips(made) ? "setp.lt.u32 %p0, %r6, 13;" : "setp.lt.u32 %p0, %r6, 12;");
    emit(made, "@%p0 add.u32 %r9, %r9, %r5; apart:");
}

/* Of %b. As much again follows at %d6, and room for a copy of the table at %d7. */
static size_t words_bytes(const recipe *made)
{
    return ((size_t)4 * (made->blocks + 1) * made->threads + 7) / 8 * 8;
}

/* %r8 is a thread's number in the grid and %d8 its word; %r7 is below the threads of a block. */
static void write_kernel(recipe *made, const uint32_t grid[3])
{
    emit(made, "mov.u32 %r8, 0; mov.u32 %r7, 0; mov.u32 %r9, 1; mov.u32 %r6, 2; mov.f32 %f0, 1.0; "
               "mov.u64 %d0, 5;");
    const bool transposed = below(made, 6) == 0;
    for (int i = 0; i < 3; i++) {
        const int axis = transposed ? i : 2 - i;
        lk_text_printf(&made->text,
                       "mov.u32 %%r4, %%tid.%c; mov.u32 %%r3, %%ctaid.%c; mov.u32 %%r5, %%ntid.%c;"
                       "mad.lo.u32 %%r%d, %%r3, %%r5, %%r4; mad.lo.u32 %%r8, %%r8, %u, %%r%d;",
                       'x' + axis, 'x' + axis, 'x' + axis, axis, made->shape[axis] * grid[axis],
                       axis);
        if (!made->flat)
            lk_text_printf(&made->text, "mad.lo.u32 %%r7, %%r7, %u, %%r4;", made->shape[axis]);
    }
    emit(made, made->flat ? "mov.u32 %r3, %r1; mov.u32 %r4, %r0;" : "");
    lk_text_printf(&made->text, "mad.wide.u32 %%d8, %%r8, 4, %%b; add.u64 %%d9, %%b, %u;",
                   4 * made->blocks * made->threads);
    lk_text_printf(&made->text, "add.u64 %%d6, %%b, %zu; add.u64 %%d7, %%d6, %zu;",
                   words_bytes(made), words_bytes(made));
    if (below(made, 4) == 0)
        add_fields(made);
    add_statements(made, 2 + below(made, 7), 0);
    if (made->shares && made->threads % 32 == 0 && below(made, 4) == 0)
        add_last_shuffle(made);
    emit(made, "mad.lo.u32 %r9, %r9, 3, $; mad.lo.u32 %r9, %r9, 3, $; mov.b32 %r5, %f0; add.u32 "
               "%r9, %r9, %r5; st.global.u32 [%d8], %r9;");
}

static recipe regular_recipe(uint64_t seed, uint32_t grid[3])
{
    static const uint32_t shapes[][3] = {{4, 2, 2},  {8, 2, 2},  {5, 3, 2},  {16, 2, 2},
                                         {32, 2, 1}, {50, 1, 1}, {128, 1, 1}};
    recipe made = {.seed = seed, .random = {seed}, .blocks = 1};
    memcpy(made.shape, shapes[below(&made, LK_COUNT(shapes))], sizeof made.shape);
    made.threads = made.shape[0] * made.shape[1] * made.shape[2];
    for (unsigned axis = 0; axis < 3; axis++)
        made.blocks *= grid[axis] = 1 + below(&made, axis == seed % 3 ? 20U << seed % 4 : 4);
    made.careless = below(&made, 3) == 0;
    made.flat = below(&made, 4) == 0;
    made.shares = !made.flat && below(&made, 2);
    write_kernel(&made, grid);
    return made;
}

static void run_kernel(rig *r, const void *context)
{
    const recipe *made = context;
    const uint64_t seed = made->seed;
    lk_random random = {seed};
    lk_region *table = rig_zeros(r, (size_t)4 * TABLE_WORDS),
              *words = rig_zeros(r, 2 * words_bytes(made) + table->size);
    for (size_t i = 0; i < TABLE_WORDS; i++)
        words_of(table)[i] = lk_random_below(&random, 500) ? (uint32_t)(1 + i % 300) : RARE;
    if (made->careless && seed % 4 == 0)
        assert_true(lk_byte_set_remove(&table->written, 4 * lk_random_below(&random, 1000), 4));
    rig_load_body(r, made->shares ? ".shared .b32 s[256];" : "", made->text.data);
    rig_run(r, "k", 0, 0, table->address, words->address);
}

static void replays_change_nothing(void **state)
{
    const uint64_t kernels = recipe_count(KERNELS);
    uint64_t replayed = 0, wrong = 0;
    for (uint64_t seed = 1; seed <= kernels; seed++) {
        lk_ptx_launch settings = {.host_threads = 2};
        recipe made = regular_recipe(seed, settings.grid);
        memcpy(settings.block, made.shape, sizeof settings.block);
        const rig_paths paths = rig_compare_paths(settings, run_kernel, &made, made.text.data);
        replayed += paths.was_replayed;
        wrong += paths.finding != NULL;
        lk_text_free(&made.text);
    }
    (void)state;
    print_message("%u kernels were replayed, and %u had findings\n", (unsigned)replayed,
                  (unsigned)wrong);
    assert_true(replayed > kernels / 4 && wrong > kernels / 20);
}

/* Each mistake is made by one block, far from the first that was recorded. */
static void a_late_mistake_is_found(void **state)
{
    enum { BLOCKS = 200, THREADS = 256 };
    static const rig_case cases[] = {
        {"", NULL, NULL},
        {"ld.global.u32 %r0, [%d8+4];", "out-of-bounds", "block (199,0,0)"},
        {"setp.eq.u32 %p0, %r8, 30000; @%p0 st.global.u32 [%d9+4], 1;", "global-race", "(117,0,0)"},
        {"setp.eq.u32 %p0, %r9, 150; @%p0 ld.shared.u32 %r0, [s];", "shared-race", "(150,0,0)"},
        {"setp.ne.u32 %p0, %r0, 0; @%p0 st.shared.u32 [s], %t;", "shared-race", "(156,0,0)"}};
    rig *r = *state;
    for (size_t i = 0; i < LK_COUNT(cases); i++) {
        rig_load_format(
            r, ".shared .b32 s[256];",
            "mov.u32 %%r9, %%ctaid.x; mad.lo.u32 %%r8, %%r9, 256, %%t; mad.wide.u32 %%d8, "
            "%%r8, 4, %%a; mad.wide.u32 %%d9, %%r8, 4, %%b; mov.u32 %%r6, s; mad.lo.u32 "
            "%%r6, %%t, 4, %%r6; ld.global.u32 %%r0, [%%d8]; st.shared.u32 [%%r6], %%r0;"
            "%s st.global.u32 [%%d9], %%r0;",
            cases[i].body);
        const lk_region *in = rig_zeros(r, (size_t)4 * BLOCKS * THREADS);
        words_of(in)[40000] = 1;
        rig_run(r, "k", BLOCKS, THREADS, in->address, rig_buffer(r, in->size, NULL)->address);
        if (cases[i].kind)
            rig_expect_finding(r, cases[i].kind, cases[i].words);
        else
            assert_true(r->outcome.took_fast_path && r->outcome.replayed_groups > BLOCKS / 5);
    }
}

/* A block passes words on through its part of a buffer. The last case also reads at half that
 * pace. */
static void an_exchange_through_a_buffer_is_replayed(void **state)
{
    enum { BLOCKS = 200, THREADS = 256 };
    static const rig_case cases[] = {
        {"", NULL, NULL},
        {"setp.eq.u32 %p0, %r9, 150; @%p0 ld.global.u32 %r1, [%d9+8];", "global-race", "(150,0,0)"},
        {"mad.wide.u32 %d1, %r9, 512, %b; ld.global.u32 %r1, [%d1+102000];", "global-race",
         "read"}};
    rig *r = *state;
    for (size_t i = 0; i < LK_COUNT(cases); i++) {
        rig_load_format(r, "",
                        "mov.u32 %%r9, %%ctaid.x; mad.lo.u32 %%r8, %%r9, 256, %%t; mad.wide.u32 "
                        "%%d9, %%r8, 4, %%b; mov.u32 %%r0, 0; st.global.u32 [%%d9], %%r8; bar.sync "
                        "0; setp.lt.u32 "
                        "%%p1, %%t, 128; @%%p1 ld.global.u32 %%r0, [%%d9+512]; @%%p1 st.global.u32 "
                        "[%%d9], %%r0; %s",
                        cases[i].body);
        const lk_region *out = rig_zeros(r, (size_t)4 * BLOCKS * THREADS);
        rig_run(r, "k", BLOCKS, THREADS, 0, out->address);
        if (cases[i].kind) {
            rig_expect_finding(r, cases[i].kind, cases[i].words);
            continue;
        }
        assert_true(r->outcome.took_fast_path && r->outcome.replayed_groups > BLOCKS / 5);
        for (uint32_t word = 0; word < BLOCKS * THREADS; word++)
            assert_int_equal(words_of(out)[word], word | 128);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(replays_change_nothing),
                                       RIG_TEST(a_late_mistake_is_found),
                                       RIG_TEST(an_exchange_through_a_buffer_is_replayed)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
