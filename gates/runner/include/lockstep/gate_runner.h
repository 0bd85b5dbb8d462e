/* Runs the gates of suite programs (see lockstep/gate.h), each in a process of its own. */
#ifndef LOCKSTEP_GATE_RUNNER_H
#define LOCKSTEP_GATE_RUNNER_H

#include <lockstep/device_choice.h>

LK_BEGIN_API

enum { LK_GATE_TIMEOUT_SECONDS = 300 };

typedef struct {
    const char *const *items;
    size_t count;
} lk_names;

/* All zeros runs every shipped gate. */
typedef struct {
    lk_target device;
    lk_names programs;    /* suite programs to run in place of the shipped ones */
    lk_names suites;      /* only these suites */
    lk_names gates;       /* only gates whose name, or SUITE/name, matches one of these wildcards */
    const char *shard;    /* "I/N": of what is left, only every Nth gate from the Ith; or NULL */
    const char *fixtures; /* the folder of fixtures and goldens; NULL for the shipped one */
    size_t jobs;          /* gates at once; 0 for one a processor, and at most 8 with a GPU */
    double timeout_seconds; /* for each gate; 0 for LK_GATE_TIMEOUT_SECONDS */
    bool update_goldens;    /* store the checksums found, if no gate fails, and print the changes */
} lk_gate_options;

/* Adds one check for each gate to `result`, in order of definition, and prints progress and a
 * summary on `stream`. A gate that fails, crashes or hangs is a failed check, not an error; a name
 * that selects nothing is one. */
lk_status lk_gates_run(const lk_gate_options *options, lk_result *result, FILE *stream,
                       lk_error *err);

/* Prints the gates that would run, and where each does. */
lk_status lk_gates_list(const lk_gate_options *options, FILE *stream, lk_error *err);

LK_END_API
#endif
