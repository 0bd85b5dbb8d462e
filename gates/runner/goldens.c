#include "goldens.h"

#include "protocol.h"

#include <lockstep/result_file.h>

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { GOLDENS_VERSION = 1 };

lk_status lk_fixtures_folder(const char *chosen, lk_path *folder, lk_error *err)
{
    if (!chosen)
        chosen = getenv(LK_ENV_FIXTURES);
    if (!chosen || !*chosen)
        return lk_path_installed(folder, "share/lockstep/fixtures", err);
    if (!realpath(chosen, folder->text))
        return lk_fail(err, LK_ERR_IO, "cannot use the fixtures in %s: %s", chosen,
                       strerror(errno));
    return LK_OK;
}

static lk_status check_file(json_t *root, const char *path, lk_error *err)
{
    if (json_integer_value(json_object_get(root, "version")) != GOLDENS_VERSION)
        return lk_fail(err, LK_ERR_INPUT, "%s: this Lockstep reads only goldens of \"version\" %d",
                       path, GOLDENS_VERSION);
    json_t *goldens = json_object_get(root, "goldens"), *entry;
    if (!json_is_object(goldens))
        return lk_fail(err, LK_ERR_INPUT, "%s: expected an object \"goldens\"", path);
    const char *name;
    json_object_foreach (goldens, name, entry) {
        const char *checksum = lk_json_text(entry, "checksum");
        if (strlen(checksum) != 16 || checksum[strspn(checksum, "0123456789abcdef")])
            return lk_fail(err, LK_ERR_INPUT,
                           "%s: the checksum of %s is not 16 lower-case hexadecimal digits", path,
                           name);
    }
    return LK_OK;
}

lk_status lk_goldens_read(const char *fixtures, const char *suite, json_t **goldens, lk_error *err)
{
    *goldens = NULL;
    lk_path path;
    LK_TRY(lk_path_format(&path, err, "%s/golden/%s.json", fixtures, suite));
    if (access(path.text, F_OK) != 0 && errno == ENOENT) {
        *goldens = json_object();
        return *goldens ? LK_OK : lk_fail(err, LK_ERR_MEMORY, "no host memory for goldens");
    }
    json_t *root;
    LK_TRY(lk_json_file_read(path.text, &root, err));
    const lk_status status = check_file(root, path.text, err);
    if (status == LK_OK)
        *goldens = json_incref(json_object_get(root, "goldens"));
    json_decref(root);
    return status;
}

static bool from_gpu(json_t *entry)
{
    return json_is_true(json_object_get(entry, "gpu"));
}

lk_status lk_goldens_gather(json_t *seen, const char *suite, const char *gate, json_t *reported,
                            lk_error *err)
{
    const char *name;
    json_t *entry;
    json_object_foreach (reported, name, entry) {
        if (!json_object_get(seen, suite))
            json_object_set_new(seen, suite, json_object());
        json_t *earlier = json_object_get(json_object_get(seen, suite), name);
        if (earlier &&
            strcmp(lk_json_text(earlier, "checksum"), lk_json_text(entry, "checksum")) != 0)
            return lk_fail(err, LK_ERR_CHECK, "golden %s: found %s, but %s found %s", name,
                           lk_json_text(entry, "checksum"), lk_json_text(earlier, "gate"),
                           lk_json_text(earlier, "checksum"));
        if ((!earlier || from_gpu(entry)) &&
            (json_object_set_new(entry, "gate", json_string(gate)) != 0 ||
             json_object_set(json_object_get(seen, suite), name, entry) != 0))
            return lk_fail(err, LK_ERR_MEMORY, "no host memory for goldens");
    }
    return LK_OK;
}

/* Changes `stored` and adds a row to `changes` for each entry that differs. A checksum that stays
 * keeps its origin, unless a GPU has now confirmed it. */
static bool apply(const char *suite, json_t *found, json_t *stored, json_t *changes)
{
    const char *name;
    json_t *entry;
    json_object_foreach (found, name, entry) {
        json_t *old = json_object_get(stored, name);
        const char *checksum = lk_json_text(entry, "checksum");
        const char *device = lk_json_text(entry, "recorded_on");
        if (strcmp(lk_json_text(old, "checksum"), checksum) == 0 &&
            (!from_gpu(entry) || strcmp(lk_json_text(old, "recorded_on"), device) == 0))
            continue;
        if (json_array_append_new(changes, json_pack("[s++ s s s]", suite, "/", name,
                                                     old ? lk_json_text(old, "checksum") : "none",
                                                     checksum, device)) != 0 ||
            json_object_set_new(stored, name,
                                json_pack("{ss ss}", "checksum", checksum, "recorded_on", device)))
            return false;
    }
    return true;
}

static lk_status write_file(const char *fixtures, const char *suite, json_t *goldens, FILE *stream,
                            lk_error *err)
{
    lk_path path;
    LK_TRY(lk_path_format(&path, err, "%s/golden", fixtures));
    LK_TRY(lk_folder_create(path.text, err));
    LK_TRY(lk_path_format(&path, err, "%s/golden/%s.json", fixtures, suite));
    json_t *root = json_pack("{si sO}", "version", GOLDENS_VERSION, "goldens", goldens);
    const lk_status status = lk_json_file_write(root, JSON_SORT_KEYS, path.text, err);
    json_decref(root);
    if (status == LK_OK)
        fprintf(stream, "Wrote %s\n", path.text);
    return status;
}

static lk_status update_suite(const char *fixtures, const char *suite, json_t *found,
                              json_t *changes, FILE *stream, lk_error *err)
{
    json_t *stored;
    LK_TRY(lk_goldens_read(fixtures, suite, &stored, err));
    const size_t before = json_array_size(changes);
    lk_status status = LK_OK;
    if (!apply(suite, found, stored, changes))
        status = lk_fail(err, LK_ERR_MEMORY, "no host memory for goldens");
    else if (json_array_size(changes) > before)
        status = write_file(fixtures, suite, stored, stream, err);
    for (size_t i = before; status == LK_OK && i < json_array_size(changes); i++) {
        const char *name = "", *old = "", *now = "", *device = "";
        json_unpack(json_array_get(changes, i), "[ssss]", &name, &old, &now, &device);
        fprintf(stream, "  %s: %s -> %s on %s\n", name, old, now, device);
    }
    json_decref(stored);
    return status;
}

lk_status lk_goldens_update(const char *fixtures, json_t *seen, lk_result *result, FILE *stream,
                            lk_error *err)
{
    json_t *changes = json_array(), *found;
    lk_status status = LK_OK;
    const char *suite;
    json_object_foreach (seen, suite, found)
        if (status == LK_OK)
            status = update_suite(fixtures, suite, found, changes, stream, err);
    if (json_array_size(changes) > 0)
        lk_result_exhibit(result, "table", "Goldens that changed",
                          json_pack("{s[ssss] sO}", "columns", "golden", "was", "now",
                                    "recorded on", "rows", changes));
    else if (status == LK_OK)
        fputs("No golden changed.\n", stream);
    json_decref(changes);
    return status;
}
