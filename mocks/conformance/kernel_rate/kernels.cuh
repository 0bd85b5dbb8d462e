/* Kernels of the kinds that solvers have, each followed by its loop. */
#pragma once

#include <cmath>

constexpr int CELLS = 1 << 21, THREADS = 256, WIDTH = 1024, SIDE = 128, ORDER = 256, TILE = 16,
              ROW_LENGTH = 16, BODIES = 2048;

/* Each has `n` elements. An index is below n / ROW_LENGTH, and near its own place divided by that.
 */
template <class T> struct arrays {
    T *__restrict__ out;
    const T *__restrict__ a, *__restrict__ b;
    const int *__restrict__ index;
    int n, width;
    void *work; /* four elements for each, which start unwritten */
};

#define KERNEL(name) template <class T> __global__ void name(const arrays<T> v)
#define LOOP(name) template <class T> void name##_loop(const arrays<T> v)

static __device__ inline int cell()
{
    return static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
}
static __device__ inline int row()
{
    return static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y);
}

static __device__ inline int threads_in_grid()
{
    return static_cast<int>(gridDim.x * blockDim.x);
}

/* A kernel with a thread for each of `count` elements. */
#define POINTWISE(name, count, statement)                                                          \
    KERNEL(name)                                                                                   \
    {                                                                                              \
        const int i = cell();                                                                      \
        if (i < (count)) {                                                                         \
            statement;                                                                             \
        }                                                                                          \
    }                                                                                              \
    LOOP(name)                                                                                     \
    {                                                                                              \
        for (int i = 0; i < (count); i++) {                                                        \
            statement;                                                                             \
        }                                                                                          \
    }

template <class T> struct particle {
    T x, y, z;
};

template <class T> __host__ __device__ void push(const arrays<T> &v, int i)
{
    const particle<T> at = reinterpret_cast<const particle<T> *>(v.a)[i],
                      speed = reinterpret_cast<const particle<T> *>(v.b)[i];
    reinterpret_cast<particle<T> *>(v.out)[i] = {at.x + speed.x / 8, at.y + speed.y / 8,
                                                 at.z + speed.z / 8};
}

template <class T> __host__ __device__ T row_product(const arrays<T> &v, int i)
{
    T sum = 0;
    for (int k = i * ROW_LENGTH, end = k + ROW_LENGTH - v.index[k] % 4; k < end; k++)
        sum += v.a[k] * v.b[v.index[k]];
    return sum;
}

template <class T> __host__ __device__ T flux(T left, T right)
{
    if (left > right)
        return left + right > 1 ? left * left / 2 : right * right / 2;
    return std::sqrt(left * right) / (left + right);
}

template <class T> __host__ __device__ T pull(const arrays<T> &v, int i)
{
    T sum = 0;
    for (int j = 0; j < BODIES; j++) {
        const T x = v.a[j] - v.a[i], y = v.b[j] - v.b[i], square = x * x + y * y + 1;
        sum += x / (square * std::sqrt(square));
    }
    return sum;
}

POINTWISE(triad, v.n, v.out[i] = v.a[i] + 3 * v.b[i])
POINTWISE(in_place, v.n, v.out[i] += 3 * v.a[i])
POINTWISE(structures, v.n / 3, push(v, i))
POINTWISE(gather, v.n, v.out[i] = v.a[v.index[i]] * v.b[i])
POINTWISE(sparse, v.n / ROW_LENGTH, v.out[i] = row_product(v, i))
POINTWISE(exp_and_pow, v.n / 4, v.out[i] = std::exp(v.a[i]) * std::pow(v.b[i], v.a[i]))
POINTWISE(branches, v.n - 1, v.out[i] = flux(v.a[i], v.a[i + 1]))
POINTWISE(bodies, v.n / WIDTH, v.out[i] = pull(v, i))

/* A flat launch finds its row by a division. */
template <class T> __host__ __device__ void smooth(const arrays<T> &v, int x, int y)
{
    const int i = y * v.width + x;
    if (x > 0 && x < v.width - 1 && y > 0 && y < v.n / v.width - 1)
        v.out[i] =
            v.a[i] + v.b[i] * (v.a[i - 1] + v.a[i + 1] + v.a[i - v.width] + v.a[i + v.width]);
}

KERNEL(flat_stencil)
{
    smooth(v, cell() % v.width, cell() / v.width);
}

LOOP(flat_stencil)
{
    for (int y = 1; y < v.n / v.width - 1; y++)
        for (int x = 1; x < v.width - 1; x++)
            smooth(v, x, y);
}

#define FIVE_POINTS (v.a[i - 1] + v.a[i + 1] + v.a[i - WIDTH] + v.a[i + WIDTH] - 4 * v.a[i])

KERNEL(stencil_2d)
{
    const int x = cell(), y = row(), i = y * WIDTH + x;
    if (x > 0 && x < WIDTH - 1 && y > 0 && y < v.n / WIDTH - 1)
        v.out[i] = FIVE_POINTS;
}

LOOP(stencil_2d)
{
    for (int y = 1; y < v.n / WIDTH - 1; y++)
        for (int i = y * WIDTH + 1; i < (y + 1) * WIDTH - 1; i++)
            v.out[i] = FIVE_POINTS;
}

#define SEVEN_POINTS                                                                               \
    (v.a[i - 1] + v.a[i + 1] + v.a[i - SIDE] + v.a[i + SIDE] + v.a[i - SIDE * SIDE] +              \
     v.a[i + SIDE * SIDE] - 6 * v.a[i])

KERNEL(stencil_3d)
{
    const int x = cell(), y = row(), z = static_cast<int>(blockIdx.z),
              i = (z * SIDE + y) * SIDE + x;
    if (x > 0 && x < SIDE - 1 && y > 0 && y < SIDE - 1 && z > 0 && z < v.n / (SIDE * SIDE) - 1)
        v.out[i] = SEVEN_POINTS;
}

LOOP(stencil_3d)
{
    for (int z = 1; z < v.n / (SIDE * SIDE) - 1; z++)
        for (int y = 1; y < SIDE - 1; y++)
            for (int i = (z * SIDE + y) * SIDE + 1, end = i + SIDE - 2; i < end; i++)
                v.out[i] = SEVEN_POINTS;
}

KERNEL(transpose)
{
    __shared__ T tile[TILE][TILE + 1];
    tile[threadIdx.y][threadIdx.x] = v.a[row() * WIDTH + cell()];
    __syncthreads();
    v.out[(blockIdx.x * TILE + threadIdx.y) * (v.n / WIDTH) + blockIdx.y * TILE + threadIdx.x] =
        tile[threadIdx.x][threadIdx.y];
}

LOOP(transpose)
{
    const int height = v.n / WIDTH;
    for (int top = 0; top < height; top += TILE)
        for (int x = 0; x < WIDTH; x++)
            for (int y = top; y < top + TILE; y++)
                v.out[x * height + y] = v.a[y * WIDTH + x];
}

KERNEL(block_sum)
{
    __shared__ T part[THREADS];
    part[threadIdx.x] = v.a[cell()] * v.b[cell()];
    __syncthreads();
    for (unsigned gap = THREADS / 2; gap > 0; gap /= 2) {
        if (threadIdx.x < gap)
            part[threadIdx.x] += part[threadIdx.x + gap];
        __syncthreads();
    }
    if (threadIdx.x == 0)
        v.out[blockIdx.x] = part[0];
}

template <class T, int Group> void sum_groups(const arrays<T> v)
{
    for (int group = 0; group < v.n / Group; group++) {
        T sum = 0;
        for (int i = group * Group; i < (group + 1) * Group; i++)
            sum += v.a[i] * v.b[i];
        v.out[group] = sum;
    }
}

KERNEL(warp_sum)
{
    T sum = v.a[cell()] * v.b[cell()];
    for (int gap = 16; gap > 0; gap /= 2)
        sum += __shfl_down_sync(~0U, sum, gap);
    if (threadIdx.x % 32 == 0)
        v.out[cell() / 32] = sum;
}

/* A tall matrix times a square one. */
KERNEL(product)
{
    __shared__ T left[TILE][TILE], right[TILE][TILE];
    T sum = 0;
    for (int start = 0; start < ORDER; start += TILE) {
        left[threadIdx.y][threadIdx.x] = v.a[row() * ORDER + start + threadIdx.x];
        right[threadIdx.y][threadIdx.x] = v.b[(start + threadIdx.y) * ORDER + cell()];
        __syncthreads();
        for (int k = 0; k < TILE; k++)
            sum += left[threadIdx.y][k] * right[k][threadIdx.x];
        __syncthreads();
    }
    v.out[row() * ORDER + cell()] = sum;
}

LOOP(product)
{
    for (int y = 0; y < v.n / CELLS * ORDER; y++) {
        for (int x = 0; x < ORDER; x++)
            v.out[y * ORDER + x] = 0;
        for (int k = 0; k < ORDER; k++)
            for (int x = 0; x < ORDER; x++)
                v.out[y * ORDER + x] += v.a[y * ORDER + k] * v.b[k * ORDER + x];
    }
}

KERNEL(scatter)
{
    atomicAdd(&v.out[v.index[cell()]], v.a[cell()]);
}

LOOP(scatter)
{
    for (int i = 0; i < v.n; i++)
        v.out[v.index[i]] += v.a[i];
}
