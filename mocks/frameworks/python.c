/* Where a Python program is when it calls CUDA, and whether a package answers for what it makes.
 *
 * Only Python's stable interface is used, and it is looked up in the running process, so one build
 * serves every Python from 3.9 on and needs none of them. */
#include "driver/runtime_hooks.h"

#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <internal/table.h>
#include <stdio.h>
#include <string.h>

enum { SHOWN_FRAMES = 4, NATIVE_FRAMES = 32 };

typedef struct python_object object;

static struct {
    int (*Py_IsInitialized)(void);
    void *(*PyGILState_GetThisThreadState)(void);
    int (*PyGILState_Check)(void);
    int (*PyGILState_Ensure)(void);
    void (*PyGILState_Release)(int);
    int (*PyGC_Disable)(void);
    int (*PyGC_Enable)(void);
    void (*PyErr_Fetch)(object **, object **, object **);
    void (*PyErr_Restore)(object *, object *, object *);
    object *(*PyEval_GetFrame)(void);
    object *(*PyFrame_GetCode)(object *);
    int (*PyFrame_GetLineNumber)(object *);
    object *(*PyObject_GetAttrString)(object *, const char *);
    const char *(*PyUnicode_AsUTF8AndSize)(object *, long *);
    void (*Py_IncRef)(object *);
    void (*Py_DecRef)(object *);
    object *_Py_NoneStruct; /* NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
} python;

typedef struct {
    char frames[768];
    bool in_package; /* the innermost frame is a package's, and more than a wrapper of the call */
} place;

static _Thread_local place at_entry;
static _Thread_local bool in_call;

/* Packages whose objects release what they hold, when collected or later still. */
static bool is_package(const char *path)
{
    static const char *const folders[] = {"/cupy/",      "/cupyx/",  "/numba/",
                                          "/cuda/core/", "/pycuda/", "/cupy_backends/"};
    const char *inside = strstr(path, "-packages/");
    for (size_t i = 0; inside && i < LK_COUNT(folders); i++)
        if (strstr(inside, folders[i]) && !strstr(inside, "/tests/"))
            return true;
    return false;
}

/* What called a test says nothing about it. */
static bool is_test_runner(const char *path)
{
    return strstr(path, "/_pytest/") || strstr(path, "/unittest/case.py");
}

/* The text lasts as long as `code`, which keeps a reference to it. */
static const char *text_of(object *code, const char *attribute)
{
    object *value = python.PyObject_GetAttrString(code, attribute);
    const char *text = value ? python.PyUnicode_AsUTF8AndSize(value, NULL) : NULL;
    python.Py_DecRef(value);
    return text ? text : "?";
}

static void walk_frames(place *out)
{
    object *frame = python.PyEval_GetFrame();
    python.Py_IncRef(frame);
    size_t used = 0;
    bool innermost = true;
    for (int shown = 0; frame && frame != python._Py_NoneStruct && shown < SHOWN_FRAMES;) {
        object *code = python.PyFrame_GetCode(frame);
        const char *file = text_of(code, "co_filename");
        const char *function = text_of(code, "co_name");
        const bool in_package = is_package(file);
        if (innermost && strcmp(function, "safe_cuda_api_call") != 0) {
            out->in_package = in_package;
            innermost = false;
        }
        if (is_test_runner(file))
            shown = SHOWN_FRAMES;
        else if (!in_package && strncmp(file, "<frozen ", 8) != 0 && !strstr(file, "/lockstep/_") &&
                 used < sizeof out->frames)
            used += (size_t)snprintf(out->frames + used, sizeof out->frames - used,
                                     "%sin %.80s at %.80s:%d", shown++ ? LK_FRAME_SEPARATOR : "",
                                     function, basename(file), python.PyFrame_GetLineNumber(frame));
        python.Py_DecRef(code);
        object *caller = python.PyObject_GetAttrString(frame, "f_back");
        python.Py_DecRef(frame);
        frame = caller;
    }
    python.Py_DecRef(frame);
}

/* Leaves the interpreter as it was: no collector runs, and an exception under way stays. */
static void find_place(place *out)
{
    const int lock = python.PyGILState_Ensure();
    const int was_collecting = python.PyGC_Disable && python.PyGC_Disable();
    object *type = NULL;
    object *value = NULL;
    object *traceback = NULL;
    python.PyErr_Fetch(&type, &value, &traceback);
    walk_frames(out);
    python.PyErr_Restore(type, value, traceback);
    if (was_collecting)
        python.PyGC_Enable();
    python.PyGILState_Release(lock);
}

static bool is_python_thread(void)
{
    return python.Py_IsInitialized() && python.PyGILState_GetThisThreadState();
}

/* Python's lock must not be waited for under the driver's: its holder may be calling CUDA. */
static void cross(bool entering)
{
    in_call = entering;
    at_entry.frames[0] = '\0';
    at_entry.in_package = false;
    if (entering && is_python_thread()) {
        const int kept = errno; /* the guard on host memory looks at it */
        find_place(&at_entry);
        errno = kept;
    }
}

/* Compiled parts of packages have no Python frames. cupy_backends only wraps CUDA's calls. */
static bool has_native_package_frame(void)
{
    enum { UNKNOWN, OUTSIDE, INSIDE };
    static lk_table addresses; /* under the driver's lock */
    void *frames[NATIVE_FRAMES];
    const int count = backtrace(frames, NATIVE_FRAMES);
    for (int i = 0; i < count; i++) {
        lk_table_entry *known = lk_table_add(&addresses, (void *)&frames[i], sizeof frames[i]);
        Dl_info info;
        if (known && known->value == UNKNOWN)
            known->value = dladdr(frames[i], &info) && is_package(info.dli_fname) &&
                                   !strstr(info.dli_fname, "/cupy_backends/")
                               ? INSIDE
                               : OUTSIDE;
        if (known && known->value == INSIDE)
            return true;
    }
    return false;
}

static bool describe(char *text, size_t size)
{
    if (in_call) {
        (void)snprintf(text, size, "%s", at_entry.frames);
        return at_entry.in_package || has_native_package_frame();
    }
    /* Host code has touched guarded memory. */
    place here = {0};
    if (is_python_thread() && python.PyGILState_Check())
        find_place(&here);
    (void)snprintf(text, size, "%s", here.frames);
    return false;
}

static bool find(void **slot, const char *name)
{
    *slot = dlsym(RTLD_DEFAULT, name);
    return *slot != NULL;
}

#define FIND(name) find((void **)&python.name, #name)

/* Called from python/, with Python's lock let go. An older Python gets native frames only. */
__attribute__((visibility("default"))) void lockstep_watch_python(void);

void lockstep_watch_python(void)
{
    /* Python 3.9 lacks these, and makes no object for a frame that could start the collector. */
    (void)(FIND(PyGC_Enable) && FIND(PyGC_Disable));
    if (FIND(Py_IsInitialized) && FIND(PyGILState_GetThisThreadState) && FIND(PyGILState_Check) &&
        FIND(PyGILState_Ensure) && FIND(PyGILState_Release) && FIND(PyErr_Fetch) &&
        FIND(PyErr_Restore) && FIND(PyEval_GetFrame) && FIND(PyFrame_GetCode) &&
        FIND(PyFrame_GetLineNumber) && FIND(PyObject_GetAttrString) &&
        FIND(PyUnicode_AsUTF8AndSize) && FIND(Py_IncRef) && FIND(Py_DecRef) && FIND(_Py_NoneStruct))
        lockstep_mock_describe_frames(describe, cross);
}
