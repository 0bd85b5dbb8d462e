/* Statuses, arrays and random numbers. */
#include <lockstep/array.h>
#include <lockstep/random.h>

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

static lk_error err;

static void errors_keep_their_status_and_gain_prefixes(void **state)
{
    (void)state;
    assert_int_equal(lk_fail(&err, LK_ERR_INPUT, "found %d", 7), LK_ERR_INPUT);
    lk_error_prefix(&err, "line %d", 3);
    lk_error_set(&err, err.status, "%s (%s)", err.message, "100%");
    assert_string_equal(err.message, "line 3: found 7 (100%)");
    assert_int_equal(err.status, LK_ERR_INPUT);

    lk_error_prefix(&err, "%5000d", 1);
    assert_int_equal(strlen(err.message), sizeof err.message - 1);
    assert_int_equal(lk_fail(NULL, LK_ERR_IO, "nobody listens"), LK_ERR_IO);
    lk_error_prefix(NULL, "nor here");
}

static void only_success_exits_with_zero(void **state)
{
    (void)state;
    static const int codes[] = {[LK_OK] = 0,         [LK_ERR_CHECK] = 1, [LK_ERR_ARGUMENT] = 2,
                                [LK_ERR_INPUT] = 2,  [LK_ERR_IO] = 2,    [LK_ERR_MEMORY] = 3,
                                [LK_ERR_DEVICE] = 3, [LK_ERR_STATE] = 3, [LK_ERR_UNAVAILABLE] = 3};
    for (size_t status = 0; status < LK_COUNT(codes); status++)
        assert_int_equal(lk_status_exit_code((lk_status)status), codes[status]);
}

static void type_names_agree_with_their_sizes(void **state)
{
    (void)state;
    for (lk_dtype dtype = 0; dtype < LK_DTYPE_COUNT; dtype++) {
        const char *name = lk_dtype_name(dtype);
        char bits[8];
        snprintf(bits, sizeof bits, "%zu", 8 * lk_dtype_size(dtype));
        assert_string_equal(dtype == LK_BOOL ? "8" : name + strcspn(name, "0123456789"), bits);
    }
}

static void places_count_in_c_order_and_fit_their_buffer(void **state)
{
    (void)state;
    static const char *const axes[] = {"q", "y", "x"};
    lk_array array = lk_array_view("f", LK_FLOAT32, 3, (size_t[]){9, 5, 7}, NULL);
    assert_int_equal(lk_array_bytes(&array), 9 * 5 * 7 * 4);
    char text[32];
    lk_array_place(&array, (8 * 5 + 3) * 7 + 6, text, sizeof text);
    assert_string_equal(text, "[8, 3, 6]");
    array.axes = axes;
    for (size_t size = 1; size <= 16; size++) {
        memset(text, '#', sizeof text);
        lk_array_place(&array, 7, text, size);
        assert_int_equal(strlen(text), size - 1);
        assert_memory_equal(text, "[q 0, y 1, x 0]", size - 1);
        assert_int_equal(text[size], '#');
    }
    array = lk_array_view("one", LK_BOOL, 0, NULL, NULL);
    assert_int_equal(lk_array_count(&array), 1);
    lk_array_place(&array, 0, text, sizeof text);
    assert_string_equal(text, "[]");
}

static void a_set_starts_as_nan_and_refuses_what_it_cannot_hold(void **state)
{
    (void)state;
    static lk_arrays set;
    lk_array *array = NULL;
    const size_t shape[LK_MAX_RANK + 1] = {3}, huge[] = {SIZE_MAX / 2, 3};
    assert_int_equal(lk_arrays_add(&set, "u", LK_FLOAT64, 1, shape, &array, &err), LK_OK);
    assert_true(isnan(((double *)array->data)[2]));
    assert_ptr_equal(lk_arrays_find(&set, "u"), array);
    assert_null(lk_arrays_find(&set, "U"));

    assert_int_equal(lk_arrays_add(&set, "v", LK_INT8, 2, huge, &array, &err), LK_ERR_ARGUMENT);
    assert_int_equal(lk_arrays_add(&set, "v", LK_INT8, LK_MAX_RANK + 1, shape, &array, &err),
                     LK_ERR_ARGUMENT);
    while (lk_arrays_add(&set, "empty", LK_INT8, 2, shape, &array, &err) == LK_OK)
        assert_int_equal(lk_array_count(array), 0);
    assert_int_equal(set.count, LK_MAX_ARRAYS);
    assert_non_null(strstr(err.message, "at most 64"));
    lk_arrays_free(&set);
    assert_int_equal(set.count, 0);
}

/* Golden results depend on this sequence. */
static void the_generator_is_splitmix64_and_can_jump(void **state)
{
    (void)state;
    lk_random random = {0};
    assert_int_equal(lk_random_next(&random), 0xe220a8397b1dcdafU);
    assert_int_equal(lk_random_next(&random), 0x6e789e6aa1b965f4U);
    assert_int_equal(lk_random_next(&random), 0x06c45d188009454fU);
    random = (lk_random){UINT64_MAX - 5};
    for (uint64_t draws = 0; draws < 100; draws++) {
        lk_random jumped = lk_random_at(UINT64_MAX - 5, draws);
        assert_int_equal(lk_random_next(&jumped), lk_random_next(&random));
    }
}

static void draws_fill_their_range_evenly(void **state)
{
    (void)state;
    lk_random random = {7};
    int integers[5] = {0}, reals[5] = {0};
    for (int i = 0; i < 50000; i++) {
        const uint64_t integer = lk_random_below(&random, 5);
        const double real = lk_random_uniform(&random, -2, 3);
        assert_true(integer < 5 && real >= -2 && real < 3);
        integers[integer % 5]++;
        reals[(size_t)(real + 2) % 5]++;
    }
    /* Four and a half standard deviations. */
    for (int bin = 0; bin < 5; bin++) {
        assert_true(integers[bin] >= 9600 && integers[bin] <= 10400);
        assert_true(reals[bin] >= 9600 && reals[bin] <= 10400);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(errors_keep_their_status_and_gain_prefixes),
        cmocka_unit_test(only_success_exits_with_zero),
        cmocka_unit_test(type_names_agree_with_their_sizes),
        cmocka_unit_test(places_count_in_c_order_and_fit_their_buffer),
        cmocka_unit_test(a_set_starts_as_nan_and_refuses_what_it_cannot_hold),
        cmocka_unit_test(the_generator_is_splitmix64_and_can_jump),
        cmocka_unit_test(draws_fill_their_range_evenly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
