/* Texture and surface objects. */
#include "driver/api/enter.h"
#include "driver/state/array.h"
#include "driver/state/context.h"
#include "driver/state/device.h"
#include "driver/state/texture.h"

CUresult cuTexObjectCreate(CUtexObject *out, const CUDA_RESOURCE_DESC *resource,
                           const CUDA_TEXTURE_DESC *sampler, const CUDA_RESOURCE_VIEW_DESC *view)
{
    LK_ENTER(LK_CALL_CREATE, LK_NEEDS_CONTEXT);
    LK_VALID(out && resource && sampler);
    const lk_texture_request request = {*resource, *sampler,
                                        view ? *view : (CUDA_RESOURCE_VIEW_DESC){0}};
    lk_texture texture;
    LK_CHECK(lk_texture_describe(&request, view, &texture));
    *out = lk_texture_create(lk_context_current(), &request, &texture);
    return CUDA_SUCCESS;
}

CUresult cuSurfObjectCreate(CUsurfObject *out, const CUDA_RESOURCE_DESC *resource)
{
    LK_ENTER(LK_CALL_CREATE, LK_NEEDS_CONTEXT);
    LK_VALID(out && resource);
    lk_texture surface;
    LK_CHECK(lk_surface_describe(resource, &surface));
    *out = lk_texture_create(lk_context_current(), &(lk_texture_request){.resource = *resource},
                             &surface);
    return CUDA_SUCCESS;
}

/* A GPU's driver takes any handle. */
static CUresult destroy(uint64_t handle, lk_object_kind kind)
{
    lk_texture_object *found = lk_texture_find(handle, kind);
    if (found)
        lk_object_release(&found->object);
    return CUDA_SUCCESS;
}

CUresult cuTexObjectDestroy(CUtexObject texture)
{
    LK_ENTER(LK_CALL_RELEASE, LK_NEEDS_CONTEXT);
    return destroy(texture, LK_TEXTURE);
}

CUresult cuSurfObjectDestroy(CUsurfObject surface)
{
    LK_ENTER(LK_CALL_RELEASE, LK_NEEDS_CONTEXT);
    return destroy(surface, LK_SURFACE);
}

#define GETTER(name, kind, member)                                                                 \
    CUresult name(__typeof__((lk_texture_request){0}.member) *out, unsigned long long handle)      \
    {                                                                                              \
        LK_ENTER(LK_CALL_QUERY, LK_NEEDS_CONTEXT);                                                 \
        const lk_texture_object *found = lk_texture_find(handle, kind);                            \
        LK_VALID(out && found);                                                                    \
        *out = found->request.member;                                                              \
        return CUDA_SUCCESS;                                                                       \
    }

GETTER(cuTexObjectGetResourceDesc, LK_TEXTURE, resource)
GETTER(cuTexObjectGetTextureDesc, LK_TEXTURE, sampler)
GETTER(cuTexObjectGetResourceViewDesc, LK_TEXTURE, view)
GETTER(cuSurfObjectGetResourceDesc, LK_SURFACE, resource)

CUresult cuDeviceGetTexture1DLinearMaxWidth(size_t *out, CUarray_format format, unsigned channels,
                                            CUdevice device)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    lk_texel_format texel;
    LK_CHECK(lk_device_check(device));
    LK_VALID(out);
    LK_CHECK(lk_texel_format_of(format, channels, &texel));
    *out = lk_texture_widest_linear(texel);
    return CUDA_SUCCESS;
}
