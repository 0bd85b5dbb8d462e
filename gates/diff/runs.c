#include "runs.h"

#include <lockstep/scratch.h>

#include <dirent.h>
#include <pthread.h>

static lk_status prepare(lk_run_series *series, lk_history_run *run, lk_process *process,
                         lk_error *err)
{
    lk_mock_options options = run->program.mock;
    options.record = options.values = options.quiet = true;
    run->number = ++series->started;
    series->launcher.program = &run->program;
    LK_TRY(lk_launcher_prepare(&series->launcher, run->number, &options, process, err));
    LK_TRY(lk_launcher_folder(&series->launcher, run->number, &run->folder, err));
    lk_path marker;
    LK_TRY(lk_path_format(&marker, err, "%s/" LK_VALUE_MARKER, run->folder.text));
    return lk_file_write(marker.text, "", 0, err);
}

static void list_processes(lk_run_series *series, lk_history_run *run)
{
    struct dirent **entries = NULL;
    const int count = scandir(run->folder.text, &entries, NULL, versionsort);
    for (int i = 0; i < count; i++) {
        char *extension = strrchr(entries[i]->d_name, '.');
        if (extension && strcmp(extension, ".history") == 0) {
            *extension = '\0';
            const size_t key = lk_names_number(&series->names, entries[i]->d_name);
            LK_PUSH(run->keys, series->names.texts.items[key]);
        }
        free(entries[i]);
    }
    free((void *)entries);
}

lk_status lk_history_run_alone(lk_run_series *series, lk_history_run *run, lk_error *err)
{
    lk_process process;
    LK_TRY(prepare(series, run, &process, err));
    process.follows_orphans = true;
    LK_TRY(lk_process_run(&process, &run->ended, err));
    LK_TRY(lk_launcher_report(&series->launcher, run->number, &run->report, err));
    list_processes(series, run);
    return lk_launcher_check_judged(&series->launcher, &run->ended, &run->report, err);
}

void lk_history_run_free(lk_history_run *run)
{
    lk_process_outcome_free(&run->ended);
    lk_mock_outcome_free(&run->report);
    LK_LIST_FREE(run->keys);
    lk_scratch_remove(&run->folder);
}

typedef struct {
    lk_run_series *series;
    lk_history_run *runs;
    const lk_conversation *conversation;
    pthread_t thread;
    bool talks;
} pair;

static void *talk(void *self)
{
    const lk_conversation *conversation = ((pair *)self)->conversation;
    conversation->talk(conversation->context);
    return NULL;
}

static lk_status describe(void *context, size_t side, lk_process *process, lk_error *err)
{
    pair *both = context;
    LK_TRY(prepare(both->series, &both->runs[side], process, err));
    process->timeout_seconds = 0; /* each waits for the other, and both have ended before */
    LK_TRY(both->conversation->prepare(both->conversation->context, side,
                                       both->runs[side].folder.text, err));
    if (side + 1 < LK_SIDES)
        return LK_OK;
    both->talks = pthread_create(&both->thread, NULL, talk, both) == 0;
    return both->talks ? LK_OK : lk_fail(err, LK_ERR_MEMORY, "no thread to compare the runs");
}

static lk_status finished(void *context, size_t side, const lk_process_outcome *outcome,
                          lk_error *err)
{
    (void)outcome;
    (void)err;
    const lk_conversation *conversation = ((pair *)context)->conversation;
    conversation->ended(conversation->context, side);
    return LK_OK;
}

lk_status lk_history_run_together(lk_run_series *series, lk_history_run runs[LK_SIDES],
                                  const lk_conversation *conversation, lk_error *err)
{
    pair both = {.series = series, .runs = runs, .conversation = conversation};
    const lk_status status = lk_process_run_batch(
        &(lk_process_batch){LK_SIDES, LK_SIDES, describe, finished, &both}, err);
    LK_EACH_SIDE (side)
        conversation->ended(conversation->context, side);
    if (both.talks)
        pthread_join(both.thread, NULL);
    return status;
}
