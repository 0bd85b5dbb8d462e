/* The recorder's start and end, and its use of CUPTI, which it loads when it is itself loaded. */
#include "recorder/calls/callback.h"
#include "recorder/report.h"

#include <dlfcn.h>

enum { ACTIVITY_BYTES = 1 << 20 };

/* clang-format off */
#define EACH_FUNCTION(X) \
    X(cuptiGetResultString) X(cuptiSubscribe) X(cuptiEnableDomain) X(cuptiActivityEnable) \
    X(cuptiActivityRegisterCallbacks) X(cuptiActivityGetNextRecord) X(cuptiActivityFlushAll) \
    X(cuptiActivityGetNumDroppedRecords)
#define DECLARE(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses) */
#define FIND(name) && (cupti.name = (__typeof__(name) *)dlsym(library, #name))
/* clang-format on */

static struct {
    EACH_FUNCTION(DECLARE)
} cupti;

/* A process can have only one CUPTI, and a framework may have brought its own. */
static bool load_cupti(void)
{
    const char *path = lk_recorder.asked.cupti.text;
    void *library = dlopen(basename(path), RTLD_NOW | RTLD_NOLOAD) ?: dlopen(path, RTLD_NOW);
    const bool found = library EACH_FUNCTION(FIND);
    if (found)
        return true;
    lk_recorder_cannot_judge("the program cannot load CUPTI: %s", dlerror());
    return false;
}

static bool accepted(CUptiResult result)
{
    const char *why = "an unknown error";
    if (result == CUPTI_SUCCESS)
        return true;
    (void)cupti.cuptiGetResultString(result, &why);
    lk_recorder_cannot_judge("CUPTI answers %s; run the program under no other profiler, and set "
                             "LOCKSTEP_CUPTI to the libcupti of a toolkit as new as the driver",
                             why);
    return false;
}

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
    (void)cupti.cuptiActivityGetNumDroppedRecords(context, stream, &lost);
    const bool is_locked = lk_in_recorder;
    if (!is_locked)
        lk_recorder_lock();
    for (CUpti_Activity *record = NULL;
         cupti.cuptiActivityGetNextRecord(buffer, filled, &record) == CUPTI_SUCCESS;) {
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

static void finish(void)
{
    if (!lk_recorder_is_running())
        return;
    if (lk_recorder.asked.times && cupti.cuptiActivityGetNumDroppedRecords)
        (void)cupti.cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    lk_recorder_lock();
    lk_recorder_finish();
    lk_recorder_unlock();
}

static void follow_calls(void)
{
    const CUpti_CallbackDomain domains[] = {CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_CB_DOMAIN_RUNTIME_API,
                                            CUPTI_CB_DOMAIN_RESOURCE};
    CUpti_SubscriberHandle subscriber;
    bool sound = accepted(cupti.cuptiSubscribe(&subscriber, lk_recorder_callback, NULL));
    for (size_t i = 0; i < LK_COUNT(domains) && sound; i++)
        sound = accepted(cupti.cuptiEnableDomain(1, subscriber, domains[i]));
}

/* The driver calls this in cuInit, of the library that CUDA_INJECTION64_PATH names. */
__attribute__((visibility("default"))) int InitializeInjection(void)
{
    if (lk_recorder.folder || !lk_recorder_start())
        return 1;
    lk_must(atexit(finish) == 0);
    if (!load_cupti())
        return 1;
    if (lk_recorder.options.record || lk_recorder.watches)
        follow_calls();
    if (lk_recorder.asked.times &&
        accepted(cupti.cuptiActivityRegisterCallbacks(give_buffer, take_buffer)))
        accepted(cupti.cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL));
    return 1;
}
