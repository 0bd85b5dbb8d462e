#include "libraries/nccl/operation.h"

#include "libraries/common/handle.h"
#include "libraries/common/number.h"
#include "libraries/nccl/reduce.h"

#include <unistd.h>

#define CANNOT_POST "cannot write to the folder of the run; make room in $TMPDIR"

/* What a rank tells its peers of a call. */
typedef struct {
    char what[160]; /* all that must be the same on both sides */
    pid_t process;
    void *handle;
    int device, color, key;
} call_note;

static bool is_paired(const lk_request *r)
{
    return r->pattern->flow >= TO_PEER;
}

static bool involves(const lk_request *r, int peer)
{
    return !is_paired(r) || peer == r->root;
}

static bool flows(const lk_request *r, int rank, int peer, bool outwards)
{
    const int from = outwards ? rank : peer, to = outwards ? peer : rank;
    const bool by_flow[] = {[ALL_TO_ALL] = true,
                            [ALL_TO_ROOT] = to == r->root,
                            [ROOT_TO_ALL] = from == r->root,
                            [TO_PEER] = outwards && peer == r->root,
                            [FROM_PEER] = !outwards && peer == r->root};
    return r->count && by_flow[r->pattern->flow];
}

static bool flows_at_all(const lk_request *r, const lk_communicator *c, bool outwards)
{
    bool any = false;
    for (int peer = 0; peer < c->size; peer++)
        any |= flows(r, c->box.rank, peer, outwards);
    return any;
}

static size_t bytes_of(const lk_request *r)
{
    return r->count * lk_type_bytes(r->type);
}

static lk_communicator *find(const lk_request *r, const void *handle)
{
    return lk_handle_find(r->entry, r->entry->library->handle, handle);
}

/* ---- On the stream ---- */

static const char *input_for(const lk_request *r, int peer)
{
    return (const char *)r->input + (r->pattern->input_is_sliced ? (size_t)peer * bytes_of(r) : 0);
}

static void send_data(lk_task *task, lk_request *r)
{
    lk_communicator *c = find(r, r->handle);
    const size_t bytes = bytes_of(r);
    void *part = lk_task_memory(task, (int64_t)bytes, 1);
    for (int peer = 0; c && peer < c->size; peer++) {
        if (!flows(r, c->box.rank, peer, true))
            continue;
        if (r->pattern->reduces)
            part = lk_touch(task, "sendbuff", LK_READ, input_for(r, peer), (int64_t)bytes, 1);
        else
            lk_move(task, "sendbuff", LK_COPY, input_for(r, peer), part, bytes);
        if (!lk_mailbox_send(&c->box, is_paired(r) ? PAIR_DATA : COLLECTIVE_DATA, peer, part,
                             bytes))
            lk_task_give_up(task, CANNOT_POST);
    }
}

static void receive_data(lk_task *task, lk_request *r)
{
    lk_communicator *c = find(r, r->handle);
    const size_t bytes = bytes_of(r);
    void *part = lk_task_memory(task, (int64_t)bytes, 1);
    void *sum = r->pattern->reduces
                    ? lk_touch(task, "recvbuff", LK_WRITE, r->output, (int64_t)bytes, 1)
                    : NULL;
    for (int peer = 0; c && peer < c->size; peer++) {
        char *slice = (char *)r->output + (r->pattern->output_is_sliced ? (size_t)peer * bytes : 0);
        if (!flows(r, c->box.rank, peer, false))
            continue;
        if (!lk_mailbox_receive(&c->box, is_paired(r) ? PAIR_DATA : COLLECTIVE_DATA, peer,
                                sum && !peer ? sum : part, bytes))
            lk_task_fail(task, LK_FINDING_CONTRACT, "never got its data from rank %d", peer);
        const bool in_place = peer == c->box.rank && slice == input_for(r, peer);
        if (!sum && !in_place)
            lk_move(task, "recvbuff", LK_WRITE, slice, part, bytes);
        else if (sum && peer)
            lk_reduce(sum, part, r->count, r->type, r->op);
    }
    if (c && sum && r->op == AVERAGE)
        lk_divide(sum, r->count, r->type, c->size);
}

/* ---- In the call ---- */

static call_note note_of(const lk_request *r, const lk_communicator *c)
{
    call_note note = {.process = getpid(),
                      .handle = r->handle,
                      .device = c->device,
                      .color = r->color,
                      .key = r->key};
    const bool rooted = r->pattern->flow == ALL_TO_ROOT || r->pattern->flow == ROOT_TO_ALL;
    char *end = note.what + snprintf(note.what, 100, "%s of %zu %s", r->pattern->name,
                                     r->pattern->flow ? bytes_of(r) : (size_t)c->size,
                                     r->pattern->flow ? "bytes" : "ranks");
    if (r->pattern->reduces)
        end += snprintf(end, 40, " (cudaDataType %d, op %d)", r->type, r->op);
    if (rooted)
        (void)snprintf(end, 20, " with root %d", r->root);
    return note;
}

/* Data from a device of the same process orders the two streams, which an event does here. */
static int mark_for_local_peers(const lk_request *r, const lk_communicator *c)
{
    for (int peer = 0; peer < c->size; peer++) {
        if (peer == c->box.rank || !c->peers[peer].handle || !flows(r, c->box.rank, peer, true))
            continue;
        CUstreamCaptureStatus capture;
        LK_DRIVER(cuStreamIsCapturing(r->stream, &capture));
        if (capture != CU_STREAM_CAPTURE_STATUS_NONE)
            return LK_LACKS(r, "in a capture, with several ranks in one process");
        const lk_communicator *other = find(r, c->peers[peer].handle);
        if (!other)
            return REMOTE_ERROR;
        __auto_type events = &other->peers[c->box.rank].sent[is_paired(r)];
        if (!LK_RESERVE(events->items, events->capacity, events->count + 1))
            return LK_NO_MEMORY;
        LK_DRIVER(cuEventCreate(&events->items[events->count], CU_EVENT_DISABLE_TIMING));
        LK_DRIVER(cuEventRecord(events->items[events->count++], r->stream));
    }
    return 0;
}

static int wait_for_local_peers(const lk_request *r, const lk_communicator *c)
{
    for (int peer = 0; peer < c->size; peer++) {
        __auto_type events = &c->peers[peer].sent[is_paired(r)];
        if (!events->count || !flows(r, c->box.rank, peer, false))
            continue;
        CUevent event = events->items[0];
        LK_REMOVE(*events, 0);
        LK_DRIVER(cuStreamWaitEvent(r->stream, event, 0));
        LK_DRIVER(cuEventDestroy(event));
    }
    return 0;
}

static int channel_of(const lk_request *r, bool outwards)
{
    if (!is_paired(r))
        return COLLECTIVE_CALLS;
    return (r->pattern->flow == TO_PEER) == outwards ? SEND_CALLS : RECEIVE_CALLS;
}

static int send(lk_request *r)
{
    lk_communicator *c = r->object;
    if (flows_at_all(r, c, true)) {
        LK_PASS_ON(lk_task_submit(r, send_data, LK_EXACT));
        LK_PASS_ON(mark_for_local_peers(r, c));
    }
    const call_note note = note_of(r, c);
    for (int peer = 0; peer < c->size; peer++)
        if (involves(r, peer) &&
            !lk_mailbox_send(&c->box, channel_of(r, true), peer, &note, sizeof note)) {
            lockstep_mock_unsupported("the mock's NCCL " CANNOT_POST);
            return SYSTEM_ERROR;
        }
    return 0;
}

static int receive(lk_request *r)
{
    const lk_communicator *c = r->object;
    if (!flows_at_all(r, c, false))
        return 0;
    LK_PASS_ON(wait_for_local_peers(r, c));
    return lk_task_submit(r, receive_data, r->pattern->reduces ? LK_APPROXIMATE : LK_EXACT);
}

static int on_its_device(lk_request *r, int (*half)(lk_request *))
{
    (void)lockstep_mock_enter(r->entry->name, LK_CALL_QUERY);
    r->object = find(r, r->handle);
    int outcome = r->object
                      ? lk_driver_outcome(cuCtxPushCurrent(((lk_communicator *)r->object)->context))
                      : LK_NO_HANDLE;
    if (outcome == 0) {
        outcome = half(r);
        (void)cuCtxPopCurrent(&(CUcontext){NULL});
    }
    return lk_entry_leave(r->entry, outcome);
}

int lk_operation_begin(lk_request *request)
{
    return on_its_device(request, send);
}

static int hear_from(const lk_request *r, lk_communicator *c, int peer)
{
    const call_note own = note_of(r, c);
    call_note other;
    if (!lk_mailbox_receive(&c->box, channel_of(r, false), peer, &other, sizeof other))
        return REMOTE_ERROR;
    if (strcmp(own.what, other.what) != 0) {
        char message[512];
        (void)snprintf(message, sizeof message,
                       "%s: rank %d of the communicator is at %s, and rank %d at %s",
                       r->entry->name, c->box.rank, own.what, peer, other.what);
        lockstep_mock_finding(LK_FINDING_CONTRACT, r->entry->name, message);
        return INVALID_USAGE;
    }
    c->peers[peer].color = other.color;
    c->peers[peer].key = other.key;
    if (other.process != own.process || peer == c->box.rank || r->pattern->flow)
        return 0;
    c->peers[peer].handle = other.handle;
    return other.device == own.device ? INVALID_USAGE : 0;
}

int lk_operation_end(lk_request *request)
{
    lk_communicator *c = request->object;
    for (int peer = 0; peer < c->size; peer++)
        if (involves(request, peer))
            LK_PASS_ON(hear_from(request, c, peer));
    return on_its_device(request, receive);
}
