#include <lockstep/status.h>

#include <stdarg.h>
#include <stdio.h>

void lk_error_set(lk_error *err, lk_status status, const char *format, ...)
{
    if (!err)
        return;
    /* Formatted apart, because an argument may be the message that is being replaced. */
    lk_error fresh = {.status = status};
    va_list args;
    va_start(args, format);
    vsnprintf(fresh.message, sizeof fresh.message, format, args);
    va_end(args);
    *err = fresh;
}

void lk_error_prefix(lk_error *err, const char *format, ...)
{
    if (!err)
        return;
    char prefix[sizeof err->message];
    va_list args;
    va_start(args, format);
    vsnprintf(prefix, sizeof prefix, format, args);
    va_end(args);
    lk_error_set(err, err->status, "%s: %s", prefix, err->message);
}

int lk_status_exit_code(lk_status status)
{
    switch (status) {
    case LK_OK:
        return 0;
    case LK_ERR_CHECK:
        return 1;
    case LK_ERR_ARGUMENT:
    case LK_ERR_INPUT:
    case LK_ERR_IO:
        return 2;
    default:
        return 3;
    }
}
