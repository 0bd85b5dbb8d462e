/* What holds and steps the populations behind an lk_lbm: a schedule on a device, or the oracle.
 * lockstep/lbm.h checks every argument before it calls an engine. */
#ifndef LOCKSTEP_LBM_ENGINE_H
#define LOCKSTEP_LBM_ENGINE_H

#include <lockstep/lbm_model.h>

LK_BEGIN_API

enum { LK_LBM_NOT_FINITE, LK_LBM_THINNEST, LK_LBM_DENSEST, LK_LBM_FASTEST, LK_LBM_EXTREMES };

/* A summary of a level's leaves that does not depend on their order. Start from zeros. */
typedef struct {
    uint64_t worst[LK_LBM_EXTREMES]; /* the largest lk_lbm_ranked key of each kind; 0 if none */
    uint64_t checksum, leaves;
} lk_lbm_tally;

typedef struct lk_lbm_engine lk_lbm_engine;
struct lk_device;

/* Values are stored populations in the case's precision, as [y][x][q]. */
struct lk_lbm_engine {
    uint64_t clock;                 /* base steps that have been completed */
    int current[LK_LBM_MAX_LEVELS]; /* which of a level's two buffers holds its state */
    struct lk_device *device;       /* NULL for the oracle */

    /* Starts a level afresh at the present clock: its leaves from `values`, or with NULL from the
     * case's initial state. Every other cell gets NaN. */
    lk_status (*load)(lk_lbm_engine *engine, int level, const void *values, lk_error *err);
    lk_status (*step)(lk_lbm_engine *engine, uint64_t steps, lk_error *err);
    lk_status (*read)(lk_lbm_engine *engine, int level, lk_lbm_box box, bool leaves_only,
                      void *values, lk_error *err);
    /* The forces of `steps` recent steps from `first`, counted from 0, as [step][body]. */
    lk_status (*forces)(lk_lbm_engine *engine, uint64_t first, uint64_t steps, lk_lbm_force *forces,
                        lk_error *err);
    lk_status (*tally)(lk_lbm_engine *engine, int level, lk_lbm_tally *tally, lk_error *err);
    void (*destroy)(lk_lbm_engine *engine);
};

/* Makes an engine for a checked case, which outlives it. On failure `*out` is NULL. */
typedef lk_status lk_lbm_engine_maker(const lk_lbm_case *setup, lk_lbm_engine **out, lk_error *err);

LK_END_API

LK_POINTWISE void lk_lbm_tally_merge(lk_lbm_tally *tally, const lk_lbm_tally *more)
{
    for (int kind = 0; kind < LK_LBM_EXTREMES; kind++)
        if (more->worst[kind] > tally->worst[kind])
            tally->worst[kind] = more->worst[kind];
    tally->checksum += more->checksum;
    tally->leaves += more->leaves;
}

#endif
