/* Incomplete LU and Cholesky factors with no fill-in, in place in a sorted CSR or BSR matrix. */
#include "libraries/common/handle.h"
#include "libraries/common/settings.h"
#include "libraries/cusparse/rows.h"

#include <inttypes.h>
#include <math.h>

typedef struct {
    bool analysed, boosts;
    int64_t zero_pivot; /* 1 + the first such row, or 0 */
    int base;
    int64_t block; /* rows of a block, or 1 */
    lk_scalar tolerance, boost;
} factor_info;

static const lk_handle_kind info_kind = {"cuSPARSE factorisation info", sizeof(factor_info)};

static void note_zero_pivot(factor_info *info, int64_t row)
{
    if (!info->zero_pivot || row < info->zero_pivot - 1)
        info->zero_pivot = row + 1;
}

/* Each row's entry on the diagonal, or -1. */
static int64_t *find_diagonal(lk_task *task, const lk_rows *a, bool unit, factor_info *info)
{
    int64_t *diagonal = lk_task_memory(task, a->rows, sizeof *diagonal);
    info->zero_pivot = 0;
    for (int64_t i = 0; i < a->rows; i++) {
        diagonal[i] = -1;
        for (int64_t k = a->starts[i]; k < a->starts[i + 1]; k++) {
            if (k > a->starts[i] && lk_index(&a->column, k) <= lk_index(&a->column, k - 1))
                lk_task_fail(
                    task, LK_FINDING_CONTRACT,
                    "needs the columns of each row in rising order, and those of row %" PRId64
                    " are not",
                    i + a->column.base);
            if (lk_index(&a->column, k) == i)
                diagonal[i] = k;
        }
        if (diagonal[i] < 0 && !unit)
            note_zero_pivot(info, i);
    }
    return diagonal;
}

typedef struct {
    lk_rows a;
    factor_info *info;
    const int64_t *diagonal;
    int64_t *in_row; /* for each column, 1 + its latest entry */
    double tolerance;
    lk_number boost;
} factoring;

static lk_number pivot_of(const factoring *f, int64_t row)
{
    return f->diagonal[row] < 0 ? 0 : lk_entry_value(&f->a, f->diagonal[row]);
}

static void set(const factoring *f, int64_t k, lk_number value)
{
    lk_store(f->a.values, f->a.type, f->a.places ? f->a.places[k] : k, value);
}

static void lu_row(const factoring *f, int64_t i)
{
    const lk_rows *a = &f->a;
    for (int64_t k = a->starts[i], j; k < a->starts[i + 1] && (j = lk_index(&a->column, k)) < i;
         k++) {
        set(f, k, lk_over(lk_entry_value(a, k), pivot_of(f, j)));
        for (int64_t l = a->starts[j]; l < a->starts[j + 1]; l++) {
            const int64_t own = f->in_row[lk_index(&a->column, l)] - 1;
            if (own > k)
                set(f, own,
                    lk_entry_value(a, own) - lk_times(lk_entry_value(a, k), lk_entry_value(a, l)));
        }
    }
    if (f->info->boosts && f->diagonal[i] >= 0 && cabs(pivot_of(f, i)) <= f->tolerance)
        set(f, f->diagonal[i], f->boost);
    if (pivot_of(f, i) == 0)
        note_zero_pivot(f->info, i);
}

static void cholesky_row(const factoring *f, int64_t i)
{
    const lk_rows *a = &f->a;
    for (int64_t k = a->starts[i], j; k < a->starts[i + 1] && (j = lk_index(&a->column, k)) <= i;
         k++) {
        lk_number rest = lk_entry_value(a, k);
        for (int64_t l = a->starts[j]; l < a->starts[j + 1] && lk_index(&a->column, l) < j; l++) {
            const int64_t own = f->in_row[lk_index(&a->column, l)] - 1;
            if (own >= a->starts[i])
                rest -= lk_times(lk_entry_value(a, own), conj(lk_entry_value(a, l)));
        }
        if (j == i && !(creal(rest) > 0))
            note_zero_pivot(f->info, i);
        set(f, k, j < i ? lk_over(rest, pivot_of(f, j)) : sqrt(creal(rest)));
    }
}

/* With no `factor_row` it is the analysis. */
static void factor(lk_task *task, lk_request *r, void (*factor_row)(const factoring *, int64_t))
{
    factoring f = {.info = lk_handle_find(r->entry, &info_kind, r->state)};
    if (!f.info)
        return;
    r->a.columns = r->a.rows;
    f.a = lk_read_rows(task, &r->a, OP_N, factor_row ? LK_UPDATE : 0);
    f.diagonal = find_diagonal(task, &f.a, LK_TAKES(r, op_a) && r->a.diag, f.info);
    lk_touch_workspace(task, r->workspace, WORK_BYTES);
    if (!factor_row)
        return;
    f.in_row = lk_task_memory(task, f.a.rows, sizeof *f.in_row);
    f.tolerance =
        creal(lk_scalar_value(task, &(lk_request){.compute = CUDA_R_64F}, &f.info->tolerance));
    f.boost = lk_scalar_value(task, r, &f.info->boost);
    for (int64_t i = 0; i < f.a.rows; i++) {
        for (int64_t k = f.a.starts[i]; k < f.a.starts[i + 1]; k++)
            f.in_row[lk_index(&f.a.column, k)] = k + 1;
        factor_row(&f, i);
    }
}

static void analyse(lk_task *task, lk_request *r)
{
    factor(task, r, NULL);
}

static void factor_lu(lk_task *task, lk_request *r)
{
    factor(task, r, lu_row);
}

static void factor_cholesky(lk_task *task, lk_request *r)
{
    factor(task, r, cholesky_row);
}

static int start_analysis(lk_request *r)
{
    factor_info *info = lk_handle_find(r->entry, &info_kind, r->state);
    LK_DEMAND(info, "the info is not valid");
    info->analysed = true;
    info->base = r->a.base;
    info->block = r->a.format == BSR ? r->a.block_rows : 1;
    const bool uses_levels = r->setting;
    return uses_levels ? lk_task_submit_and_wait(r, analyse, LK_EXACT)
                       : lk_task_submit(r, analyse, LK_EXACT);
}

static int check_analysed(lk_request *r)
{
    const factor_info *info = lk_handle_find(r->entry, &info_kind, r->state);
    LK_DEMAND(info && info->analysed, "the matrix has not been analysed");
    return 0;
}

static void report_pivot(lk_task *task, lk_request *r)
{
    const factor_info *info = lk_handle_find(r->entry, &info_kind, r->state);
    if (info)
        lk_count_found(task, r,
                       info->zero_pivot ? (info->zero_pivot - 1) / info->block + info->base : -1);
}

static int ask_for_pivot(lk_request *r)
{
    const factor_info *info = lk_handle_find(r->entry, &info_kind, r->state);
    LK_DEMAND(info, "the info is not valid");
    r->found = -1;
    LK_PASS_ON(lk_submit_count(r, report_pivot));
    LK_DRIVER(cuCtxSynchronize());
    return info->zero_pivot ? ZERO_PIVOT : 0;
}

static int set_boost(lk_request *r)
{
    factor_info *info = lk_handle_find(r->entry, &info_kind, r->state);
    LK_DEMAND(info && (!r->setting || (r->answers[0] && r->answers[1])),
              "an argument is not valid");
    info->boosts = r->setting;
    info->tolerance = info->boost = (lk_scalar){0};
    if (info->boosts && ((const lk_settings *)r->object)->options[LK_POINTER_MODE]) {
        info->tolerance.at = r->answers[0];
        info->boost.at = r->answers[1];
    } else if (info->boosts) {
        info->tolerance.value = *(const double *)r->answers[0];
        info->boost.value = lk_load(r->answers[1], r->compute, 0);
    }
    return 0;
}

/* The older triangular solve with blocks, which keeps nothing from its analysis: c = alpha op(a)^-1
 * b. */
static void solve_blocks(lk_task *task, lk_request *r)
{
    factor_info *info = lk_handle_find(r->entry, &info_kind, r->state);
    const lk_number alpha = lk_scalar_value(task, r, &r->alpha);
    const size_t bytes = lk_type_bytes(r->compute);
    r->a.columns = r->a.rows;
    const lk_rows a = lk_read_rows(task, &r->a, r->op_a, LK_READ);
    const void *b = lk_touch(task, "x", LK_READ, r->b.values, a.rows, bytes);
    void *c = lk_touch(task, "y", LK_WRITE, r->c.values, a.rows, bytes);
    lk_number *x = lk_task_memory(task, a.rows, sizeof *x);
    lk_touch_workspace(task, r->workspace, WORK_BYTES);
    for (int64_t i = 0; i < a.rows; i++)
        x[i] = lk_times(alpha, lk_load(b, r->compute, i));
    const int64_t singular =
        lk_substitute(&a, (r->a.fill == LOWER) == (r->op_a == OP_N), r->a.diag, x);
    if (info)
        info->zero_pivot = singular;
    for (int64_t i = 0; i < a.rows; i++)
        lk_store(c, r->compute, i, x[i]);
}

static const lk_method solving = {check_analysed, solve_blocks, LK_APPROXIMATE};
static const lk_method analysis = {start_analysis}, pivot = {ask_for_pivot}, boosting = {set_boost};
static const lk_method lu = {check_analysed, factor_lu, LK_APPROXIMATE};
static const lk_method cholesky = {check_analysed, factor_cholesky, LK_APPROXIMATE};

#define IN_CSR a.rows, a.count, a.style, a.values, a.major, a.minor, state
#define IN_BSR a.rows, a.count, BLOCKS, state
#define ANALYSIS(name, info, ...)                                                                  \
    STATE(Create##info, Destroy##info, info_kind)                                                  \
    SIZE_FOR_ALL(name##_bufferSize, __VA_ARGS__, out)                                              \
    SIZE_FOR_ALL(name##_bufferSizeExt, __VA_ARGS__, size)                                          \
    FOR_ALL(name##_analysis, analysis, __VA_ARGS__, setting, workspace)                            \
    GENERIC(X##name##_zeroPivot, QUERY, pivot, state, out)
#define FACTORISATION(name, info, method, ...)                                                     \
    ANALYSIS(name, info, __VA_ARGS__) FOR_ALL(name, method, __VA_ARGS__, _, workspace)

FACTORISATION(csrilu02, Csrilu02Info, lu, IN_CSR)
FACTORISATION(csric02, Csric02Info, cholesky, IN_CSR)
FACTORISATION(bsrilu02, Bsrilu02Info, lu, a.order, IN_BSR)
FACTORISATION(bsric02, Bsric02Info, cholesky, a.order, IN_BSR)
FOR_ALL(csrilu02_numericBoost, boosting, state, setting, answers[0], answers[1])
FOR_ALL(bsrilu02_numericBoost, boosting, state, setting, answers[0], answers[1])
ANALYSIS(bsrsv2, Bsrsv2Info, a.order, op_a, IN_BSR)
FOR_ALL(bsrsv2_solve, solving, a.order, op_a, a.rows, a.count, alpha.at, BLOCKS, state, b.values,
        c.values, _, workspace)
