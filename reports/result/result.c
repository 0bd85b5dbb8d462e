#include <lockstep/result.h>

#include <lockstep/file.h>
#include <lockstep/result_file.h>
#include <lockstep/text.h>

#include <jansson.h>
#include <math.h>
#include <stdlib.h>

struct lk_result {
    json_t *root;
    size_t counts[3];
    lk_status error;
};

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

void lk_result_metric(lk_result *result, const char *name, double value)
{
    if (!isfinite(value))
        return;
    const bool whole = value == floor(value) && fabs(value) <= 0x1p53;
    lk_text key = {0};
    lk_text_utf8(&key, name);
    set(result, json_object_get(result->root, "metrics"), lk_text_string(&key),
        whole ? json_integer((json_int_t)value) : json_real(value));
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
        lk_result_check(result, json_string_value(json_object_get(result->root, "command")),
                        LK_FAIL, "%s", cause->message);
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

lk_status lk_result_write_json(lk_result *result, const char *path, lk_error *err)
{
    return lk_json_file_write(lk_result_json(result), 0, path, err);
}

lk_status lk_result_write_folder(lk_result *result, const char *folder, lk_error *err)
{
    lk_path path;
    LK_TRY(lk_folder_create(folder, err));
    LK_TRY(lk_path_format(&path, err, "%s/result.json", folder));
    LK_TRY(lk_result_write_json(result, path.text, err));
    LK_TRY(lk_path_format(&path, err, "%s/junit.xml", folder));
    return lk_result_write_junit(result, path.text, err);
}

void lk_result_print(lk_result *result, FILE *stream)
{
    size_t index;
    json_t *check;
    json_array_foreach (json_object_get(result->root, "checks"), index, check) {
        const char *message = json_string_value(json_object_get(check, "message"));
        fprintf(stream, "%s  %s%s%s\n", json_string_value(json_object_get(check, "status")),
                json_string_value(json_object_get(check, "name")), *message ? ": " : "", message);
    }
}
