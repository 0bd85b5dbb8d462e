#include "host_memory.h"

#include <lockstep/sweep.h>

#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>

typedef struct {
    const void *address;
    size_t bytes, request;
} held_block;

/* The ledger cannot use the allocator that it watches. Untouched pages of it cost nothing. */
enum { MOST_BLOCKS = 1 << 24 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool attached, watching;
static held_block *blocks;
static size_t block_count, failing_request;
static bool failing_onward;
static lk_host_account account;

void lk_sweep_host_attach(void)
{
    attached = true;
}

bool lk_host_memory_attached(void)
{
    return attached;
}

void lk_host_memory_open(size_t fail, bool onward)
{
    if (!blocks) {
        void *pages = mmap(NULL, MOST_BLOCKS * sizeof *blocks, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        blocks = pages == MAP_FAILED ? NULL : pages;
    }
    account = (lk_host_account){0};
    block_count = 0;
    failing_request = fail;
    failing_onward = onward;
    watching = true;
}

lk_host_account lk_host_memory_close(void)
{
    watching = false;
    pthread_mutex_lock(&lock);
    account.leaked = block_count;
    for (size_t i = 0; i < block_count; i++) {
        if (i == 0 || blocks[i].request < account.first_leak_request) {
            account.first_leak_request = blocks[i].request;
            account.first_leak_bytes = blocks[i].bytes;
        }
    }
    const lk_host_account closed = account;
    pthread_mutex_unlock(&lock);
    return closed;
}

bool lk_sweep_host_refuses(void)
{
    if (!watching)
        return false;
    pthread_mutex_lock(&lock);
    const size_t request = ++account.requests;
    const bool refuse = request == failing_request || (failing_onward && request > failing_request);
    account.refused += refuse;
    pthread_mutex_unlock(&lock);
    return refuse;
}

void lk_sweep_host_allocated(const void *block, size_t bytes)
{
    if (!watching || !block)
        return;
    pthread_mutex_lock(&lock);
    if (blocks && block_count < MOST_BLOCKS)
        blocks[block_count++] = (held_block){block, bytes, account.requests};
    else
        account.overflowed = true;
    pthread_mutex_unlock(&lock);
}

void lk_sweep_host_released(const void *block)
{
    if (!watching || !block)
        return;
    pthread_mutex_lock(&lock);
    for (size_t i = block_count; i-- > 0;) {
        if (blocks[i].address == block) {
            blocks[i] = blocks[--block_count];
            break;
        }
    }
    pthread_mutex_unlock(&lock);
}
