/* Instructions that have no whole-warp version. */
#include "ptx/fast/compute.h"

#include "ptx/semantics/formats.h"

#include <fenv.h>

static void compute_uniform(lk_runner *runner, const lk_op *op)
{
    const lk_operand *sources = op->operand + op->results;
    uint64_t in[4] = {0}, out[4] = {0};
    for (unsigned i = 0; i < op->sources; i++)
        in[i] = extend(value_at(runner, sources[i].at)->base & low_bits(sources[i].wide ? 64 : 32),
                       sources[i].type);
    if (runner->tape)
        lk_pin_sources(runner->tape, op, 0);
    op->scalar(op, in, out);
    for (unsigned i = 0; i < op->results; i++)
        lk_assign(runner, op->operand[i], extend(out[i], op->operand[i].type));
}

void lk_compute_each(const lk_runner *runner, const lk_op *op, const lk_value *const *values,
                     unsigned char *const *results)
{
    const lk_operand *sources = op->operand + op->results;
    EACH_THREAD(&runner->active.threads, warp, lane)
    {
        const unsigned thread = warp * WARP_SIZE + lane;
        uint64_t in[4] = {0}, out[4] = {0};
        for (unsigned i = 0; i < op->sources; i++)
            in[i] = extend(thread_value(values[i], sources[i].wide, thread), sources[i].type);
        op->scalar(op, in, out);
        for (unsigned i = 0; i < op->results && results[i]; i++) {
            if (op->operand[i].wide)
                ((uint64_t *)results[i])[thread] = extend(out[i], op->operand[i].type);
            else
                ((uint32_t *)results[i])[thread] = (uint32_t)extend(out[i], op->operand[i].type);
        }
    }
}

static void compute_lanes(lk_runner *runner, const lk_op *op)
{
    const lk_value *values[4] = {0};
    unsigned char *results[4] = {0};
    lk_spoil_tape(runner);
    for (unsigned i = 0; i < op->sources; i++)
        values[i] = lanes_of(runner, op->operand[op->results + i]);
    for (unsigned i = 0; i < op->results; i++)
        results[i] = lk_open_result(runner, op, i);
    lk_compute_each(runner, op, values, results);
}

void lk_compute_scalar(lk_runner *runner, const lk_op *op)
{
    unsigned shapes = SHAPE_UNIFORM;
    for (unsigned i = 0; i < op->sources; i++)
        shapes |= value_at(runner, op->operand[op->results + i].at)->shape;
    if (is_directed(op))
        fesetround(lk_host_rounding(op->rounding));
    (shapes == SHAPE_UNIFORM ? compute_uniform : compute_lanes)(runner, op);
    if (is_directed(op))
        fesetround(FE_TONEAREST);
}
