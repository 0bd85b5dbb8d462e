/* The pointwise arithmetic of the Euler kernels, for C, C++ and CUDA.
 *
 * The order of operations here is the contract: every variant and the oracle call these functions,
 * and a kernel of your own that does so too gives the same bits, provided that the compiler fuses
 * nothing (-ffp-contract=off, -fmad=false). A volume costs one division and one square root,
 * however many axes use it.
 *
 * A source file works in one precision: double, or float if it defines LK_EULER_SINGLE first.
 * `dims` is 2 or 3, and should be a constant where speed matters. */
#ifndef LOCKSTEP_EULER_PHYSICS_H
#define LOCKSTEP_EULER_PHYSICS_H

#include <lockstep/pointwise.h>

#include <math.h>

#ifdef LK_EULER_SINGLE
typedef float lk_euler_real;
#define LK_EULER_SQRT sqrtf
#define LK_EULER_ABS fabsf
#else
typedef double lk_euler_real;
#define LK_EULER_SQRT sqrt
#define LK_EULER_ABS fabs
#endif

#define LK_EULER_GAMMA 1.4

/* The constant bound matters: nvcc unrolls a function's loops before it inlines the function, and a
 * loop that it could not unroll then keeps the state in local memory. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `i` is being declared */
#define LK_EULER_EACH(i, count, most) LK_UNROLL for (int i = 0; i < (most); i++) if (i < (count))
/* NOLINTEND(bugprone-macro-parentheses) */
#define LK_EULER_EACH_AXIS(axis, dims) LK_EULER_EACH(axis, dims, 3)
#define LK_EULER_EACH_UNKNOWN(k, dims) LK_EULER_EACH(k, (dims) + 2, 5)

/* Density, `dims` momenta and total energy, in that order; also a flux of them. */
typedef struct {
    lk_euler_real q[5];
} lk_euler_state;

/* What is worth computing once per volume. */
typedef struct {
    lk_euler_real inverse_density;
    lk_euler_real pressure;
    lk_euler_real sound; /* infinite unless density and pressure are positive and finite */
} lk_euler_derived;

/* A volume as a face sees it along one axis. */
typedef struct {
    lk_euler_state state;
    lk_euler_state flux;
    lk_euler_real eigenvalue;
} lk_euler_side;

LK_POINTWISE lk_euler_real lk_euler_max(lk_euler_real a, lk_euler_real b)
{
    return a > b ? a : b;
}

LK_POINTWISE lk_euler_derived lk_euler_derive(int dims, lk_euler_state s)
{
    lk_euler_real momentum2 = s.q[1] * s.q[1] + s.q[2] * s.q[2];
    if (dims == 3)
        momentum2 += s.q[3] * s.q[3];

    lk_euler_derived d;
    d.inverse_density = 1 / s.q[0];
    const lk_euler_real kinetic = (lk_euler_real)0.5 * momentum2 * d.inverse_density;
    d.pressure = (lk_euler_real)(LK_EULER_GAMMA - 1) * (s.q[dims + 1] - kinetic);

    /* A maximum can drop a NaN, and two negative signs cancel under the root. Infinity survives
     * both, so a bad volume always reaches the eigenvalue of its patch. */
    const lk_euler_real sound2 = (lk_euler_real)LK_EULER_GAMMA * d.pressure * d.inverse_density;
    const lk_euler_real least = s.q[0] < sound2 ? s.q[0] : sound2;
    d.sound = LK_EULER_SQRT(least > 0 ? sound2 : (lk_euler_real)INFINITY);
    return d;
}

LK_POINTWISE lk_euler_side lk_euler_side_along(int dims, int axis, lk_euler_state s,
                                               lk_euler_derived d)
{
    const lk_euler_real velocity = s.q[1 + axis] * d.inverse_density;
    lk_euler_side side = {s, {{s.q[1 + axis], 0, 0, 0, 0}}, LK_EULER_ABS(velocity) + d.sound};
    LK_EULER_EACH_AXIS (k, dims)
        side.flux.q[1 + k] = s.q[1 + k] * velocity;
    side.flux.q[1 + axis] += d.pressure;
    side.flux.q[dims + 1] = (s.q[dims + 1] + d.pressure) * velocity;
    return side;
}

/* Twice the Rusanov flux through a face; the half is in lk_euler_scale. */
LK_POINTWISE lk_euler_state lk_euler_face(int dims, lk_euler_side low, lk_euler_side high)
{
    const lk_euler_real speed = lk_euler_max(low.eigenvalue, high.eigenvalue);
    lk_euler_state face = {{0, 0, 0, 0, 0}};
    LK_EULER_EACH_UNKNOWN (k, dims)
        face.q[k] = (low.flux.q[k] + high.flux.q[k]) - speed * (high.state.q[k] - low.state.q[k]);
    return face;
}

/* Adds what leaves a volume through its two faces on one axis to `outflow`. Call it for axis 0,
 * 1, ... in turn; axis 0 starts the sum. */
LK_POINTWISE lk_euler_state lk_euler_add_faces(int dims, int axis, lk_euler_state outflow,
                                               lk_euler_state low, lk_euler_state high)
{
    LK_EULER_EACH_UNKNOWN (k, dims) {
        const lk_euler_real net = high.q[k] - low.q[k];
        outflow.q[k] = axis == 0 ? net : outflow.q[k] + net;
    }
    return outflow;
}

/* The same from the volume and its two neighbours. */
LK_POINTWISE lk_euler_state lk_euler_add_outflow(int dims, int axis, lk_euler_state outflow,
                                                 lk_euler_side below, lk_euler_side centre,
                                                 lk_euler_side above)
{
    return lk_euler_add_faces(dims, axis, outflow, lk_euler_face(dims, below, centre),
                              lk_euler_face(dims, centre, above));
}

/* dt / 2h for a patch with an edge of length `size` and `patch_size` volumes along it. */
LK_POINTWISE lk_euler_real lk_euler_scale(double dt, double size, int patch_size)
{
    return (lk_euler_real)(0.5 * dt * patch_size / size);
}

LK_POINTWISE lk_euler_state lk_euler_advance(int dims, lk_euler_state s, lk_euler_state outflow,
                                             lk_euler_real scale)
{
    LK_EULER_EACH_UNKNOWN (k, dims)
        s.q[k] -= scale * outflow.q[k];
    return s;
}

/* The largest eigenvalue over the axes: positive, never NaN, and infinite for a bad volume. */
LK_POINTWISE lk_euler_real lk_euler_max_eigenvalue(int dims, lk_euler_state s)
{
    const lk_euler_derived d = lk_euler_derive(dims, s);
    lk_euler_real momentum = lk_euler_max(LK_EULER_ABS(s.q[1]), LK_EULER_ABS(s.q[2]));
    if (dims == 3)
        momentum = lk_euler_max(momentum, LK_EULER_ABS(s.q[3]));
    const lk_euler_real speed = momentum * d.inverse_density + d.sound;
    return speed > 0 ? speed : (lk_euler_real)INFINITY;
}

#endif
