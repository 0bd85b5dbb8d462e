#include "fixup.h"

#include "kernels/arguments.h"
#include "kernels/geometry.h"

#include <math.h>
#include <stdlib.h>

/* Bands along the edges are cut into pieces `depth` thick, and the rest into squares. With a margin
 * of depth - 1, or of one cell beyond a boundary, each fills a block. */
typedef struct {
    int depth, along_x, along_y, square;
} piece_sizes;

static piece_sizes sizes_for(int depth, bool sides)
{
    const int margins = 2 * (depth - 1), at_boundary = FIXUP_BLOCK / (2 * depth) - margins;
    return (piece_sizes){depth, at_boundary,
                         sides ? at_boundary : FIXUP_BLOCK / (depth + margins) - margins,
                         (int)sqrt(FIXUP_BLOCK) - margins};
}

static int least(int a, int b)
{
    return a < b ? a : b;
}

/* Adds the pieces of `box`; if `wanted` is given, only those that it marks. Until there is room for
 * them, it only counts. */
static void cut(fixup_list *list, lk_lbm_box box, int width, int height, const bool *wanted)
{
    for (int y = box.y0; y < box.y1; y += height)
        for (int x = box.x0; x < box.x1; x += width) {
            const bool skipped = wanted ? !*wanted++ : false;
            if (skipped)
                continue;
            if (list->boxes)
                list->boxes[list->count] =
                    (lk_lbm_box){x, y, least(x + width, box.x1), least(y + height, box.y1)};
            list->count++;
        }
}

static void cut_all(fixup_list *list, piece_sizes sizes, lk_lbm_box fluid, lk_lbm_box inner,
                    const bool *near_links)
{
    list->count = 0;
    cut(list, inner, sizes.square, sizes.square, near_links);
    cut(list, (lk_lbm_box){fluid.x0, inner.y0, inner.x0, inner.y1}, sizes.depth, sizes.along_y,
        NULL);
    cut(list, (lk_lbm_box){inner.x1, inner.y0, fluid.x1, inner.y1}, sizes.depth, sizes.along_y,
        NULL);
    cut(list, (lk_lbm_box){fluid.x0, fluid.y0, fluid.x1, inner.y0}, sizes.along_x, sizes.depth,
        NULL);
    cut(list, (lk_lbm_box){fluid.x0, inner.y1, fluid.x1, fluid.y1}, sizes.along_x, sizes.depth,
        NULL);
}

/* Takes a band off both ends of a range, which may use it up. */
static void take_bands(piece_sizes sizes, int32_t *low, int32_t *high)
{
    *low = least(*low + sizes.depth, *high);
    *high -= least(sizes.depth, *high - *low);
}

static size_t squares_over(piece_sizes sizes, int cells)
{
    return (size_t)((cells + sizes.square - 1) / sizes.square);
}

static void mark_near_links(const lk_lbm_case *setup, const lbm_links *links, piece_sizes sizes,
                            lk_lbm_box inner, bool *marks)
{
    for (const lk_lbm_link_row *link = links->rows; link && link < links->rows + links->count;
         link++)
        for (int dy = 1 - sizes.depth; dy < sizes.depth; dy++)
            for (int dx = 1 - sizes.depth; dx < sizes.depth; dx++) {
                const int x = wrapped(link->x + dx, setup->nx),
                          y = wrapped(link->y + dy, setup->ny);
                if (lk_lbm_in_box(inner, x, y))
                    marks[(size_t)((y - inner.y0) / sizes.square) *
                              squares_over(sizes, inner.x1 - inner.x0) +
                          (size_t)((x - inner.x0) / sizes.square)] = true;
            }
}

lk_status lk_lbm_plan_fixup(const lk_lbm_case *setup, const lbm_links *links, int depth,
                            fixup_list *list, lk_error *err)
{
    const bool sides = setup->boundary == LK_LBM_CAVITY || setup->boundary == LK_LBM_CHANNEL;
    const piece_sizes sizes = sizes_for(depth, sides);
    const int walls = setup->boundary != LK_LBM_PERIODIC;
    const lk_lbm_box fluid = {0, walls, setup->nx, setup->ny - walls};
    lk_lbm_box inner = fluid;
    if (walls)
        take_bands(sizes, &inner.y0, &inner.y1);
    /* The march moves pairs of cells, so it wraps a row of odd length wrongly. */
    if (sides || setup->nx % 2)
        take_bands(sizes, &inner.x0, &inner.x1);

    *list = (fixup_list){0};
    bool *near_links = calloc(
        squares_over(sizes, inner.x1 - inner.x0) * squares_over(sizes, inner.y1 - inner.y0) + 1,
        sizeof(bool));
    if (near_links) {
        mark_near_links(setup, links, sizes, inner, near_links);
        cut_all(list, sizes, fluid, inner, near_links);
        list->boxes = calloc(list->count + 1, sizeof *list->boxes);
    }
    if (list->boxes)
        cut_all(list, sizes, fluid, inner, near_links);
    free(near_links);
    return list->boxes ? LK_OK
                       : lk_fail(err, LK_ERR_MEMORY, "no host memory to plan the deep pass");
}
