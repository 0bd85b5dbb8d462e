#include "difference_map.h"

#include <lockstep/compare_files.h>
#include <lockstep/picture.h>

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum { MOST_CELLS = 256, MOST_PIXELS = 768, LEAST_PIXELS = 96, LEAST_POOLED_CELLS = 32 };

/* For the least difference and for the largest. */
static const lk_colour colours[LK_VALUE_KINDS][2] = {
    [LK_VALUE_SAME] = {{236, 238, 240}, {236, 238, 240}},
    [LK_VALUE_TOLERATED] = {{250, 243, 195}, {215, 170, 20}},
    [LK_VALUE_DIFFERS] = {{252, 175, 150}, {135, 5, 25}},
    [LK_VALUE_INFINITE] = {{20, 20, 20}, {20, 20, 20}},
    [LK_VALUE_NAN_MASK] = {{30, 90, 220}, {30, 90, 220}}};

/* The shades span at most this ratio, so that a few cells near zero do not flatten the rest. */
static const double widest_scale = 1e6;

typedef struct {
    double least, most;
} scale;

/* Both sides pool as the longest does, which keeps the field's shape, unless that leaves a side
 * too few cells. */
static lk_map_side side_of(int axis, size_t stride, size_t length, size_t longest)
{
    const size_t common = (longest - 1) / MOST_CELLS + 1;
    const size_t most = (length - 1) / LEAST_POOLED_CELLS + 1, pool = common < most ? common : most;
    return (lk_map_side){axis, stride, length, pool, (length - 1) / pool + 1};
}

static lk_map_side side_along(const lk_array *layout, int axis, int longest)
{
    size_t stride = 1;
    for (int other = 0; other < layout->rank; other++)
        stride *= other > axis ? layout->shape[other] : 1;
    return side_of(axis, stride, layout->shape[axis], layout->shape[longest]);
}

/* The longest axis but `taken`, the last of equals; -1 if none is longer than 1. */
static int longest_axis(const lk_array *layout, int taken)
{
    int best = -1;
    for (int axis = 0; axis < layout->rank; axis++)
        if (axis != taken && layout->shape[axis] >= (best < 0 ? 2 : layout->shape[best]))
            best = axis;
    return best;
}

static void choose_sides(lk_map *map)
{
    const lk_array *layout = &map->layout;
    const size_t count = lk_array_count(layout);
    const int first = longest_axis(layout, -1), second = longest_axis(layout, first);
    if (first >= 0 && second >= 0 && count > 0) {
        map->down = side_along(layout, first < second ? first : second, first);
        map->across = side_along(layout, first < second ? second : first, first);
        return;
    }
    /* Rows of a power of ten, so that a place in the picture reads as an index. */
    size_t width = 10;
    while (width < count / width / 3)
        width *= 10;
    width = count > 0 && count < width ? count : width;
    const size_t rows = count ? (count - 1) / width + 1 : 1;
    map->down = side_of(-1, width, rows, rows);
    map->across = side_of(-1, 1, width, width);
}

static size_t cell_on(const lk_map_side *side, size_t index)
{
    return index / side->stride % side->length / side->pool;
}

/* The first index after `index` that may be in another cell on this side. */
static size_t end_of_cell(const lk_map_side *side, size_t index)
{
    const size_t line = index / side->stride, place = line % side->length;
    const size_t end = (place / side->pool + 1) * side->pool;
    return (line + (end < side->length ? end : side->length) - place) * side->stride;
}

static void mark(void *context, size_t index, lk_value_outcome outcome, double gap)
{
    lk_map *map = context;
    if (index < map->run_start || index >= map->run_end) {
        map->run_cell =
            cell_on(&map->down, index) * map->across.cells + cell_on(&map->across, index);
        map->run_start = index;
        map->run_end = end_of_cell(&map->across, index);
    }
    lk_map_cell *cell = &map->cells[map->run_cell];
    if (outcome > cell->outcome || (outcome == cell->outcome && gap > cell->gap))
        *cell = (lk_map_cell){outcome, gap};
}

static scale scale_of(const lk_map *map, lk_value_outcome outcome)
{
    scale s = {INFINITY, -1};
    for (size_t i = 0; i < map->down.cells * map->across.cells; i++)
        if (map->cells[i].outcome == outcome)
            s = (scale){fmin(s.least, map->cells[i].gap), fmax(s.most, map->cells[i].gap)};
    s.most = fmin(s.most, DBL_MAX);
    s.least = fmax(s.least, s.most / widest_scale);
    return s;
}

static lk_colour colour_of(lk_map_cell cell, scale s)
{
    const double share = s.most > s.least ? log(cell.gap / s.least) / log(s.most / s.least) : 1;
    return lk_colour_between(colours[cell.outcome][0], colours[cell.outcome][1], share);
}

lk_status lk_map_observe(lk_map *map, lk_comparison *comparison, lk_error *err)
{
    *map = (lk_map){.layout = comparison->found.layout};
    choose_sides(map);
    map->cells = calloc(map->down.cells * map->across.cells, sizeof *map->cells);
    if (!map->cells)
        return lk_fail(err, LK_ERR_MEMORY, "no memory for a map of differences");
    comparison->observe = mark;
    comparison->context = map;
    return LK_OK;
}

void lk_map_free(lk_map *map)
{
    free(map->cells);
    map->cells = NULL;
}

static void describe_side(lk_text *text, const lk_map *map, const lk_map_side *side)
{
    if (map->layout.axes)
        lk_text_printf(text, "%s", map->layout.axes[side->axis]);
    else
        lk_text_printf(text, "axis %d", side->axis);
    lk_text_printf(text, " (0 to %zu)", side->length - 1);
}

static void describe_scale(lk_text *text, const char *meaning, scale s)
{
    if (s.most > s.least)
        lk_text_printf(text, " %s, from %.2g (pale) to %.2g (dark) on a logarithmic scale.",
                       meaning, s.least, s.most);
    else if (s.most >= 0)
        lk_text_printf(text, " %s, by %.2g.", meaning, s.most);
}

static void describe(lk_text *text, const lk_map *map, const scale *scales)
{
    lk_describe_layout(text, &map->layout);
    if (map->down.axis < 0) {
        lk_text_printf(text, ", in rows of %zu values from the top left.", map->across.length);
    } else {
        lk_text_printf(text, ", with ");
        describe_side(text, map, &map->down);
        lk_text_printf(text, " downwards and ");
        describe_side(text, map, &map->across);
        lk_text_printf(text, " to the right.");
    }
    const size_t count = lk_array_count(&map->layout),
                 plane = map->down.length * map->across.length;
    const size_t covered = map->down.pool * map->across.pool * (count > plane ? count / plane : 1);
    if (covered > 1)
        lk_text_printf(text, " A cell shows the gravest of up to %zu values.", covered);
    lk_text_printf(text, " Grey: the same.");
    describe_scale(text, "Yellow: within the tolerance", scales[LK_VALUE_TOLERATED]);
    describe_scale(text, "Red: different", scales[LK_VALUE_DIFFERS]);
    lk_text_printf(text, "%s%s", scales[LK_VALUE_INFINITE].most >= 0 ? " Black: infinite." : "",
                   scales[LK_VALUE_NAN_MASK].most >= 0 ? " Blue: NaN on one side only." : "");
}

/* Cells are square, unless that would leave a side too thin to see. */
static size_t pixels_per_cell(const lk_map *map, const lk_map_side *side)
{
    const size_t longest =
        map->down.cells > map->across.cells ? map->down.cells : map->across.cells;
    const size_t square = MOST_PIXELS / (longest < 16 ? 16 : longest);
    const size_t visible = (LEAST_PIXELS - 1) / side->cells + 1;
    return square > visible ? square : visible;
}

lk_status lk_map_draw(const lk_map *map, const char *png, lk_result *result, const char *title,
                      lk_text *legend, lk_error *err)
{
    const size_t wide = pixels_per_cell(map, &map->across), high = pixels_per_cell(map, &map->down);
    lk_picture picture;
    LK_TRY(lk_picture_create(&picture, map->across.cells * wide, map->down.cells * high, err));
    scale scales[LK_VALUE_KINDS];
    for (lk_value_outcome outcome = 0; outcome < LK_VALUE_KINDS; outcome++)
        scales[outcome] = scale_of(map, outcome);
    for (size_t i = 0; i < map->down.cells * map->across.cells; i++) {
        const lk_colour colour = colour_of(map->cells[i], scales[map->cells[i].outcome]);
        lk_colour *corner = picture.pixels + i / map->across.cells * high * picture.width +
                            i % map->across.cells * wide;
        for (size_t y = 0; y < high; y++)
            for (size_t x = 0; x < wide; x++)
                corner[y * picture.width + x] = colour;
    }
    const size_t start = legend->length;
    describe(legend, map, scales);
    lk_status status = png ? lk_picture_write_png(&picture, png, err) : LK_OK;
    if (status == LK_OK && result)
        status = lk_picture_exhibit(&picture, result, title, lk_text_string(legend) + start, err);
    lk_picture_free(&picture);
    return status;
}

lk_status lk_difference_map(const lk_array *got, const lk_array *want,
                            const lk_tolerance *tolerance, const char *title, lk_result *result,
                            lk_error *err)
{
    lk_comparison comparison;
    LK_TRY(lk_comparison_begin(&comparison, got, want, tolerance, err));
    lk_map map;
    lk_text legend = {0};
    lk_status status = lk_map_observe(&map, &comparison, err);
    if (status == LK_OK) {
        lk_comparison_feed(&comparison, got->data, want->data, lk_array_count(got));
        status = lk_map_draw(&map, NULL, result, title, &legend, err);
    }
    lk_text_free(&legend);
    lk_map_free(&map);
    return status;
}
