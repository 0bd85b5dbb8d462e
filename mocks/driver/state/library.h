/* Libraries: modules that belong to no context, and are loaded into each at its first use. */
#pragma once

#include "driver/state/module.h"

typedef struct lk_library lk_library;

typedef struct {
    lk_object object;
    lk_library *owner;
    lk_ptx_kernel *code; /* in the catalogue */
    CUfunction latest;   /* its instance in the context that used it last */
    lk_function_settings settings[LK_MAX_DEVICES];
} lk_library_kernel;

struct lk_library {
    lk_object object;
    lk_device_code source;
    lk_ptx_module *catalogue; /* for names and signatures; it never runs */
    LK_LIST(lk_library_kernel *) kernels;
};

CUresult lk_library_find(CUlibrary handle, lk_library **out);
CUresult lk_kernel_find(const void *handle, lk_library_kernel **out);
CUkernel lk_library_kernel_handle(lk_library *owner, lk_ptx_kernel *code);
CUresult lk_library_instance(lk_library *source, lk_context *context, lk_loaded_module **out);

/* A CUfunction, or a library's CUkernel as loaded in `context` (NULL: the current one). */
CUresult lk_function_find(const void *handle, lk_context *context, lk_function **out);
CUresult lk_kernel_function(const void *handle, lk_context *context, lk_function **out);
