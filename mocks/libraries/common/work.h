/* A call as work on its stream, with the bytes that it reads and writes. */
#pragma once

#include "libraries/common/entry.h"

#define LK_APPROXIMATE "approximate"
#define LK_EXACT "exact"
#define LK_TOO_LARGE "needs more memory than the host has; test a smaller case"

enum {
    LK_READ = LK_SPAN_READ,
    LK_WRITE = LK_SPAN_WRITTEN,
    LK_UPDATE = LK_READ | LK_WRITE,
    LK_COPY = LK_SPAN_COPIED,
    LK_LOCATE = LK_SPAN_IN_BOUNDS
};

typedef struct lk_task lk_task;

/* Gets a copy of the request to do with as it likes. */
typedef void lk_task_body(lk_task *task, lk_request *request);

/* Puts `body` on the request's stream. It may run later, and many times or never. */
int lk_task_submit(const lk_request *request, lk_task_body *body, const char *label);

/* For a call that gives the host an answer: also waits, and then `request` is as `body` left it. */
int lk_task_submit_and_wait(lk_request *request, lk_task_body *body, const char *label);

/* For a call that waits without need: for its stream, or for the whole device. In a capture it does
 * not. */
int lk_wait_unless_captured(const lk_request *request, bool for_device);

/* For a call that uses no device, so that what `body` touches is the host's, and unchecked. */
int lk_task_run_on_host(lk_request *request, lk_task_body *body);

/* The functions below are for a body. Where they fail they end it, and do not return. */

/* Notes an access to `count` runs of `width` bytes, and returns where the host has the first. */
void *lk_touch_runs(lk_task *task, const char *name, unsigned use, const void *address,
                    int64_t width, int64_t count, int64_t pitch);

static inline void *lk_touch(lk_task *task, const char *name, unsigned use, const void *address,
                             int64_t count, size_t item_bytes)
{
    return lk_touch_runs(task, name, use, address, (int64_t)item_bytes, count, (int64_t)item_bytes);
}

/* Copies to `bytes` with LK_COPY, and from them with LK_WRITE. Unwritten bytes stay so on the way.
 */
void lk_move(lk_task *task, const char *name, unsigned use, const void *address, void *bytes,
             size_t count);

/* Uses a workspace, unless it is NULL. */
void lk_touch_workspace(lk_task *task, const void *address, int64_t bytes);

/* Zeroed memory that lasts as long as the body runs. */
void *lk_task_memory(lk_task *task, int64_t count, size_t item_bytes);

/* Makes a finding of "NAME " and the rest, and ends the body. */
void lk_task_fail(lk_task *task, lk_finding_kind kind, const char *format, ...) LK_PRINTF(3, 4)
    __attribute__((noreturn));

/* Notes that the run cannot be judged, as "NAME " and the rest, and ends the body. */
void lk_task_give_up(lk_task *task, const char *format, ...) LK_PRINTF(2, 3)
    __attribute__((noreturn));
