/* What the program never released. */
#include "driver/state/buffer.h"
#include "driver/state/context.h"
#include "driver/state/report.h"

#include <stdio.h>

/* The first frames outside the mock, which tell leaks apart for a suppression. */
static void describe_callers(const lk_call_stack *stack, lk_text *text)
{
    enum { MOST_SHOWN = 3 };
    lk_text frames = {0};
    lk_call_stack_format(stack, &frames);
    char *rest = frames.data;
    for (int shown = 0; rest && shown < MOST_SHOWN;) {
        const char *frame = strsep(&rest, LK_FRAME_SEPARATOR);
        if (*frame == '/')
            lk_text_printf(text, "%s%s", shown++ ? " < " : " from ", basename(frame));
    }
    lk_text_free(&frames);
}

static void report_leak(lk_object *object, const char *fate)
{
    lk_object_owe(object, false);
    lk_text what = {0};
    if (object->kind == LK_BUFFER) {
        const lk_buffer *buffer = (const lk_buffer *)object;
        lk_text_printf(&what, "%s (%" PRIu64 " bytes of %s memory)", buffer->region.name,
                       buffer->region.size, lk_buffer_kind_name(buffer->kind));
    } else {
        lk_text_printf(&what, "%s %u",
                       object->kind == LK_HANDLE && object->label
                           ? object->label
                           : lk_object_kind_names[object->kind],
                       object->number);
    }
    lk_text_printf(&what, " %s; it was made by %s call %" PRIu64, fate, object->call, object->nth);
    describe_callers(&object->stack, &what);
    char key[32];
    (void)snprintf(key, sizeof key, "%" PRIx64, object->stack.hash);
    lk_finding_at(&object->stack,
                  object->kind == LK_BUFFER ? LK_FINDING_LEAK : LK_FINDING_HANDLE_LEAK, key, "%s",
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
            if (object && lk_driver.settings.strict && kind != LK_MODULE && is_leaked(object))
                report_leak(object, "was only released by the end of its context");
            if (object)
                object->destroy(object);
        }
        LK_LIST_FREE(doomed);
    }
}

bool lk_object_check_leak(lk_object *object)
{
    const bool leaked = is_leaked(object);
    if (leaked)
        report_leak(object, object->kind == LK_BUFFER ? "was never freed" : "was never destroyed");
    return leaked;
}

size_t lk_objects_check_leaks(void)
{
    size_t leaked = 0;
    for (lk_object_kind kind = 0; kind < LK_OBJECT_KINDS; kind++)
        for (lk_object *object = lk_object_first(kind); object; object = TAILQ_NEXT(object, link))
            leaked += lk_object_check_leak(object);
    return leaked;
}
