/* How programs find the driver's functions. */
#include "driver/api/entry_points.h"
#include "driver/api/enter.h"

#include <dlfcn.h>
#include <internal/convert.h>

#if CUDA_VERSION < 13000
enum { OWN_VERSION = 13000 };
#else
enum { OWN_VERSION = CUDA_VERSION };
#endif
enum { NEXT_MAJOR = 14000 };

/* Functions of a later toolkit that a program has asked for. The last stands for all further. */
/* clang-format off */
#define EIGHT(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7)
#define SIXTY_FOUR(X, n) \
    EIGHT(X, n##0) EIGHT(X, n##1) EIGHT(X, n##2) EIGHT(X, n##3) \
    EIGHT(X, n##4) EIGHT(X, n##5) EIGHT(X, n##6) EIGHT(X, n##7)
#define EACH_LATER(X) SIXTY_FOUR(X, 00) SIXTY_FOUR(X, 01) /* numbered in octal */
/* clang-format on */

static const char *later_names[0200] = {[0177] = "a function of a later toolkit"};

#define DEFINE(n)                                                                                  \
    static int later_##n(void)                                                                     \
    {                                                                                              \
        return lk_unsupported_call(later_names[n]);                                                \
    }
EACH_LATER(DEFINE)

static void *later_function(const char *name)
{
#define ADDRESS(n) later_##n,
    static int (*const functions[])(void) = {EACH_LATER(ADDRESS)};
    size_t i = 0;
    name = lk_intern(name);
    while (i + 1 < LK_COUNT(later_names) && later_names[i] && later_names[i] != name)
        i++;
    later_names[i] = later_names[i] ? later_names[i] : name;
    return (void *)functions[i];
}

CUresult cuDriverGetVersion(int *version)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_NOTHING);
    LK_VALID(version);
    *version = OWN_VERSION;
    return CUDA_SUCCESS;
}

CUresult cuGetProcAddress_v2(const char *name, void **address, int version, cuuint64_t flags,
                             CUdriverProcAddressQueryResult *status)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_NOTHING);
    LK_VALID(name && address && version < NEXT_MAJOR &&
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
    if (!*address && version > OWN_VERSION) {
        *address = later_function(name);
        found = CU_GET_PROC_ADDRESS_SUCCESS;
    }
    if (status)
        *status = found;
    return CUDA_SUCCESS;
}

static const char *file_holding(const void *code)
{
    Dl_info caller;
    return dladdr(code, &caller) && caller.dli_fname ? caller.dli_fname : "the program";
}

static bool is_one_of(const char *file, const char *const *starts)
{
    while (*starts && !lk_starts_with(basename(file), *starts))
        starts++;
    return *starts;
}

/* The tables are private to NVIDIA, so whoever asks for one is NVIDIA's own code. */
CUresult cuGetExportTable(const void **table, const CUuuid *id)
{
    static const char *const compilers[] = {"libnvrtc", "libnvJitLink", "libnvvm", NULL};
    static const char *const libraries[] = {"libcublas",   "libcufft",  "libcurand", "libcusolver",
                                            "libcusparse", "libcudnn",  "libcudss",  "libcutensor",
                                            "libcupti",    "libcufile", "libnccl",   "libnpp",
                                            "libnv",       NULL};
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_NOTHING);
    LK_VALID(table && id);
    *table = NULL;
    const char *file = file_holding(__builtin_return_address(0));
    lk_call.explained = is_one_of(file, compilers); /* they work without, so it is no failure */
    LK_REQUIRE(!lk_call.explained, CUDA_ERROR_NOT_SUPPORTED);
    if (lk_starts_with(basename(file), "libcudart"))
        lk_cannot_judge("%s is NVIDIA's own runtime, and the mock stands in for those of CUDA 12 "
                        "and 13 only; build the program with one of them",
                        file);
    else if (is_one_of(file, libraries))
        lk_cannot_judge("%s needs the driver's private tables, and the mock has no stand-in for "
                        "it; run the tests that use it on a GPU",
                        file);
    else
        lk_cannot_judge(
            "%s holds a library of NVIDIA's, linked in statically, which the mock cannot replace; "
            "if that is the CUDA runtime, do not strip the file, or build it again with "
            "NVCC_APPEND_FLAGS='-cudart shared'; link any other, such as cuBLAS, dynamically",
            file);
    return lk_refuse(CUDA_ERROR_NOT_SUPPORTED);
}
