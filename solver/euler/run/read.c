/* The case file. */
#include <lockstep/euler_case.h>

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

static const double smallest = 1e-50, largest = 1e50;

enum { CHECK_EVERY = 100, RECORD_EVERY = 10 };

static double positive(lk_json at)
{
    return lk_json_number(at, smallest, largest, 1);
}

static void read_grid(lk_json root, lk_euler_case *setup)
{
    lk_euler_box *box = &setup->box;
    const lk_json grid = lk_json_need(root, "grid");
    const size_t axes = lk_json_length(grid, 1, 3);
    for (size_t axis = 0; axis < 3; axis++)
        box->cells[axis] =
            axis < axes ? (int)lk_json_integer(lk_json_item(grid, axis), 1, LK_EULER_MAX_AXIS, 1)
                        : 1;
    if (lk_euler_box_cells(box) > LK_EULER_MAX_CELLS)
        lk_json_refuse(grid, "%zu cells are over the limit of %d", lk_euler_box_cells(box),
                       LK_EULER_MAX_CELLS);
    setup->axes = (int)axes;
    box->dims = axes == 3 ? 3 : 2;
    box->spacing = lk_case_read_spacing(root, box->cells[0]);
    box->patch_size =
        (int)lk_json_integer(lk_json_get(root, "patch_size"), 1, LK_EULER_MAX_AXIS, 0);
}

/* One word for both ends of an axis, or a pair. */
static void read_ends(lk_json at, lk_euler_boundary ends[2])
{
    const bool pair = json_is_array(at.value) && lk_json_length(at, 2, 2);
    for (size_t end = 0; end < 2; end++)
        ends[end] = (lk_euler_boundary)lk_json_choice(pair ? lk_json_item(at, end) : at,
                                                      "periodic, outflow, reflecting", 0);
    if ((ends[0] == LK_EULER_PERIODIC) != (ends[1] == LK_EULER_PERIODIC))
        lk_json_refuse(at, "an axis is periodic at both ends or at neither");
}

static const char *const axis_names[] = {"x", "y", "z"};

static void read_sides(lk_json at, lk_euler_case *setup)
{
    static const char *const keys[] = {"", "x", "x, y", "x, y, z"};
    const bool by_axis = json_is_object(at.value);
    if (by_axis)
        lk_json_keys(at, keys[(unsigned)setup->axes % LK_COUNT(keys)]);
    else if (setup->axes > 1)
        lk_json_string(at, ""); /* a list might mean axes as well as ends */
    for (int axis = 0; axis < setup->axes && axis < 3; axis++)
        read_ends(by_axis ? lk_json_need(at, axis_names[axis]) : at, setup->box.sides[axis]);
}

static void read_region(lk_json at, size_t axes, lk_euler_region *region)
{
    lk_json_keys(at, "density, velocity, pressure, min, max, center, radius");
    *region = (lk_euler_region){.gas = {.density = positive(lk_json_need(at, "density")),
                                        .pressure = positive(lk_json_need(at, "pressure"))},
                                .low = {-largest, -largest, -largest},
                                .high = {largest, largest, largest},
                                .radius = (double)INFINITY};
    lk_json_numbers(lk_json_get(at, "velocity"), axes, -largest, largest, region->gas.velocity);
    lk_json_numbers(lk_json_get(at, "min"), axes, -largest, largest, region->low);
    lk_json_numbers(lk_json_get(at, "max"), axes, -largest, largest, region->high);
    if (!lk_json_get(at, "center").value && !lk_json_get(at, "radius").value)
        return;
    lk_json_numbers(lk_json_need(at, "center"), axes, -largest, largest, region->center);
    region->radius = positive(lk_json_need(at, "radius"));
}

static void read_initial(lk_json at, lk_euler_case *setup)
{
    lk_json_keys(at, "file, regions");
    const lk_json file = lk_json_get(at, "file"), regions = lk_json_get(at, "regions");
    if (!file.value && !regions.value)
        lk_json_refuse(at, "give \"regions\", \"file\" or both");
    setup->file = lk_case_read_path(file);
    const size_t count = lk_json_length(regions, 1, LK_EULER_MAX_REGIONS);
    setup->regions = calloc(count + 1, sizeof *setup->regions);
    if (!setup->regions) {
        lk_json_refuse(regions, "no memory for %zu regions", count);
        return;
    }
    for (; setup->region_count < count; setup->region_count++)
        read_region(lk_json_item(regions, setup->region_count), (size_t)setup->axes,
                    &setup->regions[setup->region_count]);
}

static void read_probe(lk_json at, lk_euler_case *setup)
{
    static const char *const keys[] = {"name", "name, x", "name, x, y", "name, x, y, z"};
    const lk_euler_box *box = &setup->box;
    lk_euler_probe *probe = &setup->probes[setup->probe_count];
    lk_json_keys(at, keys[setup->axes]);
    const lk_json name = lk_json_need(at, "name");
    const int length = snprintf(probe->name, sizeof probe->name, "%s", lk_json_string(name, ""));
    if (length < 1 || length >= LK_EULER_PROBE_NAME_SIZE)
        lk_json_refuse(name, "a name has 1 to %d bytes", LK_EULER_PROBE_NAME_SIZE - 1);
    for (size_t other = 0; other < setup->probe_count; other++)
        if (strcmp(setup->probes[other].name, probe->name) == 0)
            lk_json_refuse(name, "probe %zu is called \"%s\" too", other, probe->name);
    size_t stride = 1;
    for (int axis = 0; axis < setup->axes && axis < 3; stride *= (size_t)box->cells[axis++]) {
        const double end = box->cells[axis] * box->spacing * (1 + 1e-12);
        const double position = lk_json_number(lk_json_need(at, axis_names[axis]), 0, end, 0);
        probe->cell += stride * (size_t)fmin(position / box->spacing, box->cells[axis] - 1);
    }
    setup->probe_count++;
}

lk_status lk_euler_case_read(const char *path, lk_euler_case *setup, lk_error *err)
{
    *setup = (lk_euler_case){.run = {.check_every = CHECK_EVERY, .record_every = RECORD_EVERY}};
    lk_euler_box *box = &setup->box;
    lk_json_file file;
    const lk_json root = lk_json_open(&file, path);
    lk_json_choice(lk_json_need(root, "solver"), "euler", 0);
    lk_json_version(lk_json_get(root, "version"), 1);
    lk_json_keys(root,
                 "version, solver, description, grid, length, spacing, patch_size, precision, "
                 "time_step, cfl, sides, initial, run");
    lk_json_string(lk_json_get(root, "description"), "");
    read_grid(root, setup);
    box->dtype =
        lk_json_choice(lk_json_get(root, "precision"), "fp32, fp64", 1) ? LK_FLOAT64 : LK_FLOAT32;
    box->time_step = positive(lk_json_need(root, "time_step"));
    box->cfl = lk_json_number(lk_json_get(root, "cfl"), 1e-3, 1, 0.9);
    read_sides(lk_json_need(root, "sides"), setup);
    read_initial(lk_json_need(root, "initial"), setup);

    const lk_json run = lk_json_get(root, "run"), time = lk_json_get(run, "time");
    lk_run_settings_read(run, box->time_step, "probes", &setup->run);
    /* A step may be as long as one likes, so rounding to it could move the end a long way. */
    const double end = (double)setup->run.steps * box->time_step;
    if (fabs(lk_json_number(time, 0, largest, end) - end) > 1e-3 * end)
        lk_json_refuse(time, "that is no whole number of steps of %g; the nearest end is at %.9g",
                       box->time_step, end);
    const lk_json probes = lk_json_get(run, "probes");
    for (size_t i = 0, count = lk_json_length(probes, 0, LK_EULER_MAX_PROBES); i < count; i++)
        read_probe(lk_json_item(probes, i), setup);

    const lk_status status = lk_json_close(&file, err);
    if (status != LK_OK)
        lk_euler_case_free(setup);
    return status;
}

void lk_euler_case_free(lk_euler_case *setup)
{
    free(setup->file);
    free(setup->regions);
    *setup = (lk_euler_case){0};
}
