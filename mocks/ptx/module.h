/* A loaded PTX module: its kernels and variables. Loading reads declarations only; the body of a
 * kernel is decoded when it is first needed. Calls on one module must not overlap. */
#pragma once

#include "ptx/image/image.h"

#include <stdbool.h>

typedef struct lk_ptx_module lk_ptx_module;
typedef struct lk_ptx_function lk_ptx_kernel; /* owned by its module */

/* Reads an image as lk_image_read_ptx does, with the same errors, and keeps no pointer into it.
 * Malformed PTX is LK_ERR_INPUT, with its line. */
lk_status lk_module_load(const void *image, size_t size, unsigned capability, lk_ptx_module **out,
                         lk_error *err);

/* A text may be several, one after the other, which are then linked: each starts with .version.
 * This gives a name of *length bytes that one declares and none defines, or NULL. */
const char *lk_module_unresolved(const lk_ptx_module *module, size_t *length);

/* Reads every body now, so that invalid PTX is LK_ERR_INPUT whether or not it would run. The
 * variables must have their addresses. */
lk_status lk_module_check(lk_ptx_module *module, lk_error *err);

/* From now on, each instruction that is decoded stays where it stands, for observers to see.
 * Otherwise some run once for a whole launch, whether or not a thread would reach them. */
void lk_module_keep_in_place(lk_ptx_module *module);

/* Whether a source file, counted from 1 as in lk_site, is a header of CUDA's or of the system. */
bool lk_module_is_toolkit_file(const lk_ptx_module *module, uint32_t file);

/* Accepts NULL. */
void lk_module_destroy(lk_ptx_module *module);

/* A __device__, __constant__ or __managed__ variable, string literals included. */
typedef struct {
    const char *name;
    uint64_t size, alignment;
    bool constant, managed;
    uint64_t address; /* set by the caller, for every variable, before any call below */
} lk_ptx_variable;

size_t lk_module_variable_count(const lk_ptx_module *module);
lk_ptx_variable *lk_module_variable(lk_ptx_module *module, size_t index);

/* Writes a variable's initial value over `data`, which holds its `size` bytes, all zero. The value
 * may contain the addresses of other variables. */
lk_status lk_module_initialize_variable(lk_ptx_module *module, size_t index, void *data,
                                        lk_error *err);

size_t lk_module_kernel_count(const lk_ptx_module *module);
lk_ptx_kernel *lk_module_kernel(lk_ptx_module *module, size_t index);

/* By its name in the PTX, which is mangled unless it is extern "C". NULL if there is none. */
lk_ptx_kernel *lk_module_find_kernel(lk_ptx_module *module, const char *name);

typedef enum {
    LK_PARAM_INTEGER, /* pointers too: PTX does not tell them from 64-bit integers */
    LK_PARAM_FLOAT,
    LK_PARAM_BYTES /* a struct */
} lk_ptx_param_kind;

typedef struct {
    uint32_t offset, size; /* in the packed parameter buffer */
    lk_ptx_param_kind kind;
} lk_ptx_param;

typedef struct {
    const char *name;
    const lk_ptx_param *params;
    uint32_t param_count, param_bytes;
    uint32_t max_threads;       /* __launch_bounds__, or 0 */
    uint32_t required_block[3]; /* .reqntid, or zeros */
    uint32_t target;            /* the PTX's architecture: 90 for sm_90 */
} lk_ptx_signature;

const lk_ptx_signature *lk_ptx_kernel_signature(const lk_ptx_kernel *kernel);

/* Why a GPU may give other bits than the executor. None of them means exact. */
enum { LK_PTX_MAY_FUSE = 1, LK_PTX_APPROXIMATE = 2, LK_PTX_ORDER_DEPENDENT = 4 };

/* What a byte of the parameters is to a kernel. One within its reach is not used, though the kernel
 * takes the parameter's address, or loads the byte as a part of a vector. */
enum { LK_PARAM_UNREAD, LK_PARAM_USED, LK_PARAM_IN_REACH };

typedef struct {
    uint32_t shared_bytes; /* static, a block */
    uint32_t local_bytes;  /* a thread, without calls */
    uint32_t registers;    /* an estimate: PTX has no register counts */
    unsigned inexact;      /* LK_PTX_MAY_FUSE and so on */
    /* For each byte of the parameters, LK_PARAM_USED or one of its kind. */
    const unsigned char *param_is_read;
} lk_ptx_properties;

/* Decodes the kernel and all that it can call, once; later calls only copy the answer. */
lk_status lk_ptx_kernel_properties(lk_ptx_kernel *kernel, lk_ptx_properties *out, lk_error *err);

/* "exact", or the reasons joined by commas: "may-fuse,approximate,order-dependent". */
const char *lk_ptx_exactness_label(unsigned inexact);
