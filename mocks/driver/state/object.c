#include "driver/state/object.h"

#include "driver/record.h"
#include "driver/report.h"
#include "driver/state/buffer.h"
#include "driver/state/context.h"

#include <dlfcn.h>
#include <stdio.h>

/* A handle is, from the top: a mark that no address has, the slot's generation, slot and kind. */
enum { KIND_BITS = 8, SLOT_BITS = 24, GENERATION_BITS = 24, MARK = 0x4c };

typedef struct {
    lk_object *object;
    uint32_t generation;
} slot;

static LK_LIST(slot) slots;
static LK_LIST(size_t) free_slots;
static TAILQ_HEAD(object_list, lk_object) objects[LK_OBJECT_KINDS];
static unsigned last_numbers[LK_OBJECT_KINDS];

static const char *const kind_names[LK_OBJECT_KINDS] = {
    "context", "graph-exec", "graph",    "event",   "stream", "module", "buffer",
    "pool",    "graph node", "function", "library", "kernel", "linker"};

static uint64_t field(const void *handle, unsigned shift, unsigned bits)
{
    return (uintptr_t)handle >> shift & ((UINT64_C(1) << bits) - 1);
}

static size_t take_slot(void)
{
    if (free_slots.count > 0)
        return free_slots.items[--free_slots.count];
    lk_must(slots.count < (size_t)1 << SLOT_BITS);
    LK_PUSH(slots, (slot){0});
    return slots.count - 1;
}

void *lk_object_create(lk_object_kind kind, size_t bytes, lk_context *context,
                       void (*destroy)(lk_object *))
{
    const size_t index = take_slot();
    const uint64_t generation = ++slots.items[index].generation % (1U << GENERATION_BITS);
    const uint64_t handle =
        (((uint64_t)MARK << GENERATION_BITS | generation) << SLOT_BITS | index) << KIND_BITS | kind;
    lk_object *object = lk_zeroed(bytes);
    *object = (lk_object){
        .kind = kind, .handle = (void *)(uintptr_t)handle, .context = context, .destroy = destroy};
    slots.items[index].object = object;
    if (TAILQ_EMPTY(&objects[kind]))
        TAILQ_INIT(&objects[kind]);
    TAILQ_INSERT_TAIL(&objects[kind], object, link);
    return object;
}

void lk_object_number(lk_object *object)
{
    object->number = ++last_numbers[object->kind];
}

void lk_object_owe(lk_object *object, bool owed)
{
    if (owed && !object->owed)
        lk_counts->owed++;
    else if (!owed && object->owed && lk_counts->owed) /* a reset or a fork has zeroed the count */
        lk_counts->owed--;
    object->owed = owed;
}

/* Correct programs commonly keep their code and their context until they exit. */
static bool may_be_kept(lk_object_kind kind)
{
    return kind == LK_CONTEXT || kind == LK_MODULE || kind == LK_LIBRARY || kind == LK_LINKER;
}

void lk_object_entrust(lk_object *object)
{
    if (!object->number)
        lk_object_number(object);
    lk_object_owe(object, lk_settings.strict || !may_be_kept(object->kind));
    object->call = lk_call.name;
    object->nth = lk_call.nth;
    object->stack = lk_call_stack_here();
}

void lk_object_hand_over(lk_object *object)
{
    lk_object_entrust(object);
    if (object->kind != LK_BUFFER)
        lk_record_object(LK_OP_CREATE, kind_names[object->kind], object->number);
}

void lk_object_retire(lk_object *object)
{
    const size_t index = field(object->handle, KIND_BITS, SLOT_BITS);
    lk_object_owe(object, false);
    slots.items[index].object = NULL;
    LK_PUSH(free_slots, index);
    TAILQ_REMOVE(&objects[object->kind], object, link);
}

void lk_object_free(lk_object *object)
{
    lk_object_retire(object);
    free(object);
}

void lk_object_release(lk_object *object)
{
    lk_record_object(LK_OP_DESTROY, kind_names[object->kind], object->number);
    object->destroy(object);
}

static bool is_handle(const void *handle, lk_object_kind kind)
{
    return field(handle, KIND_BITS + SLOT_BITS + GENERATION_BITS, 8) == MARK &&
           field(handle, 0, KIND_BITS) == kind && field(handle, KIND_BITS, SLOT_BITS) < slots.count;
}

void *lk_object_peek(const void *handle, lk_object_kind kind)
{
    if (!is_handle(handle, kind))
        return NULL;
    lk_object *object = slots.items[field(handle, KIND_BITS, SLOT_BITS)].object;
    return object && object->handle == handle ? object : NULL;
}

void *lk_object_find(const void *handle, lk_object_kind kind)
{
    void *object = lk_object_peek(handle, kind);
    if (object)
        return object;
    char symptom[160];
    const bool destroyed = is_handle(handle, kind);
    (void)snprintf(symptom, sizeof symptom, "%s was given %s %s", lk_call.name,
                   destroyed ? "an already destroyed" : "an invalid", kind_names[kind]);
    if (destroyed)
        lk_finding(lk_call.type == LK_CALL_RELEASE ? LK_FINDING_DOUBLE_FREE
                                                   : LK_FINDING_USE_AFTER_FREE,
                   symptom, "%s", symptom);
    else if (lk_call.type != LK_CALL_RELEASE) /* clean-up may well pass what it never got */
        lk_blame_failed_call(LK_CALL_CREATE, symptom);
    return NULL;
}

void *lk_object_first(lk_object_kind kind)
{
    return TAILQ_FIRST(&objects[kind]);
}

/* The first frames outside the mock, as addr2line takes them. */
static void describe_callers(const lk_call_stack *stack, lk_text *text)
{
    int shown = 0;
    bool outside = false;
    for (size_t i = 0; i < LK_COUNT(stack->frames) && stack->frames[i] && shown < 3; i++) {
        Dl_info info;
        if (!dladdr(stack->frames[i], &info) || !info.dli_fname)
            continue;
        const char *file = basename(info.dli_fname);
        const bool ours = strncmp(file, "libcuda", 7) == 0;
        outside |= ours;
        if (outside && !ours && strncmp(file, "libc.", 5) != 0)
            lk_text_printf(text, "%s%s+0x%tx", shown++ ? " < " : " from ", file,
                           (char *)stack->frames[i] - (char *)info.dli_fbase - 1);
    }
}

static void report_leak(lk_object *object, const char *fate)
{
    lk_object_owe(object, false);
    lk_text what = {0};
    if (object->kind == LK_BUFFER) {
        const lk_buffer *buffer = (const lk_buffer *)object;
        lk_text_printf(&what, "%s (%" PRIu64 " bytes of %s memory)", buffer->region.name,
                       buffer->region.size, lk_memory_kind_name(buffer->kind));
    } else {
        lk_text_printf(&what, "%s %u", kind_names[object->kind], object->number);
    }
    lk_text_printf(&what, " %s; it was made by %s call %" PRIu64, fate, object->call, object->nth);
    describe_callers(&object->stack, &what);
    char key[32];
    (void)snprintf(key, sizeof key, "%" PRIx64, object->stack.hash);
    lockstep_mock_finding(object->kind == LK_BUFFER ? LK_FINDING_LEAK : LK_FINDING_HANDLE_LEAK, key,
                          lk_text_string(&what));
    lk_text_free(&what);
}

/* After a kernel's fault the driver refuses to release anything, so nothing is the program's fault.
 */
static bool is_leaked(const lk_object *object)
{
    return object->owed && !(object->context && object->context->sticky);
}

void lk_objects_end_with(const lk_context *context)
{
    for (lk_object_kind kind = LK_GRAPH_EXEC; kind < LK_OBJECT_KINDS; kind++) {
        /* By handle, because destroying one object may take others of its kind along. */
        LK_LIST(void *) doomed = {0};
        for (lk_object *object = lk_object_first(kind); object; object = TAILQ_NEXT(object, link))
            if (object->context == context && object->destroy)
                LK_PUSH(doomed, object->handle);
        for (size_t i = 0; i < doomed.count; i++) {
            lk_object *object = lk_object_peek(doomed.items[i], kind);
            if (object && lk_settings.strict && kind != LK_MODULE && is_leaked(object))
                report_leak(object, "was only released by the end of its context");
            if (object)
                object->destroy(object);
        }
        LK_LIST_FREE(doomed);
    }
}

size_t lk_objects_check_leaks(void)
{
    size_t leaked = 0;
    for (lk_object_kind kind = 0; kind < LK_OBJECT_KINDS; kind++)
        for (lk_object *object = lk_object_first(kind); object; object = TAILQ_NEXT(object, link))
            if (is_leaked(object)) {
                report_leak(object, kind == LK_BUFFER ? "was never freed" : "was never destroyed");
                leaked++;
            }
    return leaked;
}

void lk_objects_reset(void)
{
    for (lk_object_kind kind = 0; kind < LK_OBJECT_KINDS; kind++) {
        last_numbers[kind] = 0;
        for (lk_object *object = lk_object_first(kind); object; object = TAILQ_NEXT(object, link)) {
            lk_object_owe(object, false);
            if (object->number > last_numbers[kind] && object->number < LK_MOCK_FIRST_SYMBOL)
                last_numbers[kind] = object->number;
        }
    }
}
