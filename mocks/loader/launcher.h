/* Starting a program on the mock or under the recorder for a GPU, any number of times, each run
 * with a report folder of its own. */
#pragma once

#include "control/recording.h"
#include "environment.h"

#include <lockstep/file.h>
#include <lockstep/mock_child.h>
#include <lockstep/process.h>
#include <lockstep/text.h>

typedef struct {
    const lk_mock_program *program;
    bool on_gpu;
    lk_path scratch;
    lk_text trouble; /* LK_MOCK_ENV_TROUBLE, as "NAME=value" */
    lk_loader_environment changes;
    lk_mock_env settings;
    const char *environment[LK_VARIABLES + LK_MOCK_ENV_COUNT + 2];
} lk_launcher;

/* Refuses bad options. Close it even after a failure.
 * An interrupt takes effect only once it is closed, and its folder gone. */
lk_status lk_launcher_open(lk_launcher *launcher, const lk_mock_program *program, lk_error *err);

/* Likewise for a real GPU, which the caller has found. Of the mock's options the recorder heeds
 * `record` and `values`, and for parity `allow`, `suppressions`, the budget and the threads. With a
 * NULL `recording` it only records. With no CUPTI this is LK_ERR_UNAVAILABLE. */
lk_status lk_launcher_open_on_gpu(lk_launcher *launcher, const lk_mock_program *program,
                                  const lk_recording *recording, lk_error *err);

void lk_launcher_close(lk_launcher *launcher);

lk_status lk_launcher_folder(const lk_launcher *launcher, size_t run, lk_path *folder,
                             lk_error *err);

/* Makes the run's report folder and fills `process`, which is valid until the next call. Run 0
 * runs alone, and what it leaves running is followed. */
lk_status lk_launcher_prepare(lk_launcher *launcher, size_t run, const lk_mock_options *options,
                              lk_process *process, lk_error *err);

lk_status lk_launcher_report(const lk_launcher *launcher, size_t run, lk_mock_outcome *report,
                             lk_error *err);

/* LK_ERR_UNAVAILABLE, with the remedy, if the run bypassed the mock or asked too much of it. */
lk_status lk_launcher_check_judged(const lk_launcher *launcher, const lk_process_outcome *ended,
                                   const lk_mock_outcome *report, lk_error *err);
