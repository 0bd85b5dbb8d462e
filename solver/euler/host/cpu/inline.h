/* Host stages with the physics inlined, as loops along x that the compiler vectorises. Scratch
 * holds each volume's derived values. */
#pragma once

#include "kernels/stencil.h"
#include "stages.h"

#include <stdint.h>
#include <string.h>

#ifdef __clang__
#define INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define INDEPENDENT _Pragma("GCC ivdep")
#endif

/* Eigenvalues are positive, so they order as their bits do, and a compiler may reorder an integer
 * maximum where it may not reorder a floating-point one. */
#ifdef LK_EULER_SINGLE
typedef int32_t real_bits;
#else
typedef int64_t real_bits;
#endif

LK_POINTWISE real_bits raise_eigenvalue(int dims, real_bits most, lk_euler_state s)
{
    const real eigenvalue = lk_euler_max_eigenvalue(dims, s);
    real_bits bits;
    memcpy(&bits, &eigenvalue, sizeof bits);
    return bits > most ? bits : most;
}

LK_POINTWISE void derive_patch(int dims, euler_geometry g, const euler_task *task)
{
    const real *input = task->input;
    real *scratch = task->scratch;
    const ptrdiff_t volumes = EULER_POWER(g.patch_size + 2, dims);
    INDEPENDENT
    for (ptrdiff_t v = 0; v < volumes; v++)
        store_derived(scratch, g.scratch, v,
                      lk_euler_derive(dims, load_state(dims, input, g.input, v)));
}

static __attribute__((noinline)) void copy_patch_aux(const euler_task *task)
{
    for (int v = 0; v < EULER_POWER(task->geometry.patch_size, task->dims); v++)
        copy_aux(task->dims, task->geometry, task->input, task->output, v);
}

LK_POINTWISE void update_rows(int dims, euler_geometry g, bool staged, const euler_task *task)
{
    const euler_source from = {task->input,   g.input,   staged,
                               task->scratch, g.scratch, g.patch_size + 2};
    const real scale = lk_euler_scale(task->patch.dt, task->patch.size, g.patch_size);
    const int volumes = EULER_POWER(g.patch_size, dims);
    real *output = task->output;
    real_bits most = 0;
    for (int row = 0; row < volumes; row += g.patch_size) {
        const ptrdiff_t first = haloed_index(dims, g.patch_size, row);
        INDEPENDENT
        for (ptrdiff_t x = 0; x < g.patch_size; x++) {
            const lk_euler_state s = update_volume(dims, from, first + x, scale);
            store_state(dims, output, g.output, row + x, s);
            if (!staged)
                most = raise_eigenvalue(dims, most, s);
        }
    }
    if (g.aux > 0)
        copy_patch_aux(task);
    if (!staged)
        memcpy(task->eigenvalue, &most, sizeof most);
}

LK_POINTWISE void reduce_patch(int dims, euler_geometry g, const euler_task *task)
{
    const real *output = task->output;
    const ptrdiff_t volumes = EULER_POWER(g.patch_size, dims);
    real_bits most = 0;
    for (ptrdiff_t v = 0; v < volumes; v++)
        most = raise_eigenvalue(dims, most, load_state(dims, output, g.output, v));
    memcpy(task->eigenvalue, &most, sizeof most);
}

/* Restates a stride that is known as a constant, so that vectors load whole. */
LK_POINTWISE euler_geometry as_soa(euler_geometry g)
{
    g.input.volume = g.output.volume = g.scratch.volume = 1;
    return g;
}

LK_POINTWISE euler_geometry as_aos(euler_geometry g)
{
    g.input.unknown = g.output.unknown = g.scratch.unknown = 1;
    return g;
}

#define INLINE_STAGE(name, body, ...)                                                              \
    LK_CPU_CLONES static void name(const euler_task *task)                                         \
    {                                                                                              \
        const bool soa = task->geometry.input.volume == 1;                                         \
        if (task->dims == 2 && soa)                                                                \
            body(2, as_soa(task->geometry), __VA_ARGS__);                                          \
        else if (task->dims == 2)                                                                  \
            body(2, as_aos(task->geometry), __VA_ARGS__);                                          \
        else if (soa)                                                                              \
            body(3, as_soa(task->geometry), __VA_ARGS__);                                          \
        else                                                                                       \
            body(3, as_aos(task->geometry), __VA_ARGS__);                                          \
    }
INLINE_STAGE(inline_derive, derive_patch, task)
INLINE_STAGE(inline_update, update_rows, true, task)
INLINE_STAGE(inline_eigenvalue, reduce_patch, task)
INLINE_STAGE(inline_volumewise, update_rows, false, task)

#define INLINE_STAGES                                                                              \
    {{inline_derive, inline_update, inline_eigenvalue},                                            \
     inline_volumewise,                                                                            \
     {EULER_DERIVED_VALUES, EULER_DERIVED_VALUES},                                                 \
     NULL}
