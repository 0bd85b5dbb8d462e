/* Dense linear algebra, for cuBLAS and cuSOLVER. A routine is a row of a table, which says what it
 * does to which part of each operand; BLAS or LAPACK then computes on the host. */
#pragma once

#include "libraries/common/number.h"
#include "libraries/common/work.h"

typedef struct {
    void *at;
    void **list; /* in a batch, a device array in place of `at` */
    int64_t ld;  /* for a vector, the step */
    long long stride;
    int type;
    bool in_request; /* a scalar of the host, which `value` holds */
    double value[5];
} lk_operand;

struct lk_request {
    LK_REQUEST_FIELDS;
    int trans, trans_b, uplo, diag, side, job, problem, job_u, job_v, compute;
    int64_t m, n, k, kl, ku, batch, work_size;
    lk_operand alpha, beta, a, b, c, x, y, result, pivots, info, status, work;
    void *given[9]; /* arguments that a function makes sense of by itself */
    int *host_info;
    size_t *host_bytes;
    void *spare; /* for LAPACK to write in */
    int type;    /* that is computed in */
};

/* The part of an operand that is used. */
typedef enum {
    SCALAR,   /* on the host or the device, by the pointer mode */
    SINGLE,   /* on the device, and one for a whole batch */
    ARRAY,    /* with no gaps */
    VECTOR,   /* with a step */
    GENERAL,  /* a matrix, by columns */
    TRIANGLE, /* by `uplo` and `diag`, as are the next two */
    TRIANGLE_BAND,
    PACKED,
    BAND,
    REFLECTORS /* below the diagonal */
} lk_shape;

typedef enum { ONE, FIVE, M, N, K, LESSER, BY_SIDE, U_COLUMNS, V_ROWS } lk_extent;

/* Beside LK_READ and LK_WRITE. */
enum {
    IF_ALPHA = 1 << 4,   /* not read if alpha is 0 */
    IF_BETA = 1 << 5,    /* not read if beta is 0 */
    IF_VECTORS = 1 << 6, /* only if eigenvectors are wanted */
    IF_GIVEN = 1 << 7,   /* may be NULL */
    BY_TRANS = 1 << 8,   /* rows and columns change places with `trans` */
    BY_TRANS_B = 1 << 9,
    REAL = 1 << 10,  /* also in a complex routine */
    INDEX = 1 << 11, /* an integer, of 64 bits in a wide function */
    CODE = 1 << 12,  /* an int */
    IF_LOWER = 1 << 13,
    IN = LK_READ,
    OUT = LK_WRITE,
    IN_OUT = LK_UPDATE,
    FACTOR = LK_READ | IF_ALPHA,
    SUM = LK_UPDATE | IF_BETA
};

typedef struct {
    const char *name;
    size_t offset; /* of the operand in a request */
    unsigned how;
    lk_shape shape;
    lk_extent rows, columns;
} lk_use;

#define USE(operand, ...) {#operand, offsetof(lk_request, operand), __VA_ARGS__}

enum {
    LEVEL_1 = 1, /* takes any length */
    FORWARD = 2, /* does nothing unless the step is positive */

    LAPACK = 4,        /* else BLAS */
    HERMITIAN = 8,     /* for complex numbers, takes no plain transpose */
    UNCONJUGATED = 16, /* for complex numbers, takes no conjugate transpose */
    ANY_STEP = 32,     /* takes 0 too, as all of level 1 do */
    WAITS = 64,        /* for earlier work on its stream, unless it takes a batch */
};

/* LAPACKE brings its own workspace. The program is asked for a small one all the same, so that its
 * bounds, its lifetime and its sharing are checked. The bytes hold the elements of any type. */
enum { WORK_ELEMENTS = 16, WORK_BYTES = 256 };

enum { LK_MOST_USES = 8 };

typedef struct {
    /* For real and for complex numbers; the second may be NULL if it is the same. In them ? stands
     * for the letter of the type, and # for that of its real type. */
    const char *name, *complex_name;
    unsigned flags;
    const lk_argument *arguments;  /* of NVIDIA's plain function, which has the order of BLAS */
    lk_use uses[LK_MOST_USES + 1]; /* those that are read come first */
    /* Optional. It replaces the plain call, and its operands are on the host. */
    void (*compute)(lk_task *task, lk_request *request);
    int (*check)(lk_request *request); /* optional; before the common checks */
} lk_routine;

enum { TYPE_S = CUDA_R_32F, TYPE_D = CUDA_R_64F, TYPE_C = CUDA_C_32F, TYPE_Z = CUDA_C_64F };
enum { TYPE_H = CUDA_R_16F, TYPE_GIVEN = -1 /* by the arguments */ };
/* Computed in single precision, from matrices and vectors of one type into those of another. */
enum { TYPE_MIXED = 1 << 16 };
#define MIXED_TYPES(in, out) (TYPE_MIXED | CUDA_R_##in << 8 | CUDA_R_##out)
enum { TYPE_HSH = MIXED_TYPES(16F, 16F), TYPE_HSS = MIXED_TYPES(16F, 32F) };
enum { TYPE_TST = MIXED_TYPES(16BF, 16BF), TYPE_TSS = MIXED_TYPES(16BF, 32F) };
enum { OP_N, OP_T, OP_C };
enum { LOWER, UPPER };
enum { LEFT, RIGHT };

/* Of a vector on the host. With a negative step it starts at its far end. */
static inline lk_number lk_element(const lk_operand *vector, int64_t i, int64_t length)
{
    return lk_load(vector->at, vector->type, (vector->ld < 0 ? i + 1 - length : i) * vector->ld);
}

/* On the host, `rows` of each of n columns: for what BLAS does only in place. */
void lk_copy_to_c(const lk_request *request, const lk_operand *from, int64_t rows);

/* The real type of alpha and beta under a cublasComputeType_t. */
int lk_scalar_type_of(int compute);

/* The body of a function whose entry has a routine for its data and a type for its variant. */
int lk_dense_call(lk_request *request);

/* ROUTINE(gemv, "?gemv", NULL, 0, (handle, trans, ...), {USE(...), ...}) also defines the list
 * gemv_arguments. */
#define ROUTINE(routine, name, complex_name, flags, arguments, ...)                                \
    static const lk_argument routine##_arguments[] = LK_ARGUMENT_LIST arguments;                   \
    static const lk_routine routine = {name, complex_name, flags, routine##_arguments, __VA_ARGS__};

#define DENSE_ENTRY(name, routine, type, arguments, wide)                                          \
    LK_ENTRY_WITH(name, LAUNCH, lk_dense_call, arguments, &(routine), TYPE_##type, wide)
