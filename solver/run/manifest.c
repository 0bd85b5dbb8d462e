/* manifest.json: what ran, on what, and how far it got. It also guards the folder's contents. */
#include "run_files.h"

#include <lockstep/clock.h>
#include <lockstep/result_file.h>
#include <lockstep/version.h>

#include <inttypes.h>
#include <jansson.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

static const char KIND[] = "lockstep-run";

static int add_to_crc(const char *bytes, size_t count, void *crc)
{
    *(uLong *)crc = crc32_z(*(uLong *)crc, (const Bytef *)bytes, count);
    return 0;
}

/* The keys of a case match in any letter case; "" if `object` has none that does. */
static const char *key_as_written(json_t *object, const char *key)
{
    const char *name;
    json_t *value;
    json_object_foreach (object, name, value)
        if (strcasecmp(name, key) == 0)
            return name;
    return "";
}

lk_status lk_case_identify(const char *path, json_t **json, uint64_t *checksum, lk_error *err)
{
    static const char *const free_keys[] = {
        "steps",        "time",  "check_every", "fields_every", "checkpoint_every",
        "measure_from", "expect"};
    LK_TRY(lk_json_file_read(path, json, err));
    json_t *deciding = json_deep_copy(*json);
    json_t *section = json_object_get(deciding, key_as_written(deciding, "run"));
    for (size_t i = 0; i < LK_COUNT(free_keys); i++)
        json_object_del(section, key_as_written(section, free_keys[i]));
    json_object_del(deciding, key_as_written(deciding, "description"));
    if (json_object_size(section) == 0)
        json_object_del(deciding, key_as_written(deciding, "run"));
    uLong crc = 0;
    const int failed =
        json_dump_callback(deciding, add_to_crc, &crc, JSON_COMPACT | JSON_SORT_KEYS);
    json_decref(deciding);
    *checksum = crc;
    return failed ? lk_fail(err, LK_ERR_MEMORY, "no memory to read %s", path) : LK_OK;
}

static json_t *hexadecimal(uint64_t value)
{
    return json_sprintf("%016" PRIx64, value);
}

static json_t *text_or_null(const char *text)
{
    return text && *text ? lk_result_string(text) : json_null();
}

/* The files whose names depend on the case, for the run that replaces this one to remove. */
static json_t *named_files(const lk_run_state *run)
{
    json_t *files = json_array();
    for (size_t i = 0; i < run->simulation->history_count; i++)
        json_array_append_new(files, json_sprintf("%s.csv", run->simulation->histories[i].name));
    if (*run->picture)
        json_array_append_new(files, lk_result_string(run->picture));
    return files;
}

lk_status lk_manifest_write(const lk_run_state *run, const char *status, lk_error *err)
{
    const lk_run_options *options = run->options;
    const uint64_t kernels = run->simulation->kernel_checksum;
    lk_path path;
    LK_TRY(lk_path_format(&path, err, "%s/manifest.json", options->folder));
    char now[21];
    lk_clock_utc(now);
    json_t *manifest = json_pack(
        "{s:i, s:s, s:s, s:I, s:I, s:I, s:f, s:s, s:s, s:s, s:o, s:o, s:o, s:o, s:o, s:o, s:o, "
        "s:o, s:O}",
        "schema_version", LK_RUN_MANIFEST_VERSION, "kind", KIND, "status", status, "step",
        (json_int_t)run->step, "steps", (json_int_t)run->steps, "resumed_from_step",
        (json_int_t)run->first_step, "time_step", run->simulation->time_step, "started_utc",
        run->started, "written_utc", now, "lockstep_version", lk_version(), "commit",
        text_or_null(lk_commit()), "kernel_checksum", kernels ? hexadecimal(kernels) : json_null(),
        "device_kind", text_or_null(options->device_kind), "device",
        text_or_null(options->device_name), "driver", text_or_null(options->driver), "case_file",
        text_or_null(options->case_path), "case_checksum", hexadecimal(run->case_checksum), "files",
        named_files(run), "case", run->case_json);
    const lk_status written = lk_json_file_write(manifest, 0, path.text, err);
    json_decref(manifest);
    return written;
}

static lk_status judge_earlier_run(const lk_run_options *options, const json_t *manifest,
                                   uint64_t case_checksum, lk_error *err)
{
    const char *folder = options->folder, *status = lk_json_text(manifest, "status");
    const json_int_t version = json_integer_value(json_object_get(manifest, "schema_version"));
    const json_int_t step = json_integer_value(json_object_get(manifest, "step"));
    if (strcmp(lk_json_text(manifest, "kind"), KIND) != 0)
        return lk_fail(err, LK_ERR_ARGUMENT,
                       "%s holds a manifest.json that is not a run's; choose another --out",
                       folder);
    if (version != LK_RUN_MANIFEST_VERSION)
        return lk_fail(err, LK_ERR_ARGUMENT,
                       "%s/manifest.json has schema_version %lld; this Lockstep reads only %d",
                       folder, version, LK_RUN_MANIFEST_VERSION);
    if (options->overwrite || (!options->resume && strcmp(status, "unhealthy") == 0))
        return LK_OK;

    char checksum[17];
    snprintf(checksum, sizeof checksum, "%016" PRIx64, case_checksum);
    if (strcmp(lk_json_text(manifest, "case_checksum"), checksum) != 0)
        return lk_fail(err, LK_ERR_ARGUMENT,
                       "%s holds a run of another case than %s is now (see its manifest.json); "
                       "choose another --out, or start anew with --overwrite",
                       folder, options->case_path);
    const bool shorter = options->steps && options->steps < (uint64_t)step;
    if (!options->resume && (shorter || strcmp(status, "finished") != 0))
        return lk_fail(err, LK_ERR_ARGUMENT,
                       "%s holds %s run of this case; go on with --resume, or start anew with "
                       "--overwrite",
                       folder, shorter ? "a longer" : "an unfinished");
    return LK_OK;
}

lk_status lk_run_check_folder(const lk_run_options *options, lk_error *err)
{
    if (options->resume && options->overwrite)
        return lk_fail(err, LK_ERR_ARGUMENT, "give either --resume or --overwrite, not both");
    if (!options->folder)
        return options->resume ? lk_fail(err, LK_ERR_ARGUMENT, "resuming needs a folder") : LK_OK;
    lk_path path;
    LK_TRY(lk_path_format(&path, err, "%s/manifest.json", options->folder));
    if (access(path.text, F_OK) != 0)
        return LK_OK;

    json_t *case_json = NULL, *manifest = NULL;
    uint64_t checksum = 0;
    lk_status status = lk_case_identify(options->case_path, &case_json, &checksum, err);
    lk_json_file_read(path.text, &manifest, NULL); /* one that is unreadable is not a run's */
    if (status == LK_OK)
        status = judge_earlier_run(options, manifest, checksum, err);
    json_decref(manifest);
    json_decref(case_json);
    return status;
}
