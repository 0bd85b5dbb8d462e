/* Modules in a context, with their kernels and variables. */
#pragma once

#include "driver/state/buffer.h"
#include "ptx/instruction_list.h"

typedef struct lk_function lk_function;

typedef struct {
    lk_object object;
    lk_device_code own_source;
    lk_device_code *source; /* that, or its library's */
    lk_ptx_module *code;
    LK_LIST(lk_buffer *) variables;
    LK_LIST(lk_function *) functions;      /* those asked for so far */
    CUlibrary library;                     /* if it is a library's instance */
    lk_instruction_list *instructions_run; /* NULL unless `lockstep mutate` asks for them */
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
    const char *name;   /* as in the PTX; interned */
    const char *title;  /* "kernel scale<float>"; interned */
    const char *traced; /* "scale<float>", as a trace has it; interned */
    bool decoded;
    lk_ptx_properties properties; /* after lk_function_decode */
    lk_function_settings own;
    const lk_function_settings *inherited; /* those of its library's kernel, or NULL */
    size_t entry; /* its place in the report, if that is still of `generation` */
    uint64_t generation;
};

/* Turns the PTX reader's failure into the driver's; either way the run cannot be judged. */
CUresult lk_refuse_image(bool is_ptx, const lk_error *err);

/* Adds what the device would run of an image. Free `code` even after a failure. */
CUresult lk_image_code(const void *image, size_t size, lk_device_code *code);

/* Hands the bytes of a file, with a NUL after them, to `load`. */
CUresult lk_image_from_file(const char *path,
                            CUresult (*load)(void *target, const void *image, size_t size),
                            void *target);

/* Where a program that compiles or links wants its errors written, if anywhere. */
typedef struct {
    char *text;
    size_t size;
} lk_jit_log;

/* Empties the logs that the options name. The other options tune a compiler that the mock lacks. */
CUresult lk_jit_log_open(lk_jit_log *log, unsigned count, const CUjit_option *options,
                         void **values);

/* Writes the reason for `result`, if that is a failure, and returns it. */
CUresult lk_jit_log_explain(const lk_jit_log *log, CUresult result);

CUresult lk_kernel_count(const lk_ptx_module *code, unsigned *count);
CUresult lk_kernel_named(lk_ptx_module *code, const char *name, lk_ptx_kernel **out);

/* `source` must outlive the module. */
CUresult lk_module_open(lk_context *context, lk_device_code *source, lk_loaded_module **out);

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
