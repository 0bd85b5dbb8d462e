/* A call is known by its call stack, and by its number among those from there. Unlike its number in
 * the process, that holds whatever other threads and processes do meanwhile. */
#include "driver/work/mutant_calls.h"

#include "driver/state/mutant.h"
#include "driver/work/transfer.h"

#include <stdio.h>

enum { MOST_EXCHANGES = 4 };

static const char *const ordinals[] = {"first", "second"};

typedef struct {
    lk_call_stack stack;
    uint32_t place;
    uint64_t nth;
} known_call;

/* The same in every run: of an interpreter's frames if there are any, and without folders. */
static uint64_t place_of(const lk_call_stack *stack)
{
    lk_text frames = {0}, names = {0};
    if (stack->interpreted)
        lk_text_printf(&frames, "%s", stack->interpreted);
    else
        lk_call_stack_format(stack, &frames);
    lk_text_printf(&names, "%s", lk_call.name);
    for (char *rest = frames.data; rest;)
        lk_text_printf(&names, " %s", basename(strsep(&rest, LK_FRAME_SEPARATOR)));
    lk_must(!frames.failed && !names.failed);
    const uint64_t place = lk_hash(names.data, names.length);
    lk_text_free(&frames);
    lk_text_free(&names);
    return place;
}

/* False for a call that has no mutants in this run. */
static bool identify(const char *what, known_call *call)
{
    static lk_table places, counts;
    const lk_mutant_order *order = lk_mutant();
    if (!order || !(order->lists || order->call))
        return false;
    call->stack = lk_call_stack_here();
    char key[256];
    (void)snprintf(key, sizeof key, "%" PRIx64 " %s", call->stack.hash, lk_call.name);
    lk_table_entry *known = lk_table_at(&places, key);
    if (!known->value)
        known->value = place_of(&call->stack);
    call->place = (uint32_t)(known->value ^ lk_hash(what, strlen(what)));
    (void)snprintf(key, sizeof key, "%" PRIx32, call->place);
    call->nth = ++lk_table_at(&counts, key)->value;
    return call->nth <= LK_COUNT(ordinals);
}

/* Lists a mutant, or says whether it is this run's. */
static bool offer(const known_call *call, const char *kind, unsigned variant, const char *what,
                  const char *change)
{
    char id[64];
    (void)snprintf(id, sizeof id, "%s-%08" PRIx32 "-%" PRIu64 "%c", kind, call->place, call->nth,
                   'a' + variant);
    if (!lk_mutant()->lists) {
        const bool chosen = strcmp(id, lk_mutant()->call) == 0;
        if (chosen)
            lk_mutant_tell(LK_LINE_ALTERED, "%s", id);
        return chosen;
    }
    lk_text frames = {0};
    lk_call_stack_format(&call->stack, &frames);
    lk_mutant_tell(LK_LINE_CALL, "%s\t%s %s, the %s time\t%s", id, what, change,
                   ordinals[call->nth - 1], lk_text_string(&frames));
    lk_text_free(&frames);
    return false;
}

/* A transfer is dropped by copying its target onto itself, so that the call still waits as it did,
 * and the target's bytes are still looked at. */
static const lk_work *copy_onto_itself(const lk_work *work, lk_work *room)
{
    lk_box box;
    const bool copies = work->type == CU_GRAPH_NODE_TYPE_MEMCPY;
    const lk_side to = copies ? lk_target_of(&work->copy) : lk_fill_target(&work->fill, &box);
    if (copies)
        box = lk_box_of(&work->copy);
    const size_t height = box.depth > 1 ? to.slice / to.pitch : box.height;
    *room = *work;
    room->type = CU_GRAPH_NODE_TYPE_MEMCPY;
    room->copy = (CUDA_MEMCPY3D){.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                                 .srcDevice = to.address,
                                 .srcPitch = to.pitch,
                                 .srcHeight = height,
                                 .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                                 .dstDevice = to.address,
                                 .dstPitch = to.pitch,
                                 .dstHeight = height,
                                 .WidthInBytes = box.width,
                                 .Height = box.height,
                                 .Depth = box.depth};
    room->kept[0] = room->kept[1] = copies ? work->kept[1] : (lk_kept_address){0};
    return room;
}

static const lk_buffer *pointer_at(const lk_function *function, const lk_work *work, size_t offset)
{
    uint64_t address;
    memcpy(&address, (const char *)work->payload + offset, sizeof address);
    return function->properties.param_is_read[offset] ? lk_buffer_live_at(address) : NULL;
}

static void name_pointer(const lk_ptx_signature *signature, size_t offset, lk_text *words)
{
    uint32_t index = 0;
    while (index + 1 < signature->param_count && signature->params[index + 1].offset <= offset)
        index++;
    if (signature->params[index].kind == LK_PARAM_BYTES)
        lk_text_printf(words, "byte %zu of ", offset - signature->params[index].offset);
    lk_text_printf(words, "argument %u", index + 1);
}

/* Each pointer may change places with the nearest one before it to another buffer of its size. */
static void exchange_buffers(const known_call *call, const lk_work *work)
{
    const lk_function *function = lk_object_peek(work->launch.function, LK_FUNCTION);
    const size_t word = sizeof(uint64_t);
    unsigned variant = 0;
    for (size_t later = word; later + word <= work->payload_bytes && variant < MOST_EXCHANGES;
         later += word) {
        const lk_buffer *buffer = pointer_at(function, work, later);
        for (size_t earlier = later; buffer && earlier > 0;) {
            earlier -= word;
            const lk_buffer *other = pointer_at(function, work, earlier);
            if (!other || other == buffer || other->region.size != buffer->region.size)
                continue;
            lk_text words = {0};
            lk_text_printf(&words, "has the buffers at ");
            name_pointer(function->signature, earlier, &words);
            lk_text_printf(&words, " and ");
            name_pointer(function->signature, later, &words);
            lk_text_printf(&words, " exchanged");
            if (offer(call, "buffers", variant++, function->title, lk_text_string(&words))) {
                unsigned char *params = work->payload, kept[sizeof(uint64_t)];
                memcpy(kept, params + earlier, word);
                memcpy(params + earlier, params + later, word);
                memcpy(params + later, kept, word);
            }
            lk_text_free(&words);
            break;
        }
    }
}

const lk_work *lk_mutant_work(lk_stream **stream, const lk_work *work, lk_work *room)
{
    const bool launches = work->type == CU_GRAPH_NODE_TYPE_KERNEL && !work->launch.routine &&
                          lk_call.type == LK_CALL_LAUNCH;
    const bool fills = work->type == CU_GRAPH_NODE_TYPE_MEMSET;
    const bool transfers =
        (fills || work->type == CU_GRAPH_NODE_TYPE_MEMCPY) && lk_call.type == LK_CALL_COPY;
    const bool waits = work->type == CU_GRAPH_NODE_TYPE_WAIT_EVENT && lk_call.type == LK_CALL_SYNC;
    const char *what = launches ? work->launch.title : lk_call.name;
    known_call call;
    if (!(launches || transfers || waits) || !identify(what, &call))
        return work;
    if (waits)
        return offer(&call, "wait", 0, what, "is dropped") ? NULL : work;
    if (transfers && offer(&call, fills ? "memset" : "copy", 0, what, "is dropped"))
        return copy_onto_itself(work, room);
    if (launches)
        exchange_buffers(&call, work);
    if (!(*stream)->capture && (launches || (strstr(what, "Async") && !work->blocking)) &&
        offer(&call, "stream", 0, what, "runs on a new stream")) {
        *stream = lk_stream_create((*stream)->object.context, CU_STREAM_NON_BLOCKING);
        lk_object_number(&(*stream)->object);
    }
    return work;
}

bool lk_mutant_drops_wait(void)
{
    known_call call;
    return lk_mutant() && lk_call.type == LK_CALL_SYNC && strstr(lk_call.name, "Synchronize") &&
           identify(lk_call.name, &call) && offer(&call, "wait", 0, lk_call.name, "is dropped");
}
