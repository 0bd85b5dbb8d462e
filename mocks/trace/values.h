/* What each launch wrote, on the mock and on a GPU alike: as checksums for the trace and, for
 * `lockstep diff`, as a history and as bytes on request.
 *
 * For each launch, give lk_values_add every stretch that it may have changed, and then call
 * lk_values_end. Bytes that nothing has written must hold LK_POISON_WORD. An address in a living
 * buffer counts as that buffer's name and an offset, so that checksums repeat from run to run. */
#pragma once

#include "trace/value_messages.h"
#include "trace/value_totals.h"

#include <lockstep/mock.h>
#include <lockstep/text.h>

typedef struct {
    char name[LK_VALUE_NAME_BYTES]; /* as in a trace: "b2" or "@walls" */
    uint64_t address, size;
    bool host_visible; /* so the host needs no download to see it */
} lk_value_buffer;

/* The program's memory. */
typedef struct {
    void *context;
    /* The living buffer that holds an address. It is asked only about words from `lowest` to
     * `highest`, which the owner keeps up to date. */
    bool (*locate)(void *context, uint64_t address, lk_value_buffer *out);
    uint64_t lowest, highest;
    /* Where the nth buffer starts, or 0 after the last. */
    uint64_t (*start_of)(void *context, size_t n);
    /* Copies the present bytes of a part of such a buffer. */
    bool (*read)(void *context, uint64_t address, uint64_t size, void *out);
    /* Whether lk_values_add is told which bytes were stored, and not just which have changed. */
    bool knows_stores;
    /* Optional: for each four bytes, the latest store that was watched, as its place in `stores`
     * counted from 1; or 0. */
    void (*read_stores)(void *context, uint64_t address, uint64_t size, uint16_t *out);
    const lk_value_store *stores;
    size_t store_count;
} lk_value_source;

typedef struct lk_values lk_values;

/* `source` must stay in place. `folder` is the run's report folder, or NULL; and `process` is this
 * one's number there. NULL, with errno, if a file cannot be made. */
lk_values *lk_values_open(const lk_value_source *source, const char *folder, unsigned process);
void lk_values_close(lk_values *values);

/* Whether `lockstep diff` listens. Downloads need to be told only then. */
bool lk_values_keep_history(const lk_values *values);

/* Whether it may ask where the next launch stored its values. */
bool lk_values_want_stores(const lk_values *values);

/* A stretch of a buffer. Those of one buffer come together, and do not overlap. */
typedef struct {
    uint64_t offset, size; /* the offset is a multiple of 64 */
    const void *before;    /* NULL for a download */
    const void *after;
    const uint64_t *stored; /* a bit for each byte that was stored or downloaded; NULL for all */
} lk_value_stretch;

void lk_values_add(lk_values *values, const lk_value_buffer *buffer, lk_value_stretch stretch);

/* In place of lk_values_end: checksums that leave out the buffers' names, which the threads of a
 * program may deal out in any order. */
lk_value_totals lk_values_total(lk_values *values);

typedef struct {
    lk_value_event_kind kind;
    uint64_t operation;      /* its place in the trace, from 1 */
    const char *name;        /* of a kernel, as in its PTX, or of a library's function */
    const lk_mock_arg *args; /* only `bytes` and `size` are looked at */
    size_t arg_count;
    lk_dtype stored_type; /* if it is known that all its stores have one; else LK_DTYPE_COUNT */
} lk_value_event;

/* Appends " changes=..." to a launch's trace line, after " values=..." if the source knows stores.
 * The line may be NULL. It then answers `lockstep diff`, for which it may read the source and wait.
 * False, with errno, if the history cannot be written. */
bool lk_values_end(lk_values *values, const lk_value_event *event, lk_text *line);
