/* What a texture unit computes, bit for bit: the texels that a fetch takes, and their blend. */
#pragma once

#include "ptx/code.h"
#include "ptx/texture.h"

enum { MOST_TAPS = 16, WHOLE_WEIGHT = 256 };

/* One texel, or fours of them whose weights add up to WHOLE_WEIGHT. */
typedef struct {
    unsigned count;
    unsigned read; /* a bit for each that takes part, even if its weight is rounded to nothing */
    uint16_t weights[MOST_TAPS];
    uint64_t addresses[MOST_TAPS]; /* 0 for the border */
} lk_taps;

/* Whether an instruction's shape can address the object's texels. */
bool lk_texture_fits(const lk_texture *texture, const lk_op *op);

/* What the executor lacks to sample it with this instruction, or NULL. */
const char *lk_texture_lacks(const lk_texture *texture, const lk_op *op);

/* Whether a fetch takes one texel, unchanged but for its conversion. */
bool lk_fetch_is_plain(const lk_texture *texture, const lk_op *op);

/* For a plain fetch by a warp: each lane's address, and the lanes that have one. `in` has the lanes
 * of the sources that follow the handle. */
uint32_t lk_texture_row(const lk_texture *texture, const lk_op *op, const uint32_t *const *in,
                        uint64_t addresses[WARP_SIZE]);

/* The results that have a channel, from the lanes' texels side by side. Those with no address get
 * the border. */
void lk_texture_convert_row(const lk_texture *texture, const lk_op *op, uint32_t inside,
                            unsigned char *texels, uint32_t *const out[4]);

/* For any other fetch, lane by lane. */
void lk_texture_taps(const lk_texture *texture, const lk_op *op, const uint32_t *in, lk_taps *taps);

/* The four results, from the bytes of each tap that is read. */
void lk_texture_blend(const lk_texture *texture, const lk_op *op, const lk_taps *taps,
                      const unsigned char *const *texels, uint32_t out[4]);

/* The address that suld or sust names, after clamping if it asks for that; 0 outside the surface.
 */
uint64_t lk_surface_address(const lk_texture *surface, const lk_op *op, const uint32_t *in);

/* The load of one texel into a fetch's results. Its address is for the caller to give. */
static inline lk_op lk_texel_load(const lk_texture *texture, const lk_op *fetch)
{
    lk_op load = *fetch;
    load.kind = OP_LOAD;
    load.flags = FLAG_NON_COHERENT;
    load.space = SPACE_GLOBAL;
    load.type = (uint8_t)(TYPE_B8 + __builtin_ctz(texture->format.bytes));
    load.elements = (uint8_t)texture->format.channels;
    return load;
}

static inline bool shape_has_layers(unsigned shape)
{
    return shape == LK_SHAPE_1D_LAYERED || shape == LK_SHAPE_2D_LAYERED ||
           shape == LK_SHAPE_CUBE_LAYERED;
}

/* How many coordinates there are, beside the layer. */
static inline unsigned shape_axes(unsigned shape)
{
    return shape == LK_SHAPE_2D || shape == LK_SHAPE_2D_LAYERED ? 2
           : shape == LK_SHAPE_3D || shape >= LK_SHAPE_CUBE     ? 3
                                                                : 1;
}
