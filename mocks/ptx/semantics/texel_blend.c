/* From texels to a fetch's results. The widths and roundings are those measured on a GPU. Each step
 * is a loop over a warp that vectorises. */
#include "ptx/semantics/sampling.h"

#include "ptx/lanes.h"
#include "ptx/semantics/formats.h"

#include <math.h>

enum { WEIGHT_BITS = 8, GUARD_BITS = 4, SPARE_BITS = 3 };

typedef struct {
    unsigned fraction_bits, exponent_bits;
    bool flushes;
} float_format;

static const float_format half = {10, 5, false}, single = {23, 8, true};

SPECIALISED void take_words(const unsigned char *first, unsigned texel_bytes, uint32_t *words)
{
    ALL_LANES (lane) {
        const unsigned char *at = first + (size_t)lane * texel_bytes;
        words[lane] = texel_bytes == 1   ? *at
                      : texel_bytes == 2 ? *(const uint16_t *)at
                                         : *(const uint32_t *)at;
    }
}

/* The bits of a tap's channel. A lane that does not read it gets the negative zero of a float,
 * which leaves any sum as it is. */
LK_WIDEST_VECTORS static void take_channel(const lk_texture *texture, const lk_op *op,
                                           const lk_taps *taps, const lk_texels *texels,
                                           unsigned tap, unsigned channel, uint32_t *values)
{
    const unsigned bytes = texture->format.bytes, at = channel * bytes,
                   texel_bytes = lk_texel_bytes(texture->format);
    const unsigned char *first = texels->of_tap[tap] + at / 4 * 4;
    if (texel_bytes == 4)
        take_words(first, 4, values);
    else if (texel_bytes == 8)
        take_words(first, 8, values);
    else if (texel_bytes == 16)
        take_words(first, 16, values);
    else if (texel_bytes == 2)
        take_words(first, 2, values);
    else
        take_words(first, 1, values);
    const uint32_t read = taps->read[tap], inside = taps->inside[tap];
    if (bytes == 4 && inside == UINT32_MAX)
        return;
    const uint32_t mask = (uint32_t)low_bits(8 * bytes), nothing = mask / 2 + 1;
    uint32_t border;
    memcpy(&border, texture->border + at / 4 * 4, sizeof border);
    border = op->source_type == TYPE_S32 ? 0 : border >> 8 * (at % 4) & mask;
    ALL_LANES (lane) {
        const uint32_t own = values[lane] >> 8 * (at % 4) & mask;
        const uint32_t other = read & lk_lane_bits[lane] ? border : nothing;
        values[lane] = inside & lk_lane_bits[lane] ? own : other;
    }
}

static bool is_signed(lk_texel_format format)
{
    return format.kind == LK_CHANNEL_SIGNED || format.kind == LK_CHANNEL_SIGNED_FRACTION;
}

static int32_t channel_number(uint32_t bits, lk_texel_format format)
{
    const uint32_t sign = (uint32_t)is_signed(format) << (8 * format.bytes - 1);
    return (int32_t)((bits ^ sign) - sign);
}

/* From a channel's bits to a result's, in place. */
LK_WIDEST_VECTORS static void convert(lk_texel_format format, uint32_t *values)
{
    if (format.kind == LK_CHANNEL_FLOAT) {
        ALL_LANES (lane)
            values[lane] = lk_widen_half(values[lane]);
    } else if (format.kind < LK_CHANNEL_FLOAT) {
        ALL_LANES (lane)
            values[lane] = (uint32_t)channel_number(values[lane], format);
    } else {
        const int32_t one = (1 << (8 * format.bytes - is_signed(format))) - 1;
        ALL_LANES (lane) {
            const int32_t number = channel_number(values[lane], format);
            values[lane] = f32_bits((float)(number < -one ? -one : number) / (float)one);
        }
    }
}

/* One channel of the taps. */
typedef struct {
    _Alignas(64) uint32_t values[MOST_TAPS][WARP_SIZE];
    const int32_t (*weights)[WARP_SIZE];
    unsigned count;
} terms;

/* The blend is a fraction of 16 bits, also for channels of 8. */
LK_WIDEST_VECTORS static void blend_fractions(const terms *t, lk_texel_format format, uint32_t *out)
{
    int32_t sums[WARP_SIZE] = {0};
    for (unsigned i = 0; i < t->count; i++)
        ALL_LANES (lane)
            sums[lane] += t->weights[i][lane] * channel_number(t->values[i][lane], format);
    if (format.bytes == 2) {
        ALL_LANES (lane)
            sums[lane] = (sums[lane] + WHOLE_WEIGHT / 2) >> WEIGHT_BITS;
    } else if (format.kind == LK_CHANNEL_FRACTION) {
        ALL_LANES (lane)
            sums[lane] += (sums[lane] + WHOLE_WEIGHT / 2) >> WEIGHT_BITS;
    } else {
        ALL_LANES (lane)
            sums[lane] += ((sums[lane] >> 4) + (sums[lane] >> 12) + 4) >> 3;
    }
    const int32_t lowest = is_signed(format) ? INT16_MIN : 0;
    ALL_LANES (lane)
        out[lane] = (uint32_t)(sums[lane] < lowest ? lowest : sums[lane]) & UINT16_MAX;
}

static int32_t larger(int32_t a, int32_t b)
{
    return a > b ? a : b;
}

static int32_t shift_down(int32_t value, int32_t bits)
{
    return value >> ((uint32_t)bits < 31 ? bits : 31);
}

/* The same for a whole number of up to 53 bits. */
static double scale_down(double value, int32_t bits)
{
    return floor(value * f64_from_bits((uint64_t)(uint32_t)(1023 - bits) << 52));
}

/* `magnitude` is a whole number, in units of the last bit of the biased `exponent`, less `extra`
 * bits. It is rounded half away from zero. */
SPECIALISED uint32_t pack(double magnitude, int32_t exponent, int32_t extra, float_format format)
{
    const int32_t width = (int32_t)format.fraction_bits, one = 1 << width;
    const int32_t leading = (int32_t)((f64_bits(magnitude) - f64_bits(1)) >> (51 - width) &
                                      low_bits(format.fraction_bits + 7));
    const int32_t normal = exponent - extra - width + (leading >> (width + 1));
    const int32_t kept = format.flushes ? normal : larger(normal, 1);
    const int32_t digits = shift_down(2 * one | (leading & (2 * one - 1)), kept - normal);
    const uint32_t bits = (uint32_t)((digits + 1) >> 1) + ((uint32_t)(kept - 1) << width);
    return format.flushes && (int32_t)bits < one ? 0 : bits;
}

/* Four texels are cut to the largest exponent among them, and summed exactly. The sums are then cut
 * to an exponent that moves in steps of four. */
SPECIALISED void blend_floats(const terms *t, float_format format, uint32_t *out)
{
    const unsigned width = format.fraction_bits;
    const int32_t top = (1 << format.exponent_bits) - 1, one = 1 << width;
    const uint32_t sign = (uint32_t)one << format.exponent_bits, infinity = (uint32_t)top << width;
    double totals[WARP_SIZE];
    int32_t scales[WARP_SIZE];
    uint32_t zeros[WARP_SIZE], infinities[WARP_SIZE];
    ALL_LANES (lane) {
        totals[lane] = scales[lane] = 0;
        zeros[lane] = sign;
        infinities[lane] = 0;
    }
    for (unsigned first = 0; first < t->count; first += 4) {
        const uint32_t (*values)[WARP_SIZE] = &t->values[first];
        const int32_t (*weights)[WARP_SIZE] = &t->weights[first];
        ALL_LANES (lane) {
            int32_t largest = 1;
            for (unsigned i = 0; i < 4; i++)
                largest = larger(largest, (int32_t)(values[i][lane] >> width) &
                                              (weights[i][lane] ? top : 0));
            double sum = 0;
            for (unsigned i = 0; i < 4; i++) {
                const uint32_t value = values[i][lane];
                const int32_t exponent = (int32_t)(value >> width) & top,
                              fraction = (int32_t)value & (one - 1);
                const int32_t digits = exponent         ? fraction | one
                                       : format.flushes ? 0
                                                        : 2 * fraction;
                const int32_t cut = shift_down(digits << GUARD_BITS, largest - exponent);
                sum += (double)(value & sign ? -cut : cut) * weights[i][lane];
                zeros[lane] &= digits ? 0 : value;
                const uint32_t kind = fraction ? 3 : value & sign ? 2 : 1;
                infinities[lane] |= exponent < top ? 0 : kind;
            }
            const int32_t now = larger(largest, scales[lane]) | SPARE_BITS;
            totals[lane] = scale_down(totals[lane], now - scales[lane]) +
                           scale_down(sum, now - largest - SPARE_BITS);
            scales[lane] = now;
        }
    }
    ALL_LANES (lane) {
        const uint32_t rough = f32_bits((float)totals[lane]), kinds = infinities[lane];
        const uint32_t size =
            pack(fabs(totals[lane]), scales[lane], WEIGHT_BITS + GUARD_BITS + SPARE_BITS, format);
        const uint32_t finite = rough << 1 ? (rough >> 31 ? sign : 0) | size : zeros[lane];
        const uint32_t endless = kinds == 3 ? sign - 1 : kinds == 2 ? sign | infinity : infinity;
        out[lane] = kinds ? endless : finite;
    }
}

LK_WIDEST_VECTORS static void blend_singles(const terms *t, uint32_t *out)
{
    blend_floats(t, single, out);
}

LK_WIDEST_VECTORS static void blend_halves(const terms *t, uint32_t *out)
{
    blend_floats(t, half, out);
}

/* What is gathered passes through the filter alone, which flushes floats and alters signed
 * fractions. */
static void isolate(terms *t, int32_t weights[4][WARP_SIZE], unsigned bytes)
{
    for (unsigned i = 0; i < 4; i++) {
        ALL_LANES (lane) {
            weights[i][lane] = i ? 0 : WHOLE_WEIGHT;
            t->values[i][lane] = i ? 1U << (8 * bytes - 1) : t->values[0][lane];
        }
    }
    t->weights = (const int32_t (*)[WARP_SIZE])weights;
}

void lk_texture_result(const lk_texture *texture, const lk_op *op, const lk_taps *taps,
                       const lk_texels *texels, unsigned result, uint32_t out[WARP_SIZE])
{
    const bool gathers = op->texture.action == TEXTURE_GATHER;
    const unsigned channel = gathers ? op->texture.option : result, first = gathers ? result : 0;
    lk_texel_format format = texture->format;
    if (channel >= format.channels) {
        memset(out, 0, NARROW_BYTES);
        return;
    }
    if (taps->count == 1 || (gathers && format.kind < LK_CHANNEL_FLOAT)) {
        take_channel(texture, op, taps, texels, first, channel, out);
    } else {
        int32_t alone[4][WARP_SIZE];
        terms t;
        t.weights = taps->weights;
        t.count = taps->count;
        for (unsigned i = 0; i < (gathers ? 1 : t.count); i++)
            take_channel(texture, op, taps, texels, first + i, channel, t.values[i]);
        if (gathers)
            isolate(&t, alone, format.bytes);
        if (format.kind == LK_CHANNEL_FLOAT) {
            (format.bytes == 2 ? blend_halves : blend_singles)(&t, out);
        } else {
            blend_fractions(&t, format, out);
            format.bytes = 2;
        }
    }
    if (format.bytes < 4)
        convert(format, out);
}

/* Rounds towards zero. */
static uint32_t narrow_to_half(float value)
{
    const float size = fabsf(value);
    const uint32_t bits = f32_bits(size);
    return (f32_bits(value) >> 31 << 15) | (!isfinite(size)    ? (bits >> 13 & 0x7fff)
                                            : size >= 0x1p16F  ? 0x7bff
                                            : size >= 0x1p-14F ? (bits >> 13) - ((127 - 15) << 10)
                                                               : (uint32_t)(size * 0x1p24F));
}

static uint32_t narrow_to_fraction(float value, lk_texel_format format)
{
    const unsigned bits = 8 * format.bytes - is_signed(format), fine = bits + GUARD_BITS;
    const float size = is_signed(format) ? fabsf(value) : value;
    const uint64_t cut = (uint64_t)ldexpf(size > 1 ? 1 : size > 0 ? size : 0, (int)fine);
    const uint32_t number = (uint32_t)((cut * ((1U << bits) - 1) + (1U << (fine - 1)) - 1) >> fine);
    return value < 0 ? -number : number;
}

void lk_texture_set_border(lk_texture *texture, const float colour[4])
{
    const lk_texel_format format = texture->format;
    for (unsigned i = 0; i < format.channels; i++) {
        const uint32_t bits = format.kind > LK_CHANNEL_FLOAT ? narrow_to_fraction(colour[i], format)
                              : format.kind == LK_CHANNEL_FLOAT && format.bytes == 2
                                  ? narrow_to_half(colour[i])
                                  : f32_bits(colour[i]);
        memcpy(texture->border + i * format.bytes, &bits, format.bytes);
    }
}
