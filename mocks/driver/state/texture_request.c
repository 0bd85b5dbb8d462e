/* From the descriptions that a program gives of a texture or a surface to what kernels see. */
#include "driver/state/array.h"
#include "driver/state/device.h"
#include "driver/state/texture.h"

#include <math.h>

enum {
    KNOWN_FLAGS = CU_TRSF_READ_AS_INTEGER | CU_TRSF_NORMALIZED_COORDINATES | CU_TRSF_SRGB |
                  CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION | CU_TRSF_SEAMLESS_CUBEMAP
};

#define ATTRIBUTE(name) (unsigned)lk_device_attribute(CU_DEVICE_ATTRIBUTE_##name, 0)

uint64_t lk_texture_widest_linear(lk_texel_format format)
{
    const unsigned bytes = lk_texel_bytes(format);
    return (UINT64_C(1) << 32) / (bytes > 4 ? bytes : 4);
}

static void describe_array(const lk_array *array, lk_texture *out)
{
    const CUDA_ARRAY3D_DESCRIPTOR *d = &array->descriptor;
    out->shape = lk_array_shape(d);
    out->format = array->format;
    out->levels[0] = array->place;
    for (out->level_count = 1; out->level_count < array->level_count; out->level_count++)
        out->levels[out->level_count] = array->levels[out->level_count]->place;
    const bool cube = out->shape >= LK_SHAPE_CUBE, rows = out->shape == LK_SHAPE_1D_LAYERED;
    out->layers =
        d->Flags & CUDA_ARRAY3D_LAYERED ? (uint32_t)d->Depth / (cube ? LK_CUBE_FACES : 1) : 1;
    out->reported_size[0] = (uint32_t)d->Width;
    out->reported_size[1] = (uint32_t)(rows              ? d->Depth
                                       : out->is_surface ? d->Height
                                                         : array->place.size[1]);
    out->reported_size[2] = (uint32_t)(rows                          ? 0
                                       : out->is_surface || !cube    ? d->Depth
                                       : out->shape == LK_SHAPE_CUBE ? 0
                                                                     : out->layers);
}

/* Like a GPU's driver, this does not ask whether the memory is there. A fetch does. */
static CUresult describe_memory(const CUDA_RESOURCE_DESC *resource, lk_texture *out)
{
    const __typeof__(resource->res.pitch2D) *rows = &resource->res.pitch2D;
    const __typeof__(resource->res.linear) *row = &resource->res.linear;
    LK_CHECK(lk_texel_format_of(row->format, row->numChannels, &out->format));
    if (!row->devPtr)
        lk_blame_failed_call(LK_CALL_ALLOC, "a texture is made over a null pointer");
    else if (row->devPtr % ATTRIBUTE(TEXTURE_ALIGNMENT))
        lk_explain("a texture's memory must be aligned to %u bytes", ATTRIBUTE(TEXTURE_ALIGNMENT));
    LK_VALID(row->devPtr && row->devPtr % ATTRIBUTE(TEXTURE_ALIGNMENT) == 0 &&
             out->format.kind <= LK_CHANNEL_FLOAT);
    if (resource->resType == CU_RESOURCE_TYPE_LINEAR) {
        const uint64_t width = row->sizeInBytes / lk_texel_bytes(out->format);
        LK_VALID(width <= lk_texture_widest_linear(out->format));
        out->shape = LK_SHAPE_LINEAR;
        out->levels[0] = (lk_texture_level){row->devPtr, 0, {(uint32_t)width, 1, 1}};
    } else {
        LK_VALID(rows->width <= ATTRIBUTE(MAXIMUM_TEXTURE2D_LINEAR_WIDTH) &&
                 rows->height <= ATTRIBUTE(MAXIMUM_TEXTURE2D_LINEAR_HEIGHT) &&
                 rows->pitchInBytes <= ATTRIBUTE(MAXIMUM_TEXTURE2D_LINEAR_PITCH) &&
                 rows->pitchInBytes % ATTRIBUTE(TEXTURE_PITCH_ALIGNMENT) == 0);
        out->shape = LK_SHAPE_2D;
        out->levels[0] = (lk_texture_level){
            rows->devPtr, rows->pitchInBytes, {(uint32_t)rows->width, (uint32_t)rows->height, 1}};
        out->reported_size[1] = (uint32_t)rows->height;
        if (!rows->width || !rows->height)
            out->unsupported = "pitched memory with no texels";
    }
    out->reported_size[0] = out->levels[0].size[0];
    out->level_count = out->layers = 1;
    return CUDA_SUCCESS;
}

/* Its formats go by threes, for one, two and four channels. */
static CUresult apply_view(const CUDA_RESOURCE_VIEW_DESC *view, const lk_array *array,
                           lk_texture *out)
{
    static const CUarray_format formats[] = {CU_AD_FORMAT_UNSIGNED_INT8,  CU_AD_FORMAT_SIGNED_INT8,
                                             CU_AD_FORMAT_UNSIGNED_INT16, CU_AD_FORMAT_SIGNED_INT16,
                                             CU_AD_FORMAT_UNSIGNED_INT32, CU_AD_FORMAT_SIGNED_INT32,
                                             CU_AD_FORMAT_HALF,           CU_AD_FORMAT_FLOAT};
    const unsigned number = view->format - 1U;
    LK_VALID(array && view->format != CU_RES_VIEW_FORMAT_NONE);
    if (number / 3 >= LK_COUNT(formats))
        return lk_refuse_unsupported("a view in a compressed format");
    LK_CHECK(lk_texel_format_of(formats[number / 3], 1U << number % 3, &out->format));
    LK_VALID(lk_texel_bytes(out->format) == lk_texel_bytes(array->format) &&
             view->width == array->descriptor.Width && view->height == array->descriptor.Height &&
             view->depth == array->descriptor.Depth && view->firstLayer <= view->lastLayer &&
             view->firstMipmapLevel <= view->lastMipmapLevel &&
             view->lastMipmapLevel < out->level_count);
    out->level_count = view->lastMipmapLevel - view->firstMipmapLevel + 1;
    memmove(out->levels, out->levels + view->firstMipmapLevel,
            out->level_count * sizeof *out->levels);
    if (view->lastLayer >= out->layers)
        out->unsupported = "a view of layers that its array lacks";
    out->first_layer = view->firstLayer;
    out->layers = view->lastLayer - view->firstLayer + 1;
    return CUDA_SUCCESS;
}

static int32_t in_256ths(float level)
{
    return (int32_t)(fminf(fmaxf(level, -32), 32) * 256);
}

static CUresult apply_sampler(const CUDA_TEXTURE_DESC *sampler, bool mipmap, lk_texture *out)
{
    LK_VALID(!(sampler->flags & ~(unsigned)KNOWN_FLAGS) &&
             (unsigned)sampler->filterMode <= CU_TR_FILTER_MODE_LINEAR);
    for (int axis = 0; axis < 3; axis++) {
        LK_VALID((unsigned)sampler->addressMode[axis] <= CU_TR_ADDRESS_MODE_BORDER);
        out->edges[axis] = (lk_edge_mode)sampler->addressMode[axis];
    }
    lk_texel_format *format = &out->format;
    if (format->kind < LK_CHANNEL_FLOAT && format->bytes < 4 &&
        !(sampler->flags & CU_TRSF_READ_AS_INTEGER))
        format->kind =
            format->kind == LK_CHANNEL_SIGNED ? LK_CHANNEL_SIGNED_FRACTION : LK_CHANNEL_FRACTION;
    out->normalized = mipmap || sampler->flags & CU_TRSF_NORMALIZED_COORDINATES;
    out->filters = sampler->filterMode == CU_TR_FILTER_MODE_LINEAR && out->shape != LK_SHAPE_LINEAR;
    out->filters_levels = mipmap && sampler->mipmapFilterMode == CU_TR_FILTER_MODE_LINEAR;
    out->level_bias = (in_256ths(sampler->mipmapLevelBias) + 3 * 4096) % 8192 - 4096; /* 13 bits */
    out->lowest_level = in_256ths(sampler->minMipmapLevelClamp);
    out->highest_level = in_256ths(sampler->maxMipmapLevelClamp);
    out->anisotropic = sampler->maxAnisotropy > 1;
    lk_texture_set_border(out, sampler->borderColor);

    const bool seamless = sampler->flags & CU_TRSF_SEAMLESS_CUBEMAP && out->shape >= LK_SHAPE_CUBE;
    if (seamless)
        out->edges[0] = out->edges[1] = LK_EDGE_CLAMP;
    if (seamless && out->filters)
        out->unsupported = "filtering across the faces of a cubemap";
    if (sampler->flags & CU_TRSF_SRGB && format->kind == LK_CHANNEL_FRACTION && format->bytes == 1)
        out->unsupported = "the conversion from sRGB";
    if ((out->filters || out->filters_levels) && format->kind < LK_CHANNEL_FLOAT)
        out->unsupported = "filtering of integers that are read as integers";
    return CUDA_SUCCESS;
}

CUresult lk_texture_describe(const lk_texture_request *request, bool has_view, lk_texture *out)
{
    const CUDA_RESOURCE_DESC *resource = &request->resource;
    const bool mipmap = resource->resType == CU_RESOURCE_TYPE_MIPMAPPED_ARRAY;
    const lk_array *array = NULL;
    *out = (lk_texture){0};
    LK_VALID((unsigned)resource->resType <= CU_RESOURCE_TYPE_PITCH2D);
    if (mipmap || resource->resType == CU_RESOURCE_TYPE_ARRAY) {
        array = lk_object_find(resource->res.array.hArray, mipmap ? LK_MIPMAP : LK_ARRAY);
        LK_VALID(array);
        describe_array(array, out);
    } else {
        LK_CHECK(describe_memory(resource, out));
    }
    if (has_view)
        LK_CHECK(apply_view(&request->view, array, out));
    return apply_sampler(&request->sampler, mipmap, out);
}

CUresult lk_surface_describe(const CUDA_RESOURCE_DESC *resource, lk_texture *out)
{
    LK_VALID(resource->resType == CU_RESOURCE_TYPE_ARRAY);
    const lk_array *array = lk_object_find(resource->res.array.hArray, LK_ARRAY);
    LK_REQUIRE(array, CUDA_ERROR_INVALID_HANDLE);
    *out = (lk_texture){.is_surface = true};
    describe_array(array, out);
    return CUDA_SUCCESS;
}
