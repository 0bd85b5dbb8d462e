/* Moves bytes between an area and the registers of a block. */
#include "ptx/fast/access.h"

/* One element of an instruction: `bytes` in memory, and `width` in its register. */
typedef struct {
    unsigned char *memory, *lanes;
    ptrdiff_t step; /* of the lanes, from warp to warp */
    uint64_t sign;  /* its bit, if it has to be extended */
} route;

SPECIALISED void move_one(bool loads, unsigned bytes, unsigned width, uint64_t sign,
                          unsigned char *lane, unsigned char *memory)
{
    uint64_t value = 0;
    if (loads) {
        memcpy(&value, memory, bytes);
        value = bytes == width ? value : (value ^ sign) - sign;
        memcpy(lane, &value, width);
    } else {
        memcpy(memory, lane, bytes);
    }
}

SPECIALISED void fill(unsigned char *lanes, const unsigned char *memory, unsigned bytes,
                      size_t count)
{
    typedef uint64_t words __attribute__((vector_size(32), aligned(1), may_alias));
    uint64_t value = 0;
    memcpy(&value, memory, bytes);
    value = bytes == 4 ? value << 32 | value : value;
    size_t at = 0;
    for (; at + sizeof(words) <= count * bytes; at += sizeof(words))
        *(words *)(lanes + at) = (words){value, value, value, value};
    for (; at < count * bytes; at += bytes)
        memcpy(lanes + at, &value, bytes);
}

SPECIALISED void move_row(bool loads, unsigned bytes, unsigned width, uint64_t sign,
                          unsigned char *lanes, unsigned char *memory, int64_t slope, size_t count)
{
    if (bytes == width && slope == bytes && count * bytes > 1024)
        memcpy(loads ? lanes : memory, loads ? memory : lanes, count * bytes);
    else if (bytes == width && slope == bytes)
        lk_copy_short(loads ? lanes : memory, loads ? memory : lanes, count * bytes);
    else if (bytes == width && slope == 0 && loads)
        fill(lanes, memory, bytes, count);
    else
        _Pragma("GCC unroll 4") for (size_t i = 0; i < count; i++)
            move_one(loads, bytes, width, sign, lanes + i * width, memory + (int64_t)i * slope);
}

SPECIALISED void move_rows(bool loads, unsigned bytes, unsigned width, uint64_t sign,
                           unsigned char *lanes, unsigned char *memory, int64_t slope, size_t count,
                           size_t rows, size_t row_step, int64_t pitch)
{
    for (size_t row = 0; row < rows; row++)
        move_row(loads, bytes, width, sign, lanes + row * row_step, memory + (int64_t)row * pitch,
                 slope, count);
}

SPECIALISED void move_list(const lk_threads *active, const uint32_t *list, bool loads,
                           unsigned bytes, unsigned width, route way)
{
    EACH_LANE (warp, active->occupied) {
        const uint32_t *offsets = list + warp * WARP_SIZE, mask = active->lanes[warp];
        unsigned char *lanes = way.lanes + warp * way.step;
        uint32_t strays = 0;
        ALL_LANES (lane)
            strays |= (offsets[lane] - lane * bytes) ^ offsets[0];
        if (mask != UINT32_MAX) {
            EACH_LANE (lane, mask)
                move_one(loads, bytes, width, way.sign, lanes + lane * width,
                         way.memory + offsets[lane]);
        } else if (!strays) {
            move_row(loads, bytes, width, way.sign, lanes, way.memory + offsets[0], bytes,
                     WARP_SIZE);
        } else {
            _Pragma("GCC unroll 8") for (unsigned lane = 0; lane < WARP_SIZE; lane++) move_one(
                loads, bytes, width, way.sign, lanes + lane * width, way.memory + offsets[lane]);
        }
    }
}

SPECIALISED void move_element(const lk_runner *runner, const lk_active *active,
                              const lk_pattern *pattern, bool loads, unsigned bytes, unsigned width,
                              route way)
{
    if (pattern->list) {
        move_list(&active->threads, pattern->list, loads, bytes, width, way);
        return;
    }
    const int64_t a = pattern->slope[0], b = pattern->slope[1], c = pattern->slope[2];
    const size_t count = active->count[0];
    unsigned char *const memory = way.memory + a * active->first[0];
    const size_t rows = active->count[1], row_step = (size_t)runner->shape[0] * width;
    const bool joined = count == runner->shape[0] && b == a * (int64_t)count;
    for (size_t z = active->first[2], end = z + active->count[2]; z < end; z++) {
        unsigned char *lanes = way.lanes + (z * runner->shape[1] + active->first[1]) * row_step +
                               (size_t)active->first[0] * width;
        unsigned char *at = memory + b * active->first[1] + c * (int64_t)z;
        /* The usual lengths get loops of their own. */
        if (joined || rows == 1)
            move_row(loads, bytes, width, way.sign, lanes, at, a, count * rows);
        else if (count == WARP_SIZE && bytes == width)
            move_rows(loads, bytes, width, way.sign, lanes, at, a, WARP_SIZE, rows, row_step, b);
        else if (count == WARP_SIZE / 2 && bytes == width)
            move_rows(loads, bytes, width, way.sign, lanes, at, a, WARP_SIZE / 2, rows, row_step,
                      b);
        else
            move_rows(loads, bytes, width, way.sign, lanes, at, a, count, rows, row_step, b);
    }
}

SPECIALISED void move_any(const lk_runner *runner, const lk_active *active,
                          const lk_pattern *pattern, bool loads, unsigned bytes, bool wide,
                          route way)
{
    if (bytes == 8)
        move_element(runner, active, pattern, loads, 8, 8, way);
    else if (bytes == 4 && !wide)
        move_element(runner, active, pattern, loads, 4, 4, way);
    else if (bytes == 1 && !wide)
        move_element(runner, active, pattern, loads, 1, 4, way);
    else if (bytes == 2 && !wide)
        move_element(runner, active, pattern, loads, 2, 4, way);
    else if (bytes == 4)
        move_element(runner, active, pattern, loads, 4, 8, way);
    else
        move_element(runner, active, pattern, loads, bytes & 3, 8, way);
}

LK_WIDEST_VECTORS static void load_element(const lk_runner *runner, const lk_active *active,
                                           const lk_pattern *pattern, unsigned bytes, bool wide,
                                           const route *way)
{
    move_any(runner, active, pattern, true, bytes, wide,
             (route){way->memory, way->lanes, way->step, way->sign});
}

LK_WIDEST_VECTORS static void store_element(const lk_runner *runner, const lk_pattern *pattern,
                                            unsigned bytes, bool wide, const route *way)
{
    move_any(runner, &runner->active, pattern, false, bytes, wide,
             (route){way->memory, way->lanes, way->step, way->sign});
}

/* The step from warp to warp, if each warp's elements stand side by side and could all be read. */
static ptrdiff_t borrowing_step(const lk_runner *runner, const lk_area *area,
                                const lk_pattern *pattern, int64_t bytes)
{
    const int64_t *slope = pattern->slope;
    const uint32_t *shape = runner->shape;
    const int64_t row = shape[1] > 1 ? slope[1] : shape[2] > 1 ? slope[2] : shape[0] * bytes;
    const int64_t step = shape[0] == WARP_SIZE ? row : WARP_SIZE * bytes;
    const bool regular = slope[0] == bytes && (shape[0] == WARP_SIZE || row == shape[0] * bytes) &&
                         (shape[2] == 1 || slope[2] == row * shape[1]);
    return regular && step > 0 && pattern->offset < area->size &&
                   pattern->offset + (uint64_t)(step * (runner->warps - 1) + WARP_SIZE * bytes) <=
                       area->size
               ? step
               : 0;
}

void lk_load_pattern(lk_runner *runner, const lk_op *op, const lk_area *area,
                     const lk_pattern *pattern)
{
    const unsigned bytes = type_bytes(op->type);
    const bool by_rows = !pattern->list && !pattern->slope[1] && !pattern->slope[2];
    for (unsigned i = 0; i < op->elements; i++) {
        const lk_operand result = op->operand[i];
        lk_value *value = value_at(runner, result.at);
        route way = {area->data + (int64_t)pattern->offset + i * bytes, NULL,
                     warp_bytes(result.wide),
                     type_is_signed(op->type) ? UINT64_C(1) << (8 * bytes - 1) : 0};
        if (by_rows && !pattern->slope[0]) {
            uint64_t one = 0;
            lk_copy_word(&one, way.memory, bytes);
            lk_assign(runner, result, (one ^ way.sign) - way.sign, NULL);
            continue;
        }
        const bool replaces = !must_keep(runner, result);
        const ptrdiff_t step = replaces && !area->may_write && !pattern->list &&
                                       op->elements == 1 && bytes * WARP_SIZE == way.step
                                   ? borrowing_step(runner, area, pattern, bytes)
                                   : 0;
        if (step) {
            set_varying(value, way.memory, step, true);
        } else if (replaces && by_rows && runner->team->rows_repeat) {
            lk_active rows;
            rows.first[0] = runner->active.first[0];
            rows.count[0] = runner->active.count[0];
            rows.first[1] = rows.first[2] = 0;
            rows.count[1] = WARP_SIZE >> first_lane(runner->shape[0]);
            rows.count[2] = 1;
            way.lanes = value->room;
            load_element(runner, &rows, pattern, bytes, result.wide, &way);
            set_varying(value, way.lanes, 0, false);
        } else {
            way.lanes = lk_open_result(runner, result);
            load_element(runner, &runner->active, pattern, bytes, result.wide, &way);
        }
    }
}

void lk_store_pattern(lk_runner *runner, const lk_op *op, const lk_area *area,
                      const lk_pattern *pattern)
{
    const unsigned bytes = type_bytes(op->type);
    for (unsigned i = 0; i < op->elements; i++) {
        const lk_operand source = op->operand[1 + i];
        const lk_value *value = lanes_of(runner, source);
        route way = {area->data + (int64_t)pattern->offset + i * bytes,
                     (unsigned char *)value->lanes, value->step, 0};
        if (bytes * WARP_SIZE > warp_bytes(source.wide)) {
            lk_give_up(runner);
            return;
        }
        if (!pattern->list && way.step != warp_bytes(source.wide)) {
            way = (route){way.memory, runner->scratch, warp_bytes(source.wide), 0};
            EACH_LANE (warp, runner->active.threads.occupied)
                memcpy(way.lanes + warp * way.step, warp_lanes(value, warp), (size_t)way.step);
        }
        store_element(runner, pattern, bytes, source.wide, &way);
    }
}
