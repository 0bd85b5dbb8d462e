/* Runs the instructions on textures and surfaces. Texels are read as by a load that misses what its
 * own launch writes, so that every check on loads holds for them. */
#include "ptx/execute/texture.h"

#include "ptx/execute/access.h"
#include "ptx/execute/unwritten.h"
#include "ptx/semantics/sampling.h"

#include <inttypes.h>

enum { MOST_COORDINATES = MAX_OPERANDS - 2 };

static const char *const shape_names[] = {"linear",     "1D",         "2D",      "3D",
                                          "1D layered", "2D layered", "cubemap", "layered cubemap"};

static const char *kind_name(bool surface)
{
    return surface ? "surface" : "texture";
}

static void read_coordinates(const lk_step *step, unsigned lane, uint32_t *in)
{
    const lk_op *op = step->op;
    for (unsigned i = 1; i < op->sources; i++)
        in[i - 1] = (uint32_t)read_lane(step->frame, op->operand[op->results + i], lane);
}

/* The object of the step's lanes, or NULL after a fault. */
static const lk_texture *look_up(const lk_step *step, uint64_t handle)
{
    const lk_ptx_launch *launch = step->worker->attempt->launch;
    const lk_texture *texture =
        launch->find_texture ? launch->find_texture(launch->context, handle) : NULL;
    const bool surface = step->op->texture.action >= SURFACE_SIZE;
    if (texture && !texture->destroyed && texture->is_surface == surface)
        return texture;
    const unsigned lane = first_lane(step->mask);
    const bool destroyed = texture && texture->destroyed;
    const char *why = destroyed ? "has been destroyed"
                      : texture ? (surface ? "is a texture's" : "is a surface's")
                                : "does not exist";
    lk_report(step, lane, destroyed ? "use-after-free" : "out-of-bounds", handle,
              "uses the %s object %" PRIu64 ", which %s", kind_name(surface), handle, why);
    lk_fault(step, lane, LK_FAULT_ILLEGAL_ADDRESS, "uses a %s object that %s", kind_name(surface),
             why);
    return NULL;
}

static bool check_shape(const lk_step *step, const lk_texture *texture)
{
    if (lk_texture_fits(texture, step->op))
        return true;
    const unsigned shape = step->op->texture.shape;
    lk_report(step, first_lane(step->mask), "contract", texture->number,
              "addresses %s %u as %s, but it is %s; %s", kind_name(texture->is_surface),
              texture->number, shape_names[shape], shape_names[texture->shape],
              shape == LK_SHAPE_LINEAR || texture->shape == LK_SHAPE_LINEAR
                  ? "tex1Dfetch, and no other function, reads a texture over linear memory"
                  : "a GPU does not find that texel");
    return false;
}

static void find_surface_addresses(const lk_step *step, const lk_texture *surface)
{
    const lk_op *op = step->op;
    const lk_texture_level *level = &surface->levels[0];
    const unsigned size = op->elements * type_bytes(op->type);
    const bool fits = check_shape(step, surface), layered = shape_has_layers(op->texture.shape);
    const char *verb = op->texture.action == SURFACE_LOAD ? "reads" : "writes";
    EACH_LANE (lane, step->mask) {
        uint32_t in[MOST_COORDINATES] = {0};
        read_coordinates(step, lane, in);
        const int32_t x = (int32_t)in[layered];
        const uint64_t address = fits ? lk_surface_address(surface, op, in) : 0;
        if ((uint32_t)x % size) {
            lk_fault(step, lane, LK_FAULT_MISALIGNED,
                     "%s %u bytes of surface %u at the misaligned x of %d, which counts bytes",
                     verb, size, surface->number, x);
            return;
        }
        if (!address && op->texture.option != OUTSIDE_ZERO) {
            if (fits)
                lk_report(step, lane, "out-of-bounds", surface->number,
                          "%s %u bytes at (%d, %d, %d) of surface %u, which has %u bytes x %u x %u",
                          verb, size, x, (int32_t)in[layered + 1], (int32_t)in[layered ? 0 : 2],
                          surface->number, level->size[0] * lk_texel_bytes(surface->format),
                          level->size[1], level->size[2]);
            lk_fault(step, lane, LK_FAULT_ILLEGAL_ADDRESS, "%s outside surface %u", verb,
                     surface->number);
            return;
        }
        write_lane(step->frame, op->operand[0], lane, address);
        if (op->results > 1)
            write_lane(step->frame, op->operand[1], lane, address ? UINT32_MAX : 0);
    }
}

/* A fetch by a warp. */
typedef struct {
    lk_taps taps;
    lk_texels texels;
    lk_op load;         /* of a texel's channels into the results, from a tap's addresses */
    uint32_t marked[4]; /* lanes whose result comes of an unwritten value */
    lk_mark marks[4][WARP_SIZE];
} fetch;

static void collect_marks(const lk_step *step, fetch *f, unsigned tap, uint32_t lanes)
{
    const lk_op *op = step->op;
    const bool gathers = op->texture.action == TEXTURE_GATHER;
    lk_load_marks(&(lk_step){step->worker, step->warp, step->frame, &f->load, lanes},
                  f->taps.addresses[tap]);
    for (unsigned channel = 0; channel < f->load.elements; channel++) {
        const unsigned result = gathers ? tap : channel;
        EACH_LANE (lane, gathers && channel != op->texture.option ? 0 : lanes) {
            lk_mark mark = lk_mark_of(step->frame, op->operand[channel], lane);
            if (!mark.bits)
                continue;
            mark.computed |= !gathers && f->taps.count > 1;
            mark.bits = mark.computed || f->load.type != TYPE_B32 ? UINT32_MAX : mark.bits;
            f->marks[result][lane] = mark;
            f->marked[result] |= lk_lane_bits[lane];
        }
        lk_clear_marks(step->frame, op->operand[channel].at, lanes);
    }
}

static void load_texels(const lk_step *step, fetch *f, unsigned tap)
{
    const uint32_t lanes = f->taps.inside[tap];
    if (!lanes || step->worker->stop != STOP_NONE)
        return;
    lk_frame frame = *step->frame; /* in which the addresses are the last constant */
    frame.constants_end = (const unsigned char *)(f->taps.addresses[tap] + WARP_SIZE);
    step->worker->read_unwritten = false;
    lk_gather(&(lk_step){step->worker, step->warp, &frame, &f->load, lanes},
              f->load.elements * type_bytes(f->load.type), f->texels.of_tap[tap]);
    if (step->worker->read_unwritten)
        collect_marks(step, f, tap, lanes);
}

static void sample(const lk_step *step, const lk_texture *texture)
{
    const lk_op *op = step->op;
    fetch f;
    f.load = lk_texel_load(texture, op);
    f.load.operand[f.load.results] = (lk_operand){-WIDE_BYTES, true, TYPE_U64};
    memset(f.marked, 0, sizeof f.marked);
    const uint32_t *in[MOST_COORDINATES];
    for (unsigned i = 1; i < op->sources; i++)
        in[i - 1] = operand_lanes(step->frame, op->operand[op->results + i].at);
    lk_texture_taps(texture, op, in, step->mask, &f.taps);
    for (unsigned tap = 0; tap < f.taps.count; tap++)
        load_texels(step, &f, tap);
    for (unsigned i = 0; i < 4 && step->worker->stop == STOP_NONE; i++) {
        void *result = operand_lanes(step->frame, op->operand[i].at);
        uint32_t values[WARP_SIZE];
        lk_texture_result(texture, op, &f.taps, &f.texels, i,
                          step->mask == UINT32_MAX ? result : values);
        if (step->mask != UINT32_MAX)
            blend(result, values, false, step->mask);
        EACH_LANE (lane, f.marked[i])
            lk_set_mark(step->worker, step->frame, op->operand[i], lane, f.marks[i][lane]);
    }
}

static void give_all(const lk_step *step, uint32_t value)
{
    for (unsigned i = 0; i < step->op->results; i++)
        EACH_LANE (lane, step->mask)
            write_lane(step->frame, step->op->operand[i], lane, value);
}

static void run_on(const lk_step *step, const lk_texture *texture)
{
    const lk_op *op = step->op;
    const char *lacking = lk_texture_lacks(texture, op);
    if (op->texture.action == TEXTURE_SIZE || op->texture.action == SURFACE_SIZE)
        give_all(step, texture->reported_size[op->texture.option]);
    else if (texture->is_surface)
        find_surface_addresses(step, texture);
    else if (lacking)
        lk_unsupported(step, "use of a texture", lacking, strlen(lacking));
    else if (check_shape(step, texture))
        sample(step, texture);
    else
        give_all(step, 0);
}

void lk_run_texture(const lk_step *step)
{
    const uint64_t *handles = operand_lanes(step->frame, step->op->operand[step->op->results].at);
    lk_step alike = *step;
    for (uint32_t left = step->mask; left && step->worker->stop == STOP_NONE; left &= ~alike.mask) {
        const uint64_t handle = handles[first_lane(left)];
        alike.mask = 0;
        ALL_LANES (lane)
            alike.mask |= handles[lane] == handle ? lk_lane_bits[lane] & left : 0;
        const lk_texture *texture = look_up(&alike, handle);
        if (texture)
            run_on(&alike, texture);
    }
}
