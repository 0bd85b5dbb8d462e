/* The format of a texel, which the Runtime API gives by its bits and the Driver API by a name. */
#pragma once

#include "call.h"

int lk_runtime_format_of(const struct cudaChannelFormatDesc *bits, CUarray_format *format,
                         unsigned *channels);
struct cudaChannelFormatDesc lk_runtime_channels_of(CUarray_format format, unsigned channels);

/* Of the array's texels, and of one of its rows if `row_bytes` is given. */
int lk_runtime_texel_bytes(cudaArray_const_t array, size_t *bytes, size_t *row_bytes);
