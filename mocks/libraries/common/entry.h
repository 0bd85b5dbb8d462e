/* How a stand-in declares its functions.
 *
 * Each stand-in defines `struct lk_request`, with a field for every argument that its functions
 * take. A function is then one row: its name, its body, and the fields that its arguments go to.
 *
 *     LK_ENTRY(cufftExecZ2Z, LAUNCH, execute, handle, input, output, direction)
 *
 * Arguments are fetched as those of a variadic function, which on Linux is how integers and
 * pointers are passed to any. So no header of NVIDIA's libraries is needed to build a stand-in. */
#pragma once

#include "driver/runtime_hooks.h"

#include <cuda.h>
#include <library_types.h>
#include <stdarg.h>

#define LK_EXPORT __attribute__((visibility("default")))

/* A body returns 0, a status of its library, or one of these, which each library has a status for.
 */
enum { LK_NO_HANDLE = -1, LK_BAD_VALUE = -2, LK_NO_MEMORY = -3, LK_FAILED = -4, LK_REFUSED = -5 };

#define LK_PASS_ON(call)                                                                           \
    do {                                                                                           \
        const int lk_outcome = (call);                                                             \
        if (lk_outcome != 0)                                                                       \
            return lk_outcome;                                                                     \
    } while (0)

#define LK_DRIVER(call) LK_PASS_ON(lk_driver_outcome(call))

/* Refuses a bad argument. The rest is the reason, as for printf. */
#define LK_DEMAND(condition, ...)                                                                  \
    do {                                                                                           \
        if (!(condition))                                                                          \
            return lk_explain_refusal(__VA_ARGS__), LK_BAD_VALUE;                                  \
    } while (0)

/* The run cannot be judged. The arguments say what the call asked for, as for printf. */
#define LK_LACKS(request, ...) (lk_note_lack((request)->entry, __VA_ARGS__), LK_REFUSED)

typedef struct {
    int status;
    const char *name, *text;
} lk_status_name;

typedef struct {
    const char *name;
    size_t bytes;
    bool holds_device; /* so that it needs a context, and is a leak if it is never destroyed */
    void (*release)(void *object);
} lk_handle_kind;

typedef struct {
    const char *title;
    int version, version_parts[3];
    int no_handle, bad_value, no_memory, failed, refused;
    const lk_status_name *statuses; /* ends with a NULL name */
    const lk_handle_kind *handle;   /* what a function's `handle` is. It starts with lk_settings. */
    bool keeps_device; /* its manual ties that handle to the device that it was made on */
} lk_library;

enum { LK_POINTER_MODE, LK_OPTIONS = 4 };

typedef struct {
    CUstream stream;
    int options[LK_OPTIONS];
    CUdevice device; /* if the library keeps it */
} lk_settings;

enum { LK_MOST_REQUEST_BYTES = 2048 };
typedef struct lk_request lk_request;
typedef uint16_t lk_argument; /* 8 * the offset of its field + its kind */

typedef struct {
    const lk_library *library;
    const char *name;
    lk_call_class class;
    int (*body)(lk_request *request);
    size_t request_bytes;
    const lk_argument *arguments; /* NULL if the function fills its request itself */
    /* For a body that serves several functions. */
    const void *data;
    int variant;
    bool wide; /* sizes have 64 bits */
} lk_entry;

/* What every struct lk_request starts with. With a `handle`, the body is called only if that is
 * alive, and `object` and `stream` are then the handle's. `_` takes arguments that do not matter.
 */
#define LK_REQUEST_FIELDS                                                                          \
    const lk_entry *entry;                                                                         \
    void *handle, *object, *out, *_;                                                               \
    CUstream stream, new_stream;                                                                   \
    int setting;                                                                                   \
    char end

/* An int64_t field is a size, which is passed as an int unless the function is `wide`. */
enum { LK_ARGUMENT_END, LK_ARGUMENT_INT, LK_ARGUMENT_SIZE, LK_ARGUMENT_WORD };
#define LK_ARGUMENT(field)                                                                         \
    (8 * offsetof(lk_request, field) + _Generic(((lk_request *)0)->field,                          \
         char: LK_ARGUMENT_END,                                                                    \
         int: LK_ARGUMENT_INT,                                                                     \
         int64_t: LK_ARGUMENT_SIZE,                                                                \
         default: LK_ARGUMENT_WORD))
#define LK_FIVE(a, b, c, d, e)                                                                     \
    LK_ARGUMENT(a), LK_ARGUMENT(b), LK_ARGUMENT(c), LK_ARGUMENT(d), LK_ARGUMENT(e)
#define LK_FIRST_25(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y,     \
                    ...)                                                                           \
    LK_FIVE(a, b, c, d, e), LK_FIVE(f, g, h, i, j), LK_FIVE(k, l, m, n, o),                        \
        LK_FIVE(p, q, r, s, t), LK_FIVE(u, v, w, x, y)
#define LK_ARGUMENT_LIST(...)                                                                      \
    {LK_FIRST_25(__VA_ARGS__, end, end, end, end, end, end, end, end, end, end, end, end, end,     \
                 end, end, end, end, end, end, end, end, end, end, end, end)}
#define LK_ARGUMENTS(...) ((const lk_argument[])LK_ARGUMENT_LIST(__VA_ARGS__))

#define LK_ENTRY_OF(name, class, body, ...)                                                        \
    {&lk_this_library, #name, LK_CALL_##class, body, sizeof(lk_request), __VA_ARGS__}

/* The rest initialises lk_entry from `arguments` on. */
#define LK_ENTRY_WITH(name, class, body, ...)                                                      \
    static const lk_entry name##_entry = LK_ENTRY_OF(name, class, body, .arguments = __VA_ARGS__); \
    LK_EXPORT int name(void *first, ...)                                                           \
    {                                                                                              \
        va_list rest;                                                                              \
        va_start(rest, first);                                                                     \
        const int status = lk_entry_fetch(&name##_entry, first, rest);                             \
        va_end(rest);                                                                              \
        return status;                                                                             \
    }
#define LK_ENTRY(name, class, body, ...) LK_ENTRY_WITH(name, class, body, LK_ARGUMENTS(__VA_ARGS__))

/* The body of a function that takes reals or structures, and so has its true prototype. The rest
 * initialises the request. */
#define LK_FORWARD(name, class, body, ...)                                                         \
    static const lk_entry entry = LK_ENTRY_OF(name, class, body, .arguments = NULL);               \
    return lk_entry_call(&entry, &(lk_request){__VA_ARGS__})

/* Whether the function that is being called has this argument. */
#define LK_TAKES(request, field) lk_entry_takes((request)->entry, LK_ARGUMENT(field))

extern const lk_library lk_this_library; /* each stand-in defines it */

int lk_entry_fetch(const lk_entry *entry, void *first, va_list rest);
/* For a function that takes reals by value: it has its true prototype, and passes their addresses.
 */
int lk_entry_pass(const lk_entry *entry, void *first, ...);
int lk_entry_call(const lk_entry *entry, lk_request *request);
bool lk_entry_takes(const lk_entry *entry, lk_argument argument);

/* Closes a call that lockstep_mock_enter opened, and turns a body's outcome into a status. */
int lk_entry_leave(const lk_entry *entry, int outcome);

/* The body of every function that a stand-in lacks. */
int lk_entry_missing(const lk_library *library, const char *name);

/* For the program, which thereby shows that it saw the error. */
const lk_status_name *lk_status_describe(const lk_library *library, int status);

void lk_explain_refusal(const char *format, ...) LK_PRINTF(1, 2);
void lk_note_lack(const lk_entry *entry, const char *format, ...) LK_PRINTF(2, 3);
int lk_driver_outcome(int result);

/* Makes a context current if none is, as the runtime inside a real library does. */
int lk_use_context(void);
int lk_primary_context(int device, CUcontext *context);
