/* Which calls to fail: lk_mock_options.fail, parsed, with its running counts. */
#pragma once

#include <lockstep/mock.h>

enum { LK_CALL_NAME_BYTES = 64, LK_RULE_NAME_BYTES = 256, LK_MAX_FAILURE_RULES = 16 };

typedef struct {
    char call[LK_RULE_NAME_BYTES]; /* a function, a class, or "kernel=NAME" */
    unsigned classes;              /* a bit for each class matched; 0 when `call` is a function */
    uint64_t nth, seen;
    uint64_t process; /* the only one that it holds for; 0 for each */
    bool onward;
} lk_failure_rule;

typedef struct {
    lk_failure_rule rules[LK_MAX_FAILURE_RULES];
    size_t count;
} lk_failure_plan;

/* NULL and "" give the empty plan. */
lk_status lk_failure_plan_parse(const char *text, lk_failure_plan *out, lk_error *err);

/* Counts one fallible call of that process and says whether it must fail. With a `kernel`, it
 * is the launch of that which is counted, by the rules that name kernels. */
bool lk_failure_plan_fails(lk_failure_plan *plan, unsigned process, const char *call,
                           lk_call_class type, const char *kernel);

/* Cuts an exported name down to the one that programs write: no _v2, _ptsz or _ptds. */
void lk_call_name_trim(char *name);
