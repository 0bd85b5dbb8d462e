/* Pageable memory that a copy still depends on after its call has returned. */
#include "driver/host/interposer.h"
#include "driver/work/transfer.h"

#include <errno.h>
#include <sys/uio.h>
#include <unistd.h>

/* By a system call, since the program may have unmapped it. */
bool lk_copy_source_is_intact(const lk_work *work)
{
    const lk_side from = lk_source_of(&work->copy);
    unsigned char now[4096];
    for (uint64_t done = 0; done < work->copy.WidthInBytes; done += sizeof now) {
        const uint64_t rest = work->copy.WidthInBytes - done;
        const struct iovec here = {now, rest < sizeof now ? rest : sizeof now};
        const struct iovec there = {(void *)(uintptr_t)(from.address + done), here.iov_len};
        const int saved = errno;
        const ssize_t got = process_vm_readv(getpid(), &here, 1, &there, 1, 0);
        errno = saved;
        if (got != (ssize_t)here.iov_len ||
            memcmp(now, (char *)work->payload + done, here.iov_len) != 0)
            return false;
    }
    return true;
}

static lk_kept_address keep(uint64_t address)
{
    lk_interposer *interposer = lk_driver.guard.interposer;
    lk_kept_address kept = {.frame = lk_frame_holding(address)};
    if (interposer && !kept.frame.top && !lk_buffer_at(address)) {
        interposer->watched[interposer->watched_count % LK_WATCHED_ADDRESSES] = address;
        kept.watch = ++interposer->watched_count;
    }
    return kept;
}

void lk_copy_keep_addresses(lk_work *work)
{
    work->kept[0] = keep(lk_copy_source(&work->copy));
    work->kept[1] = keep(lk_copy_target(&work->copy));
}

/* What has become of it, or NULL if it is not known to be gone. */
static const char *fate_of(const lk_kept_address *kept, uint64_t address)
{
    const lk_interposer *interposer = lk_driver.guard.interposer;
    if (kept->watch && interposer->watched_count - kept->watch < LK_WATCHED_ADDRESSES &&
        !interposer->watched[(kept->watch - 1) % LK_WATCHED_ADDRESSES])
        return "host memory that has been freed";
    return lk_frame_has_returned(&kept->frame, address)
               ? "a local variable of a function that has returned"
               : NULL;
}

bool lk_copy_addresses_are_alive(const lk_work *work)
{
    const char *source = fate_of(&work->kept[0], lk_copy_source(&work->copy));
    const char *fate = source ? source : fate_of(&work->kept[1], lk_copy_target(&work->copy));
    if (fate)
        lk_finding(
            LK_FINDING_USE_AFTER_FREE, work->call,
            "a graph's %s %s %s; a graph keeps the address of pageable memory, not its bytes",
            work->call, source ? "reads" : "writes", fate);
    return !fate;
}
