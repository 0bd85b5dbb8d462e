/* Where every warp shuffles the same way, each eight of words usually draws on at most two. */
#include "ptx/fast/across.h"
#include "ptx/fast/eights.h"
#include "ptx/semantics/shuffle.h"

enum { MOST_WORDS = 2 * WARP_SIZE, KNOWN = 32 };

typedef struct {
    uint64_t key;
    bool fits, slides;
    uint32_t in_range;
    uint8_t first[MOST_WORDS / EIGHT], second[MOST_WORDS / EIGHT];
    uint32_t picks[MOST_WORDS];
    /* If it slides, each eight is a blend of two that start anywhere. */
    int16_t starts[MOST_WORDS / EIGHT][2];
    uint32_t seconds[MOST_WORDS];
} permutation;

typedef struct lk_permutations {
    permutation known[KNOWN];
} permutations;

static void find_permutation(unsigned mode, uint32_t amount, uint32_t control, unsigned words,
                             permutation *out)
{
    uint32_t from[MOST_WORDS];
    out->in_range = 0;
    out->fits = out->slides = true;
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
        int16_t *starts = out->starts[i / EIGHT];
        const int16_t start = (int16_t)((int)from[i] - (int)(i % EIGHT));
        if (i % EIGHT == 0)
            starts[0] = starts[1] = start;
        if (starts[0] == starts[1])
            starts[1] = start;
        out->seconds[i] = start == starts[0] ? 0 : UINT32_MAX;
        out->slides &= start == starts[0] || start == starts[1];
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
                               const unsigned char *lanes, const int32_t *at, unsigned char *result)
{
    EACH_LANE (warp, warps) {
        const lk_eight *values = (const lk_eight *)(lanes + at[warp]);
        lk_eight moved[MOST_WORDS / EIGHT];
        _Pragma("GCC unroll 8") for (unsigned part = 0; part < parts; part++)
        {
            lk_pick_eight(&moved[part], &values[way.first[part]], &values[way.second[part]],
                          way.picks + part * EIGHT);
        }
        _Pragma("GCC unroll 8") for (unsigned part = 0; part < parts;
                                     part++)((lk_eight *)result)[warp * parts + part] = moved[part];
    }
}

/* Reads up to seven words before and after a warp's. */
SPECIALISED void slide_warps(uint32_t warps, const permutation *way, unsigned parts,
                             const unsigned char *lanes, const int32_t *at, unsigned char *result)
{
    ptrdiff_t starts[MOST_WORDS / EIGHT][2];
    lk_eight seconds[MOST_WORDS / EIGHT];
    for (unsigned part = 0; part < parts; part++) {
        starts[part][0] = (ptrdiff_t)way->starts[part][0] * 4;
        starts[part][1] = (ptrdiff_t)way->starts[part][1] * 4;
        seconds[part] = ((const lk_eight *)way->seconds)[part];
    }
    EACH_LANE (warp, warps) {
        const unsigned char *values = lanes + at[warp];
        lk_eight moved[MOST_WORDS / EIGHT];
        _Pragma("GCC unroll 8") for (unsigned part = 0; part < parts; part++)
        {
            moved[part] = (*(const lk_eight *)(values + starts[part][0]) & ~seconds[part]) |
                          (*(const lk_eight *)(values + starts[part][1]) & seconds[part]);
        }
        _Pragma("GCC unroll 8") for (unsigned part = 0; part < parts; part++)
        {
            ((lk_eight *)result)[warp * parts + part] = moved[part];
        }
    }
}

typedef struct {
    const permutation *way;
    const unsigned char *lanes;
    const int32_t *at;
    unsigned char *result;
    uint32_t warps;
    bool wide, slides;
} permuting;

LK_WIDEST_VECTORS static bool run_permuting(lk_runner *runner, const void *arguments)
{
    const permuting *step = arguments;
    (void)runner;
    if (step->slides && step->wide)
        slide_warps(step->warps, step->way, MOST_WORDS / EIGHT, step->lanes, step->at,
                    step->result);
    else if (step->slides)
        slide_warps(step->warps, step->way, WARP_SIZE / EIGHT, step->lanes, step->at, step->result);
    else if (step->wide)
        permute_warps(step->warps, *step->way, MOST_WORDS / EIGHT, step->lanes, step->at,
                      step->result);
    else
        permute_warps(step->warps, *step->way, WARP_SIZE / EIGHT, step->lanes, step->at,
                      step->result);
    return true;
}

static void permute(lk_runner *runner, const permutation *way, bool wide, const lk_value *source,
                    void *result)
{
    permuting step = {way,
                      source->lanes,
                      source->at,
                      result,
                      runner->active.threads.occupied,
                      wide,
                      way->slides && source->room && source->lanes == own_lanes(source)};
    run_permuting(runner, &step);
    if (!runner->tape)
        return;
    step.way = lk_tape_keep(runner->tape, way, sizeof *way);
    LK_ADD_STEP(runner->tape, run_permuting, step, {&step.lanes, drift_of_lanes(source)});
}

bool lk_shuffle_alike(lk_runner *runner, const lk_op *op)
{
    const permutation *way = permutation_for(runner, op, 1);
    if (!way)
        return false;
    const lk_value *source = lanes_of(runner, op->operand[op->results]);
    permute(runner, way, false, source, lk_open_result(runner, op, 0));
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
    permute(runner, way, true, source,
            lk_open_register(runner, to, must_keep(runner, to) || to.at == from.at));
    for (unsigned i = 1; i < DOUBLE_SHUFFLE; i++)
        lk_spend(runner, runner->attempt->warps);
    return true;
}
