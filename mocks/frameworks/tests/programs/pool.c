/* The compiled part of a Python package, for like_packages.py. It keeps what it allocates. */
#include <cuda_runtime_api.h>

__attribute__((visibility("default"))) void *pool_take(size_t bytes);

void *pool_take(size_t bytes)
{
    void *memory = NULL;
    return cudaMalloc(&memory, bytes) == cudaSuccess ? memory : NULL;
}

__attribute__((visibility("default"))) int pool_unpin(void);

/* Never pinned. */
int pool_unpin(void)
{
    static int word;
    return cudaHostUnregister(&word) != cudaSuccess;
}
