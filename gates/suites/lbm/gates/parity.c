/* The staged schedule has the oracle's bits, however it is tiled and stepped. */
#include "suite.h"

enum { GRIDS = 3 }; /* uniform, plain explosion, tangential explosion */

static lk_lbm_case setting(lk_dtype precision, int tiling, int number)
{
    lk_lbm_case setup = example_case(precision, root_tiles[tiling]);
    set_bodies(&setup, (body_setting)(number % BODY_SETTINGS));
    number /= BODY_SETTINGS;
    set_boundary(&setup, (lk_lbm_boundary)(number % BOUNDARIES));
    number /= BOUNDARIES;
    setup.refined = number % GRIDS != 0;
    setup.tile_count = 1 + setup.refined;
    setup.explosion = number % GRIDS == 1 ? LK_LBM_PLAIN : LK_LBM_TANGENTIAL;
    setup.collision = number / GRIDS ? LK_LBM_BGK : LK_LBM_MRT;
    return setup;
}

void every_setting_equals_the_oracle(void **state)
{
    const lk_dtype precision = *(const lk_dtype *)*state;
    const lk_parity_plan steps = {lk_gate_on_gpu() ? 6 : 2, 1};
    unsigned cases = 0;
    uint64_t values = 0;
    for (int number = 0; number < BODY_SETTINGS * BOUNDARIES * GRIDS * 2; number++)
        for (int tiling = 0; tiling < TILINGS; tiling++) {
            const lk_lbm_case setup = setting(precision, tiling, number);
            lk_parity_outcome outcome;
            lk_error fault;
            lk_assert(parity_of(&setup, NULL, steps, &outcome, &fault) == LK_OK,
                      "%s, %s, %s, %d bodies, root tile %d x %d: %s",
                      setup.collision ? "BGK" : "MRT", boundary_names[setup.boundary],
                      !setup.refined    ? "uniform"
                      : setup.explosion ? "plain"
                                        : "tangential",
                      setup.body_count, setup.tiles[0].rows, setup.tiles[0].columns, fault.message);
            cases++;
            values += outcome.values;
        }
    lk_gate_note("%u cases, %" PRIu64 " steps each, %" PRIu64 " values", cases, steps.steps,
                 values);
}

static lk_lbm_case busy_case(lk_dtype precision, lk_lbm_boundary boundary)
{
    lk_lbm_case setup = example_case(precision, root_tiles[1]);
    set_boundary(&setup, boundary);
    set_bodies(&setup, SEVERAL_BODIES);
    return setup;
}

/* Takes `calls` times `steps` steps, and destroys the solver. */
static uint64_t checksum_after(lk_lbm *lbm, int calls, uint64_t steps)
{
    for (int call = 0; call < calls; call++)
        lk_assert_ok(lk_lbm_step(lbm, steps, LK_ERR));
    const uint64_t checksum = checksum_of(lbm);
    lk_lbm_destroy(lbm);
    return checksum;
}

void batching_changes_no_bit(void **state)
{
    (void)state;
    for (int fused = 0; fused < 2; fused++) {
        lk_lbm_case setup = busy_case(LK_FLOAT32, LK_LBM_CHANNEL);
        setup.schedule = fused ? LK_LBM_FUSED : LK_LBM_STAGED;
        setup.refined = !fused; /* so that it takes deep passes */
        setup.tile_count = 1 + setup.refined;
        const uint64_t at_once = checksum_after(new_solver(&setup, NULL), 1, 9);
        assert_int_equal(checksum_after(new_solver(&setup, NULL), 9, 1), at_once);
        assert_int_not_equal(checksum_after(new_solver(&setup, NULL), 8, 1), at_once);
    }
    lk_gate_note("step(9) equals 9 x step(1) and not 8 x step(1), staged and fused");
}

void snapshot_resumes_to_the_same_bits(void **state)
{
    (void)state;
    for (int fused = 0; fused < 2; fused++) {
        lk_lbm_case setup = busy_case(LK_FLOAT32, LK_LBM_CHANNEL);
        setup.schedule = fused ? LK_LBM_FUSED : LK_LBM_STAGED;
        lk_lbm *first = new_solver(&setup, NULL), *second = new_solver(&setup, NULL),
               *late = new_solver(&setup, NULL);
        lk_arrays snapshot = {0};
        lk_assert_ok(lk_lbm_step(first, 3, LK_ERR));
        lk_assert_ok(lk_lbm_snapshot(first, &snapshot, LK_ERR));
        lk_assert_ok(lk_lbm_step(second, 2, LK_ERR));
        lk_assert_ok(lk_lbm_restore(second, &snapshot, LK_ERR));
        assert_int_equal(lk_lbm_step_count(second), 3);
        assert_int_equal(lk_lbm_engine_of(second)->current[0], 1);

        /* Negative control: the inflow's ramp depends on the clock. */
        *(uint64_t *)lk_arrays_find(&snapshot, "clock")->data += 2;
        lk_assert_ok(lk_lbm_restore(late, &snapshot, LK_ERR));
        lk_arrays_free(&snapshot);
        const uint64_t unbroken = checksum_after(first, 1, 2);
        assert_int_equal(checksum_after(second, 1, 2), unbroken);
        assert_int_not_equal(checksum_after(late, 1, 2), unbroken);
    }
    lk_gate_note("restored at step 3, staged and fused; a wrong clock gives other bits");
}

static void check_goldens(bool on_oracle)
{
    for (int number = 0; number < 2 * BOUNDARIES; number++) {
        const lk_dtype precision = number < BOUNDARIES ? LK_FLOAT32 : LK_FLOAT64;
        const lk_lbm_case setup = busy_case(precision, (lk_lbm_boundary)(number % BOUNDARIES));
        char name[64];
        snprintf(name, sizeof name, "%s-%s", boundary_names[setup.boundary],
                 lk_dtype_name(precision));
        lk_gate_golden(
            name, checksum_after(on_oracle ? new_oracle(&setup) : new_solver(&setup, NULL), 1, 20));
    }
    lk_gate_note("%d checksums of raw storage and forces after 20 steps", 2 * BOUNDARIES);
}

void device_gives_the_goldens(void **state)
{
    (void)state;
    check_goldens(false);
}

void oracle_gives_the_goldens(void **state)
{
    (void)state;
    check_goldens(true);
}
