#include "environment.h"

#include <lockstep/file.h>

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A program built with AddressSanitizer would refuse to start behind another library. And its leak
 * check may crash on the thread-local data of libraries that are loaded late, as Lockstep's are. */
static const char sanitizer_options[] = "verify_asan_link_order=0,intercept_tls_get_addr=0";

/* Puts the item that `head` and `tail` make before what the variable holds now. */
static void prepend(lk_loader_environment *changes, lk_variable variable, const char *head,
                    const char *tail)
{
    const char *name = lk_variables[variable].name, *old = getenv(name);
    lk_text_printf(&changes->entries[variable], "%s=%s%s", name, head, tail);
    if (old && *old)
        lk_text_printf(&changes->entries[variable], "%c%s", lk_variables[variable].separator, old);
}

/* The dynamic linker splits its lists at some characters, and drops an auditor with a long path. */
lk_status lk_loader_folder(lk_path *folder, int *descriptor, lk_error *err)
{
    enum { LONGEST = 200 };
    LK_TRY(lk_path_installed(folder, "lib/lockstep", err));
    const lk_path given = *folder;
    if (!realpath(given.text, folder->text))
        return lk_fail(err, LK_ERR_UNAVAILABLE, "cannot find %s: %s", given.text, strerror(errno));
    if (!strpbrk(folder->text, ":;$ ") && strlen(folder->text) <= LONGEST)
        return LK_OK;
    const int opened = open(folder->text, O_PATH | O_CLOEXEC);
    *descriptor = fcntl(opened, F_DUPFD, STDERR_FILENO + 1);
    close(opened);
    if (*descriptor < 0)
        return lk_fail(err, LK_ERR_IO, "cannot open %s", folder->text);
    return lk_path_format(folder, err, "/proc/%d/fd/%d", getpid(), *descriptor);
}

static bool is_installed(const lk_path *folder, const char *relative)
{
    lk_path path;
    return lk_path_format(&path, NULL, "%s%s", folder->text, relative) == LK_OK &&
           access(path.text, R_OK) == 0;
}

/* Names a tool of Lockstep's, unless the user has chosen another. */
static void offer(lk_loader_environment *changes, lk_variable variable, const lk_path *folder,
                  const char *tool)
{
    const char *chosen = getenv(lk_variables[variable].name);
    if (!(chosen && *chosen) && is_installed(folder, tool))
        prepend(changes, variable, folder->text, tool);
}

lk_status lk_loader_environment_create(lk_loader_environment *changes, bool preload, lk_error *err)
{
    static const char auditor[] = "/mock/liblockstep_audit.so";
    *changes = (lk_loader_environment){0};
    lk_path folder;
    LK_TRY(lk_loader_folder(&folder, &changes->folder, err));
    if (!is_installed(&folder, auditor))
        return lk_fail(err, LK_ERR_UNAVAILABLE, "%s%s is missing; install Lockstep again",
                       folder.text, auditor);
    prepend(changes, LK_VARIABLE_AUDIT, folder.text, auditor);
    prepend(changes, LK_VARIABLE_LIBRARY_PATH, folder.text, "/mock");
    /* Blanks split this list too, so these count as one item, which is Lockstep's. */
    lk_text more = {0};
    lk_text_printf(&more, "/mock/liblockstep_preload.so");
    if (preload)
        lk_text_printf(&more, " %s/mock/libcudart.so.13", folder.text);
    if (is_installed(&folder, "/mock/liblockstep_host.so"))
        lk_text_printf(&more, " %s/mock/liblockstep_host.so", folder.text);
    prepend(changes, LK_VARIABLE_PRELOAD, folder.text, lk_text_string(&more));
    changes->entries[LK_VARIABLE_PRELOAD].failed |= more.failed;
    lk_text_free(&more);
    prepend(changes, LK_VARIABLE_ASAN, sanitizer_options, "");
    /* PyCUDA builds cubins, which hold their PTX only along with line information. It drops
     * its default flags where a module has options of its own, so nvcc is told as well. */
    prepend(changes, LK_VARIABLE_PYCUDA, "-lineinfo", "");
    prepend(changes, LK_VARIABLE_NVCC, "-lineinfo", "");
    prepend(changes, LK_VARIABLE_PYTHON_PATH, folder.text, "/frameworks/python");
    offer(changes, LK_VARIABLE_KOKKOS, &folder, "/frameworks/liblockstep_frameworks.so");
    offer(changes, LK_VARIABLE_NVTX, &folder, "/mock/libcuda.so.1");
    for (size_t i = 0; i < LK_VARIABLES; i++)
        if (changes->entries[i].failed)
            return lk_fail(err, LK_ERR_MEMORY, "no memory for the program's environment");
    return LK_OK;
}

lk_status lk_loader_environment_inject(lk_loader_environment *changes, const char *library,
                                       lk_error *err)
{
    *changes = (lk_loader_environment){0};
    lk_path folder;
    LK_TRY(lk_loader_folder(&folder, &changes->folder, err));
    lk_text_printf(&changes->entries[LK_VARIABLE_INJECTION], "%s=%s",
                   lk_variables[LK_VARIABLE_INJECTION].name, library);
    prepend(changes, LK_VARIABLE_PRELOAD, folder.text, "/mock/liblockstep_preload.so");
    prepend(changes, LK_VARIABLE_ASAN, sanitizer_options, "");
    return LK_OK;
}

void lk_loader_environment_free(lk_loader_environment *changes)
{
    for (size_t i = 0; i < LK_VARIABLES; i++)
        lk_text_free(&changes->entries[i]);
    if (changes->folder > 0)
        close(changes->folder);
    changes->folder = 0;
}
