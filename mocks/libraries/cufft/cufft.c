/* cuFFT's functions, which make plans and run them. */
#include "libraries/common/handle.h"
#include "libraries/common/number.h"
#include "libraries/common/settings.h"
#include "libraries/cufft/plan.h"
#include "libraries/cufft/transform.h"

#include <stdio.h>

static const lk_handle_kind plan_kind = {"cuFFT plan", sizeof(lk_fft_plan), true};

static const lk_status_name statuses[] = {{INVALID_PLAN, "CUFFT_INVALID_PLAN", ""},
                                          {2, "CUFFT_ALLOC_FAILED", ""},
                                          {INVALID_TYPE, "CUFFT_INVALID_TYPE", ""},
                                          {4, "CUFFT_INVALID_VALUE", ""},
                                          {6, "CUFFT_EXEC_FAILED", ""},
                                          {INVALID_SIZE, "CUFFT_INVALID_SIZE", ""},
                                          {NO_WORKSPACE, "CUFFT_NO_WORKSPACE", ""},
                                          {0, NULL, ""}};

const lk_library lk_this_library = {
    "cuFFT",        12000,          {12, 0, 0},  .no_handle = INVALID_PLAN,
    .bad_value = 4, .no_memory = 2, .failed = 6, .refused = 16,
    statuses,       &plan_kind};

static int find_plan(lk_request *r)
{
    r->handle = (void *)(intptr_t)r->plan_handle;
    r->object = lk_handle_find(r->entry, &plan_kind, r->handle);
    return r->object ? 0 : LK_NO_HANDLE;
}

static int64_t size_at(const lk_request *r, const void *sizes, int index)
{
    return r->entry->wide ? ((const int64_t *)sizes)[index] : ((const int *)sizes)[index];
}

static int read_types(lk_request *r)
{
    const int real = lk_real_type(r->input_type);
    if (real != CUDA_R_32F && real != CUDA_R_64F)
        return LK_LACKS(r, "in a precision other than single or double");
    const bool from_complex = lk_is_complex(r->input_type),
               to_complex = lk_is_complex(r->output_type);
    if (real != lk_real_type(r->output_type) || !(from_complex || to_complex))
        return INVALID_TYPE;
    r->plan.type = (!from_complex ? R2C
                    : to_complex  ? C2C
                                  : C2R) +
                   (real == CUDA_R_64F ? DOUBLE : 0);
    return 0;
}

static int read_axes(lk_request *r)
{
    lk_fft_plan *plan = &r->plan;
    LK_DEMAND(r->lengths, "there are no lengths");
    LK_DEMAND(r->rank >= 1 && r->rank <= 3, "there are %d axes", r->rank);
    LK_DEMAND(!r->input_embed == !r->output_embed, "only one of the layouts is given");
    plan->advanced = r->input_embed;
    for (int axis = 3 - r->rank, i = 0; axis < 3; axis++, i++) {
        plan->length[axis] = size_at(r, r->lengths, i);
        if (plan->advanced) {
            plan->in.embed[axis] = size_at(r, r->input_embed, i);
            plan->out.embed[axis] = size_at(r, r->output_embed, i);
        }
    }
    LK_DEMAND(!plan->advanced || (plan->in.stride > 0 && plan->out.stride > 0),
              "a stride is not positive");
    return 0;
}

/* Completes the request's plan from the arguments. The entry's variant is its rank, or else 0. */
static int describe(lk_request *r)
{
    lk_fft_plan *plan = &r->plan;
    if (LK_TAKES(r, input_type))
        LK_PASS_ON(read_types(r));
    if (r->entry->variant)
        r->rank = r->entry->variant;
    else
        LK_PASS_ON(read_axes(r));
    for (int axis = 0; axis < 3 - r->rank; axis++)
        plan->length[axis] = 1;
    if (!LK_TAKES(r, plan.batch))
        plan->batch = 1;
    const int kind = plan->type & ~DOUBLE;
    if (kind != C2C && kind != R2C && kind != C2R)
        return INVALID_TYPE;
    if (plan->length[0] < 1 || plan->length[1] < 1 || plan->length[2] < 1 || plan->batch < 1 ||
        (double)plan->length[0] * (double)plan->length[1] * (double)plan->length[2] *
                (double)plan->batch >
            0x1p48)
        return INVALID_SIZE;
    if (r->work_size)
        *r->work_size = WORK_BYTES;
    plan->made = true;
    return 0;
}

static int create(lk_request *r)
{
    LK_DEMAND(r->out, "there is no place for the plan");
    LK_PASS_ON(lk_use_context());
    lk_fft_plan *plan = lk_handle_add(&plan_kind, &r->handle);
    if (!plan)
        return LK_NO_MEMORY;
    *plan = r->plan;
    *(int *)r->out = (int)(intptr_t)r->handle;
    return 0;
}

static int create_and_make(lk_request *r)
{
    LK_PASS_ON(describe(r));
    return create(r);
}

static int make(lk_request *r)
{
    LK_PASS_ON(find_plan(r));
    lk_fft_plan *plan = r->object;
    if (plan->made)
        return lk_explain_refusal("the plan has been made before"), INVALID_PLAN;
    LK_PASS_ON(describe(r));
    r->plan.settings = plan->settings;
    r->plan.brings_work_area = plan->brings_work_area;
    *plan = r->plan;
    return 0;
}

static int get_size(lk_request *r)
{
    LK_PASS_ON(find_plan(r));
    LK_DEMAND(r->work_size, "there is no place for the size");
    *r->work_size = WORK_BYTES;
    return 0;
}

static int destroy(lk_request *r)
{
    LK_PASS_ON(find_plan(r));
    return lk_wait_and_destroy(r);
}

static int set_stream(lk_request *r)
{
    LK_PASS_ON(find_plan(r));
    return lk_set_stream(r);
}

static int set_auto_allocation(lk_request *r)
{
    LK_PASS_ON(find_plan(r));
    lk_fft_plan *plan = r->object;
    if (!plan->made)
        plan->brings_work_area = !r->setting;
    return 0;
}

static int set_work_area(lk_request *r)
{
    LK_PASS_ON(find_plan(r));
    ((lk_fft_plan *)r->object)->work_area = r->input;
    return 0;
}

/* The entry's variant is the type that the function is for, or 0. */
static int execute(lk_request *r)
{
    LK_PASS_ON(find_plan(r));
    r->plan = *(const lk_fft_plan *)r->object;
    r->stream = r->plan.settings.stream;
    if (!r->plan.made)
        return INVALID_PLAN;
    if (r->entry->variant && r->entry->variant != r->plan.type) { /* which a GPU does not notice */
        char message[128];
        (void)snprintf(message, sizeof message, "%s was given a plan for another type of transform",
                       r->entry->name);
        lockstep_mock_finding(LK_FINDING_CONTRACT, message, message);
        return 0;
    }
    const uintptr_t alignment = r->plan.type & DOUBLE ? 16 : 8;

    LK_DEMAND(((uintptr_t)r->input | (uintptr_t)r->output) % alignment == 0,
              "an array is not aligned as a complex number");
    LK_DEMAND((r->plan.type & ~DOUBLE) != C2C || r->direction == 1 || r->direction == -1,
              "%d is no direction", r->direction);
    if (r->plan.brings_work_area && !r->plan.work_area)
        return NO_WORKSPACE;
    if (!lk_fft_is_built) {
        lockstep_mock_unsupported(
            "the mock computes cuFFT's transforms with KISS FFT, which it was "
            "built without; install libkissfft-dev and build Lockstep anew");
        return LK_REFUSED;
    }
    return lk_task_submit(r, lk_fft_execute, LK_APPROXIMATE);
}

#define INPUT_LAYOUT input_embed, plan.in.stride, plan.in.distance
#define OUTPUT_LAYOUT output_embed, plan.out.stride, plan.out.distance
#define MANY rank, lengths, INPUT_LAYOUT, OUTPUT_LAYOUT, plan.type, plan.batch
#define TYPED rank, lengths, INPUT_LAYOUT, input_type, OUTPUT_LAYOUT, output_type, plan.batch

#define OF_HANDLE(make_name, size_name, rank, wide, ...)                                           \
    LK_ENTRY_WITH(make_name, CREATE, make, LK_ARGUMENTS(plan_handle, __VA_ARGS__, work_size),      \
                  NULL, rank, wide)                                                                \
    LK_ENTRY_WITH(size_name, QUERY, describe, LK_ARGUMENTS(_, __VA_ARGS__, work_size), NULL, rank, \
                  wide)
#define PLANS(name, rank, ...)                                                                     \
    LK_ENTRY_WITH(cufftPlan##name, CREATE, create_and_make, LK_ARGUMENTS(out, __VA_ARGS__), NULL,  \
                  rank)                                                                            \
    LK_ENTRY_WITH(cufftEstimate##name, QUERY, describe, LK_ARGUMENTS(__VA_ARGS__, work_size),      \
                  NULL, rank)                                                                      \
    OF_HANDLE(cufftMakePlan##name, cufftGetSize##name, rank, false, __VA_ARGS__)
#define EXECUTE(name, type)                                                                        \
    LK_ENTRY_WITH(name, LAUNCH, execute, LK_ARGUMENTS(plan_handle, input, output, direction),      \
                  NULL, type)

PLANS(1d, 1, plan.length[2], plan.type, plan.batch)
PLANS(2d, 2, plan.length[1], plan.length[2], plan.type)
PLANS(3d, 3, plan.length[0], plan.length[1], plan.length[2], plan.type)
PLANS(Many, 0, MANY)
OF_HANDLE(cufftMakePlanMany64, cufftGetSizeMany64, 0, true, MANY)
OF_HANDLE(cufftXtMakePlanMany, cufftXtGetSizeMany, 0, true, TYPED)
EXECUTE(cufftExecC2C, C2C)
EXECUTE(cufftExecR2C, R2C)
EXECUTE(cufftExecC2R, C2R)
EXECUTE(cufftExecZ2Z, C2C + DOUBLE)
EXECUTE(cufftExecD2Z, R2C + DOUBLE)
EXECUTE(cufftExecZ2D, C2R + DOUBLE)
EXECUTE(cufftXtExec, 0)
LK_ENTRY(cufftCreate, CREATE, create, out)
LK_ENTRY(cufftDestroy, RELEASE, destroy, plan_handle)
LK_ENTRY(cufftGetSize, QUERY, get_size, plan_handle, work_size)
LK_ENTRY(cufftSetStream, QUERY, set_stream, plan_handle, new_stream)
LK_ENTRY(cufftSetAutoAllocation, QUERY, set_auto_allocation, plan_handle, setting)
LK_ENTRY(cufftSetWorkArea, QUERY, set_work_area, plan_handle, input)
LK_ENTRY(cufftSetPlanPropertyInt64, QUERY, find_plan, plan_handle)
LK_ENTRY(cufftGetVersion, QUERY, lk_get_version, out)
LK_ENTRY(cufftGetProperty, QUERY, lk_get_property, setting, out)
