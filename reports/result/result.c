#include "result/model.h"

#include <lockstep/text.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *const status_names[] = {
    [LK_PASS] = "pass", [LK_FAIL] = "fail", [LK_SKIP] = "skip"};

lk_result *lk_result_create(const char *command)
{
    lk_result *result = calloc(1, sizeof *result);
    if (!result)
        return NULL;
    result->root =
        json_pack("{si so ss s{} s[] s{}}", "schema_version", LK_RESULT_SCHEMA_VERSION, "command",
                  lk_result_string(command), "verdict", "error", "context", "checks", "metrics");
    if (result->root)
        return result;
    free(result);
    return NULL;
}

void lk_result_destroy(lk_result *result)
{
    if (result)
        json_decref(result->root);
    free(result);
}

json_t *lk_result_string(const char *text)
{
    lk_text valid = {0};
    lk_text_utf8(&valid, text);
    json_t *string = valid.failed ? NULL : json_string(lk_text_string(&valid));
    lk_text_free(&valid);
    return string;
}

json_t *lk_result_number(double value)
{
    const bool whole = value == floor(value) && fabs(value) <= 0x1p53;
    return whole ? json_integer((json_int_t)value) : json_real(value);
}

const char *lk_json_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

lk_check_status lk_check_status_of(const json_t *check)
{
    const char *status = lk_json_text(check, "status");
    if (strcmp(status, "pass") == 0)
        return LK_PASS;
    return strcmp(status, "skip") == 0 ? LK_SKIP : LK_FAIL;
}

const char *lk_check_status_name(lk_check_status status)
{
    return status_names[status];
}

static json_t *LK_PRINTF(1, 0) formatted(const char *format, va_list args)
{
    lk_text text = {0};
    lk_text_vprintf(&text, format, args);
    json_t *string = text.failed ? NULL : lk_result_string(lk_text_string(&text));
    lk_text_free(&text);
    return string;
}

static void set(lk_result *result, json_t *object, const char *key, json_t *value)
{
    if (json_object_set_new(object, key, value) != 0)
        result->error = LK_ERR_MEMORY;
}

static json_t *append(lk_result *result, const char *list, json_t *item)
{
    if (!json_object_get(result->root, list))
        set(result, result->root, list, json_array());
    if (json_array_append_new(json_object_get(result->root, list), item) == 0)
        return item;
    result->error = LK_ERR_MEMORY;
    return NULL;
}

json_t *lk_result_check(lk_result *result, const char *name, lk_check_status status,
                        const char *format, ...)
{
    va_list args;
    va_start(args, format);
    json_t *message = formatted(format, args);
    va_end(args);
    result->counts[status]++;
    return append(result, "checks",
                  json_pack("{so ss so}", "name", lk_result_string(name), "status",
                            status_names[status], "message", message));
}

json_t *lk_result_finding(lk_result *result, const char *kind, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    json_t *message = formatted(format, args);
    va_end(args);
    return append(result, "findings", json_pack("{ss so}", "kind", kind, "message", message));
}

static void set_text(lk_result *result, json_t *item, const char *key, const char *text)
{
    if (text && *text)
        set(result, item, key, lk_result_string(text));
}

void lk_result_add_check(lk_result *result, lk_check check)
{
    json_t *item = lk_result_check(result, check.name, check.status, "%s", check.message);
    set_text(result, item, "outcome", check.outcome);
    set_text(result, item, "suite", check.suite);
    set_text(result, item, "ran_on", check.ran_on);
    if (check.seconds > 0)
        set(result, item, "seconds", json_real(check.seconds));
    set_text(result, item, "repeat", check.repeat);
    set_text(result, item, "job", check.job);
}

lk_check lk_result_get_check(const lk_result *result, size_t index)
{
    const json_t *item = json_array_get(json_object_get(result->root, "checks"), index);
    return (lk_check){item ? lk_json_text(item, "name") : NULL,
                      lk_json_text(item, "message"),
                      lk_check_status_of(item),
                      lk_json_text(item, "repeat"),
                      lk_json_text(item, "outcome"),
                      lk_json_text(item, "suite"),
                      lk_json_text(item, "ran_on"),
                      lk_json_text(item, "job"),
                      json_number_value(json_object_get(item, "seconds")),
                      index};
}

void lk_result_add_finding(lk_result *result, lk_finding_entry finding)
{
    json_t *item = lk_result_finding(result, finding.kind, "%s", finding.message);
    if (finding.count)
        set(result, item, "count", json_integer((json_int_t)finding.count));
    set_text(result, item, "point", finding.point);
    set_text(result, item, "repeat", finding.repeat);
    set_text(result, item, "host_code", finding.host_code);
    set_text(result, item, "source", finding.source);
}

lk_finding_entry lk_result_get_finding(const lk_result *result, size_t index)
{
    const json_t *item = json_array_get(json_object_get(result->root, "findings"), index);
    return (lk_finding_entry){item ? lk_json_text(item, "kind") : NULL,
                              lk_json_text(item, "message"),
                              lk_json_text(item, "source"),
                              lk_json_text(item, "point"),
                              lk_json_text(item, "repeat"),
                              lk_json_text(item, "host_code"),
                              (uint64_t)json_integer_value(json_object_get(item, "count")),
                              index};
}

void lk_result_expect_findings(lk_result *result)
{
    if (!json_object_get(result->root, "findings"))
        set(result, result->root, "findings", json_array());
}

void lk_result_allow_skip(lk_result *result)
{
    set(result, result->root, "may_skip", json_true());
}

double lk_result_get_metric(const lk_result *result, const char *name)
{
    const json_t *value = json_object_get(json_object_get(result->root, "metrics"), name);
    return json_is_number(value) ? json_number_value(value) : (double)NAN;
}

const char *lk_result_next_metric(const lk_result *result, const char *name)
{
    json_t *metrics = json_object_get(result->root, "metrics");
    return json_object_iter_key(
        name ? json_object_iter_next(metrics, json_object_iter_at(metrics, name))
             : json_object_iter(metrics));
}

const char *lk_result_get_context(const lk_result *result, const char *name)
{
    return lk_json_text(json_object_get(result->root, "context"), name);
}

const char *lk_result_get_command(const lk_result *result)
{
    return lk_json_text(result->root, "command");
}

const char *lk_result_get_error(const lk_result *result)
{
    return lk_json_text(result->root, "error");
}

void lk_result_metric(lk_result *result, const char *name, double value)
{
    if (!isfinite(value))
        return;
    lk_text key = {0};
    lk_text_utf8(&key, name);
    set(result, json_object_get(result->root, "metrics"), lk_text_string(&key),
        lk_result_number(value));
    lk_text_free(&key);
}

void lk_result_context(lk_result *result, const char *name, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    set(result, json_object_get(result->root, "context"), name, formatted(format, args));
    va_end(args);
}

void lk_result_exhibit(lk_result *result, const char *kind, const char *title, json_t *data)
{
    set(result, data, "kind", json_string(kind));
    set(result, data, "title", lk_result_string(title));
    append(result, "exhibits", data);
}

void lk_result_error(lk_result *result, const lk_error *cause)
{
    if (cause->status == LK_ERR_CHECK) {
        lk_result_check(result, lk_result_get_command(result), LK_FAIL, "%s", cause->message);
        return;
    }
    result->error = cause->status;
    set(result, result->root, "error", lk_result_string(cause->message));
}

size_t lk_result_count(const lk_result *result, lk_check_status status)
{
    return result->counts[status];
}

int lk_result_exit_code(const lk_result *result)
{
    if (result->counts[LK_FAIL])
        return 1;
    if (result->error != LK_OK)
        return lk_status_exit_code(result->error);
    return result->counts[LK_PASS] ? 0 : 3;
}

json_t *lk_result_json(lk_result *result)
{
    const int code = lk_result_exit_code(result);
    set(result, result->root, "verdict", json_string(code > 1 ? "error" : status_names[code]));
    return result->root;
}

void lk_result_print(lk_result *result, FILE *stream)
{
    LK_EACH_CHECK (check, result)
        fprintf(stream, "%s  %s%s%s\n", status_names[check.status], check.name,
                *check.message ? ": " : "", check.message);
}
