#include "links.h"

#include "kernels/geometry.h"

#include <math.h>
#include <stdlib.h>

enum { MAX_LINKS = (1 << 24) - 1 };

/* A link is less than this long, so only cells this near a surface have one. */
static const double reach = 1.5;

static lk_lbm_box box_round(const lk_lbm_body *body)
{
    const double r = body->radius + 1;
    return (lk_lbm_box){(int)ceil(body->x - r), (int)ceil(body->y - r), (int)floor(body->x + r) + 1,
                        (int)floor(body->y + r) + 1};
}

lk_lbm_box lk_lbm_link_box(const lk_lbm_level *level)
{
    lk_lbm_box all = {0};
    for (int i = 0; i < level->body_count; i++)
        all = i ? lk_lbm_hull(all, box_round(&level->bodies[i])) : box_round(&level->bodies[i]);
    return all;
}

static uint32_t *entry_at(const lbm_links *links, int x, int y)
{
    const lk_lbm_box box = links->box;
    return &links->map[(size_t)(y - box.y0) * (size_t)(box.x1 - box.x0) + (size_t)(x - box.x0)];
}

/* Sets the direction bits of the cells round one body. */
static void mark_directions(const lk_lbm_level *level, const lk_lbm_body *body, lbm_links *links)
{
    const lk_lbm_box box = box_round(body);
    const double inner = fmax(0, body->radius - reach), outer = body->radius + reach;
    for (int y = box.y0; y < box.y1; y++)
        for (int x = box.x0; x < box.x1; x++) {
            const double distance2 = (x - body->x) * (x - body->x) + (y - body->y) * (y - body->y);
            if (distance2 < inner * inner || distance2 > outer * outer || !is_leaf(level, x, y))
                continue;
            for (int q = 1; q < LK_LBM_Q; q++)
                if (lk_lbm_solid(body, x + lk_lbm_ex(q), y + lk_lbm_ey(q)))
                    *entry_at(links, x, y) |= 1U << (q - 1);
        }
}

static void fill_rows(const lk_lbm_level *level, lbm_links *links)
{
    uint32_t next = 0;
    for (int y = links->box.y0; y < links->box.y1; y++)
        for (int x = links->box.x0; x < links->box.x1; x++) {
            uint32_t *entry = entry_at(links, x, y);
            if (!*entry)
                continue;
            *entry |= next << 8;
            for (int q = 1; q < LK_LBM_Q; q++)
                if (*entry >> (q - 1) & 1) {
                    const bool behind = is_leaf(level, x - lk_lbm_ex(q), y - lk_lbm_ey(q));
                    links->rows[next++] =
                        (lk_lbm_link_row){x, y, lk_lbm_link_at(level, x, y, q, behind)};
                }
        }
}

lk_status lk_lbm_find_links(const lk_lbm_level *level, lbm_links *links, lk_error *err)
{
    *links = (lbm_links){.box = lk_lbm_link_box(level)};
    const size_t cells = lk_lbm_area(links->box);
    if (!cells)
        return LK_OK;
    links->map = calloc(cells, sizeof *links->map);
    if (!links->map)
        return lk_fail(err, LK_ERR_MEMORY, "no host memory for the %zu cells round the bodies",
                       cells);
    for (int i = 0; i < level->body_count; i++)
        mark_directions(level, &level->bodies[i], links);
    for (size_t cell = 0; cell < cells; cell++)
        links->count += (size_t)__builtin_popcount(links->map[cell]);
    if (links->count > MAX_LINKS)
        return lk_fail(err, LK_ERR_ARGUMENT,
                       "bodies: %zu links meet them on level %d; the limit is %d", links->count,
                       level->index, MAX_LINKS);
    links->rows = calloc(links->count + 1, sizeof *links->rows);
    if (!links->rows)
        return lk_fail(err, LK_ERR_MEMORY, "no host memory for %zu links", links->count);
    fill_rows(level, links);
    return LK_OK;
}
