/* How every Lockstep function reports failure: a status, and a message for a person. */
#ifndef LOCKSTEP_STATUS_H
#define LOCKSTEP_STATUS_H

/* Public declarations stand between these two; nothing else is exported. */
#ifdef __cplusplus
#define LK_BEGIN_API                                                                               \
    _Pragma("GCC visibility push(default)") extern "C"                                             \
    {
#define LK_END_API                                                                                 \
    }                                                                                              \
    _Pragma("GCC visibility pop")
#else
#define LK_BEGIN_API _Pragma("GCC visibility push(default)")
#define LK_END_API _Pragma("GCC visibility pop")
#endif

#define LK_PRINTF(format_index, first_index)                                                       \
    __attribute__((format(printf, format_index, first_index)))

#define LK_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Returns from the calling function with the status of `call`, unless that is LK_OK. */
#define LK_TRY(call)                                                                               \
    do {                                                                                           \
        const lk_status lk_try_status = (call);                                                    \
        if (lk_try_status != LK_OK)                                                                \
            return lk_try_status;                                                                  \
    } while (0)

LK_BEGIN_API

typedef enum {
    LK_OK,
    LK_ERR_ARGUMENT,    /* a caller's or a user's value is wrong */
    LK_ERR_INPUT,       /* a file is malformed or of the wrong kind */
    LK_ERR_IO,          /* a file cannot be opened, read or written */
    LK_ERR_MEMORY,      /* the host or the device is out of memory */
    LK_ERR_DEVICE,      /* a driver call failed */
    LK_ERR_UNAVAILABLE, /* cannot be judged here: no GPU, or something unsupported */
    LK_ERR_STATE,       /* the object is not ready, or an earlier failure damaged it */
    LK_ERR_CHECK        /* something was checked and is wrong: it differs, or it diverged */
} lk_status;

typedef struct {
    lk_status status;
    char message[1024]; /* what failed, with the offending value and its place */
} lk_error;

/* Fills `err`, which may be NULL here and wherever it is a parameter. */
void lk_error_set(lk_error *err, lk_status status, const char *format, ...) LK_PRINTF(3, 4);

/* Fills `err` and yields `status`. A macro, so that static analysis sees the status. */
#define lk_fail(err, status, ...) (lk_error_set(err, status, __VA_ARGS__), (lk_status)(status))

/* Puts "<formatted text>: " before the message that `err` already has. */
void lk_error_prefix(lk_error *err, const char *format, ...) LK_PRINTF(2, 3);

/* The exit code of a command that ends with `status`: 0 for LK_OK, 1 for a failed check, 2 for bad
 * arguments or files, and 3 for what could not be judged. */
int lk_status_exit_code(lk_status status);

LK_END_API
#endif
