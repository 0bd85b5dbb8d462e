#include "driver/state/object.h"

#include "driver/state/record.h"
#include "driver/state/report.h"

#include <stdio.h>

const char *const lk_object_kind_names[LK_OBJECT_KINDS] = {
    "context", "graph-exec", "graph",       "event",          "stream",  "module",
    "buffer",  "pool",       "graph node",  "function",       "library", "kernel",
    "linker",  "allocation", "user object", "library handle", "array",   "mipmapped array",
    "texture", "surface"};

static size_t take_slot(void)
{
    if (lk_driver.objects.free_slots.count > 0)
        return lk_driver.objects.free_slots.items[--lk_driver.objects.free_slots.count];
    lk_must(lk_driver.objects.slots.count < (size_t)1 << HANDLE_SLOT_BITS);
    LK_PUSH(lk_driver.objects.slots, (lk_object_slot){0});
    return lk_driver.objects.slots.count - 1;
}

void *lk_object_create(lk_object_kind kind, size_t bytes, lk_context *context,
                       void (*destroy)(lk_object *))
{
    const size_t index = take_slot();
    const uint64_t generation =
        ++lk_driver.objects.slots.items[index].generation % (1U << HANDLE_GENERATION_BITS);
    const uint64_t handle =
        (((uint64_t)HANDLE_MARK << HANDLE_GENERATION_BITS | generation) << HANDLE_SLOT_BITS | index)
            << HANDLE_KIND_BITS |
        kind;
    lk_object *object = lk_zeroed(bytes);
    *object = (lk_object){
        .kind = kind, .handle = (void *)(uintptr_t)handle, .context = context, .destroy = destroy};
    lk_driver.objects.slots.items[index].object = object;
    if (TAILQ_EMPTY(&lk_driver.objects.lists[kind]))
        TAILQ_INIT(&lk_driver.objects.lists[kind]);
    TAILQ_INSERT_TAIL(&lk_driver.objects.lists[kind], object, link);
    return object;
}

void lk_object_number(lk_object *object)
{
    object->number = ++lk_driver.objects.last_numbers[object->kind];
}

void lk_object_owe(lk_object *object, bool owed)
{
    if (owed && !object->owed)
        lk_driver.counts->owed++;
    else if (!owed && object->owed &&
             lk_driver.counts->owed) /* a reset or a fork has zeroed the count */
        lk_driver.counts->owed--;
    object->owed = owed;
}

/* Correct programs commonly keep their code and their context until they exit. */
bool lk_object_may_be_kept(const lk_object *object)
{
    const lk_object_kind kind = object->kind;
    return kind == LK_CONTEXT || kind == LK_MODULE || kind == LK_LIBRARY || kind == LK_LINKER ||
           object->stack.collected;
}

void lk_object_entrust(lk_object *object)
{
    if (!object->number)
        lk_object_number(object);
    object->call = lk_call.name;
    object->nth = lk_call.nth;
    object->stack = lk_call_stack_here();
    lk_object_owe(object, lk_driver.settings.strict || !lk_object_may_be_kept(object));
}

void lk_object_hand_over(lk_object *object)
{
    lk_object_entrust(object);
    if (object->kind != LK_BUFFER)
        lk_record_object(LK_OP_CREATE, lk_object_kind_names[object->kind], object->number);
}

void lk_object_retire(lk_object *object)
{
    const size_t index = lk_handle_field(object->handle, HANDLE_KIND_BITS, HANDLE_SLOT_BITS);
    lk_object_owe(object, false);
    lk_driver.objects.slots.items[index].object = NULL;
    LK_PUSH(lk_driver.objects.free_slots, index);
    TAILQ_REMOVE(&lk_driver.objects.lists[object->kind], object, link);
}

void lk_object_free(lk_object *object)
{
    lk_object_retire(object);
    free(object);
}

void lk_object_release(lk_object *object)
{
    lk_record_object(LK_OP_DESTROY, lk_object_kind_names[object->kind], object->number);
    object->destroy(object);
}

lk_object *lk_object_of_any_kind(const void *handle)
{
    const uint64_t kind = lk_handle_field(handle, 0, HANDLE_KIND_BITS);
    return kind < LK_OBJECT_KINDS ? lk_object_peek(handle, (lk_object_kind)kind) : NULL;
}

void *lk_object_find(const void *handle, lk_object_kind kind)
{
    void *object = lk_object_peek(handle, kind);
    if (object)
        return object;
    char symptom[160];
    const bool destroyed = lk_is_handle(handle, kind);
    (void)snprintf(symptom, sizeof symptom, "%s was given %s %s", lk_call.name,
                   destroyed ? "an already destroyed" : "an invalid", lk_object_kind_names[kind]);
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
    return TAILQ_FIRST(&lk_driver.objects.lists[kind]);
}

void lk_objects_reset(void)
{
    for (lk_object_kind kind = 0; kind < LK_OBJECT_KINDS; kind++) {
        lk_driver.objects.last_numbers[kind] = 0;
        for (lk_object *object = lk_object_first(kind); object; object = TAILQ_NEXT(object, link)) {
            lk_object_owe(object, false);
            if (object->number > lk_driver.objects.last_numbers[kind] &&
                object->number < LK_MOCK_FIRST_SYMBOL)
                lk_driver.objects.last_numbers[kind] = object->number;
        }
    }
}
