/* What became of one gate's process. */
#pragma once

#include <lockstep/process.h>
#include <lockstep/result.h>
#include <lockstep/text.h>

typedef struct {
    lk_check_status status;
    lk_text message;
    double seconds;
    lk_result *result; /* what the gate left, or NULL */
} lk_gate_verdict;

/* Judges by how the process ended, by the result in its `folder` and, for the cause of a failure,
 * by what it printed. */
lk_gate_verdict lk_gate_judge(const lk_process_outcome *outcome, const char *folder);

void lk_gate_verdict_free(lk_gate_verdict *verdict);
