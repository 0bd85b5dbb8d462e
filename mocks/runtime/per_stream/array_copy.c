/* The copies of one and two dimensions to and from CUDA arrays, whose offsets count bytes. */
#include "channels.h"
#include "describe.h"

#define SYNCHRONOUS NULL

/* A place in an array, or else rows at an address. */
typedef struct {
    bool in_array;
    cudaArray_const_t array;
    size_t x, y;
    const char *address;
    size_t pitch; /* once checked, of an array too */
    CUmemorytype type;
} side;

static side in_array(cudaArray_const_t array, size_t x, size_t y)
{
    return (side){true, array, .x = x, .y = y, .type = CU_MEMORYTYPE_ARRAY};
}

static side at(const void *address, size_t pitch)
{
    return (side){.address = address, .pitch = pitch, .type = CU_MEMORYTYPE_UNIFIED};
}

static int check_sides(side *to, side *from, enum cudaMemcpyKind kind)
{
    TRY(lk_runtime_memory_types(kind, &from->type, &to->type));
    for (side *each = to; each; each = each == to ? from : NULL) {
        if (!each->in_array)
            continue;
        if (each->type == CU_MEMORYTYPE_HOST)
            return cudaErrorInvalidMemcpyDirection;
        each->type = CU_MEMORYTYPE_ARRAY;
        TRY(lk_runtime_texel_bytes(each->array, &(size_t){0}, &each->pitch));
    }
    return cudaSuccess;
}

static int copy_checked(side to, side from, size_t width, size_t height, const cudaStream_t *stream)
{
    const CUDA_MEMCPY2D copy = {from.x,
                                from.y,
                                from.type,
                                from.address,
                                address_of(from.address),
                                (CUarray)from.array,
                                from.pitch,
                                to.x,
                                to.y,
                                to.type,
                                (void *)to.address,
                                address_of(to.address),
                                (CUarray)to.array,
                                to.pitch,
                                width,
                                height};
    return (int)(stream ? cuMemcpy2DAsync(&copy, *stream) : cuMemcpy2DUnaligned(&copy));
}

static int copy_rows(side to, side from, size_t width, size_t height, enum cudaMemcpyKind kind,
                     const cudaStream_t *stream)
{
    if (width == 0 || height == 0)
        return cudaSuccess;
    TRY(check_sides(&to, &from, kind));
    if (height > 1 &&
        ((!to.in_array && width > to.pitch) || (!from.in_array && width > from.pitch)))
        return cudaErrorInvalidPitchValue;
    return copy_checked(to, from, width, height, stream);
}

static size_t left_in_row(const side *each, size_t bytes)
{
    return each->in_array && each->x < each->pitch && each->pitch - each->x < bytes
               ? each->pitch - each->x
               : bytes;
}

static void advance(side *each, size_t bytes)
{
    if (!each->in_array) {
        each->address += bytes;
        return;
    }
    each->y += (each->x + bytes) / each->pitch;
    each->x = (each->x + bytes) % each->pitch;
}

/* Bytes that run on from the end of an array's row into the next. */
static int copy_run(side to, side from, size_t bytes, enum cudaMemcpyKind kind,
                    const cudaStream_t *stream)
{
    if (bytes > 0)
        TRY(check_sides(&to, &from, kind));
    while (bytes > 0) {
        const size_t width = left_in_row(&to, left_in_row(&from, bytes));
        to.pitch = to.in_array ? to.pitch : width;
        from.pitch = from.in_array ? from.pitch : width;
        const size_t height = to.pitch == width && from.pitch == width ? bytes / width : 1;
        TRY(copy_checked(to, from, width, height, stream));
        advance(&to, width * height);
        advance(&from, width * height);
        bytes -= width * height;
    }
    return cudaSuccess;
}

ENTRY(COPY, cudaMemcpy2DToArray,
      (cudaArray_t to, size_t x, size_t y, const void *from, size_t pitch, size_t width,
       size_t height, enum cudaMemcpyKind kind),
      copy_rows(in_array(to, x, y), at(from, pitch), width, height, kind, SYNCHRONOUS))
ENTRY(COPY, cudaMemcpy2DToArrayAsync,
      (cudaArray_t to, size_t x, size_t y, const void *from, size_t pitch, size_t width,
       size_t height, enum cudaMemcpyKind kind, cudaStream_t stream),
      copy_rows(in_array(to, x, y), at(from, pitch), width, height, kind, &stream))
ENTRY(COPY, cudaMemcpy2DFromArray,
      (void *to, size_t pitch, cudaArray_const_t from, size_t x, size_t y, size_t width,
       size_t height, enum cudaMemcpyKind kind),
      copy_rows(at(to, pitch), in_array(from, x, y), width, height, kind, SYNCHRONOUS))
ENTRY(COPY, cudaMemcpy2DFromArrayAsync,
      (void *to, size_t pitch, cudaArray_const_t from, size_t x, size_t y, size_t width,
       size_t height, enum cudaMemcpyKind kind, cudaStream_t stream),
      copy_rows(at(to, pitch), in_array(from, x, y), width, height, kind, &stream))
ENTRY(COPY, cudaMemcpyToArray,
      (cudaArray_t to, size_t x, size_t y, const void *from, size_t bytes,
       enum cudaMemcpyKind kind),
      copy_run(in_array(to, x, y), at(from, 0), bytes, kind, SYNCHRONOUS))
ENTRY(COPY, cudaMemcpyToArrayAsync,
      (cudaArray_t to, size_t x, size_t y, const void *from, size_t bytes, enum cudaMemcpyKind kind,
       cudaStream_t stream),
      copy_run(in_array(to, x, y), at(from, 0), bytes, kind, &stream))
ENTRY(COPY, cudaMemcpyFromArray,
      (void *to, cudaArray_const_t from, size_t x, size_t y, size_t bytes,
       enum cudaMemcpyKind kind),
      copy_run(at(to, 0), in_array(from, x, y), bytes, kind, SYNCHRONOUS))
ENTRY(COPY, cudaMemcpyFromArrayAsync,
      (void *to, cudaArray_const_t from, size_t x, size_t y, size_t bytes, enum cudaMemcpyKind kind,
       cudaStream_t stream),
      copy_run(at(to, 0), in_array(from, x, y), bytes, kind, &stream))
ENTRY(COPY, cudaMemcpy2DArrayToArray,
      (cudaArray_t to, size_t to_x, size_t to_y, cudaArray_const_t from, size_t x, size_t y,
       size_t width, size_t height, enum cudaMemcpyKind kind),
      copy_rows(in_array(to, to_x, to_y), in_array(from, x, y), width, height, kind, SYNCHRONOUS))
ENTRY(COPY, cudaMemcpyArrayToArray,
      (cudaArray_t to, size_t to_x, size_t to_y, cudaArray_const_t from, size_t x, size_t y,
       size_t bytes, enum cudaMemcpyKind kind),
      copy_run(in_array(to, to_x, to_y), in_array(from, x, y), bytes, kind, SYNCHRONOUS))
