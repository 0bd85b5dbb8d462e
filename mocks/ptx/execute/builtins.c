/* The functions that the driver supplies to kernels. */
#include "ptx/execute/report.h"
#include "ptx/shadow/heap.h"

#include <inttypes.h>
#include <stdio.h>

enum { MOST_ARGUMENTS = 5, DEFAULT_HEAP_BYTES = 8 << 20 };

typedef uint64_t builtin(const lk_step *step, unsigned lane, const uint64_t *arguments);

static uint64_t print(const lk_step *step, unsigned lane, const uint64_t *arguments)
{
    return (uint64_t)lk_device_printf(step, lane, arguments[0], arguments[1]);
}

/* The arguments are the expression, the file, the line and the function. */
static uint64_t fail_assertion(const lk_step *step, unsigned lane, const uint64_t *arguments)
{
    lk_text *out = &step->worker->assert_output;
    const uint32_t *block = step->warp->block->coordinates;
    uint32_t thread[3];
    unravel(step->warp->index * WARP_SIZE + lane, step->worker->attempt->launch->block, thread);
    lk_read_device_string(step, lane, arguments[1], SIZE_MAX, out);
    lk_text_printf(out, ":%" PRIu64 ": ", arguments[2]);
    lk_read_device_string(step, lane, arguments[3], SIZE_MAX, out);
    lk_text_printf(out, ": block: [%u,%u,%u], thread: [%u,%u,%u] Assertion `", block[0], block[1],
                   block[2], thread[0], thread[1], thread[2]);
    const size_t start = out->length;
    lk_read_device_string(step, lane, arguments[0], SIZE_MAX, out);
    lk_text_printf(out, "` failed.\n");
    if (step->mask >> lane == 1 && !out->failed)
        lk_fault(step, lane, LK_FAULT_ASSERT, "fails the assertion `%.*s",
                 (int)(out->length - start - 9), out->data + start);
    return 0;
}

/* The heap cannot be put back, so it is used only in an attempt that is sure to stand. */
static bool require_final(lk_worker *worker)
{
    if (!worker->attempt->final)
        lk_stop_worker(worker, STOP_FOR_FINAL);
    return worker->attempt->final;
}

static uint64_t allocate(const lk_step *step, unsigned lane, const uint64_t *arguments)
{
    (void)lane;
    const lk_attempt *attempt = step->worker->attempt;
    const uint64_t limit =
        attempt->launch->heap_bytes ? attempt->launch->heap_bytes : DEFAULT_HEAP_BYTES;
    return require_final(step->worker)
               ? lk_heap_allocate(&attempt->memory->heap, HEAP_WINDOW, arguments[0], limit)
               : 0;
}

static uint64_t release(const lk_step *step, unsigned lane, const uint64_t *arguments)
{
    lk_heap *heap = step->worker->attempt->memory->heap;
    if (arguments[0] == 0 || !require_final(step->worker))
        return 0;
    lk_region *allocation = heap ? lk_memory_find(&heap->allocations, arguments[0]) : NULL;
    const bool known = allocation && allocation->address == arguments[0];
    if (known && !allocation->freed) {
        lk_heap_release(heap, allocation);
        return 0;
    }
    const char *what = known ? "frees a block from malloc a second time"
                             : "frees an address that malloc did not give";
    lk_report(step, lane, known ? "double-free" : "out-of-bounds", 0, "%s", what);
    lk_fault(step, lane, LK_FAULT_ILLEGAL_ADDRESS, "%s", what);
    return 0;
}

static void call_for_lane(const lk_step *step, const lk_call *call, builtin *function,
                          unsigned lane)
{
    uint64_t values[MOST_ARGUMENTS] = {0};
    for (unsigned i = 0; i < call->argument_count && i < MOST_ARGUMENTS; i++) {
        const lk_extent argument = step->frame->function->code.arguments[call->first_argument + i];
        memcpy(&values[i], frame_memory(step->warp, step->frame, lane) + argument.offset,
               argument.size < 8 ? argument.size : 8);
        if (lk_any_marked(frame_marks(step->warp, step->frame, lane) + argument.offset,
                          argument.size))
            lk_report(step, lane, "uninitialized", 0,
                      "passes a value that nothing has written to %s",
                      call->callee ? call->callee->signature.name : "a function");
    }
    const uint64_t result = function(step, lane, values);
    if (!call->result.size)
        return;
    memcpy(frame_memory(step->warp, step->frame, lane) + call->result.offset, &result,
           call->result.size < 8 ? call->result.size : 8);
    memset(frame_marks(step->warp, step->frame, lane) + call->result.offset, 0, call->result.size);
}

bool lk_call_builtin(const lk_step *step, const lk_call *call, const char *name)
{
    static const struct {
        const char *name;
        builtin *function;
    } builtins[] = {{"vprintf", print},
                    {"__assertfail", fail_assertion},
                    {"malloc", allocate},
                    {"free", release}};
    for (size_t i = 0; i < LK_COUNT(builtins); i++) {
        if (strcmp(name, builtins[i].name) != 0)
            continue;
        EACH_LANE (lane, step->mask)
            if (lk_require_one_thread(step->worker))
                call_for_lane(step, call, builtins[i].function, lane);
        return true;
    }
    return false;
}
