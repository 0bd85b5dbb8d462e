#include "driver/state/injection.h"

#include "driver/state/capture.h"
#include "driver/state/section.h"

#include <stdio.h>

CUresult lk_inject(const char *kernel)
{
    /* The launcher is not told of a section's failures: it would excuse the program's exit code. */
    const bool planned = lk_failure_plan_fails(&lk_driver.calls.plan, lk_driver.report.process,
                                               lk_call.name, lk_call.type, kernel);
    if (!lk_sections_fail(kernel) && !planned)
        return CUDA_SUCCESS;
    if (planned && lk_driver.counts->injected++ == 0)
        (void)snprintf(lk_driver.counts->first_injected, sizeof lk_driver.counts->first_injected,
                       "%s:%" PRIu64, lk_call.name, lk_call.nth);
    if (strstr(lk_call.name, "StreamEndCapture")) /* which ends it even when it fails */
        lk_capture_abandon();
    lk_explain("the failure was injected");
    lk_call.explained = true;
    if (lk_call.type == LK_CALL_ALLOC || lk_call.type == LK_CALL_CREATE)
        return lk_refuse(CUDA_ERROR_OUT_OF_MEMORY);
    return lk_refuse(lk_call.type == LK_CALL_LAUNCH ? CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES
                                                    : CUDA_ERROR_UNKNOWN);
}
