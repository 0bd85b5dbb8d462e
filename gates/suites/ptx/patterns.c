#include "patterns.h"

#include "values.h"

#define INTEGERS "<.u16,.u32,.u64,.s16,.s32,.s64>"
#define WORDS "<.u32,.u64,.s32,.s64>"
#define BITS "<.b16,.b32,.b64>"
#define ROUNDED "<.rn,.rz,.rm,.rp>"
#define INTEGRAL "<.rni,.rzi,.rmi,.rpi>"
#define FTZ "<,.ftz>"
#define SAT "<,.sat>"
#define ALL_INTEGERS "<.u8,.s8,.u16,.s16,.u32,.s32,.u64,.s64>"
#define FLOAT_RELATIONS "<.eq,.ne,.lt,.le,.gt,.ge,.equ,.neu,.ltu,.leu,.gtu,.geu,.num,.nan>"

/* Result: the two predicates %p0 and %p1 as bits. */
#define BOTH_PREDICATES " selp.b32 %u0, 1, 0, %p0; selp.b32 %u1, 2, 0, %p1; or.b32 %d, %u0, %u1;"

static const pattern integer_patterns[] = {
    {"<add,sub,min,max,div,rem>" INTEGERS, "ttt", NULL},
    {"<add,sub>.sat.s32", "ttt", NULL},
    {"<add,min,max><.u16x2,.s16x2>", "ttt", NULL},
    {"<min,max>.relu<.s16x2,.s32>", "ttt", NULL},
    {"<abs,neg><.s16,.s32,.s64>", "tt", NULL},
    {"mul<.lo,.hi>" INTEGERS, "ttt", NULL},
    {"mul.wide<.u16,.u32,.s16,.s32>", "wtt", NULL},
    {"mad<.lo,.hi>" INTEGERS, "tttt", NULL},
    {"mad.wide<.u16,.u32,.s16,.s32>", "wttw", NULL},
    {"<mad,mad24>.hi.sat.s32", "tttt", NULL},
    {"mul24<.lo,.hi><.u32,.s32>", "ttt", NULL},
    {"mad24<.lo,.hi><.u32,.s32>", "tttt", NULL},
    {"sad" INTEGERS, "tttt", NULL},
    {"<dp4a,dp2a.lo,dp2a.hi><.u32,.s32><.u32,.s32>", "utsu", NULL},
    {"<vabsdiff2,vabsdiff4>.u32.u32.u32<,.add>", "tttt", NULL},
    {"add.cc" WORDS, "tttt", "$ %d, %a, %b; addc.u# %d, %d, %c;"},
    {"sub.cc" WORDS, "tttt", "$ %d, %a, %b; subc.u# %d, %d, %c;"},
    {"mad<.lo,.hi>.cc" WORDS, "tttt", "$ %d, %a, %b, %c; addc.u# %d, %d, 0;"},
    {"addc<,.cc>" WORDS, "tttt", "add.cc.u# %d, %b, %c; $ %d, %a, %b; addc.u# %d, %d, 0;"},
    {"subc<,.cc>" WORDS, "tttt", "sub.cc.u# %d, %b, %c; $ %d, %a, %b; subc.u# %d, %d, 0;"},
    {"madc<.lo,.hi><,.cc>" WORDS, "tttt",
     "add.cc.u# %d, %b, %c; $ %d, %a, %b, %c; addc.u# %d, %d, 0;"},
    {0}};

static const pattern bit_patterns[] = {
    {"mov<.pred,.b16,.b32,.b64,.u16,.u32,.u64,.s16,.s32,.s64,.f32,.f64>", "tt", NULL},
    {"mov.b64", "tuu", "$ %d, {%a, %b};"},
    {"mov.b32", "thh", "$ %d, {%a, %b};"},
    {"mov.b64", "tt",
     "$ {%h0, %h1, %h2, %h3}, %a; $ %d, {%h2, %h0, %h3, %h1}; $ {%u0, %u1}, %d; $ %d, {%u1, %u0};"},
    {"mov.b32", "ht", "$ {_, %d}, %a;"},
    {"selp<.b16,.b32,.b64,.u16,.u32,.u64,.s16,.s32,.s64,.f32,.f64>", "tttp", NULL},
    {"<and,or,xor><.pred,.b16,.b32,.b64>", "ttt", NULL},
    {"<not.pred,not.b16,not.b32,not.b64,cnot.b16,cnot.b32,cnot.b64>", "tt", NULL},
    {"lop3.b32", "tttt", "$ %u0, %a, %b, %c, 0xe8; $ %u1, %a, %b, %c, 0x1b; add.u32 %d, %u0, %u1;"},
    {"<shl,shr>" BITS, "ttn", NULL},
    {"shr" INTEGERS, "ttn", NULL},
    {"shf<.l,.r><.wrap,.clamp>.b32", "tttn", NULL},
    {"<popc,clz><.b32,.b64>", "ut", NULL},
    {"bfind<,.shiftamt>" WORDS, "ut", NULL},
    {"fns.b32", "ttnn",
     "and.b32 %u0, %b, 31; rem.u32 %u1, %c, 41; sub.s32 %u1, %u1, 20; $ %d, %a, %u0, %u1;"},
    {"brev<.b32,.b64>", "tt", NULL},
    {"bfe" WORDS, "ttnn", "and.b32 %u0, %b, 255; and.b32 %u1, %c, 255; $ %d, %a, %u0, %u1;"},
    {"bfi<.b32,.b64>", "tttnn",
     "and.b32 %u0, %c, 255; and.b32 %u1, %e, 255; $ %d, %a, %b, %u0, %u1;"},
    {"szext<.wrap,.clamp><.u32,.s32>", "ttn", NULL},
    {"bmsk<.wrap,.clamp>.b32", "tnn", NULL},
    {"prmt.b32<,.f4e,.b4e,.rc8,.ecl,.ecr,.rc16>", "tttt", NULL},
    {0}};

static const pattern float_patterns[] = {
    {"add<,.rn,.rz,.rm,.rp>" FTZ SAT ".f32", "ttt", NULL},
    {"sub<,.rn,.rz,.rm,.rp>" FTZ SAT ".f32", "ttt", NULL},
    {"mul<,.rn,.rz,.rm,.rp>" FTZ SAT ".f32", "ttt", NULL},
    {"<fma,mad>" ROUNDED FTZ SAT ".f32", "tttt", NULL},
    {"div" ROUNDED FTZ ".f32", "ttt", NULL},
    {"<rcp,sqrt>" ROUNDED FTZ ".f32", "tt", NULL},
    {"<abs,neg>" FTZ ".f32", "tt", NULL},
    {"<min,max>" FTZ "<,.NaN><,.xorsign.abs>.f32", "ttt", NULL},
    {"add<,.rn,.rz,.rm,.rp>.f64", "ttt", NULL},
    {"sub<,.rn,.rz,.rm,.rp>.f64", "ttt", NULL},
    {"mul<,.rn,.rz,.rm,.rp>.f64", "ttt", NULL},
    {"<fma,mad>" ROUNDED ".f64", "tttt", NULL},
    {"div" ROUNDED ".f64", "ttt", NULL},
    {"<rcp,sqrt>" ROUNDED ".f64", "tt", NULL},
    {"<abs,neg>.f64", "tt", NULL},
    {"<min,max>.f64", "ttt", NULL},
    {"copysign<.f32,.f64>", "ttt", NULL},
    {0}};

static const pattern half_patterns[] = {
    {"<add,sub,mul><,.rn>" FTZ SAT "<.f16,.f16x2>", "ttt", NULL},
    {"<add,sub,mul><,.rn><.bf16,.bf16x2>", "ttt", NULL},
    {"fma.rn" FTZ "<,.sat,.relu><.f16,.f16x2>", "tttt", NULL},
    {"fma.rn<,.relu><.bf16,.bf16x2>", "tttt", NULL},
    {"<abs,neg><.f16,.f16x2,.ftz.f16,.ftz.f16x2,.bf16,.bf16x2>", "tt", NULL},
    {"<min,max>" FTZ "<,.NaN><,.xorsign.abs><.f16,.f16x2>", "ttt", NULL},
    {"<min,max><,.NaN><,.xorsign.abs><.bf16,.bf16x2>", "ttt", NULL},
    {0}};

static const pattern compare_patterns[] = {
    {"setp<.eq,.ne,.lt,.le,.gt,.ge>" INTEGERS, "ptt", NULL},
    {"setp<.lo,.ls,.hi,.hs><.u16,.u32,.u64>", "ptt", NULL},
    {"setp<.eq,.ne>" BITS, "ptt", NULL},
    {"setp" FLOAT_RELATIONS "<.f32,.ftz.f32,.f64>", "ptt", NULL},
    {"setp" FLOAT_RELATIONS "<.f16,.ftz.f16,.bf16>", "ptt", NULL},
    {"setp" FLOAT_RELATIONS "<.f16x2,.bf16x2>", "utt", "$ %p0|%p1, %a, %b;" BOTH_PREDICATES},
    {"setp.lt<.and,.or,.xor><.s32,.f32>", "uttp", "$ %p0|%p1, %a, %b, !%c;" BOTH_PREDICATES},
    {"set<.eq,.lt,.ge><.u32,.s32,.f32>" INTEGERS, "tss", NULL},
    {"set<.lo,.ls,.hi,.hs>.u32.u32", "tss", NULL},
    {"set<.eq,.ne>.u32" BITS, "tss", NULL},
    {"set" FLOAT_RELATIONS "<.u32.f32,.ftz.f32.f32,.s32.f64>", "tss", NULL},
    {"set<.eq,.ltu><.f16.f16,.f16.f32,.u16.f16,.u32.f16,.bf16.f32,.u32.bf16>", "tss", NULL},
    {"set<.eq,.ltu><.f16x2.f16x2,.u32.f16x2,.bf16x2.bf16x2,.u32.bf16x2>", "tss", NULL},
    {"set.lt<.and,.or,.xor>.u32.s32", "tssp", NULL},
    {"slct<.b16,.b32,.b64,.u16,.u32,.u64,.s16,.s32,.s64,.f32,.f64><.s32,.f32>", "ttts", NULL},
    {"slct.ftz.b32.f32", "ttts", NULL},
    {"testp<.finite,.infinite,.number,.notanumber,.normal,.subnormal><.f32,.f64>", "pt", NULL},
    {0}};

static const pattern convert_patterns[] = {
    {"cvt" ALL_INTEGERS ALL_INTEGERS, "ts", NULL},
    {"cvt.sat<.u8,.s8,.u16,.s16><.u32,.s32,.u64,.s64>", "ts", NULL},
    {"cvt.sat<.u32.s32,.s32.u32,.u32.s64,.s32.s64,.u32.u64,.s32.u64,.u64.s64,.s64.u64,.u64.s8>",
     "ts", NULL},
    {"cvt" ROUNDED "<.f32,.f64>" ALL_INTEGERS, "ts", NULL},
    {"cvt" ROUNDED ".f16" ALL_INTEGERS, "ts", NULL},
    {"cvt" ROUNDED ".bf16" INTEGERS, "ts", NULL},
    {"cvt.rn.sat<.f16,.f32,.f64>.s32", "ts", NULL},
    {"cvt" INTEGRAL FTZ ALL_INTEGERS ".f32", "ts", NULL},
    {"cvt" INTEGRAL ALL_INTEGERS ".f64", "ts", NULL},
    {"cvt" INTEGRAL ALL_INTEGERS ".f16", "ts", NULL},
    {"cvt" INTEGRAL INTEGERS ".bf16", "ts", NULL},
    {"cvt<,.rni,.rzi,.rmi,.rpi>" FTZ SAT ".f32.f32", "ts", NULL},
    {"cvt<,.rni,.rzi,.rmi,.rpi>" SAT ".f64.f64", "ts", NULL},
    {"cvt" INTEGRAL "<.f16.f16,.bf16.bf16>", "ts", NULL},
    {"cvt" FTZ SAT "<.f64.f32,.f32.f16>", "ts", NULL},
    {"cvt<.f64.f16,.f32.bf16,.ftz.f32.bf16,.f64.bf16>", "ts", NULL},
    {"cvt" ROUNDED FTZ SAT "<.f32.f64,.f16.f32>", "ts", NULL},
    {"cvt" ROUNDED "<.f16.f64,.bf16.f32,.bf16.f64,.bf16.f16,.f16.bf16>", "ts", NULL},
    {"cvt<.rn,.rz><.relu,.satfinite,.relu.satfinite><.f16,.bf16>.f32", "ts", NULL},
    {"cvt<.rn,.rz><,.relu><,.satfinite><.f16x2,.bf16x2>.f32", "tss", NULL},
    {0}};

/* Results: what an atomic operation leaves in memory, and what it returns. */
#define LEFT(space, instruction)                                                                   \
    "st." space ".b# [%" space "], %a; " instruction " ld." space ".b# %d, [%" space "];"
#define RETURNED(space, instruction) "st." space ".b# [%" space "], %a; " instruction
#define ATOMIC_OPERATIONS                                                                          \
    "<.and.b32,.or.b32,.xor.b32,.and.b64,.or.b64,.xor.b64,.add.u32,.add.s32,.add.u64,.inc.u32,"    \
    ".dec.u32,.min.u32,.min.s32,.min.u64,.min.s64,.max.u32,.max.s32,.max.u64,.max.s64>"
#define ATOMIC_SUMS ".add<.f32,.f64,.noftz.f16,.noftz.f16x2,.noftz.bf16,.noftz.bf16x2>"

static const pattern memory_patterns[] = {
    {"atom.global" ATOMIC_OPERATIONS, "ttt", LEFT("global", "$ %d, [%global], %b;")},
    {"atom.shared" ATOMIC_OPERATIONS, "ttt", LEFT("shared", "$ %d, [%shared], %b;")},
    {"red.global" ATOMIC_OPERATIONS, "ttt", LEFT("global", "$ [%global], %b;")},
    {"atom.global" ATOMIC_SUMS, "ttt", LEFT("global", "$ %d, [%global], %b;")},
    {"atom.shared" ATOMIC_SUMS, "ttt", LEFT("shared", "$ %d, [%shared], %b;")},
    {"red.global" ATOMIC_SUMS, "ttt", LEFT("global", "$ [%global], %b;")},
    {"atom.global.add<.noftz.v2.f16x2,.noftz.v2.bf16x2,.v2.f32>", "qtttt",
     "st.global.v2.b32 [%global], {%a, %b}; $ {%u0, %u1}, [%global], {%c, %e};"
     "ld.global.b64 %d, [%global];"},
    {"atom.global<.add,.min,.max>.noftz.v2<.f16,.bf16>", "utt",
     "st.global.v2.b16 [%global], {%a, %b}; $ {%h0, %h1}, [%global], {%b, %a};"
     "ld.global.b32 %d, [%global];"},
    {"atom.global.exch<.b32,.b64>", "ttt", LEFT("global", "$ %d, [%global], %b;")},
    {"atom.global.cas" BITS, "tttt", LEFT("global", "$ %d, [%global], %b, %c;")},
    {"atom<.relaxed,.acquire,.release,.acq_rel><.cta,.gpu,.sys><.add.f32,.max.s64>", "ttt",
     RETURNED("global", "$ %d, [%global], %b;")},
    {"ld.global<.b8,.u8,.s8,.b16,.u16,.s16,.b32,.u32,.s32,.b64,.u64,.s64>", "qq",
     "st.global.b64 [%global], %a; $ %d, [%global];"},
    {"ld<.shared,.volatile.shared><.u8,.s8,.u16,.s16,.f32>", "uq",
     "st.shared.b64 [%shared], %a; $ %d, [%shared+4];"},
    {"st.local<.b8,.u16,.s32,.f64>", "qqq",
     "st.local.b64 [%local], %a; $ [%local], %b; ld.local.b64 %d, [%local];"},
    {"ld.global.v4<.u8,.s8,.u16>", "qq",
     "st.global.b64 [%global], %a; $ {%h0, %h1, %h2, %h3}, [%global]; mov.b64 %d, {%h3, %h1, %h0, "
     "%h2};"},
    {"st.global.v4<.u32,.f32>", "quu",
     "$ [%global], {%a, %b, %b, %a}; ld.global.v2.b64 {%q0, %q1}, [%global]; mad.lo.u64 %d, %q0, "
     "3, %q1;"},
    {"<cvta.shared,cvta.shared::cta>.u64", "qq",
     "st.shared.b64 [%shared], %a; cvt.u64.u32 %q1, %shared; $ %q1, %q1; ld.b64 %d, [%q1];"},
    {"cvta.to.local.u64", "qq",
     "cvta.local.u64 %q1, %local; st.b64 [%q1], %a; $ %q1, %q1; ld.local.b64 %d, [%q1];"},
    {"isspacep<.global,.shared,.shared::cta,.local>", "pn",
     "cvt.u64.u32 %q1, %shared; cvta.shared.u64 %q1, %q1; cvta.local.u64 %q2, %local;"
     "cvta.global.u64 %q3, %global; setp.lt.u32 %p0, %a, 20; setp.gt.u32 %p1, %a, 40;"
     "selp.b64 %q1, %q2, %q1, %p0; selp.b64 %q1, %q3, %q1, %p1; $ %d, %q1;"},
    {0}};

static const pattern warp_patterns[] = {
    {"shfl.sync<.up,.down,.bfly,.idx>.b32", "ttnu",
     "and.b32 %u0, %c, 0x1f1f; $ %d|%p0, %a, %b, %u0, -1; @%p0 add.u32 %d, %d, 1;"},
    {"vote.sync<.all,.any,.uni>.pred", "pnn", "setp.lt.u32 %p0, %a, 64; $ %d, !%p0, -1;"},
    {"vote.sync.ballot.b32", "up", "$ %d, %a, -1;"},
    {"match.any.sync<.b32,.b64>", "utt", "$ %d, %a, -1;"},
    {"match.all.sync<.b32,.b64>", "uttt", "$ %d|%p0, %c, -1; @%p0 sub.u32 %d, %d, 1;"},
    {"redux.sync<.add,.min,.max><.u32,.s32>", "tt", "$ %d, %a, -1;"},
    {"redux.sync<.and,.or,.xor>.b32", "ttt", "$ %d, %b, -1;"},
    {"elect.sync", "up",
     "vote.sync.ballot.b32 %u0, %a, -1; mov.b32 %d, 99; @!%a bra skip; $ %d|%p0, %u0; @%p0 add.u32 "
     "%d, %d, 64; skip:"},
    {"mov.u32", "u",
     "$ %u0, %lanemask_lt; $ %u1, %lanemask_ge; $ %u2, %laneid; mad.lo.u32 %d, %u0, %u2, %u1;"},
    {"mov.b32", "u",
     "$ %u0, %lanemask_le; $ %u1, %lanemask_gt; $ %u2, %lanemask_eq; mad.lo.u32 %d, %u0, %u2, "
     "%u1;"},
    {"<bar,barrier>.red.popc.u32", "up", "$ %d, 1, %a;"},
    {"bar.red<.and,.or>.pred", "pnn", "setp.lt.u32 %p0, %b, 64; $ %d, 0, 128, %p0;"},
    {0}};

/* Operands that are built from the cases, to land where the cases alone seldom do. */
#define WITHIN_ONE_AND_TWO "and.b32 %u0, %a, 0x807fffff; or.b32 %u0, %u0, 0x3f800000;"
#define NUDGED(word)                                                                               \
    "and.b32 %u3, %b, 3; add.u32 " word ", " word ", %u3; sub.u32 " word ", " word ", 2;"
/* %u0 times %u1 is within a few last bits of the least normal float. */
#define TINY_FACTORS                                                                               \
    WITHIN_ONE_AND_TWO                                                                             \
    "abs.f32 %u1, %u0; div.rn.f32 %u1, 0f0D800000, %u1;"                                           \
    "mul.rn.f32 %u0, %u0, 0f32800000;" NUDGED("%u1")

static const pattern edge_patterns[] = {
    {"mul" ROUNDED FTZ ".f32", "ttu", TINY_FACTORS "$ %d, %u0, %u1;"},
    {"fma" ROUNDED FTZ ".f32", "ttu", TINY_FACTORS "$ %d, %u0, %u1, 0f80000000;"},
    {"fma" ROUNDED FTZ ".f32", "ttn", /* less than a last bit from the least normal */
     WITHIN_ONE_AND_TWO "mul.rn.f32 %u0, %u0, 0f0D800000; and.b32 %u1, %b, 3;"
                        "mad.lo.u32 %u1, %u1, 0x800000, 0x25000000; $ %d, %u0, %u1, 0f00800000;"},
    {"div" ROUNDED FTZ ".f32", "ttu",
     WITHIN_ONE_AND_TWO
     "abs.f32 %u1, %u0; mul.rn.f32 %u1, %u1, 0f00800000;" NUDGED("%u1") "$ %d, %u1, %u0;"},
    {"rcp" ROUNDED FTZ ".f32", "ttu",
     "and.b32 %u0, %a, 0x80000000; or.b32 %u0, %u0, 0x7e800000;" NUDGED("%u0") "$ %d, %u0;"},
    {"cvt" ROUNDED FTZ ".f32.f64", "tq",
     "and.b64 %q1, %a, 0x800000007fffffff; or.b64 %q1, %q1, 0x380fffff80000000; $ %d, %q1;"},
    {"mul.rn" FTZ ".f16", "thh",
     "and.b16 %h0, %a, 0x8007; or.b16 %h0, %h0, 0x400; and.b16 %h1, %b, 15; "
     "or.b16 %h1, %h1, 0x3bf0; $ %d, %h0, %h1;"},
    {"cvt.rn<.f16,.bf16,.f32,.ftz.f32>.f64", "tq", /* NaNs with any payload */
     "or.b64 %q1, %a, 0x7ff0000000000000; $ %d, %q1;"},
    {"cvt<.f64,.ftz.f64,.f32,.ftz.f32,.rn.f16,.rn.bf16>.f32", "tu",
     "or.b32 %u0, %a, 0x7f800000; $ %d, %u0;"},
    {"cvt<.f64,.f32,.f16,.rn.bf16>.f16", "th", "or.b16 %h0, %a, 0x7c00; $ %d, %h0;"},
    {"cvt<.f64,.f32,.ftz.f32,.rn.f16,.bf16>.bf16", "th", "or.b16 %h0, %a, 0x7f80; $ %d, %h0;"},
    {"cvt" ROUNDED "<.f32.bf16,.ftz.f32.bf16,.ftz.bf16.f32>", "ts", NULL},
    {"rcp" ROUNDED ".ftz.f64", "tt", NULL},
    {"<add,sub>.cc<.u32,.u64>", "tttt", /* a carry as a borrow, and the reverse */
     "$ %d, %a, %b; subc.cc.u# %d, %d, %c; addc.u# %d, %d, %c;"},
    {"atom" ATOMIC_SUMS, "ttt",
     LEFT("shared", "cvt.u64.u32 %q1, %shared; cvta.shared.u64 %q1, %q1; $ %d, [%q1], %b;")},
    {0}};

static const pattern approximate_patterns[] = {
    {"<rcp,sqrt,rsqrt,lg2,ex2>.approx" FTZ ".f32", "tt", NULL},
    {"<sin,cos>.approx" FTZ ".f32", "tt", NULL},
    {"div<.approx,.full>" FTZ ".f32", "ttt", NULL},
    {"tanh.approx<.f32,.f16,.f16x2,.bf16,.bf16x2>", "tt", NULL},
    {"ex2.approx<.f16,.f16x2,.ftz.bf16,.ftz.bf16x2>", "tt", NULL},
    {"<rcp.approx.ftz,rsqrt.approx.ftz,rsqrt.approx>.f64", "tt", NULL},
    {0}};

const family exact_families[] = {
    {"integer", integer_patterns, MOST_CASES}, {"bits", bit_patterns, MOST_CASES},
    {"float", float_patterns, MOST_CASES},     {"half", half_patterns, MOST_CASES},
    {"compare", compare_patterns, MOST_CASES}, {"convert", convert_patterns, MOST_CASES},
    {"memory", memory_patterns, MOST_CASES},   {"warp", warp_patterns, MOST_CASES},
    {"edges", edge_patterns, MOST_CASES},      {0}};

const family approximate_family = {"approximate", approximate_patterns, 256};
