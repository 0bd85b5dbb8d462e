/* CUDA arrays and mipmapped arrays. Their flags have the driver's numbers. */
#include "channels.h"

static int allocate(void **out, const struct cudaChannelFormatDesc *bits, struct cudaExtent extent,
                    unsigned flags, const unsigned *levels)
{
    CUDA_ARRAY3D_DESCRIPTOR d = {extent.width, extent.height, extent.depth, CU_AD_FORMAT_FLOAT, 1,
                                 flags};
    if (!out)
        return cudaErrorInvalidValue;
    *out = NULL;
    TRY(lk_runtime_format_of(bits, &d.Format, &d.NumChannels));
    return (int)(levels ? cuMipmappedArrayCreate((CUmipmappedArray *)out, &d, *levels)
                        : cuArray3DCreate((CUarray *)out, &d));
}

static int describe(struct cudaChannelFormatDesc *bits, struct cudaExtent *extent, unsigned *flags,
                    cudaArray_const_t array)
{
    CUDA_ARRAY3D_DESCRIPTOR d;
    TRY(cuArray3DGetDescriptor(&d, (CUarray)array));
    if (bits)
        *bits = lk_runtime_channels_of(d.Format, d.NumChannels);
    if (extent)
        *extent = (struct cudaExtent){d.Width, d.Height, d.Depth};
    if (flags)
        *flags = d.Flags;
    return cudaSuccess;
}

ENTRY(ALLOC, cudaMallocArray,
      (cudaArray_t * out, const struct cudaChannelFormatDesc *bits, size_t width, size_t height,
       unsigned flags),
      allocate((void **)out, bits, (struct cudaExtent){width, height, 0}, flags, NULL))
ENTRY(ALLOC, cudaMalloc3DArray,
      (cudaArray_t * out, const struct cudaChannelFormatDesc *bits, struct cudaExtent extent,
       unsigned flags),
      allocate((void **)out, bits, extent, flags, NULL))
ENTRY(ALLOC, cudaMallocMipmappedArray,
      (cudaMipmappedArray_t * out, const struct cudaChannelFormatDesc *bits,
       struct cudaExtent extent, unsigned levels, unsigned flags),
      allocate((void **)out, bits, extent, flags, &levels))

ENTRY(RELEASE, cudaFreeArray, (cudaArray_t array),
      array ? cuArrayDestroy((CUarray)array) : CUDA_SUCCESS)
ENTRY(RELEASE, cudaFreeMipmappedArray, (cudaMipmappedArray_t mipmap),
      mipmap ? cuMipmappedArrayDestroy((CUmipmappedArray)mipmap) : CUDA_SUCCESS)

ENTRY(QUERY, cudaArrayGetInfo,
      (struct cudaChannelFormatDesc * bits, struct cudaExtent *extent, unsigned *flags,
       cudaArray_t array),
      describe(bits, extent, flags, array))
ENTRY(QUERY, cudaGetChannelDesc, (struct cudaChannelFormatDesc * bits, cudaArray_const_t array),
      bits ? describe(bits, NULL, NULL, array) : cudaErrorInvalidValue)
ENTRY(QUERY, cudaGetMipmappedArrayLevel,
      (cudaArray_t * out, cudaMipmappedArray_const_t mipmap, unsigned level),
      cuMipmappedArrayGetLevel((CUarray *)out, (CUmipmappedArray)mipmap, level))
