/* Texture and surface objects. The structures of CUDA 12 end sooner than those of 13, so they are
 * read and written field by field. */
#include "channels.h"

#include <string.h>

/* The two views differ only in what is reserved at their ends. */
#define VIEW_BYTES offsetof(CUDA_RESOURCE_VIEW_DESC, reserved)

static int resource_for_driver(const struct cudaResourceDesc *in, CUDA_RESOURCE_DESC *out)
{
    if (!in || (unsigned)in->resType > cudaResourceTypePitch2D)
        return cudaErrorInvalidValue;
    *out = (CUDA_RESOURCE_DESC){.resType = (CUresourcetype)in->resType};
    if (in->resType < cudaResourceTypeLinear) {
        out->res.array.hArray = (CUarray)in->res.array.array;
        return cudaSuccess;
    }
    out->res.linear.devPtr = address_of(in->res.linear.devPtr);
    out->res.linear.sizeInBytes = in->res.linear.sizeInBytes; /* or the width */
    if (in->resType == cudaResourceTypePitch2D) {
        out->res.pitch2D.height = in->res.pitch2D.height;
        out->res.pitch2D.pitchInBytes = in->res.pitch2D.pitchInBytes;
    }
    return lk_runtime_format_of(&in->res.linear.desc, &out->res.linear.format,
                                &out->res.linear.numChannels);
}

static int get_resource(struct cudaResourceDesc *out, unsigned long long handle, bool of_surface)
{
    CUDA_RESOURCE_DESC in;
    if (!out)
        return cudaErrorInvalidValue;
    TRY((of_surface ? cuSurfObjectGetResourceDesc : cuTexObjectGetResourceDesc)(&in, handle));
    const __typeof__(in.res.pitch2D) rows = in.res.pitch2D;
    out->resType = (enum cudaResourceType)in.resType;
    if (in.resType < CU_RESOURCE_TYPE_LINEAR)
        out->res.pitch2D = (__typeof__(out->res.pitch2D)){.devPtr = in.res.array.hArray};
    else
        out->res.pitch2D = (__typeof__(out->res.pitch2D)){
            (void *)rows.devPtr, lk_runtime_channels_of(rows.format, rows.numChannels), rows.width,
            rows.height, rows.pitchInBytes};
    return cudaSuccess;
}

static int channels_in(const CUDA_RESOURCE_DESC *resource, struct cudaChannelFormatDesc *out)
{
    CUarray array = resource->res.array.hArray;
    CUDA_ARRAY3D_DESCRIPTOR d = {.Format = resource->res.linear.format, .NumChannels = 1};
    if (resource->resType == CU_RESOURCE_TYPE_MIPMAPPED_ARRAY)
        TRY(cuMipmappedArrayGetLevel(&array, resource->res.mipmap.hMipmappedArray, 0));
    if (resource->resType < CU_RESOURCE_TYPE_LINEAR)
        TRY(cuArray3DGetDescriptor(&d, array));
    *out = lk_runtime_channels_of(d.Format, d.NumChannels);
    return cudaSuccess;
}

static int check_modes(const struct cudaTextureDesc *how, struct cudaChannelFormatDesc bits)
{
    const bool as_fractions = how->readMode == cudaReadModeNormalizedFloat;
    if (as_fractions ? bits.f == cudaChannelFormatKindFloat || bits.x > 16
                     : bits.f > cudaChannelFormatKindFloat)
        return cudaErrorInvalidNormSetting;
    return !as_fractions && bits.f < cudaChannelFormatKindFloat &&
                   how->filterMode == cudaFilterModeLinear
               ? cudaErrorInvalidFilterSetting
               : cudaSuccess;
}

static int create_texture(cudaTextureObject_t *out, const struct cudaResourceDesc *over,
                          const struct cudaTextureDesc *how,
                          const struct cudaResourceViewDesc *view)
{
    CUDA_RESOURCE_DESC resource;
    CUDA_RESOURCE_VIEW_DESC wide = {0};
    struct cudaChannelFormatDesc bits;
    TRY(resource_for_driver(over, &resource));
    TRY(channels_in(&resource, &bits));
    if (!how)
        return cudaErrorInvalidResourceHandle;
    TRY(check_modes(how, bits));
    CUDA_TEXTURE_DESC sampler = {
        .filterMode = (CUfilter_mode)how->filterMode,
        .flags = (how->readMode == cudaReadModeNormalizedFloat ? 0U : CU_TRSF_READ_AS_INTEGER) |
                 (how->normalizedCoords ? CU_TRSF_NORMALIZED_COORDINATES : 0U) |
                 (how->sRGB ? CU_TRSF_SRGB : 0U) |
                 (how->disableTrilinearOptimization ? CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION : 0U) |
                 (how->seamlessCubemap ? CU_TRSF_SEAMLESS_CUBEMAP : 0U),
        .maxAnisotropy = how->maxAnisotropy,
        .mipmapFilterMode = (CUfilter_mode)how->mipmapFilterMode,
        .mipmapLevelBias = how->mipmapLevelBias,
        .minMipmapLevelClamp = how->minMipmapLevelClamp,
        .maxMipmapLevelClamp = how->maxMipmapLevelClamp};
    memcpy(sampler.addressMode, how->addressMode, sizeof sampler.addressMode);
    memcpy(sampler.borderColor, how->borderColor, sizeof sampler.borderColor);
    return (int)cuTexObjectCreate(out, &resource, &sampler,
                                  view ? memcpy(&wide, view, VIEW_BYTES) : NULL);
}

static int get_sampler(struct cudaTextureDesc *out, cudaTextureObject_t texture)
{
    CUDA_TEXTURE_DESC in;
    if (!out)
        return cudaErrorInvalidValue;
    TRY(cuTexObjectGetTextureDesc(&in, texture));
    *out = (struct cudaTextureDesc){
        .filterMode = (enum cudaTextureFilterMode)in.filterMode,
        .readMode = in.flags & CU_TRSF_READ_AS_INTEGER ? cudaReadModeElementType
                                                       : cudaReadModeNormalizedFloat,
        .sRGB = (in.flags & CU_TRSF_SRGB) != 0,
        .normalizedCoords = (in.flags & CU_TRSF_NORMALIZED_COORDINATES) != 0,
        .maxAnisotropy = in.maxAnisotropy,
        .mipmapFilterMode = (enum cudaTextureFilterMode)in.mipmapFilterMode,
        .mipmapLevelBias = in.mipmapLevelBias,
        .minMipmapLevelClamp = in.minMipmapLevelClamp,
        .maxMipmapLevelClamp = in.maxMipmapLevelClamp,
        .disableTrilinearOptimization = (in.flags & CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION) != 0,
        .seamlessCubemap = (in.flags & CU_TRSF_SEAMLESS_CUBEMAP) != 0};
    memcpy(out->addressMode, in.addressMode, sizeof in.addressMode);
    memcpy(out->borderColor, in.borderColor, sizeof in.borderColor);
    return cudaSuccess;
}

static int get_view(struct cudaResourceViewDesc *out, cudaTextureObject_t texture)
{
    CUDA_RESOURCE_VIEW_DESC view;
    if (!out)
        return cudaErrorInvalidValue;
    TRY(cuTexObjectGetResourceViewDesc(&view, texture));
    memcpy(out, &view, VIEW_BYTES);
    return cudaSuccess;
}

static int create_surface(cudaSurfaceObject_t *out, const struct cudaResourceDesc *over)
{
    CUDA_RESOURCE_DESC resource;
    TRY(resource_for_driver(over, &resource));
    return (int)cuSurfObjectCreate(out, &resource);
}

static int get_widest(size_t *out, const struct cudaChannelFormatDesc *bits, int device)
{
    CUarray_format format;
    unsigned channels;
    TRY(lk_runtime_format_of(bits, &format, &channels));
    return (int)cuDeviceGetTexture1DLinearMaxWidth(out, format, channels, device);
}

ENTRY(CREATE, cudaCreateTextureObject,
      (cudaTextureObject_t * out, const struct cudaResourceDesc *over,
       const struct cudaTextureDesc *how, const struct cudaResourceViewDesc *view),
      create_texture(out, over, how, view))
ENTRY(CREATE, cudaCreateSurfaceObject,
      (cudaSurfaceObject_t * out, const struct cudaResourceDesc *over), create_surface(out, over))
ENTRY(RELEASE, cudaDestroyTextureObject, (cudaTextureObject_t texture), cuTexObjectDestroy(texture))
ENTRY(RELEASE, cudaDestroySurfaceObject, (cudaSurfaceObject_t surface),
      cuSurfObjectDestroy(surface))

ENTRY(QUERY, cudaGetTextureObjectResourceDesc,
      (struct cudaResourceDesc * out, cudaTextureObject_t texture),
      get_resource(out, texture, false))
ENTRY(QUERY, cudaGetSurfaceObjectResourceDesc,
      (struct cudaResourceDesc * out, cudaSurfaceObject_t surface),
      get_resource(out, surface, true))
ENTRY(QUERY, cudaGetTextureObjectTextureDesc,
      (struct cudaTextureDesc * out, cudaTextureObject_t texture), get_sampler(out, texture))
ENTRY(QUERY, cudaGetTextureObjectResourceViewDesc,
      (struct cudaResourceViewDesc * out, cudaTextureObject_t texture), get_view(out, texture))
DEVICE_ENTRY(cudaDeviceGetTexture1DLinearMaxWidth,
             (size_t *out, const struct cudaChannelFormatDesc *bits, int device),
             get_widest(out, bits, device))
