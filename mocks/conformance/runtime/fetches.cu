/* Seeded fetches from textures and surfaces of every kind. Each answer is a checksum of the bits.
 */
#include "probe.cuh"

#include <cmath>
#include <stdint.h>

enum { FETCHES = 512, MOST_BYTES = 4 * 140000 };

enum way {
    LINEAR,
    ROW,
    PITCHED,
    PLANE,
    BOX,
    ROWS,
    PLANES,
    CUBES,
    GATHER,
    LEVELS,
    BOX_LEVELS,
    WAYS
};

static const struct {
    const char *name;
    cudaExtent extent;
    unsigned flags;
} ways[WAYS] = {{"linear", {77, 0, 0}, 0},
                {"1D", {37, 0, 0}, 0},
                {"pitched", {11, 7, 0}, 0},
                {"2D", {11, 7, 0}, 0},
                {"3D", {6, 5, 7}, 0},
                {"1D layered", {13, 0, 3}, cudaArrayLayered},
                {"2D layered", {6, 5, 3}, cudaArrayLayered},
                {"layered cubemap", {4, 4, 12}, cudaArrayLayered | cudaArrayCubemap},
                {"gather", {11, 7, 0}, cudaArrayTextureGather},
                {"2D mipmap", {13, 10, 0}, 0},
                {"3D mipmap", {9, 8, 5}, 0}};

static __global__ void fetch(cudaTextureObject_t t, way how, const float4 *d_places, uint4 *d_out)
{
    const float4 p = d_places[threadIdx.x];
    const int layer = (int)p.w;
    d_out[threadIdx.x] = how == LINEAR   ? tex1Dfetch<uint4>(t, (int)p.x)
                         : how == ROW    ? tex1D<uint4>(t, p.x)
                         : how <= PLANE  ? tex2D<uint4>(t, p.x, p.y)
                         : how == BOX    ? tex3D<uint4>(t, p.x, p.y, p.z)
                         : how == ROWS   ? tex1DLayered<uint4>(t, p.x, layer)
                         : how == PLANES ? tex2DLayered<uint4>(t, p.x, p.y, layer)
                         : how == CUBES  ? texCubemapLayered<uint4>(t, p.x, p.y, p.z, layer)
                         : how == GATHER ? tex2Dgather<uint4>(t, p.x, p.y, 1)
                         : how == LEVELS ? tex2DLod<uint4>(t, p.x, p.y, p.w)
                                         : tex3DLod<uint4>(t, p.x, p.y, p.z, p.w);
}

static uint64_t seed;

static uint32_t next()
{
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(seed >> 32);
}

static float between(float low, float high)
{
    return (float)(low + (double)(high - low) * next() / 4294967296.0);
}

/* One in eight is odd, and one in four is within a last bit of where a weight or a texel changes.
 */
static float coordinate(size_t size, bool normalized)
{
    static const float odd[] = {0, -1e-40F, -1e-9F, 1, 1e6F, -3e9F, INFINITY, -INFINITY, NAN};
    const unsigned choice = next() % 8;
    const double texels =
        choice < 3 ? (double)(next() % (512 * size)) / 512 : between(-1.2F, 2.2F) * (double)size;
    const float value = (float)(normalized ? texels / (double)size : texels);
    return choice == 7   ? odd[next() % (sizeof odd / sizeof *odd)]
           : choice == 0 ? nextafterf(value, -1)
                         : value;
}

/* Floats of some 24 binades, and now and then any bits, a subnormal number or an infinity. */
static void *texels_of(cudaChannelFormatDesc format, size_t bytes)
{
    static uint32_t words[MOST_BYTES / 4];
    for (size_t i = 0; i < (bytes + 3) / 4; i++) {
        const unsigned choice = format.f == cudaChannelFormatKindFloat ? next() % 64 : 0;
        const uint32_t bits = next(), infinity = format.x == 16 ? 0x7c00 : 0x7f800000;
        words[i] = choice == 0      ? bits
                   : choice == 1    ? bits & 0x80ffffff
                   : choice == 2    ? (bits & 0x80000000) | infinity
                   : format.x == 16 ? bits & 0xdfffbfff
                                    : (bits & 0x807fffff) | (115 + next() % 24) << 23;
    }
    return words;
}

static size_t texel_bytes(cudaChannelFormatDesc format)
{
    return (size_t)(format.x + format.y + format.z + format.w) / 8;
}

static cudaMemcpy3DParms whole_of(cudaArray_t array, cudaChannelFormatDesc *format)
{
    cudaExtent e = {};
    MUST(cudaArrayGetInfo(format, &e, nullptr, array));
    e = {e.width, e.height ? e.height : 1, e.depth ? e.depth : 1};
    const size_t pitch = e.width * texel_bytes(*format);
    return {nullptr,
            {},
            {texels_of(*format, pitch * e.height * e.depth), pitch, e.width, e.height},
            array,
            {},
            {},
            e,
            cudaMemcpyDefault};
}

static void fill(cudaArray_t array)
{
    cudaChannelFormatDesc format;
    const cudaMemcpy3DParms copy = whole_of(array, &format);
    MUST(cudaMemcpy3D(&copy));
}

static cudaResourceDesc make_resource(way how, cudaChannelFormatDesc format, cudaExtent extent)
{
    cudaResourceDesc r = {};
    cudaArray_t level = nullptr;
    if (how == LINEAR || how == PITCHED) {
        void *d_texels = zeroed_words();
        MUST(cudaMemcpy(d_texels, texels_of(format, BYTES), BYTES, cudaMemcpyHostToDevice));
        r.resType = how == LINEAR ? cudaResourceTypeLinear : cudaResourceTypePitch2D;
        if (how == LINEAR)
            r.res.linear = {d_texels, format, extent.width * texel_bytes(format)};
        else
            r.res.pitch2D = {d_texels, format, extent.width, extent.height, 224};
    } else if (how >= LEVELS) {
        r.resType = cudaResourceTypeMipmappedArray;
        MUST(cudaMallocMipmappedArray(&r.res.mipmap.mipmap, &format, extent, 4));
        for (unsigned i = 0; i < 4; i++) {
            MUST(cudaGetMipmappedArrayLevel(&level, r.res.mipmap.mipmap, i));
            fill(level);
        }
    } else {
        MUST(cudaMalloc3DArray(&r.res.array.array, &format, extent, ways[how].flags));
        fill(r.res.array.array);
    }
    return r;
}

static uint32_t checksum(uint32_t sum, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        sum = (sum ^ ((const unsigned char *)bytes)[i]) * 16777619U;
    return sum;
}

static float4 *d_places;
static uint4 *d_results;

static uint32_t checksum_of_results(uint32_t sum)
{
    static uint4 results[FETCHES];
    MUST(cudaMemcpy(results, d_results, sizeof results, cudaMemcpyDeviceToHost));
    return checksum(sum, results, sizeof results);
}

/* A cubemap's directions are such that the GPU's approximate reciprocal is exact. */
static void place_fetches(way how, cudaExtent e, bool normalized)
{
    static float4 places[FETCHES];
    for (float4 &p : places) {
        p = {coordinate(e.width, normalized && how != LINEAR),
             coordinate(e.height ? e.height : 1, normalized),
             coordinate(e.depth ? e.depth : 1, normalized), between(-1.5F, 4.5F)};
        if (how == CUBES) {
            p = {between(-2, 2), between(-2, 2), between(-2, 2), p.w};
            const unsigned face = next() % 6;
            (face < 2 ? p.x : face < 4 ? p.y : p.z) = face % 2 ? -2 : 2;
        }
    }
    MUST(cudaMemcpy(d_places, places, sizeof places, cudaMemcpyHostToDevice));
}

/* Over every address mode, with both kinds of coordinates. */
static uint32_t sample(way how, const cudaResourceDesc &resource, cudaExtent extent, bool filters,
                       bool fractions)
{
    uint32_t sum = 0;
    for (int variant = 0; variant < 8; variant++) {
        cudaTextureDesc d = {};
        for (int axis = 0; axis < 3; axis++)
            d.addressMode[axis] =
                (cudaTextureAddressMode)((variant + axis * (variant / 4 + 1)) % 4);
        for (float &part : d.borderColor)
            part = between(-1.1F, 1.1F);
        d.normalizedCoords = variant < 4 || how >= LEVELS;
        d.filterMode = filters ? cudaFilterModeLinear : cudaFilterModePoint;
        d.readMode = fractions ? cudaReadModeNormalizedFloat : cudaReadModeElementType;
        d.mipmapFilterMode = variant % 2 ? d.filterMode : cudaFilterModePoint;
        d.mipmapLevelBias = variant < 4 ? 0 : 0.3F;
        d.maxMipmapLevelClamp = variant < 4 ? 3 : 2.6F;
        cudaTextureObject_t texture = 0;
        MUST(cudaCreateTextureObject(&texture, &resource, &d, nullptr));
        place_fetches(how, extent, d.normalizedCoords);
        fetch<<<1, FETCHES>>>(texture, how, d_places, d_results);
        sum = checksum_of_results(sum);
        MUST(cudaDestroyTextureObject(texture));
    }
    return sum;
}

static void tell_sum(uint32_t sum, const char *what, cudaExtent e, cudaChannelFormatDesc format,
                     const char *how)
{
    char query[96], answer[16];
    snprintf(query, sizeof query, "%s, %zu x %zu x %zu, %d x %c%d, %s", what, e.width, e.height,
             e.depth, (int)texel_bytes(format) * 8 / format.x, "suf"[format.f], format.x, how);
    snprintf(answer, sizeof answer, "%08x", sum);
    probe_answer(query, answer);
}

static void ask_texture(way how, cudaChannelFormatDesc format, cudaExtent extent)
{
    const cudaResourceDesc resource = make_resource(how, format, extent);
    const bool floats = format.f == cudaChannelFormatKindFloat, small = !floats && format.x < 32;
    const char *name = ways[how].name;
    tell_sum(sample(how, resource, extent, false, false), name, extent, format, "nearest");
    if (small)
        tell_sum(sample(how, resource, extent, false, true), name, extent, format, "fractions");
    if (small || floats)
        tell_sum(sample(how, resource, extent, true, small), name, extent, format, "filtered");
}

static void start(uint64_t first_seed)
{
    seed = first_seed;
    MUST(cudaMalloc(&d_places, FETCHES * sizeof *d_places));
    MUST(cudaMalloc(&d_results, FETCHES * sizeof *d_results));
}

void probe_fetches()
{
    start(1);
    for (int how = 0; how < WAYS; how++)
        for (int kind = 0; kind <= cudaChannelFormatKindFloat; kind++)
            for (int bits = kind == cudaChannelFormatKindFloat ? 16 : 8; bits <= 32; bits *= 2)
                ask_texture(
                    (way)how,
                    channels(bits, 1 << (how + kind + bits / 16) % 3, (cudaChannelFormatKind)kind),
                    ways[how].extent);
    static const size_t widths[] = {1, 8191, 8193, 32767, 32769, 131071};
    for (const size_t width : widths)
        ask_texture(ROW, one_float, {width, 0, 0});
    ask_texture(PLANE, one_float, {9001, 7, 0});
    ask_texture(PLANE, one_float, {3, 40001, 0});
    ask_texture(BOX, one_float, {3, 5, 8193});
}

/* Reads anywhere, and writes where no other thread does. */
template <typename T, cudaSurfaceBoundaryMode mode>
static __global__ void transfer(cudaSurfaceObject_t from, cudaSurfaceObject_t to, way how,
                                uint4 *d_out)
{
    const int i = (int)threadIdx.x, x = (i % 16 - 2) * (int)sizeof(T), y = i / 16 % 8 - 1,
              z = i / 128 * 3 - 1;
    const cudaSurfaceBoundaryMode zero = cudaBoundaryModeZero;
    const T value = how == ROW     ? surf1Dread<T>(from, x, mode)
                    : how == PLANE ? surf2Dread<T>(from, x, y, mode)
                    : how == BOX   ? surf3Dread<T>(from, x, y, z, mode)
                    : how == ROWS  ? surf1DLayeredread<T>(from, x, y, mode)
                                   : surf2DLayeredread<T>(from, x, y, z, mode);
    if (how == ROW && i < 16)
        surf1Dwrite(value, to, x - (int)sizeof(T), zero);
    else if (how == PLANE && i < 128)
        surf2Dwrite(value, to, x, y - 1, zero);
    else if (how == BOX)
        surf3Dwrite(value, to, x, y, z - 1, zero);
    else if (how == ROWS && i < 128)
        surf1DLayeredwrite(value, to, x, y - 1, zero);
    else if (how == PLANES || how == CUBES)
        surf2DLayeredwrite(value, to, x, y, z - 1, zero);
    uint4 out = {};
    memcpy(&out, &value, sizeof value);
    if (sizeof value < 12) {
        asm("suq.width.b32 %0, [%1];" : "=r"(out.z) : "l"(from));
        asm("suq.depth.b32 %0, [%1];" : "=r"(out.w) : "l"(from));
    }
    d_out[i] = out;
}

template <typename T> static void ask_surface(way how, cudaChannelFormatDesc format)
{
    cudaSurfaceObject_t surfaces[2] = {};
    cudaResourceDesc r = {};
    for (cudaSurfaceObject_t &surface : surfaces) {
        MUST(cudaMalloc3DArray(&r.res.array.array, &format, ways[how].extent,
                               ways[how].flags | cudaArraySurfaceLoadStore));
        fill(r.res.array.array);
        MUST(cudaCreateSurfaceObject(&surface, &r));
    }
    transfer<T, cudaBoundaryModeZero><<<1, FETCHES>>>(surfaces[0], surfaces[1], how, d_results);
    uint32_t sum = checksum_of_results(0);
    transfer<T, cudaBoundaryModeClamp><<<1, FETCHES>>>(surfaces[0], surfaces[1], how, d_results);
    sum = checksum_of_results(sum);
    const cudaMemcpy3DParms up = whole_of(r.res.array.array, &format);
    const cudaMemcpy3DParms down = {up.dstArray, {},        {},        nullptr,
                                    {},          up.srcPtr, up.extent, up.kind};
    MUST(cudaMemcpy3D(&down));
    sum = checksum(sum, up.srcPtr.ptr, up.srcPtr.pitch * up.extent.height * up.extent.depth);
    char size[24];
    snprintf(size, sizeof size, "by %zu bytes", sizeof(T));
    tell_sum(sum, ways[how].name, ways[how].extent, format, size);
}

void probe_surfaces()
{
    static const way of_surfaces[] = {ROW, PLANE, BOX, ROWS, PLANES, CUBES};
    start(2);
    for (const way how : of_surfaces) {
        ask_surface<unsigned char>(how, channels(8, 1, cudaChannelFormatKindUnsigned));
        ask_surface<float>(how, channels(16, 1, cudaChannelFormatKindSigned));
        ask_surface<uint4>(how, channels(32, 4, cudaChannelFormatKindFloat));
    }
}
