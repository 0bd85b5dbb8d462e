/* NVIDIA's CUPTI, which is loaded when the recorder starts. */
#pragma once

#include <cupti.h>
#include <stdbool.h>

/* clang-format off */
#define LK_EACH_CUPTI_FUNCTION(X) \
    X(cuptiGetResultString) X(cuptiSubscribe) X(cuptiEnableDomain) X(cuptiActivityEnable) \
    X(cuptiActivityRegisterCallbacks) X(cuptiActivityGetNextRecord) \
    X(cuptiActivityFlushAll) X(cuptiActivityGetNumDroppedRecords)
#define LK_CUPTI_MEMBER(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses) */
/* clang-format on */

extern struct lk_cupti {
    LK_EACH_CUPTI_FUNCTION(LK_CUPTI_MEMBER)
} lk_cupti;

/* Either makes the run unjudged if it returns false. */
bool lk_cupti_load(void);
bool lk_cupti_accepted(CUptiResult result);
