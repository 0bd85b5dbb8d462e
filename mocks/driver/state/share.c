#include "driver/state/share.h"

#include "driver/state/report.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { HEADER_BYTES = 64 << 10, ACCESSES = 128, STRETCHES = 4, PROCESSES = 64 };

/* For each process, how many of its operations are known to be over. */
typedef struct {
    int process;
    uint64_t operations;
} progress[PROCESSES];

struct lk_share_header {
    progress recorded;
    uint64_t published;
    lk_shared_access accesses[ACCESSES];
};

_Static_assert(sizeof(struct lk_share_header) <= HEADER_BYTES, "it fits");
_Static_assert(sizeof(lk_share_ticket) <= CU_IPC_HANDLE_SIZE, "it fits");

struct lk_published {
    const lk_share *share;
    size_t slot;
    uint64_t operation;
    lk_moment moment;
};

static progress followed;
static const char mark[8] = "lockstep";

/* Takes over `file`. */
static CUresult map(int file, uint64_t size, lk_share *out)
{
    void *pages = file < 0 ? MAP_FAILED
                           : mmap(NULL, HEADER_BYTES + size, PROT_READ | PROT_WRITE,
                                  MAP_SHARED | MAP_NORESERVE, file, 0);
    if (pages == MAP_FAILED) {
        lk_cannot_judge("%s: the host cannot share %" PRIu64 " bytes between processes: %s",
                        lk_call.name, size, strerror(errno));
        if (file >= 0)
            close(file);
        return lk_refuse(CUDA_ERROR_OUT_OF_MEMORY);
    }
    *out = (lk_share){pages, (unsigned char *)pages + HEADER_BYTES, size, file};
    return CUDA_SUCCESS;
}

CUresult lk_share_create(uint64_t size, lk_share *out)
{
    int file = memfd_create("lockstep", MFD_CLOEXEC);
    if (file >= 0 && ftruncate(file, (off_t)(HEADER_BYTES + size)) != 0) {
        close(file);
        file = -1;
    }
    return map(file, size, out);
}

lk_share_ticket lk_share_ticket_of(const lk_share *share, int device)
{
    struct stat about = {0};
    (void)fstat(share->file, &about);
    lk_share_ticket ticket;
    memset(&ticket, 0, sizeof ticket); /* programs compare handles as bytes */
    memcpy(ticket.mark, mark, sizeof mark);
    ticket.size = share->size;
    ticket.inode = about.st_ino;
    ticket.process = getpid();
    ticket.file = share->file;
    ticket.device = device;
    return ticket;
}

/* Opened anew, so that each process has a lock of its own on it. */
static CUresult reopen(int process, int number, uint64_t inode, lk_share *out)
{
    char path[64];
    char target[32] = "";
    struct stat about;
    (void)snprintf(path, sizeof path, "/proc/%d/fd/%d", process, number);
    if (readlink(path, target, sizeof target - 1) < 0 && errno == EACCES)
        return map(-1, 0, out);
    if (strncmp(target, "/memfd:lockstep", 15) != 0 || stat(path, &about) != 0 ||
        about.st_size < HEADER_BYTES || (inode && about.st_ino != inode)) {
        lk_explain("the handle is not that of something which a living process shares");
        return lk_refuse(CUDA_ERROR_INVALID_VALUE);
    }
    return map(open(path, O_RDWR | O_CLOEXEC), (uint64_t)about.st_size - HEADER_BYTES, out);
}

CUresult lk_share_open(const lk_share_ticket *ticket, lk_share *out)
{
    LK_VALID(memcmp(ticket->mark, mark, sizeof mark) == 0);
    LK_REQUIRE(ticket->process != getpid(), CUDA_ERROR_INVALID_CONTEXT);
    return reopen(ticket->process, ticket->file, ticket->inode, out);
}

CUresult lk_share_open_file(int file, lk_share *out)
{
    return reopen(getpid(), file, 0, out);
}

static void withdraw(const struct lk_published *entry)
{
    lk_shared_access *access = &entry->share->header->accesses[entry->slot];
    flock(entry->share->file, LOCK_EX);
    if (access->process == getpid() && access->operation == entry->operation)
        access->process = 0;
    flock(entry->share->file, LOCK_UN);
}

/* Those of `share`, and those that the host has waited for. */
static void withdraw_all(const lk_share *share)
{
    size_t kept = 0;
    for (size_t i = 0; i < lk_driver.races.published.count; i++) {
        const struct lk_published *entry = &lk_driver.races.published.items[i];
        if (entry->share == share || lk_vclock_covers(&lk_host_clock, entry->moment))
            withdraw(entry);
        else
            lk_driver.races.published.items[kept++] = *entry;
    }
    lk_driver.races.published.count = kept;
}

void lk_shares_review(void)
{
    withdraw_all(NULL);
}

void lk_shares_forget_process(void)
{
    lk_driver.races.published.count = 0;
    memset(followed, 0, sizeof followed);
}

void lk_share_close(lk_share *share)
{
    if (!share->header)
        return;
    withdraw_all(share);
    munmap(share->header, HEADER_BYTES + share->size);
    if (share->file >= 0)
        close(share->file);
    *share = (lk_share){0};
}

static uint64_t *progress_of(progress all, int process)
{
    size_t at = 0;
    while (at < PROCESSES - 1 && all[at].process && all[at].process != process)
        at++;
    all[at].process = process;
    return &all[at].operations;
}

static void merge(const lk_share *share, progress into, progress from)
{
    flock(share->file, LOCK_EX);
    for (size_t i = 0; i < PROCESSES && from[i].process; i++) {
        uint64_t *known = progress_of(into, from[i].process);
        *known = *known > from[i].operations ? *known : from[i].operations;
    }
    flock(share->file, LOCK_UN);
}

void lk_share_mark(const lk_share *share)
{
    *progress_of(followed, getpid()) = lk_driver.record.reserved;
    merge(share, share->header->recorded, followed);
}

void lk_share_follow(const lk_share *share)
{
    if (share->header)
        merge(share, followed, share->header->recorded);
}

bool lk_share_find_race(const lk_share *share, lk_access_mode mode, const lk_byte_set *bytes,
                        lk_shared_access *out)
{
    const int self = getpid();
    bool found = false;
    flock(share->file, LOCK_EX);
    for (size_t i = 0; i < ACCESSES && !found; i++) {
        const lk_shared_access *other = &share->header->accesses[i];
        if (!other->process || other->process == self ||
            (other->mode == mode && mode != LK_WRITES) ||
            other->operation <= *progress_of(followed, other->process))
            continue;
        *out = *other;
        out->begin = lk_byte_set_find(bytes, other->begin, other->end, true);
        found = out->begin < other->end;
    }
    flock(share->file, LOCK_UN);
    return found;
}

void lk_share_publish(const lk_share *share, const char *who, uint64_t operation, lk_moment moment,
                      lk_access_mode mode, const lk_byte_set *bytes)
{
    lk_shared_access access = {.process = getpid(), .mode = mode, .operation = operation};
    (void)snprintf(access.who, sizeof access.who, "%s", who);
    memcpy(access.rank, lk_driver.report.rank, sizeof access.rank);
    flock(share->file, LOCK_EX);
    for (size_t i = 0; i < STRETCHES; i++) {
        access.begin = lk_byte_set_next(bytes, access.end, true);
        if (access.begin >= share->size)
            break;
        access.end = lk_byte_set_next(bytes, access.begin, false);
        const size_t slot = share->header->published++ % ACCESSES;
        share->header->accesses[slot] = access;
        LK_PUSH(lk_driver.races.published, (struct lk_published){share, slot, operation, moment});
    }
    flock(share->file, LOCK_UN);
}
