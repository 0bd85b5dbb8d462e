#include "registry.h"

#include <pthread.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>

typedef enum { KERNEL, VARIABLE, MANAGED_VARIABLE } symbol_kind;

typedef struct symbol {
    const void *host; /* for a managed variable, the pointer through which the host reaches it */
    const char *name;
    symbol_kind kind;
    CUkernel kernel; /* once looked up */
    struct binary *binary;
    struct symbol *next;
} symbol;

typedef struct binary {
    struct binary *next;
    symbol *symbols;
    const void *image;
    CUlibrary library; /* once loaded */
} binary;

/* Registration is no CUDA call of the program's, so it stays outside the driver and its lock. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static binary *binaries;
static void *by_host_address;

static int compare_hosts(const void *a, const void *b)
{
    const uintptr_t left = (uintptr_t)((const symbol *)a)->host;
    const uintptr_t right = (uintptr_t)((const symbol *)b)->host;
    return (left > right) - (left < right);
}

static symbol *find(const void *host)
{
    pthread_mutex_lock(&lock);
    symbol *const *node = tfind(&(symbol){.host = host}, &by_host_address, compare_hosts);
    symbol *found = node ? *node : NULL;
    pthread_mutex_unlock(&lock);
    return found;
}

static symbol *search(bool (*matches)(const symbol *, const void *), const void *wanted)
{
    symbol *found = NULL;
    pthread_mutex_lock(&lock);
    for (const binary *b = binaries; b && !found; b = b->next)
        for (symbol *s = b->symbols; s && !found; s = s->next)
            found = matches(s, wanted) ? s : NULL;
    pthread_mutex_unlock(&lock);
    return found;
}

static void add(void **handle, const void *host, const char *name, symbol_kind kind)
{
    binary *owner = (binary *)handle;
    symbol *added = owner ? malloc(sizeof *added) : NULL;
    if (!added) {
        lk_runtime_unsupported("the mock ran out of host memory while registering %s", name);
        return;
    }
    pthread_mutex_lock(&lock);
    *added = (symbol){host, name, kind, NULL, owner, owner->symbols};
    owner->symbols = added;
    tsearch(added, &by_host_address, compare_hosts); /* of a template's copies, the first stays */
    pthread_mutex_unlock(&lock);
}

EXPORTED void **__cudaRegisterFatBinary(void *fatbin)
{
    binary *added = calloc(1, sizeof *added);
    if (!added)
        return NULL;
    added->image = fatbin;
    lockstep_mock_register_code(fatbin);
    pthread_mutex_lock(&lock);
    added->next = binaries;
    binaries = added;
    pthread_mutex_unlock(&lock);
    return (void **)added;
}

EXPORTED void __cudaRegisterFatBinaryEnd(void **handle)
{
    (void)handle;
}

EXPORTED void __cudaUnregisterFatBinary(void **handle)
{
    binary *gone = (binary *)handle;
    if (!gone)
        return;
    pthread_mutex_lock(&lock);
    binary **link = &binaries;
    while (*link && *link != gone)
        link = &(*link)->next;
    *link = gone->next;
    for (symbol *s = gone->symbols, *next; s; s = next) {
        next = s->next;
        symbol *const *node = tfind(s, &by_host_address, compare_hosts);
        if (node && *node == s)
            tdelete(s, &by_host_address, compare_hosts);
        free(s);
    }
    pthread_mutex_unlock(&lock);
    free(gone);
}

/* nvcc passes further arguments to these three, which the PTX makes needless. */
EXPORTED void __cudaRegisterFunction(void **handle, const char *stub, char *device,
                                     const char *name)
{
    (void)device;
    add(handle, stub, name, KERNEL);
}

EXPORTED void __cudaRegisterVar(void **handle, char *shadow, char *device, const char *name)
{
    (void)device;
    add(handle, shadow, name, VARIABLE);
}

EXPORTED void __cudaRegisterManagedVar(void **handle, void **pointer, char *device,
                                       const char *name)
{
    (void)device;
    add(handle, pointer, name, MANAGED_VARIABLE);
}

static int load(binary *owner)
{
    return owner->library ? cudaSuccess
                          : (int)cuLibraryLoadData(&owner->library, owner->image, NULL, NULL, 0,
                                                   NULL, NULL, 0);
}

static int lacks_ptx(const char *what)
{
    return lk_runtime_unsupported("the program holds no PTX for %s; compile its file with PTX, as "
                                  "-arch=sm_90 does, or with -lineinfo",
                                  what);
}

static int locate_variable(const symbol *variable, CUdeviceptr *address, size_t *size)
{
    TRY(load(variable->binary));
    CUlibrary library = variable->binary->library;
    const CUresult result = variable->kind == MANAGED_VARIABLE
                                ? cuLibraryGetManaged(address, size, library, variable->name)
                                : cuLibraryGetGlobal(address, size, library, variable->name);
    return result == CUDA_ERROR_NOT_FOUND ? lacks_ptx(variable->name) : (int)result;
}

static int bind_managed_variables(const binary *owner)
{
    for (const symbol *s = owner ? owner->symbols : NULL; s; s = s->next) {
        CUdeviceptr address = 0;
        size_t size = 0;
        if (s->kind != MANAGED_VARIABLE)
            continue;
        TRY(locate_variable(s, &address, &size));
        *(void **)s->host = (void *)address;
    }
    return cudaSuccess;
}

/* Called before the host first touches a managed variable. */
EXPORTED char __cudaInitModule(void **handle)
{
    const int refusal = lk_runtime_enter("__cudaInitModule", LK_CALL_QUERY, true);
    return (char)(lk_runtime_leave(refusal ? refusal : bind_managed_variables((binary *)handle)) ==
                  cudaSuccess);
}

static bool is_managed_at(const symbol *s, const void *address)
{
    return s->kind == MANAGED_VARIABLE && address && *(void *const *)s->host == address;
}

int lk_runtime_variable(const void *host, size_t offset, size_t bytes, void **address, size_t *size)
{
    const symbol *variable = find(host);
    if (!variable)
        variable = search(is_managed_at, host);
    if (!variable || variable->kind == KERNEL)
        return cudaErrorInvalidSymbol;
    CUdeviceptr base = 0;
    size_t whole = 0;
    TRY(locate_variable(variable, &base, &whole));
    if (offset > whole || bytes > whole - offset) {
        char message[512];
        snprintf(message, sizeof message,
                 "a copy covers %zu bytes at offset %zu of variable %.256s, which has %zu", bytes,
                 offset, variable->name, whole);
        lockstep_mock_finding(LK_FINDING_OUT_OF_BOUNDS, variable->name, message);
        return cudaErrorInvalidValue;
    }
    *address = (void *)(base + offset);
    if (size)
        *size = whole;
    return cudaSuccess;
}

int lk_runtime_kernel(const void *entry, CUkernel *kernel)
{
    if (!entry)
        return cudaErrorInvalidDeviceFunction;
    symbol *known = find(entry);
    if (!known) {
        *kernel = (CUkernel)entry;
        return cudaSuccess;
    }
    if (!known->kernel) {
        TRY(load(known->binary));
        const CUresult result =
            cuLibraryGetKernel(&known->kernel, known->binary->library, known->name);
        if (result != CUDA_ERROR_NOT_FOUND)
            TRY(result);
    }
    *kernel = known->kernel;
    if (!known->kernel && known->kind == KERNEL)
        lacks_ptx(lockstep_mock_kernel_title(known->name));
    return known->kernel ? cudaSuccess : cudaErrorInvalidDeviceFunction;
}

int lk_runtime_function(const void *entry, CUfunction *function)
{
    CUkernel kernel;
    TRY(lk_runtime_kernel(entry, &kernel));
    return (int)cuKernelGetFunction(function, kernel);
}

static bool runs_as(const symbol *s, const void *function)
{
    CUfunction own = NULL;
    return s->kernel && cuKernelGetFunction(&own, s->kernel) == CUDA_SUCCESS && own == function;
}

void *lk_runtime_entry(CUfunction function)
{
    const symbol *known = search(runs_as, function);
    return known ? (void *)known->host : function;
}

const char *lk_runtime_kernel_name(const void *entry)
{
    const symbol *known = find(entry);
    return known ? lockstep_mock_kernel_title(known->name) : "an unregistered kernel";
}
