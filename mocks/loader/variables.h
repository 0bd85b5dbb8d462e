/* The variables that lead a process to the mock, beside LOCKSTEP_MOCK_*. Each is a list, and the
 * first item is Lockstep's. */
#pragma once

typedef enum {
    LK_VARIABLE_AUDIT,
    LK_VARIABLE_PRELOAD,
    LK_VARIABLE_LIBRARY_PATH,
    LK_VARIABLE_ASAN,
    LK_VARIABLE_PYTHON_PATH,
    LK_VARIABLE_PYCUDA,
    LK_VARIABLE_NVCC,
    LK_VARIABLE_KOKKOS,
    LK_VARIABLE_NVTX,
    LK_VARIABLE_INJECTION, /* only on a real GPU */
    LK_VARIABLES
} lk_variable;

static const struct {
    const char *name;
    char separator; /* 0 for a single item, which the program may replace */
} lk_variables[LK_VARIABLES] = {
    [LK_VARIABLE_AUDIT] = {"LD_AUDIT", ':'},
    [LK_VARIABLE_PRELOAD] = {"LD_PRELOAD", ':'},
    [LK_VARIABLE_LIBRARY_PATH] = {"LD_LIBRARY_PATH", ':'},
    [LK_VARIABLE_ASAN] = {"ASAN_OPTIONS", ':'},
    [LK_VARIABLE_PYTHON_PATH] = {"PYTHONPATH", ':'},
    [LK_VARIABLE_PYCUDA] = {"PYCUDA_DEFAULT_NVCC_FLAGS", ' '},
    [LK_VARIABLE_NVCC] = {"NVCC_APPEND_FLAGS", ' '},
    [LK_VARIABLE_KOKKOS] = {"KOKKOS_TOOLS_LIBS", 0},
    [LK_VARIABLE_NVTX] = {"NVTX_INJECTION64_PATH", 0},
    [LK_VARIABLE_INJECTION] = {"CUDA_INJECTION64_PATH", 0},
};
