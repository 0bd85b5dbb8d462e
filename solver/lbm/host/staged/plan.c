/* The launches and tables of the staged schedule. */
#include "host/links.h"
#include "kernels/geometry.h"

#include <stdlib.h>
#include <string.h>

lk_lbm_layout lk_lbm_tiled_layout(const lk_lbm_case *setup, int level)
{
    const lk_lbm_box extent = lk_lbm_extent(setup, level);
    const lk_lbm_tile tile = setup->tiles[level];
    return (lk_lbm_layout){
        extent.x1, extent.y1,        tile,
        1,         tile.columns + 2, (uint64_t)(tile.rows + 2) * (uint64_t)(tile.columns + 2)};
}

static lk_lbm_kind kind_of(const lk_lbm_level *model, int x, int y)
{
    if (is_leaf(model, x, y))
        return LK_LBM_ACTIVE;
    const bool inner = model->index == 1 && !lk_lbm_in_box(model->fluid, x, y) &&
                       lk_lbm_in_box(lk_lbm_grow(model->fluid, LK_LBM_GHOSTS / 2), x, y);
    return inner ? LK_LBM_INNER_GHOST : LK_LBM_OUTER_GHOST;
}

static lk_status plan_level(const lk_lbm_case *setup, const lk_lbm_level *model,
                            lk_lbm_level_plan *level, lk_error *err)
{
    const lk_lbm_layout layout = level->layout = lk_lbm_tiled_layout(setup, model->index);
    level->kind_count = lk_lbm_tile_count(layout) * layout.plane;
    level->kinds = malloc(level->kind_count);
    if (!level->kinds)
        return lk_fail(err, LK_ERR_MEMORY, "no host memory for the kinds of %zu cells",
                       level->kind_count);
    memset(level->kinds, LK_LBM_OUTER_GHOST, level->kind_count);
    for (int y = 0; y < layout.ny; y++)
        for (int x = 0; x < layout.nx; x++) {
            const uint64_t slot = lk_lbm_slot(layout, x, y), local = slot % layout.plane;
            level->kinds[(slot - local) / LK_LBM_Q + local] = (uint8_t)kind_of(model, x, y);
        }

    lbm_links links;
    const lk_status status = lk_lbm_find_links(model, &links, err);
    free(links.map);
    level->links = links.rows;
    level->link_count = links.count;
    return status;
}

/* Donors and their neighbours are read from their own tiles: the root's halos are stale by then. */
static lk_lbm_explode_row explode_row(const lk_lbm_case *setup, const lk_lbm_plan *plan, int i,
                                      int j)
{
    const lk_lbm_layout root = plan->levels[0].layout;
    const int x = parent_of(setup->patch.x0, i), y = parent_of(setup->patch.y0, j);
    lk_lbm_explode_row row = {.ghost = lk_lbm_slot(plan->levels[1].layout, i, j),
                              .donor = lk_lbm_slot(root, x, y)};
    for (int q = 1; q < LK_LBM_Q && setup->explosion == LK_LBM_TANGENTIAL; q++) {
        const patch_entry entry = entry_of(setup->patch, x, y, q);
        if (entry == ENTERS_NOT)
            continue;
        const int dx = entry == ENTERS_ALONG_Y, dy = !dx;
        row.tangential |= 1U << q;
        row.ahead = lk_lbm_slot(root, x + dx, y + dy);
        row.behind = lk_lbm_slot(root, x - dx, y - dy);
        row.along = (dx ? i : j) % 2;
        row.across = (dx ? j : i) % 2;
    }
    return row;
}

/* The target is in the receiver's tile, because the receiver may never read the source's. */
static lk_lbm_coalesce_row coalesce_row(lk_lbm_box patch, const lk_lbm_plan *plan, int x, int y,
                                        int q)
{
    const lk_lbm_layout root = plan->levels[0].layout, fine = plan->levels[1].layout;
    lk_lbm_coalesce_row row = {.target = lk_lbm_pulled_slot(root, lk_lbm_slot(root, x, y), q)};
    for (int child = 0; child < 4; child++)
        row.children[child] = lk_lbm_slot(fine, first_child_of(patch.x0, x) + child % 2,
                                          first_child_of(patch.y0, y) + child / 2) +
                              (uint64_t)q * fine.plane;
    return row;
}

static lk_status plan_interface(const lk_lbm_case *setup, lk_lbm_plan *plan, lk_error *err)
{
    const lk_lbm_box extent = lk_lbm_extent(setup, 1), fluid = lk_lbm_grow(extent, -LK_LBM_GHOSTS);
    const lk_lbm_box patch = setup->patch, ring = lk_lbm_grow(patch, 1);
    plan->explode = calloc(lk_lbm_area(extent) - lk_lbm_area(fluid), sizeof *plan->explode);
    plan->coalesce =
        calloc((lk_lbm_area(ring) - lk_lbm_area(patch)) * LK_LBM_Q, sizeof *plan->coalesce);
    if (!plan->explode || !plan->coalesce)
        return lk_fail(err, LK_ERR_MEMORY, "no host memory for the tables of the patch");
    for (int j = 0; j < extent.y1; j++)
        for (int i = 0; i < extent.x1; i++)
            if (!lk_lbm_in_box(fluid, i, j))
                plan->explode[plan->explode_count++] = explode_row(setup, plan, i, j);
    for (int y = ring.y0; y < ring.y1; y++)
        for (int x = ring.x0; x < ring.x1; x++)
            for (int q = 1; q < LK_LBM_Q && !lk_lbm_in_box(patch, x, y); q++)
                if (is_coalesced(patch, x, y, q))
                    plan->coalesce[plan->coalesce_count++] = coalesce_row(patch, plan, x, y, q);
    return LK_OK;
}

static void add_stage(lk_lbm_plan *plan, lk_lbm_action action, int level)
{
    plan->stages[plan->stage_count++] = (lk_lbm_stage){action, level};
}

/* The halo copy comes first, because it would erase what the next stages put into halos. */
static void add_level_step(lk_lbm_plan *plan, int level)
{
    add_stage(plan, LK_LBM_HALO, level);
    if (plan->levels[level].links)
        add_stage(plan, LK_LBM_CURVED, level);
    if (level == 0 && plan->coalesce)
        add_stage(plan, LK_LBM_COALESCE, 0);
    add_stage(plan, LK_LBM_STEP, level);
}

lk_status lk_lbm_plan_make(const lk_lbm_case *setup, lk_lbm_plan *plan, lk_error *err)
{
    *plan = (lk_lbm_plan){0};
    if (setup->schedule != LK_LBM_STAGED)
        return lk_fail(err, LK_ERR_ARGUMENT, "schedule: only the staged schedule has a plan");
    LK_TRY(lk_lbm_case_check(setup, err));
    for (int index = 0; index < lk_lbm_level_count(setup); index++) {
        lk_lbm_level model;
        lk_lbm_level_of(setup, index, &model);
        LK_TRY(plan_level(setup, &model, &plan->levels[index], err));
    }
    if (plan->levels[0].kinds && plan->levels[1].kinds) {
        LK_TRY(plan_interface(setup, plan, err));
        /* Before the coalescence, whose grazing rows overwrite donors. */
        add_stage(plan, LK_LBM_EXPLODE, 1);
        add_level_step(plan, 1);
        add_level_step(plan, 1);
    }
    add_level_step(plan, 0);
    return LK_OK;
}

void lk_lbm_plan_free(lk_lbm_plan *plan)
{
    for (int index = 0; index < LK_LBM_MAX_LEVELS; index++) {
        free(plan->levels[index].kinds);
        free(plan->levels[index].links);
    }
    free(plan->explode);
    free(plan->coalesce);
    *plan = (lk_lbm_plan){0};
}
