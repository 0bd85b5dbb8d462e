/* Where the program was when it made a call. */
#pragma once

#include <lockstep/text.h>
#include <stdint.h>

typedef struct {
    void *frames[48];        /* from the first outside the mock */
    uint64_t hash;           /* of the whole stack */
    const char *interpreted; /* the frames of an interpreter; interned, or NULL */
    const char *test;        /* that was running; likewise */
    bool collected;          /* a framework answers for what is made here */
} lk_call_stack;

/* The linker's marks of this library's code. */
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
extern const char __ehdr_start[] __attribute__((visibility("hidden")));
extern const char __etext[] __attribute__((visibility("hidden")));
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

lk_call_stack lk_call_stack_here(void);

/* One call of a function, whose locals lie below `top`. All zeros is none. */
typedef struct {
    uintptr_t top, function, caller;
    int thread;
} lk_frame;

/* The one on this thread's stack that holds an address. */
lk_frame lk_frame_holding(uint64_t address);

/* True only if it is this thread's, and is seen to be gone. */
bool lk_frame_has_returned(const lk_frame *frame, uint64_t address);

/* As in lk_mock_finding. */
void lk_call_stack_format(const lk_call_stack *stack, lk_text *text);

/* A copy that lasts as long as the process; equal strings give one pointer. */
const char *lk_intern(const char *text);
