/* CUDA arrays. Each keeps its texels row after row in a buffer of device memory, which is what
 * findings and traces name. The levels of a mipmap are arrays that share one buffer. */
#pragma once

#include "driver/state/buffer.h"
#include "ptx/texture.h"

typedef struct lk_array {
    lk_object object;
    CUDA_ARRAY3D_DESCRIPTOR descriptor;
    lk_texel_format format;
    lk_texture_level place;
    bool is_level;
    unsigned level_count; /* of a mipmap */
    struct lk_array *levels[LK_MOST_LEVELS];
} lk_array;

/* Integers come as such, unless the format itself is one of fractions. */
CUresult lk_texel_format_of(CUarray_format format, unsigned channels, lk_texel_format *out);

lk_texture_shape lk_array_shape(const CUDA_ARRAY3D_DESCRIPTOR *descriptor);

/* `kind` is LK_ARRAY or LK_MIPMAP. The buffer has yet to be recorded. */
CUresult lk_array_create(lk_context *context, lk_object_kind kind,
                         const CUDA_ARRAY3D_DESCRIPTOR *descriptor, unsigned levels,
                         lk_array **out);

/* Writes into a copy the address, pitch and height of each side that is an array, so that it can be
 * performed like any other. Makes a finding of a box that leaves its array. */
CUresult lk_array_resolve_copy(CUDA_MEMCPY3D *copy);
