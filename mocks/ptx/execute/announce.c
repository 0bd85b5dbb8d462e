#include "ptx/execute/announce.h"

#include "ptx/code.h"

#include <pthread.h>

void lk_announce_use(const lk_ptx_launch *launch, const lk_memory *memory, lk_region *region,
                     bool writes)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    uint64_t *announced = &region->announced[writes];
    if (!launch->first_use || region->internal ||
        __atomic_load_n(announced, __ATOMIC_ACQUIRE) == memory->launches)
        return;
    pthread_mutex_lock(&lock);
    const uint8_t widest = launch->kernel->traits & TRAIT_CALLEE_WRITES
                               ? sizeof(double)
                               : launch->kernel->code.widest_store;
    if (writes && widest > region->widest_store)
        region->widest_store = widest;
    if (*announced != memory->launches)
        launch->first_use(launch->context, region, writes);
    __atomic_store_n(announced, memory->launches, __ATOMIC_RELEASE);
    pthread_mutex_unlock(&lock);
}
