/* The case file. */
#include <lockstep/scalar_case.h>

#include <float.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

/* Any system of units fits within these, and no product of a few such numbers overflows. */
static const double smallest = 1e-50, largest = 1e50;

static double any_number(lk_json at, double fallback)
{
    return lk_json_number(at, -largest, largest, fallback);
}

static double positive(lk_json at, double fallback)
{
    return lk_json_number(at, smallest, largest, fallback);
}

static void refuse_unless(lk_json at, lk_status status, const lk_error *fault)
{
    if (status != LK_OK)
        lk_json_refuse(at, "%s", fault->message);
}

static void read_grid(lk_json root, lk_scalar_grid *grid)
{
    const lk_json cells = lk_json_need(root, "grid");
    const bool cube = json_is_number(cells.value);
    if (!cube)
        lk_json_length(cells, 3, 3);
    for (size_t axis = 0; axis < 3; axis++)
        grid->cells[axis] =
            (int)lk_json_integer(cube ? cells : lk_json_item(cells, axis), LK_SCALAR_MIN_AXIS,
                                 LK_SCALAR_MAX_AXIS, LK_SCALAR_MIN_AXIS);

    grid->spacing = lk_case_read_spacing(root, grid->cells[0]);
    lk_error fault;
    refuse_unless(cells, lk_scalar_check_grid(grid, &fault), &fault);
}

static void read_solid(lk_json at, lk_scalar_solid *solid)
{
    lk_json_keys(at, "spheres, file, container");
    const lk_json spheres = lk_json_get(at, "spheres"), file = lk_json_get(at, "file");
    if (at.value && !spheres.value == !file.value)
        lk_json_refuse(at, "give either \"spheres\" or \"file\"");
    solid->container = lk_json_boolean(lk_json_get(at, "container"), false);
    solid->file = lk_case_read_path(file);

    const size_t count = lk_json_length(spheres, 1, LK_SCALAR_MAX_SPHERES);
    if (count == 0)
        return;
    solid->spheres = calloc(count, sizeof *solid->spheres);
    if (!solid->spheres) {
        lk_json_refuse(spheres, "no memory for %zu spheres", count);
        return;
    }
    solid->sphere_count = count;
    for (size_t index = 0; index < count; index++) {
        const lk_json item = lk_json_item(spheres, index);
        lk_scalar_sphere *sphere = &solid->spheres[index];
        lk_json_keys(item, "center, radius");
        lk_json_numbers(lk_json_need(item, "center"), 3, -largest, largest, sphere->center);
        sphere->radius = positive(lk_json_need(item, "radius"), 1.0);
    }
}

static void read_flow(lk_json at, lk_scalar_case *setup)
{
    lk_json_keys(at, "density, viscosity, force, initial_steps, frozen");
    setup->density = positive(lk_json_get(at, "density"), 1.0);
    setup->viscosity = positive(lk_json_get(at, "viscosity"), 1.0);
    lk_json_numbers(lk_json_get(at, "force"), 3, -largest, largest, setup->force);
    setup->schedule.initial_steps =
        (uint64_t)lk_json_integer(lk_json_get(at, "initial_steps"), 0, 1000000, 0);
    const lk_json frozen = lk_json_get(at, "frozen");
    setup->schedule.frozen = lk_json_boolean(frozen, !at.value);
    if (frozen.value && setup->schedule.frozen && setup->schedule.initial_steps == 0)
        lk_json_refuse(frozen, "the flow would stay at rest; give \"initial_steps\" too");
}

static lk_scalar_wall read_wall(lk_json at)
{
    lk_json_keys(at, "type, value, transfer");
    lk_scalar_wall wall = {0};
    wall.kind = (lk_scalar_wall_kind)lk_json_choice(lk_json_need(at, "type"),
                                                    "neumann, dirichlet, robin", 0);
    wall.value = any_number(lk_json_get(at, "value"), 0.0);
    if (wall.kind == LK_SCALAR_ROBIN)
        wall.transfer = lk_json_number(lk_json_need(at, "transfer"), 0.0, largest, 0.0);
    else if (lk_json_get(at, "transfer").value)
        lk_json_refuse(lk_json_get(at, "transfer"), "only a Robin wall has one");
    return wall;
}

static void read_initial(lk_json at, lk_scalar_description *scalar)
{
    if (!json_is_object(at.value)) {
        scalar->initial = any_number(at, 0.0);
        return;
    }
    lk_json_keys(at, "value, file, noise, seed");
    const lk_json value = lk_json_get(at, "value"), file = lk_json_get(at, "file");
    if (value.value && file.value)
        lk_json_refuse(at, "give either \"value\" or \"file\", not both");
    scalar->initial = any_number(value, 0.0);
    scalar->file = lk_case_read_path(file);
    scalar->noise = lk_json_number(lk_json_get(at, "noise"), 0.0, largest, 0.0);
    scalar->seed = (uint64_t)lk_json_integer(lk_json_get(at, "seed"), 0, INT64_MAX, 0);
}

static void read_scalar(lk_json at, lk_scalar_case *setup)
{
    lk_json_keys(at, "name, diffusivity, advection, wall, source, initial");
    const lk_json name_at = lk_json_need(at, "name");
    const char *name = lk_json_string(name_at, "");
    lk_error fault;
    refuse_unless(name_at, lk_scalar_check_name(name, &fault), &fault);
    for (size_t other = 0; other < setup->scalar_count; other++)
        if (strcmp(name, setup->scalars[other].name) == 0)
            lk_json_refuse(name_at, "scalars[%zu] is named \"%s\" too", other, name);

    lk_scalar_description *scalar = &setup->scalars[setup->scalar_count++];
    snprintf(scalar->name, sizeof scalar->name, "%s", name);
    scalar->diffusivity = lk_json_number(lk_json_need(at, "diffusivity"), 0.0, largest, 0.0);
    scalar->advection =
        (lk_scalar_advection)lk_json_choice(lk_json_get(at, "advection"), "koren, upwind", 0);
    scalar->wall = read_wall(lk_json_get(at, "wall"));
    scalar->source = any_number(lk_json_get(at, "source"), 0.0);
    read_initial(lk_json_get(at, "initial"), scalar);
}

static void read_numerics(lk_json at, lk_scalar_numerics *numerics)
{
    lk_json_keys(at, "tolerance, divergence_tolerance, max_iterations, multigrid_above, "
                     "small_cell_courant, min_wall_distance");
    *numerics = lk_scalar_default_numerics();
    const struct {
        const char *key;
        double *value;
    } reals[] = {{"tolerance", &numerics->tolerance},
                 {"divergence_tolerance", &numerics->divergence_tolerance},
                 {"multigrid_above", &numerics->multigrid_above},
                 {"small_cell_courant", &numerics->small_cell_courant},
                 {"min_wall_distance", &numerics->min_wall_distance}};
    for (size_t k = 0; k < LK_COUNT(reals); k++)
        *reals[k].value =
            lk_json_number(lk_json_get(at, reals[k].key), -DBL_MAX, DBL_MAX, *reals[k].value);
    numerics->max_iterations = (int)lk_json_integer(lk_json_get(at, "max_iterations"), 1, 1000000,
                                                    numerics->max_iterations);
    lk_error fault;
    refuse_unless(at, lk_scalar_check_numerics(numerics, &fault), &fault);
}

lk_status lk_scalar_case_read(const char *path, lk_scalar_case *setup, lk_error *err)
{
    *setup = (lk_scalar_case){0};
    lk_json_file file;
    const lk_json root = lk_json_open(&file, path);
    lk_json_choice(lk_json_need(root, "solver"), "scalar", 0);
    lk_json_integer(lk_json_get(root, "version"), 1, 1, 1);
    lk_json_keys(root, "version, solver, description, grid, length, spacing, time_step, solid, "
                       "flow, scalars, numerics, run");
    lk_json_string(lk_json_get(root, "description"), "");

    read_grid(root, &setup->grid);
    setup->time_step = positive(lk_json_need(root, "time_step"), 1.0);
    read_solid(lk_json_get(root, "solid"), &setup->solid);
    const lk_json flow = lk_json_get(root, "flow"), scalars = lk_json_get(root, "scalars");
    read_flow(flow, setup);
    const size_t count = lk_json_length(scalars, 0, LK_SCALAR_MAX_SCALARS);
    for (size_t index = 0; index < count; index++)
        read_scalar(lk_json_item(scalars, index), setup);
    if (count == 0 && !flow.value)
        lk_json_refuse(root, "there is nothing to solve: give \"flow\", \"scalars\" or both");
    read_numerics(lk_json_get(root, "numerics"), &setup->numerics);
    lk_run_settings_read(lk_json_get(root, "run"), setup->time_step, "", &setup->run);

    const lk_status status = lk_json_close(&file, err);
    if (status != LK_OK)
        lk_scalar_case_free(setup);
    return status;
}

void lk_scalar_case_free(lk_scalar_case *setup)
{
    free(setup->solid.spheres);
    free(setup->solid.file);
    for (size_t index = 0; index < setup->scalar_count; index++)
        free(setup->scalars[index].file);
    *setup = (lk_scalar_case){0};
}
