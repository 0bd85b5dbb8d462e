/* What the mock libcudart needs from the mock libcuda beyond the Driver API. Private to the two. */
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

/* The functions below may be called inside or outside a pair. */

/* Findings with equal kind and `key` are folded. */
void lockstep_mock_finding(lk_finding_kind kind, const char *key, const char *message);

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

/* `check` is called, under the lock, before leaks are looked for: at exit and in check_leaks.
 * `forget` is called by reset. The caller's library must stay loaded (-z nodelete). */
void lockstep_mock_watch(void (*check)(void), void (*forget)(void));

LK_END_API
