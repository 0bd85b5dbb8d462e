#include <lockstep/compare.h>
#include <lockstep/random.h>

#include <float.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static lk_difference found;
static lk_error err;

static lk_status compare_as(lk_dtype dtype, size_t count, void *got, void *want,
                            lk_tolerance tolerance)
{
    const lk_array a = lk_array_view("f", dtype, 1, &count, got);
    const lk_array b = lk_array_view("f", dtype, 1, &count, want);
    return lk_compare(&a, &b, &tolerance, &found, &err);
}

static bool doubles_pass(double got, double want, lk_tolerance tolerance)
{
    return compare_as(LK_FLOAT64, 1, &got, &want, tolerance) == LK_OK;
}

static const lk_tolerance parity = {0};

static void parity_needs_the_same_bits_and_no_infinity(void **state)
{
    (void)state;
    assert_true(doubles_pass(1.5, 1.5, parity));
    assert_false(doubles_pass(-0.0, 0.0, parity));
    assert_false(doubles_pass(nextafter(1.5, 2), 1.5, parity));
    assert_false(doubles_pass(INFINITY, INFINITY, parity));
    assert_int_equal(found.infinities.count, 1);
    assert_false(doubles_pass(NAN, 1.5, parity));
    assert_int_equal(found.nan_mask.count, 1);
    assert_int_equal(found.values.count, 0);
}

static void nothing_and_nothing_but_nan_do_not_pass(void **state)
{
    (void)state;
    assert_false(doubles_pass(NAN, NAN, parity));
    assert_non_null(strstr(err.message, "all 1 values are NaN"));
    assert_int_equal(compare_as(LK_FLOAT64, 0, NULL, NULL, parity), LK_ERR_CHECK);
    const lk_arrays none = {0};
    assert_int_equal(lk_compare_sets(&none, &none, NULL, NULL, &err), LK_ERR_CHECK);
}

static void tolerances_hold_at_their_edge_and_never_cover_non_finite_values(void **state)
{
    (void)state;
    const double two_up = nextafter(nextafter(1, 2), 2);
    assert_true(doubles_pass(two_up, 1, (lk_tolerance){.ulp = 2}));
    assert_false(doubles_pass(two_up, 1, (lk_tolerance){.ulp = 1}));
    assert_true(doubles_pass(-0.0, 0.0, (lk_tolerance){.ulp = 1}));
    assert_false(doubles_pass(-DBL_TRUE_MIN, DBL_TRUE_MIN, (lk_tolerance){.ulp = 1}));
    assert_true(doubles_pass(3, 4, (lk_tolerance){.rtol = 0.25}));
    assert_false(doubles_pass(4, 3, (lk_tolerance){.rtol = 0.25}));
    assert_true(doubles_pass(4, 3, (lk_tolerance){.rtol = 0.25, .atol = 0.25}));

    const lk_tolerance widest = {UINT64_MAX, DBL_MAX, DBL_MAX, true};
    assert_true(doubles_pass(INFINITY, INFINITY, widest));
    assert_false(doubles_pass(INFINITY, -INFINITY, widest));
    assert_false(doubles_pass(DBL_MAX, INFINITY, widest));
    assert_false(doubles_pass(NAN, 1, widest));
    assert_false(doubles_pass(1, 1, (lk_tolerance){.rtol = NAN}));
    assert_int_equal(err.status, LK_ERR_ARGUMENT);
}

static void integers_are_exact_and_take_no_ulp(void **state)
{
    (void)state;
    int64_t a = INT64_MAX, b = INT64_MAX - 1;
    assert_int_equal(compare_as(LK_INT64, 1, &a, &b, (lk_tolerance){.ulp = 4}), LK_ERR_CHECK);
    assert_int_equal(compare_as(LK_INT64, 1, &a, &b, (lk_tolerance){.atol = 0.5}), LK_ERR_CHECK);
    assert_int_equal(compare_as(LK_INT64, 1, &a, &b, (lk_tolerance){.atol = 1}), LK_OK);
    int8_t low = -128, high = 127;
    assert_int_equal(compare_as(LK_INT8, 1, &low, &high, parity), LK_ERR_CHECK);
    assert_int_equal(found.max_ulp, 255);
    assert_non_null(strstr(err.message, "-128 against 127"));
    uint8_t yes = 1, no = 0;
    assert_int_equal(compare_as(LK_BOOL, 1, &yes, &no, (lk_tolerance){.atol = 9}), LK_ERR_CHECK);
}

static void a_nan_in_one_part_does_not_hide_the_other(void **state)
{
    (void)state;
    float got[] = {1, 2, NAN, 3}, want[] = {1, 2, NAN, 4};
    assert_int_equal(compare_as(LK_COMPLEX64, 2, got, want, (lk_tolerance){.atol = 0.5}),
                     LK_ERR_CHECK);
    assert_int_equal(found.values.first.index, 1);
}

static void the_message_gives_first_and_worst_with_their_bits(void **state)
{
    (void)state;
    float got[] = {1, 2, 3, 4, 5, 6}, want[] = {1, nextafterf(2, 3), 3, 4, 5.5f, 6};
    const size_t shape[] = {2, 3};
    const lk_array a = lk_array_view("rho", LK_FLOAT32, 2, shape, got);
    const lk_array b = lk_array_view("rho", LK_FLOAT32, 2, shape, want);
    assert_int_equal(lk_compare(&a, &b, NULL, &found, &err), LK_ERR_CHECK);
    assert_string_equal(err.message,
                        "rho: values differ in 2 of 6 places, first at [0, 1]: 2 (0x40000000) "
                        "against 2.00000024 (0x40000001), 1 ULP apart; worst at [1, 1]: 5 "
                        "(0x40a00000) against 5.5 (0x40b00000), 1048576 ULP apart");
    assert_int_equal(found.ulp_histogram[0], 4);
    assert_int_equal(found.ulp_histogram[1], 1);
    assert_int_equal(found.ulp_histogram[21], 1);
}

/* Long enough for the block filter, with a tail that it does not cover. */
enum { BYTES = 3 * 2048 + 48 };

static void any_flipped_bit_of_any_type_is_found_and_changes_the_checksum(void **state)
{
    (void)state;
    lk_random random = {11};
    for (int round = 0; round < 40 * LK_DTYPE_COUNT; round++) {
        const lk_dtype dtype = (lk_dtype)(round % LK_DTYPE_COUNT);
        const size_t size = lk_dtype_size(dtype), count = BYTES / size;
        unsigned char got[BYTES], want[BYTES];
        for (size_t i = 0; i < BYTES; i++) /* the mask keeps every exponent short of all ones */
            got[i] = want[i] = (unsigned char)(lk_random_next(&random) & 0x9f);
        assert_int_equal(compare_as(dtype, count, got, want, parity), LK_OK);
        assert_int_equal(found.compared, count);

        const size_t bit = lk_random_below(&random, 8 * BYTES);
        got[bit / 8] ^= (unsigned char)(1u << bit % 8);
        assert_int_equal(compare_as(dtype, count, got, want, parity), LK_ERR_CHECK);
        assert_int_equal(found.mismatches, 1);
        assert_int_equal(found.values.first.index, bit / 8 / size);
        const lk_array a = lk_array_view("", dtype, 1, &count, got);
        const lk_array b = lk_array_view("", dtype, 1, &count, want);
        assert_int_not_equal(lk_checksum(&a), lk_checksum(&b));
    }
}

static void equal_blocks_still_show_their_nans_and_infinities(void **state)
{
    (void)state;
    static const struct {
        lk_dtype dtype;
        uint64_t infinity, sign;
    } types[] = {{LK_FLOAT16, 0x7c00, 0x8000},
                 {LK_FLOAT32, 0x7f800000, 0x80000000},
                 {LK_FLOAT64, 0x7ff0000000000000, 0x8000000000000000}};
    lk_random random = {12};
    for (int round = 0; round < 60; round++) {
        const size_t type = (size_t)round % 3, size = lk_dtype_size(types[type].dtype);
        unsigned char data[BYTES];
        uint64_t counts[3] = {0}; /* the largest finite value, infinity, the smallest NaN */
        for (size_t i = 0; i < BYTES / size; i++) {
            const uint64_t kind =
                lk_random_below(&random, 1500) ? 2 * lk_random_below(&random, 2) : 1;
            const uint64_t bits =
                (types[type].infinity - 1 + kind) | types[type].sign * lk_random_below(&random, 2);
            memcpy(data + i * size, &bits, size);
            counts[kind]++;
        }
        assert_int_equal(compare_as(types[type].dtype, BYTES / size, data, data, parity),
                         counts[1] ? LK_ERR_CHECK : LK_OK);
        assert_int_equal(found.infinities.count, counts[1]);
        assert_int_equal(found.masked, counts[2]);
    }
}

static void sets_pair_by_name_and_take_all_nans_as_one(void **state)
{
    (void)state;
    uint32_t first[] = {0x3f800000, 0x7fc00000}, second[] = {0x3f800000, 0xffffffff};
    const size_t two = 2, one = 1;
    const lk_array u = lk_array_view("u", LK_FLOAT32, 1, &two, first);
    const lk_array mask = lk_array_view("mask", LK_FLOAT32, 1, &one, first + 1);
    lk_arrays got = {2, {u, mask}}, want = {2, {mask, u}};
    want.items[1].data = second;
    assert_int_equal(lk_compare_sets(&got, &want, NULL, &found, &err), LK_OK);
    assert_int_equal(found.masked, 2);
    assert_int_equal(lk_checksum_set(&got), lk_checksum_set(&want));
    /* Golden results depend on this value. */
    assert_int_equal(lk_checksum_set(&got), 0x652e3ad41905490);

    want.items[1].dtype = LK_UINT32;
    assert_int_equal(lk_compare_sets(&got, &want, NULL, NULL, &err), LK_ERR_CHECK);
    assert_string_equal(err.message, "u: the types differ: float32 [2] against uint32 [2]");
    got.count = 1;
    assert_int_equal(lk_compare_sets(&got, &want, NULL, NULL, &err), LK_ERR_CHECK);
    assert_string_equal(err.message, "array \"mask\" is missing");
    assert_int_equal(lk_compare_sets(&want, &got, NULL, NULL, &err), LK_ERR_CHECK);
    assert_string_equal(err.message, "array \"mask\" is not expected");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(parity_needs_the_same_bits_and_no_infinity),
        cmocka_unit_test(nothing_and_nothing_but_nan_do_not_pass),
        cmocka_unit_test(tolerances_hold_at_their_edge_and_never_cover_non_finite_values),
        cmocka_unit_test(integers_are_exact_and_take_no_ulp),
        cmocka_unit_test(a_nan_in_one_part_does_not_hide_the_other),
        cmocka_unit_test(the_message_gives_first_and_worst_with_their_bits),
        cmocka_unit_test(any_flipped_bit_of_any_type_is_found_and_changes_the_checksum),
        cmocka_unit_test(equal_blocks_still_show_their_nans_and_infinities),
        cmocka_unit_test(sets_pair_by_name_and_take_all_nans_as_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
