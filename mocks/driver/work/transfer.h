/* Copies and memsets. Each is a box of rows, of which a flat one has a single row. */
#pragma once

#include "driver/work/job.h"

typedef struct {
    uint64_t width, height, depth;
} lk_box;

typedef struct {
    uint64_t address, pitch, slice;
    bool on_device;    /* so the driver must know the address */
    lk_buffer *buffer; /* NULL for pageable memory */
} lk_side;

lk_side lk_source_of(const CUDA_MEMCPY3D *c);
lk_side lk_target_of(const CUDA_MEMCPY3D *c);
lk_side lk_fill_target(const CUDA_MEMSET_NODE_PARAMS *fill, lk_box *box);

static inline lk_box lk_box_of(const CUDA_MEMCPY3D *copy)
{
    return (lk_box){copy->WidthInBytes, copy->Height, copy->Depth};
}

static inline uint64_t lk_row_address(const lk_side *end, lk_box box, uint64_t row)
{
    return end->address + row % box.height * end->pitch + row / box.height * end->slice;
}

/* From the first byte to the last; UINT64_MAX if that overflows. */
uint64_t lk_span_of(const lk_side *end, lk_box box);

/* Finds the buffer of one side, and makes a finding of a box that does not lie within it. */
CUresult lk_side_resolve(lk_side *end, lk_box box, const char *call, const char *verb);
