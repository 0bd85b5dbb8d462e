/* A CUDA kernel of your own for `lockstep bench euler`, on the Runtime API:
 *
 *     nvcc -O3 -fmad=false -shared -Xcompiler -fPIC -cudart shared \
 *          $(pkg-config --cflags lockstep) device.cu -o device.so
 *     lockstep bench euler --kernels device.so --variants my-device,resident
 *
 * The benchmark has made the chosen GPU's primary context current, so the runtime uses that one. */
#include "volume.h"

enum { PATCHES, INPUT, OUTPUT, EIGENVALUES, BUFFERS };

struct buffer {
    void *host, *d_copy;
    size_t bytes;
};

/* One warp a patch. */
static __global__ void my_kernel(int size, const lk_euler_patch *d_patches, const double *d_input,
                                 double *d_output, double *d_eigenvalues)
{
    double largest = update_volumes(size, blockIdx.x, d_patches[blockIdx.x], (int)threadIdx.x, 32,
                                    d_input, d_output);
    for (int distance = 16; distance > 0; distance /= 2)
        largest = lk_euler_max(largest, __shfl_xor_sync(0xffffffffU, largest, distance));
    if (threadIdx.x == 0)
        d_eigenvalues[blockIdx.x] = largest;
}

static lk_status checked(cudaError_t result, lk_error *err)
{
    if (result == cudaSuccess)
        return LK_OK;
    snprintf(err->message, sizeof err->message, "%s", cudaGetErrorString(result));
    return LK_ERR_DEVICE;
}

static buffer buffer_of(const lk_array *array)
{
    size_t bytes = sizeof(double);
    for (int axis = 0; axis < array->rank; axis++)
        bytes *= array->shape[axis];
    return {array->data, nullptr, bytes};
}

static lk_status allocate(lk_euler_call *call, lk_error *err)
{
    const lk_euler_batch *batch = call->batch;
    LK_TRY(accept_shape(batch->shape, err));
    buffer *buffers = static_cast<buffer *>(call->context);
    buffers[PATCHES] = {batch->patches, nullptr, batch->count * sizeof *batch->patches};
    buffers[INPUT] = buffer_of(batch->input);
    buffers[OUTPUT] = buffer_of(batch->output);
    buffers[EIGENVALUES] = buffer_of(batch->eigenvalues);
    for (buffer *b = buffers; b < buffers + BUFFERS; b++)
        LK_TRY(checked(cudaMalloc(&b->d_copy, b->bytes), err));
    return LK_OK;
}

/* The results go up too. They are NaN, so that one sample cannot pass on what the last one left. */
static lk_status upload(lk_euler_call *call, lk_error *err)
{
    const buffer *buffers = static_cast<buffer *>(call->context);
    for (const buffer *b = buffers; b < buffers + BUFFERS; b++)
        LK_TRY(checked(cudaMemcpy(b->d_copy, b->host, b->bytes, cudaMemcpyHostToDevice), err));
    return checked(cudaDeviceSynchronize(), err);
}

static lk_status update(lk_euler_call *call, lk_error *err)
{
    const buffer *buffers = static_cast<buffer *>(call->context);
    my_kernel<<<(unsigned)call->batch->count, 32>>>(
        call->batch->shape.patch_size, static_cast<lk_euler_patch *>(buffers[PATCHES].d_copy),
        static_cast<double *>(buffers[INPUT].d_copy), static_cast<double *>(buffers[OUTPUT].d_copy),
        static_cast<double *>(buffers[EIGENVALUES].d_copy));
    LK_TRY(checked(cudaGetLastError(), err));
    return checked(cudaDeviceSynchronize(), err);
}

static lk_status download(lk_euler_call *call, lk_error *err)
{
    const buffer *buffers = static_cast<buffer *>(call->context);
    for (const buffer *b = buffers + OUTPUT; b < buffers + BUFFERS; b++)
        LK_TRY(checked(cudaMemcpy(b->host, b->d_copy, b->bytes, cudaMemcpyDeviceToHost), err));
    return LK_OK;
}

static void release(lk_euler_call *call)
{
    buffer *buffers = static_cast<buffer *>(call->context);
    for (buffer *b = buffers; b < buffers + BUFFERS; b++) {
        cudaFree(b->d_copy);
        b->d_copy = nullptr;
    }
}

static buffer my_buffers[BUFFERS];

const lk_euler_kernel lockstep_euler_kernels_v1[] = {
    {"my-device", LK_EULER_AOS, true, my_buffers, allocate, upload, update, download, release}, {}};
