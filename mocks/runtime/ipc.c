/* Memory and events that processes share, and who may use a pool. */
#include "call.h"

#include <string.h>

static int open_memory(void **out, cudaIpcMemHandle_t handle, unsigned flags)
{
    CUipcMemHandle same;
    memcpy(&same, &handle, sizeof same);
    return (int)cuIpcOpenMemHandle((CUdeviceptr *)out, same, flags);
}

static int open_event(cudaEvent_t *out, cudaIpcEventHandle_t handle)
{
    CUipcEventHandle same;
    memcpy(&same, &handle, sizeof same);
    return (int)cuIpcOpenEventHandle(out, same);
}

ENTRY(CREATE, cudaIpcGetMemHandle, (cudaIpcMemHandle_t * out, void *pointer),
      cuIpcGetMemHandle((CUipcMemHandle *)out, address_of(pointer)))
ENTRY(CREATE, cudaIpcOpenMemHandle, (void **out, cudaIpcMemHandle_t handle, unsigned flags),
      open_memory(out, handle, flags))
ENTRY(RELEASE, cudaIpcCloseMemHandle, (void *pointer), cuIpcCloseMemHandle(address_of(pointer)))
ENTRY(CREATE, cudaIpcGetEventHandle, (cudaIpcEventHandle_t * out, cudaEvent_t event),
      cuIpcGetEventHandle((CUipcEventHandle *)out, event))
ENTRY(CREATE, cudaIpcOpenEventHandle, (cudaEvent_t * out, cudaIpcEventHandle_t handle),
      open_event(out, handle))
ENTRY(QUERY, cudaMemPoolGetAccess,
      (enum cudaMemAccessFlags * flags, cudaMemPool_t pool, struct cudaMemLocation *location),
      cuMemPoolGetAccess((CUmemAccess_flags *)flags, pool, (CUmemLocation *)location))
