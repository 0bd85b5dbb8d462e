#include "recorder.h"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

/* A program need not have the same folders on its path, so it is told the file. */
static bool can_load(const char *name, lk_path *found)
{
    void *library = dlopen(name, RTLD_LAZY | RTLD_NODELETE);
    struct link_map *map = NULL;
    const bool is_cupti = library && dlsym(library, "cuptiSubscribe") &&
                          dlinfo(library, RTLD_DI_LINKMAP, (void *)&map) == 0;
    lk_path folder = {""};
    if (is_cupti && map->l_name[0] != '/' && !getcwd(folder.text, sizeof folder.text))
        return false;
    return is_cupti && lk_path_format(found, NULL, "%s%s%s", folder.text, *folder.text ? "/" : "",
                                      map->l_name) == LK_OK;
}

static bool is_in_toolkit(const char *toolkit, const char *name, lk_path *found)
{
    static const char *const folders[] = {"lib64", "lib", "extras/CUPTI/lib64"};
    lk_path path;
    for (size_t i = 0; toolkit && i < LK_COUNT(folders); i++)
        if (lk_path_format(&path, NULL, "%s/%s/%s", toolkit, folders[i], name) == LK_OK &&
            can_load(path.text, found))
            return true;
    return false;
}

static lk_status find_cupti(lk_path *found, lk_error *err)
{
    static const char *const names[] = {"libcupti.so.13", "libcupti.so.12"};
    const char *chosen = getenv("LOCKSTEP_CUPTI");
    if (chosen && *chosen)
        return can_load(chosen, found)
                   ? LK_OK
                   : lk_fail(err, LK_ERR_UNAVAILABLE,
                             "LOCKSTEP_CUPTI names %s, which cannot be loaded as CUPTI; give the "
                             "path of libcupti.so.13",
                             chosen);
    for (size_t i = 0; i < LK_COUNT(names); i++)
        if (can_load(names[i], found) || is_in_toolkit(getenv("CUDA_HOME"), names[i], found) ||
            is_in_toolkit(getenv("CUDA_PATH"), names[i], found) ||
            is_in_toolkit("/usr/local/cuda", names[i], found))
            return LK_OK;
    return lk_fail(err, LK_ERR_UNAVAILABLE,
                   "recording on a GPU needs NVIDIA's libcupti.so.13; set CUDA_HOME to a toolkit, "
                   "or `pip install nvidia-cuda-cupti` and set LOCKSTEP_CUPTI to that file");
}

static lk_status find_recorder(lk_path *found, lk_error *err)
{
    lk_path given;
    LK_TRY(lk_path_installed(&given, "lib/lockstep/recorder/liblockstep_recorder.so", err));
    if (!realpath(given.text, found->text))
        return lk_fail(err, LK_ERR_UNAVAILABLE,
                       "this Lockstep was built without its recorder for a GPU; build it with a "
                       "toolkit that has cupti.h");
    return LK_OK;
}

static lk_text *unused_entry(lk_loader_environment *changes)
{
    lk_text *entry = changes->entries;
    while (entry->data)
        entry++;
    return entry;
}

lk_status lk_recorder_environment_create(lk_loader_environment *changes,
                                         const lk_recording *recording, bool needs_ptx,
                                         const char *folder, lk_error *err)
{
    /* CuPy's accelerators, and its cache on disk, hold machine code alone. */
    static const char *const for_ptx[][2] = {{"CUPY_COMPILE_WITH_PTX", "1"},
                                             {"CUPY_CACHE_IN_MEMORY", "1"},
                                             {"CUPY_ACCELERATORS", ""},
                                             {"PYCUDA_DEFAULT_NVCC_FLAGS", "-lineinfo"},
                                             {"NVCC_APPEND_FLAGS", "-lineinfo"}};
    _Static_assert(LK_COUNT(for_ptx) + 4 <= LK_VARIABLES, "each change has an entry");
    lk_path recorder, settings;
    lk_recording complete = *recording;
    LK_TRY(find_recorder(&recorder, err));
    LK_TRY(find_cupti(&complete.cupti, err));
    LK_TRY(lk_path_format(&settings, err, "%s/recording", folder));
    LK_TRY(lk_file_write(settings.text, &complete, sizeof complete, err));

    LK_TRY(lk_loader_environment_inject(changes, recorder.text, err));
    lk_text_printf(unused_entry(changes), LK_RECORDER_ENV "=%s", settings.text);
    for (size_t i = 0; needs_ptx && i < LK_COUNT(for_ptx); i++)
        if (!getenv(for_ptx[i][0]))
            lk_text_printf(unused_entry(changes), "%s=%s", for_ptx[i][0], for_ptx[i][1]);
    for (size_t i = 0; i < LK_VARIABLES; i++)
        if (changes->entries[i].failed)
            return lk_fail(err, LK_ERR_MEMORY, "no memory for the program's environment");
    return LK_OK;
}
