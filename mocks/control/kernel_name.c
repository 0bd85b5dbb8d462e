#include "control/kernel_name.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A mangled name spells each identifier as its length and its letters: _Z4stepPf, or within
 * namespaces _ZN4heat4stepEPf, where the last one is the function's own. */
static bool unqualified_name(const char *mangled, char *name, size_t size)
{
    if (strncmp(mangled, "_Z", 2) != 0)
        return false;
    const char *at = mangled + 2;
    const bool nested = *at == 'N';
    at += nested;
    name[0] = '\0';
    do {
        at += *at == 'L';
        if (!isdigit((unsigned char)*at))
            break;
        char *letters;
        const size_t length = strtoul(at, &letters, 10);
        if (length >= size || length > strlen(letters))
            return false;
        snprintf(name, size, "%.*s", (int)length, letters);
        at = letters + length;
    } while (nested);
    return name[0] != '\0';
}

bool lk_kernel_name_matches(const char *ptx_name, const char *name)
{
    char plain[512];
    return fnmatch(name, ptx_name, 0) == 0 ||
           (unqualified_name(ptx_name, plain, sizeof plain) && fnmatch(name, plain, 0) == 0);
}
