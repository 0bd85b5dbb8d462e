/* The recorder's start and end. */
#include "recorder/calls/callback.h"
#include "recorder/cupti_library.h"
#include "recorder/report.h"
#include "recorder/times.h"

static void finish(void)
{
    if (!lk_recorder_is_running())
        return;
    lk_times_finish();
    lk_recorder_lock();
    lk_recorder_finish();
    lk_recorder_unlock();
}

static void subscribe(void)
{
    const CUpti_CallbackDomain domains[] = {CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_CB_DOMAIN_RUNTIME_API,
                                            CUPTI_CB_DOMAIN_RESOURCE};
    CUpti_SubscriberHandle subscriber;
    bool sound =
        lk_cupti_accepted(lk_cupti.cuptiSubscribe(&subscriber, lk_recorder_callback, NULL));
    for (size_t i = 0; i < LK_COUNT(domains) && sound; i++)
        sound = lk_cupti_accepted(lk_cupti.cuptiEnableDomain(1, subscriber, domains[i]));
}

/* The driver calls this in cuInit, of the library that CUDA_INJECTION64_PATH names. */
__attribute__((visibility("default"))) int InitializeInjection(void)
{
    if (lk_recorder.folder || !lk_recorder_start())
        return 1;
    lk_must(atexit(finish) == 0);
    if (!lk_cupti_load())
        return 1;
    if (lk_recorder.options.record || lk_recorder.watches)
        subscribe();
    if (lk_recorder.asked.times)
        lk_times_start();
    return 1;
}
