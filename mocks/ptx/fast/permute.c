/* Where every warp shuffles the same way, each eight of words usually draws on at most two. */
#include "ptx/fast/across.h"
#include "ptx/semantics/shuffle.h"

enum { EIGHT = 8, MOST_WORDS = 2 * WARP_SIZE, KNOWN = 32 };

typedef uint32_t eight __attribute__((vector_size(4 * EIGHT), aligned(4), may_alias));

typedef struct {
    uint64_t key;
    bool fits;
    uint32_t in_range;
    uint8_t first[MOST_WORDS / EIGHT], second[MOST_WORDS / EIGHT];
    uint32_t picks[MOST_WORDS];
} permutation;

typedef struct lk_permutations {
    permutation known[KNOWN];
} permutations;

static void find_permutation(unsigned mode, uint32_t amount, uint32_t control, unsigned words,
                             permutation *out)
{
    uint32_t from[MOST_WORDS];
    out->in_range = 0;
    out->fits = true;
    for (unsigned i = 0; i < words * WARP_SIZE; i++) {
        const int source = source_lane(mode, (int)(i / words), amount, control);
        from[i] = source < 0 ? i : (uint32_t)source * words + i % words;
        out->in_range |= (uint32_t)(source >= 0) << i / words;
    }
    for (unsigned i = 0; i < words * WARP_SIZE; i++) {
        const unsigned first = from[i / EIGHT * EIGHT] / EIGHT,
                       second = from[i | (EIGHT - 1)] / EIGHT;
        out->first[i / EIGHT] = (uint8_t)first;
        out->second[i / EIGHT] = (uint8_t)second;
        out->picks[i] = from[i] % EIGHT + (from[i] / EIGHT == first ? 0 : EIGHT);
        out->fits &= from[i] / EIGHT == first || from[i] / EIGHT == second;
    }
}

/* For lanes of so many words. NULL if there is none. */
static const permutation *permutation_for(lk_runner *runner, const lk_op *op, unsigned words)
{
    const lk_operand *sources = op->operand + op->results;
    const lk_value *amount = value_at(runner, sources[1].at),
                   *control = value_at(runner, sources[2].at);
    runner->permutations =
        lk_runner_part(runner, runner->permutations, sizeof(permutations), sizeof(permutations));
    if ((amount->shape | control->shape) != SHAPE_UNIFORM || !runner->permutations)
        return NULL;
    const uint64_t key =
        control->base << 32 | (amount->base % WARP_SIZE) << 16 | (uint64_t)op->mode << 8 | words;
    permutation *known =
        &runner->permutations
             ->known[(amount->base + op->mode * UINT64_C(5) + words * UINT64_C(17)) % KNOWN];
    if (known->key != key)
        find_permutation(op->mode, (uint32_t)amount->base, (uint32_t)control->base, words, known);
    known->key = key;
    return known->fits ? known : NULL;
}

SPECIALISED void permute_warps(uint32_t warps, permutation way, unsigned parts,
                               const lk_value *source, unsigned char *result)
{
    const unsigned char *lanes = source->lanes;
    const int32_t *at = source->at;
    EACH_LANE (warp, warps) {
        const eight *values = (const eight *)(lanes + at[warp]);
        eight moved[MOST_WORDS / EIGHT];
        _Pragma("GCC unroll 8") for (unsigned part = 0; part < parts; part++)
        {
            const eight picks = ((const eight *)way.picks)[part], a = values[way.first[part]],
                        b = values[way.second[part]];
#ifdef __clang__
            for (unsigned i = 0; i < EIGHT; i++)
                moved[part][i] = (picks[i] < EIGHT ? a : b)[picks[i] % EIGHT];
#else
            moved[part] = __builtin_shuffle(a, b, picks);
#endif
        }
        _Pragma("GCC unroll 8") for (unsigned part = 0; part < parts;
                                     part++)((eight *)result)[warp * parts + part] = moved[part];
    }
}

LK_WIDEST_VECTORS static void permute(uint32_t warps, const permutation *way, bool wide,
                                      const lk_value *source, unsigned char *result)
{
    if (wide)
        permute_warps(warps, *way, MOST_WORDS / EIGHT, source, result);
    else
        permute_warps(warps, *way, WARP_SIZE / EIGHT, source, result);
}

bool lk_shuffle_alike(lk_runner *runner, const lk_op *op)
{
    const permutation *way = permutation_for(runner, op, 1);
    if (!way)
        return false;
    const lk_value *source = lanes_of(runner, op->operand[op->results]);
    permute(runner->active.threads.occupied, way, false, source, lk_open_result(runner, op, 0));
    if (runner->note->has_second_result) {
        lk_threads mask;
        ALL_LANES (warp)
            mask.lanes[warp] = way->in_range;
        lk_assign_mask(runner, op->operand[1], &mask);
    }
    return true;
}

bool lk_shuffle_double(lk_runner *runner, const lk_op *ops)
{
    const lk_operand from = ops[0].operand[1], to = ops[DOUBLE_SHUFFLE - 1].operand[0];
    const permutation *way = !runner->frame->doubt_count && !runner->observations &&
                                     !runner->skips && runner->tiling->whole_blocks &&
                                     lk_is_among_whole_warps(runner, &ops[2])
                                 ? permutation_for(runner, &ops[2], 2)
                                 : NULL;
    if (!way)
        return false;
    const lk_value *source = lanes_of(runner, from);
    permute(runner->active.threads.occupied, way, true, source,
            lk_open_register(runner, to, must_keep(runner, to) || to.at == from.at));
    runner->spent += (uint64_t)(DOUBLE_SHUFFLE - 1) * runner->active.warps;
    return true;
}
