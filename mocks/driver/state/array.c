#include "driver/state/array.h"

#include "driver/state/device.h"
#include "driver/state/report.h"

enum { KNOWN_FLAGS = 0x1ff, SPARSE_FLAGS = CUDA_ARRAY3D_SPARSE | CUDA_ARRAY3D_DEFERRED_MAPPING };

/* Video and compressed formats are numbered in between. */
enum { FIRST_FOR_PICTURES = 0x50, FIRST_FRACTION = 0xc0, FRACTION_FORMATS = 12 };

CUresult lk_texel_format_of(CUarray_format format, unsigned channels, lk_texel_format *out)
{
    const unsigned number = format, fraction = number - FIRST_FRACTION;
    if (number >= FIRST_FOR_PICTURES && number < FIRST_FRACTION)
        return lk_refuse_unsupported("video, packed or compressed formats");
    if (fraction < FRACTION_FORMATS) {
        *out = (lk_texel_format){fraction < 6 ? LK_CHANNEL_FRACTION : LK_CHANNEL_SIGNED_FRACTION,
                                 1 + fraction / 3 % 2, 1U << fraction % 3};
    } else if (format == CU_AD_FORMAT_HALF || format == CU_AD_FORMAT_FLOAT) {
        *out = (lk_texel_format){LK_CHANNEL_FLOAT, format == CU_AD_FORMAT_HALF ? 2 : 4, channels};
    } else {
        const bool is_signed = format >= CU_AD_FORMAT_SIGNED_INT8;
        const unsigned width =
            number - (is_signed ? CU_AD_FORMAT_SIGNED_INT8 : CU_AD_FORMAT_UNSIGNED_INT8);
        LK_VALID(width < 3);
        *out = (lk_texel_format){is_signed ? LK_CHANNEL_SIGNED : LK_CHANNEL_UNSIGNED, 1U << width,
                                 channels};
    }
    LK_VALID(channels == out->channels && (channels == 1 || channels == 2 || channels == 4));
    return CUDA_SUCCESS;
}

lk_texture_shape lk_array_shape(const CUDA_ARRAY3D_DESCRIPTOR *descriptor)
{
    const bool layered = descriptor->Flags & CUDA_ARRAY3D_LAYERED;
    if (descriptor->Flags & CUDA_ARRAY3D_CUBEMAP)
        return layered ? LK_SHAPE_CUBE_LAYERED : LK_SHAPE_CUBE;
    if (layered)
        return descriptor->Height ? LK_SHAPE_2D_LAYERED : LK_SHAPE_1D_LAYERED;
    return descriptor->Depth ? LK_SHAPE_3D : descriptor->Height ? LK_SHAPE_2D : LK_SHAPE_1D;
}

#define LIMIT(name) (size_t)lk_device_attribute(CU_DEVICE_ATTRIBUTE_MAXIMUM_##name, 0)

static bool is_within(const CUDA_ARRAY3D_DESCRIPTOR *d, size_t width, size_t height, size_t depth)
{
    return d->Width <= width && d->Height <= height && d->Depth <= depth;
}

static bool has_possible_size(const CUDA_ARRAY3D_DESCRIPTOR *d, bool mipmap)
{
    const bool surface = d->Flags & CUDA_ARRAY3D_SURFACE_LDST;
    const size_t side = LIMIT(TEXTURE2D_LAYERED_WIDTH), deep = LIMIT(TEXTURE3D_WIDTH),
                 thin = LIMIT(TEXTURE3D_WIDTH_ALTERNATE);
    switch (lk_array_shape(d)) {
    case LK_SHAPE_1D:
        return d->Width <= (surface || mipmap ? side : LIMIT(TEXTURE1D_WIDTH));
    case LK_SHAPE_2D:
        return mipmap || d->Flags & CUDA_ARRAY3D_TEXTURE_GATHER
                   ? is_within(d, side, side, 0)
                   : is_within(d, LIMIT(TEXTURE2D_WIDTH), LIMIT(TEXTURE2D_HEIGHT), 0);
    case LK_SHAPE_3D:
        return d->Height &&
               (is_within(d, deep, deep, deep) ||
                (!surface && is_within(d, thin, thin, LIMIT(TEXTURE3D_DEPTH_ALTERNATE))));
    case LK_SHAPE_CUBE:
        return d->Width == d->Height && d->Width <= side && d->Depth == LK_CUBE_FACES;
    case LK_SHAPE_CUBE_LAYERED:
        return d->Width == d->Height && d->Depth && d->Depth % LK_CUBE_FACES == 0 &&
               is_within(d, side, side, LIMIT(TEXTURECUBEMAP_LAYERED_LAYERS));
    default:
        return d->Depth && is_within(d, side, side, LIMIT(TEXTURE2D_LAYERED_LAYERS));
    }
}

static size_t halved(size_t size, unsigned times)
{
    return size >> times ? size >> times : size != 0;
}

static CUDA_ARRAY3D_DESCRIPTOR at_level(CUDA_ARRAY3D_DESCRIPTOR d, unsigned level)
{
    d.Width = halved(d.Width, level);
    d.Height = halved(d.Height, level);
    d.Depth = halved(d.Depth, lk_array_shape(&d) == LK_SHAPE_3D ? level : 0);
    return d;
}

/* Rows are padded so that the widest access is aligned in each. */
static lk_texture_level lay_out(CUDA_ARRAY3D_DESCRIPTOR d, lk_texel_format format, uint64_t address)
{
    const uint64_t row = d.Width * lk_texel_bytes(format);
    return (lk_texture_level){
        address,
        row + -row % LK_MOST_TEXEL_BYTES,
        {(uint32_t)d.Width, d.Height ? (uint32_t)d.Height : 1, d.Depth ? (uint32_t)d.Depth : 1}};
}

static void destroy(lk_object *object)
{
    const lk_array *array = (lk_array *)object;
    for (unsigned i = 0; i < array->level_count; i++)
        lk_object_free(&array->levels[i]->object);
    lk_object_free(object);
}

static lk_array *make_array(lk_context *context, lk_object_kind kind, bool is_level,
                            CUDA_ARRAY3D_DESCRIPTOR descriptor, lk_texel_format format,
                            uint64_t address)
{
    lk_array *array = lk_object_create(kind, sizeof *array, context, is_level ? NULL : destroy);
    array->descriptor = descriptor;
    array->format = format;
    array->place = lay_out(descriptor, format, address);
    array->is_level = is_level;
    return array;
}

CUresult lk_array_create(lk_context *context, lk_object_kind kind,
                         const CUDA_ARRAY3D_DESCRIPTOR *descriptor, unsigned levels, lk_array **out)
{
    lk_texel_format format;
    LK_VALID(descriptor && descriptor->Width && !(descriptor->Flags & ~(unsigned)KNOWN_FLAGS));
    if (descriptor->Flags & SPARSE_FLAGS)
        return lk_refuse_unsupported("sparse arrays, or deferred mapping");
    LK_CHECK(lk_texel_format_of(descriptor->Format, descriptor->NumChannels, &format));
    const CUDA_ARRAY3D_DESCRIPTOR d = *descriptor;
    LK_VALID(has_possible_size(&d, kind == LK_MIPMAP) &&
             (!(d.Flags & CUDA_ARRAY3D_TEXTURE_GATHER) || lk_array_shape(&d) == LK_SHAPE_2D));
    const size_t longest = d.Width | d.Height | (lk_array_shape(&d) == LK_SHAPE_3D ? d.Depth : 0);
    uint64_t offsets[LK_MOST_LEVELS + 1] = {0};
    unsigned count = 0;
    do {
        const lk_texture_level level = lay_out(at_level(d, count), format, offsets[count]);
        offsets[++count] = lk_row_at(&level, 0, level.size[2]);
    } while (count < levels && longest >> count);

    lk_buffer *buffer = NULL;
    LK_CHECK(lk_buffer_create(context, LK_BUFFER_DEVICE, offsets[count], 0, &buffer));
    lk_buffer_hand_over(buffer);
    lk_array *array = *out = make_array(context, kind, false, d, format, buffer->region.address);
    for (; kind == LK_MIPMAP && array->level_count < count; array->level_count++)
        array->levels[array->level_count] =
            make_array(context, LK_ARRAY, true, at_level(d, array->level_count), format,
                       buffer->region.address + offsets[array->level_count]);
    return CUDA_SUCCESS;
}

static CUresult resolve_side(const CUDA_MEMCPY3D *copy, CUarray handle, const size_t at[3],
                             const char *verb, CUdeviceptr *address, size_t *pitch, size_t *height)
{
    const lk_array *array = lk_object_find(handle, LK_ARRAY);
    LK_VALID(array);
    const lk_texture_level *place = &array->place;
    const size_t box[] = {copy->WidthInBytes, copy->Height, copy->Depth};
    const size_t size[] = {(size_t)place->size[0] * lk_texel_bytes(array->format), place->size[1],
                           place->size[2]};
    for (int axis = 0; axis < 3; axis++) {
        if (at[axis] <= size[axis] && box[axis] <= size[axis] - at[axis])
            continue;
        lk_finding(LK_FINDING_OUT_OF_BOUNDS, lk_call.name,
                   "%s %s %zu bytes x %zu x %zu at (%zu, %zu, %zu) of the array in %s, which has "
                   "%zu bytes x %zu x %zu",
                   lk_call.name, verb, box[0], box[1], box[2], at[0], at[1], at[2],
                   lk_buffer_at(place->address)->region.name, size[0], size[1], size[2]);
        return lk_refuse(CUDA_ERROR_INVALID_VALUE);
    }
    *address = place->address;
    *pitch = place->pitch;
    *height = size[1];
    return CUDA_SUCCESS;
}

CUresult lk_array_resolve_copy(CUDA_MEMCPY3D *c)
{
    if (c->srcMemoryType == CU_MEMORYTYPE_ARRAY)
        LK_CHECK(resolve_side(c, c->srcArray, (size_t[]){c->srcXInBytes, c->srcY, c->srcZ}, "reads",
                              &c->srcDevice, &c->srcPitch, &c->srcHeight));
    if (c->dstMemoryType == CU_MEMORYTYPE_ARRAY)
        LK_CHECK(resolve_side(c, c->dstArray, (size_t[]){c->dstXInBytes, c->dstY, c->dstZ},
                              "writes", &c->dstDevice, &c->dstPitch, &c->dstHeight));
    return CUDA_SUCCESS;
}
