#include "restart.h"

#include "loader/environment.h"
#include "loader/linkage.h"

#include <lockstep/file.h>

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define RESTARTED "LOCKSTEP_GATE_RESTARTED"

static lk_status restart(char **argv, lk_error *err)
{
    if (getenv(RESTARTED))
        return lk_fail(err, LK_ERR_UNAVAILABLE,
                       "the dynamic linker does not load the mock's libcudart in place of "
                       "NVIDIA's; it ignores LD_AUDIT in a program with raised privileges");
    lk_loader_environment changes;
    lk_status status = lk_loader_environment_create(&changes, false, err);
    bool ready = status == LK_OK && setenv(RESTARTED, "1", 1) == 0;
    static const lk_variable needed[] = {LK_VARIABLE_AUDIT, LK_VARIABLE_LIBRARY_PATH};
    for (size_t i = 0; ready && i < LK_COUNT(needed); i++)
        ready = setenv(lk_variables[needed[i]].name,
                       strchr(changes.entries[needed[i]].data, '=') + 1, 1) == 0;
    lk_path self;
    if (ready && realpath("/proc/self/exe", self.text))
        execv(self.text, argv);
    if (status == LK_OK)
        status =
            lk_fail(err, LK_ERR_UNAVAILABLE, "cannot start again on the mock: %s", strerror(errno));
    lk_loader_environment_free(&changes);
    return status;
}

static bool has_real_runtime(void)
{
    void *shared = dlopen("libcudart.so.13", RTLD_NOW | RTLD_NOLOAD)
                       ?: dlopen("libcudart.so.12", RTLD_NOW | RTLD_NOLOAD);
    if (shared)
        return !dlsym(shared, LK_MOCK_SYMBOL);
    return !getenv(RESTARTED) && lk_has_static_runtime("/proc/self/exe");
}

lk_status lk_restart_on_mock_runtime(const lk_gate *gate, lk_target wanted, char **argv,
                                     lk_error *err)
{
    if (gate->runs_on == LK_ON_HOST || gate->runs_on == LK_ON_GPU || !has_real_runtime())
        return LK_OK;
    lk_device_choice device;
    LK_TRY(lk_resolve_device(gate->runs_on == LK_ON_MOCK ? LK_TARGET_MOCK : wanted, &device, err));
    return device.target == LK_TARGET_MOCK ? restart(argv, err) : LK_OK;
}
