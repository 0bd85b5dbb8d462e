/* The oracle's data. Whatever depends on the precision is in scheme.h. */
#pragma once

#include <lockstep/lbm_oracle.h>

typedef enum { CELL_LEAF, CELL_GHOST, CELL_UNUSED } cell_role;

typedef struct {
    int x, y;
    lk_lbm_link rule;
} body_link;

typedef struct {
    lk_lbm_level model;
    size_t cells;
    void *buffers[2]; /* [q][y][x] */
    uint8_t *roles;   /* [y][x] */
    body_link *links; /* in the order of y, x and q */
    size_t link_count;
} oracle_level;

typedef struct {
    lk_lbm_engine engine;
    const lk_lbm_case *setup;
    oracle_level levels[LK_LBM_MAX_LEVELS];
    lk_lbm_force *history; /* [step % history_steps][body] */
} lbm_oracle;

static inline size_t cell_at(const oracle_level *level, int x, int y)
{
    return (size_t)y * (size_t)level->model.nx + (size_t)x;
}

/* Each sets the engine's load, step, read and tally. */
void lk_lbm_oracle_fp32(lk_lbm_engine *engine);
void lk_lbm_oracle_fp64(lk_lbm_engine *engine);
