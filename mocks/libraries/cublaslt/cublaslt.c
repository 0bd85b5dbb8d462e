/* cuBLASLt's plain product, D = alpha op(A) op(B) + beta C, with one algorithm and no epilogue. */
#include "libraries/common/handle.h"
#include "libraries/common/settings.h"
#include "libraries/dense/cpu.h"

#include <string.h>

/* A descriptor holds its attributes by their numbers. Later ones are not supported. */
enum { TYPE, ORDER, ROWS, COLUMNS, LD, BATCH, STRIDE, LAYOUT_ATTRIBUTES };
enum { COMPUTE, SCALE, POINTER_MODE, TRANS_A, TRANS_B, TRANS_C, FILL, EPILOGUE, ATTRIBUTES };
enum { BY_COLUMNS, BY_ROWS, NO_EPILOGUE = 1, FULL = 2, HEURISTIC_BYTES = 96 };
enum { PRODUCT, A, B, C, D };

typedef int64_t descriptor[ATTRIBUTES];

static const lk_handle_kind handle_kind = {"cuBLASLt handle", sizeof(lk_settings), true};
static const lk_handle_kind layout_kind = {"cuBLASLt layout", sizeof(descriptor)};
static const lk_handle_kind product_kind = {"cuBLASLt product descriptor", sizeof(descriptor)};
static const lk_handle_kind preference_kind = {"cuBLASLt preference", 1};

static const lk_status_name statuses[] = {
    {1, "CUBLAS_STATUS_NOT_INITIALIZED", ""}, {3, "CUBLAS_STATUS_ALLOC_FAILED", ""},
    {7, "CUBLAS_STATUS_INVALID_VALUE", ""},   {13, "CUBLAS_STATUS_EXECUTION_FAILED", ""},
    {15, "CUBLAS_STATUS_NOT_SUPPORTED", ""},  {0, NULL, ""}};

const lk_library lk_this_library = {"cuBLASLt",     130100,         {13, 1, 0},   .no_handle = 1,
                                    .bad_value = 7, .no_memory = 3, .failed = 13, .refused = 15,
                                    statuses,       &handle_kind};

static int create(lk_request *r)
{
    const descriptor layout = {r->a.type, BY_COLUMNS, r->m, r->n, r->a.ld, 1};
    const descriptor product = {r->compute, r->a.type, [FILL] = FULL, NO_EPILOGUE};
    LK_PASS_ON(lk_create(r));
    memcpy(r->object, r->entry->data == &layout_kind ? layout : product, sizeof(descriptor));
    return 0;
}

/* The entry's variant says whether it sets. */
static int use_attribute(lk_request *r)
{
    const bool of_layout = r->entry->data == &layout_kind;
    int64_t *attributes = lk_handle_find(r->entry, r->entry->data, r->given[0]);
    LK_DEMAND(attributes, "the descriptor is not valid");
    if ((unsigned)r->setting >= (of_layout ? LAYOUT_ATTRIBUTES : ATTRIBUTES))
        return LK_LACKS(r, "with the attribute %d", r->setting);
    const size_t bytes = of_layout && r->setting >= ROWS && r->setting != BATCH ? 8 : 4;
    if (r->host_bytes)
        *r->host_bytes = bytes;
    if (r->host_bytes && r->work_size == 0)
        return 0;
    LK_DEMAND(r->out && (size_t)r->work_size == bytes, "the attribute has %zu bytes", bytes);
    if (r->entry->variant)
        attributes[r->setting] = bytes == 8 ? *(int64_t *)r->out : *(int *)r->out;
    else
        memcpy(r->out, &attributes[r->setting], bytes);
    return 0;
}

static int offer_algorithm(lk_request *r)
{
    LK_DEMAND(r->setting > 0 && r->out && r->host_info, "there is no place for an algorithm");
    memset(r->out, 0, HEURISTIC_BYTES);
    *r->host_info = 1;
    return 0;
}

/* C is y, and D is c. */
static void add_product(lk_task *task, lk_request *r)
{
    if (lk_load(r->beta.at, r->type, 0) != 0)
        lk_copy_to_c(r, &r->y, r->m);
    lk_blas(task, r, "?gemm",
            LK_ARGUMENTS(trans, trans_b, m, n, k, alpha.at, a.at, a.ld, b.at, b.ld, beta.at, c.at,
                         c.ld));
}

static int share_type(lk_request *r)
{
    r->y.type = r->c.type;
    return 0;
}

/* clang-format off */
ROUTINE(matmul, NULL, NULL, 0,
        (m, n, batch, compute, work_size, a.type, a.stride, b.type, b.stride, c.type, c.stride, y.stride),
        {USE(alpha, IN, SCALAR), USE(beta, IN, SCALAR), USE(a, FACTOR | BY_TRANS, GENERAL, M, K),
         USE(b, FACTOR | BY_TRANS_B, GENERAL, K, N), USE(y, IN | IF_BETA, GENERAL, M, N),
         USE(c, OUT, GENERAL, M, N)}, add_product, share_type)
/* clang-format on */

static void lay_out(lk_operand *matrix, const int64_t *layout)
{
    *matrix = (lk_operand){matrix->at, NULL, layout[LD], layout[STRIDE], (int)layout[TYPE]};
}

static bool has_shape(const int64_t *layout, int64_t op, int64_t rows, int64_t columns)
{
    return layout[op ? COLUMNS : ROWS] == rows && layout[op ? ROWS : COLUMNS] == columns;
}

/* A matrix that is stored by rows is its own transpose by columns. */
static int choose_operation(const lk_request *r, const int64_t *const *of, int matrix, int *out)
{
    const int64_t op = of[PRODUCT][matrix == A ? TRANS_A : TRANS_B];
    const bool turned = of[matrix][ORDER] != of[D][ORDER];
    if (of[matrix][ORDER] > BY_ROWS || (turned && op == OP_C && lk_is_complex((int)of[A][TYPE])))
        return LK_LACKS(r, "with matrices in such orders");
    *out = turned ? op == OP_N : (int)op;
    return 0;
}

static int multiply(lk_request *r)
{
    static const lk_entry as_routine =
        LK_ENTRY_OF(cublasLtMatmul, LAUNCH, NULL, matmul_arguments, &matmul, TYPE_GIVEN, true);
    const int64_t *of[D + 1];
    for (int i = 0; i <= D; i++) {
        of[i] = lk_handle_find(r->entry, i == PRODUCT ? &product_kind : &layout_kind, r->given[i]);
        LK_DEMAND(of[i], "a descriptor is not valid");
    }
    const int64_t *product = of[PRODUCT];
    if (product[EPILOGUE] != NO_EPILOGUE || product[TRANS_C] || product[FILL] != FULL ||
        product[POINTER_MODE] > 1 || of[C][ORDER] != of[D][ORDER] || of[D][ORDER] > BY_ROWS ||
        of[C][TYPE] != of[D][TYPE] ||
        lk_real_type((int)product[SCALE]) != lk_scalar_type_of((int)product[COMPUTE]))
        return LK_LACKS(r, "with an epilogue, with vectors of scalars, or with C unlike D");
    r->m = of[D][ROWS], r->n = of[D][COLUMNS], r->k = of[A][product[TRANS_A] ? ROWS : COLUMNS];
    LK_DEMAND(has_shape(of[A], product[TRANS_A], r->m, r->k) &&
                  has_shape(of[B], product[TRANS_B], r->k, r->n) && has_shape(of[C], 0, r->m, r->n),
              "the shapes do not go together");
    LK_PASS_ON(choose_operation(r, of, A, &r->trans));
    LK_PASS_ON(choose_operation(r, of, B, &r->trans_b));
    lay_out(&r->a, of[A]), lay_out(&r->b, of[B]), lay_out(&r->y, of[C]), lay_out(&r->c, of[D]);
    r->entry = &as_routine;
    r->batch = of[D][BATCH];
    r->compute = (int)product[COMPUTE];
    r->object = &(lk_settings){.options[LK_POINTER_MODE] = (int)product[POINTER_MODE]};
    if (of[D][ORDER] == BY_ROWS) {
        const lk_request plain = *r;
        r->a = plain.b, r->trans = plain.trans_b, r->m = plain.n;
        r->b = plain.a, r->trans_b = plain.trans, r->n = plain.m;
    }
    return lk_dense_call(r);
}

#define DESCRIPTOR(name, kind, ...)                                                                \
    LK_ENTRY_WITH(cublasLt##name##Create, CREATE, create, LK_ARGUMENTS(out, __VA_ARGS__), &(kind), \
                  0, true)                                                                         \
    LK_ENTRY_WITH(cublasLt##name##Destroy, RELEASE, lk_destroy, LK_ARGUMENTS(out), &(kind))        \
    LK_ENTRY_WITH(cublasLt##name##SetAttribute, QUERY, use_attribute,                              \
                  LK_ARGUMENTS(given[0], setting, out, work_size), &(kind), true, true)            \
    LK_ENTRY_WITH(cublasLt##name##GetAttribute, QUERY, use_attribute,                              \
                  LK_ARGUMENTS(given[0], setting, out, work_size, host_bytes), &(kind), false,     \
                  true)

DESCRIPTOR(MatrixLayout, layout_kind, a.type, m, n, a.ld)
DESCRIPTOR(MatmulDesc, product_kind, compute, a.type)
LK_ENTRY_WITH(cublasLtMatmulPreferenceCreate, CREATE, lk_create, LK_ARGUMENTS(out),
              &preference_kind)
LK_ENTRY_WITH(cublasLtMatmulPreferenceDestroy, RELEASE, lk_destroy, LK_ARGUMENTS(out),
              &preference_kind)
LK_ENTRY(cublasLtMatmulPreferenceSetAttribute, QUERY, lk_accept, end)
LK_ENTRY(cublasLtCreate, CREATE, lk_create, out)
LK_ENTRY(cublasLtDestroy, RELEASE, lk_destroy, handle)

/* Their handle may also be one of cuBLAS, so it is not looked at. */
LK_ENTRY(cublasLtMatmulAlgoGetHeuristic, QUERY, offer_algorithm, _, _, _, _, _, _, _, setting, out,
         host_info)
LK_ENTRY_WITH(cublasLtMatmul, LAUNCH, multiply,
              LK_ARGUMENTS(_, given[PRODUCT], alpha.at, a.at, given[A], b.at, given[B], beta.at,
                           y.at, given[C], c.at, given[D], _, work.at, work_size, stream),
              .wide = true)

LK_EXPORT size_t cublasLtGetVersion(void)
{
    return (size_t)lk_this_library.version;
}
