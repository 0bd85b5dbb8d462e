#include <internal/command.h>

#include <lockstep/clock.h>
#include <lockstep/version.h>

#include <sys/utsname.h>

void lk_record_origin(lk_result *result)
{
    struct utsname system;
    if (uname(&system) == 0)
        lk_result_context(result, "host", "%s", system.nodename);
    char date[21];
    lk_clock_utc(date);
    lk_result_context(result, "date", "%s", date);
    lk_result_context(result, "commit", "%s", lk_commit());
}
