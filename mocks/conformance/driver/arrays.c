/* Arrays and textures, where the driver differs from the runtime, whose probe has the rest. */
#include "probe.h"

CUarray probe_array(void)
{
    CUarray array = NULL;
    const CUDA_ARRAY3D_DESCRIPTOR row = {
        64, 0, 0, CU_AD_FORMAT_FLOAT, 1, CUDA_ARRAY3D_SURFACE_LDST};
    MUST(cuArray3DCreate(&array, &row));
    return array;
}

static CUresult create(CUarray *out, size_t width, size_t height, int format, unsigned channels)
{
    return cuArrayCreate(out,
                         &(CUDA_ARRAY_DESCRIPTOR){width, height, (CUarray_format)format, channels});
}

static CUresult try_texture(CUarray array, CUfilter_mode filter, unsigned flags)
{
    CUtexObject texture = 0;
    const CUresult result =
        cuTexObjectCreate(&texture, &(CUDA_RESOURCE_DESC){.res.array = {array}},
                          &(CUDA_TEXTURE_DESC){.filterMode = filter, .flags = flags}, NULL);
    return result ? result : cuTexObjectDestroy(texture);
}

void probe_arrays(void)
{
    probe *p = probe_set_up();
    static char host[512];
    CUarray array = NULL, bytes = NULL, words = NULL, box = NULL;
    CUDA_ARRAY_DESCRIPTOR flat;
    ASK(create(&array, 0, 0, CU_AD_FORMAT_FLOAT, 1));
    ASK(create(&array, 4, 4, CU_AD_FORMAT_FLOAT, 3));
    ASK(create(&array, 4, 4, 7, 1));
    ASK(create(&array, 4, 4, CU_AD_FORMAT_UNORM_INT8X2, 1));
    ASK(create(NULL, 4, 4, CU_AD_FORMAT_FLOAT, 1));
    ASK(create(&array, 4, 4, CU_AD_FORMAT_FLOAT, 2));
    ASK(create(&bytes, 64, 0, CU_AD_FORMAT_UNSIGNED_INT8, 1));
    ASK(create(&words, 64, 0, CU_AD_FORMAT_UNSIGNED_INT32, 1));
    MUST(cuArray3DCreate(&box, &(CUDA_ARRAY3D_DESCRIPTOR){4, 4, 4, CU_AD_FORMAT_HALF, 1, 0}));
    ASK(cuArrayGetDescriptor(&flat, array));
    TELL(flat.NumChannels);
    ASK(cuArrayGetDescriptor(&flat, box));
    ASK(cuArrayGetDescriptor(&flat, NULL));
    ASK(cuArrayGetDescriptor(NULL, array));
    ASK(cuMemcpyHtoA(words, 0, host, 256));
    ASK(cuMemcpyHtoA(words, 4, host, 256));
    ASK(cuMemcpyHtoA(words, 2, host, 4));
    ASK(cuMemcpyHtoA(words, 0, host, 6));
    ASK(cuMemcpyHtoA(NULL, 0, host, 4));
    ASK(cuMemcpyHtoA(array, 0, host, 32));
    ASK(cuMemcpyHtoA(array, 0, host, 64));
    ASK(cuMemcpyHtoA(array, 32, host, 32));
    ASK(cuMemcpyAtoA(bytes, 0, words, 0, 64));
    ASK(cuMemcpyAtoD(p->a + PROBE_BYTES - 4, words, 0, 8));
    ASK(try_texture(bytes, CU_TR_FILTER_MODE_LINEAR, CU_TRSF_READ_AS_INTEGER));
    ASK(try_texture(words, CU_TR_FILTER_MODE_LINEAR, 0));
    ASK(try_texture(words, CU_TR_FILTER_MODE_POINT, 0));
    ASK(try_texture(array, CU_TR_FILTER_MODE_LINEAR, CU_TRSF_READ_AS_INTEGER));
    ASK(try_texture(array, CU_TR_FILTER_MODE_POINT, 0x8000));
    ASK(try_texture(NULL, CU_TR_FILTER_MODE_POINT, 0));
    ASK(cuTexObjectDestroy(0));
    ASK(cuSurfObjectDestroy(0));
    ASK(cuArrayDestroy(NULL));
    ASK(cuMipmappedArrayDestroy(NULL));
    ASK(cuArrayDestroy(array));
}
