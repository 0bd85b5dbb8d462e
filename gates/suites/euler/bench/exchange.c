/* How the ranks agree on verdicts and times. */
#include "euler_bench_private.h"

#include <math.h>
#include <unistd.h>

static void describe_self(const lk_euler_bench *bench, rank_report *mine)
{
    gethostname(mine->machine, sizeof mine->machine - 1);
    const lk_device_info *info = bench->device ? lk_device_describe(bench->device) : NULL;
    if (info)
        snprintf(mine->device, sizeof mine->device, "device %d (%s)", info->ordinal, info->name);
    else
        snprintf(mine->device, sizeof mine->device, "the CPU");
}

/* An error outranks a failed check, since it ends the run. */
static lk_status first_failure(const lk_euler_bench *bench, lk_error *err)
{
    const lk_error *first = NULL;
    int first_rank = 0, failed = 0;
    for (int rank = 0; rank < bench->ranks.size; rank++) {
        const lk_error *error = &bench->reports[rank].error;
        if (error->status == LK_OK)
            continue;
        failed++;
        if (!first || (first->status == LK_ERR_CHECK && error->status != LK_ERR_CHECK)) {
            first = error;
            first_rank = rank;
        }
    }
    if (!first)
        return LK_OK;
    lk_error_set(err, first->status, "%s", first->message);
    if (failed > 1)
        lk_error_prefix(err, "rank %d, one of %d that failed", first_rank, failed);
    else if (bench->ranks.size > 1)
        lk_error_prefix(err, "rank %d", first_rank);
    return first->status;
}

lk_status lk_euler_exchange(lk_euler_bench *bench, rank_report *mine, lk_error *err)
{
    if (!bench->parted) {
        describe_self(bench, mine);
        bench->ranks.gather(bench->ranks.context, mine, sizeof *mine, bench->reports);
    }
    for (int rank = 0; rank < bench->ranks.size; rank++) {
        const rank_report *other = &bench->reports[rank];
        mine->launch_seconds = fmax(mine->launch_seconds, other->launch_seconds);
        mine->compute_seconds = fmax(mine->compute_seconds, other->compute_seconds);
        bench->parted |= other->leaving;
    }
    LK_TRY(first_failure(bench, err));
    /* Only a deadline ends a run early with no error. */
    for (int rank = 0; rank < bench->ranks.size && !mine->leaving; rank++) {
        if (bench->reports[rank].leaving)
            return lk_fail(err, LK_ERR_CHECK, "rank %d ran out of wall time", rank);
        if (bench->reports[rank].task != mine->task) {
            bench->parted = true;
            return lk_fail(err, LK_ERR_ARGUMENT,
                           "ranks %d and %d differ in their settings, variants or kind of device; "
                           "give all the same options, and name the device",
                           bench->ranks.rank, rank);
        }
    }
    return LK_OK;
}

lk_status lk_euler_bench_finish(lk_euler_bench *bench, lk_status status, lk_error *err)
{
    if (bench->parted)
        return status;
    rank_report mine = {.leaving = true};
    if (status != LK_OK)
        lk_error_set(&mine.error, status, "%s", err ? err->message : "the run failed");
    return lk_euler_exchange(bench, &mine, err);
}
