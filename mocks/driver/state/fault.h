/* The signal handlers behind the guard. What they do not deal with goes to the program's own. */
#pragma once

#include "driver/state/borrowed.h"

typedef struct {
    uint64_t address;
    bool writes, atomic;
    bool repeated; /* this thread has faulted at this very place again and again */
    bool can_step;
    const void *code;
    /* A string instruction, which would stop after each byte: `from` is NULL if it fills. */
    struct {
        unsigned char *to;
        const unsigned char *from;
        size_t count;
        unsigned char value;
    } string;
} lk_fault;

typedef enum {
    LK_FAULT_IS_FATAL,
    LK_FAULT_IS_CURED,
    LK_FAULT_NEEDS_A_STEP, /* cured, and `stepped` is to be called after one instruction */
    LK_FAULT_IS_DONE       /* the judge has done the work of the string instruction */
} lk_fault_verdict;

#ifdef __x86_64__
#define LK_FAULTS_CAN_STEP true
#else
#define LK_FAULTS_CAN_STEP false
#endif

void lk_faults_judge_with(lk_fault_verdict (*judge)(const lk_fault *fault),
                          void (*stepped)(uint64_t address));

/* Puts the handler in front of the program's, again if the program has replaced it. */
void lk_faults_catch(void);

/* Whether this thread is in one of the handlers. */
bool lk_faults_are_being_handled(void);

/* Closes borrowed pages if that is safe. It is the last thing that a call does. */
void lk_faults_borrow(const lk_page_run *runs, size_t count);
