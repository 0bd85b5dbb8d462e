/* Kernel launches: their limits, their parameters, and what comes of running one. */
#include "ptx/launch.h"

#include "driver/state/capture.h"
#include "driver/state/counting.h"
#include "driver/state/device.h"
#include "driver/state/injection.h"
#include "driver/state/pool.h"
#include "driver/state/texture.h"
#include "driver/work/device_access.h"
#include "driver/work/effects.h"
#include "driver/work/joint.h"
#include "driver/work/launch_access.h"
#include "driver/work/values.h"
#include "ptx/execute/nan_watch.h"
#include "ptx/execute/schedule.h"
#include "ptx/shadow/heap.h"

#include <stdio.h>
#include <unistd.h>

enum { OUTPUT_BYTES = 1 << 20 };

static CUresult refuse_shape(const lk_function *function, const char *what, const unsigned size[3],
                             const char *limit)
{
    lk_explain("%s: a %s of %u x %u x %u is %s", function->title, what, size[0], size[1], size[2],
               size[0] && size[1] && size[2] ? limit : "empty");
    return lk_refuse(CUDA_ERROR_INVALID_VALUE);
}

static unsigned multiprocessors(void)
{
    return (unsigned)lk_device_attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 0);
}

static CUresult check_shape(const lk_function *function, const lk_launch *launch)
{
    const unsigned *grid = launch->grid;
    const unsigned *block = launch->block;
    const unsigned *required = function->signature->required_block;
    if (grid[0] - 1 >= INT32_MAX || grid[1] - 1 >= LK_MAX_GRID_HEIGHT ||
        grid[2] - 1 >= LK_MAX_GRID_HEIGHT)
        return refuse_shape(function, "grid", grid,
                            "beyond the limit of 2147483647 x 65535 x 65535");
    const unsigned threads = block[0] * block[1] * block[2];
    if (block[0] - 1 >= LK_MAX_BLOCK_THREADS || block[1] - 1 >= LK_MAX_BLOCK_THREADS ||
        block[2] - 1 >= LK_MAX_BLOCK_DEPTH || threads > LK_MAX_BLOCK_THREADS)
        return refuse_shape(function, "block", block,
                            "beyond the limit of 1024 threads, 64 of them in z");
    if (threads > lk_function_max_threads(function))
        return refuse_shape(function, "block", block, "beyond the kernel's launch bounds");
    LK_CHECK(lk_function_check_registers(function, threads));
    if (required[0] && memcmp(required, block, sizeof launch->block) != 0)
        return refuse_shape(function, "block", block, "not the one that the kernel requires");
    if (launch->shared_bytes > lk_function_max_dynamic_shared(function)) {
        lk_explain("%s: %u bytes of dynamic shared memory exceed its limit of %u", function->title,
                   launch->shared_bytes, lk_function_max_dynamic_shared(function));
        return lk_refuse(CUDA_ERROR_INVALID_VALUE);
    }
    if (launch->cooperative) {
        const int each = lk_function_resident_blocks(function, threads, launch->shared_bytes);
        LK_REQUIRE((uint64_t)grid[0] * grid[1] * grid[2] <= (uint64_t)each * multiprocessors(),
                   CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE);
    }
    return CUDA_SUCCESS;
}

static CUresult pack_extra(const lk_ptx_signature *signature, void **extra)
{
    const void *buffer = NULL;
    const size_t *size = NULL;
    for (; extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
        LK_VALID(extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER ||
                 extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE);
        if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER)
            buffer = extra[1];
        else
            size = extra[1];
    }
    if (signature->param_bytes == 0 && (!size || *size == 0))
        return CUDA_SUCCESS;
    LK_VALID(buffer && size);
    if (*size != signature->param_bytes)
        lk_explain("kernel %s takes %u bytes of parameters, not %zu", signature->name,
                   signature->param_bytes, *size);
    LK_REQUIRE(*size <= signature->param_bytes, CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
    memset(lk_driver.launches.packed, 0, signature->param_bytes);
    memcpy(lk_driver.launches.packed, buffer, *size);
    return CUDA_SUCCESS;
}

static CUresult pack(const lk_ptx_signature *signature, void **values, void **extra)
{
    LK_VALID(!(values && extra) && signature->param_bytes <= sizeof lk_driver.launches.packed);
    if (extra)
        return pack_extra(signature, extra);
    memset(lk_driver.launches.packed, 0, signature->param_bytes);
    for (uint32_t i = 0; i < signature->param_count; i++) {
        LK_VALID(values && values[i]);
        memcpy(lk_driver.launches.packed + signature->params[i].offset, values[i],
               signature->params[i].size);
    }
    return CUDA_SUCCESS;
}

CUresult lk_launch_describe(lk_context *context, const CUDA_KERNEL_NODE_PARAMS *params,
                            bool cooperative, lk_capture *capture, lk_work *out)
{
    LK_VALID(params);
    lk_function *function = NULL;
    LK_CHECK(lk_function_find(params->func ? (void *)params->func : (void *)params->kern, context,
                              &function));
    LK_REQUIRE(!context || function->object.context == context, CUDA_ERROR_INVALID_HANDLE);
    LK_CHECK(lk_function_decode(function));
    if (lk_call.type == LK_CALL_LAUNCH)
        LK_CHECK(lk_inject(function->name));
    *out = (lk_work){.type = CU_GRAPH_NODE_TYPE_KERNEL,
                     .call = lk_call.name,
                     .payload = lk_driver.launches.packed,
                     .payload_bytes = function->signature->param_bytes,
                     .launch = {.function = function->object.handle,
                                .title = function->title,
                                .grid = {params->gridDimX, params->gridDimY, params->gridDimZ},
                                .block = {params->blockDimX, params->blockDimY, params->blockDimZ},
                                .shared_bytes = params->sharedMemBytes,
                                .cooperative = cooperative}};
    const CUresult refusal = check_shape(function, &out->launch);
    if (refusal != CUDA_SUCCESS)
        return capture ? lk_capture_spoil(capture, refusal) : refusal;
    return pack(function->signature, params->kernelParams, params->extra);
}

static void mark_buffers(const unsigned char *params, size_t bytes, const char *missed)
{
    for (size_t at = 0; at + sizeof(uint64_t) <= bytes; at += sizeof(uint64_t)) {
        uint64_t address;
        memcpy(&address, params + at, sizeof address);
        lk_buffer *buffer = lk_buffer_live_at(address);
        if (buffer) {
            buffer->missed_launch = missed;
            buffer->errors_seen_then = lk_driver.calls.errors_seen;
        }
    }
}

void lk_launch_missed(const CUDA_KERNEL_NODE_PARAMS *params)
{
    const lk_function *function = lk_object_peek(params->func, LK_FUNCTION);
    if (!function || function->object.context->fault ||
        pack(function->signature, params->kernelParams, params->extra) != CUDA_SUCCESS)
        return;
    lk_driver.launches.any_missed = true;
    mark_buffers(lk_driver.launches.packed, function->signature->param_bytes, function->title);
}

void lk_launch_flush_output(void)
{
    if (lk_driver.launches.output.length == 0)
        return;
    (void)fwrite(lk_driver.launches.output.data, 1, lk_driver.launches.output.length, stdout);
    (void)fflush(stdout);
    lk_driver.launches.output.length = 0;
}

static void count_launch(lk_function *function)
{
    lk_driver.counts->launches++;
    if (function->generation == lk_driver.report.generation) {
        lk_report_repeat(function->entry);
        return;
    }
    const char *label = lk_ptx_exactness_label(function->properties.inexact);
    lk_text key = {0};
    lk_text_printf(&key, "kernel %s %s", label, function->name);
    function->entry = lk_report_entry(lk_text_string(&key),
                                      (lk_entry){LK_ENTRY_KERNEL, 0, 0, 1, function->name, label});
    function->generation = lk_driver.report.generation;
    lk_text_free(&key);
}

static void report_finding(const lk_job *job, const lk_function *function,
                           const lk_ptx_finding *finding)
{
    lk_finding_kind kind = LK_FINDING_OUT_OF_BOUNDS;
    (void)lk_finding_kind_parse(finding->kind, &kind, NULL);
    lk_text key = {0};
    lk_text message = {0};
    lk_text_printf(&key, "%p %s %" PRIx64, (const void *)function->title, finding->place,
                   finding->region ? lk_buffer_of(finding->region)->object.stack.hash : 0);
    const lk_actor actor = lk_actor_of(job);
    lk_actor_describe(&actor, &message);
    lk_text_printf(&message, ": %s", finding->message);
    lk_finding_repeated(kind, lk_text_string(&key), lk_text_string(&message), finding->count);
    lk_text_free(&key);
    lk_text_free(&message);
}

static void report_fault(lk_context *context, const lk_function *function,
                         const lk_ptx_outcome *outcome)
{
    static const CUresult codes[] = {[LK_FAULT_ILLEGAL_ADDRESS] = CUDA_ERROR_ILLEGAL_ADDRESS,
                                     [LK_FAULT_MISALIGNED] = CUDA_ERROR_MISALIGNED_ADDRESS,
                                     [LK_FAULT_ASSERT] = CUDA_ERROR_ASSERT,
                                     [LK_FAULT_TRAP] = CUDA_ERROR_LAUNCH_FAILED,
                                     [LK_FAULT_STACK_OVERFLOW] = CUDA_ERROR_ILLEGAL_ADDRESS,
                                     [LK_FAULT_DEADLOCK] = CUDA_ERROR_LAUNCH_TIMEOUT,
                                     [LK_FAULT_BUDGET] = CUDA_ERROR_LAUNCH_TIMEOUT};
    char story[sizeof outcome->fault_message + 400];
    (void)snprintf(story, sizeof story, "%s failed: %s", function->title, outcome->fault_message);
    const CUresult code = codes[outcome->fault];
    const bool has_a_finding = outcome->fault == LK_FAULT_ILLEGAL_ADDRESS ||
                               (outcome->fault == LK_FAULT_DEADLOCK && outcome->finding_count > 0);
    const bool is_a_finding = has_a_finding || outcome->fault == LK_FAULT_MISALIGNED ||
                              outcome->fault == LK_FAULT_STACK_OVERFLOW;
    if (has_a_finding)
        lk_blame_failed_call(LK_CALL_ALLOC, story);
    else if (is_a_finding)
        lk_finding(LK_FINDING_OUT_OF_BOUNDS, function->title, "%s", story);
    else if (code == CUDA_ERROR_LAUNCH_TIMEOUT)
        lk_cannot_judge("%s%s", story,
                        outcome->fault == LK_FAULT_BUDGET ? "; if it does end, raise --budget"
                                                          : "");
    else if (!lk_driver.settings.quiet)
        dprintf(STDERR_FILENO, "lockstep: %s\n", story);
    lk_context_fault(context, code,
                     is_a_finding || code == CUDA_ERROR_LAUNCH_TIMEOUT ? NULL : story);
}

static void take_outcome(const lk_job *job, const lk_function *function, lk_ptx_outcome *outcome)
{
    for (size_t i = 0; i < outcome->finding_count; i++)
        report_finding(job, function, &outcome->findings[i]);
    lk_check_device_access(job, &outcome->footprint);
    lk_access_check_early(job, &outcome->early);
    lk_access_note_launch(job, &outcome->footprint);
    if (outcome->output)
        lk_text_append(&lk_driver.launches.output, outcome->output, outcome->output_size);
    if (lk_driver.launches.output.length > OUTPUT_BYTES)
        lk_launch_flush_output();
    if (outcome->assert_output)
        dprintf(STDERR_FILENO, "%s", outcome->assert_output);
    if (outcome->fault != LK_FAULT_NONE)
        report_fault(job->context, function, outcome);
}

static uint64_t heap_in_use(void)
{
    return lk_driver.memory.space.heap ? lk_driver.memory.space.heap->bytes_in_use : 0;
}

static uint64_t heap_handed_out(void)
{
    return lk_driver.memory.space.heap ? lk_driver.memory.space.heap->next_offset : 0;
}

/* All contexts share the executor's heap, of which `others` bytes are not this one's. */
static void charge_heap(lk_context *context, const lk_function *function, uint64_t others)
{
    const uint64_t held = heap_in_use() > others ? heap_in_use() - others : 0;
    if (held > context->heap_bytes) {
        context->heap_kernel = function->title;
        context->heap_origin = lk_call_origin();
    }
    context->heap_bytes = held;
}

static const lk_texture *find_texture(const void *job, uint64_t handle)
{
    return lk_texture_seen_by(((const lk_job *)job)->operation, handle);
}

static void run(const lk_job *job, const lk_function *function)
{
    const uint64_t others = heap_in_use() - job->context->heap_bytes;
    const uint64_t handed_out = heap_handed_out();
    const lk_launch *shape = &job->work->launch;
    lk_ptx_launch launch = {.kernel = function->code,
                            .dynamic_shared_bytes = shape->shared_bytes,
                            .params = job->work->payload,
                            .cooperative = shape->cooperative,
                            .find_texture = find_texture,
                            .budget = lk_driver.settings.instruction_budget,
                            .heap_bytes = others + job->context->limits[CU_LIMIT_MALLOC_HEAP_SIZE],
                            .stack_bytes = job->context->limits[CU_LIMIT_STACK_SIZE],
                            .host_threads = lk_driver.settings.threads,
                            .multiprocessors = multiprocessors()};
    memcpy(launch.grid, shape->grid, sizeof launch.grid);
    memcpy(launch.block, shape->block, sizeof launch.block);
    lk_ptx_outcome outcome;
    lk_error err;
    lk_access_attend(job, &launch);
    if (lk_driver.settings.values)
        lk_values_attend(&launch);
    launch.keeps_plain_order = lk_driver.settings.values && lk_schedule_can_matter(function->code);
    if (lk_driver.settings.nan)
        lk_nan_watch_attach(&launch);
    if (lk_driver.settings.schedule && lk_schedule_can_matter(function->code)) {
        launch.schedule = lk_driver.settings.schedule;
        launch.host_threads = 1;
    }
    lk_effects_attend(function, &launch);
    lk_count_launch(function, &launch);
    const lk_status status = lk_ptx_run(&launch, &lk_driver.memory.space, &outcome, &err);
    lk_effects_note_launch(function, &outcome);
    job->context->heap_is_fixed |= heap_handed_out() != handed_out;
    charge_heap(job->context, function, others);
    lk_record_kernel(job, function, &outcome.footprint);
    if (lk_driver.queue.reorders)
        lk_joint_updates_note(job, &outcome.footprint);
    take_outcome(job, function, &outcome);
    if (status != LK_OK) {
        lk_cannot_judge("%s: %s", function->title, err.message);
        lk_context_fault(job->context, CUDA_ERROR_LAUNCH_FAILED, NULL);
    }
    lk_ptx_outcome_clear(&outcome);
}

void lk_launch_perform(const lk_job *job)
{
    lk_function *function = lk_object_find(job->work->launch.function, LK_FUNCTION);
    if (!function) {
        lk_record_lost(job);
        lk_context_fault(job->context, CUDA_ERROR_LAUNCH_FAILED, NULL);
        return;
    }
    count_launch(function);
    if (lk_driver.launches.any_missed)
        mark_buffers(job->work->payload, job->work->payload_bytes, NULL);
    if (lk_driver.settings.no_exec || job->context->fault)
        lk_record_kernel(job, function, &(lk_footprint){0});
    else
        run(job, function);
}
