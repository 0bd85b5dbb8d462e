/* From coordinates to texels and their weights, in the fixed-point steps measured on a GPU. Each
 * step is a loop over a warp that vectorises. */
#include "ptx/semantics/sampling.h"

#include "ptx/semantics/warp_wide.h"

#include <float.h>
#include <math.h>

enum { FRACTION_BITS = 8, HALF_WEIGHT = WHOLE_WEIGHT / 2, BORDER = -1 };

#define SHAPE(name) (1U << LK_SHAPE_##name)

bool lk_texture_fits(const lk_texture *texture, const lk_op *op)
{
    enum {
        FLAT = SHAPE(1D) | SHAPE(2D) | SHAPE(2D_LAYERED),
        CUBES = SHAPE(CUBE) | SHAPE(CUBE_LAYERED),
        PLANES = SHAPE(2D) | SHAPE(2D_LAYERED) | CUBES
    };
    static const unsigned fitting[][2] = {
        [LK_SHAPE_LINEAR] = {SHAPE(LINEAR) | SHAPE(1D_LAYERED)},
        [LK_SHAPE_1D] = {FLAT, SHAPE(1D) | SHAPE(1D_LAYERED)},
        [LK_SHAPE_2D] = {FLAT, PLANES | SHAPE(3D)},
        [LK_SHAPE_3D] = {SHAPE(3D), SHAPE(3D)},
        [LK_SHAPE_1D_LAYERED] = {SHAPE(1D_LAYERED), SHAPE(1D) | SHAPE(1D_LAYERED)},
        [LK_SHAPE_2D_LAYERED] = {FLAT, PLANES},
        [LK_SHAPE_CUBE] = {CUBES},
        [LK_SHAPE_CUBE_LAYERED] = {CUBES}};
    return fitting[op->texture.shape][texture->is_surface] >> texture->shape & 1;
}

const char *lk_texture_lacks(const lk_texture *texture, const lk_op *op)
{
    if (op->texture.action == TEXTURE_BY_GRADIENTS &&
        (texture->level_count > 1 || texture->anisotropic))
        return "a fetch by gradients from a mipmap, or with anisotropy";
    return texture->unsupported;
}

static const uint32_t zeros[WARP_SIZE];

/* A coordinate as the hardware takes it: zero in place of a NaN or a subnormal number. */
static float coordinate(uint32_t bits)
{
    return f32_from_bits(bits & truth(fabsf(f32_from_bits(bits)) >= FLT_MIN));
}

static float within(float value, float limit)
{
    const float size = fabsf(value);
    return copysignf(size < limit ? size : limit, value);
}

static int32_t round_down(float value)
{
    const int32_t whole = (int32_t)value;
    return whole - (value < (float)whole);
}

/* The bits that a normalised coordinate keeps after its point. */
static unsigned normalized_bits(const lk_texture *texture)
{
    const uint32_t *size = texture->levels[0].size;
    const uint32_t reach = (size[0] - 1) | (size[1] - 1) | (size[2] - 1);
    return reach < 1 << 13 ? 21 : reach < 1U << (texture->shape == LK_SHAPE_3D ? 14 : 16) ? 22 : 23;
}

/* In 512ths of a texel, rounded down. What is beyond the limit is outside every texture. */
static int32_t position(float value)
{
    return round_down(within(value, 0x1p21F) * (2 * WHOLE_WEIGHT));
}

/* The same, of a normalised coordinate. One that repeats does so after 2 at the latest. */
SPECIALISED int32_t scaled_position(float value, int32_t size, unsigned bits, bool repeats)
{
    value = within(value, repeats ? 0x1p25F : 4);
    value -= repeats ? (float)((int32_t)(value / 2) * 2) : 0;
    const int32_t cut = round_down(value * (float)(1 << bits)) & (repeats ? (2 << bits) - 1 : -1);
    const unsigned spare = bits - FRACTION_BITS - 1;
    return (cut >> spare) * size +
           (int32_t)((uint32_t)(cut & ((1 << spare) - 1)) * (uint32_t)size >> spare);
}

/* Where an edge mode takes an index. One that repeats has left it from -1 to twice the size. */
SPECIALISED int32_t index_inside(int32_t index, int32_t size, lk_edge_mode edge)
{
    if (edge == LK_EDGE_BORDER)
        return (uint32_t)index < (uint32_t)size ? index : BORDER;
    if (edge == LK_EDGE_CLAMP)
        return index < 0 ? 0 : index < size ? index : size - 1;
    if (edge == LK_EDGE_WRAP) {
        index += index < 0 ? size : index < size ? 0 : -size;
        return index < size ? index : 0;
    }
    index = index < size ? index : 2 * size - 1 - index;
    return index < 0 ? 0 : index;
}

SPECIALISED void bring_inside(const int32_t *from, const int32_t *size, lk_edge_mode edge,
                              int32_t step, int32_t *index)
{
    ALL_LANES (lane)
        index[lane] = index_inside(from[lane] + step, size[lane], edge);
}

/* For each lane, two neighbours along an axis and the weight of the second. */
typedef struct {
    int32_t index[2][WARP_SIZE], weight[WARP_SIZE];
} neighbours;

/* `bits` is 0 unless the coordinates are normalised. Without a filter, only the first counts. */
LK_WIDEST_VECTORS static void find_neighbours(const uint32_t *in, const int32_t *size,
                                              unsigned bits, lk_edge_mode edge, bool filters,
                                              neighbours *n)
{
    int32_t at[WARP_SIZE];
    if (!bits) {
        edge = edge == LK_EDGE_BORDER ? edge : LK_EDGE_CLAMP;
        ALL_LANES (lane)
            at[lane] = position(coordinate(in[lane]));
    } else if (edge == LK_EDGE_WRAP || edge == LK_EDGE_MIRROR) {
        ALL_LANES (lane)
            at[lane] = scaled_position(coordinate(in[lane]), size[lane], bits, true);
    } else {
        ALL_LANES (lane)
            at[lane] = scaled_position(coordinate(in[lane]), size[lane], bits, false);
    }
    /* A filter rounds to 256ths, and counts from the centre of a texel. */
    const int32_t back = filters ? 2 * HALF_WEIGHT - 1 : 0;
    const uint32_t clamps = edge == LK_EDGE_CLAMP ? UINT32_MAX : 0;
    ALL_LANES (lane) {
        const int32_t fine = (at[lane] - back) >> 1, first = fine >> FRACTION_BITS;
        const bool clamped = ((uint32_t)first & clamps) >= ((uint32_t)(size[lane] - 1) | ~clamps);
        n->weight[lane] = clamped ? 0 : fine & (WHOLE_WEIGHT - 1);
        at[lane] = first;
    }
    for (int32_t i = 0; i <= filters; i++) {
        if (edge == LK_EDGE_CLAMP)
            bring_inside(at, size, LK_EDGE_CLAMP, i, n->index[i]);
        else if (edge == LK_EDGE_BORDER)
            bring_inside(at, size, LK_EDGE_BORDER, i, n->index[i]);
        else if (edge == LK_EDGE_WRAP)
            bring_inside(at, size, LK_EDGE_WRAP, i, n->index[i]);
        else
            bring_inside(at, size, LK_EDGE_MIRROR, i, n->index[i]);
    }
}

/* The lanes' points in a texture. Where that has no depth, a slice is a layer or a face. */
typedef struct {
    const uint32_t *at[3];
    unsigned bits; /* as for find_neighbours */
    int32_t slice[WARP_SIZE];
    uint32_t on_face[2][WARP_SIZE];
} points;

/* The level of a mipmap that each lane samples, and its part in the blend. */
typedef struct {
    uint64_t address[WARP_SIZE];
    uint32_t pitch[WARP_SIZE];
    int32_t size[3][WARP_SIZE], weight[WARP_SIZE];
} levels;

static void set_level(levels *l, unsigned lane, const lk_texture_level *level, int32_t weight)
{
    l->address[lane] = level->address;
    l->pitch[lane] = (uint32_t)level->pitch;
    for (unsigned axis = 0; axis < 3; axis++)
        l->size[axis][lane] = (int32_t)level->size[axis];
    l->weight[lane] = weight;
}

static void add_tap(const lk_texture *texture, const levels *l, const int32_t *x, const int32_t *y,
                    const int32_t *z, uint32_t read, lk_taps *taps)
{
    const unsigned shift = first_lane(lk_texel_bytes(texture->format));
    uint64_t *addresses = taps->addresses[taps->count];
    uint32_t outside = 0;
    ALL_LANES (lane) {
        const uint32_t row = (uint32_t)z[lane] * (uint32_t)l->size[1][lane] + (uint32_t)y[lane];
        addresses[lane] =
            l->address[lane] + (uint64_t)row * l->pitch[lane] + ((uint32_t)x[lane] << shift);
        outside |= (x[lane] | y[lane] | z[lane]) < 0 ? lk_lane_bits[lane] : 0;
    }
    taps->read[taps->count] = read;
    taps->inside[taps->count++] = read & ~outside;
}

/* Each split of a weight is rounded, and its two parts add up to it. */
static int32_t share(int32_t whole, int32_t weight)
{
    return (whole * weight + HALF_WEIGHT) >> FRACTION_BITS;
}

static uint32_t lanes_between(const neighbours *n)
{
    uint32_t lanes = 0;
    ALL_LANES (lane)
        lanes |= n->weight[lane] ? lk_lane_bits[lane] : 0;
    return lanes;
}

/* The four taps in the nearer or the farther slice. */
static void add_square(const lk_texture *texture, const levels *l, const neighbours n[3], bool far,
                       uint32_t lanes, lk_taps *taps)
{
    int32_t (*weights)[WARP_SIZE] = &taps->weights[taps->count];
    const int32_t of_far = far ? -1 : 0;
    ALL_LANES (lane) {
        const int32_t near = share(l->weight[lane], WHOLE_WEIGHT - n[2].weight[lane]);
        const int32_t whole = near + ((l->weight[lane] - 2 * near) & of_far);
        const int32_t right = share(whole, n[0].weight[lane]), left = whole - right;
        weights[0][lane] = share(left, WHOLE_WEIGHT - n[1].weight[lane]);
        weights[3][lane] = share(right, n[1].weight[lane]);
        weights[1][lane] = right - weights[3][lane];
        weights[2][lane] = left - weights[0][lane];
    }
    lanes &= far ? lanes_between(&n[2]) : UINT32_MAX;
    const uint32_t columns[] = {lanes, lanes & lanes_between(&n[0])},
                   rows[] = {lanes, lanes & lanes_between(&n[1])};
    _Pragma("GCC unroll 1") for (unsigned i = 0; i < 4; i++)
        add_tap(texture, l, n[0].index[i & 1], n[1].index[i >> 1], n[2].index[far],
                columns[i & 1] & rows[i >> 1], taps);
}

/* A 1D array is a 2D one of one row, which is sampled at a y of 0. */
static unsigned sampled_axes(const lk_texture *texture)
{
    return texture->shape == LK_SHAPE_1D || texture->shape >= LK_SHAPE_CUBE
               ? 2
               : shape_axes(texture->shape);
}

LK_WIDEST_VECTORS static void add_level(const lk_texture *texture, const lk_op *op, const points *p,
                                        const levels *l, uint32_t lanes, lk_taps *taps)
{
    const bool gathers = op->texture.action == TEXTURE_GATHER, whole = op->source_type == TYPE_S32;
    const bool filters = texture->filters || gathers, deep = texture->shape == LK_SHAPE_3D;
    const bool blends = !whole && (filters || texture->filters_levels);
    neighbours n[3];
    for (unsigned axis = 0; axis < 3; axis++) {
        const bool is_sampled = axis < sampled_axes(texture);
        if (!is_sampled)
            memcpy(n[axis].index[0], axis == 2 ? (const void *)p->slice : zeros, NARROW_BYTES);
        else if (whole) /* these know no edge mode */
            bring_inside((const int32_t *)p->at[axis], l->size[axis], LK_EDGE_BORDER, 0,
                         n[axis].index[0]);
        else
            find_neighbours(p->at[axis], l->size[axis], p->bits, texture->edges[axis], filters,
                            &n[axis]);
        if (blends && !(is_sampled && filters)) {
            memcpy(n[axis].index[1], n[axis].index[0], NARROW_BYTES);
            memcpy(n[axis].weight, zeros, NARROW_BYTES);
        }
    }
    if (!blends) {
        add_tap(texture, l, n[0].index[0], n[1].index[0], n[2].index[0], lanes, taps);
    } else if (gathers) { /* anticlockwise, from the lower left */
        _Pragma("GCC unroll 1") for (unsigned i = 0; i < 4; i++) add_tap(
            texture, l, n[0].index[i == 1 || i == 2], n[1].index[i < 2], p->slice, lanes, taps);
    } else {
        const bool far_first = deep && taps->count > 0; /* which shows in how the sum is rounded */
        for (unsigned i = 0; i <= deep; i++)
            add_square(texture, l, n, i != far_first, lanes, taps);
    }
}

/* Exact to the last bit that a normalised coordinate can keep. */
static uint32_t from_centre(float distance)
{
    return f32_bits(
        (float)(floor(((double)coordinate(f32_bits(distance)) + 0.5) * 0x1p23) * 0x1p-23));
}

/* A GPU's reciprocal is approximate, so this may land a 256th of a texel from where it does. */
static void project_onto_cube(points *p)
{
    for (unsigned lane = 0; lane < WARP_SIZE; lane++) {
        const float x = coordinate(p->at[0][lane]), y = coordinate(p->at[1][lane]),
                    z = coordinate(p->at[2][lane]);
        const unsigned axis =
            fabsf(z) >= fabsf(x) && fabsf(z) >= fabsf(y) ? 2 : fabsf(y) >= fabsf(x);
        const float major = coordinate(p->at[axis][lane]);
        const unsigned face = 2 * axis + (major < 0);
        const float across[] = {-z, z, x, x, x, -x}, down[] = {-y, -y, z, -z, -y, -y};
        const float scale = major != 0 ? 0.5F * (1 / fabsf(major)) : 0;
        p->on_face[0][lane] = from_centre(across[face] * scale);
        p->on_face[1][lane] = from_centre(down[face] * scale);
        p->slice[lane] = p->slice[lane] * LK_CUBE_FACES + (int32_t)face;
    }
    p->at[0] = p->on_face[0];
    p->at[1] = p->on_face[1];
}

/* In 256ths. */
static int32_t choose_level(const lk_texture *texture, float asked)
{
    const int32_t last = (int32_t)(texture->level_count - 1) * WHOLE_WEIGHT;
    int32_t level = (int32_t)(within(asked, 1024) * WHOLE_WEIGHT) + texture->level_bias;
    level = level > texture->highest_level ? texture->highest_level : level;
    level = level < texture->lowest_level ? texture->lowest_level : level;
    level = level < 0 ? 0 : level > last ? last : level;
    return texture->filters_levels ? level : (level + HALF_WEIGHT) & -WHOLE_WEIGHT;
}

/* The finer level of each lane, and then the coarser one if any lane has a part in that. */
static __attribute__((noinline)) void add_levels(const lk_texture *texture, const lk_op *op,
                                                 const points *p, const uint32_t *asked,
                                                 uint32_t lanes, lk_taps *taps)
{
    levels finer, coarser;
    uint32_t between = 0;
    for (unsigned lane = 0; lane < WARP_SIZE; lane++) {
        const int32_t level = choose_level(texture, coordinate(asked[lane]));
        const int32_t number = level / WHOLE_WEIGHT, part = level % WHOLE_WEIGHT;
        set_level(&finer, lane, &texture->levels[number], WHOLE_WEIGHT - part);
        set_level(&coarser, lane, &texture->levels[number + (part != 0)], part);
        between |= part ? lk_lane_bits[lane] & lanes : 0;
    }
    add_level(texture, op, p, &finer, lanes, taps);
    if (between)
        add_level(texture, op, p, &coarser, between, taps);
}

LK_WIDEST_VECTORS static void locate_in_array(const lk_texture *texture, const lk_op *op,
                                              const uint32_t *const *in, uint32_t lanes,
                                              lk_taps *taps)
{
    const unsigned shape = op->texture.shape, axes = shape_axes(shape), action = op->texture.action;
    const uint32_t *layers = shape_has_layers(shape) ? *in++ : zeros, last = texture->layers - 1;
    points p;
    p.bits = texture->normalized || shape >= LK_SHAPE_CUBE ? normalized_bits(texture) : 0;
    for (unsigned axis = 0; axis < 3; axis++)
        p.at[axis] = axis < axes ? in[axis] : zeros;
    ALL_LANES (lane)
        p.slice[lane] =
            (int32_t)(texture->first_layer + (layers[lane] < last ? layers[lane] : last));
    if (shape >= LK_SHAPE_CUBE)
        project_onto_cube(&p);
    if (texture->level_count > 1 && action != TEXTURE_GATHER && op->source_type != TYPE_S32) {
        add_levels(texture, op, &p, action == TEXTURE_AT_LEVEL ? in[axes] : zeros, lanes, taps);
        return;
    }
    const lk_texture_level finest = texture->levels[0];
    levels l;
    ALL_LANES (lane)
        set_level(&l, lane, &finest, WHOLE_WEIGHT);
    add_level(texture, op, &p, &l, lanes, taps);
}

LK_WIDEST_VECTORS static void locate_in_line(const lk_texture *texture, const uint32_t *in,
                                             uint32_t lanes, lk_taps *taps)
{
    const uint64_t start = texture->levels[0].address;
    const uint32_t size = texture->levels[0].size[0],
                   shift = first_lane(lk_texel_bytes(texture->format));
    uint32_t inside = 0;
    ALL_LANES (lane) {
        taps->addresses[0][lane] = start + ((uint64_t)in[lane] << shift);
        inside |= in[lane] < size ? lk_lane_bits[lane] : 0;
    }
    taps->read[0] = lanes;
    taps->inside[taps->count++] = lanes & inside;
}

void lk_texture_taps(const lk_texture *texture, const lk_op *op, const uint32_t *const *in,
                     uint32_t lanes, lk_taps *taps)
{
    taps->count = 0;
    if (texture->shape == LK_SHAPE_LINEAR)
        locate_in_line(texture, in[0], lanes, taps);
    else
        locate_in_array(texture, op, in, lanes, taps);
}

uint64_t lk_surface_address(const lk_texture *surface, const lk_op *op, const uint32_t *in)
{
    const lk_texture_level *level = &surface->levels[0];
    const unsigned shape = op->texture.shape, size = op->elements * type_bytes(op->type);
    const uint32_t counts[] = {level->size[0] * lk_texel_bytes(surface->format) / size,
                               level->size[1], level->size[2]};
    int32_t at[3] = {0, 0, shape_has_layers(shape) ? (uint16_t)*in++ : 0};
    for (unsigned axis = 0; axis < shape_axes(shape); axis++)
        at[axis] = (int32_t)in[axis];
    at[0] >>= __builtin_ctz(size);
    for (unsigned axis = 0; axis < 3; axis++)
        at[axis] =
            index_inside(at[axis], (int32_t)counts[axis],
                         op->texture.option == OUTSIDE_CLAMP ? LK_EDGE_CLAMP : LK_EDGE_BORDER);
    return (at[0] | at[1] | at[2]) < 0
               ? 0
               : lk_row_at(level, (uint64_t)at[1], (uint64_t)at[2]) + (uint64_t)at[0] * size;
}
