/* Makes whole-warp versions of scalar functions. The instruction is a constant there, so the
 * compiler drops all that is for other types and modifiers, and vectorises the rest. */
#pragma once

#include "ptx/lanes.h"
#include "ptx/semantics/formats.h"

#include <fenv.h>

#define TYPE_BIT(type) (1U << TYPE_##type)
#define UP_TO_32_BITS                                                                              \
    (TYPE_BIT(PRED) | TYPE_BIT(B16) | TYPE_BIT(U16) | TYPE_BIT(S16) | TYPE_BIT(B32) |              \
     TYPE_BIT(U32) | TYPE_BIT(S32) | TYPE_BIT(F32))
#define OF_64_BITS (TYPE_BIT(B64) | TYPE_BIT(U64) | TYPE_BIT(S64) | TYPE_BIT(F64))

/* A version with no modifier. */
#define PLAIN .rounding = ROUND_DEFAULT

static inline uint32_t truth(bool holds)
{
    return holds ? UINT32_MAX : 0;
}

/* Sets out[0] to an expression of a and b, the first two sources, which have the type `word`. That
 * has 32 bits where they are enough, since a vector holds twice as many of those. */
#define IN_WORDS(op, value)                                                                        \
    do {                                                                                           \
        if (type_bits((op)->type) < 64)                                                            \
            AS_WORDS(uint32_t, value)                                                              \
        else                                                                                       \
            AS_WORDS(uint64_t, value)                                                              \
    } while (false)

#define AS_WORDS(type, value)                                                                      \
    {                                                                                              \
        typedef type word;                                                                         \
        const word a = (word)in[0], b = (word)in[1];                                               \
        (void)b;                                                                                   \
        out[0] = (word)(value);                                                                    \
    }

#define ONES_IF(holds) ((holds) ? (word) - 1 : 0)

SPECIALISED lk_op op_of_version(const lk_vector_version *version)
{
    return (lk_op){.sources = version->sources,
                   .flags = version->flags,
                   .type = version->type ? version->type : version->source,
                   .source_type = version->source,
                   .space = version->space,
                   .rounding = version->rounding,
                   .compare = version->compare,
                   .mode = version->mode};
}

/* A source that the instruction lacks is zero. */
SPECIALISED uint64_t source_of_lane(const lk_vector_version *version, unsigned i,
                                    const unsigned char *lanes, unsigned lane)
{
    const unsigned type =
        version->last && i + 1 == version->sources ? version->last : version->source;
    if (i >= version->sources)
        return 0;
    if (type_bytes(type) == 8)
        return ((const uint64_t *)lanes)[lane];
    const uint32_t word = ((const uint32_t *)lanes)[lane];
    const unsigned spare = 32 - type_bits(type);
    return type_is_signed(type) ? (uint64_t)(int64_t)((int32_t)(word << spare) >> spare)
                                : word & UINT32_MAX >> spare;
}

/* In the vectors that computed them, so that the lanes need not leave the processor's registers. */
SPECIALISED void copy_warp(void *to, const void *from, bool wide)
{
    const size_t bytes = wide ? 8 : 4;
    ALL_LANES (lane)
        lk_set_word((char *)to + lane * bytes, bytes,
                    lk_word_at((const char *)from + lane * bytes, bytes));
}

/* Some lanes of a warp, by the scalar function. */
static __attribute__((noinline, unused)) void
lk_compute_singly(const lk_vector_version *version, unsigned char *result,
                  const unsigned char *const sources[3], uint32_t lanes)
{
    const lk_op op = op_of_version(version);
    const size_t bytes = type_bytes(version->result) == 8 ? 8 : 4;
    EACH_LANE (lane, lanes) {
        uint64_t in[4] = {0}, out[2];
        for (unsigned i = 0; i < 3; i++)
            in[i] = source_of_lane(version, i, sources[i], lane);
        version->scalar(&op, in, out);
        lk_copy_word(result + lane * bytes, out, bytes);
    }
}

/* Warps whose sources lie evenly. To step through them is half again as fast as to look each up. */
typedef struct {
    size_t first, end;
    ptrdiff_t at[3], steps[3];
    uint64_t later; /* the warps after them */
} lk_warp_run;

SPECIALISED lk_warp_run first_run_of(uint64_t warps, const lk_strides *sweep, unsigned sources)
{
    lk_warp_run run = {.first = (size_t)__builtin_ctzll(warps)};
    uint64_t breaks = ~warps;
    for (unsigned i = 0; i < 3 && i < sources; i++) {
        run.at[i] = sweep->at[i][run.first];
        run.steps[i] = sweep->at[i][USUAL_STEP];
        breaks |= (uint32_t)sweep->at[i][OTHER_STEPS];
    }
    run.end = run.first + 1 + (size_t)__builtin_ctzll(breaks >> (run.first + 1));
    run.later = warps & UINT64_MAX << run.end;
    return run;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): these take statements, names and initialisers */
#define LK_SOURCES_OF_LANE(version)                                                                \
    const uint64_t in[4] = {source_of_lane(version, 0, a, lane),                                   \
                            source_of_lane(version, 1, b, lane),                                   \
                            source_of_lane(version, 2, c, lane), 0}

#define LK_ON_LANES(version, to, statement)                                                        \
    ALL_LANES (lane) {                                                                             \
        LK_SOURCES_OF_LANE(version);                                                               \
        uint64_t out[2];                                                                           \
        statement;                                                                                 \
        if (wide)                                                                                  \
            ((uint64_t *)(to))[lane] = out[0];                                                     \
        else                                                                                       \
            ((uint32_t *)(to))[lane] = (uint32_t)out[0];                                           \
    }

#define LK_DEFINE_LOOP(name, function, work, result_type, source_type, ...)                        \
    static lk_vector_function name##_on_warps;                                                     \
    static const lk_vector_version name##_version = {                                              \
        function, name##_on_warps, TYPE_##result_type, TYPE_##source_type, __VA_ARGS__};           \
    LK_WIDEST_VECTORS static void name##_on_warps(void *result, const void *as, const void *bs,    \
                                                  const void *cs, const lk_strides *sweep)         \
    {                                                                                              \
        if (!sweep->warps)                                                                         \
            return;                                                                                \
        const lk_op op = op_of_version(&name##_version);                                           \
        const bool wide = type_bytes(TYPE_##result_type) == 8, directed = is_directed(&op);        \
        if (directed)                                                                              \
            fesetround(lk_host_rounding(op.rounding));                                             \
        const size_t bytes = wide ? WIDE_BYTES : NARROW_BYTES;                                     \
        lk_warp_run run = {.end = 1};                                                              \
        if (sweep != &lk_one_warp)                                                                 \
            run = first_run_of(sweep->warps, sweep, name##_version.sources);                       \
        for (;; run = first_run_of(run.later, sweep, name##_version.sources)) {                    \
            const unsigned char *a = (const unsigned char *)as + run.at[0],                        \
                                *b = (const unsigned char *)bs + run.at[1],                        \
                                *c = (const unsigned char *)cs + run.at[2];                        \
            unsigned char *to = (unsigned char *)result + run.first * bytes;                       \
            size_t warp = run.first;                                                               \
            do {                                                                                   \
                work;                                                                              \
                a += run.steps[0], b += run.steps[1], c += run.steps[2], to += bytes;              \
            } while (++warp < run.end);                                                            \
            if (!run.later)                                                                        \
                break;                                                                             \
        }                                                                                          \
        if (directed)                                                                              \
            fesetround(FE_TONEAREST);                                                              \
    }

/* (name, scalar function, result's type, sources' type, how many, other fields of the version) */
#define LK_DEFINE_VERSION(name, function, ...)                                                     \
    LK_DEFINE_LOOP(name, function, LK_ON_LANES(&name##_version, to, function(&op, in, out)),       \
                   __VA_ARGS__)

/* Likewise, but a warp first tries `usual`, which sets out[0] and tells whether that is right. */
#define LK_DEFINE_QUICK_VERSION(name, function, usual, ...)                                        \
    LK_DEFINE_LOOP(name, function, LK_TRY_USUAL(&name##_version, usual), __VA_ARGS__)

/* Which lanes are in doubt is only asked if any is, since idle ones seldom are. */
#define LK_TRY_USUAL(version, usual)                                                               \
    uint64_t wides[WARP_SIZE], wide_doubt = 0;                                                     \
    uint32_t narrows[WARP_SIZE], doubt = 0;                                                        \
    void *const tried = wide ? (void *)wides : (void *)narrows;                                    \
    LK_ON_LANES(version, tried, const bool wrong = !(usual);                                       \
                wide_doubt |= wide && wrong ? UINT64_MAX : 0;                                      \
                doubt |= truth(!wide && wrong) & lk_lane_bits[lane])                               \
    if (__builtin_expect(wide_doubt != 0, 0)) {                                                    \
        wide_doubt = 0;                                                                            \
        LK_ON_LANES(version, tried,                                                                \
                    wide_doubt |= ((usual) ? 0 : UINT64_MAX) & lk_wide_lane_bits[lane])            \
    }                                                                                              \
    if ((doubt | (uint32_t)wide_doubt) & sweep->lanes[warp])                                       \
        lk_compute_singly(version, to, (const unsigned char *const[]){a, b, c},                    \
                          sweep->lanes[warp]);                                                     \
    else                                                                                           \
        copy_warp(to, tried, wide);

/* For wide results: `mend`, a scalar function that vectorises, overwrites what `usual` got wrong. A
 * vector with no such lane skips that store and its work, unless the compiler sees that the two
 * stores go to one place. */
#define LK_DEFINE_MENDING_VERSION(name, function, usual, mend, ...)                                \
    LK_DEFINE_LOOP(name, function, LK_MEND_UNUSUAL(&name##_version, usual, mend), __VA_ARGS__)

#define LK_MEND_UNUSUAL(version, usual, mend)                                                      \
    uint64_t *again = (uint64_t *)to;                                                              \
    __asm__("" : "+r"(again));                                                                     \
    ALL_LANES (lane) {                                                                             \
        LK_SOURCES_OF_LANE(version);                                                               \
        uint64_t out[2];                                                                           \
        const bool is_right = (usual);                                                             \
        ((uint64_t *)to)[lane] = out[0];                                                           \
        if (!is_right) {                                                                           \
            mend(&op, in, out);                                                                    \
            again[lane] = out[0];                                                                  \
        }                                                                                          \
    }

#define LK_LIST_VERSION(name, ...) &name##_version,
/* NOLINTEND(bugprone-macro-parentheses) */
