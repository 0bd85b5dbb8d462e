/* Modules in a context, with their kernels and variables. */
#pragma once

#include "driver/state/buffer.h"
#include "ptx/module.h"

typedef struct lk_function lk_function;

typedef struct {
    lk_object object;
    lk_ptx_module *code;
    LK_LIST(lk_buffer *) variables;
    LK_LIST(lk_function *) functions; /* those asked for so far */
    CUlibrary library;                /* if it is a library's instance */
} lk_loaded_module;

/* Each is -1 until the program sets it. */
typedef struct {
    int max_dynamic_shared, carveout;
} lk_function_settings;

#define LK_FUNCTION_DEFAULTS ((lk_function_settings){-1, -1})

struct lk_function {
    lk_object object;
    lk_loaded_module *module;
    lk_ptx_kernel *code;
    const lk_ptx_signature *signature;
    const char *name;  /* as in the PTX; interned */
    const char *title; /* "kernel scale<float>"; interned */
    bool decoded;
    lk_ptx_properties properties; /* after lk_function_decode */
    lk_function_settings own;
    const lk_function_settings *inherited; /* those of its library's kernel, or NULL */
    size_t entry; /* its place in the report, if that is still of `generation` */
    uint64_t generation;
};

/* Turns the PTX reader's failure into the driver's; either way the run cannot be judged. */
CUresult lk_refuse_image(bool is_ptx, const lk_error *err);

/* The PTX in an image, which the caller frees. */
CUresult lk_image_text(const void *image, size_t size, char **ptx);

/* Hands the bytes of a file, with a NUL after them, to `load`. */
CUresult lk_image_from_file(const char *path,
                            CUresult (*load)(void *target, const void *image, size_t size),
                            void *target);

CUresult lk_kernel_count(const lk_ptx_module *code, unsigned *count);
CUresult lk_kernel_named(lk_ptx_module *code, const char *name, lk_ptx_kernel **out);

CUresult lk_module_open(lk_context *context, const void *image, size_t size,
                        lk_loaded_module **out);

lk_function *lk_module_function(lk_loaded_module *module, lk_ptx_kernel *code);

/* Either output may be NULL. */
CUresult lk_module_symbol(const lk_loaded_module *module, const char *name, CUdeviceptr *address,
                          size_t *bytes);

CUresult lk_function_decode(lk_function *function);

/* These two need a decoded function. */
CUresult lk_function_attribute(const lk_function *function, CUfunction_attribute attribute,
                               int *value);
CUresult lk_function_set(const lk_function *function, lk_function_settings *settings,
                         CUfunction_attribute attribute, int value);

CUresult lk_signature_param(const lk_ptx_signature *signature, size_t index, size_t *offset,
                            size_t *size);
