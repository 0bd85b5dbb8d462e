/* From coordinates to texels and their weights, in the fixed-point steps measured on a GPU. */
#include "ptx/semantics/sampling.h"

#include "ptx/lanes.h"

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

/* A coordinate as the hardware takes it: zero in place of a NaN or a subnormal number. */
static double coordinate(uint32_t bits)
{
    const float value = f32_from_bits(bits);
    return fabsf(value) >= FLT_MIN ? value : 0;
}

static double within(double value, double limit)
{
    return value < -limit ? -limit : value > limit ? limit : value;
}

static int64_t round_down(double value)
{
    const int64_t whole = (int64_t)value;
    return whole - (value < (double)whole);
}

/* The bits that a normalised coordinate keeps after its point. */
static unsigned normalized_bits(const lk_texture *texture)
{
    const uint32_t *size = texture->levels[0].size;
    const uint32_t reach = (size[0] - 1) | (size[1] - 1) | (size[2] - 1);
    return reach < 1 << 13 ? 21 : reach < 1U << (texture->shape == LK_SHAPE_3D ? 14 : 16) ? 22 : 23;
}

/* In 512ths of a texel, rounded down. `bits` is 0 unless the coordinate is normalised. */
SPECIALISED int64_t position(double value, uint32_t size, unsigned bits, lk_edge_mode edge)
{
    if (!bits)
        return round_down(within(value, 0x1p31) * (2 * WHOLE_WEIGHT));
    const bool repeats = edge == LK_EDGE_WRAP || edge == LK_EDGE_MIRROR;
    const int64_t cut = round_down(within(value, repeats ? 0x1p25 : 4) * (1 << bits));
    return (repeats ? cut & ((2 << bits) - 1) : cut) * size >> (bits - FRACTION_BITS - 1);
}

/* Where an edge mode takes an index. One that repeats has left it from -1 to twice the size. */
SPECIALISED int64_t index_inside(int64_t index, int64_t size, lk_edge_mode edge)
{
    if (index >= 0 && index < size)
        return index;
    if (edge == LK_EDGE_BORDER)
        return BORDER;
    if (edge == LK_EDGE_CLAMP)
        return index < 0 ? 0 : size - 1;
    if (index < 0 || index == 2 * size)
        return index < 0 && edge == LK_EDGE_WRAP ? size - 1 : 0;
    return edge == LK_EDGE_WRAP ? index - size : 2 * size - 1 - index;
}

/* Two neighbours along an axis, and the weight of the second. */
typedef struct {
    int64_t index[2];
    unsigned weight;
} neighbours;

SPECIALISED neighbours find_neighbours(double value, uint32_t size, unsigned bits,
                                       lk_edge_mode edge, bool filters)
{
    if (!bits && edge != LK_EDGE_BORDER)
        edge = LK_EDGE_CLAMP;
    int64_t at = position(value, size, bits, edge);
    if (!filters) {
        const int64_t index = index_inside(at >> (FRACTION_BITS + 1), size, edge);
        return (neighbours){{index, index}, 0};
    }
    at = ((at + 1) >> 1) - HALF_WEIGHT;
    const int64_t first = at >> FRACTION_BITS;
    const bool clamped = edge == LK_EDGE_CLAMP && (first < 0 || first + 1 >= size);
    return (neighbours){{index_inside(first, size, edge), index_inside(first + 1, size, edge)},
                        clamped ? 0 : (unsigned)(at & (WHOLE_WEIGHT - 1))};
}

SPECIALISED void add_tap(const lk_texture *texture, const lk_texture_level *level, int64_t x,
                         int64_t y, int64_t z, unsigned weight, bool read, lk_taps *taps)
{
    taps->read |= (unsigned)read << taps->count;
    taps->weights[taps->count] = (uint16_t)weight;
    taps->addresses[taps->count++] = (x | y | z) < 0
                                         ? 0
                                         : lk_row_at(level, (uint64_t)y, (uint64_t)z) +
                                               (uint64_t)x * lk_texel_bytes(texture->format);
}

/* Each split of a weight is rounded, and its two parts add up to it. */
static unsigned share(unsigned whole, unsigned weight)
{
    return (whole * weight + HALF_WEIGHT) >> FRACTION_BITS;
}

SPECIALISED void add_square(const lk_texture *texture, const lk_texture_level *level, neighbours x,
                            neighbours y, int64_t z, unsigned whole, bool read, lk_taps *taps)
{
    const unsigned right = share(whole, x.weight), left = whole - right;
    const unsigned first = share(left, WHOLE_WEIGHT - y.weight), last = share(right, y.weight);
    const unsigned weights[] = {first, right - last, left - first, last};
    _Pragma("GCC unroll 4") for (unsigned i = 0; i < 4; i++)
        add_tap(texture, level, x.index[i & 1], y.index[i >> 1], z, weights[i],
                read && (x.weight || !(i & 1)) && (y.weight || i < 2), taps);
}

/* A 1D array is a 2D one of one row, which is sampled at a y of 0. */
static unsigned sampled_axes(const lk_texture *texture)
{
    return texture->shape == LK_SHAPE_1D || texture->shape >= LK_SHAPE_CUBE
               ? 2
               : shape_axes(texture->shape);
}

/* A point in a texture. Where that has no depth, its slice is a layer or a face. */
typedef struct {
    double at[3];
    uint32_t slice;
    unsigned bits; /* as for position() */
} point;

static void add_level(const lk_texture *texture, const lk_op *op, const point *p, unsigned number,
                      unsigned whole, lk_taps *taps)
{
    const lk_texture_level *level = &texture->levels[number];
    const bool gathers = op->texture.action == TEXTURE_GATHER, filters = texture->filters | gathers;
    const bool deep = texture->shape == LK_SHAPE_3D;
    neighbours n[3] = {[2] = {{p->slice, p->slice}, 0}};
    for (unsigned axis = 0; axis < sampled_axes(texture); axis++)
        n[axis] =
            find_neighbours(p->at[axis], level->size[axis], p->bits, texture->edges[axis], filters);
    if (gathers) {
        for (unsigned i = 0; i < 4; i++) /* anticlockwise, from the lower left */
            add_tap(texture, level, n[0].index[i == 1 || i == 2], n[1].index[i < 2], p->slice,
                    WHOLE_WEIGHT / 4, true, taps);
    } else if (!filters && !texture->filters_levels) {
        add_tap(texture, level, n[0].index[0], n[1].index[0], n[2].index[0], whole, true, taps);
    } else {
        const unsigned near = share(whole, WHOLE_WEIGHT - n[2].weight);
        const bool far_first = deep && taps->count > 0; /* which shows in how the sum is rounded */
        for (unsigned i = 0; i <= deep; i++) {
            const bool far = i != far_first;
            add_square(texture, level, n[0], n[1], n[2].index[far], far ? whole - near : near,
                       !far || n[2].weight, taps);
        }
    }
}

/* A GPU's reciprocal is approximate, so this may land a 256th of a texel from where it does. */
static void project_onto_cube(point *p)
{
    const float x = (float)p->at[0], y = (float)p->at[1], z = (float)p->at[2];
    const unsigned axis = fabsf(z) >= fabsf(x) && fabsf(z) >= fabsf(y) ? 2 : fabsf(y) >= fabsf(x);
    const unsigned face = 2 * axis + (p->at[axis] < 0);
    const float across[] = {-z, z, x, x, x, -x}, down[] = {-y, -y, z, -z, -y, -y};
    const float scale = p->at[axis] != 0 ? 0.5F * (1 / fabsf((float)p->at[axis])) : 0;
    p->at[0] = coordinate(f32_bits(across[face] * scale)) + 0.5;
    p->at[1] = coordinate(f32_bits(down[face] * scale)) + 0.5;
    p->slice = p->slice * LK_CUBE_FACES + face;
}

/* In 256ths. */
static int32_t choose_level(const lk_texture *texture, double asked)
{
    const int32_t last = (int32_t)(texture->level_count - 1) * WHOLE_WEIGHT;
    int32_t level = (int32_t)(within(asked, 1024) * WHOLE_WEIGHT) + texture->level_bias;
    level = level > texture->highest_level ? texture->highest_level : level;
    level = level < texture->lowest_level ? texture->lowest_level : level;
    level = level < 0 ? 0 : level > last ? last : level;
    return texture->filters_levels ? level : (level + HALF_WEIGHT) & -WHOLE_WEIGHT;
}

static uint32_t slice_of(const lk_texture *texture, uint32_t layer)
{
    return texture->first_layer + (layer < texture->layers ? layer : texture->layers - 1);
}

bool lk_fetch_is_plain(const lk_texture *texture, const lk_op *op)
{
    return op->source_type == TYPE_S32 ||
           (!texture->filters && !texture->filters_levels && texture->level_count == 1 &&
            op->texture.action != TEXTURE_GATHER && op->texture.shape < LK_SHAPE_CUBE);
}

/* Whole coordinates know no edge mode. */
SPECIALISED void choose_along(const lk_texture *texture, unsigned axis, bool whole,
                              const uint32_t *in, int32_t *index)
{
    const uint32_t size = texture->levels[0].size[axis];
    const lk_edge_mode edge = texture->edges[axis];
    if (whole) {
        ALL_LANES (lane)
            index[lane] = in[lane] < size ? (int32_t)in[lane] : BORDER;
    } else if (!texture->normalized) {
        const int32_t below = edge == LK_EDGE_BORDER ? BORDER : 0,
                      above = edge == LK_EDGE_BORDER ? BORDER : (int32_t)size - 1;
        ALL_LANES (lane) {
            const float value = f32_from_bits(in[lane]);
            const int32_t inside =
                (int32_t)f32_from_bits(value > 0 && value < (float)size ? in[lane] : 0);
            index[lane] = value <= -FLT_MIN ? below : value >= (float)size ? above : inside;
        }
    } else {
        const unsigned bits = normalized_bits(texture);
        for (unsigned lane = 0; lane < WARP_SIZE; lane++)
            index[lane] =
                (int32_t)find_neighbours(coordinate(in[lane]), size, bits, edge, false).index[0];
    }
}

LK_WIDEST_VECTORS static uint32_t locate_row(const lk_texture *texture, const lk_op *op,
                                             const uint32_t *const *in, uint64_t *addresses)
{
    static const uint32_t zeros[WARP_SIZE];
    const lk_texture_level level = texture->levels[0];
    const unsigned shape = op->texture.shape, bytes = lk_texel_bytes(texture->format);
    const uint32_t *layers = shape_has_layers(shape) ? *in++ : zeros;
    int32_t index[3][WARP_SIZE] = {{0}};
    uint32_t outside = 0;
    ALL_LANES (lane)
        index[2][lane] = (int32_t)slice_of(texture, layers[lane]);
    for (unsigned axis = 0; axis < sampled_axes(texture); axis++)
        choose_along(texture, axis, op->source_type == TYPE_S32,
                     axis < shape_axes(shape) ? in[axis] : zeros, index[axis]);
    ALL_LANES (lane) {
        const uint32_t row = (uint32_t)index[2][lane] * level.size[1] + (uint32_t)index[1][lane];
        addresses[lane] = level.address + (uint64_t)row * (uint32_t)level.pitch +
                          (uint64_t)(uint32_t)index[0][lane] * bytes;
        outside |= (index[0][lane] | index[1][lane] | index[2][lane]) < 0 ? lk_lane_bits[lane] : 0;
    }
    return ~outside;
}

LK_WIDEST_VECTORS static uint32_t locate_in_line(const lk_texture *texture, const uint32_t *in,
                                                 uint64_t *addresses)
{
    const uint64_t start = texture->levels[0].address;
    const uint32_t size = texture->levels[0].size[0],
                   shift = first_lane(lk_texel_bytes(texture->format));
    uint32_t inside = 0;
    ALL_LANES (lane) {
        addresses[lane] = start + ((uint64_t)in[lane] << shift);
        inside |= in[lane] < size ? lk_lane_bits[lane] : 0;
    }
    return inside;
}

uint32_t lk_texture_row(const lk_texture *texture, const lk_op *op, const uint32_t *const *in,
                        uint64_t addresses[WARP_SIZE])
{
    return texture->shape == LK_SHAPE_LINEAR ? locate_in_line(texture, in[0], addresses)
                                             : locate_row(texture, op, in, addresses);
}

void lk_texture_taps(const lk_texture *texture, const lk_op *op, const uint32_t *in, lk_taps *taps)
{
    const unsigned shape = op->texture.shape, axes = shape_axes(shape);
    point p = {.slice = slice_of(texture, shape_has_layers(shape) ? *in++ : 0),
               .bits =
                   texture->normalized || shape >= LK_SHAPE_CUBE ? normalized_bits(texture) : 0};
    taps->count = taps->read = 0;
    for (unsigned axis = 0; axis < axes; axis++)
        p.at[axis] = coordinate(in[axis]);
    if (shape >= LK_SHAPE_CUBE)
        project_onto_cube(&p);
    const unsigned level =
        texture->level_count == 1 || op->texture.action == TEXTURE_GATHER
            ? 0
            : (unsigned)choose_level(
                  texture, op->texture.action == TEXTURE_AT_LEVEL ? coordinate(in[axes]) : 0);
    const unsigned coarser = level % WHOLE_WEIGHT;
    add_level(texture, op, &p, level / WHOLE_WEIGHT, WHOLE_WEIGHT - coarser, taps);
    if (coarser)
        add_level(texture, op, &p, level / WHOLE_WEIGHT + 1, coarser, taps);
}

uint64_t lk_surface_address(const lk_texture *surface, const lk_op *op, const uint32_t *in)
{
    const lk_texture_level *level = &surface->levels[0];
    const unsigned shape = op->texture.shape, size = op->elements * type_bytes(op->type);
    const int64_t counts[] = {level->size[0] * lk_texel_bytes(surface->format) / size,
                              level->size[1], level->size[2]};
    int64_t at[3] = {0, 0, shape_has_layers(shape) ? *in++ & UINT16_MAX : 0};
    for (unsigned axis = 0; axis < shape_axes(shape); axis++)
        at[axis] = (int32_t)in[axis];
    at[0] >>= __builtin_ctz(size);
    for (unsigned axis = 0; axis < 3; axis++)
        at[axis] =
            index_inside(at[axis], counts[axis],
                         op->texture.option == OUTSIDE_CLAMP ? LK_EDGE_CLAMP : LK_EDGE_BORDER);
    return (at[0] | at[1] | at[2]) < 0
               ? 0
               : lk_row_at(level, (uint64_t)at[1], (uint64_t)at[2]) + (uint64_t)at[0] * size;
}
