/* `lockstep compare`. The rule itself is tested on arrays in memory, in gates/tests. */
#include "command_run.h"

#include <lockstep/file.h>
#include <lockstep/npy.h>

#include <math.h>
#include <png.h>
#include <stdlib.h>

static void write_bytes(const char *path, const void *bytes, size_t count)
{
    lk_assert_ok(lk_file_write(path, bytes, count, LK_ERR));
}

static lk_array floats(const char *name, size_t rows, size_t columns, float *values)
{
    return lk_array_view(name, LK_FLOAT32, 2, (size_t[]){rows, columns}, values);
}

static void raw_files_of_either_order_match_the_same_array(void **state)
{
    (void)state;
    int16_t values[2][3] = {{1, 2, 3}, {4, 5, 6}};
    const lk_array array = lk_array_view("", LK_INT16, 2, (size_t[]){2, 3}, values);
    lk_assert_ok(lk_npy_write("c.npy", &array, LK_ERR));
    write_bytes("f.bin", "\0\1\0\4\0\2\0\5\0\3\0\6", 12);
    write_bytes("g.bin", "\0\1\0\7\0\2\0\5\0\x0c\0\6", 12);
    LOCKSTEP(0, "compare", "f.bin", "c.npy", "--dtype", ">i2", "--shape", "2,3", "--order", "f");
    LOCKSTEP(1, "compare", "f.bin", "c.npy", "--dtype", ">i2", "--shape", "2,3");
    /* Streamed in Fortran order, [1, 0] comes first; it is reported in C order. */
    LOCKSTEP(1, "compare", "g.bin", "f.bin", "--dtype=>i2", "--shape=2x3", "--order=f");
    assert_holds(last_run.out, "2 of 6 places, first at [0, 2]: 12 against 3");
    LOCKSTEP(1, "compare", "f.bin", "c.npy", "--dtype", "int16");
    assert_holds(last_run.out, "the shapes differ: int16 [6] against int16 [2, 3]");
    LOCKSTEP(2, "compare", "f.bin", "g.bin");
    assert_holds(last_run.err, "raw binary needs --dtype");
    LOCKSTEP(2, "compare", "f.bin", "g.bin", "--dtype", "float64");
    LOCKSTEP(2, "compare", "f.bin", "g.bin", "--shape", "6");
}

static void tolerances_apply_only_on_request(void **state)
{
    (void)state;
    write_bytes("a", (float[]){1, 2, INFINITY}, 12);
    write_bytes("b", (float[]){1, 0x1.000006p1F, INFINITY}, 12);
    LOCKSTEP(1, "compare", "a", "b", "--dtype=f4", "--ulp=3");
    assert_holds(last_run.out, "an infinity in 1 of 3");
    LOCKSTEP(1, "compare", "a", "b", "--dtype=f4", "--allow-inf", "--ulp=2", "--out=.");
    assert_holds(last_run.out, "2 to 3              1");
    assert_true(metric("max_ulp") == 3);
    LOCKSTEP(0, "compare", "a", "b", "--dtype=f4", "--allow-inf", "--ulp=3");
    LOCKSTEP(0, "compare", "a", "b", "--dtype=f4", "--allow-inf", "--rtol=4e-7");
    LOCKSTEP(1, "compare", "a", "b", "--dtype=f4", "--allow-inf", "--atol=4e-7");
    LOCKSTEP(2, "compare", "a", "b", "--dtype=f4", "--rtol=inf");
}

static void archives_must_hold_the_same_arrays_and_some_value(void **state)
{
    (void)state;
    const lk_array arrays[] = {floats("mask", 1, 2, (float[]){NAN, NAN}),
                               floats("u", 1, 2, (float[]){1, 2}), floats("v", 1, 1, (float[]){3})};
    lk_assert_ok(lk_npz_write("1.npz", arrays, 1, LK_ERR));
    lk_assert_ok(lk_npz_write("2.npz", arrays, 2, LK_ERR));
    lk_assert_ok(lk_npz_write("3.npz", arrays, 3, LK_ERR));
    LOCKSTEP(0, "compare", "2.npz", "2.npz", "--out", ".");
    assert_check("mask", "skip", "all 2 values are NaN");
    LOCKSTEP(1, "compare", "1.npz", "1.npz");
    assert_holds(last_run.out, "nothing was compared");
    LOCKSTEP(1, "compare", "2.npz", "3.npz", "--out", ".");
    assert_check("v", "fail", "it is in 3.npz, but missing from 2.npz");
    LOCKSTEP(1, "compare", "3.npz", "2.npz");
}

/* Large enough to be read on two threads, and to be pooled in the picture. */
enum { ROWS = 1024, COLUMNS = 1280 };
static float field[ROWS][COLUMNS];

static void save_field(const char *path)
{
    const lk_array array = floats("u", ROWS, COLUMNS, *field);
    lk_assert_ok(lk_npz_write(path, &array, 1, LK_ERR));
}

static void one_bad_value_in_a_million_is_drawn_where_it_is(void **state)
{
    (void)state;
    save_field("want.npz");
    field[ROWS - 1][COLUMNS / 2] = -0.0F;
    save_field("got.npz");
    LOCKSTEP(1, "compare", "got.npz", "want.npz", "--png", "where.png", "--out", ".");
    assert_check("u", "fail", "first at [1023, 640]: -0 (0x80000000)");
    assert_string_equal(
        lk_json_text(json_array_get(json_object_get(last_result, "exhibits"), 1), "kind"),
        "picture");

    static uint8_t pixels[615][768][3]; /* the field's shape */
    png_image image = {.version = PNG_IMAGE_VERSION};
    assert_true(png_image_begin_read_from_file(&image, "where.png"));
    assert_true(image.width == 768 && image.height == 615 && image.format == PNG_FORMAT_RGB);
    assert_true(png_image_finish_read(&image, NULL, pixels, 0, NULL));
    for (int y = 0; y < 615; y++)
        for (int x = 0; x < 768; x++)
            assert_int_equal(pixels[y][x][1] < 100, y >= 612 && x >= 384 && x < 387);
}

static void a_corrupt_member_is_an_error_and_not_a_difference(void **state)
{
    (void)state;
    save_field("sound.npz");
    save_field("corrupt.npz");
    FILE *file = fopen("corrupt.npz", "r+b");
    lk_assert(file, "cannot open corrupt.npz");
    assert_int_equal(fseek(file, 1 << 20, SEEK_SET), 0);
    fputc(1, file);
    fclose(file);
    LOCKSTEP(2, "compare", "sound.npz", "corrupt.npz");
    assert_holds(last_run.err, "corrupt.npz, array u: it is corrupt: CRC error");
    LOCKSTEP(2, "compare", "corrupt.npz", "sound.npz");
    assert_string_equal(last_run.out, "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(raw_files_of_either_order_match_the_same_array),
        cmocka_unit_test(tolerances_apply_only_on_request),
        cmocka_unit_test(archives_must_hold_the_same_arrays_and_some_value),
        cmocka_unit_test(one_bad_value_in_a_million_is_drawn_where_it_is),
        cmocka_unit_test(a_corrupt_member_is_an_error_and_not_a_difference),
    };
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
