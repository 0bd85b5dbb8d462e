/* Where the program was when it made a call. */
#pragma once

#include <lockstep/text.h>
#include <stdint.h>

typedef struct {
    void *frames[20];        /* from the first outside the mock */
    uint64_t hash;           /* of the whole stack */
    const char *interpreted; /* the frames of an interpreter; interned, or NULL */
    bool collected;          /* a framework answers for what is made here */
} lk_call_stack;

lk_call_stack lk_call_stack_here(void);

/* As in lk_mock_finding. */
void lk_call_stack_format(const lk_call_stack *stack, lk_text *text);

/* A copy that lasts as long as the process; equal strings give one pointer. */
const char *lk_intern(const char *text);
