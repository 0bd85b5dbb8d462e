/* The lines of a trace, as both the mock and the recorder for a GPU write them. A change here is a
 * new version of the format. Each function appends to `line`, and calls must not overlap. */
#pragma once

#include "ptx/module.h"

#include <lockstep/mock.h>
#include <lockstep/text.h>
#include <string.h>

/* The comment that opens a trace from a GPU, whose launches have no "reads" or "writes". */
#define LK_TRACE_FROM_GPU "# recorded on a GPU"

/* Ends a "sync" line from a GPU that stands for a query, whose answer is a matter of timing. */
#define LK_TRACE_QUERY " # query"

/* Ends a "sync" line that a stand-in for a library has made, where NVIDIA's may not. */
#define LK_TRACE_IN_LIBRARY " # in a library"

/* Follows a launch's arguments where release 0.1 gave them otherwise, since it counted all bytes
 * within a kernel's reach. Its traces are compared with these, which are never stored. */
#define LK_TRACE_FORMER " former="

/* Takes that word out of a line. */
void lk_line_drop_former(char *line);

/* "b3", "b3+64" or "@walls"; with buffer 0, "host". */
typedef struct {
    unsigned buffer;
    const char *symbol;
    int64_t offset;
} lk_trace_place;

static inline void lk_line_words(lk_text *line, const char *words)
{
    lk_text_append(line, words, strlen(words));
}

void lk_line_place(lk_text *line, lk_trace_place place);

/* How far beside a buffer an address still counts as that buffer's. */
uint64_t lk_trace_reach(uint64_t buffer_bytes);

/* `kind` is "stream", "event", "graph" or "graph-exec". */
void lk_line_object(lk_text *line, lk_mock_op_kind op, const char *kind, unsigned number);

/* A host function, a graph's launch, a record, a wait or a sync. `object` may be 0. */
void lk_line_order(lk_text *line, lk_mock_op_kind op, int stream, unsigned object);

/* With a NULL `kind`, a free. */
void lk_line_memory(lk_text *line, unsigned buffer, const char *kind, uint64_t bytes, int stream);

void lk_line_profiler(lk_text *line, const char *action);
void lk_line_failure(lk_text *line, const char *call, int result);
void lk_line_library_call(lk_text *line, const char *call, int stream);

typedef struct {
    lk_mock_op_kind op; /* an upload, a download, a copy or a memset */
    int stream;
    lk_trace_place from, to;
    size_t box[3];                 /* in bytes, rows and slices */
    unsigned value, element_bytes; /* of a memset */
    bool blocking;
} lk_traced_transfer;

static inline lk_mock_op_kind lk_copy_kind(bool from_device, bool to_device)
{
    return from_device == to_device ? LK_OP_COPY : to_device ? LK_OP_UPLOAD : LK_OP_DOWNLOAD;
}

void lk_line_transfer(lk_text *line, const lk_traced_transfer *transfer);

typedef struct {
    const char *name; /* from lk_traced_name */
    int stream;
    const unsigned *grid, *block;
    unsigned shared_bytes;
    bool cooperative;
    const lk_ptx_signature *signature;
    const unsigned char *params, *is_read; /* as in lk_ptx_properties */
    /* Asked about each word that may be a pointer, in order. The second may be asked again. */
    lk_trace_place (*locate)(uint64_t address), (*look_up)(uint64_t address);
} lk_traced_launch;

/* Up to the end of its arguments. */
void lk_line_launch(lk_text *line, const lk_traced_launch *launch);

/* Whether a parameter is shown as a structure. */
static inline bool lk_param_is_struct(const lk_ptx_param *param)
{
    return param->kind == LK_PARAM_BYTES || param->size - 1 >= sizeof(uint64_t);
}

/* Where Linux puts programs, heaps and stacks, anew in every run. */
static inline bool lk_looks_like_host_address(uint64_t word)
{
    return word >> 46 == 1;
}

/* Appends a kernel's name with no result and no parameters: scale<float>. A line cuts it short. */
void lk_traced_name(lk_text *name, const char *symbol);
