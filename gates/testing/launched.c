#include "launched.h"

#include "control/containers.h"

#include <lockstep/mock_child.h>

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

const lk_launched *lk_launched_mock(void)
{
    static lk_launched found;
    const char *folder = found.sections ? NULL : getenv(LK_MOCK_ENV_REPORT);
    void *driver = folder && *folder ? dlopen("libcuda.so.1", RTLD_NOW) : NULL;
    if (driver && dlsym(driver, LK_SECTIONS_SYMBOL)) {
        found.folder = lk_duplicate(folder, strlen(folder) + 1);
        found.mock = dlsym(driver, LK_MOCK_SYMBOL);
        found.sections = dlsym(driver, LK_SECTIONS_SYMBOL);
    }
    return found.sections ? &found : NULL;
}
