/* The benchmark through its C API. cli/tests has the command and the planted kernels. */
#include <lockstep/assert.h>
#include <lockstep/euler_bench.h>
#include <lockstep/euler_oracle.h>
#include <lockstep/random.h>

#include <math.h>
#include <string.h>

typedef struct {
    lk_euler_bench *bench;
    lk_result *result;
    char calls[64]; /* a letter for each call of the kernel's functions */
} fixture;

static int set_up(void **state)
{
    static fixture f;
    f = (fixture){.result = lk_result_create("test")};
    *state = &f;
    return lk_euler_bench_create(NULL, &f.bench, NULL) != LK_OK;
}

static int tear_down(void **state)
{
    const fixture *f = *state;
    lk_euler_bench_destroy(f->bench);
    lk_result_destroy(f->result);
    return 0;
}

static void note(const lk_euler_call *call, char letter)
{
    char *calls = ((fixture *)call->context)->calls;
    calls[strlen(calls)] = letter;
}

#define NOTING(name, letter)                                                                       \
    static lk_status name(lk_euler_call *call, lk_error *err)                                      \
    {                                                                                              \
        (void)err;                                                                                 \
        note(call, letter);                                                                        \
        return LK_OK;                                                                              \
    }
NOTING(open_mine, 'o')
NOTING(load_mine, 'l')
NOTING(fetch_mine, 'f')

static lk_status update_mine(lk_euler_call *call, lk_error *err)
{
    (void)err;
    note(call, isnan(lk_euler_get(call->batch->output, 0)) ? 'U' : '!');
    lk_euler_oracle_update(call->batch);
    return LK_OK;
}

static void close_mine(lk_euler_call *call)
{
    note(call, 'c');
}

static void a_registered_kernel_is_checked_and_timed_beside_the_shipped(void **state)
{
    fixture *f = *state;
    const lk_euler_kernel mine = {"mine",    LK_EULER_SOA, false,      f,         open_mine,
                                  load_mine, update_mine,  fetch_mine, close_mine};
    lk_assert_ok(lk_euler_bench_register(f->bench, &mine, LK_ERR));
    lk_assert_ok(lk_euler_bench_select(f->bench, "Mine, inline-batched-serial", LK_ERR));
    const lk_euler_settings settings = {
        .shape = {2, 3, 1, LK_FLOAT32}, .patches = {3}, .samples = 2};
    lk_assert_ok(lk_euler_bench_run(f->bench, &settings, NULL, f->result, NULL, LK_ERR));
    assert_string_equal(f->calls, "olUflUflUfc");
    assert_int_equal(lk_result_count(f->result, LK_PASS), 3);
    assert_int_equal(lk_result_exit_code(f->result), 0);
}

static void bad_kernels_and_settings_are_refused(void **state)
{
    const fixture *f = *state;
    lk_euler_kernel kernel = {.name = "a,b", .update = update_mine};
    lk_assert_fails(lk_euler_bench_register(f->bench, &kernel, LK_ERR), LK_ERR_ARGUMENT,
                    "cannot name");
    kernel.name = "Device-batched-aos-copy";
    lk_assert_fails(lk_euler_bench_register(f->bench, &kernel, LK_ERR), LK_ERR_ARGUMENT, "already");
    kernel = (lk_euler_kernel){.name = "idle"};
    lk_assert_fails(lk_euler_bench_register(f->bench, &kernel, LK_ERR), LK_ERR_ARGUMENT,
                    "update function");

    lk_euler_settings settings = {.shape = {2, 3, 0, LK_FLOAT64}, .patches = {3}, .samples = 1};
    lk_assert_fails(lk_euler_bench_run(f->bench, &settings, NULL, f->result, NULL, LK_ERR),
                    LK_ERR_ARGUMENT, "needs a stream");
    settings.accuracy = NAN;
    lk_assert_fails(lk_euler_bench_run(f->bench, &settings, NULL, f->result, NULL, LK_ERR),
                    LK_ERR_ARGUMENT, "accuracy");
}

/* Also shows that no shipped loop computes on lanes that hold no volume. */
static void host_variants_equal_the_oracle_on_random_shapes_with_traps_on(void **state)
{
    const fixture *f = *state;
    lk_assert_ok(lk_euler_bench_select(f->bench, "serial", LK_ERR));
    lk_random random = {11};
    enum { SHAPES = 32 };
    for (int i = 0; i < SHAPES; i++) {
        lk_euler_settings settings = {
            .samples = 1, .cfl = 1, .trap_fpe = true, .seed = (uint64_t)i};
        settings.shape.dims = 2 + i % 2;
        settings.shape.dtype = i / 2 % 2 ? LK_FLOAT32 : LK_FLOAT64;
        settings.shape.patch_size = 1 + (int)lk_random_below(&random, i % 2 ? 11 : 40);
        settings.shape.aux = (int)lk_random_below(&random, 3);
        settings.patches[0] = 1 + lk_random_below(&random, 3);
        lk_assert_ok(lk_euler_bench_run(f->bench, &settings, NULL, f->result, NULL, LK_ERR));
        if (lk_result_count(f->result, LK_FAIL))
            lk_result_print(f->result, stdout);
        lk_assert(lk_result_exit_code(f->result) == 0, "shape %d failed", i);
    }
    assert_int_equal(lk_result_count(f->result, LK_PASS), 12 * SHAPES);
}

static void shares_cover_every_item_once_and_the_last_takes_the_remainder(void **state)
{
    (void)state;
    for (size_t total = 0; total < 20; total++)
        for (int size = 1; size < 7; size++) {
            size_t next = 0;
            for (int rank = 0; rank < size; rank++) {
                const lk_share share = lk_ranks_share(total, rank, size);
                assert_int_equal(share.first, next);
                assert_true(rank == size - 1 || share.count == total / (size_t)size);
                next += share.count;
            }
            assert_int_equal(next, total);
        }
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_registered_kernel_is_checked_and_timed_beside_the_shipped),
        TEST(bad_kernels_and_settings_are_refused),
        TEST(host_variants_equal_the_oracle_on_random_shapes_with_traps_on),
        TEST(shares_cover_every_item_once_and_the_last_takes_the_remainder)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
