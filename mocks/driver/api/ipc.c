/* Memory and events that processes share. */
#include "driver/api/enter.h"
#include "driver/work/contexts.h"
#include "driver/work/shared_access.h"

static void write_handle(char *handle, const lk_share *share, CUdevice device)
{
    const lk_share_ticket ticket = lk_share_ticket_of(share, device);
    memset(handle, 0, CU_IPC_HANDLE_SIZE);
    memcpy(handle, &ticket, sizeof ticket);
}

static lk_share_ticket read_handle(const char *handle)
{
    lk_share_ticket ticket;
    memcpy(&ticket, handle, sizeof ticket);
    return ticket;
}

CUresult cuIpcGetMemHandle(CUipcMemHandle *out, CUdeviceptr address)
{
    LK_ENTER(LK_CALL_CREATE, LK_NEEDS_CONTEXT);
    lk_buffer *buffer = lk_buffer_live_at(address);
    LK_VALID(out && buffer && buffer->kind == LK_BUFFER_DEVICE && !buffer->symbol);
    if (!buffer->share.header) {
        LK_CHECK(lk_buffer_share(buffer));
        lk_access_publish_unfinished(buffer);
    }
    write_handle(out->reserved, &buffer->share, buffer->device);
    return CUDA_SUCCESS;
}

static lk_buffer *already_open(const lk_share_ticket *ticket)
{
    lk_buffer *each = lk_object_first(LK_BUFFER);
    while (each &&
           (each->kind != LK_BUFFER_IMPORTED || each->object.context != lk_context_current() ||
            lk_share_ticket_of(&each->share, 0).inode != ticket->inode))
        each = lk_object_next(each);
    return each;
}

CUresult cuIpcOpenMemHandle_v2(CUdeviceptr *out, CUipcMemHandle handle, unsigned flags)
{
    LK_ENTER(LK_CALL_CREATE, LK_NEEDS_CONTEXT);
    const lk_share_ticket ticket = read_handle(handle.reserved);
    LK_VALID(out && flags <= CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS);
    lk_buffer *buffer = already_open(&ticket);
    if (!buffer) {
        lk_share share;
        LK_CHECK(lk_share_open(&ticket, &share));
        LK_CHECK(lk_buffer_import(lk_context_current(), &share, &buffer));
        lk_buffer_hand_over(buffer);
        lk_record_memory(LK_OP_ALLOC, lk_record_reserve(), LK_MOCK_NO_STREAM, buffer);
    }
    buffer->times_opened++;
    *out = buffer->region.address;
    return CUDA_SUCCESS;
}

CUresult cuIpcOpenMemHandle(CUdeviceptr *out, CUipcMemHandle handle, unsigned flags)
{
    return cuIpcOpenMemHandle_v2(out, handle, flags);
}

CUresult cuIpcCloseMemHandle(CUdeviceptr address)
{
    LK_ENTER(LK_CALL_RELEASE, LK_NEEDS_CONTEXT);
    lk_buffer *buffer = NULL;
    LK_CHECK(lk_buffer_to_free(address, 1U << LK_BUFFER_IMPORTED, &buffer));
    return --buffer->times_opened ? CUDA_SUCCESS
                                  : lk_memory_release(address, 1U << LK_BUFFER_IMPORTED);
}

CUresult cuIpcGetEventHandle(CUipcEventHandle *out, CUevent handle)
{
    LK_ENTER(LK_CALL_CREATE, LK_NEEDS_INIT);
    lk_event *event = NULL;
    LK_CHECK(lk_event_find(handle, &event));
    LK_VALID(out);
    LK_REQUIRE(event->flags & CU_EVENT_INTERPROCESS, CUDA_ERROR_INVALID_HANDLE);
    if (!event->share.header) {
        LK_CHECK(lk_share_create(0, &event->share));
        if (event->recorded)
            lk_share_mark(&event->share);
    }
    write_handle(out->reserved, &event->share, event->object.context->device);
    return CUDA_SUCCESS;
}

CUresult cuIpcOpenEventHandle(CUevent *out, CUipcEventHandle handle)
{
    LK_ENTER(LK_CALL_CREATE, LK_NEEDS_CONTEXT);
    const lk_share_ticket ticket = read_handle(handle.reserved);
    lk_share share;
    LK_VALID(out && ticket.size == 0);
    LK_CHECK(lk_share_open(&ticket, &share));
    LK_CHECK(cuEventCreate(out, CU_EVENT_INTERPROCESS | CU_EVENT_DISABLE_TIMING));
    ((lk_event *)lk_object_peek(*out, LK_EVENT))->share = share;
    return CUDA_SUCCESS;
}
