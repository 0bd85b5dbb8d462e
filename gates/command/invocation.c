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

lk_status lk_invocation_announce(const lk_invocation *call, lk_error *err)
{
    if (!call->out)
        return LK_OK;
    lk_result *unfinished = lk_result_create(lk_result_get_command(call->result));
    if (!unfinished)
        return lk_fail(err, LK_ERR_MEMORY, "no host memory for a result");
    lk_result_context(unfinished, "repeat", "%s", lk_result_get_context(call->result, "repeat"));
    lk_result_error(unfinished, &(lk_error){LK_ERR_STATE, "it was started and has not finished"});
    lk_record_origin(unfinished);
    const lk_status status = lk_result_write_folder(unfinished, call->out, err);
    lk_result_destroy(unfinished);
    return status;
}
