/* What a texture unit computes, bit for bit: the texels that a fetch takes, and their blend. */
#pragma once

#include "ptx/code.h"
#include "ptx/texture.h"

enum { MOST_TAPS = 16, WHOLE_WEIGHT = 256 };

/* What each lane of a warp takes: one texel, or fours of them. */
typedef struct {
    _Alignas(64) uint64_t addresses[MOST_TAPS][WARP_SIZE]; /* valid for the lanes in `inside` */
    int32_t weights[MOST_TAPS][WARP_SIZE]; /* of a blend; a lane's add up to WHOLE_WEIGHT */
    uint32_t read[MOST_TAPS];   /* the lanes that take it, even if its weight rounds to nothing */
    uint32_t inside[MOST_TAPS]; /* those of them that do not get the border */
    unsigned count;
} lk_taps;

/* By tap, the lanes' texels side by side. */
typedef struct {
    _Alignas(64) unsigned char of_tap[MOST_TAPS][WARP_SIZE * LK_MOST_TEXEL_BYTES];
} lk_texels;

/* Whether an instruction's shape can address the object's texels. */
bool lk_texture_fits(const lk_texture *texture, const lk_op *op);

/* What the executor lacks to sample it with this instruction, or NULL. */
const char *lk_texture_lacks(const lk_texture *texture, const lk_op *op);

/* `in` has the lanes of the sources that follow the handle. */
void lk_texture_taps(const lk_texture *texture, const lk_op *op, const uint32_t *const *in,
                     uint32_t lanes, lk_taps *taps);

/* How many results a fetch has that are not simply zero. */
static inline unsigned lk_fetched_results(const lk_texture *texture, const lk_op *op)
{
    return op->texture.action == TEXTURE_GATHER ? 4 : texture->format.channels;
}

/* One of the four results, from the texels that are inside. */
void lk_texture_result(const lk_texture *texture, const lk_op *op, const lk_taps *taps,
                       const lk_texels *texels, unsigned result, uint32_t out[WARP_SIZE]);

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
