/* Texture and surface objects: what they take and tell, and how their kernels fail. */
#include "probe.cuh"

static cudaResourceDesc over(cudaArray_t array)
{
    cudaResourceDesc resource = {};
    resource.res.array.array = array;
    return resource;
}

static cudaResourceDesc over(void *memory, size_t bytes, cudaChannelFormatDesc format = one_float)
{
    cudaResourceDesc resource = {};
    resource.resType = cudaResourceTypeLinear;
    resource.res.linear = {memory, format, bytes};
    return resource;
}

static cudaResourceDesc over(void *memory, size_t width, size_t height, size_t pitch)
{
    cudaResourceDesc resource = {};
    resource.resType = cudaResourceTypePitch2D;
    resource.res.pitch2D = {memory, one_float, width, height, pitch};
    return resource;
}

static cudaArray_t array_of(int bits, cudaChannelFormatKind kind)
{
    cudaArray_t array = nullptr;
    const cudaChannelFormatDesc format = channels(bits, 1, kind);
    MUST(cudaMallocArray(&array, &format, 4, 4));
    return array;
}

static cudaTextureDesc sampler(int filter, int read_mode, int address_mode = 0, int normalized = 0)
{
    cudaTextureDesc how = {};
    how.filterMode = (cudaTextureFilterMode)filter;
    how.readMode = (cudaTextureReadMode)read_mode;
    how.addressMode[0] = (cudaTextureAddressMode)address_mode;
    how.normalizedCoords = normalized;
    return how;
}

static cudaError_t try_texture(cudaResourceDesc resource, cudaTextureDesc how = {},
                               const cudaResourceViewDesc *view = nullptr)
{
    cudaTextureObject_t texture = 0;
    const cudaError_t result = cudaCreateTextureObject(&texture, &resource, &how, view);
    if (result != cudaSuccess)
        return result;
    MUST(cudaGetTextureObjectTextureDesc(&how, texture));
    char answer[96];
    snprintf(answer, sizeof answer, "filter %d, read mode %d, address mode %d, normalized %d",
             how.filterMode, how.readMode, how.addressMode[0], how.normalizedCoords);
    probe_answer("the texture", answer);
    return cudaDestroyTextureObject(texture);
}

static cudaError_t try_view(cudaArray_t array, cudaResourceViewFormat format, size_t width,
                            size_t depth, unsigned first_layer, unsigned last_layer)
{
    cudaResourceViewDesc view = {};
    view.format = format;
    view.width = width;
    view.height = 4;
    view.depth = depth;
    view.firstLayer = first_layer;
    view.lastLayer = last_layer;
    return try_texture(over(array), {}, &view);
}

static void ask_resources()
{
    static float pageable[256];
    char *d = nullptr, *pinned = nullptr;
    size_t widest = 0;
    MUST(cudaMalloc(&d, 4096));
    MUST(cudaMallocHost(&pinned, 4096));
    ASK(try_texture(over(d, 4096)));
    ASK(try_texture(over(d, 4095)));
    ASK(try_texture(over(d, 0)));
    ASK(try_texture(over(d, 8192)));
    ASK(try_texture(over(d, (size_t)1 << 30)));
    ASK(try_texture(over(d, (size_t)1 << 34)));
    ASK(try_texture(over(d + 4, 64)));
    ASK(try_texture(over(d + 32, 64)));
    ASK(try_texture(over(d + 256, 64)));
    ASK(try_texture(over(d + 512, 64)));
    ASK(try_texture(over(nullptr, 64)));
    ASK(try_texture(over(pinned, 64)));
    ASK(try_texture(over((void *)(((size_t)pageable + 511) / 512 * 512), 64)));
    ASK(try_texture(over(d, 96, channels(32, 3, cudaChannelFormatKindFloat))));
    ASK(try_texture(over(d, 64), sampler(1, 0)));
    ASK(try_texture(over(d, 64), sampler(0, 0, 2, 1)));
    ASK(try_texture(over(d, 8, 4, 32)));
    ASK(try_texture(over(d, 8, 4, 48)));
    ASK(try_texture(over(d, 9, 4, 32)));
    ASK(try_texture(over(d, 0, 4, 32)));
    ASK(try_texture(over(d, 8, 0, 32)));
    ASK(try_texture(over(d, 8, 400, 32)));
    ASK(try_texture(over(d, 8, 65001, 32)));
    ASK(try_texture(over(d + 32, 8, 4, 32)));
    ASK(try_texture(over(d + 256, 8, 4, 32)));
    ASK(try_texture(over(nullptr, 8, 4, 32)));
    ASK(try_texture(over(nullptr)));
    ASK(cudaDeviceGetTexture1DLinearMaxWidth(&widest, &one_float, 0));
    TELL(widest);
    const cudaChannelFormatDesc four = channels(32, 4, cudaChannelFormatKindFloat);
    ASK(cudaDeviceGetTexture1DLinearMaxWidth(&widest, &four, 0));
    TELL(widest);
    const cudaChannelFormatDesc byte = channels(8, 1, cudaChannelFormatKindUnsigned);
    ASK(cudaDeviceGetTexture1DLinearMaxWidth(&widest, &byte, 0));
    TELL(widest);
}

static void ask_samplers()
{
    cudaArray_t floats = float_array(4, 4, 0), layers = float_array(4, 4, 3, cudaArrayLayered),
                bytes = array_of(8, cudaChannelFormatKindUnsigned),
                words = array_of(32, cudaChannelFormatKindSigned),
                halves = array_of(16, cudaChannelFormatKindFloat),
                fractions = array_of(8, cudaChannelFormatKindUnsignedNormalized8X1);
    ASK(try_texture(over(floats), sampler(1, 0, 0, 1)));
    ASK(try_texture(over(floats), sampler(1, 0, 2, 0)));
    ASK(try_texture(over(floats), sampler(0, 1)));
    ASK(try_texture(over(floats), sampler(2, 0)));
    ASK(try_texture(over(floats), sampler(0, 2)));
    ASK(try_texture(over(floats), sampler(0, 0, 4)));
    ASK(try_texture(over(halves), sampler(1, 0)));
    ASK(try_texture(over(halves), sampler(0, 1)));
    ASK(try_texture(over(bytes), sampler(1, 0)));
    ASK(try_texture(over(bytes), sampler(1, 1)));
    ASK(try_texture(over(words), sampler(0, 1)));
    ASK(try_texture(over(words), sampler(1, 0)));
    ASK(try_texture(over(fractions), sampler(0, 0)));
    ASK(try_texture(over(fractions), sampler(1, 0)));
    ASK(try_texture(over(fractions), sampler(1, 1)));
    ASK(try_view(floats, cudaResViewFormatFloat1, 4, 0, 0, 0));
    ASK(try_view(floats, cudaResViewFormatUnsignedChar4, 4, 0, 0, 0));
    ASK(try_view(floats, cudaResViewFormatNone, 4, 0, 0, 0));
    ASK(try_view(floats, cudaResViewFormatFloat2, 4, 0, 0, 0));
    ASK(try_view(floats, cudaResViewFormatFloat1, 3, 0, 0, 0));
    ASK(try_view(layers, cudaResViewFormatFloat1, 4, 3, 1, 2));
    ASK(try_view(layers, cudaResViewFormatFloat1, 4, 3, 1, 3));
    ASK(try_view(layers, cudaResViewFormatFloat1, 4, 3, 2, 1));
}

static void tell_limits()
{
    cudaDeviceProp device;
    MUST(cudaGetDeviceProperties(&device, 0));
    char answer[400];
    /* CUDA 12 has one more member between these two. */
    int limits[37], length = snprintf(answer, sizeof answer, "%d ", device.maxTexture1DMipmap);
    memcpy(limits, (const char *)&device + offsetof(cudaDeviceProp, maxTexture2D), sizeof limits);
    for (const int limit : limits)
        length += snprintf(answer + length, sizeof answer - length, "%d ", limit);
    snprintf(answer + length, sizeof answer - length, "%d", device.maxTexture1D);
    probe_answer("the limits of textures and surfaces", answer);
}

void probe_textures()
{
    cudaTextureObject_t texture = 0;
    cudaSurfaceObject_t surface = 0;
    cudaResourceDesc resource = over(float_array(4, 4, 0)), found;
    cudaResourceViewDesc view;
    const cudaTextureDesc how = {};
    tell_limits();
    ask_resources();
    ask_samplers();
    ASK(cudaCreateTextureObject(nullptr, &resource, &how, nullptr));
    ASK(cudaCreateTextureObject(&texture, nullptr, &how, nullptr));
    ASK(cudaCreateTextureObject(&texture, &resource, nullptr, nullptr));
    ASK(cudaCreateTextureObject(&texture, &resource, &how, nullptr));
    ASK(cudaGetTextureObjectResourceDesc(&found, texture));
    TELL(found.res.array.array == resource.res.array.array);
    ASK(cudaGetTextureObjectResourceViewDesc(&view, texture));
    ASK(cudaGetTextureObjectResourceDesc(&found, 0));
    ASK(cudaDestroyTextureObject(texture));
    ASK(cudaDestroyTextureObject(texture));
    ASK(cudaDestroyTextureObject(0));

    ASK(cudaCreateSurfaceObject(&surface, &resource));
    ASK(cudaCreateSurfaceObject(nullptr, &resource));
    ASK(cudaCreateSurfaceObject(&surface, nullptr));
    resource = over(nullptr);
    ASK(cudaCreateSurfaceObject(&surface, &resource));
    resource = over(zeroed_words(), BYTES);
    ASK(cudaCreateSurfaceObject(&surface, &resource));
    resource = over(zeroed_words(), 8, 4, 32);
    ASK(cudaCreateSurfaceObject(&surface, &resource));
    resource = over(float_array(4, 4, 0, cudaArraySurfaceLoadStore));
    ASK(cudaCreateSurfaceObject(&surface, &resource));
    ASK(cudaGetSurfaceObjectResourceDesc(&found, surface));
    ASK(cudaCreateTextureObject(&texture, &resource, &how, nullptr));
    ASK(cudaFreeArray(resource.res.array.array));
    ASK(cudaDestroyTextureObject(texture));
    ASK(cudaDestroySurfaceObject(surface));
    ASK(cudaDestroySurfaceObject(surface));
    ASK(cudaDestroySurfaceObject(0));
}

static __global__ void write_surface(cudaSurfaceObject_t surface, int x)
{
    surf2Dwrite(1.0F, surface, x, 0);
}

static void ask_surface_write(int x)
{
    cudaSurfaceObject_t surface = 0;
    const cudaResourceDesc resource = over(float_array(4, 4, 0, cudaArraySurfaceLoadStore));
    MUST(cudaCreateSurfaceObject(&surface, &resource));
    LAUNCH(write_surface<<<1, 1>>>(surface, x));
    ASK(cudaDeviceSynchronize());
}

void probe_outside_surface()
{
    ask_surface_write(16);
}

void probe_misaligned_surface()
{
    ask_surface_write(2);
}
