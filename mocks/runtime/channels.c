#include "channels.h"

typedef struct {
    CUarray_format format;
    enum cudaChannelFormatKind kind;
    int bits;
    unsigned channels; /* 0 for one, two or four */
} known_format;

/* clang-format off */
#define PLAIN(format, kind, bits) {CU_AD_FORMAT_##format, cudaChannelFormatKind##kind, bits, 0}
#define FRACTION(sign, kind, bits, channels) \
    {CU_AD_FORMAT_##sign##NORM_INT##bits##X##channels, \
     cudaChannelFormatKind##kind##Normalized##bits##X##channels, bits, channels}
#define FRACTIONS(...) FRACTION(__VA_ARGS__, 1), FRACTION(__VA_ARGS__, 2), FRACTION(__VA_ARGS__, 4)

static const known_format formats[] = {
    PLAIN(UNSIGNED_INT8, Unsigned, 8),   PLAIN(SIGNED_INT8, Signed, 8),
    PLAIN(UNSIGNED_INT16, Unsigned, 16), PLAIN(SIGNED_INT16, Signed, 16),
    PLAIN(UNSIGNED_INT32, Unsigned, 32), PLAIN(SIGNED_INT32, Signed, 32),
    PLAIN(HALF, Float, 16),              PLAIN(FLOAT, Float, 32),
    FRACTIONS(U, Unsigned, 8),           FRACTIONS(S, Signed, 8),
    FRACTIONS(U, Unsigned, 16),          FRACTIONS(S, Signed, 16)};
/* clang-format on */

int lk_runtime_format_of(const struct cudaChannelFormatDesc *bits, CUarray_format *format,
                         unsigned *channels)
{
    if (!bits)
        return cudaErrorInvalidValue;
    if (bits->f == cudaChannelFormatKindNV12 || bits->f > cudaChannelFormatKindSignedNormalized16X4)
        return lk_runtime_unsupported("video, packed and compressed formats of arrays are not "
                                      "supported by the mock; run their tests on a GPU");
    *channels = bits->z ? 4 : bits->y ? 2 : 1;
    for (const known_format *known = formats; known < formats + LK_COUNT(formats); known++) {
        const struct cudaChannelFormatDesc expected =
            lk_runtime_channels_of(known->format, known->channels ? known->channels : *channels);
        *format = known->format;
        if (bits->f == expected.f && bits->x == expected.x && bits->y == expected.y &&
            bits->z == expected.z && bits->w == expected.w)
            return cudaSuccess;
    }
    return cudaErrorInvalidChannelDescriptor;
}

struct cudaChannelFormatDesc lk_runtime_channels_of(CUarray_format format, unsigned channels)
{
    const known_format *known = formats;
    while (known->format != format && known + 1 < formats + LK_COUNT(formats))
        known++;
    const int bits = known->bits, further = channels > 2 ? bits : 0;
    return cudaCreateChannelDesc(bits, channels > 1 ? bits : 0, further, further, known->kind);
}

int lk_runtime_texel_bytes(cudaArray_const_t array, size_t *bytes, size_t *row_bytes)
{
    CUDA_ARRAY3D_DESCRIPTOR d;
    TRY(cuArray3DGetDescriptor(&d, (CUarray)array));
    *bytes = (size_t)lk_runtime_channels_of(d.Format, d.NumChannels).x / 8 * d.NumChannels;
    if (row_bytes)
        *row_bytes = *bytes * d.Width;
    return cudaSuccess;
}
