/* CUDA arrays, and copies to and from them. */
#include "probe.cuh"

cudaChannelFormatDesc channels(int bits, int count, cudaChannelFormatKind kind)
{
    return {bits, count > 1 ? bits : 0, count > 2 ? bits : 0, count > 3 ? bits : 0, kind};
}

const cudaChannelFormatDesc one_float = {32, 0, 0, 0, cudaChannelFormatKindFloat};

cudaArray_t float_array(size_t width, size_t height, size_t depth, unsigned flags)
{
    cudaArray_t array = nullptr;
    MUST(cudaMalloc3DArray(&array, &one_float, {width, height, depth}, flags));
    return array;
}

static void describe(cudaArray_t array)
{
    cudaChannelFormatDesc f = {};
    cudaExtent e = {};
    unsigned flags = 0;
    MUST(cudaArrayGetInfo(&f, &e, &flags, array));
    char answer[96];
    snprintf(answer, sizeof answer, "%zu x %zu x %zu, flags %u, bits %d %d %d %d, kind %d", e.width,
             e.height, e.depth, flags, f.x, f.y, f.z, f.w, f.f);
    probe_answer("the array", answer);
}

static cudaError_t try_array(cudaChannelFormatDesc format, cudaExtent extent, unsigned flags)
{
    cudaArray_t array = nullptr;
    const cudaError_t result = cudaMalloc3DArray(&array, &format, extent, flags);
    if (array)
        describe(array);
    return result != cudaSuccess ? result : cudaFreeArray(array);
}

static cudaError_t try_format(cudaChannelFormatDesc format)
{
    return try_array(format, {4, 4, 0}, 0);
}

static cudaError_t try_shape(size_t width, size_t height, size_t depth, unsigned flags)
{
    return try_array(channels(8, 1, cudaChannelFormatKindUnsigned), {width, height, depth}, flags);
}

static void ask_formats()
{
    ASK(try_format(channels(8, 4, cudaChannelFormatKindSigned)));
    ASK(try_format(channels(16, 2, cudaChannelFormatKindFloat)));
    ASK(try_format(channels(32, 3, cudaChannelFormatKindFloat)));
    ASK(try_format(channels(8, 1, cudaChannelFormatKindFloat)));
    ASK(try_format(channels(64, 1, cudaChannelFormatKindFloat)));
    ASK(try_format(channels(24, 1, cudaChannelFormatKindUnsigned)));
    ASK(try_format(channels(0, 1, cudaChannelFormatKindUnsigned)));
    ASK(try_format(channels(32, 1, cudaChannelFormatKindNone)));
    ASK(try_format({8, 16, 0, 0, cudaChannelFormatKindUnsigned}));
    ASK(try_format({8, 0, 8, 0, cudaChannelFormatKindUnsigned}));
    ASK(try_format(channels(8, 2, cudaChannelFormatKindUnsignedNormalized8X2)));
    ASK(try_format(channels(16, 4, cudaChannelFormatKindSignedNormalized16X4)));
    ASK(try_format(channels(8, 1, cudaChannelFormatKindUnsignedNormalized8X2)));
    ASK(try_format(channels(16, 1, cudaChannelFormatKindUnsignedNormalized8X1)));
}

static void ask_shapes()
{
    const unsigned layered = cudaArrayLayered, cube = cudaArrayCubemap,
                   gather = cudaArrayTextureGather, surface = cudaArraySurfaceLoadStore;
    ASK(try_shape(0, 0, 0, 0));
    ASK(try_shape(0, 4, 4, 0));
    ASK(try_shape(5, 0, 0, 0));
    ASK(try_shape(5, 0, 3, 0));
    ASK(try_shape(5, 1, 1, 0));
    ASK(try_shape(5, 0, 3, layered));
    ASK(try_shape(5, 4, 0, layered));
    ASK(try_shape(5, 4, 3, layered | surface));
    ASK(try_shape(5, 5, 6, cube));
    ASK(try_shape(5, 4, 6, cube));
    ASK(try_shape(5, 5, 12, cube));
    ASK(try_shape(5, 5, 12, cube | layered));
    ASK(try_shape(5, 5, 13, cube | layered));
    ASK(try_shape(5, 4, 0, gather));
    ASK(try_shape(5, 0, 0, gather));
    ASK(try_shape(5, 4, 3, gather));
    ASK(try_shape(5, 4, 3, gather | layered));
    ASK(try_shape(5, 4, 0, 0x8000));
    ASK(try_shape(131072, 0, 0, 0));
    ASK(try_shape(131073, 0, 0, 0));
    ASK(try_shape(32769, 0, 0, surface));
    ASK(try_shape(131073, 1, 0, 0));
    ASK(try_shape(1, 65536, 0, 0));
    ASK(try_shape(1, 65537, 0, 0));
    ASK(try_shape(32769, 1, 0, gather));
    ASK(try_shape(16384, 1, 1, 0));
    ASK(try_shape(16385, 1, 1, 0));
    ASK(try_shape(1, 1, 32768, 0));
    ASK(try_shape(1, 1, 32768, surface));
    ASK(try_shape(8193, 1, 16385, 0));
    ASK(try_shape(1, 1, 32769, 0));
    ASK(try_shape(32769, 0, 1, layered));
    ASK(try_shape(1, 32769, 1, layered));
    ASK(try_shape(1, 1, 2048, layered));
    ASK(try_shape(1, 1, 2049, layered));
    ASK(try_shape(16384, 16384, 16384, 0));
}

static void ask_mipmaps()
{
    cudaMipmappedArray_t mipmap = nullptr;
    cudaArray_t level = nullptr, again = nullptr;
    ASK(cudaMallocMipmappedArray(nullptr, &one_float, {8, 8, 0}, 2));
    ASK(cudaMallocMipmappedArray(&mipmap, &one_float, {0, 0, 0}, 2));
    ASK(cudaMallocMipmappedArray(&mipmap, &one_float, {8, 8, 0}, 0));
    ASK(cudaGetMipmappedArrayLevel(&level, mipmap, 0));
    ASK(cudaGetMipmappedArrayLevel(&level, mipmap, 1));
    ASK(cudaFreeMipmappedArray(mipmap));
    ASK(cudaMallocMipmappedArray(&mipmap, &one_float, {11, 3, 20}, 99, cudaArrayLayered));
    ASK(cudaGetMipmappedArrayLevel(&level, mipmap, 4));
    ASK(cudaGetMipmappedArrayLevel(&level, mipmap, 3));
    ASK(cudaGetMipmappedArrayLevel(&again, mipmap, 3));
    TELL(level == again);
    describe(level);
    ASK(cudaFreeMipmappedArray(mipmap));
    ASK(cudaMallocMipmappedArray(&mipmap, &one_float, {11, 3, 20}, 99));
    ASK(cudaGetMipmappedArrayLevel(&level, mipmap, 4));
    ASK(cudaGetMipmappedArrayLevel(&level, mipmap, 1));
    describe(level);
    ASK(cudaFreeArray(level));
    ASK(cudaGetMipmappedArrayLevel(&level, nullptr, 0));
    ASK(cudaFreeMipmappedArray(mipmap));
    ASK(cudaFreeMipmappedArray(nullptr));
}

void probe_arrays()
{
    cudaArray_t array = nullptr;
    cudaChannelFormatDesc format;
    ask_formats();
    ask_shapes();
    ASK(cudaMallocArray(nullptr, &one_float, 4, 4));
    ASK(cudaMallocArray(&array, nullptr, 4, 4));
    ASK(cudaMallocArray(&array, &one_float, 0, 0));
    TELL(array == nullptr);
    ASK(cudaMallocArray(&array, &one_float, 4, 4, cudaArrayLayered));
    ASK(cudaMallocArray(&array, &one_float, 4, 0));
    describe(array);
    ASK(cudaGetChannelDesc(&format, array));
    ASK(cudaGetChannelDesc(nullptr, array));
    ASK(cudaGetChannelDesc(&format, nullptr));
    ASK(cudaArrayGetInfo(nullptr, nullptr, nullptr, array));
    ASK(cudaArrayGetInfo(&format, nullptr, nullptr, nullptr));
    ASK(cudaFreeArray(array));
    ASK(cudaFreeArray(nullptr));
    ask_mipmaps();
}

static cudaError_t copy_box(cudaArray_t to, cudaPos at, cudaPitchedPtr from, cudaExtent extent,
                            cudaMemcpyKind kind = cudaMemcpyHostToDevice)
{
    const cudaMemcpy3DParms copy = {nullptr, {}, from, to, at, {}, extent, kind};
    return cudaMemcpy3D(&copy);
}

static cudaError_t copy_between(cudaArray_t to, cudaArray_t from, cudaPos at, cudaExtent extent,
                                void *also = nullptr)
{
    const cudaMemcpy3DParms copy = {from, at,     {also, 64, 16, 4},       to, {},
                                    {},   extent, cudaMemcpyDeviceToDevice};
    return cudaMemcpy3D(&copy);
}

static void ask_boxes(cudaArray_t flat, float *host)
{
    cudaArray_t box = float_array(8, 4, 3), rows = float_array(8, 0, 3, cudaArrayLayered), bytes;
    const cudaChannelFormatDesc one_byte = channels(8, 1, cudaChannelFormatKindUnsigned);
    const cudaPitchedPtr packed = {host, 32, 8, 4};
    float found = 0;
    MUST(cudaMallocArray(&bytes, &one_byte, 32, 4));
    ASK(copy_box(box, {}, packed, {8, 4, 3}));
    ASK(copy_box(box, {}, packed, {9, 4, 3}));
    ASK(copy_box(box, {}, packed, {8, 4, 4}));
    ASK(copy_box(box, {}, packed, {8, 4, 0}));
    ASK(copy_box(box, {1, 0, 0}, packed, {8, 1, 1}));
    ASK(copy_box(box, {}, {host, 16, 8, 4}, {8, 4, 3}));
    ASK(copy_box(box, {}, {host, 32, 8, 2}, {8, 4, 3}));
    ASK(copy_box(box, {}, {nullptr, 32, 8, 4}, {8, 4, 3}));
    ASK(copy_box(box, {}, packed, {8, 4, 3}, cudaMemcpyDeviceToHost));
    ASK(copy_box(box, {}, packed, {8, 4, 3}, cudaMemcpyHostToHost));
    ASK(copy_box(box, {}, packed, {8, 4, 3}, cudaMemcpyDefault));
    const cudaMemcpy3DParms no_array = {
        nullptr,          {}, {host, 32, 8, 2}, nullptr, {}, {zeroed_words(), 32, 8, 4}, {8, 4, 3},
        cudaMemcpyDefault};
    ASK(cudaMemcpy3D(&no_array));
    ASK(copy_box(rows, {}, {host, 32, 8, 1}, {8, 1, 3}));
    ASK(copy_box(rows, {}, {host, 32, 8, 1}, {8, 3, 1}));
    ASK(copy_between(flat, box, {2, 1, 2}, {3, 2, 1}));
    ASK(cudaMemcpy2DFromArray(&found, 4, flat, 4, 1, 4, 1, cudaMemcpyDeviceToHost));
    TELL(found);
    ASK(copy_between(flat, box, {}, {3, 2, 1}, host));
    ASK(copy_between(bytes, box, {}, {3, 2, 1}));
    ASK(cudaMemcpy2DArrayToArray(bytes, 0, 0, flat, 0, 0, 32, 4));
    ASK(cudaMemcpy2DToArray(box, 0, 0, host, 32, 32, 4, cudaMemcpyHostToDevice));
    ASK(cudaMemcpy2DToArray(box, 0, 0, host, 32, 32, 5, cudaMemcpyHostToDevice));
}

#pragma nv_diag_suppress 1444 /* the flat copies are deprecated, and programs still call them */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

static void ask_flat_copies(cudaArray_t flat, float *host)
{
    float found[32] = {};
    cudaArray_t other = float_array(5, 8, 0);
    ASK(cudaMemcpyToArray(flat, 0, 0, host, 128, cudaMemcpyHostToDevice));
    ASK(cudaMemcpyToArray(flat, 0, 0, host, 132, cudaMemcpyHostToDevice));
    ASK(cudaMemcpyToArray(flat, 0, 0, host, 128, cudaMemcpyDeviceToHost));
    ASK(cudaMemcpyToArray(flat, 36, 0, host, 4, cudaMemcpyHostToDevice));
    ASK(cudaMemcpyToArray(flat, 0, 0, host, 0, cudaMemcpyHostToDevice));
    ASK(cudaMemcpyFromArray(found, flat, 8, 0, 100, cudaMemcpyDeviceToHost));
    TELL(found[0]);
    TELL(found[24]);
    ASK(cudaMemcpyArrayToArray(other, 4, 1, flat, 8, 0, 100));
    ASK(cudaMemcpyFromArrayAsync(found, other, 8, 1, 96, cudaMemcpyDefault));
    TELL(found[23]);
}

static void ask_captured_copy(cudaArray_t flat, const int *d_words)
{
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphNode_t node;
    cudaMemcpy3DParms copy = {};
    size_t count = 1;
    MUST(cudaStreamCreate(&stream));
    MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    ASK(cudaMemcpy2DToArrayAsync(flat, 8, 1, d_words, 64, 12, 2, cudaMemcpyDeviceToDevice, stream));
    ASK(cudaStreamEndCapture(stream, &graph));
    MUST(cudaGraphGetNodes(graph, &node, &count));
    ASK(cudaGraphMemcpyNodeGetParams(node, &copy));
    TELL(copy.dstArray == flat);
    TELL(copy.dstPos.x);
    TELL(copy.extent.width);
    TELL(copy.kind);
    MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    ASK(cudaMallocArray(&flat, &one_float, 4, 4));
    ASK(cudaStreamEndCapture(stream, &graph));
}

void probe_array_copies()
{
    const cudaMemcpyKind up = cudaMemcpyHostToDevice, down = cudaMemcpyDeviceToHost;
    static float host[256];
    for (int i = 0; i < 256; i++)
        host[i] = (float)i;
    int *d_words = zeroed_words();
    cudaArray_t flat = float_array(8, 4, 0), row = float_array(8, 0, 0);
    ASK(cudaMemcpy2DToArray(flat, 0, 0, host, 32, 32, 4, up));
    ASK(cudaMemcpy2DToArray(flat, 0, 0, host, 64, 36, 4, up));
    ASK(cudaMemcpy2DToArray(flat, 0, 1, host, 32, 32, 4, up));
    ASK(cudaMemcpy2DToArray(flat, 0, 0, host, 16, 32, 4, up));
    ASK(cudaMemcpy2DToArray(flat, 0, 0, host, 16, 32, 1, up));
    ASK(cudaMemcpy2DToArray(flat, 0, 0, host, 0, 32, 1, up));
    ASK(cudaMemcpy2DToArray(flat, 2, 0, host, 32, 4, 1, up));
    ASK(cudaMemcpy2DToArray(flat, 0, 0, host, 32, 6, 1, up));
    ASK(cudaMemcpy2DToArray(flat, 99, 99, host, 32, 0, 4, up));
    ASK(cudaMemcpy2DToArray(flat, 0, 0, host, 32, 32, 4, down));
    ASK(cudaMemcpy2DToArray(flat, 0, 0, host, 32, 32, 4, cudaMemcpyHostToHost));
    ASK(cudaMemcpy2DToArray(flat, 0, 0, nullptr, 32, 32, 4, up));
    ASK(cudaMemcpy2DToArray(nullptr, 0, 0, host, 32, 32, 4, up));
    ASK(cudaMemcpy2DToArray(row, 0, 0, host, 32, 32, 1, up));
    ASK(cudaMemcpy2DToArray(row, 0, 0, host, 32, 32, 2, up));
    ASK(cudaMemcpy2DToArray(flat, 0, 0, d_words + 1, 36, 32, 4, cudaMemcpyDeviceToDevice));
    ASK(cudaMemcpy2DFromArray(host, 32, flat, 0, 0, 32, 4, up));
    ASK(cudaMemcpy2DFromArray(d_words, 32, flat, 0, 0, 32, 4, cudaMemcpyDefault));
    ASK(cudaMemcpy2DArrayToArray(row, 0, 0, flat, 0, 3, 32, 1, up));
    ASK(cudaMemcpy2DArrayToArray(row, 0, 0, flat, 0, 3, 32, 1, cudaMemcpyDefault));
    ask_boxes(flat, host);
    ask_flat_copies(flat, host);
    ask_captured_copy(flat, d_words);
}
