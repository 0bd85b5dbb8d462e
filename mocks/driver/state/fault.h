/* The signal handlers behind the guard. What they do not deal with goes to the program's own. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t address;
    bool writes, atomic;
    bool repeated; /* this thread has faulted at this very place again and again */
    const void *code;
    char place[128]; /* " at program+0x11c4", or "" */
} lk_fault;

typedef enum {
    LK_FAULT_IS_FATAL,
    LK_FAULT_IS_CURED,
    LK_FAULT_NEEDS_A_STEP /* cured, and `stepped` is to be called after one instruction */
} lk_fault_verdict;

/* Only x86-64 can step. */
void lk_faults_judge_with(lk_fault_verdict (*judge)(const lk_fault *fault),
                          void (*stepped)(uint64_t address));

/* Puts the handler in front of the program's, again if the program has replaced it. */
void lk_faults_catch(void);
