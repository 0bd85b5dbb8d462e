/* What passes between `lockstep diff` and a process that it watches, through the report folder.
 *
 * If the folder has LK_VALUE_MARKER, the process writes KEY.history, where KEY is its MPI rank as
 * "rank3" or else its number. That has a line for each output, followed by one for their event:
 *
 *     output SIZE BEGIN END CHECKSUM HOST_VISIBLE TYPE NAME
 *     event KIND OPERATION NAME
 *
 * If there are also the pipes KEY.ask and KEY.tell, it answers each request after the event that
 * the request names. Events are counted from 1 in the order in which they are performed. */
#pragma once

#include <lockstep/array.h>
#include <stdint.h>

#define LK_VALUE_MARKER "keep-history"

enum { LK_VALUE_NAME_BYTES = 128, LK_VALUE_WORD = 4 };

typedef enum {
    LK_EVENT_LAUNCH,
    LK_EVENT_DOWNLOAD,
    /* What launches that nothing orders have updated together, from `operation` on. It takes the
     * place of their own outputs to those buffers. */
    LK_EVENT_JOINT,
    /* What a "memset", an "upload" or a "copy" from the device has left where the host can see it
     * without a download. */
    LK_EVENT_TRANSFER
} lk_value_event_kind;

typedef struct {
    uint64_t event, watch_from; /* the second is the first event whose stores matter, or 0 */
    char buffer[LK_VALUE_NAME_BYTES];
    uint64_t buffer_size, offset, size; /* the offset is a multiple of 8 */
} lk_value_request;

/* An instruction that stores. */
typedef struct {
    lk_dtype type;    /* LK_DTYPE_COUNT if it only copies bits */
    char place[256];  /* "heat.cu:12" */
    char kernel[128]; /* its short name */
} lk_value_store;

/* If the buffer exists, there follow the stores that have not been told yet, the bytes and, with
 * `has_stores`, a uint16_t for each word. */
typedef struct {
    uint32_t exists, has_stores;
    uint64_t new_stores;
} lk_value_reply;
