#include <lockstep/caller.h>

#include <lockstep/bench_device.h>
#include <lockstep/testing.h>
#include <lockstep/version.h>

#include <cuda.h>
#include <cudaProfiler.h>
#include <dlfcn.h>
#include <pthread.h>

/* clang-format off */
#define FUNCTIONS(X) \
    X(cuGetErrorName) X(cuPointerGetAttribute) X(cuCtxGetCurrent) X(cuCtxPushCurrent_v2) \
    X(cuCtxPopCurrent_v2) X(cuCtxSynchronize) X(cuMemcpy) X(cuMemcpy2DUnaligned_v2) \
    X(cuCtxSetCurrent) X(cuLaunchHostFunc) X(cuProfilerStart) X(cuProfilerStop)
/* clang-format on */

static struct {
#define DECLARE(name) __typeof__(name) *(name);
    FUNCTIONS(DECLARE)
    bool is_whole, is_mock;
} driver;

static void find_functions(void)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    driver.is_whole = library != NULL;
#define FIND(name)                                                                                 \
    driver.is_whole = driver.is_whole && (*(void **)&driver.name = dlsym(library, #name)) != NULL;
    FUNCTIONS(FIND)
    driver.is_mock = library && dlsym(library, LK_MOCK_SYMBOL);
}

static lk_status load_driver(lk_error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_functions);
    return driver.is_whole ? LK_OK
                           : lk_fail(err, LK_ERR_UNAVAILABLE, "there is no CUDA driver here");
}

static lk_status checked(const char *call, CUresult result, lk_error *err)
{
    const char *name = "an unknown error";
    if (result == CUDA_SUCCESS)
        return LK_OK;
    driver.cuGetErrorName(result, &name);
    return lk_fail(err, LK_ERR_DEVICE, "%s returned %s", call, name ? name : "an unknown error");
}

#define CALL(name, ...) checked(#name, driver.name(__VA_ARGS__), err)

lk_status lk_caller_find_gpu(lk_error *err)
{
    LK_TRY(load_driver(err));
    if (driver.is_mock)
        return lk_fail(err, LK_ERR_UNAVAILABLE, "this run is on the mock");
    lk_device_info unused;
    return lk_device_query(0, &unused, err);
}

static lk_status synchronise(void *stream, lk_error *err)
{
    (void)stream; /* work that has strayed to another stream must not escape the clock */
    return checked("cuCtxSynchronize", driver.cuCtxSynchronize(), err);
}

static lk_status copy_rows(char *host, uint64_t address, size_t width, size_t rows, size_t pitch,
                           lk_error *err)
{
    LK_TRY(synchronise(NULL, err));
    if (rows > 1 && pitch <= INT32_MAX)
        return CALL(cuMemcpy2DUnaligned_v2, &(CUDA_MEMCPY2D){.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                                                             .srcDevice = address,
                                                             .srcPitch = pitch,
                                                             .dstMemoryType = CU_MEMORYTYPE_HOST,
                                                             .dstHost = host,
                                                             .dstPitch = width,
                                                             .WidthInBytes = width,
                                                             .Height = rows});
    for (size_t row = 0; row < rows; row++)
        LK_TRY(CALL(cuMemcpy, (uintptr_t)(host + row * width), address + row * pitch, width));
    return LK_OK;
}

static lk_status download(void *host, uint64_t address, size_t width, size_t rows, size_t pitch,
                          lk_error *err)
{
    CUcontext context = NULL;
    LK_TRY(CALL(cuPointerGetAttribute, (void *)&context, CU_POINTER_ATTRIBUTE_CONTEXT, address));
    if (!context) /* the memory of a pool belongs to none */
        return copy_rows(host, address, width, rows, pitch, err);
    LK_TRY(CALL(cuCtxPushCurrent_v2, context));
    const lk_status status = copy_rows(host, address, width, rows, pitch, err);
    driver.cuCtxPopCurrent_v2(&context);
    return status;
}

lk_status lk_caller_download(void *host, uint64_t address, size_t width, size_t rows, size_t pitch,
                             lk_error *err)
{
    LK_TRY(load_driver(err));
    lk_recordings_pause(true);
    const lk_status status = download(host, address, width, rows, pitch, err);
    lk_recordings_pause(false);
    if (status != LK_OK)
        lk_error_prefix(err, "cannot read the device array");
    return status;
}

static CUcontext current_context(void)
{
    CUcontext context = NULL;
    return driver.cuCtxGetCurrent(&context) == CUDA_SUCCESS ? context : NULL;
}

static lk_status synchronise_variant(void *stream, lk_error *err)
{
    if (!current_context())
        return lk_fail(err, LK_ERR_ARGUMENT,
                       "it has left no CUDA context current; set on_host if it needs none");
    return synchronise(stream, err);
}

static lk_status enqueue(void *stream, void (*function)(void *), void *data, lk_error *err)
{
    return CALL(cuLaunchHostFunc, stream, function, data);
}

static lk_status profile(void *stream, bool on, lk_error *err)
{
    (void)stream;
    return checked("the profiler", on ? driver.cuProfilerStart() : driver.cuProfilerStop(), err);
}

/* A device of Lockstep's own gives the description and the ceiling. Each use of it makes its
 * context current. */
static lk_status describe_device(const lk_bench_plan *plan, lk_device **device,
                                 lk_bench_target *target, lk_error *err)
{
    LK_TRY(lk_device_open(0, device, err));
    *target = lk_bench_target_of(*device, driver.is_mock ? LK_BENCH_MOCK : LK_BENCH_GPU);
    if (driver.is_mock)
        snprintf(target->name, sizeof target->name, "mock driver");
    LK_TRY(lk_bench_validate(plan, target, err));
    return lk_bench_measure_ceiling(target, err);
}

static void close_device(lk_device *device)
{
    if (!device)
        return;
    CUcontext callers = current_context();
    lk_device_close(device);
    driver.cuCtxSetCurrent(callers);
}

static lk_status find_target(const lk_bench_plan *plan, void *stream, lk_device **device,
                             lk_bench_target *target, lk_error *err)
{
    *target = (lk_bench_target){.kind = LK_BENCH_CPU, .name = "host CPU"};
    bool on_host = true;
    for (size_t i = 0; i < plan->variant_count; i++)
        on_host &= plan->variants[i].on_host;
    if (on_host)
        return LK_OK;
    if (load_driver(err) != LK_OK)
        return lk_fail(err, LK_ERR_UNAVAILABLE,
                       "there is no CUDA driver here; set on_host for work that needs none");
    CUcontext callers = current_context();
    const lk_status status = describe_device(plan, device, target, err);
    driver.cuCtxSetCurrent(callers);
    target->stream = stream;
    target->synchronise = synchronise_variant;
    target->enqueue = enqueue;
    target->profile = profile;
    return status;
}

lk_status lk_caller_bench(const lk_bench_plan *plan, void *stream, const char *folder,
                          lk_error *err)
{
    LK_TRY(lk_bench_validate(plan, NULL, err));
    LK_TRY(lk_bench_prepare_folder(folder, err));
    lk_result *result = lk_result_create("bench");
    if (!result)
        return lk_fail(err, LK_ERR_MEMORY, "no memory for a result");
    lk_device *device = NULL;
    lk_bench_target target;
    lk_bench_record record = {0};
    lk_status status = find_target(plan, stream, &device, &target, err);
    if (status == LK_OK)
        status = lk_bench_run(plan, &target, NULL, &record, result, err);
    if (status == LK_OK)
        status = lk_bench_write(plan, &record, folder, err);
    if (status == LK_OK) {
        lk_result_context(result, "device", "%s", target.name);
        lk_result_context(result, "commit", "%s", lk_commit());
        status = lk_result_write_folder(result, folder, err);
    }
    lk_bench_record_free(&record);
    close_device(device);
    lk_result_destroy(result);
    return status;
}
