/* A fetch takes its texels straight from their area, and is then recorded as one non-coherent load
 * with no results for each tap. Whatever would be a finding makes it give up. */
#include "ptx/fast/texture.h"

#include "ptx/fast/access.h"
#include "ptx/fast/lookup.h"
#include "ptx/semantics/sampling.h"

typedef struct {
    _Alignas(64) uint32_t results[4][LK_BLOCK_THREADS];
    uint32_t offsets[MOST_TAPS][LK_BLOCK_THREADS]; /* in the area */
    lk_threads readers[MOST_TAPS];                 /* valid for the taps in `read` */
    unsigned read;
    const lk_texture *texture;
    const lk_area *area;
    unsigned bytes;
} fetch;

/* Returns how many there are. */
static unsigned find_coordinates(const lk_runner *runner, const lk_op *op, unsigned warp,
                                 const uint32_t **in)
{
    unsigned i = 0;
    for (; i + 1 < op->sources; i++)
        in[i] = warp_lanes(lanes_of(runner, op->operand[op->results + 1 + i]), warp);
    return i;
}

static void add_readers(fetch *f, unsigned tap, unsigned warp, uint32_t lanes)
{
    if (!(f->read >> tap & 1))
        f->readers[tap] = lk_no_threads;
    f->read |= 1U << tap;
    add_lanes(&f->readers[tap], warp, lanes);
}

SPECIALISED void copy_texels(unsigned char *texels, const unsigned char *data,
                             const uint32_t *offsets, unsigned bytes)
{
    for (unsigned lane = 0; lane < WARP_SIZE; lane++)
        memcpy(texels + lane * bytes, data + offsets[lane], bytes);
}

/* Returns whether all its texels lie in the area. */
LK_WIDEST_VECTORS static bool load_tap(fetch *f, const lk_taps *taps, unsigned tap, unsigned warp,
                                       unsigned char *texels)
{
    const uint64_t start = f->area->address, last = f->area->size - f->bytes;
    const uint32_t lanes = taps->inside[tap];
    uint32_t *offsets = f->offsets[tap] + warp * WARP_SIZE;
    uint64_t beyond = 0;
    ALL_LANES (lane) {
        const uint64_t offset = (taps->addresses[tap][lane] - start) &
                                (lanes & lk_wide_lane_bits[lane] ? UINT64_MAX : 0);
        beyond |= offset | (last - offset);
        offsets[lane] = (uint32_t)offset;
    }
    if (beyond >> 63)
        return false;
    if (f->bytes == 4)
        copy_texels(texels, f->area->data, offsets, 4);
    else if (f->bytes == 8)
        copy_texels(texels, f->area->data, offsets, 8);
    else if (f->bytes == 16)
        copy_texels(texels, f->area->data, offsets, 16);
    else if (f->bytes == 2)
        copy_texels(texels, f->area->data, offsets, 2);
    else
        copy_texels(texels, f->area->data, offsets, 1);
    add_readers(f, tap, warp, lanes);
    return true;
}

static bool fetch_for_warp(const lk_runner *runner, fetch *f, const lk_op *op, unsigned warp)
{
    const uint32_t *in[MAX_OPERANDS];
    lk_taps taps;
    lk_texels texels;
    find_coordinates(runner, op, warp, in);
    lk_texture_taps(f->texture, op, in, runner->active.threads.lanes[warp], &taps);
    for (unsigned tap = 0; tap < taps.count; tap++)
        if (taps.inside[tap] && !load_tap(f, &taps, tap, warp, texels.of_tap[tap]))
            return false;
    for (unsigned i = 0; i < lk_fetched_results(f->texture, op); i++)
        lk_texture_result(f->texture, op, &taps, &texels, i, f->results[i] + warp * WARP_SIZE);
    return true;
}

/* Threads that read nothing count as reading what another does. */
LK_WIDEST_VECTORS static void record_tap(lk_runner *runner, const fetch *f, lk_touch touch,
                                         unsigned tap)
{
    const uint32_t idle = f->offsets[tap][first_thread(&f->readers[tap])];
    uint32_t low = idle, high = idle, bits = 0;
    EACH_LANE (warp, runner->active.threads.occupied) {
        const uint32_t lanes = f->readers[tap].lanes[warp],
                       *own = f->offsets[tap] + warp * WARP_SIZE;
        uint32_t *list = runner->list + warp * WARP_SIZE;
        ALL_LANES (lane) {
            const uint32_t offset = lanes & lk_lane_bits[lane] ? own[lane] : idle;
            list[lane] = offset;
            low = offset < low ? offset : low;
            high = offset > high ? offset : high;
            bits |= offset;
        }
    }
    touch.pattern = (lk_pattern){0, {0, 0, 0}, runner->list, f->bytes, 0};
    touch.low = low;
    touch.high = (uint64_t)high + f->bytes;
    if ((bits | f->area->address) % f->bytes)
        lk_give_up(runner);
    else
        lk_touch_area(runner, &touch);
}

static void give_result(lk_runner *runner, const lk_op *op, unsigned result, const void *values)
{
    const bool wide = op->operand[result].wide;
    unsigned char *lanes = lk_open_result(runner, op, result);
    EACH_LANE (warp, runner->active.threads.occupied)
        blend(lanes + warp * warp_bytes(wide), (const char *)values + warp * warp_bytes(wide), wide,
              runner->active.threads.lanes[warp]);
}

static void sample(lk_runner *runner, const lk_op *op, const lk_texture *texture)
{
    lk_op load = lk_texel_load(texture, op);
    load.elements = load.results = 0;
    lk_touch touch = {.op = &load, .site = &runner->frame->sites[runner->note->site]};
    fetch f;
    f.read = 0;
    f.texture = texture;
    f.bytes = touch.pattern.size = lk_texel_bytes(texture->format);
    f.area = touch.area = lk_area_for(runner, &touch, texture->levels[0].address);
    if (!f.area || !f.area->region || f.area->size < f.bytes || f.area->size > INT32_MAX) {
        lk_give_up(runner);
        return;
    }
    EACH_LANE (warp, runner->active.threads.occupied)
        runner->gave_up |= !fetch_for_warp(runner, &f, op, warp);
    EACH_LANE (tap, f.read)
        if (!runner->gave_up)
            record_tap(runner, &f, touch, tap);
    for (unsigned i = 0; i < op->results && !runner->gave_up; i++) {
        if (i < lk_fetched_results(texture, op))
            give_result(runner, op, i, f.results[i]);
        else
            lk_assign(runner, op->operand[i], 0);
    }
}

static void find_surface_addresses(lk_runner *runner, const lk_op *op, const lk_texture *surface)
{
    const unsigned size = op->elements * type_bytes(op->type);
    uint64_t addresses[LK_BLOCK_THREADS] = {0};
    lk_threads inside = lk_no_threads;
    EACH_LANE (warp, runner->active.threads.occupied) {
        const uint32_t *in[MAX_OPERANDS];
        const unsigned count = find_coordinates(runner, op, warp, in);
        EACH_LANE (lane, runner->active.threads.lanes[warp]) {
            uint32_t own[MAX_OPERANDS] = {0};
            for (unsigned i = 0; i < count; i++)
                own[i] = in[i][lane];
            const uint64_t address = lk_surface_address(surface, op, own);
            addresses[warp * WARP_SIZE + lane] = address;
            if (address)
                add_lanes(&inside, warp, lk_lane_bits[lane]);
            runner->gave_up |= own[shape_has_layers(op->texture.shape)] % size ||
                               (!address && op->texture.option != OUTSIDE_ZERO);
        }
    }
    give_result(runner, op, 0, addresses);
    if (op->results > 1)
        lk_assign_mask(runner, op->operand[1], &inside);
}

void lk_fast_texture(lk_runner *runner, const lk_op *op)
{
    const lk_ptx_launch *launch = runner->attempt->launch;
    const lk_value *handle = value_at(runner, op->operand[op->results].at);
    const lk_texture *texture = handle->shape == SHAPE_UNIFORM && launch->find_texture
                                    ? launch->find_texture(launch->context, handle->base)
                                    : NULL;
    const bool of_surface = op->texture.action >= SURFACE_LOAD;
    if (!texture || texture->destroyed || texture->is_surface != of_surface ||
        !(of_surface || lk_is_fetch(op)) || !lk_texture_fits(texture, op) ||
        lk_texture_lacks(texture, op) || runner->lessons & LESSON_UNWRITTEN)
        lk_give_up(runner);
    else
        (of_surface ? find_surface_addresses : sample)(runner, op, texture);
}
