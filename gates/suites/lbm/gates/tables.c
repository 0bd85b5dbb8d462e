/* The plan's tables, against formulas that share nothing with the solver, not even its directions.
 */
#include "suite.h"

static const int ex[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1}, ey[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};

typedef struct {
    int nx, by, bx;
} tiling;

static tiling tiling_of(const lk_lbm_case *setup, int level)
{
    return (tiling){level ? 2 * (setup->patch.x1 - setup->patch.x0) + 8 : setup->nx,
                    setup->tiles[level].rows, setup->tiles[level].columns};
}

static int tile_size(tiling t)
{
    return (t.by + 2) * (t.bx + 2);
}

static int tile_at(tiling t, int x, int y)
{
    return y / t.by * (t.nx / t.bx) + x / t.bx;
}

static int local_at(tiling t, int x, int y)
{
    return (y % t.by + 1) * (t.bx + 2) + x % t.bx + 1;
}

static uint64_t own_slot(tiling t, int x, int y, int q)
{
    return (uint64_t)(9 * tile_at(t, x, y) + q) * (uint64_t)tile_size(t) +
           (uint64_t)local_at(t, x, y);
}

static bool in_halo(tiling t, uint64_t slot)
{
    const int local = (int)(slot % (uint64_t)tile_size(t)), i = local % (t.bx + 2),
              j = local / (t.bx + 2);
    return i == 0 || j == 0 || i > t.bx || j > t.by;
}

static bool covered(const lk_lbm_case *setup, int x, int y)
{
    return setup->patch.x0 <= x && x < setup->patch.x1 && setup->patch.y0 <= y &&
           y < setup->patch.y1;
}

/* Each corner has the two diagonals between the leaves on either side of it. */
static bool grazes(const lk_lbm_case *setup, int x, int y, int q)
{
    const int x0 = setup->patch.x0, y0 = setup->patch.y0, x1 = setup->patch.x1,
              y1 = setup->patch.y1;
    const int rows[8][3] = {{x0, y0 - 1, 8}, {x0 - 1, y0, 6}, {x1, y0, 5}, {x1 - 1, y0 - 1, 7},
                            {x1 - 1, y1, 6}, {x1, y1 - 1, 8}, {x0, y1, 5}, {x0 - 1, y1 - 1, 7}};
    for (int i = 0; i < 8; i++)
        if (rows[i][0] == x && rows[i][1] == y && rows[i][2] == q)
            return true;
    return false;
}

typedef struct {
    size_t rows, grazing, in_halos;
} census;

static lk_status check_row(const lk_lbm_case *setup, const lk_lbm_plan *plan, int x, int y, int q,
                           census *count, lk_error *err)
{
    const tiling root = tiling_of(setup, 0), fine = tiling_of(setup, 1);
    const uint64_t target = own_slot(root, x, y, q) - (uint64_t)(ey[q] * (root.bx + 2) + ex[q]);
    size_t found = 0;
    for (const lk_lbm_coalesce_row *row = plan->coalesce;
         row < plan->coalesce + plan->coalesce_count; row++) {
        for (int child = 0; child < 4 && row->target == target; child++)
            if (row->children[child] != own_slot(fine, 2 * (x - setup->patch.x0) + 4 + (child & 1),
                                                 2 * (y - setup->patch.y0) + 4 + (child >> 1), q))
                return lk_fail(err, LK_ERR_CHECK, "cell (%d, %d), direction %d: child %d is wrong",
                               x, y, q, child);
        found += row->target == target;
    }
    if (found != 1)
        return lk_fail(err, LK_ERR_CHECK, "cell (%d, %d), direction %d has %zu rows", x, y, q,
                       found);
    count->rows++;
    count->grazing += grazes(setup, x, y, q);
    count->in_halos += in_halo(root, target);
    return LK_OK;
}

static lk_status check_coalesce(const lk_lbm_case *setup, const lk_lbm_plan *plan, census *count,
                                lk_error *err)
{
    *count = (census){0};
    for (int y = 0; y < setup->ny; y++)
        for (int x = 0; x < setup->nx; x++)
            for (int q = 1; q < 9 && !covered(setup, x, y); q++)
                if (covered(setup, x - ex[q], y - ey[q]) || grazes(setup, x, y, q))
                    LK_TRY(check_row(setup, plan, x, y, q, count, err));
    return count->rows == plan->coalesce_count
               ? LK_OK
               : lk_fail(err, LK_ERR_CHECK, "%zu rows, not %zu", plan->coalesce_count, count->rows);
}

static census census_of(const lk_lbm_case *setup)
{
    lk_lbm_plan plan;
    census count, unwanted;
    lk_assert_ok(lk_lbm_plan_make(setup, &plan, LK_ERR));
    lk_assert_ok(check_coalesce(setup, &plan, &count, LK_ERR));
    plan.coalesce[1].target = plan.coalesce[0].target;
    lk_assert_fails(check_coalesce(setup, &plan, &unwanted, LK_ERR), LK_ERR_CHECK, "direction");
    lk_lbm_plan_free(&plan);
    return count;
}

void coalesce_rows_follow_the_formulas(void **state)
{
    (void)state;
    const size_t in_halos[TILINGS] = {0, 84, 172, 172};
    for (int i = 0; i < TILINGS; i++) {
        const lk_lbm_case setup = example_case(LK_FLOAT32, root_tiles[i]);
        const census count = census_of(&setup);
        assert_int_equal(count.rows, 172);
        assert_int_equal(count.grazing, 8);
        assert_int_equal(count.in_halos, in_halos[i]);
    }
    for (int width = 1; width <= 7; width++)
        for (int height = 1; height <= 7; height++) {
            lk_lbm_case setup = example_case(LK_FLOAT32, root_tiles[2]);
            setup.patch = (lk_lbm_box){5, 4, 5 + width, 4 + height};
            setup.tiles[1] = (lk_lbm_tile){2, width + 4};
            assert_int_equal(census_of(&setup).rows, 6 * (width + height) + 4);
        }
    lk_gate_note("172 distinct targets, 8 grazing; 6 (W + H) + 4 for 49 other patches");
}

/* The example's patch has 32 rows of 40 cells. 0 for its leaves, else the ghost layer from 1. */
static int layer_of(int i, int j)
{
    const int across = i < 4    ? 4 - i
                       : i > 35 ? i - 35
                                : 0,
              up = j < 4    ? 4 - j
                   : j > 27 ? j - 27
                            : 0;
    return across > up ? across : up;
}

static lk_lbm_explode_row donor_of(const lk_lbm_case *setup, int i, int j)
{
    const tiling root = tiling_of(setup, 0);
    const int x = 6 + i / 2, y = 4 + j / 2;
    lk_lbm_explode_row row = {.ghost = own_slot(tiling_of(setup, 1), i, j, 0),
                              .donor = own_slot(root, x, y, 0)};
    if (x >= 8 && x < 24 && (y == 5 || y == 18)) {
        row.tangential = y == 5 ? 1 << 2 | 1 << 5 | 1 << 6 : 1 << 4 | 1 << 7 | 1 << 8;
        row.ahead = own_slot(root, x + 1, y, 0);
        row.behind = own_slot(root, x - 1, y, 0);
    } else if (y >= 6 && y < 18 && (x == 7 || x == 24)) {
        row.tangential = x == 7 ? 1 << 1 | 1 << 5 | 1 << 8 : 1 << 3 | 1 << 6 | 1 << 7;
        row.ahead = own_slot(root, x, y + 1, 0);
        row.behind = own_slot(root, x, y - 1, 0);
    }
    return row;
}

static lk_status check_donors(const lk_lbm_case *setup, const lk_lbm_plan *plan, lk_error *err)
{
    if (plan->explode_count != 512)
        return lk_fail(err, LK_ERR_CHECK, "%zu ghosts, not 512", plan->explode_count);
    const lk_lbm_explode_row *got = plan->explode;
    for (int j = 0; j < 32; j++)
        for (int i = 0; i < 40; i++) {
            if (!layer_of(i, j))
                continue;
            const lk_lbm_explode_row want = donor_of(setup, i, j);
            if (got->ghost != want.ghost || got->donor != want.donor ||
                got->tangential != want.tangential || got->ahead != want.ahead ||
                got->behind != want.behind)
                return lk_fail(err, LK_ERR_CHECK, "ghost (%d, %d) has a wrong row", i, j);
            got++;
        }
    return LK_OK;
}

void donors_follow_the_formulas(void **state)
{
    (void)state;
    for (int i = 0; i < TILINGS; i++) {
        const lk_lbm_case setup = example_case(LK_FLOAT32, root_tiles[i]);
        lk_lbm_plan plan;
        lk_assert_ok(lk_lbm_plan_make(&setup, &plan, LK_ERR));
        lk_assert_ok(check_donors(&setup, &plan, LK_ERR));
        plan.explode[511].donor++;
        lk_assert_fails(check_donors(&setup, &plan, LK_ERR), LK_ERR_CHECK, "ghost (39, 31)");
        lk_lbm_plan_free(&plan);
    }
    lk_gate_note("512 ghosts, their parents and the parents' neighbours, in four tilings");
}

static int kind_at(const lk_lbm_case *setup, int level, int i, int j)
{
    if (level == 0)
        return j == 0 || j == 23 || covered(setup, i, j) ? LK_LBM_OUTER_GHOST : LK_LBM_ACTIVE;
    if (layer_of(i, j))
        return layer_of(i, j) <= 2 ? LK_LBM_INNER_GHOST : LK_LBM_OUTER_GHOST;
    const double dx = 5.75 + i / 2.0 - 13.2, dy = 3.75 + j / 2.0 - 11.6;
    return dx * dx + dy * dy < 2.3 * 2.3 ? LK_LBM_OUTER_GHOST : LK_LBM_ACTIVE;
}

static lk_status check_kinds(const lk_lbm_case *setup, const lk_lbm_plan *plan, int level,
                             lk_error *err)
{
    const tiling t = tiling_of(setup, level);
    const int count = (level ? 32 : 24) / t.by * (t.nx / t.bx) * tile_size(t);
    if (plan->levels[level].kind_count != (size_t)count)
        return lk_fail(err, LK_ERR_CHECK, "level %d has %zu kinds, not %d", level,
                       plan->levels[level].kind_count, count);
    for (int index = 0; index < count; index++) {
        const int tile = index / tile_size(t), local = index % tile_size(t);
        const int x = tile % (t.nx / t.bx) * t.bx + local % (t.bx + 2) - 1;
        const int y = tile / (t.nx / t.bx) * t.by + local / (t.bx + 2) - 1;
        const bool halo = in_halo(t, (uint64_t)local);
        if (plan->levels[level].kinds[index] !=
            (halo ? LK_LBM_OUTER_GHOST : kind_at(setup, level, x, y)))
            return lk_fail(err, LK_ERR_CHECK, "level %d, %s (%d, %d) has the wrong kind", level,
                           halo ? "halo" : "cell", x, y);
    }
    return LK_OK;
}

void kinds_follow_the_formulas(void **state)
{
    (void)state;
    for (int i = 0; i < TILINGS; i++) {
        lk_lbm_case setup = example_case(LK_FLOAT32, root_tiles[i]);
        set_boundary(&setup, LK_LBM_SLOT);
        set_bodies(&setup, RESTING_BODY);
        lk_lbm_plan plan;
        lk_assert_ok(lk_lbm_plan_make(&setup, &plan, LK_ERR));
        for (int level = 0; level < 2; level++) {
            lk_assert_ok(check_kinds(&setup, &plan, level, LK_ERR));
            plan.levels[level].kinds[0] = LK_LBM_ACTIVE;
            lk_assert_fails(check_kinds(&setup, &plan, level, LK_ERR), LK_ERR_CHECK,
                            "halo (-1, -1)");
        }
        lk_lbm_plan_free(&plan);
    }
    lk_gate_note("every cell and halo entry of both levels, in four tilings");
}
