/* The rim and the core of the plate are stepped side by side on two streams, as in a solver that
 * overlaps its halo exchange with its interior. */
#include "heat.h"

#include <cuda_runtime.h>

#define TRY(call)                                                                                  \
    do {                                                                                           \
        const cudaError_t status = (call);                                                         \
        if (status != cudaSuccess)                                                                 \
            return status;                                                                         \
    } while (0)

static const int BLOCK = 128;

__device__ static void step_cell(int n, int x, int y, const float *now, float *next)
{
    const float across = now[y * n + (x + n - 1) % n] + now[y * n + (x + 1) % n];
    const float along = now[(y + n - 1) % n * n + x] + now[(y + 1) % n * n + x];
    const float here = now[y * n + x];
    next[y * n + x] = here + HEAT_RATE * (across + along - 4.0F * here);
}

/* The first and the last row. */
extern "C" __global__ void heat_rim(int n, const float *now, float *next)
{
    const int i = (int)(blockIdx.x * blockDim.x + threadIdx.x);
    if (i < 2 * n)
        step_cell(n, i % n, i < n ? 0 : n - 1, now, next);
}

/* The rows between them. */
extern "C" __global__ void heat_core(int n, const float *now, float *next)
{
    const int i = (int)(blockIdx.x * blockDim.x + threadIdx.x);
    if (i < (n - 2) * n)
        step_cell(n, i % n, i / n + 1, now, next);
}

struct solver {
    float *d_now, *d_next;
    cudaStream_t core, rim;
    cudaEvent_t core_done, rim_done;
};

static cudaError_t create(solver *s, size_t bytes)
{
    TRY(cudaMalloc(&s->d_now, bytes));
    TRY(cudaMalloc(&s->d_next, bytes));
    TRY(cudaStreamCreateWithFlags(&s->core, cudaStreamNonBlocking));
    TRY(cudaStreamCreateWithFlags(&s->rim, cudaStreamNonBlocking));
    TRY(cudaEventCreateWithFlags(&s->core_done, cudaEventDisableTiming));
    return cudaEventCreateWithFlags(&s->rim_done, cudaEventDisableTiming);
}

static void destroy(solver *s)
{
    cudaFree(s->d_now);
    cudaFree(s->d_next);
    if (s->core)
        cudaStreamDestroy(s->core);
    if (s->rim)
        cudaStreamDestroy(s->rim);
    if (s->core_done)
        cudaEventDestroy(s->core_done);
    if (s->rim_done)
        cudaEventDestroy(s->rim_done);
}

static void swap_buffers(solver *s)
{
    float *const old = s->d_now;
    s->d_now = s->d_next;
    s->d_next = old;
}

/* Each part reads rows of the other, so each stream waits for the other between steps. */
static cudaError_t step(solver *s, int n)
{
    heat_rim<<<(2 * n + BLOCK - 1) / BLOCK, BLOCK, 0, s->rim>>>(n, s->d_now, s->d_next);
    TRY(cudaGetLastError());
    heat_core<<<(n * n + BLOCK - 1) / BLOCK, BLOCK, 0, s->core>>>(n, s->d_now, s->d_next);
    TRY(cudaGetLastError());
    TRY(cudaEventRecord(s->rim_done, s->rim));
    TRY(cudaEventRecord(s->core_done, s->core));
    TRY(cudaStreamWaitEvent(s->core, s->rim_done));
    TRY(cudaStreamWaitEvent(s->rim, s->core_done));
    swap_buffers(s);
    return cudaSuccess;
}

static cudaError_t solve(solver *s, float *plate, int n, int steps)
{
    const size_t bytes = sizeof(float) * (size_t)n * (size_t)n;
    TRY(create(s, bytes));
    TRY(cudaMemcpyAsync(s->d_now, plate, bytes, cudaMemcpyHostToDevice, s->core));
    TRY(cudaStreamSynchronize(s->core));
    for (int i = 0; i < steps; i++)
        TRY(step(s, n));
    TRY(cudaMemcpyAsync(plate, s->d_now, bytes, cudaMemcpyDeviceToHost, s->core));
    return cudaStreamSynchronize(s->core);
}

const char *heat_solve(float *plate, int n, int steps)
{
    solver s = {};
    const cudaError_t status = solve(&s, plate, n, steps);
    destroy(&s);
    return status == cudaSuccess ? nullptr : cudaGetErrorString(status);
}
