/* Host stages that know the physics only as two functions of a state and an axis, as the kernels of
 * a general PDE engine do. Scratch holds each volume's flux and eigenvalue along every axis. */
#pragma once

#include "kernels/stencil.h"
#include "stages.h"

typedef struct {
    void (*flux)(const lk_euler_state *s, int axis, lk_euler_state *flux);
    real (*eigenvalue)(const lk_euler_state *s, int axis);
} callbacks;

#define CALLBACKS(dims)                                                                            \
    static void flux_##dims##d(const lk_euler_state *s, int axis, lk_euler_state *flux)            \
    {                                                                                              \
        const lk_euler_derived d = lk_euler_derive(dims, *s);                                      \
        /* A constant axis keeps the flux in registers. */                                         \
        *flux = axis == 0   ? lk_euler_side_along(dims, 0, *s, d).flux                             \
                : axis == 1 ? lk_euler_side_along(dims, 1, *s, d).flux                             \
                            : lk_euler_side_along(dims, 2, *s, d).flux;                            \
    }                                                                                              \
    static real eigenvalue_##dims##d(const lk_euler_state *s, int axis)                            \
    {                                                                                              \
        return lk_euler_side_along(dims, axis, *s, lk_euler_derive(dims, *s)).eigenvalue;          \
    }
CALLBACKS(2)
CALLBACKS(3)
static const callbacks euler_callbacks[] = {{flux_2d, eigenvalue_2d}, {flux_3d, eigenvalue_3d}};

LK_POINTWISE const callbacks *physics_of(int dims, const euler_task *task)
{
    return (const callbacks *)task->physics + (dims - 2);
}

LK_POINTWISE lk_euler_side call_side(int dims, int axis, const euler_task *task, ptrdiff_t volume)
{
    lk_euler_side side;
    side.state = load_state(dims, task->input, task->geometry.input, volume);
    physics_of(dims, task)->flux(&side.state, axis, &side.flux);
    side.eigenvalue = physics_of(dims, task)->eigenvalue(&side.state, axis);
    return side;
}

/* The flux along `axis` in scratch; the eigenvalue follows it. */
LK_POINTWISE real *stored_flux(int dims, int axis, const euler_task *task)
{
    return (real *)task->scratch + axis * (dims + 3) * task->geometry.scratch.unknown;
}

LK_POINTWISE real *stored_eigenvalue(int dims, int axis, const euler_task *task, ptrdiff_t volume)
{
    const euler_strides strides = task->geometry.scratch;
    return stored_flux(dims, axis, task) + volume * strides.volume + (dims + 2) * strides.unknown;
}

LK_POINTWISE void store_side(int dims, int axis, const euler_task *task, ptrdiff_t volume)
{
    const lk_euler_side side = call_side(dims, axis, task, volume);
    store_state(dims, stored_flux(dims, axis, task), task->geometry.scratch, volume, side.flux);
    *stored_eigenvalue(dims, axis, task, volume) = side.eigenvalue;
}

LK_POINTWISE lk_euler_side side_of(int dims, int axis, bool staged, const euler_task *task,
                                   ptrdiff_t volume)
{
    if (!staged)
        return call_side(dims, axis, task, volume);
    return (lk_euler_side){
        load_state(dims, task->input, task->geometry.input, volume),
        load_state(dims, stored_flux(dims, axis, task), task->geometry.scratch, volume),
        *stored_eigenvalue(dims, axis, task, volume)};
}

LK_POINTWISE real call_max_eigenvalue(int dims, const euler_task *task, lk_euler_state s, real most)
{
    for (int axis = 0; axis < dims; axis++) {
        const real eigenvalue = physics_of(dims, task)->eigenvalue(&s, axis);
        most = eigenvalue > 0 ? lk_euler_max(most, eigenvalue) : (real)INFINITY;
    }
    return most;
}

/* Only the volumes that a face along the axis touches are evaluated. */
LK_POINTWISE void call_fluxes(int dims, const euler_task *task)
{
    const int size = task->geometry.patch_size;
    ptrdiff_t step = 1;
    for (int axis = 0, inner = 1; axis < dims; axis++, step *= size + 2, inner *= size) {
        for (int row = 0; row < EULER_POWER(size, dims); row += size) {
            const int first = haloed_index(dims, size, row), across = row / inner % size;
            for (int x = 0; x < size; x++) {
                const int along = axis == 0 ? x : across;
                for (int to = along == 0 ? -1 : 0; to <= (along == size - 1 ? 1 : 0); to++)
                    store_side(dims, axis, task, first + x + to * step);
            }
        }
    }
}

LK_POINTWISE lk_euler_state call_volume(int dims, bool staged, const euler_task *task,
                                        ptrdiff_t volume, real scale)
{
    lk_euler_state outflow = {{0}};
    ptrdiff_t step = 1;
    LK_UNROLL
    for (int axis = 0; axis < dims; axis++, step *= task->geometry.patch_size + 2)
        outflow = lk_euler_add_outflow(dims, axis, outflow,
                                       side_of(dims, axis, staged, task, volume - step),
                                       side_of(dims, axis, staged, task, volume),
                                       side_of(dims, axis, staged, task, volume + step));
    const lk_euler_state old = load_state(dims, task->input, task->geometry.input, volume);
    return lk_euler_advance(dims, old, outflow, scale);
}

LK_POINTWISE void call_update(int dims, bool staged, const euler_task *task)
{
    const euler_geometry g = task->geometry;
    const real scale = lk_euler_scale(task->patch.dt, task->patch.size, g.patch_size);
    real most = 0;
    for (int row = 0; row < EULER_POWER(g.patch_size, dims); row += g.patch_size) {
        const int first = haloed_index(dims, g.patch_size, row);
        for (int x = 0; x < g.patch_size; x++) {
            const lk_euler_state s = call_volume(dims, staged, task, first + x, scale);
            store_state(dims, task->output, g.output, row + x, s);
            if (g.aux > 0)
                copy_aux(dims, g, task->input, task->output, row + x);
            if (!staged)
                most = call_max_eigenvalue(dims, task, s, most);
        }
    }
    if (!staged)
        *(real *)task->eigenvalue = most;
}

LK_POINTWISE void call_eigenvalues(int dims, const euler_task *task)
{
    const euler_geometry g = task->geometry;
    real most = 0;
    for (int v = 0; v < EULER_POWER(g.patch_size, dims); v++)
        most = call_max_eigenvalue(dims, task, load_state(dims, task->output, g.output, v), most);
    *(real *)task->eigenvalue = most;
}

#define CALLBACK_STAGE(name, body, ...)                                                            \
    static void name(const euler_task *task)                                                       \
    {                                                                                              \
        if (task->dims == 2)                                                                       \
            body(2, __VA_ARGS__);                                                                  \
        else                                                                                       \
            body(3, __VA_ARGS__);                                                                  \
    }
CALLBACK_STAGE(callback_fluxes, call_fluxes, task)
CALLBACK_STAGE(callback_update, call_update, true, task)
CALLBACK_STAGE(callback_eigenvalue, call_eigenvalues, task)
CALLBACK_STAGE(callback_volumewise, call_update, false, task)

#define CALLBACK_STAGES                                                                            \
    {{callback_fluxes, callback_update, callback_eigenvalue},                                      \
     callback_volumewise,                                                                          \
     {2 * 5, 3 * 6},                                                                               \
     euler_callbacks}
