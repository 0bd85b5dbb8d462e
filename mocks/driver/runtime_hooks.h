/* What the stand-ins for the runtime and for libraries, and the support for frameworks, need from
 * the mock libcuda beyond the Driver API. Private to the mock. */
#pragma once

#include <lockstep/mock.h>

LK_BEGIN_API

/* Beside the values of lk_call_class: a call that is counted but never failed. */
#define LK_CALL_QUERY LK_CALL_CLASSES

/* Opens an API call named `call`, a string that lasts. Returns 0, or the CUresult of an injected
 * failure, and then the caller does nothing but close it. Driver calls made before the matching
 * lockstep_mock_leave are part of this one: they bear its name in findings and are neither counted
 * nor failed. The driver's lock is held in between, so the runtime needs none of its own; it is
 * let go only while a call waits for a host function. Pairs may nest. */
int lockstep_mock_enter(const char *call, lk_call_class type);

/* Closes the call and returns `result`, a CUresult or a cudaError_t. A failed allocation is noted,
 * so that a later use of a null or wild pointer is an ignored-error. */
int lockstep_mock_leave(int result);

/* Likewise for a library, with its own name for the result and the reason. Either may be NULL. */
int lockstep_mock_leave_status(int result, const char *name, const char *why);

/* The functions below may be called inside or outside a pair. */

/* Findings with equal kind and `key` are folded. */
void lockstep_mock_finding(lk_finding_kind kind, const char *key, const char *message);

/* Where the program is now, for a finding that is made later. The caller frees it. */
void *lockstep_mock_origin(void);
void lockstep_mock_finding_at(const void *origin, lk_finding_kind kind, const char *key,
                              const char *message);

/* The run cannot be judged. `message` names the call and the remedy; repeats are dropped. */
void lockstep_mock_unsupported(const char *message);

/* The program has shown that it saw this error, as by asking for its text. */
void lockstep_mock_error_seen(int result);

/* The program has fetched this error, though perhaps only to clear it. Inside a pair. */
void lockstep_mock_error_read(int result);

/* Gives the names of the errors that the runtime's calls return. Inside a pair. */
void lockstep_mock_name_errors(const char *(*name)(int));

/* Why the driver refused this thread's latest failed call, such as "kernel scale: a block of 2048
 * threads exceeds the limit of 1024"; "" if the code says it all. */
const char *lockstep_mock_refusal(void);

/* A kernel as findings call it, "kernel scale<float>", from its name in the PTX. Inside a pair. */
const char *lockstep_mock_kernel_title(const char *name);

/* The program holds this image of device code, which it may never load. Outside a pair. */
void lockstep_mock_register_code(const void *image);

/* `check` is called, under the lock, before leaks are looked for: at exit and in check_leaks.
 * `forget` is called by reset. The caller's library must stay loaded (-z nodelete). */
void lockstep_mock_watch(void (*check)(void), void (*forget)(void));

/* ---- Library calls as work on a stream ---- */

typedef enum {
    LK_SPAN_READ = 1,     /* computed with, so unwritten bytes are a finding */
    LK_SPAN_WRITTEN = 2,  /* may be joined with LK_SPAN_READ */
    LK_SPAN_COPIED = 4,   /* read, but it may hold unwritten bytes */
    LK_SPAN_SCRATCH = 8,  /* written, and left without a value */
    LK_SPAN_IN_BOUNDS = 0 /* not touched: only its bounds are checked */
} lk_span_use;

/* `count` rows of `width` bytes, `pitch` apart, in device, managed or pinned memory. */
typedef struct {
    const char *name; /* the argument, for findings */
    uint64_t address;
    size_t width, count, pitch;
    unsigned use; /* of lk_span_use */
} lk_span;

typedef struct lk_library_work lk_library_work;
typedef void lk_library_routine(lk_library_work *work, const void *args);

/* Inside a pair, whose name the work bears: puts `run` on a CUstream with a copy of `args`, and
 * returns a CUresult. It is run under the lock and may make no CUDA call. That is at once, unless
 * the stream is captured (then at each launch of the graph) or waits for a host function; and never
 * with no_exec or after a fault. `label` is as for lk_mock_kernel, and lasts. */
int lockstep_mock_submit(void *stream, lk_library_routine *run, const void *args, size_t size,
                         const char *label);

/* Inside `run`, as often as needed: notes an access, and returns where the host has its first byte.
 * NULL means that it is a finding and a fault of the context, and `run` should return. An empty
 * span gives a pointer that is not NULL. */
void *lockstep_mock_touch(lk_library_work *work, const lk_span *span);

/* Likewise for a span of one row that is moved as a message is: out to `bytes` if its use is
 * LK_SPAN_COPIED, else in from them. What was unwritten at the source arrives unwritten. */
void *lockstep_mock_move(lk_library_work *work, const lk_span *span, void *bytes);

/* Inside a pair: a library's handle is a leak until it is disowned. `kind` lasts, and is such as
 * "cuBLAS handle". The token is not NULL. */
void *lockstep_mock_own(const char *kind);

/* Whether the token is still owned. If it no longer is, that is a finding. */
bool lockstep_mock_is_owned(const void *token);
bool lockstep_mock_disown(const void *token);

/* ---- What a framework knows. Strings are copied, and none of this counts as a CUDA call. ---- */

/* Work and findings of this thread bear the labels that are open, as "step/halo". Each returns how
 * many were open before the push, or are after the pop; -1 if there was none to pop. */
int lockstep_mock_push_label(const char *label);
int lockstep_mock_pop_label(void);

/* Names the buffer that holds `address` in findings and traces. */
void lockstep_mock_name_buffer(uint64_t address, const char *name);

/* A range of one buffer is handed out in blocks. Outside its blocks kernels may not touch it, nor,
 * with `binds_copies`, copies and memsets. Ending a pool ends its blocks. `name` may be NULL. */
void lockstep_mock_begin_pool(uint64_t address, uint64_t size, bool binds_copies);
void lockstep_mock_end_pool(uint64_t address);
void lockstep_mock_begin_block(uint64_t address, uint64_t size, const char *name);
void lockstep_mock_end_block(uint64_t address);

/* What a framework still holds at exit is no leak: the buffer that holds this address, or this
 * stream, event or other handle. */
void lockstep_mock_keep(uint64_t address_or_handle);

/* The size of the living buffer that starts at `address`, or 0. */
uint64_t lockstep_mock_buffer_size(uint64_t address);

/* `describe` writes where an interpreter is on this thread, as "in step at solver.py:12", with
 * LK_FRAME_SEPARATOR between frames, or "". It is called under the lock, perhaps from a signal
 * handler, for each finding and each object that is made. It returns whether a framework's pool or
 * collector answers for what is made there, which then is a leak only if the run is strict.
 * `cross` is called without the lock, before and after each call. Both must stay loaded. */
void lockstep_mock_describe_frames(bool (*describe)(char *text, size_t size),
                                   void (*cross)(bool entering));

LK_END_API
