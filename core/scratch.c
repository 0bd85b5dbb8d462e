#include <lockstep/scratch.h>

#include <errno.h>
#include <ftw.h>
#include <stdlib.h>
#include <string.h>

lk_status lk_scratch_create(lk_path *folder, lk_error *err)
{
    folder->text[0] = '\0';
    const char *parent = getenv("TMPDIR");
    if (!parent || !*parent)
        parent = "/tmp";
    lk_path made;
    LK_TRY(lk_path_format(&made, err, "%s/lockstep-XXXXXX", parent));
    if (mkdtemp(made.text) && realpath(made.text, folder->text))
        return LK_OK;
    folder->text[0] = '\0';
    return lk_fail(err, LK_ERR_IO, "cannot create a folder in %s (set TMPDIR to another): %s",
                   parent, strerror(errno));
}

static int remove_entry(const char *path, const struct stat *found, int type, struct FTW *place)
{
    (void)found;
    (void)type;
    (void)place;
    remove(path);
    return 0;
}

void lk_scratch_remove(const lk_path *folder)
{
    enum { OPEN_FOLDERS = 16 };
    if (folder->text[0])
        nftw(folder->text, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}
