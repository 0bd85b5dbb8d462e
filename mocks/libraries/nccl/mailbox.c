#include "libraries/nccl/mailbox.h"

#include <fcntl.h>
#include <inttypes.h>
#include <lockstep/mock_child.h>
#include <stdlib.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

enum { SHORTEST_NAP = 20000, LONGEST_NAP = 2000000 }; /* nanoseconds */

static lk_path presence_of(const lk_mailbox *box, int rank)
{
    lk_path path;
    (void)lk_path_format(&path, NULL, "%s-%d", box->prefix.text, rank);
    return path;
}

static lk_path message_path(const lk_mailbox *box, int channel, int from, int to, uint64_t turn)
{
    lk_path path;
    (void)lk_path_format(&path, NULL, "%s-%d-%d-%d-%" PRIu64, box->prefix.text, from, to, channel,
                         turn);
    return path;
}

bool lk_mailbox_open(lk_mailbox *box, const char *name, int rank, int size)
{
    const char *folder = getenv(LK_MOCK_ENV_REPORT) ?: getenv("TMPDIR") ?: "/tmp";
    *box = (lk_mailbox){.rank = rank, .presence = -1};
    if (lk_path_format(&box->prefix, NULL, "%.2048s/%s", folder, name) != LK_OK)
        return false;
    box->turns = calloc((size_t)size, sizeof *box->turns);
    box->presence =
        open(presence_of(box, rank).text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    return box->turns && box->presence >= 0 && flock(box->presence, LOCK_EX) == 0;
}

void lk_mailbox_close(lk_mailbox *box)
{
    if (box->presence >= 0) {
        unlink(presence_of(box, box->rank).text);
        close(box->presence);
    }
    free(box->turns);
}

/* Unlike a stored file, a message need not reach the disk. */
bool lk_mailbox_send(lk_mailbox *box, int channel, int to, const void *bytes, size_t count)
{
    const lk_path path = message_path(box, channel, box->rank, to, box->turns[to][channel].sent++);
    lk_path draft;
    (void)lk_path_format(&draft, NULL, "%s~", path.text);
    FILE *file = fopen(draft.text, "wxe");
    if (!file)
        return false;
    const bool written = fwrite(bytes, 1, count, file) == count;
    return fclose(file) == 0 && written && rename(draft.text, path.text) == 0;
}

static bool has_gone(const lk_mailbox *box, int rank)
{
    const int file = open(presence_of(box, rank).text, O_RDONLY | O_CLOEXEC);
    const bool gone = file < 0 || flock(file, LOCK_SH | LOCK_NB) == 0;
    if (file >= 0)
        close(file);
    return gone;
}

bool lk_mailbox_receive(lk_mailbox *box, int channel, int from, void *bytes, size_t count)
{
    const bool has_come = box->turns[from][0].received > 0; /* the first message says so */
    const lk_path path =
        message_path(box, channel, from, box->rank, box->turns[from][channel].received++);
    FILE *file = fopen(path.text, "re");
    for (long nap = SHORTEST_NAP; !file; nap += nap < LONGEST_NAP ? nap / 2 : 0) {
        nanosleep(&(struct timespec){.tv_nsec = nap}, NULL);
        const bool gone = has_come && has_gone(box, from);
        file = fopen(path.text, "re");
        if (!file && gone)
            return false;
    }
    const bool whole = fread(bytes, 1, count, file) == count && fgetc(file) == EOF;
    (void)fclose(file);
    unlink(path.text);
    return whole;
}
