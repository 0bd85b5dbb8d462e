/* The files in a run's folder. */
#pragma once

#include <lockstep/file.h>
#include <lockstep/run.h>

enum { LK_CHECKPOINT_VERSION = 1, LK_RUN_MANIFEST_VERSION = 1 };

/* A run as it goes on. */
typedef struct {
    lk_simulation *simulation;
    const lk_run_options *options;
    struct json_t *case_json;
    uint64_t case_checksum;
    uint64_t step, steps; /* taken, and to be reached */
    bool steps_given;     /* by the options, and not by the case */
    uint64_t first_step;  /* where this process took over */
    char started[21];
    char picture[68]; /* the file's name, once it is written */
} lk_run_state;

static inline double lk_run_time(const lk_run_state *run)
{
    return (double)run->step * run->simulation->time_step;
}

/* ---- checkpoint.c ---- */

lk_status lk_checkpoint_write(const lk_run_state *run, lk_error *err);

/* Restores the solver, the histories and the step. A folder with no checkpoint changes nothing. */
lk_status lk_checkpoint_read(lk_run_state *run, lk_error *err);

/* ---- manifest.c ---- */

/* Reads a case file, and a checksum of what in it decides the bits of every step. How long a run is
 * and when it writes are left out, so that a resumed run may change them. */
lk_status lk_case_identify(const char *path, struct json_t **json, uint64_t *checksum,
                           lk_error *err);

/* `status` is "running", "stopped", "unhealthy" or "finished". */
lk_status lk_manifest_write(const lk_run_state *run, const char *status, lk_error *err);

/* ---- folder.c ---- */

/* Creates the folder, locks it until `*lock` is closed, and checks what it holds. */
lk_status lk_folder_claim(const lk_run_options *options, int *lock, lk_error *err);

/* Removes the verdict of the run before, what it left half written and, unless this run resumes,
 * all of its output. */
void lk_folder_clear(const lk_run_options *options, int lock);

/* lk_npz_write, under a temporary name that lk_folder_clear knows. The zip library's own name could
 * not be told from a user's, such as checkpoint.npz.backup. */
lk_status lk_folder_write_npz(const char *path, const lk_array *arrays, size_t count,
                              lk_error *err);

#define LK_SERIES_STEM "fields_%09" PRIu64

typedef struct {
    uint64_t *steps; /* ascending */
    size_t count;
    double time_step;
    const char *extension;
} lk_series;

/* Writes the fields of the present step into the time series, and renews its index. */
lk_status lk_folder_add_to_series(const lk_run_state *run, lk_error *err);

lk_status lk_folder_write_histories(const lk_run_state *run, lk_error *err);

/* Writes fields.npz, the VTK files and the picture, which `result` gets too. */
lk_status lk_folder_write_fields(lk_run_state *run, lk_result *result, lk_error *err);

/* ---- vtk.c ---- */

lk_status lk_vtk_write_series(const char *folder, const lk_series *series, lk_error *err);
