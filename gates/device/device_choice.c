#include <lockstep/device_choice.h>

#include <lockstep/contract.h>
#include <lockstep/device.h>
#include <lockstep/file.h>

#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PROBE_SECONDS = 60, OLDEST_DRIVER = LK_TOOLKIT_MAJOR * 1000 };

static const char *const target_names[] = {[LK_TARGET_AUTO] = "auto",
                                           [LK_TARGET_GPU] = "gpu",
                                           [LK_TARGET_MOCK] = "mock",
                                           [LK_TARGET_CPU] = "cpu"};

lk_status lk_target_parse(const char *text, bool allow_cpu, lk_target *target, lk_error *err)
{
    *target = LK_TARGET_AUTO;
    if (!text)
        return LK_OK;
    for (unsigned i = 0; i <= (allow_cpu ? LK_TARGET_CPU : LK_TARGET_MOCK); i++)
        if (strcasecmp(text, target_names[i]) == 0) {
            *target = (lk_target)i;
            return LK_OK;
        }
    return lk_fail(err, LK_ERR_ARGUMENT, "--device: expected %s, found '%s'",
                   allow_cpu ? "auto, gpu, mock or cpu" : "auto, gpu or mock", text);
}

const char *lk_target_name(lk_target target)
{
    return target_names[target];
}

/* The driver's release is in no API call, only in the name of its file. */
static void describe_driver(const lk_device_info *info, lk_device_choice *choice)
{
    static const char stem[] = "libcuda.so.";
    lk_path file;
    const char *name = realpath(info->driver_file, file.text) ? strstr(file.text, stem) : NULL;
    const char *release = name && strchr(name + strlen(stem), '.') ? name + strlen(stem) : "";
    snprintf(choice->driver, sizeof choice->driver, "%.24s%sCUDA %d.%d", release,
             *release ? ", " : "", info->driver_version / 1000, info->driver_version % 1000 / 10);
}

/* Loads the driver into this process for good. */
static lk_status load_gpu(lk_device_choice *choice, lk_error *err)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    if (library && dlsym(library, LK_MOCK_SYMBOL))
        return lk_fail(err, LK_ERR_UNAVAILABLE, "the libcuda.so.1 in use is Lockstep's mock");
    lk_device_info info;
    LK_TRY(lk_device_query(0, &info, err));
    memcpy(choice->name, info.name, sizeof choice->name);
    describe_driver(&info, choice);
    if (info.driver_version < OLDEST_DRIVER)
        return lk_fail(err, LK_ERR_UNAVAILABLE, "the driver (%s) is older than CUDA %d",
                       choice->driver, LK_TOOLKIT_MAJOR);
    choice->exclusive = info.compute_mode != 0;
    return LK_OK;
}

/* A driver cannot be unloaded, and would stand in the mock's way, so a child process tries it. */
static lk_status probe_gpu(lk_device_choice *choice, lk_error *err)
{
    if (dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD))
        return load_gpu(choice, err);
    struct {
        lk_device_choice choice;
        lk_error cause;
    } *answer =
        mmap(NULL, sizeof *answer, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (answer == MAP_FAILED)
        return lk_fail(err, LK_ERR_MEMORY, "no memory to look for a GPU");
    lk_error_set(&answer->cause, LK_ERR_UNAVAILABLE,
                 "the driver crashed, or gave no answer in %d s", PROBE_SECONDS);

    const pid_t child = fork();
    if (child == 0) {
        alarm(PROBE_SECONDS);
        answer->cause.status = load_gpu(&answer->choice, &answer->cause);
        _exit(0);
    }
    if (child < 0)
        lk_error_set(&answer->cause, LK_ERR_MEMORY, "cannot start a process: %s", strerror(errno));
    while (child > 0 && waitpid(child, NULL, 0) < 0 && errno == EINTR) {
    }
    *choice = answer->choice;
    *err = answer->cause;
    munmap(answer, sizeof *answer);
    return err->status;
}

static void describe_host(lk_target target, const char *no_gpu, lk_device_choice *choice)
{
    *choice = (lk_device_choice){.target = target};
    snprintf(choice->name, sizeof choice->name, "%s",
             target == LK_TARGET_CPU ? "CPU oracle" : "mock driver");
    if (no_gpu)
        snprintf(choice->description, sizeof choice->description, "%s, as there is no GPU: %.240s",
                 choice->name, no_gpu);
    else
        snprintf(choice->description, sizeof choice->description, "%s", choice->name);
}

static lk_status decide(lk_target wanted, lk_status (*find_gpu)(lk_device_choice *, lk_error *),
                        lk_device_choice *choice, lk_error *err)
{
    if (wanted == LK_TARGET_MOCK || wanted == LK_TARGET_CPU) {
        describe_host(wanted, NULL, choice);
        return LK_OK;
    }
    *choice = (lk_device_choice){0};
    lk_error cause;
    const lk_status status = find_gpu(choice, &cause);
    if (status == LK_OK) {
        choice->target = LK_TARGET_GPU;
        snprintf(choice->description, sizeof choice->description, "%s (driver %s)", choice->name,
                 choice->driver);
        return LK_OK;
    }
    if (wanted == LK_TARGET_GPU || status != LK_ERR_UNAVAILABLE)
        return lk_fail(err, status, "no GPU: %s", cause.message);
    describe_host(LK_TARGET_MOCK, cause.message, choice);
    return LK_OK;
}

lk_status lk_resolve_device(lk_target wanted, lk_device_choice *choice, lk_error *err)
{
    return decide(wanted, probe_gpu, choice, err);
}

static const lk_mock *chosen_mock;

lk_status lk_choose_device(lk_target wanted, lk_device_choice *choice, lk_error *err)
{
    if (wanted != LK_TARGET_GPU)
        LK_TRY(lk_resolve_device(wanted, choice, err));
    if (wanted == LK_TARGET_GPU || choice->target == LK_TARGET_GPU)
        return decide(LK_TARGET_GPU, load_gpu, choice, err);
    return choice->target == LK_TARGET_MOCK ? lk_mock_open(NULL, &chosen_mock, err) : LK_OK;
}

void lk_keep_gpu_context(const lk_device_choice *choice)
{
    static lk_device *kept;
    if (choice->target == LK_TARGET_GPU && !choice->exclusive && !kept)
        lk_device_open(0, &kept, NULL); /* a failure recurs in the first solver, which reports it */
}

lk_status lk_check_chosen_mock(lk_error *err)
{
    if (!chosen_mock || !chosen_mock->record().calls)
        return LK_OK;
    const lk_mock_record record = chosen_mock->record();
    return lk_contract_no_findings(&record, err);
}

void lk_result_device(lk_result *result, const lk_device_choice *choice)
{
    lk_result_context(result, "device", "%s", choice->name);
    if (choice->driver[0])
        lk_result_context(result, "driver", "%s", choice->driver);
}
