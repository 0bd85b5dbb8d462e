#include "recorder/callers.h"

#include "control/failure_plan.h"
#include "recorder/report.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <internal/convert.h>

enum { MOST_FRAMES = 64, NOT_LOOKED_UP = 0, OF_PROGRAM = 1 };

/* Those that the mock has stand-ins for. */
static bool is_library(const char *file)
{
    static const char *const names[] = {"libcublas",   "libcufft",    "libcurand",
                                        "libcusolver", "libcusparse", "libnccl"};
    for (size_t i = 0; i < LK_COUNT(names); i++)
        if (lk_starts_with(basename(file), names[i]))
            return true;
    return false;
}

static uint64_t look_up(const void *frame)
{
    static lk_table names;
    Dl_info found;
    if (!dladdr(frame, &found) || !is_library(found.dli_fname))
        return OF_PROGRAM;
    char name[LK_CALL_NAME_BYTES];
    (void)snprintf(name, sizeof name, "%s", found.dli_sname ? found.dli_sname : "library");
    lk_call_name_trim(name);
    return (uintptr_t)lk_table_at(&names, name)->key;
}

const char *lk_find_calling_library(void)
{
    static lk_table callers;
    void *frames[MOST_FRAMES];
    for (int i = backtrace(frames, MOST_FRAMES); i-- > 0;) {
        uint64_t *caller = lk_slot_of(&callers, frames[i]);
        if (*caller == NOT_LOOKED_UP)
            *caller = look_up(frames[i]);
        if (*caller != OF_PROGRAM)
            return (const char *)(uintptr_t)*caller;
    }
    return NULL;
}

const char *lk_calling_library(void)
{
    return lk_recorder.options.record ? lk_find_calling_library() : NULL;
}
