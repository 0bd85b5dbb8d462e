#include <dlfcn.h>
#include <lockstep/file.h>
#include <lockstep/mock.h>

lk_status lk_mock_open(const char *path, const lk_mock **out, lk_error *err)
{
    *out = NULL;
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    if (library && !dlsym(library, LK_MOCK_SYMBOL))
        return lk_fail(
            err, LK_ERR_UNAVAILABLE,
            "this process has already loaded a real CUDA driver, so it cannot use the mock");
    if (!library) {
        lk_path installed;
        if (!path)
            LK_TRY(lk_path_installed(&installed, "lib/lockstep/mock/libcuda.so.1", err));
        library = dlopen(path ? path : installed.text, RTLD_NOW);
        if (!library)
            return lk_fail(err, LK_ERR_UNAVAILABLE, "cannot load the mock driver: %s", dlerror());
    }
    const lk_mock *mock = dlsym(library, LK_MOCK_SYMBOL);
    if (!mock)
        return lk_fail(err, LK_ERR_UNAVAILABLE, "%s is not the mock driver",
                       path ? path : "the installed libcuda.so.1");
    if (mock->version != LK_MOCK_VERSION)
        return lk_fail(err, LK_ERR_UNAVAILABLE,
                       "the mock driver has version %u, but this program needs version %d",
                       mock->version, LK_MOCK_VERSION);
    *out = mock;
    return LK_OK;
}
