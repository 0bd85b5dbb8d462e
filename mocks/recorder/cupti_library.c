#include "recorder/cupti_library.h"

#include "recorder/report.h"

#include <dlfcn.h>

#define FIND(name) &&(lk_cupti.name = (__typeof__(name) *)dlsym(library, #name))

struct lk_cupti lk_cupti;

/* A process can have only one CUPTI, and a framework may have brought its own. */
bool lk_cupti_load(void)
{
    const char *path = lk_recorder.asked.cupti.text;
    void *library = dlopen(basename(path), RTLD_NOW | RTLD_NOLOAD) ?: dlopen(path, RTLD_NOW);
    const bool found = library LK_EACH_CUPTI_FUNCTION(FIND);
    if (found)
        return true;
    lk_recorder_cannot_judge("the program cannot load CUPTI: %s", dlerror());
    return false;
}

bool lk_cupti_accepted(CUptiResult result)
{
    const char *why = "an unknown error";
    if (result == CUPTI_SUCCESS)
        return true;
    (void)lk_cupti.cuptiGetResultString(result, &why);
    lk_recorder_cannot_judge("CUPTI answers %s; run the program under no other profiler, and set "
                             "LOCKSTEP_CUPTI to the libcupti of a toolkit as new as the driver",
                             why);
    return false;
}
