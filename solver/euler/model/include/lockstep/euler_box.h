/* A box of gas with sides, and what steps it: the device, or the oracle. */
#ifndef LOCKSTEP_EULER_BOX_H
#define LOCKSTEP_EULER_BOX_H

#include <lockstep/array.h>
#include <lockstep/pointwise.h>
#include <math.h>
#include <stdbool.h>

LK_BEGIN_API

enum {
    LK_EULER_MAX_AXIS = 1 << 20,
    LK_EULER_MAX_CELLS = 1 << 30,
    LK_EULER_MAX_SUB_STEPS = 1 << 24 /* in one step */
};

/* What lies beyond a side: the far side's cell, the near one, or the near one's mirror image. */
typedef enum { LK_EULER_PERIODIC, LK_EULER_OUTFLOW, LK_EULER_REFLECTING } lk_euler_boundary;

typedef struct {
    int dims;       /* 2 or 3 */
    lk_dtype dtype; /* LK_FLOAT32 or LK_FLOAT64 */
    int cells[3];   /* along x, y and z; the last is 1 in 2D */
    int patch_size; /* the device's tiles are no wider; 0 leaves that to it. No bit depends on it */
    lk_euler_boundary sides[3][2]; /* low and high on each axis; both periodic or neither */
    double spacing, time_step;
    double cfl; /* of a sub-step: dims * eigenvalue * dt / spacing is at most this */
} lk_euler_box;

typedef struct {
    uint64_t steps_left;
    uint64_t sub_steps; /* taken so far */
    double remaining;   /* of the present step */
    double eigenvalue;  /* the state's largest; infinite if a cell is unphysical */
} lk_euler_clock;

/* States are [z, y, x, unknown], in the box's precision. */
typedef struct {
    void *self;
    lk_status (*load)(void *self, const lk_array *state, lk_error *err);
    /* Takes sub-steps while lk_euler_clock_runs, and keeps the clock up to date. */
    lk_status (*advance)(void *self, lk_euler_clock *clock, lk_error *err);
    lk_status (*read)(void *self, lk_array *state, lk_error *err);
    void (*destroy)(void *self);
} lk_euler_box_solver;

/* lk_euler_box_open or lk_euler_oracle_box_create. On failure `out` is zeroed. */
typedef lk_status lk_euler_box_maker(const lk_euler_box *box, lk_euler_box_solver *out,
                                     lk_error *err);

size_t lk_euler_box_cells(const lk_euler_box *box);

/* Adds the array "state" to `set`, all NaN. */
lk_status lk_euler_box_state(const lk_euler_box *box, lk_arrays *set, lk_array **out,
                             lk_error *err);

/* The largest eigenvalue of a state. LK_ERR_CHECK, with the place, for an unphysical cell. */
lk_status lk_euler_box_survey(const lk_euler_box *box, const lk_array *state, double *eigenvalue,
                              lk_error *err);

LK_END_API

/* The fewest equal sub-steps that are stable over `time` at this eigenvalue. */
LK_POINTWISE double lk_euler_sub_steps(const lk_euler_box *box, double time, double eigenvalue)
{
    return ceil(time * eigenvalue * box->dims / (box->cfl * box->spacing));
}

LK_POINTWISE bool lk_euler_clock_runs(const lk_euler_box *box, const lk_euler_clock *clock)
{
    return clock->steps_left > 0 &&
           lk_euler_sub_steps(box, clock->remaining, clock->eigenvalue) <= LK_EULER_MAX_SUB_STEPS;
}

/* Moves a running clock past its next sub-step, and gives that one's length. The caller then sets
 * the eigenvalue. */
LK_POINTWISE double lk_euler_clock_tick(const lk_euler_box *box, lk_euler_clock *clock)
{
    const double parts = lk_euler_sub_steps(box, clock->remaining, clock->eigenvalue);
    const double dt = parts > 1 ? clock->remaining / parts : clock->remaining;
    clock->remaining = parts > 1 ? clock->remaining - dt : box->time_step;
    clock->steps_left -= parts > 1 ? 0 : 1;
    clock->sub_steps++;
    return dt;
}

#endif
