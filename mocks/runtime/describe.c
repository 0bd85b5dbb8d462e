#include "describe.h"

#include "channels.h"
#include "registry.h"

int lk_runtime_memory_types(enum cudaMemcpyKind kind, CUmemorytype *from, CUmemorytype *to)
{
    if ((unsigned)kind > cudaMemcpyDefault)
        return cudaErrorInvalidMemcpyDirection;
    if (kind == cudaMemcpyDefault) {
        *from = *to = CU_MEMORYTYPE_UNIFIED;
        return cudaSuccess;
    }
    const bool from_host = kind == cudaMemcpyHostToHost || kind == cudaMemcpyHostToDevice;
    const bool to_host = kind == cudaMemcpyHostToHost || kind == cudaMemcpyDeviceToHost;
    *from = from_host ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
    *to = to_host ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
    return cudaSuccess;
}

/* An array's side counts texels, and so does the extent if there is one. */
static int count_in_texels(cudaArray_t array, const void *also, enum cudaMemcpyKind kind,
                           CUmemorytype *type, size_t *x, size_t *texel)
{
    const size_t other = *texel;
    if (!array)
        return cudaSuccess;
    TRY(lk_runtime_texel_bytes(array, texel, NULL));
    if (also || (other && other != *texel) ||
        (*type == CU_MEMORYTYPE_HOST && kind != cudaMemcpyHostToHost))
        return cudaErrorInvalidValue;
    *type = CU_MEMORYTYPE_ARRAY;
    *x *= *texel;
    return cudaSuccess;
}

static bool has_room(cudaArray_t array, struct cudaPitchedPtr rows, struct cudaExtent extent)
{
    return array || (extent.height <= 1 && extent.depth <= 1) ||
           (extent.width <= rows.pitch && (extent.depth <= 1 || extent.height <= rows.ysize));
}

int lk_runtime_describe_copy(const struct cudaMemcpy3DParms *copy, CUDA_MEMCPY3D *out)
{
    if (!copy)
        return cudaErrorInvalidValue;
    const struct cudaExtent extent = copy->extent;
    CUmemorytype from, to;
    TRY(lk_runtime_memory_types(copy->kind, &from, &to));
    *out = (CUDA_MEMCPY3D){
        .srcMemoryType = from,
        .dstMemoryType = to,
        .srcXInBytes = copy->srcPos.x,
        .srcY = copy->srcPos.y,
        .srcZ = copy->srcPos.z,
        .srcHost = copy->srcPtr.ptr,
        .srcDevice = address_of(copy->srcPtr.ptr),
        .srcPitch = copy->srcPtr.pitch,
        .srcHeight = copy->srcPtr.ysize,
        .dstXInBytes = copy->dstPos.x,
        .dstY = copy->dstPos.y,
        .dstZ = copy->dstPos.z,
        .dstHost = copy->dstPtr.ptr,
        .dstDevice = address_of(copy->dstPtr.ptr),
        .dstPitch = copy->dstPtr.pitch,
        .dstHeight = copy->dstPtr.ysize,
        .srcArray = (CUarray)copy->srcArray,
        .dstArray = (CUarray)copy->dstArray,
        .WidthInBytes = extent.width,
        .Height = extent.height,
        .Depth = extent.depth,
    };
    size_t texel = 0;
    TRY(count_in_texels(copy->srcArray, copy->srcPtr.ptr, copy->kind, &out->srcMemoryType,
                        &out->srcXInBytes, &texel));
    TRY(count_in_texels(copy->dstArray, copy->dstPtr.ptr, copy->kind, &out->dstMemoryType,
                        &out->dstXInBytes, &texel));
    if (texel && __builtin_mul_overflow(extent.width, texel, &out->WidthInBytes))
        return cudaErrorInvalidValue;
    return has_room(copy->srcArray, copy->srcPtr, extent) &&
                   has_room(copy->dstArray, copy->dstPtr, extent)
               ? cudaSuccess
               : cudaErrorInvalidPitchValue;
}

int lk_runtime_describe_kernel(const struct cudaKernelNodeParams *kernel,
                               CUDA_KERNEL_NODE_PARAMS *out)
{
    if (!kernel)
        return cudaErrorInvalidValue;
    *out = (CUDA_KERNEL_NODE_PARAMS){
        .gridDimX = kernel->gridDim.x,
        .gridDimY = kernel->gridDim.y,
        .gridDimZ = kernel->gridDim.z,
        .blockDimX = kernel->blockDim.x,
        .blockDimY = kernel->blockDim.y,
        .blockDimZ = kernel->blockDim.z,
        .sharedMemBytes = kernel->sharedMemBytes,
        .kernelParams = kernel->kernelParams,
        .extra = kernel->extra,
    };
    return lk_runtime_function(kernel->func, &out->func);
}

struct cudaMemcpy3DParms lk_runtime_rows(void *to, size_t to_pitch, const void *from,
                                         size_t from_pitch, size_t width, size_t height,
                                         enum cudaMemcpyKind kind)
{
    return (struct cudaMemcpy3DParms){.srcPtr = {(void *)from, from_pitch, width, height},
                                      .dstPtr = {to, to_pitch, width, height},
                                      .extent = {width, height, 1},
                                      .kind = kind};
}

int lk_runtime_symbol_end(const void *symbol, size_t offset, size_t bytes, enum cudaMemcpyKind kind,
                          bool to_symbol, void **address)
{
    TRY(lk_runtime_variable(symbol, offset, bytes, address, NULL));
    const bool fits = kind == cudaMemcpyDefault || kind == cudaMemcpyDeviceToDevice ||
                      kind == (to_symbol ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost);
    return fits ? cudaSuccess : cudaErrorInvalidMemcpyDirection;
}
