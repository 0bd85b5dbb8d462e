/* Checks a call against its routine, and runs it for each member of its batch. */
#include "libraries/dense/cpu.h"
#include "libraries/dense/operand.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#define OPERAND_TAKES(request, offset, field)                                                      \
    lk_entry_takes((request)->entry,                                                               \
                   (lk_argument)(LK_ARGUMENT(a.field) + 8 * ((offset) - offsetof(lk_request, a))))

/* ---- On the stream ---- */

static bool is_zero(const lk_operand *scalar)
{
    return lk_load(scalar->at, scalar->type, 0) == 0;
}

void lk_copy_to_c(const lk_request *r, const lk_operand *from, int64_t rows)
{
    const int64_t bytes = (int64_t)lk_type_bytes(r->type);
    for (int64_t j = 0; j < r->n; j++)
        memmove((char *)r->c.at + j * r->c.ld * bytes,
                (const char *)from->at + j * from->ld * bytes, (size_t)(rows * bytes));
}

static void *address_in_batch(lk_task *task, const lk_request *request, const lk_view *view,
                              int64_t member)
{
    const lk_operand *operand = view->operand;
    if (member == 0 && !operand->list)
        return operand->at;
    if (operand->list)
        return *(void **)lk_touch(task, view->use->name, LK_READ, operand->list + member, 1,
                                  sizeof(void *));
    const int64_t stride = view->use->shape <= SINGLE ? 0
                           : OPERAND_TAKES(request, view->use->offset, stride)
                               ? operand->stride
                               : view->ld * view->columns;
    return (char *)operand->at + member * stride * (int64_t)lk_type_bytes(view->stored);
}

/* The bytes from its start that have no gap, or only the first. */
static uintptr_t gapless_bytes(const lk_view *view)
{
    const bool whole =
        view->use->shape <= GENERAL && (view->columns == 1 || view->ld == view->rows);
    return whole ? (uintptr_t)(view->rows * view->columns) * lk_type_bytes(view->stored) : 1;
}

/* Whether some threads of a GPU would write one operand while others still read the other. */
static bool collide(const lk_routine *routine, const lk_view *early, const lk_view *late)
{
    const uintptr_t from = (uintptr_t)early->home, to = (uintptr_t)late->home;
    if (!from || !to || from >= to + gapless_bytes(late) || to >= from + gapless_bytes(early) ||
        late->rows * late->columns == 1)
        return false;
    if (routine->flags & LEVEL_1) /* an element may be its own partner */
        return late->access & LK_WRITE && from != to && early->operand->ld == 1 &&
               late->operand->ld == 1;
    return (late->use->how & SUM) == SUM && early->use->how & IF_ALPHA;
}

static void run_member(lk_task *task, lk_request *request, int64_t member)
{
    const lk_routine *routine = request->entry->data;
    lk_request on_host = *request;
    lk_view views[LK_MOST_USES], *view = views;
    for (const lk_use *use = routine->uses; use->name; use++) {
        *view = lk_view_of(request, use);
        if ((use->how & IF_GIVEN && !view->operand->at) ||
            (use->how & IF_VECTORS && !request->job) ||
            (use->how & IF_LOWER && request->uplo != LOWER))
            continue;
        if ((use->how & IF_ALPHA && is_zero(&on_host.alpha)) ||
            (use->how & IF_BETA && is_zero(&on_host.beta)))
            view->access &= ~(unsigned)LK_READ;
        lk_view_open(task, view,
                     view->access ? address_in_batch(task, request, view, member) : NULL);
        for (const lk_view *early = views; early < view; early++)
            if (collide(routine, early, view))
                lk_task_fail(task, LK_FINDING_GLOBAL_RACE,
                             "writes its result %s over its input %s, which it still reads",
                             use->name, early->use->name);
        lk_operand *staged = (lk_operand *)((char *)&on_host + use->offset);
        staged->at = view->staged;
        staged->type = view->computed;
        if (use->shape >= GENERAL)
            staged->ld = MAX(staged->ld, 1);
        view++;
    }
    const char *name = lk_is_complex(request->type) && routine->complex_name ? routine->complex_name
                                                                             : routine->name;
    if (routine->compute)
        routine->compute(task, &on_host);
    else
        (routine->flags & LAPACK ? lk_lapack : lk_blas)(task, &on_host, name, routine->arguments);
    while (view-- > views)
        lk_view_close(view);
}

static void run(lk_task *task, lk_request *request)
{
    const bool in_bytes = request->entry->variant == TYPE_GIVEN;
    const int64_t size = LK_TAKES(request, work_size) ? request->work_size : WORK_ELEMENTS;
    lk_touch_workspace(task, request->work.at,
                       size * (in_bytes ? 1 : (int64_t)lk_type_bytes(request->type)));
    for (int64_t member = 0; member < request->batch; member++)
        run_member(task, request, member);
}

/* ---- In the call ---- */

int lk_scalar_type_of(int compute)
{
    return compute == 64 || compute == 65 || compute == CUDA_R_16F   ? CUDA_R_16F
           : compute == 72 || compute == 73 || compute == CUDA_R_32I ? CUDA_R_32I
           : compute == 70 || compute == 71 || compute == 79 || lk_real_type(compute) == TYPE_D
               ? TYPE_D
               : TYPE_S;
}

static int implied_type(int variant, const lk_use *use)
{
    if (variant >= TYPE_MIXED && use->shape != SCALAR)
        return variant >> (use->how & LK_WRITE ? 0 : 8) & UCHAR_MAX;
    return variant == TYPE_H ? TYPE_H : TYPE_GIVEN;
}

static int choose_types(lk_request *request, const lk_routine *routine)
{
    const int variant = request->entry->variant;
    for (const lk_use *use = routine->uses; use->name; use++) {
        lk_operand *operand = (lk_operand *)((char *)request + use->offset);
        if (!OPERAND_TAKES(request, use->offset, type))
            operand->type = implied_type(variant, use);
        else if (!lk_type_bytes(operand->type))
            return LK_LACKS(request, "with data of type %d", operand->type);
    }
    request->type = variant == TYPE_H || variant >= TYPE_MIXED ? TYPE_S : variant;
    if (variant != TYPE_GIVEN)
        return 0;
    const int data = LK_TAKES(request, a.type) ? request->a.type : request->x.type;
    const int scalar = lk_scalar_type_of(request->compute);
    request->type = lk_is_complex(data)                      ? data
                    : data == TYPE_D || scalar == CUDA_R_32I ? TYPE_D
                                                             : TYPE_S;
    if (scalar == CUDA_R_16F || scalar == CUDA_R_32I)
        request->alpha.type = request->beta.type = scalar;
    const bool agree =
        (!LK_TAKES(request, b.type) || request->b.type == data) &&
        (!LK_TAKES(request, y.type) || request->y.type == data) &&
        (!LK_TAKES(request, c.type) || request->c.type == data ||
         (request->c.type == scalar && lk_type_bytes(data) < 4)) &&
        (!LK_TAKES(request, compute) || (scalar == TYPE_D) == (lk_real_type(data) == TYPE_D));
    return agree ? 0 : (lk_explain_refusal("its types do not go together"), LK_REFUSED);
}

static int check_options(const lk_request *r, const lk_routine *routine)
{
    LK_DEMAND((unsigned)r->trans <= OP_C && (unsigned)r->trans_b <= OP_C, "no such operation");
    LK_DEMAND((unsigned)(r->uplo | r->diag | r->side | r->job) <= 1,
              "no such fill mode, diagonal, side or job");
    LK_DEMAND(!lk_is_complex(r->type) || !(routine->flags & (r->trans == OP_T   ? HERMITIAN
                                                             : r->trans == OP_C ? UNCONJUGATED
                                                                                : 0)),
              "it does not take that operation");
    LK_DEMAND((r->m | r->n | r->k | r->kl | r->ku | r->batch) >= 0, "a size is negative");
    if ((r->m | r->n | r->k | r->kl | r->ku) > INT_MAX)
        return LK_LACKS(r, "with a size of 2^31 or more");
    return 0;
}

static int check_operands(lk_request *request, const lk_routine *routine)
{
    for (const lk_use *use = routine->uses; use->name; use++) {
        const lk_view view = lk_view_of(request, use);
        const int64_t ld = view.operand->ld, least = lk_view_least_ld(&view);
        if (ld > INT_MAX || ld < -INT_MAX)
            return LK_LACKS(request, "with a step of 2^31 or more");
        const bool unwanted =
            (use->columns >= U_COLUMNS && !view.columns) || (use->rows == V_ROWS && !view.rows);
        LK_DEMAND(!least || ld >= least || (unwanted && ld >= 0),
                  "the leading dimension of %s is %d, and must be at least %lld", use->name,
                  (int)ld, (long long)least);
        LK_DEMAND(use->shape != VECTOR || ld || routine->flags & (LEVEL_1 | ANY_STEP),
                  "the step of %s is 0", use->name);
    }
    return 0;
}

static size_t scalar_bytes(const lk_view *view)
{
    return (size_t)view->columns * lk_type_bytes(view->stored);
}

/* These load a cuDoubleComplex with one aligned instruction. C's double complex need not suit it.
 */
static void check_alignment(const lk_request *request, const char *argument, const void *scalar)
{
    const char *name = request->entry->name;
    if ((uintptr_t)scalar % 16 == 0 ||
        fnmatch("cublasZ@(axpy|gemv|ger[cu]|geam)?(_*)", name, FNM_EXTMATCH) != 0)
        return;
    char message[256];
    (void)snprintf(message, sizeof message,
                   "%s: %s is not aligned to 16 bytes, and cuBLAS crashes on that; declare it as a "
                   "cuDoubleComplex",
                   name, argument);
    lockstep_mock_finding(LK_FINDING_OUT_OF_BOUNDS, name, message);
}

/* The host's scalars are read now, and a call that writes any waits for them. */
static int submit(lk_request *request, const lk_routine *routine)
{
    const bool on_host = ((const lk_settings *)request->object)->options[LK_POINTER_MODE] == 0;
    bool answers = false, uses_device = false;
    for (const lk_use *use = routine->uses; use->name; use++) {
        const lk_view view = lk_view_of(request, use);
        view.operand->in_request = on_host && use->shape == SCALAR;
        uses_device |= !view.operand->in_request && view.columns;
        if (!view.operand->in_request)
            continue;
        LK_DEMAND(view.operand->at, "%s is NULL", use->name);
        check_alignment(request, use->name, view.operand->at);
        answers |= (use->how & LK_WRITE) != 0;
        if (use->how & LK_READ)
            memcpy(view.operand->value, view.operand->at, scalar_bytes(&view));
    }
    if (!answers)
        return lk_task_submit(request, run, LK_APPROXIMATE);
    LK_PASS_ON(uses_device ? lk_task_submit_and_wait(request, run, LK_APPROXIMATE)
                           : lk_task_run_on_host(request, run));
    for (const lk_use *use = routine->uses; use->name; use++) {
        const lk_view view = lk_view_of(request, use);
        if (view.operand->in_request && use->how & LK_WRITE)
            memcpy(view.operand->at, view.operand->value, scalar_bytes(&view));
    }
    return 0;
}

int lk_dense_call(lk_request *request)
{
    const lk_routine *routine = request->entry->data;
    if (!LK_TAKES(request, batch))
        request->batch = 1;
    if (routine->flags & LEVEL_1 && !LK_TAKES(request, m) &&
        (request->n < 0 || (routine->flags & FORWARD && request->x.ld <= 0)))
        request->n = 0;
    request->job_u &= UCHAR_MAX; /* passed as letters */
    request->job_v &= UCHAR_MAX;
    LK_PASS_ON(choose_types(request, routine));
    if (routine->check)
        LK_PASS_ON(routine->check(request));
    LK_PASS_ON(check_options(request, routine));
    LK_PASS_ON(check_operands(request, routine));
    if (request->host_info)
        *request->host_info = 0;
    const bool is_empty =
        (LK_TAKES(request, m) && !request->m) || (LK_TAKES(request, n) && !request->n);
    if (!request->batch || (is_empty && !request->result.at && !(routine->flags & LAPACK)))
        return 0;
    if (routine->flags & WAITS && !LK_TAKES(request, batch))
        LK_PASS_ON(lk_wait_unless_captured(request, false));
    return submit(request, routine);
}
