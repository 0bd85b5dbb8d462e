/* Which cells are leaves, and how the two levels meet. For both schedules, on host and device. */
#pragma once

#include <lockstep/lbm_plan.h>

LK_POINTWISE bool is_solid(const lk_lbm_level *level, int x, int y)
{
    for (int i = 0; i < level->body_count; i++)
        if (lk_lbm_solid(&level->bodies[i], x, y))
            return true;
    return false;
}

LK_POINTWISE bool is_leaf(const lk_lbm_level *level, int x, int y)
{
    return lk_lbm_in_box(level->fluid, x, y) && !lk_lbm_in_box(level->covered, x, y) &&
           !is_solid(level, x, y);
}

/* Along one axis, where the patch starts at root cell `start`. */
LK_POINTWISE int parent_of(int start, int child)
{
    return start - LK_LBM_GHOSTS / 2 + child / 2;
}

LK_POINTWISE int first_child_of(int start, int parent)
{
    return 2 * (parent - start) + LK_LBM_GHOSTS;
}

typedef enum { ENTERS_NOT, ENTERS_ALONG_Y, ENTERS_ALONG_X } patch_entry;

/* Whether the uncovered root cell (x, y) shares an edge with the patch that q points through. */
LK_POINTWISE patch_entry entry_of(lk_lbm_box patch, int x, int y, int q)
{
    return lk_lbm_in_box(patch, x, y + lk_lbm_ey(q))   ? ENTERS_ALONG_Y
           : lk_lbm_in_box(patch, x + lk_lbm_ex(q), y) ? ENTERS_ALONG_X
                                                       : ENTERS_NOT;
}

/* Whether what that cell receives along q comes out of the patch, or has grazed a corner of it. */
LK_POINTWISE bool is_coalesced(lk_lbm_box patch, int x, int y, int q)
{
    return lk_lbm_in_box(patch, x - lk_lbm_ex(q), y - lk_lbm_ey(q)) ||
           entry_of(patch, x, y, lk_lbm_opposite(q)) != ENTERS_NOT;
}

/* For a coordinate that may be any distance outside an axis of `cells` cells. */
LK_POINTWISE int wrapped(int coordinate, int cells)
{
    const int rest = coordinate % cells;
    return rest < 0 ? rest + cells : rest;
}
