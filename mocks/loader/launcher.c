#include "launcher.h"

#include "control/options.h"
#include "recorder.h"

#include <internal/convert.h>
#include <lockstep/scratch.h>

#include <stdlib.h>
#include <string.h>

#define ANOTHER_TMPDIR "; make room there, or set TMPDIR to another folder"

static const char *trouble_path(const lk_launcher *launcher)
{
    return launcher->trouble.data + sizeof LK_MOCK_ENV_TROUBLE;
}

/* The file gets its space now, so that the mock can write to it when the disk is full. */
static lk_status prepare_scratch(lk_launcher *launcher, lk_error *err)
{
    static const char blank[LK_MOCK_TROUBLE_BYTES];
    lk_error why;
    if (lk_scratch_create(&launcher->scratch, &why) != LK_OK)
        return lk_fail(err, LK_ERR_UNAVAILABLE, "%s", why.message);
    lk_text_printf(&launcher->trouble, LK_MOCK_ENV_TROUBLE "=%s/trouble", launcher->scratch.text);
    if (launcher->trouble.failed)
        return lk_fail(err, LK_ERR_MEMORY, "no memory for the program's environment");
    if (lk_file_write(trouble_path(launcher), blank, sizeof blank, &why) != LK_OK)
        return lk_fail(err, LK_ERR_UNAVAILABLE, "%s" ANOTHER_TMPDIR, why.message);
    return LK_OK;
}

static lk_status check_trouble(const lk_launcher *launcher, lk_error *err)
{
    char told[LK_MOCK_TROUBLE_BYTES] = "";
    FILE *file = fopen(trouble_path(launcher), "re");
    if (!file)
        return lk_fail(err, LK_ERR_UNAVAILABLE,
                       "the mock could not keep its report in %s" ANOTHER_TMPDIR,
                       launcher->scratch.text);
    told[fread(told, 1, sizeof told - 1, file)] = '\0';
    (void)fclose(file);
    if (!*told)
        return LK_OK;
    return lk_fail(err, LK_ERR_UNAVAILABLE, "the %s had to end the program: %s%s",
                   launcher->on_gpu ? "recorder" : "mock", told,
                   strstr(told, launcher->scratch.text) ? ANOTHER_TMPDIR : "");
}

static lk_status check_program(const lk_mock_program *program, lk_error *err)
{
    if (!program->argv || !program->argv[0])
        return lk_fail(err, LK_ERR_ARGUMENT, "no program to run");
    return lk_mock_options_check(&program->mock, err);
}

lk_status lk_launcher_open(lk_launcher *launcher, const lk_mock_program *program, lk_error *err)
{
    *launcher = (lk_launcher){.program = program};
    LK_TRY(check_program(program, err));
    LK_TRY(lk_loader_environment_create(&launcher->changes, program->preload, err));
    lk_process_defer_interrupts();
    return prepare_scratch(launcher, err);
}

lk_status lk_launcher_open_on_gpu(lk_launcher *launcher, const lk_mock_program *program,
                                  const lk_recording *recording, lk_error *err)
{
    static lk_recording plain;
    recording = recording ? recording : &plain;
    *launcher = (lk_launcher){.program = program, .on_gpu = true};
    LK_TRY(check_program(program, err));
    lk_process_defer_interrupts();
    LK_TRY(prepare_scratch(launcher, err));
    return lk_recorder_environment_create(&launcher->changes, recording,
                                          !recording->times || program->mock.record,
                                          launcher->scratch.text, err);
}

void lk_launcher_close(lk_launcher *launcher)
{
    lk_loader_environment_free(&launcher->changes);
    lk_text_free(&launcher->trouble);
    lk_mock_env_free(&launcher->settings);
    lk_scratch_remove(&launcher->scratch);
    lk_process_deliver_interrupts();
}

lk_status lk_launcher_folder(const lk_launcher *launcher, size_t run, lk_path *folder,
                             lk_error *err)
{
    return lk_path_format(folder, err, "%s/%zu", launcher->scratch.text, run);
}

lk_status lk_launcher_prepare(lk_launcher *launcher, size_t run, const lk_mock_options *options,
                              lk_process *process, lk_error *err)
{
    lk_path folder;
    LK_TRY(lk_launcher_folder(launcher, run, &folder, err));
    lk_error why;
    if (lk_folder_create(folder.text, &why) != LK_OK)
        return lk_fail(err, LK_ERR_UNAVAILABLE, "%s" ANOTHER_TMPDIR, why.message);

    /* Judging a failure takes the number of calls of each name, which the points give. */
    lk_mock_options settings = *options;
    if (settings.fail) {
        settings.points = true;
        settings.fold = 1;
    }
    lk_mock_env_free(&launcher->settings);
    launcher->settings = (lk_mock_env){0};
    LK_TRY(lk_mock_environment(&settings, folder.text, &launcher->settings, err));

    size_t count = 0;
    for (size_t i = 0; i < LK_MOCK_ENV_COUNT; i++)
        launcher->environment[count++] = launcher->settings.entries[i];
    for (size_t i = 0; i < LK_VARIABLES; i++)
        if (launcher->changes.entries[i].data)
            launcher->environment[count++] = launcher->changes.entries[i].data;
    launcher->environment[count++] = launcher->trouble.data;
    launcher->environment[count] = NULL;
    *process = (lk_process){.argv = launcher->program->argv,
                            .environment = launcher->environment,
                            .timeout_seconds = launcher->program->timeout_seconds,
                            .output = LK_OUTPUT_MERGE,
                            .follows_orphans = run == 0};
    return LK_OK;
}

lk_status lk_launcher_report(const lk_launcher *launcher, size_t run, lk_mock_outcome *report,
                             lk_error *err)
{
    lk_path folder;
    LK_TRY(lk_launcher_folder(launcher, run, &folder, err));
    return lk_mock_outcome_read(folder.text, report, err);
}

static lk_status refuse_unreached(const char *name, const lk_process_outcome *ended, lk_error *err)
{
    static const char complaint[] = "error while loading shared libraries: ";
    const char *library = ended->out ? strstr(ended->out, complaint) : NULL;
    if (library) {
        library += strlen(complaint);
        return lk_fail(err, LK_ERR_UNAVAILABLE,
                       "%s could not start, as %.*s could not be loaded; %s", name,
                       (int)strcspn(library, ":\n"), library,
                       lk_starts_with(library, "libcudart.")
                           ? "the mock has the runtimes of CUDA 12 and 13, so build it with one"
                           : "install that library, or add its folder to LD_LIBRARY_PATH");
    }
    return lk_fail(err, LK_ERR_UNAVAILABLE,
                   "%s %s and never reached the mock, so nothing was checked; %s", name,
                   ended->ending,
                   ended->exit_code ? "mend what made it fail before its first CUDA call"
                                    : "run a test that calls CUDA, on this machine and outside "
                                      "any container of its own");
}

lk_status lk_launcher_check_judged(const lk_launcher *launcher, const lk_process_outcome *ended,
                                   const lk_mock_outcome *report, lk_error *err)
{
    const lk_mock_record *record = &report->record;
    const char *name = launcher->program->argv[0];
    LK_TRY(check_trouble(launcher, err));
    if (record->unsupported_count)
        return lk_fail(err, LK_ERR_UNAVAILABLE, "%s", record->unsupported[0]);
    /* A test that skips itself for want of a device has not passed. */
    const char *visible = getenv("CUDA_VISIBLE_DEVICES"), *error = report->errors.first;
    if (visible && !record->allocations && !record->launches &&
        (strstr(error, "NoDevice") || strstr(error, "NO_DEVICE")))
        return lk_fail(err, LK_ERR_UNAVAILABLE,
                       "CUDA_VISIBLE_DEVICES='%s' hides every device of the mock, so nothing was "
                       "checked; unset it, or present more with --devices",
                       visible);
    /* A program that crashed has failed, whatever it left behind. */
    const size_t left = (ended->end == LK_PROCESS_EXITED ? ended->orphans : 0) + report->running;
    if (left && ended->end != LK_PROCESS_TIMED_OUT)
        return lk_fail(err, LK_ERR_UNAVAILABLE,
                       "%s %s and left %zu of its children running, so those were killed "
                       "unchecked; have it wait for them",
                       name, ended->ending, left);
    if (!report->processes && launcher->on_gpu)
        return lk_fail(err, LK_ERR_UNAVAILABLE,
                       "%s %s and never started NVIDIA's driver with the recorder, so nothing was "
                       "checked; run a program that calls CUDA, on this machine and outside any "
                       "container of its own",
                       name, ended->ending);
    return report->processes ? LK_OK : refuse_unreached(name, ended, err);
}
