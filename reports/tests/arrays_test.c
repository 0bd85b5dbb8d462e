#include <lockstep/array_file.h>
#include <lockstep/file.h>
#include <lockstep/npy.h>
#include <lockstep/random.h>
#include <lockstep/text.h>

#include <setjmp.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

static lk_error err;
static lk_arrays set;

static void save_npy(int version, const char *dictionary, const void *values, size_t bytes)
{
    lk_text file = {0};
    const char length[] = {(char)version, 0, (char)strlen(dictionary), 0, 0, 0};
    lk_text_append(&file, "\x93NUMPY", 6);
    lk_text_append(&file, length, version == 1 ? 4 : 6);
    lk_text_printf(&file, "%s", dictionary);
    lk_text_append(&file, values, bytes);
    assert_int_equal(lk_file_write("arrays.npy", file.data, file.length, &err), LK_OK);
    lk_text_free(&file);
}

static size_t load_bytes(const char *path, unsigned char *bytes, size_t room)
{
    FILE *file = fopen(path, "rbe");
    const size_t size = file ? fread(bytes, 1, room, file) : 0;
    assert_true(file && fclose(file) == 0 && size < room);
    return size;
}

static void every_type_and_shape_comes_back_from_npy_and_npz(void **state)
{
    (void)state;
    lk_random random = {21};
    lk_arrays made = {0};
    for (lk_dtype dtype = 0; dtype < LK_DTYPE_COUNT; dtype++) {
        const size_t shape[] = {3, dtype == LK_INT16 ? 0 : 5, 2};
        lk_array *array = NULL;
        assert_int_equal(
            lk_arrays_add(&made, lk_dtype_name(dtype), dtype, (int)dtype % 4, shape, &array, &err),
            LK_OK);
        for (size_t i = 0; i < lk_array_bytes(array); i++)
            ((unsigned char *)array->data)[i] = (unsigned char)lk_random_next(&random);
    }
    lk_arrays archive = {0};
    assert_int_equal(lk_npz_write("arrays.npz", made.items, made.count, &err), LK_OK);
    assert_int_equal(lk_npy_read("arrays.npz", &archive, &err), LK_OK);
    assert_int_equal(archive.count, made.count);
    for (size_t i = 0; i < made.count; i++) {
        const lk_array *want = &made.items[i];
        assert_int_equal(lk_npy_write("arrays.npy", want, &err), LK_OK);
        assert_int_equal(lk_npy_read("arrays.npy", &set, &err), LK_OK);
        const lk_array *copies[] = {&set.items[0], lk_arrays_find(&archive, want->name)};
        for (size_t k = 0; k < 2; k++) {
            assert_int_equal(copies[k]->dtype, want->dtype);
            assert_int_equal(copies[k]->rank, want->rank);
            assert_memory_equal(copies[k]->shape, want->shape, sizeof want->shape);
            assert_memory_equal(copies[k]->data, want->data, lk_array_bytes(want));
        }
        lk_arrays_free(&set);
    }
    lk_arrays_free(&archive);
    lk_arrays_free(&made);
}

static void the_header_is_the_one_numpy_expects(void **state)
{
    (void)state;
    double values[3] = {0};
    const lk_array array = lk_array_view("", LK_FLOAT64, 1, (size_t[]){3}, values);
    assert_int_equal(lk_npy_write("arrays.npy", &array, &err), LK_OK);
    unsigned char bytes[256] = {0};
    static const char want[] =
        "\x93NUMPY\1\0v\0{'descr': '<f8', 'fortran_order': False, 'shape': (3,), }  ";
    assert_int_equal(load_bytes("arrays.npy", bytes, sizeof bytes), 128 + sizeof values);
    assert_memory_equal(bytes, want, sizeof want - 1);
    assert_int_equal(bytes[127], '\n');
}

static void big_endian_fortran_data_arrives_in_c_order(void **state)
{
    (void)state;
    const unsigned char stored[] = {1, 0, 1, 3, 1, 1, 1, 4, 1, 2, 1, 5};
    const int16_t want[] = {256, 257, 258, 259, 260, 261};
    for (int version = 1; version <= 3; version++) {
        save_npy(version, "{\"shape\":(2L,3L),\"descr\":\">i2\",\"fortran_order\":True}\n", stored,
                 sizeof stored);
        assert_int_equal(lk_npy_read("arrays.npy", &set, &err), LK_OK);
        assert_memory_equal(set.items[0].data, want, sizeof want);
        lk_arrays_free(&set);
    }
    save_npy(1, "{'descr':'>c8','fortran_order':False,'shape':()}", "\x3f\x80\0\0\x40\0\0\0", 8);
    assert_int_equal(lk_npy_read("arrays.npy", &set, &err), LK_OK);
    assert_memory_equal(set.items[0].data, ((float[]){1, 2}), 8);
    lk_arrays_free(&set);
}

static void what_cannot_be_read_is_refused_with_its_cause(void **state)
{
    (void)state;
    static const struct {
        int version;
        const char *dictionary, *cause;
    } cases[] = {
        {1, "{'descr':'|O','fortran_order':False,'shape':(1,)}", "pickled"},
        {1, "{'descr':[('a','<f8')],'fortran_order':False,'shape':(1,)}", "structured"},
        {1, "{'descr':'<U2','fortran_order':False,'shape':(1,)}", "'<U2'"},
        {1, "{'descr':'<f8','fortran_order':False,'shape':(2,)}", "truncated"},
        {1, "{'descr':'<f4','fortran_order':False,'shape':(1,)}", "too long"},
        {1, "{'descr':'<f8','fortran_order':False,'shape':(-1,)}", "corrupt"},
        {1, "{'descr':'<f8','fortran_order':False,'shape':(2305843009213693953,)}", "too large"},
        {1, "{'descr':'<f8','shape':(1,)}", "corrupt"},
        {4, "{'descr':'<f8','fortran_order':False,'shape':(1,)}", "version 4.0"},
    };
    for (size_t i = 0; i < LK_COUNT(cases); i++) {
        save_npy(cases[i].version, cases[i].dictionary, "12345678", 8);
        assert_int_equal(lk_npy_read("arrays.npy", &set, &err), LK_ERR_INPUT);
        assert_non_null(strstr(err.message, cases[i].cause));
        assert_non_null(strstr(err.message, "arrays.npy"));
    }
}

static void a_damaged_archive_never_gives_other_values(void **state)
{
    (void)state;
    float values[] = {1, 2, 3, 4, 5};
    const lk_array array = lk_array_view("u", LK_FLOAT32, 1, (size_t[]){5}, values);
    assert_int_equal(lk_npz_write("arrays.npz", &array, 1, &err), LK_OK);
    unsigned char bytes[512] = {0};
    const size_t size = load_bytes("arrays.npz", bytes, sizeof bytes);
    for (size_t at = 0; at < size; at++) {
        assert_int_equal(lk_file_write("arrays.npz", bytes, at, &err), LK_OK);
        assert_int_not_equal(lk_npy_read("arrays.npz", &set, &err), LK_OK);
        bytes[at] ^= 4;
        assert_int_equal(lk_file_write("arrays.npz", bytes, size, &err), LK_OK);
        bytes[at] ^= 4;
        if (lk_npy_read("arrays.npz", &set, &err) == LK_OK)
            assert_memory_equal(set.items[0].data, values, sizeof values);
        lk_arrays_free(&set);
    }
}

static void a_refused_archive_leaves_no_file(void **state)
{
    (void)state;
    float value = 1;
    const lk_array twin = lk_array_view("u", LK_FLOAT32, 0, NULL, &value);
    assert_int_equal(lk_npz_write("twins.npz", (lk_array[]){twin, twin}, 2, &err), LK_ERR_ARGUMENT);
    assert_int_not_equal(access("twins.npz", F_OK), 0);
    assert_int_equal(lk_npz_write("absent/u.npz", &twin, 1, &err), LK_ERR_IO);
}

static void raw_shapes_and_types_are_read_as_people_type_them(void **state)
{
    (void)state;
    lk_stored_array stored;
    static const char *const good[] = {"3,64", "(3, 64)", "[3,64]", "3x64", " 3 x 64 "};
    for (size_t i = 0; i < LK_COUNT(good); i++) {
        assert_int_equal(lk_stored_array_parse(">double", good[i], true, &stored, &err), LK_OK);
        assert_true(stored.layout.dtype == LK_FLOAT64 && stored.swapped && stored.fortran_order);
        assert_memory_equal(stored.layout.shape, ((size_t[]){3, 64, 0}), 3 * sizeof(size_t));
    }
    static const char *const bad[] = {"", "3,,4", "-3", "3.5", "(3", "3 4"};
    for (size_t i = 0; i < LK_COUNT(bad); i++)
        assert_int_not_equal(lk_stored_array_parse("f4", bad[i], false, &stored, &err), LK_OK);
    assert_int_not_equal(lk_stored_array_parse("float", NULL, false, &stored, &err), LK_OK);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_type_and_shape_comes_back_from_npy_and_npz),
        cmocka_unit_test(the_header_is_the_one_numpy_expects),
        cmocka_unit_test(big_endian_fortran_data_arrives_in_c_order),
        cmocka_unit_test(what_cannot_be_read_is_refused_with_its_cause),
        cmocka_unit_test(a_damaged_archive_never_gives_other_values),
        cmocka_unit_test(a_refused_archive_leaves_no_file),
        cmocka_unit_test(raw_shapes_and_types_are_read_as_people_type_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
