#include "restart.h"

#include <lockstep/file.h>
#include <lockstep/text.h>

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define RUNTIME "libcudart.so.13"
#define RESTARTED "LOCKSTEP_GATE_RESTARTED"

static bool prepend(const char *variable, const char *first, const char *suffix)
{
    const char *old = getenv(variable);
    lk_text value = {0};
    lk_text_printf(&value, "%s%s%s%s", first, suffix, old && *old ? ":" : "", old ? old : "");
    const bool done = !value.failed && setenv(variable, value.data, 1) == 0;
    lk_text_free(&value);
    return done;
}

static lk_status restart(char **argv, lk_error *err)
{
    lk_path mock;
    LK_TRY(lk_path_installed(&mock, "lib/lockstep/mock", err));
    if (getenv(RESTARTED))
        return lk_fail(err, LK_ERR_UNAVAILABLE,
                       "the loader does not take " RUNTIME " from %s; check that it is there, and "
                       "link the suite with -Wl,--enable-new-dtags",
                       mock.text);
    bool ready = setenv(RESTARTED, "1", 1) == 0 && prepend("LD_LIBRARY_PATH", mock.text, "");
    /* Only preloading overrules an old-style RPATH, but its list is split at blanks. */
    if (!strchr(mock.text, ' '))
        ready = ready && prepend("LD_PRELOAD", mock.text, "/" RUNTIME) &&
                prepend("ASAN_OPTIONS", "verify_asan_link_order=0", "");
    lk_path self;
    if (ready && realpath("/proc/self/exe", self.text))
        execv(self.text, argv);
    return lk_fail(err, LK_ERR_UNAVAILABLE, "cannot start again on the mock: %s", strerror(errno));
}

lk_status lk_restart_on_mock_runtime(const lk_gate *gate, lk_target wanted, char **argv,
                                     lk_error *err)
{
    void *runtime = dlopen(RUNTIME, RTLD_NOW | RTLD_NOLOAD);
    if (!runtime || dlsym(runtime, LK_MOCK_SYMBOL) || gate->runs_on == LK_ON_HOST ||
        gate->runs_on == LK_ON_GPU)
        return LK_OK;
    lk_device_choice device;
    LK_TRY(lk_resolve_device(gate->runs_on == LK_ON_MOCK ? LK_TARGET_MOCK : wanted, &device, err));
    return device.target == LK_TARGET_MOCK ? restart(argv, err) : LK_OK;
}
