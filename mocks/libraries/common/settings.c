#include "libraries/common/settings.h"

#include "libraries/common/handle.h"
#include "libraries/common/head.h"

static const lk_handle_kind *kind_of(const lk_entry *entry)
{
    return entry->data ? entry->data : entry->library->handle;
}

static int answer(const lk_request *request, int value)
{
    LK_DEMAND(request->out, "there is no place for the answer");
    *(int *)request->out = value;
    return 0;
}

int lk_create(lk_request *request)
{
    const lk_handle_kind *kind = kind_of(request->entry);
    LK_DEMAND(request->out, "there is no place for the %s", kind->name);
    if (kind->holds_device)
        LK_PASS_ON(lk_use_context());
    request->object = lk_handle_add(kind, request->out);
    if (!request->object)
        return LK_NO_MEMORY;
    if (kind == request->entry->library->handle && request->entry->library->keeps_device)
        LK_DRIVER(cuCtxGetDevice(&((lk_settings *)request->object)->device));
    return 0;
}

int lk_destroy(lk_request *request)
{
    const void *handle = request->handle ? request->handle : request->out;
    return !handle || lk_handle_remove(request->entry, kind_of(request->entry), handle)
               ? 0
               : LK_BAD_VALUE;
}

int lk_wait_and_destroy(lk_request *request)
{
    (void)cuCtxSynchronize(); /* the handle goes even if its context has gone or failed */
    return lk_destroy(request);
}

int lk_set_stream(lk_request *request)
{
    ((lk_settings *)request->object)->stream = request->new_stream;
    return 0;
}

int lk_get_stream(lk_request *request)
{
    LK_DEMAND(request->out, "there is no place for the stream");
    *(CUstream *)request->out = request->stream;
    return 0;
}

int lk_set_option(lk_request *request)
{
    const int option = request->entry->variant;
    LK_DEMAND(request->setting >= 0 && (option != LK_POINTER_MODE || request->setting <= 1),
              "%d is no mode", request->setting);
    ((lk_settings *)request->object)->options[option] = request->setting;
    return 0;
}

int lk_get_option(lk_request *request)
{
    return answer(request, ((lk_settings *)request->object)->options[request->entry->variant]);
}

int lk_get_version(lk_request *request)
{
    return answer(request, request->entry->library->version);
}

int lk_get_property(lk_request *request)
{
    LK_DEMAND(request->setting >= MAJOR_VERSION && request->setting <= PATCH_LEVEL,
              "%d is no property", request->setting);
    return answer(request, request->entry->library->version_parts[request->setting]);
}

int lk_accept(lk_request *request)
{
    (void)request;
    return 0;
}
