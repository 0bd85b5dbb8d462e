/* The names and texts of error codes. */
#include "call.h"
#include "shutdown.h"

static const char unrecognized[] = "unrecognized error code";

const char *lk_runtime_error_name(int error)
{
#define ERROR_NAME(name)                                                                           \
    if (error == (name))                                                                           \
        return #name;
#include "error_names.h"
#undef ERROR_NAME
    return unrecognized;
}

const char *cudaGetErrorName(cudaError_t error)
{
    lk_runtime_wake();
    lockstep_mock_error_seen((int)error);
    return lk_runtime_error_name((int)error);
}

const char *cudaGetErrorString(cudaError_t error)
{
    lk_runtime_wake();
    lockstep_mock_error_seen((int)error);
    switch (error) {
    case cudaErrorInvalidConfiguration:
        return "invalid configuration argument";
    case cudaErrorInvalidPitchValue:
        return "invalid pitch argument";
    case cudaErrorInvalidSymbol:
        return "invalid device symbol";
    case cudaErrorInvalidMemcpyDirection:
        return "invalid copy direction for memcpy";
    case cudaErrorMissingConfiguration:
        return "__global__ function call is not configured";
    case cudaErrorInvalidDeviceFunction:
        return "invalid device function";
    case cudaErrorCudartUnloading:
        return "driver shutting down";
    default:
        break;
    }
    const char *text = NULL;
    return cuGetErrorString((CUresult)error, &text) == CUDA_SUCCESS
               ? text
               : lk_runtime_error_name((int)error);
}
