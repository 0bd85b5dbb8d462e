#include "libraries/common/cpu_library.h"

#include <dlfcn.h>
#include <internal/convert.h>
#include <internal/table.h>

typedef struct {
    const char *file, *package;
    void *loaded;
} cpu_library;

static cpu_library openblas = {"libopenblas.so.0", "libopenblas0"};
static cpu_library lapacke = {"liblapacke.so.3", "liblapacke"};

void *lk_cpu_function(lk_task *task, const char *name)
{
    static lk_table found;
    const lk_table_entry *known = lk_table_find(&found, name, strlen(name));
    if (known)
        return (void *)(uintptr_t)known->value;
    cpu_library *library = lk_starts_with(name, "LAPACKE_") ? &lapacke : &openblas;
    if (!library->loaded)
        library->loaded = dlopen(library->file, RTLD_LAZY | RTLD_LOCAL);
    void *function = library->loaded ? dlsym(library->loaded, name) : NULL;
    if (!function)
        lk_task_give_up(task,
                        "is computed on the mock by %s, which cannot be used (%.256s); install it "
                        "(the Debian package %s) or put its folder on LD_LIBRARY_PATH",
                        library->file, dlerror(), library->package);
    lk_table_entry *added = lk_table_add(&found, name, strlen(name));
    if (added)
        added->value = (uintptr_t)function;
    return function;
}

int lk_cpu_set_threads(lk_task *task, int count)
{
    const int before = ((int (*)(void))lk_cpu_function(task, "openblas_get_num_threads"))();
    if (count != before)
        ((void (*)(int))lk_cpu_function(task, "openblas_set_num_threads"))(count);
    return before;
}
