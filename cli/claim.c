#include "claim.h"

#include <internal/convert.h>

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

bool lk_is_stream(const char *path)
{
    struct stat found;
    return lk_starts_with(path, "/dev/std") || lk_starts_with(path, "/dev/fd/") ||
           lk_starts_with(path, "/proc/") ||
           (stat(path, &found) == 0 && !S_ISREG(found.st_mode) && !S_ISDIR(found.st_mode));
}

static lk_status lock_file(const char *path, int *lock, lk_error *err)
{
    *lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (*lock < 0 && errno == EACCES && unlink(path) == 0) /* read-only, in a folder that is not */
        *lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (*lock < 0)
        return lk_fail(err, LK_ERR_IO, "cannot write %s: %s", path, strerror(errno));
    /* Some network file systems have no locks; only one that is held stops the job. A file that
     * was replaced after it was opened is in another job's hands too. */
    struct stat held, named;
    if ((flock(*lock, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) &&
        fstat(*lock, &held) == 0 && stat(path, &named) == 0 && held.st_ino == named.st_ino)
        return LK_OK;
    close(*lock);
    *lock = -1;
    return lk_fail(err, LK_ERR_STATE, "another run is writing to %s; give each job its own output",
                   path);
}

lk_status lk_claim_take(lk_claim *claim, const char *path, lk_error *err)
{
    claim->lock = -1;
    LK_TRY(lk_path_format(&claim->path, err, "%s", path));
    if (lk_is_stream(path))
        return LK_OK;
    LK_TRY(lock_file(path, &claim->lock, err));
    lk_path real; /* so that a symbolic link stays one */
    if (realpath(path, real.text))
        claim->path = real;
    return LK_OK;
}

/* An empty result fails a report. A file with a second name is somebody's copy, and only leaves. */
static void empty(const lk_claim *claim)
{
    struct stat held;
    if (fstat(claim->lock, &held) != 0 || held.st_nlink > 1 || ftruncate(claim->lock, 0) != 0)
        unlink(claim->path.text);
}

lk_status lk_claim_write(lk_claim *claim, lk_result_writer *write, lk_result *result, lk_error *err)
{
    if (claim->lock < 0)
        return write(result, claim->path.text, err);
    lk_path next = {""};
    int lock = -1;
    lk_status status = lk_path_format(&next, err, "%s.%ld.new", claim->path.text, (long)getpid());
    if (status == LK_OK)
        status = write(result, next.text, err);
    if (status == LK_OK)
        status = lock_file(next.text, &lock, err);
    if (status == LK_OK && rename(next.text, claim->path.text) != 0)
        status = lk_fail(err, LK_ERR_IO, "cannot write %s: %s", claim->path.text, strerror(errno));
    if (status == LK_OK) {
        close(claim->lock);
        claim->lock = lock;
        return LK_OK;
    }
    if (lock >= 0) {
        close(lock);
        unlink(next.text);
    }
    empty(claim);
    return status;
}

void lk_claim_release(lk_claim *claim)
{
    if (claim->lock >= 0)
        close(claim->lock);
    claim->lock = -1;
}
