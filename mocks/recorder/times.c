#include "recorder/times.h"

#include "recorder/cupti_library.h"
#include "recorder/report.h"

enum { ACTIVITY_BYTES = 1 << 20 };

static bool is_started;

static void CUPTIAPI give_buffer(uint8_t **buffer, size_t *size, size_t *most_records)
{
    *buffer = lk_zeroed(ACTIVITY_BYTES);
    *size = ACTIVITY_BYTES;
    *most_records = 0;
}

/* Later versions of a kernel's record begin as this one does. */
static void CUPTIAPI take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
                                 size_t filled)
{
    (void)size;
    size_t lost = 0;
    (void)lk_cupti.cuptiActivityGetNumDroppedRecords(context, stream, &lost);
    const bool is_locked = lk_in_recorder;
    if (!is_locked)
        lk_recorder_lock();
    for (CUpti_Activity *record = NULL;
         lk_cupti.cuptiActivityGetNextRecord(buffer, filled, &record) == CUPTI_SUCCESS;) {
        const CUpti_ActivityKernel9 *kernel = (const CUpti_ActivityKernel9 *)record;
        if (record->kind != CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
            continue;
        const uint64_t time = kernel->end - kernel->start;
        if (kernel->name && kernel->start && kernel->end >= kernel->start)
            lk_recorder_tally(&(lk_kernel_tally){kernel->name, .launches = 1, .nanoseconds = time,
                                                 .squares = (double)time * (double)time});
        else
            lost++;
    }
    if (lost)
        lk_recorder_cannot_judge("the times of some launches are missing; have the program wait "
                                 "for its kernels before it exits");
    if (!is_locked)
        lk_recorder_unlock();
    free(buffer);
}

void lk_times_start(void)
{
    is_started =
        lk_cupti_accepted(lk_cupti.cuptiActivityRegisterCallbacks(give_buffer, take_buffer)) &&
        lk_cupti_accepted(lk_cupti.cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL));
}

void lk_times_finish(void)
{
    if (is_started)
        (void)lk_cupti.cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
}
