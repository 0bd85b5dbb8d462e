/* cuSPARSE's handles and descriptors. */
#include "libraries/common/handle.h"
#include "libraries/common/settings.h"
#include "libraries/cusparse/request.h"

#include <string.h>

static const lk_handle_kind handle_kind = {"cuSPARSE handle", sizeof(lk_settings), true};

static const lk_status_name statuses[] = {
    {0, "CUSPARSE_STATUS_SUCCESS", "success"},
    {1, "CUSPARSE_STATUS_NOT_INITIALIZED", "the handle is not valid"},
    {2, "CUSPARSE_STATUS_ALLOC_FAILED", "there is not enough memory"},
    {3, "CUSPARSE_STATUS_INVALID_VALUE", "an argument is not valid"},
    {6, "CUSPARSE_STATUS_EXECUTION_FAILED", "the work could not be done"},
    {7, "CUSPARSE_STATUS_INTERNAL_ERROR", "the library failed"},
    {TYPE_NOT_SUPPORTED, "CUSPARSE_STATUS_MATRIX_TYPE_NOT_SUPPORTED", "the matrix is not general"},
    {ZERO_PIVOT, "CUSPARSE_STATUS_ZERO_PIVOT", "a pivot is zero"},
    {10, "CUSPARSE_STATUS_NOT_SUPPORTED", "this is not supported"},
    {0, NULL, "unrecognized error code"}};

const lk_library lk_this_library = {
    "cuSPARSE",  12603,         {12, 6, 3}, .no_handle = 3, .bad_value = 3,      .no_memory = 2,
    .failed = 6, .refused = 10, statuses,   &handle_kind,   .keeps_device = true};

LK_EXPORT const char *cusparseGetErrorString(int status)
{
    return lk_status_describe(&lk_this_library, status)->text;
}

LK_EXPORT const char *cusparseGetErrorName(int status)
{
    const lk_status_name *found = lk_status_describe(&lk_this_library, status);
    return found->name ? found->name : found->text;
}

static int check_sparse(lk_request *r)
{
    lk_matrix *m = &r->a;
    if (!LK_TAKES(r, a.minor_type))
        m->minor_type = m->major_type;
    LK_DEMAND((unsigned)m->base <= 1, "%d is no index base", m->base);
    if ((m->major_type | 1) != INDEX_64 || (m->minor_type | 1) != INDEX_64)
        return LK_REFUSED;
    LK_DEMAND((double)m->count <= (double)m->rows * (double)m->columns,
              "there are more entries than places");
    return m->format == BSR ? lk_make_blocks(m) : 0;
}

static int check_dense(lk_request *r)
{
    lk_matrix *m = &r->a;
    if (!LK_TAKES(r, a.order)) {
        m->order = BY_COLUMNS;
        m->ld = m->rows;
    }
    LK_DEMAND(m->order == BY_COLUMNS || m->order == BY_ROWS, "%d is no order", m->order);
    LK_DEMAND(m->ld >= (m->order == BY_COLUMNS ? m->rows : m->columns),
              "the leading dimension is too small");
    return 0;
}

/* The entry's variant is the format. */
static int create(lk_request *r)
{
    lk_matrix *m = &r->a;
    m->format = r->entry->variant;
    m->batch = 1;
    if (!LK_TAKES(r, a.columns))
        m->columns = 1;
    LK_DEMAND(r->out, "there is no place for the descriptor");
    LK_DEMAND((m->rows | m->columns | m->count) >= 0, "a size is negative");
    if (!lk_type_bytes(m->type))
        return LK_LACKS(r, "with data of type %d", m->type);
    LK_PASS_ON(m->format ? check_sparse(r) : check_dense(r));
    lk_matrix *made = lk_handle_add(&lk_matrix_kind, &m->handle);
    if (!made)
        return LK_NO_MEMORY;
    *made = *m;
    *(void **)r->out = m->handle;
    return 0;
}

static void *field_of(lk_matrix *matrix, lk_argument field)
{
    return (char *)matrix + (field / 8 - offsetof(lk_request, a));
}

static size_t bytes_of(lk_argument field)
{
    return field % 8 == LK_ARGUMENT_INT ? sizeof(int) : sizeof(int64_t);
}

static lk_matrix *find(const lk_request *r)
{
    return LK_TAKES(r, a.style) ? lk_handle_find(r->entry, &lk_style_kind, r->a.style)
                                : lk_handle_find(r->entry, &lk_matrix_kind, r->a.handle);
}

/* Stores the arguments after the first. */
static int set(lk_request *r)
{
    lk_matrix *matrix = find(r);
    LK_DEMAND(matrix, "the descriptor is not valid");
    LK_DEMAND((unsigned)(r->a.base | r->a.fill | r->a.diag) <= 1 && (unsigned)r->a.symmetry <= 3,
              "no such setting");
    for (const lk_argument *each = r->entry->arguments + 1; *each != LK_ARGUMENT(end); each++)
        memcpy(field_of(matrix, *each), field_of(&r->a, *each), bytes_of(*each));
    return 0;
}

static int set_batch(lk_request *r)
{
    LK_DEMAND(r->a.batch > 0 && (r->a.stride | r->a.major_stride) >= 0, "there is no such batch");
    return set(r);
}

/* Gives the fields that the entry's data lists. */
static int get(lk_request *r)
{
    lk_matrix *matrix = find(r);
    LK_DEMAND(matrix, "the descriptor is not valid");
    void **answer = r->answers;
    for (const lk_argument *each = r->entry->data; *each != LK_ARGUMENT(end); each++, answer++) {
        LK_DEMAND(*answer, "there is no place for an answer");
        memcpy(*answer, field_of(matrix, *each), bytes_of(*each));
    }
    return 0;
}

static int use_attribute(lk_request *r)
{
    lk_matrix *matrix = find(r);
    LK_DEMAND(matrix && r->out && (unsigned)r->setting <= 1 && r->found == sizeof(int),
              "no such descriptor or attribute");
    int *attribute = r->setting ? &matrix->diag : &matrix->fill, *given = r->out;
    const bool sets = r->entry->variant;
    LK_DEMAND(!sets || (unsigned)*given <= 1, "no such setting");
    *(sets ? attribute : given) = *(sets ? given : attribute);
    return 0;
}

#define CREATE(name, format, ...)                                                                  \
    LK_ENTRY_WITH(cusparseCreate##name, CREATE, create, LK_ARGUMENTS(out, __VA_ARGS__), NULL,      \
                  format, true)                                                                    \
    LK_ENTRY_WITH(cusparseCreateConst##name, CREATE, create, LK_ARGUMENTS(out, __VA_ARGS__), NULL, \
                  format, true)
#define SET(name, ...) LK_ENTRY(cusparse##name, QUERY, set, __VA_ARGS__)
/* A getter takes the descriptor, then a place for each of its n fields. */
#define ELEVENTH(a, b, c, d, e, f, g, h, i, j, k, ...) k
#define COUNT(...) ELEVENTH(__VA_ARGS__, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)
#define PLACE(i, n) ((i) < (n) ? LK_ARGUMENT(answers[i]) : LK_ARGUMENT(end))
#define PLACES(n)                                                                                  \
    ((const lk_argument[]){LK_ARGUMENT(a.handle), PLACE(0, n), PLACE(1, n), PLACE(2, n),           \
                           PLACE(3, n), PLACE(4, n), PLACE(5, n), PLACE(6, n), PLACE(7, n),        \
                           PLACE(8, n), PLACE(9, n), LK_ARGUMENT(end)})
#define GET(name, ...)                                                                             \
    LK_ENTRY_WITH(cusparse##name, QUERY, get, PLACES(COUNT(__VA_ARGS__)), LK_ARGUMENTS(__VA_ARGS__))
#define GET_BOTH(name, ...) GET(name, __VA_ARGS__) GET(Const##name, __VA_ARGS__)
#define DESCRIPTOR(name, format, ...)                                                              \
    CREATE(name, format, __VA_ARGS__) GET_BOTH(name##Get, __VA_ARGS__)
#define VALUES(name)                                                                               \
    SET(name##SetValues, a.handle, a.values)                                                       \
    GET_BOTH(name##GetValues, a.values)                                                            \
    LK_ENTRY_WITH(cusparseDestroy##name, RELEASE, lk_destroy, LK_ARGUMENTS(out), &lk_matrix_kind)
#define STYLE(name, field)                                                                         \
    static const lk_argument name##_field[] = LK_ARGUMENT_LIST(a.field);                           \
    SET(SetMat##name, a.style, a.field)                                                            \
    LK_EXPORT int cusparseGetMat##name(void *handle)                                               \
    {                                                                                              \
        int value = 0;                                                                             \
        static const lk_entry entry =                                                              \
            LK_ENTRY_OF(cusparseGetMat##name, QUERY, get, style_alone, name##_field);              \
        (void)lk_entry_call(&entry, &(lk_request){.a.style = handle, .answers = {&value}});        \
        return value;                                                                              \
    }
#define ARRAYS a.major, a.minor, a.values
#define SIZES a.rows, a.columns, a.count

static const lk_argument style_alone[] = LK_ARGUMENT_LIST(a.style);

LK_ENTRY(cusparseCreate, CREATE, lk_create, out)
LK_ENTRY(cusparseDestroy, RELEASE, lk_destroy, handle)
LK_ENTRY(cusparseGetVersion, QUERY, lk_get_version, _, out)
LK_ENTRY(cusparseGetProperty, QUERY, lk_get_property, setting, out)
LK_ENTRY(cusparseSetStream, QUERY, lk_set_stream, handle, new_stream)
LK_ENTRY(cusparseGetStream, QUERY, lk_get_stream, handle, out)
LK_OPTION(cusparseSetPointerMode, cusparseGetPointerMode, LK_POINTER_MODE)

DESCRIPTOR(Csr, CSR, SIZES, ARRAYS, a.major_type, a.minor_type, a.base, a.type)
DESCRIPTOR(Csc, CSC, SIZES, ARRAYS, a.major_type, a.minor_type, a.base, a.type)
DESCRIPTOR(Coo, COO, SIZES, ARRAYS, a.major_type, a.base, a.type)
CREATE(Bsr, BSR, SIZES, a.block_rows, a.block_columns, ARRAYS, a.major_type, a.minor_type, a.base,
       a.type, a.order)
DESCRIPTOR(SpVec, COO, a.rows, a.count, a.major, a.values, a.major_type, a.base, a.type)
DESCRIPTOR(DnVec, 0, a.rows, a.values, a.type)
DESCRIPTOR(DnMat, 0, a.rows, a.columns, a.ld, a.values, a.type, a.order)
VALUES(SpMat)
VALUES(SpVec)
VALUES(DnVec)
VALUES(DnMat)
SET(CsrSetPointers, a.handle, ARRAYS)
SET(CscSetPointers, a.handle, ARRAYS)
SET(CooSetPointers, a.handle, ARRAYS)
LK_ENTRY_WITH(cusparseDnMatSetStridedBatch, QUERY, set_batch,
              LK_ARGUMENTS(a.handle, a.batch, a.stride), .wide = true)
LK_ENTRY_WITH(cusparseCooSetStridedBatch, QUERY, set_batch,
              LK_ARGUMENTS(a.handle, a.batch, a.stride), .wide = true)
LK_ENTRY_WITH(cusparseCsrSetStridedBatch, QUERY, set_batch,
              LK_ARGUMENTS(a.handle, a.batch, a.major_stride, a.stride), .wide = true)
GET(DnMatGetStridedBatch, a.batch, a.stride)
GET(SpMatGetStridedBatch, a.batch)
GET(SpMatGetSize, SIZES)
GET(SpMatGetFormat, a.format)
GET(SpMatGetIndexBase, a.base)
GET(SpVecGetIndexBase, a.base)
LK_ENTRY_WITH(cusparseSpMatSetAttribute, QUERY, use_attribute,
              LK_ARGUMENTS(a.handle, setting, out, found), NULL, true, true)
LK_ENTRY_WITH(cusparseSpMatGetAttribute, QUERY, use_attribute,
              LK_ARGUMENTS(a.handle, setting, out, found), NULL, false, true)

STATE(CreateMatDescr, DestroyMatDescr, lk_style_kind)
STYLE(Type, symmetry)
STYLE(FillMode, fill)
STYLE(DiagType, diag)
STYLE(IndexBase, base)
