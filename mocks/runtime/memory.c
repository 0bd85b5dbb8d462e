/* Device, pinned and managed memory, pools, and queries of pointers and variables. */
#include "registry.h"

/* Unlike the driver, the runtime grants an empty request, with a null pointer. */
static int grant_nothing(void **pointer)
{
    if (!pointer)
        return cudaErrorInvalidValue;
    *pointer = NULL;
    return cudaSuccess;
}

static int allocate_rows(void **pointer, size_t *pitch, size_t width, size_t height)
{
    enum { WIDEST_ACCESS = 16 };
    if (!pitch)
        return cudaErrorInvalidValue;
    *pitch = 0;
    if (width == 0 || height == 0)
        return grant_nothing(pointer);
    return (int)cuMemAllocPitch((CUdeviceptr *)pointer, pitch, width, height, WIDEST_ACCESS);
}

static int allocate_box(struct cudaPitchedPtr *box, struct cudaExtent extent)
{
    size_t rows;
    if (!box)
        return cudaErrorInvalidValue;
    *box = (struct cudaPitchedPtr){.xsize = extent.width, .ysize = extent.height};
    if (__builtin_mul_overflow(extent.height, extent.depth, &rows))
        return cudaErrorMemoryAllocation;
    return allocate_rows(&box->ptr, &box->pitch, extent.width, rows);
}

static int describe_pointer(struct cudaPointerAttributes *out, const void *pointer)
{
    unsigned type = 0, managed = 0;
    int device = 0;
    void *on_device = NULL, *on_host = NULL;
    if (!out)
        return cudaErrorInvalidValue;
    CUpointer_attribute asked[] = {
        CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
        CU_POINTER_ATTRIBUTE_DEVICE_POINTER, CU_POINTER_ATTRIBUTE_HOST_POINTER,
        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
    void *answers[] = {&type, &managed, (void *)&on_device, (void *)&on_host, &device};
    TRY(cuPointerGetAttributes(LK_COUNT(asked), asked, answers, address_of(pointer)));
    /* Field by field, since the structure of CUDA 12 ends after these. */
    if (managed)
        out->type = cudaMemoryTypeManaged;
    else if (type)
        out->type = type == CU_MEMORYTYPE_HOST ? cudaMemoryTypeHost : cudaMemoryTypeDevice;
    else
        out->type = cudaMemoryTypeUnregistered;
    out->device = type ? device : cudaInvalidDeviceId;
    out->devicePointer = type ? on_device : NULL;
    out->hostPointer = type ? on_host : (void *)pointer;
    return cudaSuccess;
}

ENTRY(ALLOC, cudaMalloc, (void **pointer, size_t bytes),
      bytes ? (int)cuMemAlloc((CUdeviceptr *)pointer, bytes) : grant_nothing(pointer))
ENTRY(ALLOC, cudaMallocManaged, (void **pointer, size_t bytes, unsigned flags),
      bytes ? (int)cuMemAllocManaged((CUdeviceptr *)pointer, bytes, flags) : grant_nothing(pointer))
ENTRY(ALLOC, cudaMallocHost, (void **pointer, size_t bytes),
      bytes ? (int)cuMemHostAlloc(pointer, bytes, 0) : grant_nothing(pointer))
ENTRY(ALLOC, cudaHostAlloc, (void **pointer, size_t bytes, unsigned flags),
      bytes ? (int)cuMemHostAlloc(pointer, bytes, flags) : grant_nothing(pointer))
ENTRY(ALLOC, cudaMallocPitch, (void **pointer, size_t *pitch, size_t width, size_t height),
      allocate_rows(pointer, pitch, width, height))
ENTRY(ALLOC, cudaMalloc3D, (struct cudaPitchedPtr * box, struct cudaExtent extent),
      allocate_box(box, extent))
ENTRY(ALLOC, cudaHostRegister, (void *pointer, size_t bytes, unsigned flags),
      cuMemHostRegister(pointer, bytes, flags))

ENTRY(RELEASE, cudaFree, (void *pointer), cuMemFree(address_of(pointer)))
ENTRY(RELEASE, cudaFreeHost, (void *pointer), cuMemFreeHost(pointer))
ENTRY(RELEASE, cudaHostUnregister, (void *pointer), cuMemHostUnregister(pointer))

ENTRY(QUERY, cudaMemGetInfo, (size_t *available, size_t *total), cuMemGetInfo(available, total))
ENTRY(QUERY, cudaHostGetDevicePointer, (void **d_pointer, void *pointer, unsigned flags),
      cuMemHostGetDevicePointer((CUdeviceptr *)d_pointer, pointer, flags))
ENTRY(QUERY, cudaHostGetFlags, (unsigned *flags, void *pointer), cuMemHostGetFlags(flags, pointer))
ENTRY(QUERY, cudaPointerGetAttributes, (struct cudaPointerAttributes * out, const void *pointer),
      describe_pointer(out, pointer))
ENTRY(QUERY, cudaGetSymbolAddress, (void **d_pointer, const void *symbol),
      d_pointer ? lk_runtime_variable(symbol, 0, 0, d_pointer, NULL) : cudaErrorInvalidValue)
ENTRY(QUERY, cudaGetSymbolSize, (size_t *size, const void *symbol),
      size ? lk_runtime_variable(symbol, 0, 0, &(void *){NULL}, size) : cudaErrorInvalidValue)

ENTRY(QUERY, cudaMemAdvise,
      (const void *pointer, size_t bytes, enum cudaMemoryAdvise advice,
       struct cudaMemLocation place),
      cuMemAdvise(address_of(pointer), bytes, (CUmem_advise)advice, location_of(place)))
ENTRY(QUERY, cudaMemRangeGetAttribute,
      (void *value, size_t size, enum cudaMemRangeAttribute id, const void *pointer, size_t bytes),
      cuMemRangeGetAttribute(value, size, (CUmem_range_attribute)id, address_of(pointer), bytes))

ENTRY(CREATE, cudaMemPoolCreate, (cudaMemPool_t * pool, const struct cudaMemPoolProps *properties),
      cuMemPoolCreate(pool, (const CUmemPoolProps *)properties))
ENTRY(RELEASE, cudaMemPoolDestroy, (cudaMemPool_t pool), cuMemPoolDestroy(pool))
ENTRY(QUERY, cudaMemPoolTrimTo, (cudaMemPool_t pool, size_t bytes), cuMemPoolTrimTo(pool, bytes))
ENTRY(QUERY, cudaMemPoolSetAttribute, (cudaMemPool_t pool, enum cudaMemPoolAttr id, void *value),
      cuMemPoolSetAttribute(pool, (CUmemPool_attribute)id, value))
ENTRY(QUERY, cudaMemPoolGetAttribute, (cudaMemPool_t pool, enum cudaMemPoolAttr id, void *value),
      cuMemPoolGetAttribute(pool, (CUmemPool_attribute)id, value))
ENTRY(QUERY, cudaMemPoolSetAccess,
      (cudaMemPool_t pool, const struct cudaMemAccessDesc *access, size_t count),
      cuMemPoolSetAccess(pool, (const CUmemAccessDesc *)access, count))
ENTRY(QUERY, cudaDeviceGetDefaultMemPool, (cudaMemPool_t * pool, int device),
      cuDeviceGetDefaultMemPool(pool, device))
ENTRY(QUERY, cudaDeviceGetMemPool, (cudaMemPool_t * pool, int device),
      cuDeviceGetMemPool(pool, device))
ENTRY(QUERY, cudaDeviceSetMemPool, (int device, cudaMemPool_t pool),
      cuDeviceSetMemPool(device, pool))
