#include "control/failure_plan.h"

#include "control/kernel_name.h"

#include <ctype.h>
#include <errno.h>
#include <internal/convert.h>
#include <stdlib.h>
#include <string.h>

#define DEVICE_ALLOC "device-alloc" /* the class "alloc" without pinned host memory */

void lk_call_name_trim(char *name)
{
    for (char *at = name; (at = strchr(at, '_')) != NULL; at++)
        if ((at[1] == 'v' && isdigit((unsigned char)at[2])) || strncmp(at, "_pt", 3) == 0) {
            *at = '\0';
            return;
        }
}

/* NULL for a rule that names none. */
static const char *kernel_of(const lk_failure_rule *rule)
{
    return lk_starts_with(rule->call, "kernel=") ? strchr(rule->call, '=') + 1 : NULL;
}

static unsigned classes_named(const char *name)
{
    if (strcmp(name, "any") == 0)
        return ((1U << LK_CALL_CLASSES) - 1) & ~(1U << LK_CALL_RELEASE);
    if (strcmp(name, DEVICE_ALLOC) == 0)
        return 1U << LK_CALL_ALLOC;
    for (lk_call_class type = 0; type < LK_CALL_CLASSES; type++)
        if (strcmp(name, lk_call_class_name(type)) == 0)
            return 1U << type;
    return 0;
}

/* Reads a number from 1 on at *at, and steps over it. */
static bool take_ordinal(const char **at, uint64_t *number)
{
    if (!isdigit((unsigned char)**at))
        return false;
    char *end = NULL;
    errno = 0;
    *number = strtoull(*at, &end, 10);
    *at = end;
    return !errno && *number;
}

static lk_status parse_rule(const char *text, size_t length, lk_failure_rule *rule, lk_error *err)
{
    const int shown = length < 100 ? (int)length : 100;
    const size_t name_length = strcspn(text, ":,");
    if (name_length >= length || name_length >= sizeof rule->call)
        return lk_fail(err, LK_ERR_ARGUMENT,
                       "cannot fail '%.*s': write CALL:N, such as cuMemAlloc:2 or alloc:3+", shown,
                       text);
    memcpy(rule->call, text, name_length);
    if (!kernel_of(rule))
        lk_call_name_trim(rule->call);
    rule->classes = classes_named(rule->call);
    if (!rule->classes && !kernel_of(rule) &&
        strncmp(rule->call + strspn(rule->call, "_"), "cu", 2) != 0)
        return lk_fail(err, LK_ERR_ARGUMENT,
                       "cannot fail '%.*s': '%s' is neither a CUDA function nor one of alloc, "
                       "copy, launch, create, sync, release, any, device-alloc and kernel=NAME",
                       shown, text, rule->call);

    const char *at = text + name_length + 1;
    bool sound = take_ordinal(&at, &rule->nth);
    rule->onward = *at == '+';
    at += rule->onward;
    if (sound && *at == '@') {
        at++;
        sound = take_ordinal(&at, &rule->process);
    }
    if (!sound || at != text + length)
        return lk_fail(err, LK_ERR_ARGUMENT,
                       "cannot fail '%.*s': N counts from 1, and only '+' and then '@PROCESS' may "
                       "follow it",
                       shown, text);
    return LK_OK;
}

lk_status lk_failure_plan_parse(const char *text, lk_failure_plan *out, lk_error *err)
{
    lk_failure_plan plan = {0};
    for (bool more = text && *text; more; text++) {
        if (plan.count == LK_MAX_FAILURE_RULES)
            return lk_fail(err, LK_ERR_ARGUMENT, "at most %d calls can be named to fail",
                           LK_MAX_FAILURE_RULES);
        const size_t length = strcspn(text, ",");
        LK_TRY(parse_rule(text, length, &plan.rules[plan.count++], err));
        text += length;
        more = *text == ',';
    }
    *out = plan;
    return LK_OK;
}

static bool matches(const lk_failure_rule *rule, const char *call, lk_call_class type,
                    const char *kernel)
{
    if (kernel)
        return kernel_of(rule) && lk_kernel_name_matches(kernel, kernel_of(rule));
    if (strcmp(rule->call, DEVICE_ALLOC) == 0 && strstr(call, "Host"))
        return false;
    return rule->classes ? rule->classes & 1U << type : strcmp(rule->call, call) == 0;
}

bool lk_failure_plan_fails(lk_failure_plan *plan, unsigned process, const char *call,
                           lk_call_class type, const char *kernel)
{
    bool fails = false;
    for (size_t i = 0; i < plan->count; i++) {
        lk_failure_rule *rule = &plan->rules[i];
        if (rule->process && rule->process != process)
            continue;
        if (!matches(rule, call, type, kernel))
            continue;
        rule->seen++;
        fails |= rule->onward ? rule->seen >= rule->nth : rule->seen == rule->nth;
    }
    return fails;
}
