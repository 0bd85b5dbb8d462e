#include "driver/state/call.h"

#include "driver/state/report.h"

#include <stdio.h>

void lk_explain(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    (void)vsnprintf(lk_call.refusal, sizeof lk_call.refusal, format, args);
    va_end(args);
}

void lk_note_unsupported_form(const char *what)
{
    lk_cannot_judge("the mock does not support %s%s%s; leave that part out of the test, or run it "
                    "on a GPU",
                    lk_call.name, *what ? " with " : "", what);
}

void lk_blame_failed_call(lk_call_class type, const char *symptom)
{
    const lk_numbered_call *failed = &lk_driver.calls.last_failed[type];
    if (failed->name)
        lk_finding(LK_FINDING_IGNORED_ERROR, failed->name,
                   "%s call %" PRIu64 " failed, but the program went on to use its result: %s",
                   failed->name, failed->nth, symptom);
}

static const struct {
    CUresult code;
    const char *name;
} names[] = {
#define LK_ERROR(name) {name, #name},
#include "error_names.h"
#undef LK_ERROR
};

const char *lk_error_name(CUresult error)
{
    for (size_t i = 0; i < LK_COUNT(names); i++)
        if (names[i].code == error)
            return names[i].name;
    return NULL;
}
