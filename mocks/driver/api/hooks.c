/* What the mock runtime calls beside the Driver API. */
#include "driver/api/enter.h"
#include "driver/work/queue.h"

void lockstep_mock_finding(lk_finding_kind kind, const char *key, const char *message)
{
    lk_lock();
    lk_finding_repeated(kind, key, message, 1);
    lk_unlock();
}

void lockstep_mock_unsupported(const char *message)
{
    lk_lock();
    lk_cannot_judge("%s", message);
    lk_unlock();
}

const char *lockstep_mock_refusal(void)
{
    return lk_call.refusal;
}

void lockstep_mock_error_seen(int result)
{
    lk_lock();
    lk_driver.calls.errors_seen += result != CUDA_SUCCESS;
    lockstep_mock_error_read(result);
    lk_unlock();
}

void lockstep_mock_error_read(int result)
{
    if (result == CUDA_SUCCESS)
        return;
    lk_driver.counts->errors.unread[0] = '\0';
    lk_driver.counts->errors_read++;
}

void lockstep_mock_name_errors(const char *(*name)(int))
{
    lk_driver.calls.name_runtime_error = name;
}

void lockstep_mock_watch(void (*check)(void), void (*forget)(void))
{
    lk_lock();
    lk_driver.calls.runtime_check = check;
    lk_driver.calls.runtime_forget = forget;
    lk_unlock();
}

int lockstep_mock_submit(void *handle, lk_library_routine *run, const void *args, size_t size,
                         const char *label)
{
    lk_stream *stream = NULL;
    const CUresult result = lk_stream_find(handle, &stream);
    if (result != CUDA_SUCCESS)
        return (int)result;
    return (int)lk_submit(
        stream, &(lk_work){.type = CU_GRAPH_NODE_TYPE_KERNEL,
                           .call = lk_call.name,
                           .payload = (void *)args,
                           .payload_bytes = size,
                           .launch = {.title = lk_call.name, .routine = run, .exactness = label}});
}

void *lockstep_mock_own(const char *kind)
{
    lk_object *object = lk_object_create(LK_HANDLE, sizeof *object, lk_context_current(), NULL);
    object->label = kind;
    lk_object_entrust(object);
    return object->handle;
}

bool lockstep_mock_is_owned(const void *token)
{
    return lk_object_find(token, LK_HANDLE) != NULL;
}

bool lockstep_mock_disown(const void *token)
{
    lk_object *object = lk_object_find(token, LK_HANDLE);
    if (object)
        lk_object_free(object);
    return object != NULL;
}

void *lockstep_mock_origin(void)
{
    LK_LOCKED;
    const lk_call_stack here = lk_call_stack_here();
    return lk_duplicate(&here, sizeof here);
}

void lockstep_mock_finding_at(const void *origin, lk_finding_kind kind, const char *key,
                              const char *message)
{
    LK_LOCKED;
    lk_finding_at(origin, kind, key, "%s", message);
}
