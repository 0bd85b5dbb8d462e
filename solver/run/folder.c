/* The output folder of a run: its lock, its leftovers, and the histories and fields in it. */
#include "run_files.h"

#include <lockstep/result_file.h>

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

static bool matches(const char *name, const char *pattern)
{
    return fnmatch(pattern, name, FNM_EXTMATCH) == 0;
}

static bool is_listed(const json_t *manifest, const char *name)
{
    size_t index;
    const json_t *file;
    json_array_foreach (json_object_get(manifest, "files"), index, file)
        if (json_is_string(file) && strcmp(json_string_value(file), name) == 0)
            return true;
    return false;
}

static bool is_leftover(const char *name, const json_t *manifest, bool resume)
{
    const bool half_written = matches(name, "*.@(npz|csv|vti|vtm|pvd|png|json).+([0-9]).tmp?(.*)");
    const bool earlier_output =
        is_listed(manifest, name) ||
        matches(name, "@(checkpoint.npz|fields?(_+([0-9]))?(_coarse|_fine).@(npz|vti|vtm|pvd))");
    return half_written || (earlier_output && !resume);
}

void lk_folder_clear(const lk_run_options *options, int lock)
{
    lk_path path;
    json_t *manifest;
    /* Without a manifest, the folder's files are not a run's to remove. */
    if (lk_path_format(&path, NULL, "%s/manifest.json", options->folder) != LK_OK ||
        lk_json_file_read(path.text, &manifest, NULL) != LK_OK)
        return;
    DIR *listing = opendir(options->folder);
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        if (is_leftover(entry->d_name, manifest, options->resume))
            unlinkat(lock, entry->d_name, 0);
    if (listing)
        closedir(listing);
    json_decref(manifest);
}

lk_status lk_folder_claim(const lk_run_options *options, int *lock, lk_error *err)
{
    LK_TRY(lk_folder_create(options->folder, err));
    *lock = open(options->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (*lock < 0)
        return lk_fail(err, LK_ERR_IO, "cannot open %s: %s", options->folder, strerror(errno));
    /* Some network file systems have no locks; only a lock that is held stops the run. */
    if (flock(*lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return lk_fail(err, LK_ERR_ARGUMENT, "another run is writing to %s", options->folder);
    return lk_run_check_folder(options, err);
}

/* The folder is the record of the series, so that a resumed run needs no other. */
static lk_status index_series(const lk_run_state *run, const char *extension, lk_error *err)
{
    const char *folder = run->options->folder;
    struct dirent **entries;
    const int count = scandir(folder, &entries, NULL, versionsort);
    if (count < 0)
        return lk_fail(err, LK_ERR_IO, "cannot list %s: %s", folder, strerror(errno));
    char pattern[64];
    snprintf(pattern, sizeof pattern, "fields_+([0-9]).%s", extension);
    lk_series series = {calloc((size_t)count + 1, sizeof(uint64_t)), 0, run->simulation->time_step,
                        extension};
    for (int i = 0; i < count; i++) {
        if (series.steps && matches(entries[i]->d_name, pattern))
            series.steps[series.count++] =
                strtoull(entries[i]->d_name + strlen("fields_"), NULL, 10);
        free(entries[i]);
    }
    free(entries);
    const lk_status status = series.steps ? lk_vtk_write_series(folder, &series, err)
                                          : lk_fail(err, LK_ERR_MEMORY, "no memory for fields.pvd");
    free(series.steps);
    return status;
}

static lk_status write_scene(const lk_run_state *run, const lk_scene *scene, const char *stem,
                             lk_error *err)
{
    lk_path path;
    LK_TRY(lk_path_format(&path, err, "%s/%s.npz", run->options->folder, stem));
    LK_TRY(lk_scene_write_npz(scene, path.text, err));
    return lk_scene_write_vtk(scene, run->options->folder, stem, lk_run_time(run), err);
}

lk_status lk_folder_add_to_series(const lk_run_state *run, lk_error *err)
{
    char stem[32];
    snprintf(stem, sizeof stem, LK_SERIES_STEM, run->step);
    lk_scene scene = {0};
    lk_status status = run->simulation->view(run->simulation->self, &scene, err);
    if (status == LK_OK)
        status = write_scene(run, &scene, stem, err);
    if (status == LK_OK)
        status = index_series(run, scene.grid_count == 1 ? "vti" : "vtm", err);
    lk_scene_free(&scene);
    return status;
}

lk_status lk_folder_write_histories(const lk_run_state *run, lk_error *err)
{
    for (size_t i = 0; i < run->simulation->history_count; i++) {
        const lk_history *history = &run->simulation->histories[i];
        lk_path path;
        LK_TRY(lk_path_format(&path, err, "%s/%s.csv", run->options->folder, history->name));
        LK_TRY(lk_history_write(history, path.text, err));
    }
    return LK_OK;
}

static lk_status write_picture(lk_run_state *run, const lk_scene *scene, lk_result *result,
                               lk_error *err)
{
    /* The field's name may be a user's: it must not lead out of the folder. */
    snprintf(run->picture, sizeof run->picture, "%.63s.png", scene->pictured);
    for (char *slash = strchr(run->picture, '/'); slash; slash = strchr(slash, '/'))
        *slash = '_';
    lk_path path;
    LK_TRY(lk_path_format(&path, err, "%s/%s", run->options->folder, run->picture));
    double scale[2];
    LK_TRY(lk_scene_write_png(scene, path.text, scale, err));
    char caption[256];
    snprintf(caption, sizeof caption, "%s at time %.6g, from %.4g (blue) to %.4g (red)",
             scene->pictured, lk_run_time(run), scale[0], scale[1]);
    return lk_result_picture(result, scene->pictured, path.text, caption, err);
}

lk_status lk_folder_write_fields(lk_run_state *run, lk_result *result, lk_error *err)
{
    lk_scene scene = {0};
    lk_status status = run->simulation->view(run->simulation->self, &scene, err);
    if (status == LK_OK)
        status = write_scene(run, &scene, "fields", err);
    if (status == LK_OK && scene.pictured)
        status = write_picture(run, &scene, result, err);
    lk_scene_free(&scene);
    return status;
}
