/* Copies and memsets. */
#include "context.h"
#include "describe.h"

/* In place of a stream: the call is the form without "Async". */
#define SYNCHRONOUS NULL

static int copy_bytes(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind,
                      const cudaStream_t *stream)
{
    if ((unsigned)kind > cudaMemcpyDefault)
        return cudaErrorInvalidMemcpyDirection;
    if (bytes == 0)
        return cudaSuccess;
    const CUdeviceptr d_to = address_of(to), d_from = address_of(from);
    switch (kind) {
    case cudaMemcpyHostToDevice:
        return (int)(stream ? cuMemcpyHtoDAsync(d_to, from, bytes, *stream)
                            : cuMemcpyHtoD(d_to, from, bytes));
    case cudaMemcpyDeviceToHost:
        return (int)(stream ? cuMemcpyDtoHAsync(to, d_from, bytes, *stream)
                            : cuMemcpyDtoH(to, d_from, bytes));
    case cudaMemcpyDeviceToDevice:
        return (int)(stream ? cuMemcpyDtoDAsync(d_to, d_from, bytes, *stream)
                            : cuMemcpyDtoD(d_to, d_from, bytes));
    default:
        return (int)(stream ? cuMemcpyAsync(d_to, d_from, bytes, *stream)
                            : cuMemcpy(d_to, d_from, bytes));
    }
}

static int copy_box(const struct cudaMemcpy3DParms *copy, const cudaStream_t *stream)
{
    CUDA_MEMCPY3D box;
    TRY(lk_runtime_describe_copy(copy, &box));
    if (!box.WidthInBytes || !box.Height || !box.Depth)
        return cudaSuccess;
    return (int)(stream ? cuMemcpy3DAsync(&box, *stream) : cuMemcpy3D(&box));
}

static int copy_rows(struct cudaMemcpy3DParms rows, const cudaStream_t *stream)
{
    return copy_box(&rows, stream);
}

static int copy_peer_box(const struct cudaMemcpy3DPeerParms *peer, const cudaStream_t *stream)
{
    if (!peer)
        return cudaErrorInvalidValue;
    TRY(lk_runtime_check_device(peer->srcDevice));
    TRY(lk_runtime_check_device(peer->dstDevice));
    return copy_box(&(struct cudaMemcpy3DParms){peer->srcArray, peer->srcPos, peer->srcPtr,
                                                peer->dstArray, peer->dstPos, peer->dstPtr,
                                                peer->extent, cudaMemcpyDeviceToDevice},
                    stream);
}

static int to_symbol(const void *symbol, const void *from, size_t bytes, size_t offset,
                     enum cudaMemcpyKind kind, const cudaStream_t *stream)
{
    void *to;
    if (bytes == 0)
        return cudaSuccess;
    TRY(lk_runtime_symbol_end(symbol, offset, bytes, kind, true, &to));
    return copy_bytes(to, from, bytes, kind, stream);
}

static int from_symbol(void *to, const void *symbol, size_t bytes, size_t offset,
                       enum cudaMemcpyKind kind, const cudaStream_t *stream)
{
    void *from;
    if (bytes == 0)
        return cudaSuccess;
    TRY(lk_runtime_symbol_end(symbol, offset, bytes, kind, false, &from));
    return copy_bytes(to, from, bytes, kind, stream);
}

static int set_bytes(void *to, int value, size_t bytes, const cudaStream_t *stream)
{
    if (bytes == 0)
        return cudaSuccess;
    const unsigned char byte = (unsigned char)value;
    return (int)(stream ? cuMemsetD8Async(address_of(to), byte, bytes, *stream)
                        : cuMemsetD8(address_of(to), byte, bytes));
}

static int set_rows(CUdeviceptr d_to, size_t pitch, int value, size_t width, size_t height,
                    const cudaStream_t *stream)
{
    if (width == 0 || height == 0)
        return cudaSuccess;
    const unsigned char byte = (unsigned char)value;
    return (int)(stream ? cuMemsetD2D8Async(d_to, pitch, byte, width, height, *stream)
                        : cuMemsetD2D8(d_to, pitch, byte, width, height));
}

static int set_box(struct cudaPitchedPtr to, int value, struct cudaExtent extent,
                   const cudaStream_t *stream)
{
    const CUdeviceptr d_to = address_of(to.ptr);
    if (extent.depth > 1 && extent.height > to.ysize)
        return cudaErrorInvalidValue;
    if (extent.height == to.ysize)
        return set_rows(d_to, to.pitch, value, extent.width, extent.height * extent.depth, stream);
    for (size_t z = 0; z < extent.depth; z++)
        TRY(set_rows(d_to + z * to.pitch * to.ysize, to.pitch, value, extent.width, extent.height,
                     stream));
    return cudaSuccess;
}

ENTRY(COPY, cudaMemcpy, (void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind),
      copy_bytes(to, from, bytes, kind, SYNCHRONOUS))
ENTRY(COPY, cudaMemcpyAsync,
      (void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind, cudaStream_t stream),
      copy_bytes(to, from, bytes, kind, &stream))
ENTRY(COPY, cudaMemcpy2D,
      (void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width, size_t height,
       enum cudaMemcpyKind kind),
      copy_rows(lk_runtime_rows(to, to_pitch, from, from_pitch, width, height, kind), SYNCHRONOUS))
ENTRY(COPY, cudaMemcpy2DAsync,
      (void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width, size_t height,
       enum cudaMemcpyKind kind, cudaStream_t stream),
      copy_rows(lk_runtime_rows(to, to_pitch, from, from_pitch, width, height, kind), &stream))
ENTRY(COPY, cudaMemcpy3D, (const struct cudaMemcpy3DParms *copy), copy_box(copy, SYNCHRONOUS))
ENTRY(COPY, cudaMemcpy3DAsync, (const struct cudaMemcpy3DParms *copy, cudaStream_t stream),
      copy_box(copy, &stream))
ENTRY(COPY, cudaMemcpy3DPeer, (const struct cudaMemcpy3DPeerParms *copy),
      copy_peer_box(copy, SYNCHRONOUS))
ENTRY(COPY, cudaMemcpy3DPeerAsync, (const struct cudaMemcpy3DPeerParms *copy, cudaStream_t stream),
      copy_peer_box(copy, &stream))
ENTRY(COPY, cudaMemcpyToSymbol,
      (const void *symbol, const void *from, size_t bytes, size_t offset, enum cudaMemcpyKind kind),
      to_symbol(symbol, from, bytes, offset, kind, SYNCHRONOUS))
ENTRY(COPY, cudaMemcpyToSymbolAsync,
      (const void *symbol, const void *from, size_t bytes, size_t offset, enum cudaMemcpyKind kind,
       cudaStream_t stream),
      to_symbol(symbol, from, bytes, offset, kind, &stream))
ENTRY(COPY, cudaMemcpyFromSymbol,
      (void *to, const void *symbol, size_t bytes, size_t offset, enum cudaMemcpyKind kind),
      from_symbol(to, symbol, bytes, offset, kind, SYNCHRONOUS))
ENTRY(COPY, cudaMemcpyFromSymbolAsync,
      (void *to, const void *symbol, size_t bytes, size_t offset, enum cudaMemcpyKind kind,
       cudaStream_t stream),
      from_symbol(to, symbol, bytes, offset, kind, &stream))

ENTRY(COPY, cudaMemset, (void *to, int value, size_t bytes),
      set_bytes(to, value, bytes, SYNCHRONOUS))
ENTRY(COPY, cudaMemsetAsync, (void *to, int value, size_t bytes, cudaStream_t stream),
      set_bytes(to, value, bytes, &stream))
ENTRY(COPY, cudaMemset2D, (void *to, size_t pitch, int value, size_t width, size_t height),
      set_rows(address_of(to), pitch, value, width, height, SYNCHRONOUS))
ENTRY(COPY, cudaMemset2DAsync,
      (void *to, size_t pitch, int value, size_t width, size_t height, cudaStream_t stream),
      set_rows(address_of(to), pitch, value, width, height, &stream))
ENTRY(COPY, cudaMemset3D, (struct cudaPitchedPtr to, int value, struct cudaExtent extent),
      set_box(to, value, extent, SYNCHRONOUS))
ENTRY(COPY, cudaMemset3DAsync,
      (struct cudaPitchedPtr to, int value, struct cudaExtent extent, cudaStream_t stream),
      set_box(to, value, extent, &stream))

/* These two have no per-thread form. */
#ifndef CUDA_API_PER_THREAD_DEFAULT_STREAM
static int copy_between(void *to, int to_device, const void *from, int from_device, size_t bytes,
                        const cudaStream_t *stream)
{
    CUcontext target, source;
    TRY(lk_runtime_primary_context(to_device, &target));
    TRY(lk_runtime_primary_context(from_device, &source));
    const CUdeviceptr d_to = address_of(to), d_from = address_of(from);
    return (int)(stream ? cuMemcpyPeerAsync(d_to, target, d_from, source, bytes, *stream)
                        : cuMemcpyPeer(d_to, target, d_from, source, bytes));
}

ENTRY(COPY, cudaMemcpyPeer,
      (void *to, int to_device, const void *from, int from_device, size_t bytes),
      copy_between(to, to_device, from, from_device, bytes, SYNCHRONOUS))
ENTRY(COPY, cudaMemcpyPeerAsync,
      (void *to, int to_device, const void *from, int from_device, size_t bytes,
       cudaStream_t stream),
      copy_between(to, to_device, from, from_device, bytes, &stream))
#endif
