/* Gathers a batch into one complex array, transforms it along each axis, and scatters it. */
#include "libraries/common/number.h"
#include "libraries/cufft/plan.h"
#include "libraries/cufft/transform.h"

#include <string.h>

/* The input or the output. A row runs along the last axis. */
typedef struct {
    const char *name;
    char *address;
    int type;
    int64_t row_length;
    lk_fft_layout layout;
    char *host; /* if it has no gaps, and has been touched as a whole */
} array;

static array array_of(const lk_request *request, bool is_input)
{
    const lk_fft_plan *plan = &request->plan;
    const int kind = plan->type & ~DOUBLE;
    const int complex_type = plan->type & DOUBLE ? CUDA_C_64F : CUDA_C_32F;
    const bool is_real = kind == (is_input ? R2C : C2R);
    const int64_t half = plan->length[2] / 2 + 1;
    array a = {is_input ? "idata" : "odata", is_input ? request->input : request->output,
               is_real ? lk_real_type(complex_type) : complex_type,
               is_real || kind == C2C ? plan->length[2] : half, is_input ? plan->in : plan->out};
    if (!plan->advanced) {
        const int64_t padded =
            is_real && request->input == request->output ? 2 * half : a.row_length;
        a.layout = (lk_fft_layout){
            {0, plan->length[1], padded}, 1, plan->length[0] * plan->length[1] * padded};
    }
    return a;
}

static int64_t first_of_row(const lk_fft_plan *plan, const array *a, int64_t row)
{
    const int64_t plane = row / plan->length[1];
    const int64_t in_member =
        (plane % plan->length[0] * a->layout.embed[1] + row % plan->length[1]) * a->layout.embed[2];
    return plane / plan->length[0] * a->layout.distance + in_member * a->layout.stride;
}

static void touch_if_whole(lk_task *task, const lk_fft_plan *plan, array *a, int64_t rows,
                           unsigned use)
{
    const int64_t extent =
        first_of_row(plan, a, rows - 1) + (a->row_length - 1) * a->layout.stride + 1;
    const bool whole = extent == rows * a->row_length;
    char *host = lk_touch(task, a->name, whole ? use : LK_LOCATE, a->address, extent,
                          lk_type_bytes(a->type));
    a->host = whole ? host : NULL;
}

static void *touch_row(lk_task *task, const lk_fft_plan *plan, const array *a, int64_t row,
                       unsigned use)
{
    const int64_t bytes = (int64_t)lk_type_bytes(a->type), first = first_of_row(plan, a, row);
    if (a->host)
        return a->host + first * bytes;
    return lk_touch_runs(task, a->name, use, a->address + first * bytes, bytes, a->row_length,
                         a->layout.stride * bytes);
}

static void read_row(const array *a, const void *row, lk_number *values)
{
    for (int64_t i = 0; i < a->row_length; i++)
        values[i] = lk_load(row, a->type, i * a->layout.stride);
}

static void write_row(const array *a, void *row, const lk_number *values)
{
    for (int64_t i = 0; i < a->row_length; i++)
        lk_store(row, a->type, i * a->layout.stride, values[i]);
}

static void transform(lk_task *task, lk_number *data, int64_t outer, int64_t length, int64_t inner,
                      bool inverse)
{
    if (!lk_fft(data, (size_t)outer, (size_t)length, (size_t)inner, inverse))
        lk_task_give_up(task, LK_TOO_LARGE);
}

void lk_fft_execute(lk_task *task, lk_request *request)
{
    const lk_fft_plan *plan = &request->plan;
    const int kind = plan->type & ~DOUBLE;
    const bool inverse = kind == C2R || (kind == C2C && request->direction > 0);
    array in = array_of(request, true), out = array_of(request, false);
    const int64_t *n = plan->length, rows = plan->batch * n[0] * n[1];
    const int64_t kept = kind == C2R ? in.row_length : out.row_length;
    touch_if_whole(task, plan, &in, rows, LK_READ);
    lk_touch_workspace(task, plan->work_area, WORK_BYTES);
    lk_number *data = lk_task_memory(task, rows * kept, sizeof *data);
    lk_number *line = lk_task_memory(task, n[2], sizeof *line);

    for (int64_t row = 0; row < rows; row++) {
        read_row(&in, touch_row(task, plan, &in, row, LK_READ), line);
        if (kind != C2R)
            transform(task, line, 1, n[2], 1, inverse);
        memcpy(data + row * kept, line, (size_t)kept * sizeof *line);
    }
    transform(task, data, plan->batch * n[0], n[1], kept, inverse);
    transform(task, data, plan->batch, n[0], n[1] * kept, inverse);

    /* With several axes, a GPU leaves its work in the input of a transform to real numbers. */
    if (kind == C2R && (n[0] > 1) + (n[1] > 1) + (n[2] > 1) > 1 && in.address != out.address) {
        touch_if_whole(task, plan, &in, rows, LK_SPAN_SCRATCH);
        for (int64_t row = 0; row < rows; row++)
            write_row(&in, touch_row(task, plan, &in, row, LK_SPAN_SCRATCH), data + row * kept);
    }

    touch_if_whole(task, plan, &out, rows, LK_WRITE);

    for (int64_t row = 0; row < rows; row++) {
        const lk_number *values = data + row * kept;
        if (kind == C2R) {
            for (int64_t i = 0; i < n[2]; i++)
                line[i] = i < kept ? values[i] : conj(values[n[2] - i]);
            transform(task, line, 1, n[2], 1, inverse);
        }
        write_row(&out, touch_row(task, plan, &out, row, LK_WRITE), kind == C2R ? line : values);
    }
}
