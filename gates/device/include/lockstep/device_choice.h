/* Decides what a command or a gate runs on: a GPU, the mock driver or the CPU oracle.
 *
 * Solvers load whichever libcuda.so.1 the process already has. lk_choose_device puts the right one
 * there, so call it once, before the first solver is created. A process cannot change its mind. */
#ifndef LOCKSTEP_DEVICE_CHOICE_H
#define LOCKSTEP_DEVICE_CHOICE_H

#include <lockstep/result.h>

#include <stdbool.h>

LK_BEGIN_API

typedef enum { LK_TARGET_AUTO, LK_TARGET_GPU, LK_TARGET_MOCK, LK_TARGET_CPU } lk_target;

typedef struct {
    lk_target target;      /* never LK_TARGET_AUTO */
    char name[128];        /* "NVIDIA H100 80GB HBM3", "mock driver", "CPU oracle" */
    char driver[64];       /* "580.65.06, CUDA 13.0" for a GPU, otherwise empty */
    char description[400]; /* one line for the user: what was chosen, and why if it was `auto` */
    bool exclusive;        /* the GPU takes one process at a time */
} lk_device_choice;

/* Reads the value of --device; NULL means "auto". "cpu" is refused unless `allow_cpu`. */
lk_status lk_target_parse(const char *text, bool allow_cpu, lk_target *target, lk_error *err);

/* "auto", "gpu", "mock" or "cpu". */
const char *lk_target_name(lk_target target);

/* Resolves `wanted` and loads that driver into this process. LK_TARGET_AUTO takes a GPU if there is
 * one, else the mock. LK_TARGET_GPU never falls back: with no GPU, or when libcuda.so.1 turns out
 * to be the mock, it fails with the status that commands turn into exit 3. */
lk_status lk_choose_device(lk_target wanted, lk_device_choice *choice, lk_error *err);

/* Keeps a chosen GPU's primary context until the process ends. Making it takes most of a second,
 * and would otherwise recur for each solver. A GPU that takes one process at a time is left free.
 */
void lk_keep_gpu_context(const lk_device_choice *choice);

/* For the end of such a process. If it chose the mock, LK_ERR_CHECK for a finding and
 * LK_ERR_UNAVAILABLE for something unsupported: right values alone do not make a pass. */
lk_status lk_check_chosen_mock(lk_error *err);

/* The choice of lk_choose_device without loading a driver here, for a process that only starts
 * others. The GPU is looked for in a child process. */
lk_status lk_resolve_device(lk_target wanted, lk_device_choice *choice, lk_error *err);

/* Sets the result's "device" and "driver". */
void lk_result_device(lk_result *result, const lk_device_choice *choice);

LK_END_API
#endif
