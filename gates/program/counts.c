#include "counts.h"

#include "lcov.h"

#include <lockstep/file.h>

static lk_status check_path(const lk_mock_run *run, const char *option, const char *path,
                            lk_error *err)
{
    lk_output probe;
    if (run->program.mock.no_exec)
        return lk_fail(err, LK_ERR_ARGUMENT, "%s counts what kernels do, and --no-exec runs none",
                       option);
    LK_TRY(lk_output_open(&probe, path, err));
    lk_output_discard(&probe);
    return LK_OK;
}

lk_status lk_counts_check(const lk_mock_run *run, lk_error *err)
{
    if (run->cost)
        LK_TRY(check_path(run, "--cost", run->cost, err));
    if (!run->coverage)
        return LK_OK;
    LK_TRY(check_path(run, "--coverage", run->coverage, err));
    if (run->cost && strcmp(run->cost, run->coverage) == 0)
        return lk_fail(err, LK_ERR_ARGUMENT, "--cost and --coverage both name %s", run->cost);
    lk_lcov earlier = {0};
    const lk_status status = lk_lcov_read(&earlier, run->coverage, err);
    lk_lcov_free(&earlier);
    return status;
}

lk_status lk_counts_store(const lk_mock_run *run, const char *report_folder, bool complete,
                          lk_result *result, lk_error *err)
{
    if (run->cost)
        LK_TRY(lk_cost_store(report_folder, run->cost, complete, result, err));
    return run->coverage
               ? lk_coverage_store(report_folder, run->coverage, run->timeline, result, err)
               : LK_OK;
}
