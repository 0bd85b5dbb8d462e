/* `lockstep compare` on files that libhdf5 itself writes. */
#include "command_run.h"

#ifndef LOCKSTEP_HAS_HDF5

int main(void)
{
    puts("skipped: libhdf5's headers were not found");
    return 77;
}

#else

#include <lockstep/npy.h>
#include <lockstep/random.h>

#include <hdf5.h>

enum { NZ = 9, NY = 50, NX = 61 };
static double field[NZ][NY][NX];

typedef struct {
    hsize_t chunk[3];
    bool deflate, shuffle, big_endian;
} storage;

static void put(hid_t file, const char *name, hid_t type, hsize_t count, const void *values)
{
    const hid_t space = H5Screate_simple(1, &count, NULL);
    const hid_t made = *name == '@' ? H5Acreate2(file, name + 1, type, space, 0, 0)
                                    : H5Dcreate2(file, name, type, space, 0, 0, 0);
    assert_true(
        (*name == '@' ? H5Awrite(made, type, values) : H5Dwrite(made, type, 0, 0, 0, values)) >= 0);
    H5Idec_ref(made);
    H5Sclose(space);
}

static void save_field(const char *path, storage how)
{
    const hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, 0, 0), plan = H5Pcreate(H5P_DATASET_CREATE);
    if (how.chunk[0])
        H5Pset_chunk(plan, 3, how.chunk);
    if (how.shuffle)
        H5Pset_shuffle(plan);
    if (how.deflate)
        H5Pset_deflate(plan, 1);
    const hid_t space = H5Screate_simple(3, (hsize_t[]){NZ, NY, NX}, NULL);
    const hid_t set =
        H5Dcreate2(file, "u", how.big_endian ? H5T_IEEE_F64BE : H5T_IEEE_F64LE, space, 0, plan, 0);
    assert_true(H5Dwrite(set, H5T_NATIVE_DOUBLE, 0, 0, 0, field) >= 0);
    H5Dclose(set);
    H5Sclose(space);
    H5Pclose(plan);
    H5Fclose(file);
}

static void a_difference_is_placed_however_the_values_are_stored(void **state)
{
    (void)state;
    static const storage ways[] = {{.chunk = {0}},
                                   {.chunk = {4, 16, 32}},
                                   {{4, 16, 32}, .deflate = true, .shuffle = true},
                                   {{7, 30, 20}, .deflate = true, .big_endian = true},
                                   {.chunk = {1, 2, 3}}};
    lk_random random = {1};
    for (size_t i = 0; i < sizeof field / sizeof(double); i++)
        field[i / NX / NY][i / NX % NY][i % NX] = lk_random_uniform(&random, 1, 2);
    const lk_array array = lk_array_view("u", LK_FLOAT64, 3, (size_t[]){NZ, NY, NX}, field);
    lk_assert_ok(lk_npz_write("want.npz", &array, 1, LK_ERR));
    save_field("want.h5", ways[2]);
    field[8][3][60] = field[5][49][2] = 0;
    for (size_t i = 0; i < LK_COUNT(ways); i++) {
        save_field("got.h5", ways[i]);
        for (int archive = 0; archive <= 1; archive++) {
            LOCKSTEP(1, "compare", "got.h5", archive ? "want.npz" : "want.h5", "--dtype=f4");
            assert_holds(last_run.out, "2 of 27450 places, first at [5, 49, 2]: 0 ");
        }
        LOCKSTEP(0, "compare", "got.h5", "got.h5");
    }
    RUN(0, "truncate", "-s", "90000", "want.h5");
    LOCKSTEP(2, "compare", "got.h5", "want.h5");
    assert_holds(last_run.err, "truncated");
    RUN(3, "env", "LOCKSTEP_HDF5_LIBRARY=absent.so", "lockstep", "compare", "got.h5", "got.h5");
    assert_holds(last_run.err, "needs libhdf5");
}

typedef struct {
    int id;
    float speed[3];
} particle;

static void save_mixture(const char *path, particle one, const char *word, double scale, bool extra)
{
    const hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, 0, 0);
    const hid_t record = H5Tcreate(H5T_COMPOUND, sizeof one), text = H5Tcopy(H5T_C_S1);
    const hid_t vector = H5Tarray_create2(H5T_NATIVE_FLOAT, 1, (hsize_t[]){3});
    H5Tinsert(record, "id", 0, H5T_NATIVE_INT);
    H5Tinsert(record, "speed", offsetof(particle, speed), vector);
    H5Tset_size(text, H5T_VARIABLE);
    H5Gclose(H5Gcreate2(file, "flow", 0, 0, 0));
    put(file, "flow/particles", record, 1, &one);
    put(file, "scheme", text, 1, (const void *)&word);
    put(file, "@history", text, 1, (const void *)&path);
    put(file, "@scale_factor", H5T_NATIVE_DOUBLE, 1, &scale);
    if (extra)
        put(file, "wall_time", H5T_NATIVE_LDOUBLE, 1, &(long double){3});
    H5Tclose(vector);
    H5Tclose(text);
    H5Tclose(record);
    H5Fclose(file);
}

static void records_texts_and_attributes_count(void **state)
{
    (void)state;
    save_mixture("a.h5", (particle){1, {1, 2, 3}}, "bgk", 0.1, false);
    save_mixture("b.h5", (particle){1, {1, 2, 3}}, "bgk", 0.1, true);
    LOCKSTEP(1, "compare", "a.h5", "b.h5", "--out", ".");
    assert_check("wall_time", "fail", "missing from a.h5");
    LOCKSTEP(3, "compare", "b.h5", "b.h5");
    LOCKSTEP(0, "compare", "a.h5", "b.h5", "--ignore", "wall_*");
    save_mixture("b.h5", (particle){1, {1, 2, 9}}, "mrt", 0.2, false);
    LOCKSTEP(1, "compare", "a.h5", "b.h5", "--atol", "1", "--out", ".");
    assert_check("flow/particles/id", "pass", "int32 [1]");
    assert_check("flow/particles/speed", "fail", "first at [0, 2]: 3 ");
    assert_check("scheme", "fail", "\"bgk\" against \"mrt\"");
    assert_check("@scale_factor", "fail", "0.1");
}

static void save_kinds(const char *path, const char *zero, const char *one)
{
    const hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, 0, 0), kind = H5Tenum_create(H5T_NATIVE_INT);
    H5Tenum_insert(kind, zero, &(int){0});
    H5Tenum_insert(kind, one, &(int){1});
    put(file, "cells", kind, 3, (int[]){0, 1, 1});
    H5Tclose(kind);
    H5Fclose(file);
}

static void the_labels_of_an_enumeration_count(void **state)
{
    (void)state;
    save_kinds("a.h5", "fluid", "solid");
    save_kinds("b.h5", "solid", "fluid");
    LOCKSTEP(0, "compare", "a.h5", "a.h5");
    LOCKSTEP(1, "compare", "a.h5", "b.h5", "--out", ".");
    assert_check("cells/@ENUM_fluid", "fail", "\"0\" against \"1\"");
    save_kinds("b.h5", "FALSE", "TRUE");
    const lk_array flags = lk_array_view("cells", LK_INT32, 1, (size_t[]){3}, (int[]){0, 1, 1});
    lk_assert_ok(lk_npz_write("flags.npz", &flags, 1, LK_ERR));
    LOCKSTEP(0, "compare", "b.h5", "flags.npz");
}

/* As netCDF stores a packed variable over two dimensions. */
static void save_variable(const char *path, const char *first_axis, const char *calendar,
                          short last)
{
    const hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, 0, 0), text = H5Tcopy(H5T_C_S1);
    const hid_t list = H5Tvlen_create(H5T_STD_REF_OBJ);
    H5Tset_size(text, H5T_VARIABLE);
    put(file, "x", H5T_NATIVE_SHORT, 2, (short[]){0, 1});
    put(file, "y", H5T_NATIVE_SHORT, 2, (short[]){0, 1});
    put(file, "u", H5T_NATIVE_SHORT, 2, (short[]){1, last});
    hobj_ref_t axis;
    H5Rcreate(&axis, file, first_axis, H5R_OBJECT, -1);
    const hid_t set = H5Dopen2(file, "u", 0);
    put(set, "@DIMENSION_LIST", list, 1, &(hvl_t){1, &axis});
    put(set, "@calendar", text, 1, (const void *)&calendar);
    put(set, "@date_created", text, 1, (const void *)&path);
    put(set, "@scale_factor", H5T_NATIVE_FLOAT, 1, &(float){100});
    H5Dclose(set);
    H5Tclose(list);
    H5Tclose(text);
    H5Fclose(file);
}

static void what_gives_a_variable_its_meaning_counts(void **state)
{
    (void)state;
    save_variable("a.nc", "x", "noleap", 2);
    save_variable("b.nc", "x", "noleap", 3);
    LOCKSTEP(1, "compare", "a.nc", "b.nc", "--atol", "99");
    LOCKSTEP(0, "compare", "a.nc", "b.nc", "--atol", "101");
    save_variable("b.nc", "y", "360_day", 2);
    LOCKSTEP(1, "compare", "a.nc", "b.nc", "--out", ".");
    assert_check("u/@DIMENSION_LIST", "fail", "\"x\" against \"y\"");
    assert_check("u/@calendar", "fail", "\"noleap\" against \"360_day\"");
}

static void save_parts(const char *path, bool is_virtual)
{
    const hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, 0, 0), plan = H5Pcreate(H5P_DATASET_CREATE);
    const hid_t space = H5Screate_simple(1, (hsize_t[]){2}, NULL);
    assert_true((is_virtual ? H5Pset_virtual(plan, space, "part.nc", "u", space)
                            : H5Pset_external(plan, "part.bin", 0, 4)) >= 0);
    H5Dclose(H5Dcreate2(file, "u", H5T_NATIVE_SHORT, space, 0, plan, 0));
    H5Sclose(space);
    H5Pclose(plan);
    H5Fclose(file);
}

static void values_in_other_files_are_found_or_missed(void **state)
{
    (void)state;
    RUN(0, "mkdir", "sub");
    save_parts("sub/a.h5", true);
    LOCKSTEP(2, "compare", "sub/a.h5", "sub/a.h5");
    assert_holds(last_run.err, "its part u in part.nc is missing");
    save_variable("sub/part.nc", "x", "noleap", 2);
    LOCKSTEP(0, "compare", "sub/a.h5", "sub/a.h5");
    save_parts("a.h5", false);
    save_parts("sub/a.h5", false);
    write_text("part.bin", "abcd");
    write_text("sub/part.bin", "abce");
    LOCKSTEP(1, "compare", "a.h5", "sub/a.h5");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_difference_is_placed_however_the_values_are_stored),
        cmocka_unit_test(records_texts_and_attributes_count),
        cmocka_unit_test(the_labels_of_an_enumeration_count),
        cmocka_unit_test(what_gives_a_variable_its_meaning_counts),
        cmocka_unit_test(values_in_other_files_are_found_or_missed),
    };
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}

#endif
