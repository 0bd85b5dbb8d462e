/* What the mock runtime calls beside the Driver API. */
#include "driver/api/enter.h"

void lockstep_mock_finding(lk_finding_kind kind, const char *key, const char *message)
{
    lk_lock();
    lk_finding_repeated(kind, key, message, 1);
    lk_unlock();
}

void lockstep_mock_unsupported(const char *message)
{
    lk_lock();
    lk_cannot_judge("%s", message);
    lk_unlock();
}

const char *lockstep_mock_refusal(void)
{
    return lk_call.refusal;
}

void lockstep_mock_error_seen(int result)
{
    lk_lock();
    lk_driver.calls.errors_seen += result != CUDA_SUCCESS;
    lockstep_mock_error_read(result);
    lk_unlock();
}

void lockstep_mock_error_read(int result)
{
    if (result != CUDA_SUCCESS)
        lk_driver.counts->errors.unread[0] = '\0';
}

void lockstep_mock_name_errors(const char *(*name)(int))
{
    lk_driver.calls.name_runtime_error = name;
}

void lockstep_mock_watch(void (*check)(void), void (*forget)(void))
{
    lk_lock();
    lk_driver.calls.runtime_check = check;
    lk_driver.calls.runtime_forget = forget;
    lk_unlock();
}
