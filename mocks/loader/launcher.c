#include "launcher.h"

#include <lockstep/scratch.h>

#include <stdlib.h>
#include <string.h>

#define MOCK_RUNTIME "libcudart.so.13"

/* Writes `name` with `first` put before what the variable holds now. */
static void prepend(lk_text *entry, const char *name, const char *first, char separator)
{
    const char *old = getenv(name);
    lk_text_printf(entry, "%s=%s", name, first);
    if (old && *old)
        lk_text_printf(entry, "%c%s", separator, old);
}

/* Any word may be the real program, behind a wrapper such as mpirun, env or timeout. */
static bool needs_preload(const lk_mock_program *program)
{
    for (const char *const *word = program->argv; *word; word++) {
        const lk_linkage linkage = lk_linkage_of(*word);
        if (linkage.has_rpath && linkage.runtime[0])
            return true;
    }
    return program->preload;
}

static lk_status lead_to_mock(lk_launcher *launcher, const char *folder, lk_error *err)
{
    const bool preload = needs_preload(launcher->program);
    if (strpbrk(folder, preload ? ":; " : ":;"))
        return lk_fail(err, LK_ERR_UNAVAILABLE,
                       "the loader cannot be led to %s, whose name holds a separator; move "
                       "Lockstep to a plainer path",
                       folder);
    prepend(&launcher->changes[0], "LD_LIBRARY_PATH", folder, ':');
    /* PyCUDA builds cubins, which hold their PTX only along with line information. It drops
     * its default flags where a module has options of its own, so nvcc is told as well. */
    prepend(&launcher->changes[1], "PYCUDA_DEFAULT_NVCC_FLAGS", "-lineinfo", ' ');
    prepend(&launcher->changes[2], "NVCC_APPEND_FLAGS", "-lineinfo", ' ');
    if (preload) {
        lk_path runtime;
        LK_TRY(lk_path_format(&runtime, err, "%s/" MOCK_RUNTIME, folder));
        prepend(&launcher->changes[3], "LD_PRELOAD", runtime.text, ':');
        /* A program built with AddressSanitizer would refuse to start behind another library. */
        prepend(&launcher->changes[4], "ASAN_OPTIONS", "verify_asan_link_order=0", ':');
    }
    for (size_t i = 0; i < LK_CHANGED_VARIABLES; i++)
        if (launcher->changes[i].failed)
            return lk_fail(err, LK_ERR_MEMORY, "no memory for the program's environment");
    return LK_OK;
}

lk_status lk_launcher_open(lk_launcher *launcher, const lk_mock_program *program, lk_error *err)
{
    *launcher = (lk_launcher){.program = program};
    if (!program->argv || !program->argv[0])
        return lk_fail(err, LK_ERR_ARGUMENT, "no program to run");
    LK_TRY(lk_mock_options_check(&program->mock, err));
    launcher->linkage = lk_linkage_of(program->argv[0]);
    const char *runtime = launcher->linkage.runtime;
    if (runtime[0] && strcmp(runtime, MOCK_RUNTIME) != 0)
        return lk_fail(err, LK_ERR_UNAVAILABLE,
                       "%s needs %s, and the mock has only " MOCK_RUNTIME
                       "; build it with CUDA 13 and -cudart shared",
                       program->argv[0], runtime);
    lk_path folder;
    LK_TRY(lk_path_installed(&folder, "lib/lockstep/mock", err));
    LK_TRY(lead_to_mock(launcher, folder.text, err));
    lk_process_defer_interrupts();
    return lk_scratch_create(&launcher->scratch, err);
}

void lk_launcher_close(lk_launcher *launcher)
{
    for (size_t i = 0; i < LK_CHANGED_VARIABLES; i++)
        lk_text_free(&launcher->changes[i]);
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
    LK_TRY(lk_folder_create(folder.text, err));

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
    for (size_t i = 0; i < LK_CHANGED_VARIABLES; i++)
        if (launcher->changes[i].data)
            launcher->environment[count++] = launcher->changes[i].data;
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

lk_status lk_launcher_check_judged(const lk_launcher *launcher, const lk_process_outcome *ended,
                                   const lk_mock_outcome *report, lk_error *err)
{
    const lk_mock_record *record = &report->record;
    const char *name = launcher->program->argv[0];
    const bool static_runtime = launcher->linkage.has_kernels && !launcher->linkage.runtime[0];
    const bool real_runtime =
        record->unsupported_count && strstr(record->unsupported[0], "-cudart");
    if (static_runtime && (report->processes == 0 || real_runtime))
        return lk_fail(err, LK_ERR_UNAVAILABLE,
                       "%s has NVIDIA's runtime linked in statically, which cannot run on the "
                       "mock; link it with -cudart shared (in CMake: CUDA_RUNTIME_LIBRARY Shared)",
                       name);
    if (record->unsupported_count)
        return lk_fail(err, LK_ERR_UNAVAILABLE, "%s%s", record->unsupported[0],
                       real_runtime && !launcher->linkage.has_kernels
                           ? "; if its RPATH leads to that runtime, add --preload"
                           : "");
    /* A program that crashed has failed, whatever it left behind. */
    const size_t left = (ended->end == LK_PROCESS_EXITED ? ended->orphans : 0) + report->running;
    if (left && ended->end != LK_PROCESS_TIMED_OUT)
        return lk_fail(err, LK_ERR_UNAVAILABLE,
                       "%s %s and left %zu of its children running, so those were killed "
                       "unchecked; have it wait for them",
                       name, ended->ending, left);
    if (report->processes == 0)
        return lk_fail(err, LK_ERR_UNAVAILABLE,
                       "%s %s and never reached the mock, so nothing was checked; it must call "
                       "CUDA through libcuda.so.1 or, linked with -cudart shared, " MOCK_RUNTIME
                       ", and pass LD_LIBRARY_PATH and LOCKSTEP_MOCK_* on to its children; if it "
                       "has an RPATH, add --preload",
                       name, ended->ending);
    return LK_OK;
}
