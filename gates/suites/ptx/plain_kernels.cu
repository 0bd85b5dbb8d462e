/* Kernels in the language alone, as solver authors write them. */
#include "kernel.cuh"

#include <cuda_fp16.h>

/* Functions that the toolkit builds from exact instructions. Block by block. */
template <typename Real> static __device__ Real exact_function(Real x, Real y)
{
    int exponent = 0;
    switch (blockIdx.x) {
    case 0:
        return sin(x);
    case 1:
        return cos(x * Real(1e18)); /* the long argument reduction, in local memory */
    case 2:
        return sqrt(fabs(x)) / y;
    case 3:
        return floor(x) + ceil(y) * rint(x * y) - trunc(y) * round(x);
    case 4:
        return frexp(x, &exponent) * Real(exponent);
    case 5:
        return nextafter(fmin(x, y), fmax(x, y));
    case 6:
        return sinpi(x) * cospi(y);
    default:
        return copysign(fdim(x, y), y) + Real(llrint(x * Real(1e6)));
    }
}

KERNEL(exact_functions)
{
    const unsigned i = thread_number();
    const double x = 40 * fraction(in[i]) - 20, y = 3 * fraction(in[i + 1024]) - 1;
    out[i] = bits(exact_function(x, y));
    out[i + 1024] = bits(exact_function(static_cast<float>(x), static_cast<float>(y)));
    out[i + 2048] = bits(exp(x) * expm1(y));
}

/* For x in [0.05, 0.95) and y in [1, 9), where none of them is near a zero. */
template <typename Real> static __device__ Real approximate_function(Real x, Real y)
{
    switch (blockIdx.x) {
    case 0:
        return exp(x * y);
    case 1:
        return log(x);
    case 2:
        return log10(x);
    case 3:
        return log1p(y);
    case 4:
        return pow(x, y);
    case 5:
        return tan(x);
    case 6:
        return atan2(x, y);
    case 7:
        return acos(x);
    case 8:
        return tanh(x);
    case 9:
        return sinh(y);
    case 10:
        return cbrt(y);
    case 11:
        return hypot(x, y);
    case 12:
        return erfc(y);
    case 13:
        return tgamma(y);
    case 14:
        return rsqrt(y);
    default:
        return fmod(y * Real(1e9), x);
    }
}

KERNEL(approximate_functions)
{
    const unsigned i = thread_number();
    const double x = 0.9 * fraction(in[i]) + 0.05, y = 8 * fraction(in[i + 1024]) + 1;
    out[i] = bits(approximate_function(x, y));
    out[i + 512] =
        __float_as_uint(approximate_function(static_cast<float>(x), static_cast<float>(y)));
}

static __device__ __noinline__ void sort(unsigned *values, unsigned count)
{
    for (unsigned i = 1; i < count; i++) {
        const unsigned value = values[i];
        unsigned at = i;
        for (; at > 0 && values[at - 1] > value; at--)
            values[at] = values[at - 1];
        values[at] = value;
    }
}

KERNEL(local_arrays)
{
    const unsigned i = thread_number(), count = 1 + in[i] % 19;
    unsigned values[20];
    for (unsigned k = 0; k < count; k++)
        values[k] = static_cast<unsigned>(in[i + 7 * k]);
    sort(values, count);
    for (unsigned k = 0; k < count; k++)
        out[i] = out[i] * 31 + values[k];
}

struct state {
    double density;
    float velocity[3];
    char kind;
};

static __device__ __noinline__ state mirror(state cell, int axis)
{
    cell.velocity[axis] = -cell.velocity[axis];
    cell.kind++;
    return cell;
}

static __device__ __noinline__ word walk(word seed, unsigned depth)
{
    return depth < 2 ? seed : walk(seed >> 1, depth - 1) * 3 + walk(seed + depth, depth - 2);
}

static __device__ double square(double x)
{
    return x * x;
}
static __device__ double halve(double x)
{
    return x / 2;
}
static __device__ double root(double x)
{
    return sqrt(x);
}
__device__ double (*limiters[3])(double) = {square, halve, root};
__constant__ float weights[3] = {0.25F, 0.5F, 0.125F};

struct material {
    __device__ virtual double pressure(double density) const
    {
        return density;
    }
};

struct stiff_material : material {
    double stiffness = 7;
    __device__ double pressure(double density) const override
    {
        return stiffness * density;
    }
};

static __device__ __noinline__ double pressure(const material *of, double density)
{
    return of->pressure(density);
}

KERNEL(calls)
{
    const unsigned i = thread_number();
    const word seed = in[i];
    const material soft;
    const stiff_material stiff;
    const state cell =
        mirror({fraction(seed), {weights[seed % 3], 2, 3}, 'a'}, static_cast<int>(seed % 3));
    out[i] = walk(seed, seed % 7);
    out[i + 1024] =
        bits(limiters[seed % 3](cell.density) + cell.velocity[0] * cell.velocity[1] + cell.kind);
    out[i + 2048] = bits(pressure(seed & 8 ? &soft : &stiff, cell.density));
}

/* Every thread takes the lock, so lanes of one warp wait for each other too. */
KERNEL(spin_lock)
{
    while (atomicCAS(&out[0], 0, 1) != 0) {
    }
    __threadfence();
    *static_cast<volatile word *>(&out[1]) =
        *static_cast<volatile word *>(&out[1]) + in[thread_number()];
    __threadfence();
    atomicExch(&out[0], 0);
}

/* Each block waits for the one after it, which therefore has to start before it ends. */
KERNEL(waiting_blocks)
{
    volatile word *ready = out + 2048;
    const unsigned i = thread_number();
    const bool last = blockIdx.x + 1 == gridDim.x;
    while (!last && threadIdx.x == 0 && !ready[blockIdx.x + 1]) {
    }
    __threadfence();
    __syncthreads();
    out[i] = in[i] + (last ? 0 : __ldcg(&out[i + blockDim.x]));
    __threadfence();
    __syncthreads();
    if (threadIdx.x == 0)
        ready[blockIdx.x] = 1;
}

/* A sum in a fixed order, finished by whichever block ends last. */
KERNEL(reduction)
{
    extern __shared__ double partial[];
    __shared__ bool is_last;
    const unsigned t = threadIdx.x;
    partial[t] = fraction(in[thread_number()]);
    for (unsigned half = blockDim.x / 2; half >= 32; half /= 2) {
        __syncthreads();
        if (t < half)
            partial[t] += partial[t + half];
    }
    double sum = t < 32 ? partial[t] : 0;
    for (unsigned half = 16; half > 0; half /= 2)
        sum += __shfl_down_sync(~0U, sum, half);
    if (t == 0) {
        out[2 + blockIdx.x] = bits(sum);
        __threadfence();
        is_last = atomicAdd(&out[0], 1) + 1 == gridDim.x;
    }
    __syncthreads();
    for (unsigned block = 0; is_last && t == 0 && block < gridDim.x; block++)
        out[1] = bits(__longlong_as_double(static_cast<long long>(out[1])) +
                      __longlong_as_double(static_cast<long long>(__ldcg(&out[2 + block]))));
}

KERNEL(divergence)
{
    __shared__ unsigned histogram[16];
    const unsigned i = thread_number();
    word value = in[i] % 1000 + 1, steps = 0;
    if (threadIdx.x < 16)
        histogram[threadIdx.x] = 0;
    __syncthreads();
    for (; value != 1 && steps < 60; steps++)
        value = value % 2 ? 3 * value + 1 : value / 2;
    const unsigned odd = __ballot_sync(~0U, steps % 2 != 0);
    if (steps % 2)
        value += __shfl_sync(odd, steps, __ffs(static_cast<int>(odd)) - 1);
    else
        value += __match_any_sync(~odd, steps / 8);
    atomicAdd(&histogram[steps % 16], 1);
    const int long_runs = __syncthreads_count(steps == 60);
    out[i] = value * 1000003 + histogram[i % 16] * 1009 + long_runs;
}

KERNEL(vectors_and_halves)
{
    const unsigned i = thread_number();
    const uint4 packed = __ldg(reinterpret_cast<const uint4 *>(in) + i);
    const uchar4 bytes = reinterpret_cast<const uchar4 *>(in)[i];
    const __half2 a = __floats2half2_rn(static_cast<float>(packed.x % 999) / 7, bytes.y);
    const __half2 b = __hfma2(a, __lowhigh2highlow(a), __half2half2(__int2half_rz(bytes.w)));
    const unsigned __int128 wide =
        static_cast<unsigned __int128>(in[i]) * in[i + 1] / (packed.z | 1);
    reinterpret_cast<float4 *>(out)[i] = {__low2float(b), __high2float(b),
                                          __saturatef(static_cast<float>(bytes.x) / 99),
                                          __uint2float_rd(packed.w)};
    out[i + 2048] = static_cast<word>(wide >> 40) + __vabsdiffu4(packed.x, packed.y) +
                    __vaddss2(packed.z, packed.w);
}

KERNEL(heap)
{
    const unsigned i = thread_number(), count = 1 + in[i] % 5;
    word *values = new word[count];
    memcpy(values, in + i, count * sizeof(word));
    for (unsigned k = 0; k < count; k++)
        out[i] ^= values[k] >> k;
    delete[] values;
}
