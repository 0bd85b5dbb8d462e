/* Negative controls: defects that are run through the real kernels, and that parity must catch. */
#include "suite.h"

#include <math.h>
#include <string.h>

/* The example's stages without a body. */
enum { EXPLODE = 0, ROOT_HALO = 5, COALESCE = 6, ROOT_STEP = 7 };

static const lk_parity_plan two_steps = {2, 1};

void move_stage(lk_lbm_plan *plan, size_t from, size_t to)
{
    const lk_lbm_stage moved = plan->stages[from];
    for (; from < to; from++)
        plan->stages[from] = plan->stages[from + 1];
    for (; from > to; from--)
        plan->stages[from] = plan->stages[from - 1];
    plan->stages[to] = moved;
}

/* Calls `edit` on each coalesce row with its direction and its source cell, and keeps those for
 * which it returns true. */
static void edit_rows(lk_lbm_plan *plan,
                      bool edit(lk_lbm_coalesce_row *row, lk_lbm_layout root, int x, int y, int q))
{
    const lk_lbm_layout root = plan->levels[0].layout;
    const int across = root.nx / root.tile.columns;
    size_t kept = 0;
    for (size_t i = 0; i < plan->coalesce_count; i++) {
        lk_lbm_coalesce_row row = plan->coalesce[i];
        const int plane = (int)(row.target / root.plane), local = (int)(row.target % root.plane),
                  tile = plane / LK_LBM_Q;
        if (edit(&row, root, tile % across * root.tile.columns + local % root.pitch - 1,
                 tile / across * root.tile.rows + local / root.pitch - 1, plane % LK_LBM_Q))
            plan->coalesce[kept++] = row;
    }
    plan->coalesce_count = kept;
}

static bool has_covered_source(lk_lbm_coalesce_row *row, lk_lbm_layout root, int x, int y, int q)
{
    (void)row, (void)root, (void)q;
    return lk_lbm_in_box((lk_lbm_box){8, 6, 24, 18}, x, y);
}

void drop_grazing_rows(lk_lbm_plan *plan)
{
    edit_rows(plan, has_covered_source);
    assert_int_equal(plan->coalesce_count, 172 - 8);
}

static bool aim_at_the_source(lk_lbm_coalesce_row *row, lk_lbm_layout root, int x, int y, int q)
{
    row->target = lk_lbm_slot(root, x, y) + (uint64_t)q * root.plane;
    return true;
}

static void stage_at_the_source(lk_lbm_plan *plan)
{
    edit_rows(plan, aim_at_the_source);
}

static void copy_halos_late(lk_lbm_plan *plan)
{
    move_stage(plan, ROOT_HALO, COALESCE);
}

static void coalesce_first(lk_lbm_plan *plan)
{
    move_stage(plan, ROOT_HALO, 0);
    move_stage(plan, COALESCE, 1);
}

static lk_status parity_with(void plant(lk_lbm_plan *), int tiling, lk_error *err)
{
    const lk_lbm_case setup = example_case(LK_FLOAT64, root_tiles[tiling]);
    lk_lbm_plan plan;
    lk_assert_ok(lk_lbm_plan_make(&setup, &plan, LK_ERR));
    plant(&plan);
    const lk_status status = parity_of(&setup, &plan, two_steps, NULL, err);
    lk_lbm_plan_free(&plan);
    return status;
}

/* With one root tile no target is in a halo, and such a defect does no harm. With more, the
 * receivers pull the NaN of covered cells. */
static void needs_halos_to_show(void plant(lk_lbm_plan *))
{
    lk_assert_ok(parity_with(plant, 0, LK_ERR));
    for (int tiling = 1; tiling < TILINGS; tiling++) {
        lk_error fault;
        lk_assert(parity_with(plant, tiling, &fault) == LK_ERR_CHECK &&
                      strstr(fault.message, "step 1: level0") && strstr(fault.message, "NaN"),
                  "tiling %d: not caught as NaN on the root level in step 1", tiling);
    }
    lk_gate_note(
        "caught in step 1 with root tiles 12 x 8, 3 x 4 and 1 x 1; harmless with one tile");
}

void late_halo_copy_is_caught(void **state)
{
    (void)state;
    needs_halos_to_show(copy_halos_late);
}

void staging_at_the_source_is_caught(void **state)
{
    (void)state;
    needs_halos_to_show(stage_at_the_source);
}

void missing_grazing_rows_are_caught(void **state)
{
    (void)state;
    lk_error fault;
    for (int tiling = 0; tiling < TILINGS; tiling++) {
        assert_int_equal(parity_with(drop_grazing_rows, tiling, &fault), LK_ERR_CHECK);
        lk_assert(strstr(fault.message, "step 1: level0") && strstr(fault.message, "[y 5, x 8,"),
                  "not caught at the patch's first corner: %s", fault.message);
    }
    lk_gate_note("caught in step 1, beside the first corner of the patch, in four tilings");
}

/* The patch's raw storage after one run through the plan. */
static void fine_storage(const lk_lbm_case *setup, const lk_lbm_plan *plan, lk_arrays *raw)
{
    lk_lbm *solver = new_solver(setup, plan);
    lk_assert_ok(lk_lbm_step(solver, 1, LK_ERR));
    lk_assert_ok(lk_lbm_download_raw(solver, raw, LK_ERR));
    lk_lbm_destroy(solver);
}

void late_explosion_is_caught(void **state)
{
    (void)state;
    lk_assert_fails(parity_with(coalesce_first, 0, LK_ERR), LK_ERR_CHECK, "step 1");

    /* What the ghosts are given by an explosion after the coalescence, and by one before it. */
    lk_lbm_case setup = example_case(LK_FLOAT64, root_tiles[0]);
    setup.explosion = LK_LBM_PLAIN;
    lk_lbm_plan plan;
    lk_arrays late = {0}, in_time = {0};
    lk_assert_ok(lk_lbm_plan_make(&setup, &plan, LK_ERR));
    plan.stages[ROOT_STEP] = plan.stages[EXPLODE];
    fine_storage(&setup, &plan, &late);
    plan.stages[COALESCE] = plan.stages[EXPLODE];
    fine_storage(&setup, &plan, &in_time);
    lk_difference difference;
    lk_assert_fails(lk_compare(&late.items[1], &in_time.items[1], NULL, &difference, LK_ERR),
                    LK_ERR_CHECK, "level1: values differ in 32 of");
    assert_int_equal(difference.mismatches, 32);
    lk_arrays_free(&late);
    lk_arrays_free(&in_time);
    lk_lbm_plan_free(&plan);
    lk_gate_note("caught in step 1; it corrupts %" PRIu64 " reads", difference.mismatches);
}

void stale_covered_value_is_caught(void **state)
{
    (void)state;
    const lk_lbm_case setup = example_case(LK_FLOAT32, root_tiles[0]);
    lk_lbm_plan plan;
    lk_assert_ok(lk_lbm_plan_make(&setup, &plan, LK_ERR));
    /* This covered cell now keeps values where it should get NaN. */
    plan.levels[0].kinds[lk_lbm_slot(plan.levels[0].layout, 8, 10)] = LK_LBM_INNER_GHOST;
    lk_lbm *solver = new_solver(&setup, &plan), *oracle = new_oracle(&setup);
    lk_assert_fails(step_both(solver, oracle, two_steps, NULL, LK_ERR), LK_ERR_CHECK,
                    "[y 10, x 8,");

    lk_arrays got = {0}, want = {0};
    lk_assert_ok(lk_lbm_download(solver, &got, LK_ERR));
    lk_assert_ok(lk_lbm_download(oracle, &want, LK_ERR));
    lk_assert_parity(&got, &want);
    lk_arrays_free(&got);
    lk_arrays_free(&want);
    lk_lbm_destroy(solver);
    lk_lbm_destroy(oracle);
    lk_lbm_plan_free(&plan);
    lk_gate_note("raw storage shows it, and the masked download does not");
}

enum { ALTERED = (3 * 32 + 5) * LK_LBM_Q + 7 };

/* Returns the value that was there. */
static float plant_value(lk_lbm *lbm, float value)
{
    lk_arrays snapshot = {0};
    lk_assert_ok(lk_lbm_snapshot(lbm, &snapshot, LK_ERR));
    float *values = snapshot.items[0].data;
    const float before = values[ALTERED];
    values[ALTERED] = value;
    lk_assert_ok(lk_lbm_restore(lbm, &snapshot, LK_ERR));
    lk_arrays_free(&snapshot);
    return before;
}

void altered_values_are_caught(void **state)
{
    (void)state;
    const lk_lbm_case setup = example_case(LK_FLOAT32, root_tiles[1]);
    lk_lbm *solver = new_solver(&setup, NULL), *oracle = new_oracle(&setup);
    lk_assert_ok(step_both(solver, oracle, two_steps, NULL, LK_ERR));
    const float right = plant_value(oracle, 0);
    uint32_t bits;
    float flipped;
    memcpy(&bits, &right, sizeof bits);
    bits ^= 1;
    memcpy(&flipped, &bits, sizeof bits);

    const struct {
        float got, want;
        const char *place, *words;
    } defects[] = {{flipped, right, "[y 3, x 5, direction 7]", "1 ULP"},
                   {-0.0F, 0.0F, "[y 3, x 5, direction 7]", "0x80000000"},
                   {INFINITY, INFINITY, "[y 3, x 5, direction 7]", "infinit"},
                   {NAN, NAN, "level 0, cell (5, 3)", "not finite"}};
    for (size_t i = 0; i < LK_COUNT(defects); i++) {
        plant_value(solver, defects[i].got);
        plant_value(oracle, defects[i].want);
        lk_error fault = {0};
        lk_assert(step_both(solver, oracle, two_steps, NULL, &fault) == LK_ERR_CHECK &&
                      strstr(fault.message, defects[i].place) &&
                      strstr(fault.message, defects[i].words),
                  "%g for %g was not caught as \"%s\": %s", defects[i].got, defects[i].want,
                  defects[i].words, fault.message);
    }
    plant_value(solver, right);
    plant_value(oracle, right);
    lk_assert_ok(step_both(solver, oracle, two_steps, NULL, LK_ERR));
    lk_lbm_destroy(solver);
    lk_lbm_destroy(oracle);
    lk_gate_note("a flipped last bit, -0 for +0, and an infinity or a NaN on both sides");
}

void fused_gates_reject_altered_kernels(void **state)
{
    (void)state;
    const char *const fp32 = "fused_equals_the_oracle_on_seeded_cases.fp32",
                      *const fp64 = "fused_equals_the_oracle_on_seeded_cases.fp64",
                      *const graphs = "fused_graphs_keep_every_force",
                      *const readings = "fused_force_may_be_read_after_every_step";
    const lk_gate_mutant mutants[] = {
        {fp32, "lk_lbm_march_kernel", "fma.rn.f32", "fma.rz.f32", ": level0"},
        {fp32, "lk_lbm_cached_march_kernel", "shfl.sync.up", "shfl.sync.down", ": level0"},
        {fp32, "lk_lbm_single_kernel", "fma.rn.f32", "fma.rz.f32", ": level0"},
        {fp64, "lk_lbm_fixup_kernel", "fma.rn.f64", "fma.rz.f64", ": level0"},
        {fp64, "lk_lbm_enter_kernel", "fma.rn.f64", "fma.rz.f64", ": level"},
        {fp64, "lk_lbm_leave_kernel", "add.rn.f64", "add.rz.f64", ": level"},
        {graphs, "lk_lbm_force_kernel", "add.rn.f64", "add.rz.f64", "force"},
        {readings, "lk_lbm_foresee_kernel", "add.rn.f64", "add.rz.f64", ": force"}};
    for (size_t i = 0; i < LK_COUNT(mutants); i++)
        lk_gate_rejects_mutant(&mutants[i]);
    lk_gate_note("another rounding, or the wrong neighbour, in each of %zu kernels",
                 LK_COUNT(mutants));
}
