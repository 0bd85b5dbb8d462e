#include "recorder/contexts.h"

#include "recorder/digest.h"

extern const unsigned char lk_digest_image[];

unsigned lk_open_captures;
static LK_LIST(lk_toolbox) boxes;

CUcontext lk_current_context(void)
{
    CUcontext context = NULL;
    (void)cuCtxGetCurrent(&context);
    return context;
}

int lk_gpu_attribute(CUdevice_attribute attribute)
{
    CUdevice device = 0;
    int value = 0;
    (void)cuCtxGetDevice(&device);
    (void)cuDeviceGetAttribute(&value, attribute, device);
    return value;
}

unsigned lk_gpu_capability(void)
{
    return (unsigned)(10 * lk_gpu_attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                      lk_gpu_attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR));
}

const char *lk_gpu_error_name(CUresult result)
{
    const char *name = NULL;
    return cuGetErrorName(result, &name) == CUDA_SUCCESS ? name : "an unknown error";
}

static CUresult equip(lk_toolbox *box)
{
    CUmodule module = NULL;
    CUresult result = cuModuleLoadData(&module, lk_digest_image);
    result = result ? result : cuModuleGetFunction(&box->digest, module, LK_DIGEST_KERNEL);
    result = result ? result : cuStreamCreate(&box->stream, CU_STREAM_NON_BLOCKING);
    return result ? result
                  : cuMemHostAlloc((void **)&box->staging, LK_STAGING_BYTES,
                                   CU_MEMHOSTALLOC_DEVICEMAP);
}

bool lk_toolbox_open(CUcontext context, lk_toolbox *out)
{
    *out = (lk_toolbox){.context = context ? context : lk_current_context()};
    if (cuCtxPushCurrent(out->context) != CUDA_SUCCESS)
        return false;
    for (size_t i = 0; i < boxes.count; i++)
        if (boxes.items[i].context == out->context) {
            *out = boxes.items[i];
            return true;
        }
    const CUresult result = equip(out);
    if (result == CUDA_SUCCESS) {
        LK_PUSH(boxes, *out);
        return true;
    }
    lk_recorder_cannot_judge("the recorder cannot work in the program's context: %s",
                             lk_gpu_error_name(result));
    lk_toolbox_close();
    return false;
}

void lk_toolbox_close(void)
{
    CUcontext left;
    (void)cuCtxPopCurrent(&left);
}

void lk_toolbox_forget(CUcontext context)
{
    for (size_t i = boxes.count; i-- > 0;)
        if (boxes.items[i].context == context)
            LK_REMOVE(boxes, i);
}

bool lk_is_captured(CUstream stream)
{
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    return lk_open_captures && (cuStreamIsCapturing(stream, &status) != CUDA_SUCCESS ||
                                status != CU_STREAM_CAPTURE_STATUS_NONE);
}

CUresult lk_settle(CUstream stream)
{
    if (lk_open_captures)
        return cuStreamSynchronize(stream);
    const CUcontext current = lk_current_context();
    for (size_t i = 0; i < boxes.count; i++)
        if (boxes.items[i].context != current &&
            cuCtxPushCurrent(boxes.items[i].context) == CUDA_SUCCESS) {
            (void)cuCtxSynchronize();
            lk_toolbox_close();
        }
    return cuCtxSynchronize();
}
