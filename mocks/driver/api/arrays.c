/* CUDA arrays and mipmapped arrays. Their copies are with the others. */
#include "driver/api/enter.h"
#include "driver/state/array.h"
#include "driver/state/capture.h"
#include "driver/work/contexts.h"
#include "driver/work/job.h"

static CUresult create(lk_object_kind kind, const CUDA_ARRAY3D_DESCRIPTOR *descriptor,
                       unsigned levels, void **out)
{
    lk_array *array = NULL;
    LK_VALID(out);
    LK_CHECK(lk_capture_check_unsafe());
    LK_CHECK(lk_array_create(lk_context_current(), kind, descriptor, levels, &array));
    lk_record_memory(LK_OP_ALLOC, lk_record_reserve(), LK_MOCK_NO_STREAM,
                     lk_buffer_at(array->place.address));
    *out = array->object.handle;
    return CUDA_SUCCESS;
}

static CUresult find(const void *handle, lk_object_kind kind, lk_array **out)
{
    *out = lk_object_find(handle, kind);
    LK_REQUIRE(*out, CUDA_ERROR_INVALID_HANDLE);
    return CUDA_SUCCESS;
}

/* A level goes only with its mipmap. */
static CUresult destroy(const void *handle, lk_object_kind kind)
{
    lk_array *array = NULL;
    LK_CHECK(find(handle, kind, &array));
    if (array->is_level)
        return CUDA_SUCCESS;
    LK_CHECK(lk_memory_release(array->place.address, 1U << LK_BUFFER_DEVICE));
    LK_CHECK(find(handle, kind, &array)); /* that has waited, without the lock */
    array->object.destroy(&array->object);
    return CUDA_SUCCESS;
}

CUresult cuArray3DCreate_v2(CUarray *out, const CUDA_ARRAY3D_DESCRIPTOR *descriptor)
{
    LK_ENTER(LK_CALL_ALLOC, LK_NEEDS_CONTEXT);
    return create(LK_ARRAY, descriptor, 1, (void **)out);
}

CUresult cuArrayCreate_v2(CUarray *out, const CUDA_ARRAY_DESCRIPTOR *flat)
{
    LK_ENTER(LK_CALL_ALLOC, LK_NEEDS_CONTEXT);
    LK_VALID(flat);
    return cuArray3DCreate_v2(out, &(CUDA_ARRAY3D_DESCRIPTOR){flat->Width, flat->Height, 0,
                                                              flat->Format, flat->NumChannels, 0});
}

CUresult cuMipmappedArrayCreate(CUmipmappedArray *out, const CUDA_ARRAY3D_DESCRIPTOR *descriptor,
                                unsigned levels)
{
    LK_ENTER(LK_CALL_ALLOC, LK_NEEDS_CONTEXT);
    return create(LK_MIPMAP, descriptor, levels, (void **)out);
}

CUresult cuArrayDestroy(CUarray array)
{
    LK_ENTER(LK_CALL_RELEASE, LK_NEEDS_INIT);
    return destroy(array, LK_ARRAY);
}

CUresult cuMipmappedArrayDestroy(CUmipmappedArray mipmap)
{
    LK_ENTER(LK_CALL_RELEASE, LK_NEEDS_INIT);
    return destroy(mipmap, LK_MIPMAP);
}

CUresult cuArray3DGetDescriptor_v2(CUDA_ARRAY3D_DESCRIPTOR *out, CUarray handle)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    lk_array *array = NULL;
    LK_VALID(out);
    LK_CHECK(find(handle, LK_ARRAY, &array));
    *out = array->descriptor;
    return CUDA_SUCCESS;
}

CUresult cuArrayGetDescriptor_v2(CUDA_ARRAY_DESCRIPTOR *out, CUarray handle)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    CUDA_ARRAY3D_DESCRIPTOR whole;
    LK_VALID(out);
    LK_CHECK(cuArray3DGetDescriptor_v2(&whole, handle));
    *out = (CUDA_ARRAY_DESCRIPTOR){whole.Width, whole.Height, whole.Format, whole.NumChannels};
    return CUDA_SUCCESS;
}

CUresult cuMipmappedArrayGetLevel(CUarray *out, CUmipmappedArray handle, unsigned level)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    lk_array *mipmap = NULL;
    LK_CHECK(find(handle, LK_MIPMAP, &mipmap));
    LK_VALID(out && level < mipmap->level_count);
    *out = mipmap->levels[level]->object.handle;
    return CUDA_SUCCESS;
}
