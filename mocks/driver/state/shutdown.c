#include "driver/state/shutdown.h"

static _Atomic bool shut_down;

static void shut_driver_down(void)
{
    shut_down = true;
}

void lk_shutdown_schedule(void)
{
    if (!lk_driver.initialized)
        (void)atexit(shut_driver_down);
}

CUresult lk_shutdown_check(void)
{
    if (!shut_down || lk_call.depth > 1)
        return CUDA_SUCCESS;
    lk_explain("the driver shuts down before the destructors of objects that were made before "
               "cuInit; release them in main");
    return lk_refuse(CUDA_ERROR_DEINITIALIZED);
}
