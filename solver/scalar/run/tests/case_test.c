/* Case files, the arrays that they name, and the distance to a bed of spheres. */
#include <lockstep/assert.h>
#include <lockstep/npy.h>
#include <lockstep/random.h>
#include <lockstep/scalar_case.h>
#include <lockstep/scalar_oracle.h>
#include <lockstep/scratch.h>

#include <math.h>
#include <string.h>

static lk_path folder;
static lk_scalar_case setup;

static const char *in_folder(const char *name)
{
    static lk_path path;
    lk_assert_ok(lk_path_format(&path, LK_ERR, "%s/%s", folder.text, name));
    return path.text;
}

/* `members` follow those that every case needs, and have ' for ". */
static const char *write_case(const char *members)
{
    char text[2048];
    snprintf(text, sizeof text, "{'solver': 'scalar', 'time_step': 0.5, %s}", members);
    for (char *quote = text; (quote = strchr(quote, '\''));)
        *quote = '"';
    const char *path = in_folder("case.json");
    lk_assert_ok(lk_file_write(path, text, strlen(text), LK_ERR));
    return path;
}

static void read_case(const char *members)
{
    lk_scalar_case_free(&setup);
    const char *path = write_case(members);
    lk_assert_ok(lk_scalar_case_read(path, &setup, LK_ERR));
}

static void every_key_reaches_the_case(void **state)
{
    (void)state;
    read_case("'grid': [8, 4, 5], 'length': 2, 'solid': {'container': true, 'spheres': "
              "[{'center': [1, 2, 3], 'radius': 0.4}]}, 'flow': {'density': 2, 'viscosity': 3, "
              "'force': [4, 5, 6], 'initial_steps': 7, 'frozen': true}, 'scalars': [{'name': 'O2', "
              "'diffusivity': 8, 'advection': 'Upwind', 'source': 9, 'wall': {'type': 'Robin', "
              "'value': 10, 'transfer': 11}, 'initial': {'value': 12, 'noise': 13, 'seed': 14}}], "
              "'numerics': {'tolerance': 0.25, 'max_iterations': 15}, 'run': {'time': 8}");
    const lk_scalar_description *scalar = setup.scalars;
    const double got[] = {setup.grid.spacing,
                          setup.grid.cells[2],
                          setup.solid.container,
                          setup.solid.spheres->center[2],
                          setup.solid.spheres->radius,
                          setup.density,
                          setup.viscosity,
                          setup.force[2],
                          (double)setup.schedule.initial_steps,
                          setup.schedule.frozen,
                          scalar->diffusivity,
                          scalar->advection,
                          scalar->source,
                          scalar->wall.kind,
                          scalar->wall.value,
                          scalar->wall.transfer,
                          scalar->initial,
                          scalar->noise,
                          (double)scalar->seed,
                          setup.numerics.tolerance,
                          setup.numerics.max_iterations,
                          (double)setup.run.steps};
    const double want[LK_COUNT(got)] = {
        0.25, 5,  1,  3,  0.4, 2,    3,  6, 7, 1, 8, LK_SCALAR_UPWIND, 9, LK_SCALAR_ROBIN,
        10,   11, 12, 13, 14,  0.25, 15, 16};
    lk_assert_same_bits(LK_COUNT(got), got, want);
    assert_string_equal(scalar->name, "O2");
}

static void faults_are_named_with_their_place(void **state)
{
    (void)state;
#define SCALAR(members) "'grid': 4, 'scalars': [{'name': 'c', 'diffusivity': 1" members "}]"
    static const char *const faults[][2] = {
        {"'flow': {}", "grid: missing"},
        {"'grid': 4", "nothing to solve"},
        {"'grid': [4, 4], 'flow': {}", "grid: expected an array of 3"},
        {"'grid': 2000, 'flow': {}", "over the limit"},
        {"'grid': 4, 'length': 1, 'spacing': 1, 'flow': {}", "spacing: give either"},
        {"'grid': 4, 'flow': {'frozen': true}", "flow.frozen: the flow would stay at rest"},
        {"'grid': 4, 'flow': {'viscosity': 0}", "flow.viscosity: expected a number from"},
        {"'grid': 4, 'flow': {}, 'solid': {}", "solid: give either"},
        {"'grid': 4, 'flow': {}, 'solid': {'spheres': [{'radius': 1}]}",
         "solid.spheres[0].center: missing"},
        {"'grid': 4, 'flow': {}, 'numerics': {'tolerance': 2}", "numerics: tolerance must be"},
        {"'grid': 4, 'flow': {}, 'version': 2", "version: expected"},
        {SCALAR(", 'wal': {}"), "scalars[0].wal: unknown key"},
        {SCALAR(", 'wall': {'type': 'robin'}"), "scalars[0].wall.transfer: missing"},
        {SCALAR(", 'wall': {'type': 'dirichlet', 'transfer': 1}"), "only a Robin wall"},
        {SCALAR(", 'wall': {'type': 'conjugate'}"), "one of neumann, dirichlet, robin"},
        {SCALAR(", 'initial': {'value': 1, 'file': 'a.npy'}"), "initial: give either"},
        {SCALAR("}, {'name': 'c', 'diffusivity': 1"), "scalars[1].name: scalars[0] is named"},
        {SCALAR("}, {'name': 'vtkGhostType', 'diffusivity': 1"), "names one of"},
        {SCALAR("}, {'name': 'x', 'diffusivity': 1"), "scalars[1].name: \"x\" names one of"}};
    lk_scalar_case_free(&setup);
    for (size_t k = 0; k < LK_COUNT(faults); k++) {
        const char *path = write_case(faults[k][0]);
        lk_assert_fails(lk_scalar_case_read(path, &setup, LK_ERR), LK_ERR_INPUT, faults[k][1]);
    }
}

static double nearest_wall(const lk_scalar_solid *solid, const lk_scalar_grid *grid,
                           const int at[3])
{
    double least = (double)INFINITY;
    for (size_t index = 0; index < solid->sphere_count; index++) {
        double square = 0.0;
        for (int axis = 0; axis < 3; axis++)
            square +=
                pow(remainder((at[axis] + 0.5) * grid->spacing - solid->spheres[index].center[axis],
                              grid->cells[axis] * grid->spacing),
                    2.0);
        least = fmin(least, sqrt(square) - solid->spheres[index].radius);
    }
    return least;
}

static void spheres_are_periodic_wherever_they_lie(void **state)
{
    (void)state;
    static double distance[30 * 30 * 30];
    for (uint64_t seed = 0; seed < 60; seed++) {
        lk_random random = {seed};
        lk_scalar_grid grid = {.spacing = 0.3};
        lk_scalar_sphere spheres[3];
        const lk_scalar_solid solid = {.spheres = spheres, .sphere_count = 1 + seed % 3};
        for (int axis = 0; axis < 3; axis++) {
            grid.cells[axis] = 2 + (int)lk_random_below(&random, 29);
            spheres[axis].radius = lk_random_uniform(&random, 0.1, 4.0);
            for (int index = 0; index < 3; index++)
                spheres[index].center[axis] = lk_random_uniform(&random, -30.0, 30.0);
        }
        lk_assert_ok(lk_scalar_solid_distance(&solid, &grid, distance, LK_ERR));
        const int *n = grid.cells;
        for (int cell = 0; cell < n[0] * n[1] * n[2]; cell++) {
            const int at[3] = {cell % n[0], cell / n[0] % n[1], cell / n[0] / n[1]};
            const double want = fmin(nearest_wall(&solid, &grid, at), 6 * grid.spacing);
            lk_assert(fabs(distance[cell] - want) <= 1e-13, "seed %d, cell %d: %g, not %g",
                      (int)seed, cell, distance[cell], want);
        }
    }
}

enum { CELLS = 24 };
static const size_t shape[] = {2, 3, 4};

static void write_array(const char *name, lk_dtype dtype, int rank, const size_t *size,
                        void *values)
{
    const lk_array array = lk_array_view("", dtype, rank, size, values);
    const char *path = in_folder(name);
    lk_assert_ok(lk_npy_write(path, &array, LK_ERR));
}

/* Applies the case, and gives the first scalar's field and the checksum of the files. */
static lk_status apply(double *field, uint64_t *files, lk_error *err)
{
    lk_scalar_solver *solver = NULL;
    LK_TRY(lk_scalar_oracle_create(&setup.grid, &solver, err));
    lk_status status = lk_scalar_case_apply(&setup, solver, files, err);
    if (status == LK_OK)
        status = lk_scalar_get_field(solver, "c", field, err);
    lk_scalar_destroy(solver);
    return status;
}

static void arrays_come_from_beside_the_case(void **state)
{
    (void)state;
    double distance[CELLS], field[CELLS], want[CELLS];
    float first[CELLS];
    for (int cell = 0; cell < CELLS; cell++) {
        distance[cell] = cell == 5 ? -0.01 : 0.2 + 0.001 * cell;
        want[cell] = first[cell] = 0.1F * (float)cell;
    }
    write_array("solid.npy", LK_FLOAT64, 3, shape, distance);
    write_array("first.npy", LK_FLOAT32, 3, shape, first);
    read_case("'grid': [4, 3, 2], 'solid': {'file': 'solid.npy'}, 'scalars': [{'name': 'c', "
              "'diffusivity': 1, 'initial': {'file': 'first.npy'}}]");
    uint64_t files = 0, changed = 0;
    lk_assert_ok(apply(field, &files, LK_ERR));
    lk_assert_same_bits(CELLS, field, want);

    distance[5] = -0.02;
    write_array("solid.npy", LK_FLOAT64, 3, shape, distance);
    lk_assert_ok(apply(field, &changed, LK_ERR));
    assert_true(changed != files);
}

static void wrong_arrays_are_refused(void **state)
{
    (void)state;
    double values[CELLS] = {1.0, 1.0, 1.0}, field[CELLS];
    read_case("'grid': [4, 3, 2], 'solid': {'file': 'bad.npy'}, 'flow': {}");
    lk_assert_fails(apply(field, NULL, LK_ERR), LK_ERR_IO, "bad.npy");
    write_array("bad.npy", LK_FLOAT64, 3, shape, values);
    lk_assert_fails(apply(field, NULL, LK_ERR), LK_ERR_INPUT, "not a mask");
    values[0] = values[1] = values[2] = 255.0;
    write_array("bad.npy", LK_FLOAT64, 3, shape, values);
    lk_assert_fails(apply(field, NULL, LK_ERR), LK_ERR_INPUT, "not a mask");
    values[1] = 0.5;
    write_array("bad.npy", LK_FLOAT64, 3, shape, values);
    lk_assert_fails(apply(field, NULL, LK_ERR), LK_ERR_INPUT, "never changes sign");
    write_array("bad.npy", LK_INT64, 3, shape, values);
    lk_assert_fails(apply(field, NULL, LK_ERR), LK_ERR_INPUT, "found int64");
    write_array("bad.npy", LK_FLOAT64, 1, &(size_t){CELLS}, values);
    lk_assert_fails(apply(field, NULL, LK_ERR), LK_ERR_INPUT, "expected 3 axes");
    write_array("bad.npy", LK_FLOAT64, 3, (size_t[]){4, 3, 2}, values);
    lk_assert_fails(apply(field, NULL, LK_ERR), LK_ERR_INPUT,
                    "(z, y, x) = (2, 3, 4), found (4, 3, 2)");
    values[7] = (double)NAN;
    write_array("bad.npy", LK_FLOAT64, 3, shape, values);
    lk_assert_fails(apply(field, NULL, LK_ERR), LK_ERR_ARGUMENT,
                    "bad.npy: the signed distance must be finite, but is nan in cell (x, y, z) = "
                    "(3, 1, 0)");
}

static void a_sphere_that_no_cell_sees_is_refused(void **state)
{
    (void)state;
    double field[CELLS];
    read_case("'grid': [4, 3, 2], 'flow': {}, 'solid': {'spheres': [{'center': [0, 0, 0], "
              "'radius': 1e-4}]}");
    lk_assert_fails(apply(field, NULL, LK_ERR), LK_ERR_INPUT, "no wall in any cell");
}

int main(void)
{
    if (lk_scratch_create(&folder, NULL) != LK_OK)
        return 1;
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_key_reaches_the_case),
                                       cmocka_unit_test(faults_are_named_with_their_place),
                                       cmocka_unit_test(spheres_are_periodic_wherever_they_lie),
                                       cmocka_unit_test(arrays_come_from_beside_the_case),
                                       cmocka_unit_test(wrong_arrays_are_refused),
                                       cmocka_unit_test(a_sphere_that_no_cell_sees_is_refused)};
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    lk_scalar_case_free(&setup);
    lk_scratch_remove(&folder);
    return failures;
}
