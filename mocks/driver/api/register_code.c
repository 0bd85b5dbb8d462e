/* Device code that a program holds counts towards its coverage, even if it is never loaded. */
#include "driver/state/call.h"
#include "driver/state/coverage.h"

void lockstep_mock_register_code(const void *image)
{
    lk_mock_options options;
    if (!getenv(LK_MOCK_ENV_REPORT) || lk_mock_options_from_environment(&options, NULL) != LK_OK ||
        !options.coverage)
        return;
    LK_LOCKED;
    lk_device_code code = {0};
    const unsigned capability = options.compute_capability ?: 90;
    if (lk_image_read(image, LK_IMAGE_SIZE_UNKNOWN, capability, &code, NULL) == LK_OK)
        lk_coverage_describe(&code.ptx, capability);
    lk_device_code_free(&code);
}
