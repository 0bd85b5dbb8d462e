/* An operation of NCCL, as messages between pairs of ranks.
 *
 * It has two halves. The first tells each peer what was called, and puts work on the stream that
 * sends this rank's data. The second waits until the peers have called too, as NCCL's functions
 * may, and puts work on the stream that takes in theirs. */
#pragma once

#include "libraries/common/work.h"
#include "libraries/nccl/mailbox.h"

#include <internal/list.h>

enum { SYSTEM_ERROR = 2, INVALID_USAGE = 5, REMOTE_ERROR = 6 };
enum { SUM, PRODUCT, MAXIMUM, MINIMUM, AVERAGE };

/* The channels of the mailbox. */
enum { COLLECTIVE_CALLS, SEND_CALLS, RECEIVE_CALLS, COLLECTIVE_DATA, PAIR_DATA };

typedef struct {
    void *handle;             /* if it is in this process */
    LK_LIST(CUevent) sent[2]; /* where its collective and its paired data left its stream */
    int color, key;           /* in the latest split */
} lk_peer;

typedef struct {
    lk_settings settings;
    int size, device;
    CUcontext context;
    uint64_t token, splits; /* the number in its id, and how often it has been split */
    lk_mailbox box;
    lk_peer *peers;
} lk_communicator;

typedef enum { NOWHERE, ALL_TO_ALL, ALL_TO_ROOT, ROOT_TO_ALL, TO_PEER, FROM_PEER } lk_flow;

/* An entry's data. A sliced buffer has `count` elements for each rank. */
typedef struct {
    const char *name;
    lk_flow flow;
    bool reduces, input_is_sliced, output_is_sliced;
} lk_pattern;

struct lk_request {
    LK_REQUEST_FIELDS;
    const lk_pattern *pattern;
    const void *input;
    void *output;
    size_t count;
    int type, op, root; /* the type is a cudaDataType, and the root may be a peer */
    int size, device, color, key;
    const char *name;
    const int *devices;
};

/* Each is called outside any API call, and returns an ncclResult_t. */
int lk_operation_begin(lk_request *request);
int lk_operation_end(lk_request *request);
