/* The arguments of cuSPARSE's functions, and what is done with them before any work. */
#pragma once

#include "libraries/common/number.h"
#include "libraries/common/work.h"

enum { CSR = 1, CSC, COO, BSR = 6 };
enum { BY_COLUMNS = 1, BY_ROWS };
enum { INDEX_32 = 2, INDEX_64 };
enum { OP_N, OP_T, OP_C };
enum { LOWER, UPPER };
enum { NOT_INITIALIZED = 1, TYPE_NOT_SUPPORTED = 8, ZERO_PIVOT };

/* Methods here need no workspace. The program is asked for a small one all the same, so that its
 * bounds, its lifetime and its sharing are checked. */
enum { WORK_BYTES = 128 };

/* What a descriptor holds, or the arguments of an older function say. A vector has one column. */
typedef struct {
    void *handle; /* of the descriptor */
    void *style;  /* of an older descriptor, which holds `base`, `fill`, `diag` and `symmetry` */
    int format;   /* 0 if it is dense */
    int64_t rows, columns, count, ld;
    int64_t block_rows, block_columns; /* of BSR; the sizes above count elements */
    int64_t stride, major_stride;      /* from one matrix of a batch to the next */
    int batch;
    void *major; /* offsets, or for COO the rows */
    void *minor; /* indices */
    void *values;
    int major_type, minor_type, type, base, order, fill, diag, symmetry;
} lk_matrix;

typedef struct {
    void *at; /* NULL once `value` has been read from the host */
    lk_number value;
} lk_scalar;

struct lk_request {
    LK_REQUEST_FIELDS;
    lk_matrix a, b, c;
    lk_scalar alpha, beta;
    int op_a, op_b, compute, batch, stride;
    void *state; /* the handle of what a method keeps between its steps */
    void *workspace, *permutation, *diagonals[5], *answers[10];
    size_t *size;
    int64_t found; /* what a task tells the call that waits for it */
};

extern const lk_handle_kind lk_matrix_kind, lk_style_kind;

/* What a function does: its entry's data. */
typedef struct {
    int (*call)(lk_request *request); /* optional: checks, and perhaps more */
    lk_task_body *task;               /* optional: follows it */
    const char *label;
    bool waits; /* before the task, for earlier work on its stream */
} lk_method;

/* Fetches the request's descriptors and the host's scalars, and then follows the method. The
 * entry's variant is the type of an older function's values. */
int lk_sparse_call(lk_request *request);

/* Makes a matrix of blocks of what the older functions say, which count in blocks. */
int lk_make_blocks(lk_matrix *matrix);

/* Whether the shapes and types of c = op(a) op(b) go together. */
int lk_check_product(const lk_request *request);

/* Gives the size of the workspace to `size`, or as an int to `out`. */
int lk_sparse_size(lk_request *request);

lk_number lk_scalar_value(lk_task *task, const lk_request *request, const lk_scalar *scalar);

/* Gives the program an int, where the pointer mode says: `task` leaves it in `found`, and passes it
 * to lk_count_found. */
int lk_submit_count(lk_request *request, lk_task_body *task);
void lk_count_found(lk_task *task, lk_request *request, int64_t count);

#define GENERIC(name, class, method, ...)                                                          \
    LK_ENTRY_WITH(cusparse##name, class, lk_sparse_call, LK_ARGUMENTS(handle, __VA_ARGS__),        \
                  &(method), 0, true)
#define OLDER(name, method, type, ...)                                                             \
    LK_ENTRY_WITH(cusparse##name, LAUNCH, lk_sparse_call, LK_ARGUMENTS(handle, __VA_ARGS__),       \
                  &(method), type)
#define FOR_ALL(name, method, ...)                                                                 \
    OLDER(S##name, method, CUDA_R_32F, __VA_ARGS__)                                                \
    OLDER(D##name, method, CUDA_R_64F, __VA_ARGS__)                                                \
    OLDER(C##name, method, CUDA_C_32F, __VA_ARGS__)                                                \
    OLDER(Z##name, method, CUDA_C_64F, __VA_ARGS__)
#define BLOCKS a.style, a.values, a.major, a.minor, a.block_rows
#define SIZE(name, ...) LK_ENTRY(cusparse##name, QUERY, lk_sparse_size, handle, __VA_ARGS__)
#define SIZE_FOR_ALL(name, ...)                                                                    \
    SIZE(S##name, __VA_ARGS__)                                                                     \
    SIZE(D##name, __VA_ARGS__) SIZE(C##name, __VA_ARGS__) SIZE(Z##name, __VA_ARGS__)
#define STATE(create, destroy, kind)                                                               \
    LK_ENTRY_WITH(cusparse##create, CREATE, lk_create, LK_ARGUMENTS(out), &(kind))                 \
    LK_ENTRY_WITH(cusparse##destroy, RELEASE, lk_destroy, LK_ARGUMENTS(out), &(kind))
