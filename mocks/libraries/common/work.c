#include "libraries/common/work.h"

#include "libraries/common/head.h"

#include <internal/list.h>
#include <setjmp.h>
#include <stdio.h>

struct lk_task {
    lk_library_work *work;
    const lk_entry *entry;
    jmp_buf end;
    void **blocks;
    size_t block_count;
};

typedef struct {
    lk_task_body *body;
    lk_request *waiting; /* the caller's own, or NULL */
    _Alignas(max_align_t) char request[LK_MOST_REQUEST_BYTES];
} parcel;

/* Apart from its caller, whose variables the jump must leave alone. */
__attribute__((noinline)) static void attempt(lk_task *task, lk_task_body *body,
                                              lk_request *request)
{
    if (setjmp(task->end) == 0)
        body(task, request);
}

static void run(lk_library_work *work, lk_task_body *body, lk_request *request)
{
    lk_task task = {.work = work, .entry = request->entry};
    attempt(&task, body, request);
    for (size_t i = 0; i < task.block_count; i++)
        free(task.blocks[i]);
    free((void *)task.blocks);
}

static size_t bytes_of(const lk_request *request)
{
    return offsetof(parcel, request) + request->entry->request_bytes;
}

static void unpack(lk_library_work *work, const void *packed)
{
    parcel own;
    memcpy(&own, packed, offsetof(parcel, request) + sizeof(lk_request));
    lk_request *request = (lk_request *)own.request;
    memcpy(&own, packed, bytes_of(request));
    run(work, own.body, own.waiting ? own.waiting : request);
}

static int submit(const lk_request *request, lk_request *waiting, lk_task_body *body,
                  const char *label)
{
    parcel packed;
    packed.body = body;
    packed.waiting = waiting;
    memcpy(packed.request, request, request->entry->request_bytes);
    return lk_driver_outcome(
        lockstep_mock_submit(request->stream, unpack, &packed, bytes_of(request), label));
}

int lk_task_submit(const lk_request *request, lk_task_body *body, const char *label)
{
    LK_PASS_ON(lk_use_context());
    return submit(request, NULL, body, label);
}

int lk_task_submit_and_wait(lk_request *request, lk_task_body *body, const char *label)
{
    CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
    LK_PASS_ON(lk_use_context());
    LK_DRIVER(cuStreamIsCapturing(request->stream, &capture));
    if (capture == CU_STREAM_CAPTURE_STATUS_NONE)
        LK_PASS_ON(submit(request, request, body, label));
    else /* the wait fails, and spoils the capture */
        lk_explain_refusal("it waits for its stream, which is being captured");
    return lk_driver_outcome(cuStreamSynchronize(request->stream));
}

int lk_wait_unless_captured(const lk_request *request, bool for_device)
{
    CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
    LK_PASS_ON(lk_use_context());
    LK_DRIVER(cuStreamIsCapturing(request->stream, &capture));
    if (capture != CU_STREAM_CAPTURE_STATUS_NONE)
        return 0;
    return lk_driver_outcome(
        (int)(for_device ? cuCtxSynchronize() : cuStreamSynchronize(request->stream)));
}

int lk_task_run_on_host(lk_request *request, lk_task_body *body)
{
    run(NULL, body, request);
    return 0;
}

void lk_task_give_up(lk_task *task, const char *format, ...)
{
    char message[1024];
    const int length = snprintf(message, sizeof message, "%s ", task->entry->name);
    va_list values;
    va_start(values, format);
    (void)vsnprintf(message + length, sizeof message - (size_t)length, format, values);
    va_end(values);
    lockstep_mock_unsupported(message);
    longjmp(task->end, 1);
}

void lk_task_fail(lk_task *task, lk_finding_kind kind, const char *format, ...)
{
    char key[256], message[512];
    const int length = snprintf(message, sizeof message, "%s ", task->entry->name);
    va_list values;
    va_start(values, format);
    (void)vsnprintf(message + length, sizeof message - (size_t)length, format, values);
    va_end(values);
    (void)snprintf(key, sizeof key, "%s %s", task->entry->name, format);
    lockstep_mock_finding(kind, key, message);
    longjmp(task->end, 1);
}

void *lk_touch_runs(lk_task *task, const char *name, unsigned use, const void *address,
                    int64_t width, int64_t count, int64_t pitch)
{
    if (!task->work)
        return (void *)address;
    lk_span span = {name, (uintptr_t)address, (size_t)width, (size_t)count, (size_t)pitch, use};
    size_t whole;
    if (width <= 0 || count <= 0)
        span.width = span.count = 0;
    else if (pitch <= width && !__builtin_mul_overflow(count - 1, pitch, &whole) &&
             !__builtin_add_overflow(whole, width, &whole))
        span = (lk_span){name, span.address, whole, 1, whole, use};
    void *host = lockstep_mock_touch(task->work, &span);
    if (!host)
        longjmp(task->end, 1);
    return host;
}

void lk_move(lk_task *task, const char *name, unsigned use, const void *address, void *bytes,
             size_t count)
{
    if (!lockstep_mock_move(task->work, &(lk_span){name, (uintptr_t)address, count, 1, count, use},
                            bytes))
        longjmp(task->end, 1);
}

void lk_touch_workspace(lk_task *task, const void *address, int64_t bytes)
{
    enum { MOST_CHANGED = 4096 }; /* more than any stand-in asks for */
    if (!address || bytes <= 0)
        return;
    /* Two writes race only where they leave different bytes. */
    unsigned char *host = lk_touch(task, "workspace", LK_SPAN_SCRATCH, address, bytes, 1);
    for (int64_t i = 0; i < bytes && i < MOST_CHANGED; i++)
        host[i]++;
}

void *lk_task_memory(lk_task *task, int64_t count, size_t item_bytes)
{
    void **block = LK_APPEND(task->blocks, task->block_count);
    if (block)
        *block = calloc(count > 0 ? (size_t)count : 1, item_bytes);
    if (!block || !*block)
        lk_task_give_up(task, LK_TOO_LARGE);
    return *block;
}
