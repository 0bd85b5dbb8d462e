/* Texture and surface objects. Kernels take them as numbers, so their handles are small, as on a
 * GPU, and the same in every run: odd for textures and even for surfaces. */
#pragma once

#include "driver/state/object.h"
#include "ptx/texture.h"

/* Zeros where the program gave none. */
typedef struct {
    CUDA_RESOURCE_DESC resource;
    CUDA_TEXTURE_DESC sampler;
    CUDA_RESOURCE_VIEW_DESC view;
} lk_texture_request;

typedef struct {
    lk_object object;
    lk_texture_request request;
    lk_texture texture;
    uint64_t last_operation; /* before it was destroyed; UINT64_MAX while it lives */
} lk_texture_object;

/* Makes the program the owner of a new one, and returns its handle. */
uint64_t lk_texture_create(lk_context *context, const lk_texture_request *request,
                           const lk_texture *texture);

/* The living one of that kind, or NULL. A destroyed one is a finding. */
lk_texture_object *lk_texture_find(uint64_t handle, lk_object_kind kind);

/* What the handle means to the kernel that is this operation; NULL if it never meant anything.
 * Destroying an object does not wait, and kernels that were launched earlier still have it. */
const lk_texture *lk_texture_seen_by(uint64_t operation, uint64_t handle);

/* Checks a request as the driver does, and makes of it what kernels see. */
CUresult lk_texture_describe(const lk_texture_request *request, bool has_view, lk_texture *out);
CUresult lk_surface_describe(const CUDA_RESOURCE_DESC *resource, lk_texture *out);

/* How many texels of linear memory a texture can have. */
uint64_t lk_texture_widest_linear(lk_texel_format format);
