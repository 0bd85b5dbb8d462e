#include <lockstep/device_choice.h>

#include <lockstep/contract.h>
#include <lockstep/file.h>

#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PROBE_SECONDS = 60, OLDEST_DRIVER = 13000 };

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

/* The few Driver API calls that tell whether there is a GPU. Each returns 0 for success. */
typedef struct {
    int (*init)(unsigned flags);
    int (*version)(int *version);
    int (*device)(int *device, int ordinal);
    int (*name)(char *name, int size, int device);
    int (*attribute)(int *value, int attribute, int device);
    int (*error_name)(int error, const char **name);
} driver_calls;

static bool find_call(void *library, const char *name, void *call)
{
    void *address = dlsym(library, name);
    memcpy(call, (const void *)&address, sizeof address);
    return address != NULL;
}

static bool find_calls(void *library, driver_calls *calls)
{
    return find_call(library, "cuInit", (void *)&calls->init) &&
           find_call(library, "cuDriverGetVersion", (void *)&calls->version) &&
           find_call(library, "cuDeviceGet", (void *)&calls->device) &&
           find_call(library, "cuDeviceGetName", (void *)&calls->name) &&
           find_call(library, "cuDeviceGetAttribute", (void *)&calls->attribute) &&
           find_call(library, "cuGetErrorName", (void *)&calls->error_name);
}

/* The driver's release is in no API call, only in the name of its file. */
static void describe_driver(void *library, int version, lk_device_choice *choice)
{
    static const char stem[] = "libcuda.so.";
    Dl_info found;
    lk_path file;
    const char *name = NULL;
    if (dladdr(dlsym(library, "cuInit"), &found) && realpath(found.dli_fname, file.text))
        name = strstr(file.text, stem);
    const char *release = name && strchr(name + strlen(stem), '.') ? name + strlen(stem) : "";
    snprintf(choice->driver, sizeof choice->driver, "%.24s%sCUDA %d.%d", release,
             *release ? ", " : "", version / 1000, version % 1000 / 10);
}

/* Loads the driver into this process for good. */
static lk_status load_gpu(lk_device_choice *choice, lk_error *err)
{
    enum { ATTRIBUTE_COMPUTE_MODE = 20 };
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    if (!library)
        return lk_fail(err, LK_ERR_UNAVAILABLE, "no NVIDIA driver is installed (%s)", dlerror());
    if (dlsym(library, LK_MOCK_SYMBOL))
        return lk_fail(err, LK_ERR_UNAVAILABLE, "the libcuda.so.1 in use is Lockstep's mock");
    driver_calls calls;
    if (!find_calls(library, &calls))
        return lk_fail(err, LK_ERR_UNAVAILABLE, "libcuda.so.1 is not a CUDA driver");

    int version = 0, device = 0, mode = 0;
    int failure = calls.init(0);
    failure = failure ? failure : calls.version(&version);
    failure = failure ? failure : calls.device(&device, 0);
    failure = failure ? failure : calls.name(choice->name, (int)sizeof choice->name, device);
    failure = failure ? failure : calls.attribute(&mode, ATTRIBUTE_COMPUTE_MODE, device);
    if (failure) {
        const char *name = NULL;
        calls.error_name(failure, &name);
        return lk_fail(err, LK_ERR_UNAVAILABLE, "the driver answers %s (%d)",
                       name ? name : "with an error", failure);
    }
    describe_driver(library, version, choice);
    if (version < OLDEST_DRIVER)
        return lk_fail(err, LK_ERR_UNAVAILABLE, "the driver (%s) is older than CUDA 13",
                       choice->driver);
    choice->exclusive = mode != 0;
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
    if (choice->target != LK_TARGET_GPU || choice->exclusive)
        return;
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD), *context;
    int (*retain)(void **context, int device);
    if (library && find_call(library, "cuDevicePrimaryCtxRetain", (void *)&retain))
        retain(&context, 0); /* a failure recurs in the first solver, which reports it */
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
