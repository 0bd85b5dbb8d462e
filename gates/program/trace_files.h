/* --trace, --expect and --update, on the mock and on a GPU alike. */
#pragma once

#include "loader/launcher.h"

#include <lockstep/mock_run.h>

typedef struct {
    const lk_mock_run *run;
    bool expects_values;
    lk_path folder, found; /* the report, and the trace made of it */
} lk_trace_files;

lk_status lk_check_writable(const char *path, lk_error *err);

/* Before the run: refuses bad files, and sets `record`, and `values` if the expected trace has
 * checksums. */
lk_status lk_trace_files_open(lk_trace_files *files, const lk_mock_run *run,
                              lk_mock_options *options, lk_error *err);

/* Stores the trace of the launcher's first run. */
lk_status lk_trace_files_collect(lk_trace_files *files, const lk_launcher *launcher, lk_error *err);

/* After all other checks, since a run that has failed updates nothing. */
lk_status lk_trace_files_judge(const lk_trace_files *files, lk_result *result, lk_error *err);
