#include "ptx/fast/patterns.h"

LK_WIDEST_VECTORS static void fill_list(const lk_runner *runner, const lk_pattern *pattern,
                                        uint64_t from, const lk_threads *threads, uint32_t *list)
{
    const uint32_t idle = (uint32_t)(lk_offset_of(runner, pattern, first_thread(threads)) - from),
                   base = (uint32_t)(pattern->offset - from);
    const uint32_t a = (uint32_t)pattern->slope[0], b = (uint32_t)pattern->slope[1],
                   c = (uint32_t)pattern->slope[2];
    EACH_LANE (warp, threads->occupied) {
        const unsigned first = warp * WARP_SIZE, lanes = threads->lanes[warp];
        const uint32_t *x = runner->tiling->coordinates[0] + first,
                       *y = runner->tiling->coordinates[1] + first,
                       *z = runner->tiling->coordinates[2] + first;
        uint32_t *own = list + first;
        ALL_LANES (lane) {
            const uint32_t offset = base + a * x[lane] + b * y[lane] + c * z[lane];
            own[lane] = lanes & lk_lane_bits[lane] ? offset : idle;
        }
    }
}

lk_pattern lk_as_list(const lk_runner *runner, const lk_pattern *pattern, const lk_threads *threads,
                      uint32_t *room)
{
    if (pattern->list)
        return *pattern;
    const uint64_t from = lk_list_start(lk_offset_of(runner, pattern, first_thread(threads)));
    fill_list(runner, pattern, from, threads, room);
    return (lk_pattern){.offset = from, .list = room, .size = pattern->size};
}

bool lk_as_line(const lk_runner *runner, const lk_pattern *list, const lk_active *active,
                lk_pattern *line)
{
    if (!list->list || !active->fills_box)
        return false;
    const unsigned first = first_thread(&active->threads);
    *line = (lk_pattern){.size = list->size, .drift = list->drift};
    for (unsigned axis = 0, step = 1; axis < AXES; step *= runner->tiling->shape[axis++])
        if (active->count[axis] > 1)
            line->slope[axis] = (int64_t)list->list[first + step] - list->list[first];
    line->offset = lk_offset_of(runner, list, first) - lk_offset_of(runner, line, first);
    EACH_THREAD(&active->threads, warp, lane)
    if (lk_offset_of(runner, line, warp * WARP_SIZE + lane) !=
        lk_offset_of(runner, list, warp * WARP_SIZE + lane))
        return false;
    return true;
}
