/* `compare` on files that the gate writes. */
#include "timing.h"

#include <lockstep/compare_files.h>
#include <lockstep/npy.h>
#include <lockstep/random.h>

#include <math.h>
#include <string.h>
#include <unistd.h>

enum { ROWS = 211, COLUMNS = 307 }; /* several chunks, and a ragged end */

static const char *save(const char *name, double *values)
{
    const lk_array array = lk_array_view("u", LK_FLOAT64, 2, (size_t[]){ROWS, COLUMNS}, values);
    const char *path = lk_gate_scratch(name);
    lk_assert_ok(strstr(name, ".npz") ? lk_npz_write(path, &array, 1, LK_ERR)
                                      : lk_npy_write(path, &array, LK_ERR));
    return path;
}

static lk_status compare(const char *got, const char *want, uint64_t ulp, lk_error *err)
{
    start_verdict();
    return lk_compare_files(got, want, &(lk_compare_files_options){.tolerance.ulp = ulp}, &listing,
                            verdict, err);
}

void array_files_obey_the_parity_rule(void **state)
{
    (void)state;
    static double values[ROWS][COLUMNS];
    lk_random random = {3};
    for (size_t i = 0; i < ROWS * COLUMNS; i++)
        values[i / COLUMNS][i % COLUMNS] = i % 1000 == 9 ? NAN : lk_random_uniform(&random, 1, 2);
    const char *want = save("want.npz", *values);
    lk_assert_ok(compare(save("got.npy", *values), want, 0, LK_ERR));
    assert_check("array", LK_PASS, "NaN on both sides in 65");

    values[ROWS - 1][COLUMNS - 1] = nextafter(values[ROWS - 1][COLUMNS - 1], 3);
    const char *got = save("got.npz", *values);
    lk_assert_ok(compare(got, want, 0, LK_ERR));
    assert_check("u", LK_FAIL, "values differ in 1 of 64777 places, first at [210, 306]");
    lk_assert_ok(compare(got, want, 1, LK_ERR));
    assert_check("u", LK_PASS, "within the tolerance in 1");

    values[0][9] = 1;
    lk_assert_ok(compare(save("got.npz", *values), want, 1, LK_ERR));
    assert_check("u", LK_FAIL, "the NaN masks differ in 1 of 64777 places, first at [0, 9]");
    assert_metric("value_mismatches", 0);

    got = save("got.npy", *values);
    assert_int_equal(truncate(got, sizeof values), 0);
    lk_assert_fails(compare(got, want, 0, LK_ERR), LK_ERR_INPUT, "truncated");
    lk_gate_note("one last bit and one unmasked NaN in %d values are found", ROWS * COLUMNS);
}
