/* A texture or surface object, as kernels see it. Its texels lie in a region, row after row. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { LK_MOST_LEVELS = 18, LK_MOST_TEXEL_BYTES = 16, LK_CUBE_FACES = 6 };

/* How an instruction addresses texels, and how a texture has them. */
typedef enum {
    LK_SHAPE_LINEAR, /* by a whole number, as tex1Dfetch does */
    LK_SHAPE_1D,
    LK_SHAPE_2D,
    LK_SHAPE_3D,
    LK_SHAPE_1D_LAYERED,
    LK_SHAPE_2D_LAYERED,
    LK_SHAPE_CUBE,
    LK_SHAPE_CUBE_LAYERED
} lk_texture_shape;

/* What a channel is read as. The two kinds of fraction are integers, scaled to at most 1. */
typedef enum {
    LK_CHANNEL_UNSIGNED,
    LK_CHANNEL_SIGNED,
    LK_CHANNEL_FLOAT,
    LK_CHANNEL_FRACTION,
    LK_CHANNEL_SIGNED_FRACTION
} lk_channel_kind;

typedef struct {
    lk_channel_kind kind;
    unsigned bytes, channels; /* the bytes of one channel */
} lk_texel_format;

static inline unsigned lk_texel_bytes(lk_texel_format format)
{
    return format.bytes * format.channels;
}

/* Numbered as in CUDA. */
typedef enum { LK_EDGE_WRAP, LK_EDGE_CLAMP, LK_EDGE_MIRROR, LK_EDGE_BORDER } lk_edge_mode;

/* One level of a mipmap, or all of anything else. Layers and faces count as the third axis, and an
 * axis that it lacks has size 1. */
typedef struct {
    uint64_t address, pitch;
    uint32_t size[3];
} lk_texture_level;

static inline uint64_t lk_row_at(const lk_texture_level *level, uint64_t y, uint64_t z)
{
    return level->address + (z * level->size[1] + y) * level->pitch;
}

typedef struct lk_texture {
    bool is_surface, destroyed;
    unsigned number;
    lk_texture_shape shape;
    lk_texel_format format;
    uint32_t reported_size[3]; /* by txq and suq */
    uint32_t first_layer, layers;
    unsigned level_count;
    lk_texture_level levels[LK_MOST_LEVELS];

    lk_edge_mode edges[3];
    bool normalized, filters, filters_levels;
    int32_t level_bias, lowest_level, highest_level; /* in 256ths */
    unsigned char border[LK_MOST_TEXEL_BYTES];       /* a texel */
    bool anisotropic;
    const char *unsupported; /* what keeps the executor from sampling it, or NULL */
} lk_texture;

/* Makes the border's texel of a colour, as a GPU rounds it. The format must have been set. */
void lk_texture_set_border(lk_texture *texture, const float colour[4]);
