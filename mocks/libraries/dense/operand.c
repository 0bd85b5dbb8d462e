#include "libraries/dense/operand.h"

#include <stdlib.h>
#include <sys/param.h>

static int64_t by_job(int job, int64_t all, int64_t some)
{
    return job == 'A' ? all : job == 'S' ? some : 0;
}

static int64_t size_of(const lk_request *r, lk_extent extent)
{
    const int64_t lesser = MIN(r->m, r->n);
    const int64_t sizes[] = {[ONE] = 1,
                             [FIVE] = 5,
                             [M] = r->m,
                             [N] = r->n,
                             [K] = r->k,
                             [LESSER] = lesser,
                             [BY_SIDE] = r->side == LEFT ? r->m : r->n,
                             [U_COLUMNS] = by_job(r->job_u, r->m, lesser),
                             [V_ROWS] = by_job(r->job_v, r->n, lesser)};
    return sizes[extent];
}

static void set_types(const lk_request *request, lk_view *view)
{
    const unsigned how = view->use->how;
    view->computed = how & (INDEX | CODE) ? CUDA_R_32I
                     : how & REAL         ? lk_real_type(request->type)
                                          : request->type;
    view->stored = how & INDEX && request->entry->wide ? CUDA_R_64I
                   : view->operand->type != TYPE_GIVEN ? view->operand->type
                                                       : view->computed;
}

lk_view lk_view_of(lk_request *request, const lk_use *use)
{
    const bool turned =
        (use->how & BY_TRANS && request->trans) || (use->how & BY_TRANS_B && request->trans_b);
    lk_view view = {.use = use,
                    .operand = (lk_operand *)((char *)request + use->offset),
                    .rows = size_of(request, turned ? use->columns : use->rows),
                    .columns = size_of(request, turned ? use->rows : use->columns),
                    .access = use->how & LK_UPDATE};
    set_types(request, &view);
    view.ld = llabs(view.operand->ld);
    if (use->shape <= VECTOR) {
        view.columns = view.rows;
        view.rows = 1;
        view.ld = use->shape == VECTOR ? view.ld : 1;
    }
    view.below = view.rows;
    view.above = view.columns;
    if (use->shape == BAND) {
        view.below = request->kl;
        view.above = request->ku;
    } else if (use->shape >= TRIANGLE) {
        const bool upper = use->shape != REFLECTORS && request->uplo == UPPER;
        const int64_t width = use->shape == TRIANGLE_BAND ? request->k : view.rows;
        view.below = upper ? 0 : width;
        view.above = upper ? width : 0;
        view.skips_diagonal = use->shape == REFLECTORS || request->diag;
    }
    return view;
}

static bool is_banded(const lk_view *view)
{
    return view->use->shape == BAND || view->use->shape == TRIANGLE_BAND;
}

int64_t lk_view_least_ld(const lk_view *view)
{
    if (view->use->shape <= VECTOR || view->use->shape == PACKED)
        return 0;
    return is_banded(view) ? view->below + view->above + 1 : MAX(view->rows, 1);
}

/* Returns how many elements of column j are used, from the element `first` of the operand on. */
static int64_t column(const lk_view *view, int64_t j, int64_t *first)
{
    int64_t low = MAX(j - view->above, 0), high = MIN(j + view->below + 1, view->rows);
    if (view->skips_diagonal && view->above)
        high--;
    else if (view->skips_diagonal)
        low++;
    if (view->use->shape == PACKED)
        *first = low + j * (view->above ? j + 1 : 2 * view->rows - j - 1) / 2;
    else
        *first = low + j * view->ld + (is_banded(view) ? view->above - j : 0);
    return high - low;
}

int64_t lk_view_extent(const lk_view *view)
{
    if (view->use->shape == PACKED)
        return view->rows * (view->rows + 1) / 2;
    return view->columns * view->ld + view->rows;
}

static void convert(const lk_view *view, void *to, int to_type, const void *from, int from_type)
{
    for (int64_t j = 0, first; j < view->columns; j++)
        for (int64_t i = 0, count = column(view, j, &first); i < count; i++)
            lk_store(to, to_type, first + i, lk_load(from, from_type, first + i));
}

/* NULL if no element is used. */
static void *touch(lk_task *task, const lk_view *view, char *address)
{
    const int64_t bytes = (int64_t)lk_type_bytes(view->stored);
    const char *name = view->use->name;
    char *home = NULL;
    if (!view->access || view->rows <= 0 || view->columns <= 0)
        return NULL;
    if (view->use->shape <= GENERAL)
        return lk_touch_runs(task, name, view->access, address, view->rows * bytes, view->columns,
                             view->ld * bytes);
    for (int64_t j = 0, first; j < view->columns; j++) {
        const int64_t count = column(view, j, &first);
        if (count > 0)
            home = (char *)lk_touch(task, name, view->access, address + first * bytes, count,
                                    (size_t)bytes) -
                   first * bytes;
    }
    return home;
}

void lk_view_open(lk_task *task, lk_view *view, void *address)
{
    view->home = view->operand->in_request ? view->operand->value : touch(task, view, address);
    view->staged = view->home;
    if (view->home && view->stored == view->computed)
        return;
    /* BLAS may look at an operand that does not count, so that gets zeros. */
    view->staged = lk_task_memory(task, lk_view_extent(view), lk_type_bytes(view->computed));
    if (view->home && view->access & LK_READ)
        convert(view, view->staged, view->computed, view->home, view->stored);
}

void lk_view_close(const lk_view *view)
{
    if (view->home && view->staged != view->home && view->access & LK_WRITE)
        convert(view, view->home, view->stored, view->staged, view->computed);
}
