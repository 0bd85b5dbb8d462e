/* The API call that this thread is in, how it is refused, and the lock that it holds. */
#pragma once

#include "driver/state/call_stack.h"
#include "driver/state/driver.h"

#include <inttypes.h>

#define LK_CHECK(call)                                                                             \
    do {                                                                                           \
        const CUresult lk_checked = (call);                                                        \
        if (lk_checked != CUDA_SUCCESS)                                                            \
            return lk_checked;                                                                     \
    } while (0)

#define LK_REQUIRE(condition, error)                                                               \
    do {                                                                                           \
        if (!(condition))                                                                          \
            return lk_refuse(error);                                                               \
    } while (0)

#define LK_VALID(condition) LK_REQUIRE(condition, CUDA_ERROR_INVALID_VALUE)

/* This thread's outermost call. */
typedef struct {
    unsigned depth;
    const char *name; /* interned */
    lk_call_class type;
    uint64_t nth;
    CUresult result;
    bool per_thread;             /* entered by a _ptsz or _ptds name */
    bool in_host_function;       /* this is the thread that runs them */
    bool explained;              /* its failure was injected, or is a finding */
    const char *labels;          /* those open, as "step/halo"; interned, or NULL */
    const lk_call_stack *origin; /* of the queued work that is being performed, else NULL */
    char refusal[512];
} lk_call_state;

extern _Thread_local lk_call_state lk_call;

static inline CUresult lk_refuse(CUresult error)
{
    lk_call.result = error;
    return error;
}

/* Gives the reason for the refusal that follows. */
void lk_explain(const char *format, ...) LK_PRINTF(1, 2);

/* Refuses a form of the current call that the mock cannot follow, which makes the run unjudged. */
void lk_note_unsupported_form(const char *what);
#define lk_refuse_unsupported(what)                                                                \
    (lk_note_unsupported_form(what), lk_refuse(CUDA_ERROR_NOT_SUPPORTED))

/* The lock alone, for what is no API call. It nests, also with calls. */
void lk_lock(void);
void lk_unlock(void);

static inline void lk_unlock_at_end(const bool *locked)
{
    (void)locked;
    lk_unlock();
}

/* Holds it to the end of the block. */
#define LK_LOCKED                                                                                  \
    __attribute__((cleanup(lk_unlock_at_end), unused)) const bool lk_locked = (lk_lock(), true)

/* Lets go of the lock until lk_lock_notify, or for `seconds` at most; false if they ran out. */
bool lk_lock_wait(double seconds);
void lk_lock_notify(void);

/* That of the queued work that is being performed, or else of this call. */
static inline lk_call_stack lk_call_origin(void)
{
    return lk_call.origin ? *lk_call.origin : lk_call_stack_here();
}

/* Raises an ignored-error if a call of that class has failed: `symptom` is put down to it. */
void lk_blame_failed_call(lk_call_class type, const char *symptom);

/* "CUDA_ERROR_INVALID_VALUE", or NULL for a code that has no name. */
const char *lk_error_name(CUresult error);
