/* The files that take a command's verdict. They are claimed before the command does anything, so
 * that however it ends, they never hold an older pass. */
#pragma once

#include "claim.h"
#include "options.h"

#include <lockstep/text.h>

enum { OUT_JSON, OUT_JUNIT, NAMED_JSON, NAMED_JUNIT, RESULT_FILES };

/* The caller sets the first three, any of which may be NULL, and zeroes the rest. */
typedef struct {
    const char *folder, *json, *junit;
    lk_claim claims[RESULT_FILES];
    bool held[RESULT_FILES];
    lk_text previous; /* the folder's last verdict */
} lk_outputs;

/* Locks each file and stores "has not finished" in it. One that is also an input, or that another
 * job holds, is left alone and is an error; the others are claimed all the same. Unless the command
 * line is `understood`, any word may be an input, so only results are replaced. */
lk_status lk_outputs_claim(lk_outputs *outputs, const lk_command *command,
                           const lk_invocation *call, bool understood, lk_error *err);

/* Stores the folder's last verdict beside the new one, for a job that left its data in place. */
void lk_outputs_keep_previous(const lk_outputs *outputs);

/* Writes `result` to every file that is held, and lets them go. */
lk_status lk_outputs_finish(lk_outputs *outputs, lk_result *result, lk_error *err);
