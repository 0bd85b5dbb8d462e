#include <lockstep/assert.h>
#include <lockstep/euler.h>

#include <math.h>

static const lk_euler_shape shape = {3, 3, 1, LK_FLOAT64};

static lk_euler_batch *seeded(lk_euler_layout layout, size_t first, size_t count)
{
    lk_euler_batch *batch = NULL;
    lk_assert_ok(lk_euler_batch_create(shape, layout, count, &batch, LK_ERR));
    batch->first = first;
    lk_euler_batch_seed(batch, 5, 0.9);
    return batch;
}

static double input(const lk_euler_batch *batch, size_t patch, size_t volume, int unknown)
{
    return lk_euler_get(batch->input, lk_euler_index(batch, batch->input, patch, volume, unknown));
}

static void a_patch_is_the_same_in_any_share_and_unlike_its_neighbour(void **state)
{
    (void)state;
    lk_euler_batch *whole = seeded(LK_EULER_AOS, 0, 70), *part = seeded(LK_EULER_SOA, 66, 2);
    assert_memory_equal(whole->patches + 66, part->patches, 2 * sizeof *part->patches);
    assert_true(part->patches[0].dt != part->patches[1].dt);
    assert_true(part->patches[0].size != part->patches[1].size);
    for (size_t volume = 0; volume < lk_euler_volumes(shape, 1); volume++)
        for (int k = 0; k < 6; k++) {
            assert_true(input(whole, 67, volume, k) == input(part, 1, volume, k));
            assert_true(input(part, 0, volume, k) != input(part, 1, volume, k));
        }
    lk_euler_batch_destroy(whole);
    lk_euler_batch_destroy(part);
}

static void a_seeded_step_changes_every_patch_by_far_more_than_round_off(void **state)
{
    (void)state;
    lk_euler_batch *batch = seeded(LK_EULER_AOS, 0, 50);
    lk_euler *solver = NULL;
    lk_assert_ok(lk_euler_create((lk_euler_variant){0}, batch, NULL, &solver, LK_ERR));
    assert_true(isnan(lk_euler_get(batch->output, 0)) &&
                isnan(lk_euler_get(batch->eigenvalues, 0)));
    lk_assert_ok(lk_euler_apply(solver, LK_ERR));
    for (size_t patch = 0; patch < batch->count; patch++) {
        double change = 0;
        for (size_t x = 0; x < 3; x++)
            for (int k = 0; k < 5; k++) {
                const size_t at = lk_euler_index(batch, batch->output, patch, x, k);
                change = fmax(
                    change, fabs(lk_euler_get(batch->output, at) - input(batch, patch, 31 + x, k)));
            }
        lk_assert(change > 0.02 && change < 2, "the first row of patch %zu changed by %g", patch,
                  change);
    }
    lk_euler_destroy(solver);
    lk_euler_batch_destroy(batch);
}

static void places_are_named_alike_in_both_layouts(void **state)
{
    (void)state;
    const char *const words[] = {
        "patch 11, volume (2, 0, 1), density", "patch 11, volume (2, 0, 1), y momentum",
        "patch 11, volume (2, 0, 1), energy", "patch 11, volume (2, 0, 1), auxiliary value 0"};
    const int unknowns[] = {0, 2, 4, 5};
    for (size_t i = 0; i < 2 * LK_COUNT(words); i++) {
        lk_euler_batch *batch = seeded((lk_euler_layout)(i % 2), 10, 3);
        char place[96];
        lk_euler_place(batch, batch->output,
                       lk_euler_index(batch, batch->output, 1, 11, unknowns[i / 2]), place,
                       sizeof place);
        assert_string_equal(place, words[i / 2]);
        lk_euler_batch_destroy(batch);
    }
}

static void impossible_batches_and_grids_are_refused(void **state)
{
    (void)state;
    const struct {
        lk_euler_shape shape;
        size_t count;
        const char *words;
    } cases[] = {{{1, 4, 0, LK_FLOAT64}, 1, "2 or 3, not 1"},
                 {{2, 0, 0, LK_FLOAT64}, 1, "positive, not 0"},
                 {{2, 4, -1, LK_FLOAT64}, 1, "-1 auxiliary"},
                 {{2, 4, 0, LK_INT32}, 1, "precision"},
                 {{3, INT32_MAX, 0, LK_FLOAT32}, 1, "the limit is"},
                 {shape, 0, "not 0"},
                 {shape, SIZE_MAX, "patches, not"}};
    for (size_t i = 0; i < LK_COUNT(cases); i++) {
        lk_euler_batch *batch = NULL;
        lk_assert_fails(
            lk_euler_batch_create(cases[i].shape, LK_EULER_AOS, cases[i].count, &batch, LK_ERR),
            LK_ERR_ARGUMENT, cases[i].words);
        assert_null(batch);
    }
    lk_stepper box;
    lk_euler_grid grid = {shape, {2, 0, 1}, {0.01, 1}};
    const lk_array start = lk_array_view("start", LK_FLOAT64, 1, (size_t[]){1}, &(double){0});
    lk_assert_fails(
        lk_euler_domain_create(&grid, &start, (lk_euler_variant){0}, NULL, &box, NULL, LK_ERR),
        LK_ERR_ARGUMENT, "2 x 0 x 1");
    grid.tiles[1] = 1;
    lk_assert_fails(
        lk_euler_domain_create(&grid, &start, (lk_euler_variant){0}, NULL, &box, NULL, LK_ERR),
        LK_ERR_ARGUMENT, "[3, 3, 6, 6]");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_patch_is_the_same_in_any_share_and_unlike_its_neighbour),
        cmocka_unit_test(a_seeded_step_changes_every_patch_by_far_more_than_round_off),
        cmocka_unit_test(places_are_named_alike_in_both_layouts),
        cmocka_unit_test(impossible_batches_and_grids_are_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
