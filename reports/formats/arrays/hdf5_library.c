#include "hdf5_library.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

lk_hdf5_library lk_h5;

/* Debian's name and the plain one, each for versions 2, 1.14, 1.12 and 1.10. */
static void *open_library(void)
{
    static const char *const versions[] = {".320", ".310", ".200", ".103", ""};
    void *library = NULL;
    for (size_t i = 0; i < 2 * LK_COUNT(versions) && !library; i++) {
        char name[64];
        snprintf(name, sizeof name, "libhdf5%s.so%s", i % 2 ? "" : "_serial", versions[i / 2]);
        library = dlopen(name, RTLD_LAZY);
    }
    return library;
}

static bool bind(void *library, void *function, const char *name, const char *later_name)
{
    void *symbol = dlsym(library, name) ?: dlsym(library, later_name);
    memcpy(function, (void *)&symbol, sizeof symbol);
    return symbol != NULL;
}

lk_status lk_hdf5_load(const char *path, lk_error *err)
{
    static bool loaded;
    if (loaded)
        return LK_OK;
    /* Else two files would both take their raw data from the one in the working folder. */
    (void)setenv("HDF5_EXTFILE_PREFIX", "${ORIGIN}", 0);
    const char *chosen = getenv("LOCKSTEP_HDF5_LIBRARY");
    void *library = chosen && *chosen ? dlopen(chosen, RTLD_LAZY) : open_library();
    bool whole = library != NULL;
#define BIND(type, name, suffix, ...)                                                              \
    whole = whole && bind(library, (void *)&lk_h5.name, "H5" #name, "H5" #name suffix);
    LK_HDF5_FUNCTIONS(BIND)
    if (!whole || lk_h5.open() < 0)
        return lk_fail(err, LK_ERR_UNAVAILABLE,
                       "%s is HDF5, which needs libhdf5 1.10.3 or later (%s); install it, as with "
                       "apt install libhdf5-dev, or give its path in LOCKSTEP_HDF5_LIBRARY",
                       path, dlerror() ?: "it did not start");
    (void)lk_h5.Eset_auto2(0, NULL, NULL);
    loaded = true;
    return LK_OK;
}

static int take_innermost(unsigned depth, const h5_fault *fault, void *err)
{
    if (depth == 0 && fault->description)
        lk_error_set(err, LK_ERR_INPUT, "libhdf5 cannot read it: %s", fault->description);
    return 0;
}

lk_status lk_hdf5_fail(lk_error *err)
{
    lk_error_set(err, LK_ERR_INPUT, "libhdf5 cannot read it");
    (void)lk_h5.Ewalk2(0, 0, take_innermost, err);
    return LK_ERR_INPUT;
}

void lk_hdf5_release(h5_id *id)
{
    if (*id > 0)
        (void)lk_h5.Idec_ref(*id);
    *id = 0;
}
