/* Pressure, velocity and vorticity on the leaves of each level. */
#include "flow.h"

#include <math.h>
#include <stdlib.h>

/* Rows are read in bands of about this many cells, so that no whole copy of a level is needed. */
enum { BAND_CELLS = 1 << 20 };

static lk_status read_level(const lbm_flow *flow, int level, double *pressure, double *velocity,
                            lk_error *err)
{
    const lk_lbm_box fluid = flow->levels[level].fluid;
    const int width = fluid.x1 - fluid.x0, rows = BAND_CELLS / width;
    lk_lbm_moments *band = malloc(BAND_CELLS * sizeof *band);
    if (!band)
        return lk_fail(err, LK_ERR_MEMORY, "no host memory to read the fields");
    lk_status status = LK_OK;
    for (int y = fluid.y0; status == LK_OK && y < fluid.y1; y += rows) {
        const lk_lbm_box box = {fluid.x0, y, fluid.x1, y + rows < fluid.y1 ? y + rows : fluid.y1};
        status = lk_lbm_read_moments(flow->solver, level, box, band, err);
        for (size_t cell = 0; status == LK_OK && cell < lk_lbm_area(box); cell++) {
            double values[PROBE_COLUMNS];
            lk_lbm_convert_moments(&flow->units, band[cell], values);
            *pressure++ = values[PRESSURE];
            *velocity++ = values[VELOCITY_X];
            *velocity++ = values[VELOCITY_Y];
        }
    }
    free(band);
    return status;
}

/* The slope, for each cell, of `count` values `stride` apart, at `index`. It is one-sided where a
 * neighbour is no leaf, and of second order wherever there are cells enough. */
static double slope(const double *line, size_t stride, size_t count, size_t index)
{
    double near[5]; /* from two cells before to two after */
    for (size_t i = 0; i < LK_COUNT(near); i++)
        near[i] = index + i >= 2 && index + i - 2 < count ? line[(index + i - 2) * stride] : NAN;
    const double choices[] = {(near[3] - near[1]) / 2, (4 * near[3] - 3 * near[2] - near[4]) / 2,
                              (3 * near[2] - 4 * near[1] + near[0]) / 2, near[3] - near[2],
                              near[2] - near[1]};
    for (size_t i = 0; i < LK_COUNT(choices); i++)
        if (!isnan(choices[i]))
            return choices[i];
    return 0;
}

static void find_vorticity(const lk_grid *grid, const double *velocity, double *vorticity)
{
    const size_t nx = grid->cells[0], ny = grid->cells[1];
    for (size_t y = 0; y < ny; y++)
        for (size_t x = 0; x < nx; x++)
            if (!isnan(velocity[2 * (y * nx + x)]))
                vorticity[y * nx + x] = (slope(velocity + 2 * y * nx + 1, 2, nx, x) -
                                         slope(velocity + 2 * x, 2 * nx, ny, y)) /
                                        grid->spacing;
}

static lk_status view_level(const lbm_flow *flow, int level, lk_grid *grid, lk_error *err)
{
    const lk_lbm_units *units = &flow->units;
    const lk_lbm_box fluid = flow->levels[level].fluid;
    const lk_lbm_box on_root = level ? flow->setup.patch : fluid;
    grid->name = level ? "fine" : "coarse";
    grid->rank = 2;
    grid->cells[0] = (size_t)(fluid.x1 - fluid.x0);
    grid->cells[1] = (size_t)(fluid.y1 - fluid.y0);
    grid->origin[0] = (on_root.x0 - 0.5 - units->origin[0]) * units->spacing;
    grid->origin[1] = (on_root.y0 - 0.5 - units->origin[1]) * units->spacing;
    grid->spacing = units->spacing / (1 + level);

    double *pressure, *velocity, *vorticity;
    LK_TRY(lk_grid_add(grid, "pressure", 1, &pressure, err));
    LK_TRY(lk_grid_add(grid, "velocity", 2, &velocity, err));
    LK_TRY(lk_grid_add(grid, "vorticity", 1, &vorticity, err));
    LK_TRY(read_level(flow, level, pressure, velocity, err));
    find_vorticity(grid, velocity, vorticity);
    return LK_OK;
}

lk_status lk_lbm_view(void *self, lk_scene *scene, lk_error *err)
{
    const lbm_flow *flow = self;
    scene->pictured = "vorticity";
    for (int level = 0; level < lk_lbm_level_count(&flow->setup); level++)
        LK_TRY(view_level(flow, level, &scene->grids[scene->grid_count++], err));
    return LK_OK;
}
