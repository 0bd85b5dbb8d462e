/* The PTX behind the kernels that the program launches. */
#pragma once

#include "ptx/module.h"
#include "recorder/buffers.h"

/* What was given to the driver. */
typedef struct {
    const void *unread; /* a part of the program's file, which is read only if it is needed */
    lk_device_code code;
    lk_error trouble; /* why it has no PTX */
} lk_gpu_image;

/* An image in one context. */
typedef struct {
    CUmodule handle;
    CUcontext context;
    lk_gpu_image *image; /* NULL if the recorder did not see it loaded */
    lk_ptx_module *ptx;  /* NULL, with `trouble`, if there is none */
    lk_error trouble;
    lk_ptx_module *nudged; /* see parity/nudge.h */
} lk_gpu_module;

/* It lasts to the end of the process, but loses its `code` when the module goes. */
typedef struct {
    CUfunction handle;
    lk_gpu_module *module;
    const char *name, *traced, *title; /* as in its PTX, in a trace, and in a finding */
    lk_ptx_kernel *code;               /* NULL, with `trouble`, if it has no PTX */
    const char *trouble;
    lk_ptx_signature signature; /* without PTX, what the driver tells */
    lk_ptx_properties properties;
} lk_gpu_kernel;

/* Reads the image now, unless it will stay in place. `size` may be LK_IMAGE_SIZE_UNKNOWN. */
void lk_gpu_image_read(lk_gpu_image *image, const void *bytes, size_t size);
void lk_gpu_image_read_file(lk_gpu_image *image, const char *path);

/* The image of a module, a library or a linker, which is made if there is none. */
lk_gpu_image *lk_gpu_image_of(const void *owner);
void lk_gpu_image_drop(const void *owner);

/* A library's module has the library's image. */
void lk_gpu_module_adopt(CUmodule module, CUlibrary library);
void lk_gpu_modules_forget(CUcontext context);

/* From a CUfunction or a CUkernel, in the current context. NULL if it is neither. */
lk_gpu_kernel *lk_gpu_kernel_of(void *handle);
