/* From texels to a fetch's results. The widths and roundings are those measured on a GPU. */
#include "ptx/semantics/sampling.h"

#include "ptx/lanes.h"

#include <math.h>

enum { WEIGHT_BITS = 8, GUARD_BITS = 4, SPARE_BITS = 3 };

typedef struct {
    unsigned fraction_bits, exponent_bits;
    bool flushes;
} float_format;

static const float_format half = {10, 5, false}, single = {23, 8, true};

static uint32_t channel_bits(const unsigned char *texel, lk_texel_format format, unsigned channel)
{
    uint32_t word;
    uint16_t pair;
    if (format.bytes == 1)
        return texel[channel];
    if (format.bytes == 2)
        return memcpy(&pair, texel + 2 * channel, 2), pair;
    return memcpy(&word, texel + 4 * channel, 4), word;
}

static int32_t channel_number(uint32_t bits, lk_texel_format format)
{
    const unsigned spare = 32 - 8 * format.bytes;
    return format.kind == LK_CHANNEL_SIGNED || format.kind == LK_CHANNEL_SIGNED_FRACTION
               ? (int32_t)(bits << spare) >> spare
               : (int32_t)bits;
}

/* A NaN keeps its payload, and stays signalling if it is. */
static uint32_t widen_half(uint32_t bits)
{
    const uint32_t sign = bits >> 15 << 31, rest = (bits & 0x7fff) << 13;
    return sign | (rest >= 0x7c00 << 13 ? rest | 0x7f800000
                   : rest < 0x400 << 13 ? f32_bits((float)(bits & 0x3ff) * 0x1p-24F)
                                        : rest + ((127 - 15) << 23));
}

static uint32_t as_fraction(int32_t number, lk_channel_kind kind, unsigned bits)
{
    const int32_t one = (1 << (bits - (kind == LK_CHANNEL_SIGNED_FRACTION))) - 1;
    return f32_bits((float)(number < -one ? -one : number) / (float)one);
}

static uint32_t convert(const unsigned char *texel, lk_texel_format format, unsigned channel)
{
    if (channel >= format.channels)
        return 0;
    const uint32_t bits = channel_bits(texel, format, channel);
    if (format.kind == LK_CHANNEL_FLOAT)
        return format.bytes == 2 ? widen_half(bits) : bits;
    const int32_t number = channel_number(bits, format);
    return format.kind < LK_CHANNEL_FLOAT ? (uint32_t)number
                                          : as_fraction(number, format.kind, 8 * format.bytes);
}

/* The blend is a fraction of 16 bits, also for channels of 8. */
static uint32_t blend_fractions(const lk_taps *taps, const uint32_t *values, lk_texel_format format)
{
    int32_t sum = 0;
    for (unsigned i = 0; i < taps->count; i++)
        sum += taps->weights[i] * channel_number(values[i], format);
    if (format.bytes == 2)
        sum = (sum + WHOLE_WEIGHT / 2) >> WEIGHT_BITS;
    else if (format.kind == LK_CHANNEL_FRACTION)
        sum += (sum + WHOLE_WEIGHT / 2) >> WEIGHT_BITS;
    else
        sum += ((sum >> 4) + (sum >> 12) + 4) >> 3;
    return as_fraction(sum, format.kind, 16);
}

static int64_t shift_down(int64_t value, unsigned bits)
{
    return value >> (bits < 63 ? bits : 63);
}

/* `magnitude` is in units of the last bit of the biased `exponent`, less `extra` bits. It is
 * rounded half away from zero. */
SPECIALISED uint32_t pack(uint64_t magnitude, int exponent, int extra, float_format format)
{
    const int surplus = 63 - __builtin_clzll(magnitude) - (int)format.fraction_bits;
    const int normal = exponent - extra + surplus;
    const int kept = normal < 1 && !format.flushes ? 1 : normal, cut = surplus + kept - normal;
    magnitude = cut > 0 ? ((magnitude >> (cut - 1)) + 1) >> 1 : magnitude << -cut;
    const int64_t bits = (int64_t)magnitude + (int64_t)(kept - 1) * (1 << format.fraction_bits);
    return format.flushes && bits < 1 << format.fraction_bits ? 0 : (uint32_t)bits;
}

/* Four texels are cut to the largest exponent among them, and summed exactly. The sums are then cut
 * to an exponent that moves in steps of four. */
SPECIALISED uint32_t blend_floats(const lk_taps *taps, const uint32_t *values, float_format format)
{
    const unsigned width = format.fraction_bits, top = (1U << format.exponent_bits) - 1;
    const uint32_t one = 1U << width, sign = one << format.exponent_bits, infinity = top << width;
    uint32_t zero = sign, infinities = 0;
    int64_t total = 0;
    unsigned scale = 0;
    for (unsigned first = 0; first < taps->count; first += 4) {
        unsigned largest = 1;
        for (unsigned i = first; i < first + 4; i++)
            if (taps->weights[i] && (values[i] >> width & top) > largest)
                largest = values[i] >> width & top;
        int64_t sum = 0;
        for (unsigned i = first; i < first + 4; i++) {
            const unsigned exponent = values[i] >> width & top;
            const uint32_t fraction = values[i] & (one - 1);
            const int64_t digits = exponent ? fraction | one : format.flushes ? 0 : 2 * fraction;
            const int64_t term =
                shift_down(digits << GUARD_BITS, largest - exponent) * taps->weights[i];
            sum += values[i] & sign ? -term : term;
            zero &= digits ? 0 : taps->read >> i & 1 ? values[i] : sign;
            infinities |= exponent < top ? 0 : fraction ? 3 : values[i] & sign ? 2 : 1;
        }
        const unsigned now = (largest > scale ? largest : scale) | SPARE_BITS;
        total = shift_down(total, now - scale) + shift_down(sum * (1 << SPARE_BITS), now - largest);
        scale = now;
    }
    if (infinities)
        return infinities == 3 ? sign - 1 : infinities == 2 ? sign | infinity : infinity;
    if (total == 0)
        return zero;
    return (total < 0 ? sign : 0) | pack((uint64_t)(total < 0 ? -total : total), (int)scale,
                                         WEIGHT_BITS + GUARD_BITS + SPARE_BITS, format);
}

static uint32_t filter(const lk_taps *taps, const unsigned char *const *texels,
                       lk_texel_format format, unsigned channel)
{
    const uint32_t first = channel_bits(texels[0], format, channel);
    if (taps->read == 1 && format.bytes == 4 && isnormal(f32_from_bits(first)))
        return first;
    uint32_t values[MOST_TAPS] = {0};
    for (unsigned i = 0; i < taps->count; i++)
        values[i] = taps->read >> i & 1 ? channel_bits(texels[i], format, channel) : 0;
    return format.kind != LK_CHANNEL_FLOAT ? blend_fractions(taps, values, format)
           : format.bytes == 2             ? widen_half(blend_floats(taps, values, half))
                                           : blend_floats(taps, values, single);
}

/* All but integers pass through the filter, which flushes floats and alters signed fractions. */
static uint32_t gather(const unsigned char *texel, lk_texel_format format, unsigned channel)
{
    static const lk_taps alone = {.count = 1, .read = 1, .weights = {WHOLE_WEIGHT}};
    return format.kind >= LK_CHANNEL_FLOAT && channel < format.channels
               ? filter(&alone, &texel, format, channel)
               : convert(texel, format, channel);
}

void lk_texture_blend(const lk_texture *texture, const lk_op *op, const lk_taps *taps,
                      const unsigned char *const *texels, uint32_t out[4])
{
    const lk_texel_format format = texture->format;
    for (unsigned i = 0; i < 4; i++) {
        if (op->texture.action == TEXTURE_GATHER)
            out[i] = gather(texels[i], format, op->texture.option);
        else if (taps->count == 1)
            out[i] = convert(texels[0], format, i);
        else
            out[i] = i < format.channels ? filter(taps, texels, format, i) : 0;
    }
}

void lk_texture_convert_row(const lk_texture *texture, const lk_op *op, uint32_t inside,
                            unsigned char *texels, uint32_t *const out[4])
{
    static const unsigned char zeros[LK_MOST_TEXEL_BYTES];
    const lk_texel_format format = texture->format;
    const unsigned bytes = lk_texel_bytes(format);
    EACH_LANE (lane, ~inside)
        memcpy(texels + lane * bytes, op->source_type == TYPE_S32 ? zeros : texture->border, bytes);
    for (unsigned i = 0; i < format.channels; i++) {
        if (bytes == format.bytes && bytes == 4)
            memcpy(out[i], texels, NARROW_BYTES);
        else
            for (unsigned lane = 0; lane < WARP_SIZE; lane++)
                out[i][lane] = convert(texels + lane * bytes, format, i);
    }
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
    const bool is_signed = format.kind == LK_CHANNEL_SIGNED_FRACTION;
    const unsigned bits = 8 * format.bytes - is_signed, fine = bits + GUARD_BITS;
    const float size = is_signed ? fabsf(value) : value;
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
