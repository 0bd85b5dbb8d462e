/* Draws a scalar field of a scene. Where grids overlap, the finest one is shown. */
#include <lockstep/field.h>

#include <lockstep/picture.h>

#include <math.h>
#include <stdlib.h>

enum { LEAST_LONG_SIDE = 800, MOST_LONG_SIDE = 2000 };

/* Vorticity peaks in thin boundary layers, which would leave the wake pale on a full scale. */
static const double SHOWN_SHARE = 0.98;

static double value_at(const lk_scene *scene, const lk_array *const *fields, double x, double y)
{
    for (size_t index = scene->grid_count; index-- > 0;) {
        const lk_grid *grid = &scene->grids[index];
        const double i = floor((x - grid->origin[0]) / grid->spacing);
        const double j = floor((y - grid->origin[1]) / grid->spacing);
        if (i < 0 || j < 0 || i >= (double)grid->cells[0] || j >= (double)grid->cells[1])
            continue;
        const size_t k = grid->rank == 3 ? grid->cells[2] / 2 : 0;
        const double *values = fields[index]->data;
        return values[(k * grid->cells[1] + (size_t)j) * grid->cells[0] + (size_t)i];
    }
    return NAN;
}

static int by_size(const void *left, const void *right)
{
    const double a = fabs(*(const double *)left), b = fabs(*(const double *)right);
    return (a > b) - (a < b);
}

/* A field of both signs gets a scale about zero; any other gets its own range. */
static void choose_scale(double *finite, size_t count, double scale[2])
{
    scale[0] = scale[1] = count ? finite[0] : 0;
    for (size_t i = 0; i < count; i++) {
        scale[0] = fmin(scale[0], finite[i]);
        scale[1] = fmax(scale[1], finite[i]);
    }
    /* Only a field with much of both signs gets a scale about zero. */
    if (fmin(-scale[0], scale[1]) <= 0.1 * fmax(-scale[0], scale[1]))
        return;
    qsort(finite, count, sizeof *finite, by_size);
    const double most = fabs(finite[(size_t)(SHOWN_SHARE * (double)(count - 1))]);
    scale[1] = most > 0 ? most : fabs(finite[count - 1]);
    scale[0] = -scale[1];
}

static lk_status paint(const lk_scene *scene, const lk_array *const *fields, double pixel,
                       lk_picture *picture, double scale[2], lk_error *err)
{
    const size_t pixels = picture->width * picture->height;
    double *values = malloc(2 * pixels * sizeof *values);
    if (!values)
        return lk_fail(err, LK_ERR_MEMORY, "no memory for a picture of %zu pixels", pixels);
    double *finite = values + pixels;
    size_t count = 0;
    const double *origin = scene->grids[0].origin;
    for (size_t at = 0; at < pixels; at++) {
        const size_t column = at % picture->width, row = picture->height - 1 - at / picture->width;
        values[at] = value_at(scene, fields, origin[0] + ((double)column + 0.5) * pixel,
                              origin[1] + ((double)row + 0.5) * pixel);
        if (isfinite(values[at]))
            finite[count++] = values[at];
    }
    choose_scale(finite, count, scale);
    const double middle = (scale[0] + scale[1]) / 2, half = (scale[1] - scale[0]) / 2;
    for (size_t at = 0; at < pixels; at++)
        picture->pixels[at] = lk_colour_diverging((values[at] - middle) / (half > 0 ? half : 1));
    free(values);
    return LK_OK;
}

lk_status lk_scene_write_png(const lk_scene *scene, const char *path, double scale[2],
                             lk_error *err)
{
    const lk_array *fields[LK_MAX_GRIDS] = {0};
    for (size_t i = 0; i < scene->grid_count; i++) {
        fields[i] = lk_arrays_find(&scene->grids[i].fields, scene->pictured);
        if (!fields[i] || fields[i]->rank != scene->grids[i].rank)
            return lk_fail(err, LK_ERR_ARGUMENT, "there is no scalar field '%s' to draw",
                           scene->pictured);
    }
    /* Whole pixels for each cell of the finest grid, unless the picture would be too large. */
    const lk_grid *whole = &scene->grids[0];
    const double width = (double)whole->cells[0] * whole->spacing;
    const double height = (double)whole->cells[1] * whole->spacing;
    const double long_side = fmax(width, height);
    const double cells = round(long_side / scene->grids[scene->grid_count - 1].spacing);
    const double pixel = long_side / fmin(cells * ceil(LEAST_LONG_SIDE / cells), MOST_LONG_SIDE);

    lk_picture picture;
    LK_TRY(lk_picture_create(&picture, (size_t)fmax(1, round(width / pixel)),
                             (size_t)fmax(1, round(height / pixel)), err));
    lk_status status = paint(scene, fields, pixel, &picture, scale, err);
    if (status == LK_OK)
        status = lk_picture_write_png(&picture, path, err);
    lk_picture_free(&picture);
    return status;
}
