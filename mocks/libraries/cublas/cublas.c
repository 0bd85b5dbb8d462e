/* cuBLAS's handles, and its copies between host and device. */
#include "libraries/common/settings.h"
#include "libraries/dense/routine.h"

enum { MATH_MODE = LK_POINTER_MODE + 1, ATOMICS_MODE, SM_COUNT, MAPPING_ERROR = 11 };

static const lk_handle_kind handle_kind = {"cuBLAS handle", sizeof(lk_settings), true};

static const lk_status_name statuses[] = {
    {0, "CUBLAS_STATUS_SUCCESS", "success"},
    {1, "CUBLAS_STATUS_NOT_INITIALIZED", "the handle is not valid"},
    {3, "CUBLAS_STATUS_ALLOC_FAILED", "there is not enough memory"},
    {7, "CUBLAS_STATUS_INVALID_VALUE", "an argument is not valid"},
    {8, "CUBLAS_STATUS_ARCH_MISMATCH", "the device lacks a feature"},
    {MAPPING_ERROR, "CUBLAS_STATUS_MAPPING_ERROR", "a copy failed"},
    {13, "CUBLAS_STATUS_EXECUTION_FAILED", "the work could not be done"},
    {14, "CUBLAS_STATUS_INTERNAL_ERROR", "the library failed"},
    {15, "CUBLAS_STATUS_NOT_SUPPORTED", "this is not supported"},
    {0, NULL, "<unknown>"}};

const lk_library lk_this_library = {
    "cuBLAS",     130100,        {13, 1, 0}, .no_handle = 1, .bad_value = 7,      .no_memory = 3,
    .failed = 13, .refused = 15, statuses,   &handle_kind,   .keeps_device = true};

LK_EXPORT const char *cublasGetStatusString(int status)
{
    return lk_status_describe(&lk_this_library, status)->text;
}

LK_EXPORT const char *cublasGetStatusName(int status)
{
    const lk_status_name *found = lk_status_describe(&lk_this_library, status);
    return found->name ? found->name : found->text;
}

LK_EXPORT size_t cublasGetCudartVersion(void)
{
    return CUDA_VERSION;
}

/* From a to b. The size of an element is k, and a vector is one row. */
static int copy(lk_request *r)
{
    const int64_t rows = LK_TAKES(r, m) ? r->m : 1;
    LK_DEMAND(rows >= 0 && r->n >= 0 && r->k > 0 && r->a.ld > 0 && r->b.ld > 0,
              "a size or a step is not positive");
    if (rows == 0 || r->n == 0)
        return 0;
    LK_PASS_ON(lk_use_context());
    const size_t size = (size_t)r->k, width = (size_t)rows * size, count = (size_t)r->n;
    const bool whole = count == 1 || (r->a.ld == rows && r->b.ld == rows);
    const bool waits = !LK_TAKES(r, new_stream);
    const CUDA_MEMCPY2D pitched = {.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                                   .srcDevice = (uintptr_t)r->a.at,
                                   .srcPitch = (size_t)r->a.ld * size,
                                   .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                                   .dstDevice = (uintptr_t)r->b.at,
                                   .dstPitch = (size_t)r->b.ld * size,
                                   .WidthInBytes = width,
                                   .Height = count};
    CUresult result;
    if (whole)
        result = waits ? cuMemcpy(pitched.dstDevice, pitched.srcDevice, width * count)
                       : cuMemcpyAsync(pitched.dstDevice, pitched.srcDevice, width * count,
                                       r->new_stream);
    else
        result = waits ? cuMemcpy2DUnaligned(&pitched) : cuMemcpy2DAsync(&pitched, r->new_stream);
    return result == CUDA_SUCCESS ? 0 : MAPPING_ERROR;
}

#define COPY(name, ...)                                                                            \
    LK_ENTRY(name, COPY, copy, __VA_ARGS__)                                                        \
    LK_ENTRY_WITH(name##_64, COPY, copy, LK_ARGUMENTS(__VA_ARGS__), .wide = true)
#define COPIES(name, ...) COPY(name, __VA_ARGS__) COPY(name##Async, __VA_ARGS__, new_stream)

COPIES(cublasSetVector, n, k, a.at, a.ld, b.at, b.ld)
COPIES(cublasGetVector, n, k, a.at, a.ld, b.at, b.ld)
COPIES(cublasSetMatrix, m, n, k, a.at, a.ld, b.at, b.ld)
COPIES(cublasGetMatrix, m, n, k, a.at, a.ld, b.at, b.ld)

LK_ENTRY(cublasCreate_v2, CREATE, lk_create, out)
LK_ENTRY(cublasDestroy_v2, RELEASE, lk_wait_and_destroy, handle)
LK_ENTRY(cublasGetVersion_v2, QUERY, lk_get_version, _, out)
LK_ENTRY(cublasGetProperty, QUERY, lk_get_property, setting, out)
LK_ENTRY(cublasSetStream_v2, QUERY, lk_set_stream, handle, new_stream)
LK_ENTRY(cublasGetStream_v2, QUERY, lk_get_stream, handle, out)
LK_ENTRY(cublasSetWorkspace_v2, QUERY, lk_accept, handle)
LK_ENTRY(cublasLoggerConfigure, QUERY, lk_accept, end)
LK_OPTION(cublasSetPointerMode_v2, cublasGetPointerMode_v2, LK_POINTER_MODE)
LK_OPTION(cublasSetMathMode, cublasGetMathMode, MATH_MODE)
LK_OPTION(cublasSetAtomicsMode, cublasGetAtomicsMode, ATOMICS_MODE)
LK_OPTION(cublasSetSmCountTarget, cublasGetSmCountTarget, SM_COUNT)
