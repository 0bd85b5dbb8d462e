/* How programs find the driver's functions. */
#include "driver/api/entry_points.h"
#include "driver/api/enter.h"

#include <dlfcn.h>

CUresult cuDriverGetVersion(int *version)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_NOTHING);
    LK_VALID(version);
    *version = CUDA_VERSION;
    return CUDA_SUCCESS;
}

CUresult cuGetProcAddress_v2(const char *name, void **address, int version, cuuint64_t flags,
                             CUdriverProcAddressQueryResult *status)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_NOTHING);
    LK_VALID(name && address && version <= CUDA_VERSION &&
             flags <= CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
    CUdriverProcAddressQueryResult found = CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
    *address = NULL;
    for (const lk_entry_point *entry = lk_entry_points; entry->name; entry++) {
        if (strcmp(entry->name, name) != 0)
            continue;
        if (entry->version <= version)
            *address =
                (void *)(flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM ? entry->per_thread
                                                                                : entry->legacy);
        found = *address ? CU_GET_PROC_ADDRESS_SUCCESS : CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT;
    }
    if (status)
        *status = found;
    return CUDA_SUCCESS;
}

/* NVIDIA's compiler libraries ask for a table too, but do their work without it. */
static bool is_a_compiler(const void *code)
{
    Dl_info caller;
    if (!dladdr(code, &caller) || !caller.dli_fname)
        return false;
    const char *file = basename(caller.dli_fname);
    return strstr(file, "libnvrtc.") == file || strstr(file, "libnvJitLink.") == file;
}

CUresult cuGetExportTable(const void **table, const CUuuid *id)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_NOTHING);
    LK_VALID(table && id);
    *table = NULL;
    LK_REQUIRE(!is_a_compiler(__builtin_return_address(0)), CUDA_ERROR_NOT_SUPPORTED);
    lk_cannot_judge(
        "the program holds NVIDIA's own CUDA runtime, or a library such as cuBLAS, which "
        "needs the driver's private tables; link it with -cudart shared and without such "
        "libraries");
    return lk_refuse(CUDA_ERROR_NOT_SUPPORTED);
}
