#include "stand_in.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char folder[PATH_MAX];

bool lk_stand_ins_locate(void)
{
    Dl_info own;
    if (!dladdr(folder, &own) || own.dli_fname[0] != '/' ||
        snprintf(folder, sizeof folder, "%s", own.dli_fname) >= PATH_MAX)
        return false;
    *strrchr(folder, '/') = '\0';
    return true;
}

/* The length of what comes before ".so", less the hashes that wheels add. */
static int stem_length(const char *name, const char *extension)
{
    enum { HASH_DIGITS = 8 };
    while (extension - name > HASH_DIGITS && extension[-HASH_DIGITS - 1] == '-' &&
           strspn(extension - HASH_DIGITS, "0123456789abcdef") >= HASH_DIGITS)
        extension -= HASH_DIGITS + 1;
    return (int)(extension - name);
}

bool lk_stand_in_for(const char *library, char path[PATH_MAX])
{
    /* Of a link such as libcudart.so, only the target tells the version. */
    char target[PATH_MAX];
    const char *name = basename(library), *extension = strstr(name, ".so");
    if (name != library && extension && !extension[3] && realpath(library, target)) {
        name = basename(target);
        extension = strstr(name, ".so");
    }
    if (!extension)
        return false;
    const int stem = stem_length(name, extension);
    const int major = extension[3] == '.' ? 4 + (int)strcspn(extension + 4, ".") : 3;
    /* The driver's own files bear its release, which is never their soname's number. */
    const bool of_driver = strstr(name, "libcuda.") == name || strstr(name, "libnvidia-") == name;
    return snprintf(path, PATH_MAX, "%s/%.*s%.*s", folder, stem, name, of_driver ? 5 : major,
                    of_driver ? ".so.1" : extension) < PATH_MAX &&
           access(path, F_OK) == 0;
}
