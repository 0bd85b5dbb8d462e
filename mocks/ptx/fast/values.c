#include "ptx/fast/values.h"

#include "ptx/semantics/formats.h"

#include <fenv.h>

SPECIALISED void spread(const lk_runner *runner, const lk_value *value, bool wide,
                        unsigned char *lanes, unsigned warps)
{
    const uint32_t *x = runner->team->coordinates[0], *y = runner->team->coordinates[1],
                   *z = runner->team->coordinates[2];
    const uint64_t base = value->base, a = (uint64_t)value->slope[0], b = (uint64_t)value->slope[1],
                   c = (uint64_t)value->slope[2];
    const size_t count = (size_t)warps * WARP_SIZE;
    if (wide) {
        LK_INDEPENDENT for (size_t i = 0; i < count; i++)((uint64_t *)lanes)[i] =
            base + a * x[i] + (b | c ? b * y[i] + c * z[i] : 0);
    } else {
        LK_INDEPENDENT for (size_t i = 0; i < count; i++)((uint32_t *)lanes)[i] =
            (uint32_t)base + (uint32_t)a * x[i] +
            (b | c ? (uint32_t)b * y[i] + (uint32_t)c * z[i] : 0);
    }
}

LK_WIDEST_VECTORS static void write_out(const lk_runner *runner, lk_value *value, bool wide)
{
    const bool repeats = value->shape == SHAPE_UNIFORM ||
                         (runner->team->rows_repeat && !value->slope[1] && !value->slope[2]);
    unsigned char *lanes = repeats ? value->room : value->room + WIDE_BYTES;
    const uint64_t base = wide ? value->base : value->base << 32 | (uint32_t)value->base;
    if (value->shape == SHAPE_UNIFORM) {
        for (unsigned i = 0; i < WARP_SIZE / 2; i++)
            ((uint64_t *)lanes)[i] = base;
        for (unsigned i = WARP_SIZE / 2; wide && i < WARP_SIZE; i++)
            ((uint64_t *)lanes)[i] = base;
    } else {
        spread(runner, value, wide, lanes, repeats ? 1 : runner->warps);
    }
    value->lanes = lanes;
    value->step = repeats ? 0 : warp_bytes(wide);
    value->borrowed = false;
}

void lk_write_out(const lk_runner *runner, lk_value *value, bool wide)
{
    write_out(runner, value, wide);
}

LK_WIDEST_VECTORS static void copy_warps(unsigned char *to, const lk_value *from, unsigned warps,
                                         size_t bytes)
{
    for (unsigned warp = 0; warp < warps; warp++)
        lk_copy_short(to + warp * bytes, warp_lanes(from, warp), bytes);
}

unsigned char *lk_open_result(const lk_runner *runner, lk_operand result)
{
    lk_value *value = value_at(runner, result.at);
    unsigned char *own = value->room + WIDE_BYTES;
    if (must_keep(runner, result) && lanes_of(runner, result)->lanes != own)
        copy_warps(own, value, runner->warps, (size_t)warp_bytes(result.wide));
    set_varying(value, own, warp_bytes(result.wide), false);
    return own;
}

LK_WIDEST_VECTORS static void blend_in(const lk_runner *runner, lk_operand result,
                                       const lk_value *computed)
{
    unsigned char *own = lk_open_result(runner, result);
    const lk_threads *active = &runner->active.threads;
    EACH_LANE (warp, active->occupied) {
        if (result.wide)
            blend(own + warp * WIDE_BYTES, warp_lanes(computed, warp), true, active->lanes[warp]);
        else
            blend(own + warp * NARROW_BYTES, warp_lanes(computed, warp), false,
                  active->lanes[warp]);
    }
}

void lk_assign(lk_runner *runner, lk_operand result, uint64_t base, const int64_t slope[AXES])
{
    const bool keeps = must_keep(runner, result);
    lk_value spare = {.room = runner->scratch},
             *value = keeps ? &spare : value_at(runner, result.at);
    set_uniform(value, base);
    for (unsigned axis = 0; slope && axis < AXES; axis++) {
        value->slope[axis] = runner->shape[axis] > 1 ? slope[axis] : 0;
        value->shape = value->slope[axis] ? SHAPE_LINEAR : value->shape;
    }
    if (keeps) {
        write_out(runner, value, result.wide);
        blend_in(runner, result, value);
    }
}

static inline void compute_vectors(lk_runner *runner, const lk_op *op)
{
    const lk_operand result = op->operand[0];
    const lk_value *a = lanes_of(runner, op->operand[1]), *b = lanes_of(runner, op->operand[2]),
                   *c = lanes_of(runner, op->operand[3]);
    const bool keeps = must_keep(runner, result);
    lk_value spare, *value = keeps ? &spare : value_at(runner, result.at);
    unsigned char *room = keeps ? runner->scratch : value->room;
    lk_strides sweep = {1, {a->step, b->step, c->step}};
    if (!(a->step | b->step | c->step)) {
        const bool uniform = (a->shape | b->shape | c->shape) == SHAPE_UNIFORM;
        op->vector(room, a->lanes, b->lanes, c->lanes, &sweep);
        set_uniform(value, *(const uint64_t *)room);
        set_varying(value, room, 0, false);
        value->shape = uniform ? SHAPE_UNIFORM : SHAPE_VARYING;
    } else {
        const ptrdiff_t step = warp_bytes(result.wide);
        for (uint64_t left = runner->active.threads.occupied; left;) {
            const unsigned first = (unsigned)__builtin_ctzll(left);
            sweep.warps = (size_t)__builtin_ctzll(~(left >> first));
            op->vector(room + WIDE_BYTES + first * step, warp_lanes(a, first), warp_lanes(b, first),
                       warp_lanes(c, first), &sweep);
            left &= UINT64_MAX << (first + sweep.warps);
        }
        set_varying(value, room + WIDE_BYTES, step, false);
    }
    if (keeps)
        blend_in(runner, result, value);
}

static void compute_uniform(lk_runner *runner, const lk_op *op)
{
    const lk_operand *sources = op->operand + op->results;
    uint64_t in[4] = {0}, out[4] = {0};
    for (unsigned i = 0; i < op->sources; i++)
        in[i] = extend(value_at(runner, sources[i].at)->base & low_bits(sources[i].wide ? 64 : 32),
                       sources[i].type);
    op->scalar(op, in, out);
    for (unsigned i = 0; i < op->results; i++)
        lk_assign(runner, op->operand[i], extend(out[i], op->operand[i].type), NULL);
}

static void compute_lanes(lk_runner *runner, const lk_op *op)
{
    const lk_operand *sources = op->operand + op->results;
    lk_value values[4] = {0};
    unsigned char *results[4] = {0};
    for (unsigned i = 0; i < op->sources; i++)
        values[i] = *lanes_of(runner, sources[i]);
    for (unsigned i = 0; i < op->results; i++)
        results[i] = lk_open_result(runner, op->operand[i]);
    EACH_LANE (warp, runner->active.threads.occupied) {
        EACH_LANE (lane, runner->active.threads.lanes[warp]) {
            const unsigned thread = warp * WARP_SIZE + lane;
            uint64_t in[4] = {0}, out[4] = {0};
            for (unsigned i = 0; i < op->sources; i++)
                in[i] = extend(thread_value(&values[i], sources[i].wide, thread), sources[i].type);
            op->scalar(op, in, out);
            for (unsigned i = 0; i < 4 && results[i]; i++) {
                if (op->operand[i].wide)
                    ((uint64_t *)results[i])[thread] = extend(out[i], op->operand[i].type);
                else
                    ((uint32_t *)results[i])[thread] =
                        (uint32_t)extend(out[i], op->operand[i].type);
            }
        }
    }
}

void lk_compute(lk_runner *runner, const lk_op *op)
{
    if (op->linearity && op->results == 1 && !must_keep(runner, op->operand[0]) &&
        lk_compute_linear(runner, op))
        return;
    if (op->kind == OP_VECTOR) {
        compute_vectors(runner, op);
        return;
    }
    unsigned shapes = SHAPE_UNIFORM;
    for (unsigned i = 0; i < op->sources; i++)
        shapes |= value_at(runner, op->operand[op->results + i].at)->shape;
    if (op->rounding > ROUND_NEAREST)
        fesetround(lk_host_rounding(op->rounding));
    (shapes == SHAPE_UNIFORM ? compute_uniform : compute_lanes)(runner, op);
    if (op->rounding > ROUND_NEAREST)
        fesetround(FE_TONEAREST);
}

LK_WIDEST_VECTORS static void select_threads(const lk_threads *active, const lk_value *predicate,
                                             uint32_t flip, lk_threads *out)
{
    uint32_t occupied = 0;
    EACH_LANE (warp, active->occupied) {
        out->lanes[warp] = (true_lanes(warp_lanes(predicate, warp)) ^ flip) & active->lanes[warp];
        occupied |= out->lanes[warp] ? lk_lane_bits[warp] : 0;
    }
    out->occupied = occupied;
}

void lk_select_threads(const lk_runner *runner, int32_t predicate, bool wanted, lk_threads *out)
{
    select_threads(&runner->active.threads,
                   lanes_of(runner, (lk_operand){predicate, false, TYPE_PRED}),
                   wanted ? 0 : UINT32_MAX, out);
}
