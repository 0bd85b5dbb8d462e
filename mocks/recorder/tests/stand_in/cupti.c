/* As much of CUPTI as the recorder uses. */
#include "cupti_calls.h"

static CUpti_CallbackFunc subscribed;
static CUpti_BuffersCallbackRequestFunc give_buffer;
static CUpti_BuffersCallbackCompleteFunc take_buffer;
static uint8_t *records;
static size_t room, filled;

void stand_in_call(CUpti_CallbackId id, const char *name, const void *params, CUresult *result)
{
    if (subscribed)
        subscribed(NULL, CUPTI_CB_DOMAIN_DRIVER_API, id,
                   &(CUpti_CallbackData){result ? CUPTI_API_EXIT : CUPTI_API_ENTER, name, params,
                                         .functionReturnValue = result});
}

void stand_in_kernel(const char *name, uint64_t nanoseconds)
{
    size_t most;
    if (!give_buffer)
        return;
    if (filled + sizeof(CUpti_ActivityKernel9) > room) {
        cuptiActivityFlushAll(0);
        give_buffer(&records, &room, &most);
    }
    *(CUpti_ActivityKernel9 *)(records + filled) = (CUpti_ActivityKernel9){
        CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, .start = 1, .end = 1 + nanoseconds, .name = name};
    filled += sizeof(CUpti_ActivityKernel9);
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *subscriber, CUpti_CallbackFunc callback,
                           void *userdata)
{
    *subscriber = userdata;
    subscribed = callback;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc funcBufferRequested,
                                           CUpti_BuffersCallbackCompleteFunc funcBufferCompleted)
{
    give_buffer = funcBufferRequested;
    take_buffer = funcBufferCompleted;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t validBufferSizeBytes,
                                       CUpti_Activity **record)
{
    uint8_t *next = *record ? (uint8_t *)*record + sizeof(CUpti_ActivityKernel9) : buffer;
    *record = (CUpti_Activity *)next;
    return next < buffer + validBufferSizeBytes ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}

CUptiResult cuptiActivityFlushAll(uint32_t flag)
{
    (void)flag;
    if (records)
        take_buffer(NULL, 0, records, room, filled);
    records = NULL;
    room = filled = 0;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t streamId, size_t *dropped)
{
    (void)context, (void)streamId;
    *dropped = 0;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableDomain(uint32_t enable, CUpti_SubscriberHandle subscriber,
                              CUpti_CallbackDomain domain)
{
    (void)enable, (void)subscriber, (void)domain;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind)
{
    return kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_KIND;
}

CUptiResult cuptiGetResultString(CUptiResult result, const char **str)
{
    *str = result == CUPTI_SUCCESS ? "CUPTI_SUCCESS" : "CUPTI_ERROR_UNKNOWN";
    return CUPTI_SUCCESS;
}
