#include "recipe.h"

#include <stdlib.h>
#include <string.h>

uint64_t recipe_count(uint64_t usual)
{
    const char *wanted = getenv("LOCKSTEP_FUZZ_ROUNDS");
    return wanted ? strtoull(wanted, NULL, 10) : usual;
}

void emit(recipe *made, const char *template)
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
                       "@!%p0 mov.u32 $, %tid.y;", "not.b32 $, $;", "neg.s32 $, %r8;",
                       "shl.b32 %r5, %r3, 10; or.b32 $, %r7, %r5;", "@%p0 bfe.u32 $, $, 2, 5;"));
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

/* An unwritten value goes through %d2, %r9 and %d3, which has none unless it was set. */
static void add_vague_copy(recipe *made)
{
    emit(made, "and.b32 %r5, %r8, 15; mad.wide.u32 %d1, %r5, 8, %a;");
    emit(made,
         ANY(made, "ld.global.u64 %d2, [%d1];", "ld.global.u64 %d2, [%d8+8];",
             "ld.local.u64 %d2, [l+8];",
             "mad.wide.u32 %d1, %r7, 16, %a; ld.global.u64 %d2, [%d1+8];", "mov.b64 %d2, %d3;",
             "setp.lt.u32 %p0, $, #; @%p0 cvt.u64.u32 %d3, $; selp.b64 %d2, %d3, 7, %p0;",
             "ld.global.u32 %r9, [%d1]; mov.b64 %d2, {%r0, %r9}; cvt.u32.u64 $, %d2;"));
    emit(made, slips(made) ? ANY(made, "add.u64 %d2, %d2, 1;", "cvt.u32.u64 $, %d2;",
                                 "shr.u64 %d2, %d2, 16;", "ld.global.u8 %d2, [%d1];")
                           : "");
    emit(made,
         ANY(made, "st.global.u64 [%d8+8], %d2;", "st.local.u64 [l+8], %d2;",
             "mul.lo.u64 %d2, %d2, 3;", "mov.b64 {%r9, %r5}, %d2; st.global.u32 [%d8+12], %r9;"));
    if (made->shares && below(made, 2))
        emit(made, "cvt.u32.u64 %r9, %d2; st.shared.u32 [%r6], %r9; ld.shared.u32 %r9, [%r6]; "
                   "st.global.u32 [%d8+8], %r9;");
}

static const char swap_loop[] = "{ .reg .b32 old, want; ld.global.u32 old, [%d9+20]; swap: max.u32 "
                                "want, old, $; atom.global.cas.b32 want, [%d9+20], old, want;"
                                "setp.ne.u32 %p0, want, old; mov.u32 old, want; @%p0 bra swap; }";

static void add_signal(recipe *made)
{
    if (slips(made))
        emit(made, ANY(made, "st.global.u32 [%d9+20], 0;", "st.volatile.global.u32 [%d9+24], %r8;",
                       "atom.global.cta.add.u32 %r5, [%d9+4], 1;", "ld.global.u32 $, [%d9+24];"));
    else
        emit(made, ANY(made, swap_loop, "st.relaxed.gpu.global.u32 [%d9+24], 5;",
                       "ld.acquire.gpu.global.u32 $, [%d9+28];", "membar.gl;", "membar.sys;",
                       "st.volatile.global.u32 [%d8], $;",
                       "st.local.u8 [l+1], $; ld.local.s8 $, [l+1];"));
}

/* To words that lie side by side, after the counters. */
static void add_row_update(recipe *made)
{
    emit(made, ANY(made, "", "ld.global.u32 $, [%d7];"));
    emit(made, ANY(made, "xor.b32 %r5, $, %r4;", "mul.lo.u32 %r5, $, $;"));
    emit(made, ANY(made, "st.global.u32 [%d7], %r5;",
                   "mad.wide.u32 %d1, %r8, 4, %d9; st.global.u32 [%d1+64], %r5;"));
}

static const char by_own_index[] =
    "{ .reg .b64 p, q; mov.u64 p, l; and.b32 %r5, $, 8; cvt.u64.u32 q, %r5; add.u64 q, q, p; "
    "st.local.u64 [q], %d0; and.b32 %r5, $, 4; cvt.u64.u32 p, %r5; add.u64 p, p, q; ld.local.u32 "
    "$, "
    "[p]; st.local.u32 [p], $; ld.local.u64 %d0, [q]; }";

static const char by_any_index[] =
    "{ .reg .b64 p, q; mov.u64 p, l; and.b32 %r5, $, 22; cvt.u64.u32 q, %r5; add.u64 q, q, p; "
    "st.local.v2.u32 [l], {%r0, %r1}; ld.local.u32 $, [q]; }";

static void add_access(recipe *made)
{
    if (!made->shares && !slips(made))
        emit(made, ANY(made, "ld.global.u32 $, [%d8];", "st.global.u32 [%d8], $;",
                       "st.local.u32 [l+4], $; ld.local.u32 $, [l+4];", by_own_index,
                       "red.global.add.u32 [%d9+4], $;"));
    else if (slips(made))
        emit(made, ANY(made, "ld.global.u32 $, [%d8+16];", "st.global.u32 [%b], $;",
                       "ld.global.nc.u32 $, [%d8];", "ld.global.u32 $, [%d9];",
                       "ld.shared.u32 $, [s+4];", "st.shared.u32 [s], %r7;",
                       "ld.local.u32 $, [l+8];", "st.global.u8 [%d8+17], $;", by_any_index));
    else
        emit(made, ANY(made, "ld.global.u32 $, [%d8];", "st.global.u32 [%d8], $;",
                       "st.u32 [%d8+4], $; ld.u32 $, [%d8+4];", "st.global.u64 [%d8+8], %d0;",
                       ("and.b32 %r5, $, 12; cvt.u64.u32 %d1, %r5; add.u64 %d1, %d1, %d9; "
                        "red.global.add.u32 [%d1], $;"),
                       "red.global.max.s32 [%d9+16], $;",
                       "st.shared.u32 [%r6], $; ld.shared.u32 $, [%r6];",
                       "st.local.u32 [l+4], $; ld.local.u32 $, [l+4];", by_own_index,
                       ("{ .param .b32 x, y; st.param.b32 [x], $; call (y), odd, (x); ld.param.b32 "
                        "$, [y]; }")));
}

/* Among halves of a warp, or all of it. */
static void add_warp_exchange(recipe *made)
{
    emit(made,
         below(made, 2) ? "mov.u32 %r9, -1;" : "and.b32 %r9, %r7, 16; shl.b32 %r9, 65535, %r9;");
    if (!made->shares || below(made, 2)) {
        emit(made, slips(made) ? ANY(made, "shfl.sync.bfly.b32 $, $, 16, 31, %r9;",
                                     "vote.sync.any.pred %p0, %p1, 255;")
                               : ANY(made, "shfl.sync.up.b32 $|%p0, $, 3, 4096, %r9;",
                                     "shfl.sync.idx.b32 $, $, $, 4127, %r9;",
                                     "match.any.sync.b32 $, $, %r9;",
                                     "redux.sync.max.s32 $, $, %r9;", "mov.u32 $, %laneid;"));
        return;
    }
    emit(made, ANY(made, "st.shared.u32 [%r6], $;",
                   "st.shared.u32 [%r6], 0; red.shared.add.u32 [%r6], $;",
                   "st.shared.u32 [%r6], $; st.shared.u8 [%r6+1], 3;"));
    emit(made, slips(made) ? "" : "bar.warp.sync %r9;");
    emit(made, slips(made) ? ANY(made, "xor.b32 %r5, %r6, 64;", "xor.b32 %r5, %r6, 128;")
                           : "xor.b32 %r5, %r6, 20;");
    emit(made, "ld.shared.u32 $, [%r5];");
    emit(made, slips(made) ? "" : "bar.warp.sync %r9;");
}

/* With a neighbour in the block, or by mistake in the next. */
static void add_global_exchange(recipe *made)
{
    emit(made, "st.global.u32 [%d8], $;");
    emit(made, slips(made) ? "" : "bar.sync 0;");
    emit(made, slips(made) ? "setp.ne.u32 %p0, %r8, 0;" : "setp.ne.u32 %p0, %r7, 0;");
    if (below(made, 3) == 0) {
        emit(made, ANY(made, "@%p0 red.global.add.u32 [%d8+-16], $;",
                       "@%p0 red.global.or.b32 [%d8+-12], $;",
                       "@%p0 red.global.add.u32 [%d8+-16], $; red.global.add.u32 [%d8], $;"));
        emit(made, slips(made) ? "" : "bar.sync 0;");
    }
    emit(made, "@%p0 ld.global.u32 $, [%d8+-16];");
    emit(made, slips(made) ? "" : "bar.sync 0;");
}

/* The block that draws the last ticket reads what the others have written. */
static void add_last_block(recipe *made)
{
    emit(made, "setp.eq.u32 %p1, %r7, 0;");
    emit(made, slips(made) ? ANY(made, "", "bar.sync 0;", "membar.gl;",
                                 "@%p1 membar.gl; bar.sync 0;", "bar.sync 0; membar.cta;")
                           : ANY(made, "membar.gl; bar.sync 0;", "bar.sync 0; @%p1 membar.gl;",
                                 "bar.sync 0; fence.acq_rel.sys;"));
    emit(made, slips(made) ? "st.global.u32 [%d8], $;" : "");
    lk_text_printf(&made->text,
                   "mov.u32 %%r5, 0; @%%p1 atom.global.add.u32 %%r5, [%%d9+32], 1; setp.eq.u32 "
                   "%%p1, %%r5, %u;",
                   made->blocks - 1 - (made->blocks > 2 && slips(made)));
    emit(made, slips(made) ? ""
                           : ANY(made, "bar.red.or.pred %p1, 0, %p1;",
                                 "bar.red.or.pred %p1, 0, %p1;", "@%p1 membar.gl;"));
    emit(made, "@!%p1 ret; mad.wide.u32 %d1, %r7, 16, %b;");
    emit(made, ANY(made, "ld.global.u32 %r0, [%d1+4];", "ld.volatile.global.u32 %r0, [%d1+4];",
                   "ld.global.u32 %r0, [%d1];"));
    emit(made, slips(made) ? ANY(made, "ld.global.nc.u32 %r0, [%d1+4];",
                                 "st.global.u32 [%b+4], %r7;", "st.global.u8 [%d9+33], 0;")
                           : "");
    emit(made, ANY(made, "st.global.u32 [%d8], %r0;", "st.global.u32 [%d1+4], %r0;",
                   "setp.eq.u32 %p0, %r7, 0; @%p0 st.global.u32 [%d9+32], %r0;"));
}

static void add_exchange(recipe *made)
{
    if (made->flat)
        return;
    if (made->threads % 32 == 0 && below(made, 3) == 0) {
        add_warp_exchange(made);
        return;
    }
    if (below(made, 6) == 0) {
        add_global_exchange(made);
        return;
    }
    if (made->threads % 32 == 0 && below(made, 3) == 0) {
        emit(made,
             ANY(made, "shfl.sync.bfly.b32 $, $, ~, 31, -1;", "shfl.sync.down.b32 $, $, #, 31, -1;",
                 "setp.lt.u32 %p0, $, #; vote.sync.ballot.b32 $, %p0, -1;",
                 "{ .reg .b32 a, b, c, d, n; mov.u32 n, #; mov.b64 %d0, {$, $}; mov.b64 {a, b}, "
                 "%d0; shfl.sync.down.b32 d|%p0, b, n, 31, -1;"
                 "shfl.sync.down.b32 c|%p0, a, n, 31, -1; mov.b64 %d0, {c, d}; mov.b64 {%r0, %r1}, "
                 "%d0; }"));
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

static void add_statements(recipe *made, unsigned count, unsigned depth);

/* Its first case may fall through, and its index may be past the table. */
static void add_switch(recipe *made, unsigned label, unsigned depth)
{
    emit(made,
         slips(made) ? "rem.u32 %r5, $, 5;" : ANY(made, "and.b32 %r5, $, 3;", "mov.u32 %r5, 2;"));
    lk_text_printf(&made->text, "table%u: .branchtargets b%u, a%u, past%u, a%u;", label, label,
                   label, label, label);
    emit(made, ANY(made, "", "", "setp.lt.u32 %p0, $, #; @%p0 "));
    lk_text_printf(&made->text, "brx.idx %%r5, table%u; a%u:", label, label);
    add_statements(made, 1 + below(made, 3), depth + 1);
    if (below(made, 2))
        lk_text_printf(&made->text, "bra past%u;", label);
    lk_text_printf(&made->text, "b%u:", label);
    add_statements(made, 1 + below(made, 3), depth + 1);
    lk_text_printf(&made->text, "past%u:", label);
}

static void add_statements(recipe *made, unsigned count, unsigned depth)
{
    for (; count > 0; count--) {
        const unsigned choice = below(made, depth < 2 ? 15 : 12), label = made->labels++;
        if (choice < 5) {
            add_arithmetic(made);
        } else if (choice < 7) {
            add_read(made);
        } else if (choice < 10) {
            (made->vague && choice == 7 ? add_vague_copy
             : below(made, 4) == 0      ? add_row_update
             : below(made, 8)           ? add_access
                                        : add_signal)(made);
        } else if (choice < 12) {
            if (depth == 0 || slips(made))
                add_exchange(made);
        } else if (choice == 12) {
            lk_text_printf(&made->text,
                           "{ .reg .b32 n; and.b32 n, %%r%u, 3; again%u:", below(made, 5), label);
            add_statements(made, 1 + below(made, 3), depth + 1);
            lk_text_printf(&made->text,
                           "sub.s32 n, n, 1; setp.gt.s32 %%p0, n, 0; @%%p0 bra again%u; }", label);
        } else if (choice == 13 && below(made, 3) == 0) {
            add_switch(made, label, depth);
        } else if (choice > 12) {
            add_comparison(made);
            lk_text_printf(&made->text, "@%%p0 bra other%u;", label);
            add_statements(made, 1 + below(made, 4), depth + 1);
            lk_text_printf(&made->text, "bra past%u; other%u:", label, label);
            add_statements(made, below(made, 3), depth + 1);
            lk_text_printf(&made->text, "past%u:", label);
        }
    }
}

static void find_place(recipe *made)
{
    const uint32_t *shape = made->shape;
    if (!made->flat) {
        lk_text_printf(&made->text,
                       "mov.u32 %%r0, %%t; mov.u32 %%r1, %%tid.y; mov.u32 %%r2, %%tid.z; mov.u32 "
                       "%%r3, %%ctaid.%c;"
                       "mad.lo.u32 %%r7, %%r2, %u, %%r1; mad.lo.u32 %%r7, %%r7, %u, %%t; "
                       "mad.lo.u32 %%r8, %%r3, %u, %%r7;",
                       made->along, shape[1], shape[0], made->threads);
        return;
    }
    emit(made, "mov.u32 %r8, 0;");
    for (int axis = 2; axis >= 0; axis--)
        lk_text_printf(&made->text,
                       "{ .reg .b32 t, b, n; mov.u32 t, %%tid.%c; mov.u32 b, %%ctaid.%c; mov.u32 "
                       "n, %%ntid.%c; mad.lo.u32 %%r%d, b, n, t; }"
                       "mad.lo.u32 %%r8, %%r8, %u, %%r%d;",
                       'x' + axis, 'x' + axis, 'x' + axis, axis,
                       shape[axis] * (made->along == 'x' + axis ? made->blocks : 1), axis);
    lk_text_printf(&made->text,
                   "rem.u32 %%t, %%r0, %u; div.u32 %%r3, %%r0, 37; and.b32 %%r7, %%r8, 255;",
                   9 + below(made, 200));
}

static void write_kernel(recipe *made)
{
    emit(made, ".local .align 8 .b32 l[4];");
    find_place(made);
    lk_text_printf(&made->text,
                   "mov.u32 %%r4, %%r8; mov.u64 %%d0, 5; mad.wide.u32 %%d8, %%r8, 16, %%b; add.u64 "
                   "%%d9, %%b, %u;"
                   "mov.u32 %%r6, %s; mad.lo.u32 %%r6, %%r7, 4, %%r6;",
                   made->blocks * made->threads * CELL_BYTES, made->shares ? "s" : "0");
    emit(made, "mad.wide.u32 %d7, %r8, 4, %d9; add.u64 %d7, %d7, 64;");
    add_statements(made, 4 + below(made, 12), 0);
    emit(made, "mad.lo.u32 %r0, %r0, 3, %r1; mad.lo.u32 %r0, %r0, 5, %r2; mad.lo.u32 %r0, %r0, 7, "
               "%r3; mad.lo.u32 %r0, %r0, 9, %r4; st.global.u32 [%d8+4], %r0;");
    if (!made->flat && below(made, 4) == 0)
        add_last_block(made);
}

recipe recipe_for(uint64_t seed)
{
    static const uint32_t shapes[][3] = {{64, 1, 1}, {32, 4, 1},  {16, 6, 1},
                                         {8, 4, 3},  {50, 1, 1},  {5, 3, 7},
                                         {1, 64, 1}, {128, 2, 1}, {256, 1, 1}};
    recipe made = {.seed = seed, .random = {seed}};
    memcpy(made.shape, shapes[below(&made, sizeof shapes / sizeof *shapes)], sizeof made.shape);
    made.threads = made.shape[0] * made.shape[1] * made.shape[2];
    made.blocks = seed % 100 == 0 ? 701 : 2 + below(&made, seed % 3 ? 3 : 14);
    made.careless = below(&made, 3) == 0;
    made.flat = below(&made, 4) == 0;
    made.shares = !made.flat && below(&made, 3);
    made.vague = below(&made, 4) == 0;
    made.along = "xyz"[seed % 7 % 3];
    write_kernel(&made);
    return made;
}

const char recipe_declarations[] = ".shared .b32 s[256]; .func (.param .b32 y) odd(.param .b32 x) "
                                   "{ .reg .b32 v; .reg .pred p; ld.param.b32 v, [x];"
                                   "setp.lt.u32 p, v, 20; @p bra small; mad.lo.u32 v, v, 2, 1; "
                                   "st.param.b32 [y], v; ret; small: st.param.b32 [y], 1; }";
