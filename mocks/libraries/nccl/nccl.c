/* NCCL's functions. An operation is checked in its call, and made when its group ends. */
#include "libraries/common/handle.h"
#include "libraries/common/settings.h"
#include "libraries/nccl/operation.h"

#include <inttypes.h>
#include <sys/random.h>

typedef struct {
    char name[128];
} unique_id;

#define ID_START "lockstep-nccl-"

static void release(void *object)
{
    lk_communicator *c = object;
    lk_mailbox_close(&c->box);
    for (int peer = 0; c->peers && peer < c->size; peer++)
        for (size_t i = 0; i < LK_COUNT(c->peers->sent); i++) {
            for (size_t k = 0; k < c->peers[peer].sent[i].count; k++)
                (void)cuEventDestroy(c->peers[peer].sent[i].items[k]);
            LK_LIST_FREE(c->peers[peer].sent[i]);
        }
    free(c->peers);
}

static const lk_handle_kind communicator_kind = {"NCCL communicator", sizeof(lk_communicator), true,
                                                 release};

static const lk_status_name statuses[] = {
    {0, "ncclSuccess", "no error"},
    {1, "ncclUnhandledCudaError", "unhandled cuda error"},
    {SYSTEM_ERROR, "ncclSystemError", "unhandled system error"},
    {3, "ncclInternalError", "internal error"},
    {4, "ncclInvalidArgument", "invalid argument"},
    {INVALID_USAGE, "ncclInvalidUsage", "invalid usage"},
    {REMOTE_ERROR, "ncclRemoteError", "another rank has gone"},
    {0, NULL, "unknown result code"}};

const lk_library lk_this_library = {"NCCL",         22809,
                                    {2, 28, 9},     .no_handle = 4,
                                    .bad_value = 4, .no_memory = 1,
                                    .failed = 1,    .refused = INVALID_USAGE,
                                    statuses,       &communicator_kind};

/* ---- Groups ---- */

static _Thread_local struct {
    unsigned depth;
    int status; /* of the first call that failed, which fails all */
    lk_request *requests;
    size_t count;
} group;

static int join_group(const lk_request *request)
{
    lk_request *added = LK_APPEND(group.requests, group.count);
    if (added)
        *added = *request;
    return added ? 0 : LK_NO_MEMORY;
}

static const lk_pattern splitting = {"a split", NOWHERE};
static int join_part(const lk_request *split);

/* Follows a call that returned `status`, with the driver's lock free for the other ranks. */
static int settle(int status)
{
    status = group.status = group.status ? group.status : status;
    if (group.depth)
        return status;
    /* A split adds the creation of its part to the group, for a second round. */
    for (size_t first = 0, end; (end = group.count) > first && !status; first = end) {
        for (size_t i = first; i < end && !status; i++)
            status = lk_operation_begin(&group.requests[i]);
        for (size_t i = first; i < end && !status; i++) {
            status = lk_operation_end(&group.requests[i]);
            if (!status && group.requests[i].pattern == &splitting)
                status = join_part(&group.requests[i]);
        }
    }
    free(group.requests);
    group.requests = NULL;
    group.count = 0;
    group.status = 0;
    return status;
}

LK_EXPORT int ncclGroupStart(void)
{
    group.depth++;
    return 0;
}

LK_EXPORT int ncclGroupEnd(void)
{
    if (!group.depth)
        return INVALID_USAGE;
    group.depth--;
    return settle(0);
}

/* ---- Communicators ---- */

static unique_id id_of(uint64_t token)
{
    unique_id id = {0};
    (void)snprintf(id.name, sizeof id.name, ID_START "%016" PRIx64, token);
    return id;
}

static int make_id(lk_request *r)
{
    uint64_t token;
    LK_DEMAND(r->out, "there is no place for the id");
    if (getrandom(&token, sizeof token, 0) != sizeof token)
        return SYSTEM_ERROR;
    const unique_id id = id_of(token);
    memcpy(r->out, &id, sizeof id);
    return 0;
}

/* Rank `root` of `size`, on `device` or else the current one. */
static int create(lk_request *r)
{
    static const lk_pattern creation = {"the creation", NOWHERE};
    const size_t start = strlen(ID_START);
    LK_DEMAND(r->out && r->root >= 0 && r->root < r->size, "there is no rank %d of %d", r->root,
              r->size);
    LK_DEMAND(strncmp(r->name, ID_START, start) == 0 && !r->name[start + 16] &&
                  strspn(r->name + start, "0123456789abcdef") == 16,
              "the id is not from ncclGetUniqueId");
    CUcontext context;
    if (r->device < 0) {
        LK_PASS_ON(lk_use_context());
        LK_DRIVER(cuCtxGetDevice(&r->device));
        LK_DRIVER(cuCtxGetCurrent(&context));
    } else {
        LK_PASS_ON(lk_primary_context(r->device, &context));
    }
    lk_communicator *c = lk_handle_add(&communicator_kind, &r->handle);
    if (!c)
        return LK_NO_MEMORY;
    *c = (lk_communicator){.size = r->size,
                           .device = r->device,
                           .context = context,
                           .token = strtoull(r->name + start, NULL, 16),
                           .peers = calloc((size_t)r->size, sizeof *c->peers)};
    if (!lk_mailbox_open(&c->box, r->name, r->root, r->size) || !c->peers) {
        lk_handle_remove(r->entry, &communicator_kind, r->handle);
        return lk_explain_refusal("rank %d is taken, or its file cannot be made", r->root),
               SYSTEM_ERROR;
    }
    *(void **)r->out = r->handle;
    r->pattern = &creation;
    return join_group(r);
}

static int create_all(lk_request *r)
{
    unique_id id;
    LK_DEMAND(r->out && r->size >= 0, "the number of devices is negative");
    LK_PASS_ON(make_id(&(lk_request){.out = &id}));
    for (int rank = 0; rank < r->size; rank++)
        LK_PASS_ON(create(&(lk_request){.entry = r->entry,
                                        .out = (void **)r->out + rank,
                                        .name = id.name,
                                        .root = rank,
                                        .size = r->size,
                                        .device = r->devices ? r->devices[rank] : rank}));
    return 0;
}

enum { NO_COLOR = -1 };

static int split(lk_request *r)
{
    LK_DEMAND(r->object && r->out, "there is no communicator, or no place for the new one");
    *(void **)r->out = NULL;
    r->pattern = &splitting;
    return join_group(r);
}

/* Once every rank has told its colour and key. */
static int join_part(const lk_request *split)
{
    static const lk_entry entry = LK_ENTRY_OF(ncclCommSplit, QUERY, create, .arguments = NULL);
    lk_communicator *c = split->object;
    const unique_id id = id_of(c->token * UINT64_C(0x9e3779b97f4a7c15) + (++c->splits << 32) +
                               (uint32_t)split->color);
    lk_request part = {.out = split->out, .name = id.name, .device = c->device};
    for (int rank = 0; rank < c->size; rank++) {
        const lk_peer *peer = &c->peers[rank];
        if (peer->color != split->color)
            continue;
        part.size++;
        part.root += peer->key < split->key || (peer->key == split->key && rank < c->box.rank);
    }
    return split->color == NO_COLOR ? 0 : lk_entry_call(&entry, &part);
}

/* As LK_FORWARD, for a function that may end a group. */
#define SETTLED(name, class, body, ...)                                                            \
    static const lk_entry entry = LK_ENTRY_OF(name, class, body, .arguments = NULL);               \
    return settle(lk_entry_call(&entry, &(lk_request){__VA_ARGS__}))

#define INIT_RANK(function)                                                                        \
    LK_EXPORT int function(void **comm, int size, unique_id id, int rank)                          \
    {                                                                                              \
        SETTLED(function, CREATE, create, .out = (void *)comm, .size = size, .name = id.name,      \
                .root = rank, .device = -1);                                                       \
    }

INIT_RANK(ncclCommInitRank)
INIT_RANK(ncclCommInitRankConfig)

LK_EXPORT int ncclCommInitAll(void **comms, int size, const int *devices)
{
    SETTLED(ncclCommInitAll, CREATE, create_all, .out = (void *)comms, .size = size,
            .devices = devices);
}

LK_EXPORT int ncclCommSplit(void *comm, int color, int key, void **part)
{
    SETTLED(ncclCommSplit, CREATE, split, .handle = comm, .color = color, .key = key,
            .out = (void *)part);
}

static int destroy(lk_request *r)
{
    const lk_communicator *c = r->out ? lk_handle_find(r->entry, &communicator_kind, r->out) : NULL;
    if (!c)
        return r->out ? LK_BAD_VALUE : 0;
    if (cuCtxPushCurrent(c->context) != CUDA_SUCCESS)
        return lk_destroy(r);
    const int outcome = lk_wait_and_destroy(r);
    (void)cuCtxPopCurrent(&(CUcontext){NULL});
    return outcome;
}

static int describe(lk_request *r)
{
    const lk_communicator *c = r->object;
    LK_DEMAND(r->out, "there is no place for the answer");
    *(int *)r->out = (int[]){c->size, c->box.rank, c->device, 0}[r->entry->variant];
    return 0;
}

static int allocate(lk_request *r)
{
    LK_PASS_ON(lk_use_context());
    return lk_driver_outcome(cuMemAlloc(r->out, r->count));
}

static int deallocate(lk_request *r)
{
    return lk_driver_outcome(cuMemFree((uintptr_t)r->out));
}

static int give_registration(lk_request *r)
{
    LK_DEMAND(r->out, "there is no place for the handle");
    *(void **)r->out = r->output;
    return 0;
}

#define DESCRIBE(name, which)                                                                      \
    LK_ENTRY_WITH(name, QUERY, describe, LK_ARGUMENTS(handle, out), .variant = (which))

LK_ENTRY(ncclGetVersion, QUERY, lk_get_version, out)
LK_ENTRY(ncclGetUniqueId, CREATE, make_id, out)
LK_ENTRY(ncclCommFinalize, QUERY, lk_accept, handle)
LK_ENTRY(ncclCommDestroy, RELEASE, destroy, out)
LK_ENTRY(ncclCommAbort, RELEASE, destroy, out)
LK_ENTRY(ncclMemAlloc, ALLOC, allocate, out, count)
LK_ENTRY(ncclMemFree, RELEASE, deallocate, out)
LK_ENTRY(ncclCommRegister, QUERY, give_registration, handle, output, _, out)
LK_ENTRY(ncclCommDeregister, QUERY, lk_accept, handle)
DESCRIBE(ncclCommCount, 0)
DESCRIBE(ncclCommUserRank, 1)
DESCRIBE(ncclCommCuDevice, 2)
DESCRIBE(ncclCommGetAsyncError, 3)

LK_EXPORT const char *ncclGetErrorString(int status)
{
    return lk_status_describe(&lk_this_library, status)->text;
}

LK_EXPORT const char *ncclGetLastError(void)
{
    return "";
}

/* ---- Operations ---- */

static int operate(lk_request *r)
{
    static const int types[] = {CUDA_R_8I,  CUDA_R_8U,  CUDA_R_32I, CUDA_R_32U, CUDA_R_64I,
                                CUDA_R_64U, CUDA_R_16F, CUDA_R_32F, CUDA_R_64F, CUDA_R_16BF};
    const lk_communicator *c = r->object;
    if (!c)
        return LK_NO_HANDLE;
    if (r->type == 10 || r->type == 11)
        return LK_LACKS(r, "with reals of 8 bits");
    LK_DEMAND((size_t)r->type < LK_COUNT(types), "%d is no type", r->type);
    LK_DEMAND((unsigned)r->op <= AVERAGE, "%d is no reduction", r->op);
    LK_DEMAND(r->root >= 0 && r->root < c->size, "there is no rank %d of %d", r->root, c->size);
    r->type = types[r->type];
    r->stream = r->new_stream;
    return join_group(r);
}

/* `parameters` are those between the buffers and the communicator. */
#define OPERATION(name, pattern_of_it, buffers, parameters, ...)                                   \
    LK_EXPORT int name(UNWRAP buffers, size_t count, int type, UNWRAP parameters void *comm,       \
                       CUstream stream)                                                            \
    {                                                                                              \
        static const lk_pattern pattern = {UNWRAP pattern_of_it};                                  \
        SETTLED(name, LAUNCH, operate, .handle = comm, .new_stream = stream, .pattern = &pattern,  \
                .count = count, .type = type, __VA_ARGS__);                                        \
    }
#define UNWRAP(...) __VA_ARGS__
#define COLLECTIVE(name, pattern, parameters, ...)                                                 \
    OPERATION(name, pattern, (const void *input, void *output), parameters, .input = input,        \
              .output = output, __VA_ARGS__)

/* clang-format off */
COLLECTIVE(ncclAllReduce, ("an all-reduce", ALL_TO_ALL, true), (int op,), .op = op)
COLLECTIVE(ncclReduce, ("a reduction", ALL_TO_ROOT, true), (int op, int root,), .op = op, .root = root)
COLLECTIVE(ncclReduceScatter, ("a reduce-scatter", ALL_TO_ALL, true, true), (int op,), .op = op)
COLLECTIVE(ncclBroadcast, ("a broadcast", ROOT_TO_ALL), (int root,), .root = root)
COLLECTIVE(ncclScatter, ("a scatter", ROOT_TO_ALL, false, true), (int root,), .root = root)
COLLECTIVE(ncclGather, ("a gather", ALL_TO_ROOT, false, false, true), (int root,), .root = root)
COLLECTIVE(ncclAllGather, ("an all-gather", ALL_TO_ALL, false, false, true), (), .root = 0)
COLLECTIVE(ncclAlltoAll, ("an all-to-all", ALL_TO_ALL, false, true, true), (), .root = 0)
OPERATION(ncclBcast, ("a broadcast", ROOT_TO_ALL), (void *data), (int root,), .input = data, .output = data, .root = root)
OPERATION(ncclSend, ("a message", TO_PEER), (const void *input), (int peer,), .input = input, .root = peer)
OPERATION(ncclRecv, ("a message", FROM_PEER), (void *output), (int peer,), .output = output, .root = peer)
/* clang-format on */
