/* cuSOLVER's handles. */
#include "libraries/common/settings.h"
#include "libraries/cusolver/names.h"

enum { DETERMINISTIC_MODE = LK_POINTER_MODE + 1, MATH_MODE };

static const lk_handle_kind handle_kind = {"cuSOLVER handle", sizeof(lk_settings), true};

/* These steer methods that LAPACK does not use, so they hold nothing. */
static const lk_handle_kind options_kind = {"set of cuSOLVER options", 1};

static const lk_status_name statuses[] = {{1, "CUSOLVER_STATUS_NOT_INITIALIZED", ""},
                                          {2, "CUSOLVER_STATUS_ALLOC_FAILED", ""},
                                          {3, "CUSOLVER_STATUS_INVALID_VALUE", ""},
                                          {6, "CUSOLVER_STATUS_EXECUTION_FAILED", ""},
                                          {INTERNAL_ERROR, "CUSOLVER_STATUS_INTERNAL_ERROR", ""},
                                          {9, "CUSOLVER_STATUS_NOT_SUPPORTED", ""},
                                          {0, NULL, ""}};

const lk_library lk_this_library = {
    "cuSOLVER",  12004,        {12, 0, 4}, .no_handle = 1, .bad_value = 3,      .no_memory = 2,
    .failed = 6, .refused = 3, statuses,   &handle_kind,   .keeps_device = true};

static int create(lk_request *request)
{
    LK_PASS_ON(lk_create(request));
    lk_settings *settings = request->object;
    settings->options[DETERMINISTIC_MODE] = settings->options[MATH_MODE] = 1;
    return 0;
}

/* LAPACK's methods are direct, so they count as one sweep that leaves nothing over. */
static int give_outcome(lk_request *request)
{
    LK_DEMAND(request->out, "there is no place for the answer");
    LK_PASS_ON(lk_wait_unless_captured(request, false));
    if (request->entry->variant)
        *(int *)request->out = 1;
    else
        *(double *)request->out = 0;
    return 0;
}

#define OUTCOME(name)                                                                              \
    LK_ENTRY(cusolverDnX##name##GetResidual, QUERY, give_outcome, handle, _, out)                  \
    LK_ENTRY_WITH(cusolverDnX##name##GetSweeps, QUERY, give_outcome, LK_ARGUMENTS(handle, _, out), \
                  .variant = true)

#define OPTIONS(name)                                                                              \
    LK_ENTRY_WITH(cusolverDnCreate##name, CREATE, lk_create, LK_ARGUMENTS(out), &options_kind)     \
    LK_ENTRY_WITH(cusolverDnDestroy##name, RELEASE, lk_destroy, LK_ARGUMENTS(out), &options_kind)

#define SETTING(name)                                                                              \
    LK_ENTRY(cusolverDnXsyevjSet##name, QUERY, lk_accept, end)                                     \
    LK_ENTRY(cusolverDnXgesvdjSet##name, QUERY, lk_accept, end)

LK_ENTRY(cusolverDnCreate, CREATE, create, out)
LK_ENTRY(cusolverDnDestroy, RELEASE, lk_wait_and_destroy, handle)
LK_ENTRY(cusolverGetVersion, QUERY, lk_get_version, out)
LK_ENTRY(cusolverGetProperty, QUERY, lk_get_property, setting, out)
LK_ENTRY(cusolverDnSetStream, QUERY, lk_set_stream, handle, new_stream)
LK_ENTRY(cusolverDnGetStream, QUERY, lk_get_stream, handle, out)
LK_OPTION(cusolverDnSetDeterministicMode, cusolverDnGetDeterministicMode, DETERMINISTIC_MODE)
LK_OPTION(cusolverDnSetMathMode, cusolverDnGetMathMode, MATH_MODE)
OPTIONS(Params)
OPTIONS(SyevjInfo)
OPTIONS(GesvdjInfo)
OUTCOME(syevj)
OUTCOME(gesvdj)
SETTING(Tolerance)
SETTING(MaxSweeps)
SETTING(SortEig)
LK_ENTRY(cusolverDnSetAdvOptions, QUERY, lk_accept, end)

LK_ENTRY(cusolverSpCreate, CREATE, lk_create, out)
LK_ENTRY(cusolverSpDestroy, RELEASE, lk_wait_and_destroy, handle)
LK_ENTRY(cusolverSpSetStream, QUERY, lk_set_stream, handle, new_stream)
LK_ENTRY(cusolverSpGetStream, QUERY, lk_get_stream, handle, out)
