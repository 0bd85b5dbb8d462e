/* Cases that must not reach the device. */
#include "suite.h"

static lk_status create_from(const char *tiles, lk_lbm **solver, lk_error *err)
{
    char text[256];
    snprintf(text, sizeof text,
             "{\"grid\": [24, 32], \"tau\": 0.56, \"patch\": {\"x0\": 8, \"y0\": 6, \"x1\": 24, "
             "\"y1\": 18}%s%s}",
             *tiles ? ", \"tiles\": " : "", tiles);
    lk_json_file file;
    lk_lbm_case setup;
    lk_lbm_case_from_json(lk_json_parse(&file, "case.json", text), LK_LBM_STAGED, &setup);
    LK_TRY(lk_json_close(&file, err));
    return lk_lbm_create(&setup, solver, err);
}

void bad_tiles_are_refused_before_any_call(void **state)
{
    (void)state;
    static const char *const bad[][2] = {
        {"", "\"tiles\": [[24, 32], [32, 40]]"},
        {"[[12, 8]]", "tiles: 1 given"},
        {"[[12, 8], [16, 20], [1, 1]]", "tiles: 3 given"},
        {"null", "tiles: expected an array"},
        {"[null, [16, 20]]", "tiles[0]"},
        {"[[12, 8], [16]]", "tiles[1]"},
        {"[[12, 8, 1], [16, 20]]", "tiles[0]"},
        {"[12, 8]", "tiles[0]"},
        {"[[12, 8.5], [16, 20]]", "tiles[0][1]"},
        {"[[true, 8], [16, 20]]", "tiles[0][0]"},
        {"[[12, 8], [0, 20]]", "tiles[1][0]"},
        {"[[12, -8], [16, 20]]", "tiles[0][1]"},
        {"[[12, 8], [16, 16]]", "tiles[1]: [16, 16] does not divide the level's [32, 40]"}};
    const lk_mock *mock = lk_gate_mock();
    lk_gate_mock_reset((lk_mock_options){.record = true});
    lk_lbm *solver = NULL;
    for (size_t i = 0; i < LK_COUNT(bad); i++)
        lk_assert_fails(create_from(bad[i][0], &solver, LK_ERR), LK_ERR_INPUT, bad[i][1]);

    lk_lbm_case setup = example_case(LK_FLOAT32, (lk_lbm_tile){5, 8});
    lk_assert_fails(lk_lbm_create(&setup, &solver, LK_ERR), LK_ERR_ARGUMENT, "does not divide");
    setup.tiles[0].rows = 0;
    lk_assert_fails(lk_lbm_create(&setup, &solver, LK_ERR), LK_ERR_ARGUMENT, "not positive");
    setup.tile_count = 0;
    lk_assert_fails(lk_lbm_create(&setup, &solver, LK_ERR), LK_ERR_ARGUMENT,
                    "[[24, 32], [32, 40]]");
    assert_null(solver);
    lk_assert_no_calls(mock);

    /* The suggested tiles work, and the record does show the calls that they lead to. */
    lk_assert_ok(create_from("[[24, 32], [32, 40]]", &solver, LK_ERR));
    lk_assert_fails(lk_contract_no_calls(LK_RECORD(mock), LK_ERR), LK_ERR_CHECK,
                    "expected no driver call, found");
    lk_lbm_destroy(solver);
    lk_gate_note("%zu case files and 3 cases in C", LK_COUNT(bad));
}

void too_large_case_is_refused_before_allocating(void **state)
{
    (void)state;
    for (int fused = 0; fused < 2; fused++) {
        lk_gate_mock_reset((lk_mock_options){.device_memory = 1 << 26});
        lk_lbm_case setup = lk_lbm_case_default(1024, 1024, 0.6);
        setup.schedule = fused ? LK_LBM_FUSED : LK_LBM_STAGED;
        lk_lbm_case_whole_tiles(&setup);
        lk_lbm *solver = NULL;
        lk_assert_fails(lk_lbm_create(&setup, &solver, LK_ERR), LK_ERR_MEMORY, "needs 0.07 GiB");
        assert_int_equal(lk_gate_mock()->record().allocations, 0);

        setup.ny = setup.tiles[0].rows = 16;
        lk_assert_ok(lk_lbm_create(&setup, &solver, LK_ERR));
        lk_lbm_destroy(solver);
    }
    lk_gate_note("72 MiB of populations on a device of 64, staged and fused");
}
