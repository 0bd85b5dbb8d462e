#include "result/model.h"

#include <lockstep/file.h>
#include <lockstep/input.h>

#include <stdlib.h>
#include <string.h>

enum { JSON_FILE_LIMIT = 1 << 30 };

lk_status lk_json_file_read(const char *path, json_t **root, lk_error *err)
{
    *root = NULL;
    lk_text text = {0};
    LK_TRY(lk_input_read(path, JSON_FILE_LIMIT, &text, err));
    json_error_t cause;
    *root = json_loadb(lk_text_string(&text), text.length, JSON_REJECT_DUPLICATES, &cause);
    lk_text_free(&text);
    if (!*root)
        return lk_fail(err, LK_ERR_INPUT, "%s:%d:%d: %s", path, cause.line, cause.column,
                       cause.text);
    return LK_OK;
}

lk_status lk_json_file_write(const json_t *root, size_t flags, const char *path, lk_error *err)
{
    lk_output output;
    LK_TRY(lk_output_open(&output, path, err));
    if (json_dumpf(root, output.stream, JSON_INDENT(2) | flags) != 0 && !ferror(output.stream)) {
        lk_output_discard(&output);
        return lk_fail(err, LK_ERR_MEMORY, "no host memory to write %s", path);
    }
    fputc('\n', output.stream);
    return lk_output_commit(&output, err);
}

static lk_status check_result(json_t *root, const char *path, lk_error *err)
{
    json_t *version = json_object_get(root, "schema_version");
    json_t *checks = json_object_get(root, "checks"), *check;
    if (json_is_integer(version) && json_integer_value(version) != LK_RESULT_SCHEMA_VERSION)
        return lk_fail(err, LK_ERR_INPUT, "%s has schema_version %lld; this Lockstep reads only %d",
                       path, json_integer_value(version), LK_RESULT_SCHEMA_VERSION);
    if (!json_is_integer(version) || !json_is_array(checks))
        return lk_fail(err, LK_ERR_INPUT,
                       "%s is not a Lockstep result: it needs \"schema_version\" and \"checks\"",
                       path);

    size_t counts[3] = {0}, index;
    json_array_foreach (checks, index, check) {
        const lk_check_status status = lk_check_status_of(check);
        if (!*lk_json_text(check, "name") ||
            (status == LK_FAIL && strcmp(lk_json_text(check, "status"), "fail") != 0))
            return lk_fail(err, LK_ERR_INPUT,
                           "%s: checks[%zu] needs a name, and a status of pass, fail or skip", path,
                           index);
        counts[status]++;
    }
    const char *verdict = lk_json_text(root, "verdict");
    const bool agrees = counts[LK_FAIL] ? strcmp(verdict, "fail") == 0
                                        : strcmp(verdict, "error") == 0 ||
                                              (counts[LK_PASS] && strcmp(verdict, "pass") == 0);
    if (!agrees)
        return lk_fail(err, LK_ERR_INPUT,
                       "%s: the verdict '%s' does not follow from %zu passed and %zu failed checks",
                       path, verdict, counts[LK_PASS], counts[LK_FAIL]);
    return LK_OK;
}

lk_status lk_result_file_read(const char *path, json_t **root, lk_error *err)
{
    LK_TRY(lk_json_file_read(path, root, err));
    const lk_status status = check_result(*root, path, err);
    if (status != LK_OK) {
        json_decref(*root);
        *root = NULL;
    }
    return status;
}

lk_status lk_result_read(const char *path, lk_result **out, lk_error *err)
{
    json_t *root;
    *out = NULL;
    LK_TRY(lk_result_file_read(path, &root, err));
    lk_result *result = *out = calloc(1, sizeof *result);
    if (!result) {
        json_decref(root);
        return lk_fail(err, LK_ERR_MEMORY, "no host memory for %s", path);
    }
    result->root = root;
    LK_EACH_CHECK (check, result)
        result->counts[check.status]++;
    if (strcmp(lk_json_text(root, "verdict"), "error") == 0)
        result->error = LK_ERR_UNAVAILABLE;
    return LK_OK;
}

static void name_source(json_t *item, const char *source)
{
    if (!json_object_get(item, "source"))
        json_object_set_new(item, "source", lk_result_string(source));
}

void lk_result_adopt(lk_result *result, json_t *other, const char *source)
{
    const char *name;
    json_t *item;
    json_object_foreach (json_object_get(other, "metrics"), name, item) {
        lk_text full = {0};
        lk_text_printf(&full, "%s/%s", source, name);
        if (json_is_number(item))
            lk_result_metric(result, lk_text_string(&full), json_number_value(item));
        lk_text_free(&full);
    }
    size_t index;
    json_array_foreach (json_object_get(other, "findings"), index, item) {
        json_t *copy = lk_result_finding(result, lk_json_text(item, "kind"), "%s",
                                         lk_json_text(item, "message"));
        json_object_update_missing(copy, item);
        name_source(copy, source);
    }
    json_array_foreach (json_object_get(other, "exhibits"), index, item) {
        if (!json_is_object(item))
            continue;
        json_t *copy = json_copy(item);
        name_source(copy, source);
        lk_result_exhibit(result, lk_json_text(item, "kind"), lk_json_text(item, "title"), copy);
    }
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
