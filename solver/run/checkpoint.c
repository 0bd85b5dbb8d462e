/* checkpoint.npz: the solver's arrays, the histories so far and a header. It is one file, replaced
 * by a rename, so a run that is killed leaves either the old checkpoint or the new one. */
#include "run_files.h"

#include <lockstep/npy.h>

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

enum { VERSION, CASE_CHECKSUM, INPUT_CHECKSUM, STEP, HEADER_LENGTH };

static const char HEADER_NAME[] = "run_header";

static void history_member(const lk_history *history, char name[64])
{
    snprintf(name, 64, "run_history_%s", history->name);
}

static lk_status write_members(const lk_run_state *run, const lk_arrays *state, lk_error *err)
{
    const lk_simulation *simulation = run->simulation;
    lk_array members[LK_MAX_ARRAYS + LK_MAX_HISTORIES + 1];
    memcpy(members, state->items, state->count * sizeof *members);
    size_t count = state->count;

    uint64_t header[HEADER_LENGTH] = {LK_CHECKPOINT_VERSION, run->case_checksum,
                                      simulation->input_checksum, run->step};
    members[count++] = lk_array_view(HEADER_NAME, LK_UINT64, 1, &(size_t){HEADER_LENGTH}, header);
    for (size_t i = 0; i < simulation->history_count; i++) {
        const lk_history *history = &simulation->histories[i];
        char name[64];
        history_member(history, name);
        members[count++] =
            lk_array_view(name, LK_FLOAT64, 2, (size_t[]){history->rows, history->columns},
                          history->rows ? (void *)history->values : header);
    }
    lk_path path;
    LK_TRY(lk_path_format(&path, err, "%s/checkpoint.npz", run->options->folder));
    return lk_folder_write_npz(path.text, members, count, err);
}

lk_status lk_checkpoint_write(const lk_run_state *run, lk_error *err)
{
    lk_arrays state = {0};
    lk_status status = run->simulation->save(run->simulation->self, &state, err);
    if (status == LK_OK)
        status = write_members(run, &state, err);
    lk_arrays_free(&state);
    return status;
}

static lk_status read_header(lk_run_state *run, const lk_arrays *members, lk_error *err)
{
    const lk_array *found = lk_arrays_find(members, HEADER_NAME);
    if (!found || found->dtype != LK_UINT64 || lk_array_count(found) == 0)
        return lk_fail(err, LK_ERR_INPUT, "it has no %s, so it is no checkpoint", HEADER_NAME);
    const uint64_t *header = found->data;
    if (header[VERSION] != LK_CHECKPOINT_VERSION)
        return lk_fail(err, LK_ERR_INPUT, "it has version %" PRIu64 "; this Lockstep reads only %d",
                       header[VERSION], LK_CHECKPOINT_VERSION);
    if (lk_array_count(found) != HEADER_LENGTH)
        return lk_fail(err, LK_ERR_INPUT, "its %s has %zu values, not %d", HEADER_NAME,
                       lk_array_count(found), HEADER_LENGTH);
    if (header[CASE_CHECKSUM] != run->case_checksum)
        return lk_fail(err, LK_ERR_INPUT, "it belongs to another case than %s",
                       run->options->case_path);
    if (header[INPUT_CHECKSUM] != run->simulation->input_checksum)
        return lk_fail(err, LK_ERR_INPUT, "a file that %s reads has changed since",
                       run->options->case_path);
    if (run->simulation->adopt) {
        LK_TRY(run->simulation->adopt(run->simulation, members, err));
        run->steps = run->steps_given ? run->steps : run->simulation->settings.steps;
    }
    if (header[STEP] > run->steps)
        return lk_fail(err, LK_ERR_ARGUMENT, "it is at step %" PRIu64 ", past the end at %" PRIu64,
                       header[STEP], run->steps);
    run->step = header[STEP];
    return LK_OK;
}

static lk_status read_members(lk_run_state *run, const lk_arrays *members, lk_error *err)
{
    lk_simulation *simulation = run->simulation;
    LK_TRY(read_header(run, members, err));
    for (size_t i = 0; i < simulation->history_count; i++) {
        lk_history *history = &simulation->histories[i];
        char name[64];
        history_member(history, name);
        const lk_array *rows = lk_arrays_find(members, name);
        if (!rows || rows->dtype != LK_FLOAT64 || rows->rank != 2 ||
            rows->shape[1] != history->columns)
            return lk_fail(err, LK_ERR_INPUT, "it has no %s of %zu columns", name,
                           history->columns);
        history->rows = 0;
        LK_TRY(lk_history_append(history, rows->data, rows->shape[0], err));
    }
    return simulation->restore(simulation->self, members, err);
}

lk_status lk_checkpoint_read(lk_run_state *run, lk_error *err)
{
    lk_path path;
    LK_TRY(lk_path_format(&path, err, "%s/checkpoint.npz", run->options->folder));
    if (access(path.text, F_OK) != 0 && errno == ENOENT)
        return LK_OK;
    lk_arrays members = {0};
    LK_TRY(lk_npy_read(path.text, &members, err));
    const lk_status status = read_members(run, &members, err);
    lk_arrays_free(&members);
    if (status != LK_OK)
        lk_error_prefix(err, "cannot resume from %s", path.text);
    return status;
}
