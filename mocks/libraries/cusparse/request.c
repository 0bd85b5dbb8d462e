#include "libraries/cusparse/request.h"

#include "libraries/common/handle.h"

const lk_handle_kind lk_matrix_kind = {"cuSPARSE descriptor", sizeof(lk_matrix)};
const lk_handle_kind lk_style_kind = {"cuSPARSE matrix description", sizeof(lk_matrix)};

static bool scalars_are_on_host(const lk_request *request)
{
    return ((const lk_settings *)request->object)->options[LK_POINTER_MODE] == 0;
}

static int fetch_matrix(const lk_request *request, lk_matrix *matrix, bool described, bool styled)
{
    if (described) {
        const lk_matrix *found = lk_handle_find(request->entry, &lk_matrix_kind, matrix->handle);
        LK_DEMAND(found, "a descriptor is not valid");
        *matrix = *found;
        return 0;
    }
    LK_DEMAND((matrix->rows | matrix->columns | matrix->count) >= 0, "a size is negative");
    LK_DEMAND((unsigned)matrix->base <= 1, "%d is no index base", matrix->base);
    matrix->format = CSR;
    matrix->major_type = matrix->minor_type = INDEX_32;
    matrix->type = request->compute;
    if (!styled)
        return 0;
    const lk_matrix *style = lk_handle_find(request->entry, &lk_style_kind, matrix->style);
    LK_DEMAND(style, "a matrix description is not valid");
    matrix->base = style->base;
    matrix->fill = style->fill;
    matrix->diag = style->diag;
    return style->symmetry ? TYPE_NOT_SUPPORTED : 0;
}

static int fetch_scalar(const lk_request *request, lk_scalar *scalar)
{
    LK_DEMAND(scalar->at, "a scalar is NULL");
    if (scalars_are_on_host(request))
        *scalar = (lk_scalar){NULL, lk_load(scalar->at, request->compute, 0)};
    return 0;
}

int lk_make_blocks(lk_matrix *m)
{
    m->block_columns = m->block_columns ? m->block_columns : m->block_rows;
    LK_DEMAND(m->block_rows > 0 && m->block_columns > 0 && (unsigned)m->order <= BY_ROWS &&
                  !__builtin_mul_overflow(m->rows, m->block_rows, &m->rows) &&
                  !__builtin_mul_overflow(m->columns, m->block_columns, &m->columns) &&
                  !__builtin_mul_overflow(m->count, m->block_rows * m->block_columns, &m->count),
              "there are no such blocks");
    m->format = BSR;
    return 0;
}

int lk_sparse_call(lk_request *request)
{
    const lk_method *method = request->entry->data;
    if (!LK_TAKES(request, compute))
        request->compute = request->entry->variant;
    if (!lk_type_bytes(request->compute))
        return LK_LACKS(request, "with data of type %d", request->compute);
    LK_DEMAND((unsigned)request->op_a <= OP_C && (unsigned)request->op_b <= OP_C,
              "no such operation");
    LK_PASS_ON(fetch_matrix(request, &request->a, LK_TAKES(request, a.handle),
                            LK_TAKES(request, a.style)));
    LK_PASS_ON(fetch_matrix(request, &request->b, LK_TAKES(request, b.handle),
                            LK_TAKES(request, b.style)));
    LK_PASS_ON(fetch_matrix(request, &request->c, LK_TAKES(request, c.handle),
                            LK_TAKES(request, c.style)));
    if (LK_TAKES(request, a.handle) &&
        !LK_TAKES(request, compute)) /* halves have scalars of float */
        request->compute = lk_type_bytes(request->a.type) < 4 ? CUDA_R_32F : request->a.type;
    if (LK_TAKES(request, a.block_rows))
        LK_PASS_ON(lk_make_blocks(&request->a));
    if (LK_TAKES(request, alpha.at))
        LK_PASS_ON(fetch_scalar(request, &request->alpha));
    if (LK_TAKES(request, beta.at))
        LK_PASS_ON(fetch_scalar(request, &request->beta));
    if (method->call)
        LK_PASS_ON(method->call(request));
    if (!method->task)
        return 0;
    if (request->entry->class == LK_CALL_QUERY)
        return lk_sparse_size(request);
    if (method->waits)
        LK_PASS_ON(lk_wait_unless_captured(request, false));
    return lk_task_submit(request, method->task, method->label);
}

int lk_sparse_size(lk_request *request)
{
    LK_DEMAND(request->size || request->out, "there is no place for the size");
    if (request->size)
        *request->size = WORK_BYTES;
    else
        *(int *)request->out = WORK_BYTES;
    return 0;
}

lk_number lk_scalar_value(lk_task *task, const lk_request *request, const lk_scalar *scalar)
{
    if (!scalar->at)
        return scalar->value;
    const char *name = scalar == &request->alpha ? "alpha" : "beta";
    return lk_load(lk_touch(task, name, LK_READ, scalar->at, 1, lk_type_bytes(request->compute)),
                   request->compute, 0);
}

int lk_submit_count(lk_request *request, lk_task_body *task)
{
    int *answer = request->out;
    LK_DEMAND(answer, "there is no place for the answer");
    if (!scalars_are_on_host(request))
        return lk_task_submit(request, task, LK_EXACT);
    request->out = NULL;
    LK_PASS_ON(lk_task_submit_and_wait(request, task, LK_EXACT));
    *answer = (int)request->found;
    return 0;
}

void lk_count_found(lk_task *task, lk_request *request, int64_t count)
{
    request->found = count;
    if (request->out)
        *(int *)lk_touch(task, "result", LK_WRITE, request->out, 1, sizeof(int)) = (int)count;
}

int lk_check_product(const lk_request *r)
{
    LK_DEMAND((r->op_a ? r->a.columns : r->a.rows) == r->c.rows &&
                  (r->op_a ? r->a.rows : r->a.columns) == (r->op_b ? r->b.columns : r->b.rows) &&
                  (r->op_b ? r->b.rows : r->b.columns) == r->c.columns,
              "the shapes do not go together");
    const bool narrow = lk_type_bytes(r->a.type) < 4;
    const bool fits = narrow
                          ? r->b.type == r->a.type
                          : r->b.type == r->compute && r->c.type == r->compute &&
                                (r->a.type == r->compute || r->a.type == lk_real_type(r->compute) ||
                                 (r->a.type == CUDA_R_32F && r->compute == CUDA_R_64F));
    return fits ? 0 : (lk_explain_refusal("its types do not go together"), LK_REFUSED);
}
