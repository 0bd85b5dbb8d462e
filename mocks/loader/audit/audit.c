/* The dynamic linker's auditor (see rtld-audit(7)), which it asks about each library that it looks
 * for, and shows each object that it maps, before relocating it. */
#pragma GCC visibility push(default)
#include <link.h>
#pragma GCC visibility pop

#include "redirect.h"
#include "stand_in.h"

#include <string.h>

unsigned la_version(unsigned version)
{
    if (!lk_stand_ins_locate())
        return 0;
    return version < LAV_CURRENT ? version : LAV_CURRENT;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): as <link.h> declares it */
char *la_objsearch(const char *name, uintptr_t *cookie, unsigned flag)
{
    (void)cookie;
    static char path[PATH_MAX]; /* the dynamic linker's lock is held */
    if (!lk_stand_in_for(name, path))
        return (char *)name;
    /* An importer finds its symbol versions under the name that it asked for. The linker would
     * forget a wheel's private name if it were changed before the search. */
    const bool private_name = !strchr(name, '/') && strlen(name) > strlen(basename(path));
    return flag == LA_SER_ORIG && private_name ? (char *)name : path;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): as <link.h> declares it */
unsigned la_objopen(struct link_map *map, Lmid_t lmid, uintptr_t *cookie)
{
    (void)lmid;
    (void)cookie;
    char unused[PATH_MAX];
    lk_object_file file;
    if (lk_stand_in_for(map->l_name, unused) ||
        !lk_object_file_open(&file, *map->l_name ? map->l_name : "/proc/self/exe", map->l_addr))
        return 0;
    lk_redirect_static_runtime(&file);
    lk_redirect_unknown_imports(&file, map->l_name);
    lk_object_file_close(&file);
    return 0;
}
