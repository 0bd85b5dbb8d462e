/* The creation and destruction of streams and events, and queries of events. */
#include "call.h"

ENTRY(CREATE, cudaStreamCreate, (cudaStream_t * stream), cuStreamCreate(stream, CU_STREAM_DEFAULT))
ENTRY(CREATE, cudaStreamCreateWithFlags, (cudaStream_t * stream, unsigned flags),
      cuStreamCreate(stream, flags))
ENTRY(CREATE, cudaStreamCreateWithPriority, (cudaStream_t * stream, unsigned flags, int priority),
      cuStreamCreateWithPriority(stream, flags, priority))
ENTRY(RELEASE, cudaStreamDestroy, (cudaStream_t stream), cuStreamDestroy(stream))
DEVICE_ENTRY(cudaThreadExchangeStreamCaptureMode, (enum cudaStreamCaptureMode * mode),
             cuThreadExchangeStreamCaptureMode((CUstreamCaptureMode *)mode))

ENTRY(CREATE, cudaEventCreate, (cudaEvent_t * event), cuEventCreate(event, CU_EVENT_DEFAULT))
ENTRY(CREATE, cudaEventCreateWithFlags, (cudaEvent_t * event, unsigned flags),
      cuEventCreate(event, flags))
ENTRY(RELEASE, cudaEventDestroy, (cudaEvent_t event), cuEventDestroy(event))
ENTRY(SYNC, cudaEventSynchronize, (cudaEvent_t event), cuEventSynchronize(event))
ENTRY(QUERY, cudaEventQuery, (cudaEvent_t event), cuEventQuery(event))
ENTRY(QUERY, cudaEventElapsedTime, (float *milliseconds, cudaEvent_t start, cudaEvent_t end),
      milliseconds ? (int)cuEventElapsedTime(milliseconds, start, end) : cudaErrorInvalidValue)
